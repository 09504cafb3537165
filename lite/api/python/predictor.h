// The base of skiff.Model. A run with arrays that need no converting executes no Python.
#pragma once

#include <chrono>

#include "file.h"
#include "process.h"
#include "run.h"

namespace skiff::python {

struct Pool {
  Pool(int32_t threads, const char* cores) {
    skiff_pool* made = nullptr;
    Check(Failure(skiff_pool_create(threads, cores, &made)));
    handle.reset(made);
  }

  Threaded<skiff_pool, skiff_pool_free> handle;
};

// In each method, `self` is the skiff.Model that this is the base of.
class Predictor {
 public:
  // `indices` leads from an input's name to its index.
  void Open(nb::handle self, const File& file, nb::dict indices, bool logs, Pool* pool,
            Plugin plugin, skiff_options options) {
    if (pool != nullptr && pool->handle.orphaned()) {
      Raise(Text("the pool's threads did not survive the fork; make a Pool in this process"));
    }
    indices_ = std::move(indices);
    input_types_ = TypesOf(file, skiff_model_input);
    output_types_ = TypesOf(file, skiff_model_output);
    options.size = sizeof options;
    options.pool = pool != nullptr ? pool->handle.get() : nullptr;
    plugin_ = std::move(plugin);
    const skiff_plugin* const plugins[] = {plugin_.get()};
    options.plugins = plugins;
    options.plugin_count = plugin_ ? 1 : 0;
    options.log_context = &notes_;
    if (logs) {
      options.log = [](void* notes, const char* note) {
        static_cast<std::vector<std::string>*>(notes)->emplace_back(note);
      };
    }
    InTurn(self, [&](skiff_predictor* opened) {
      skiff_error* error = skiff_predictor_open_with(file.get(), &options, &opened);
      handle_.reset(opened);
      return error;
    });
    const bool has_device = *skiff_predictor_device(handle_.get()) != '\0';
    if (threads() == 1 && !plugin_ && !has_device) handle_.NoteNoThreads();
  }

  // `out` is as Run::TakeOutputs takes it.
  nb::object Call(nb::handle self, nb::handle out, const Arguments& given) {
    std::unique_ptr<Run> run = std::move(spare_run_);
    if (!run) run = std::make_unique<Run>(input_types_, output_types_);
    nb::object converted;
    if (!run->TakeInputs(given, indices_)) converted = Convert(self, given, *run);
    run->TakeOutputs(out, self);

    const bool on_main_thread = OnMainThread();
    if (on_main_thread && may_be_slow_) CancelOnInterrupt();
    InTurn(self, [&](skiff_predictor* predictor) {
      const auto start = std::chrono::steady_clock::now();
      if (on_main_thread) running_on_main_thread = predictor;
      skiff_error* error = run->On(predictor);
      if (on_main_thread) running_on_main_thread = nullptr;
      may_be_slow_ = std::chrono::steady_clock::now() - start > kSlowRun;
      return error;
    });
    nb::object results = run->Results(self);
    spare_run_ = std::move(run);
    return results;
  }

  // Calls `body` with the handle, without the GIL and while no other thread has it. The log is told
  // afterwards, so that it may raise, or use the model.
  void InTurn(nb::handle self, const auto& body) {
    if (handle_.orphaned()) {
      Raise(Text("the model's threads did not survive the fork; use its clone() in this process"));
    }
    std::vector<std::string> notes;
    const Failure failure = WithoutGil([&] {
      const auto turn = handle_.TakeTurn();
      Failure failed(body(handle_.get()));
      notes.swap(notes_);
      return failed;
    });
    if (failure || !notes.empty()) Report(self, notes, failure);
  }

  // Each has the fields of a Step.
  nb::list Steps(nb::handle self) {
    struct Copy {
      skiff_step step;
      std::string name, kernel, target, detour;
    };
    std::vector<Copy> copies;
    InTurn(self, [&](skiff_predictor* predictor) {
      while (const skiff_step* step = skiff_predictor_step(predictor, copies.size())) {
        copies.push_back(
            {*step, step->name, step->kernel, step->target, step->detour ? step->detour : ""});
      }
      return nullptr;
    });
    nb::list steps;
    for (const auto& [step, name, kernel, target, detour] : copies) {
      steps.append(nb::make_tuple(Text(name), Text(kernel), Text(target), step.nodes,
                                  ShapeOf(step.result), step.multiply_adds, step.seconds,
                                  detour.empty() ? nb::none() : Text(detour)));
    }
    return steps;
  }

  void ReleaseMemory(nb::handle self) {
    InTurn(self, skiff_predictor_release_memory);
    spare_run_.reset();
  }

  void Cancel() { skiff_predictor_cancel(handle_.get()); }
  void Suspend() { skiff_predictor_suspend(handle_.get()); }
  void Resume() { skiff_predictor_resume(handle_.get()); }
  int32_t threads() const { return skiff_predictor_threads(handle_.get()); }
  nb::object device() const { return Text(skiff_predictor_device(handle_.get())); }

 private:
  // A notebook sets its own handler for each cell, so after such a run ours is put back.
  static constexpr std::chrono::milliseconds kSlowRun{100};

  static std::vector<int32_t> TypesOf(const File& file, decltype(&skiff_model_input) port) {
    std::vector<int32_t> types;
    for (skiff_tensor tensor; port(file.get(), types.size(), &tensor);) {
      types.push_back(tensor.type);
    }
    return types;
  }

  // Gives `run` the inputs as Python converts them, and returns what keeps them alive.
  [[gnu::cold]] nb::object Convert(nb::handle self, const Arguments& given, Run& run) const {
    nb::list arrays;
    nb::dict named;
    for (size_t i = 0; i < given.positional; ++i) arrays.append(nb::handle(given.values[i]));
    for (size_t i = 0; i < given.named(); ++i) {
      named[given.names[i]] = nb::handle(given.values[given.positional + i]);
    }
    nb::object converted = self.attr("_arrange")(arrays, named);
    std::vector<PyObject*> values;
    for (const nb::handle value : converted) values.push_back(value.ptr());
    if (!run.TakeInputs({values.data(), values.size()}, indices_)) {
      Raise(Text("an input changed while it was converted; leave it alone during the call"));
    }
    return converted;
  }

  [[gnu::cold]] static void Report(nb::handle self, std::span<const std::string> notes,
                                   const Failure& failure) {
    if (failure && PyErr_CheckSignals() != 0) throw nb::python_error();
    for (const std::string& note : notes) self.attr("_log")(Text(note));
    Check(failure);
  }

  std::vector<std::string> notes_;  // For the log.
  Plugin plugin_;
  Threaded<skiff_predictor, skiff_predictor_free> handle_;
  nb::dict indices_;
  std::vector<int32_t> input_types_, output_types_;
  std::unique_ptr<Run> spare_run_;  // Null while a thread has it.
  std::atomic<bool> may_be_slow_ = true;
};

}  // namespace skiff::python
