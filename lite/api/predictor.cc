// The C API's predictors and thread pools.
#include <chrono>
#include <cstring>

#include "handles.h"
#include "lite/core/ops/integer_conv.h"
#include "lite/core/tailoring.h"
#include "lite/kernels/registry.h"
#include "lite/opencl/gpu.h"
#include "outputs.h"
#include "plugins.h"

using namespace skiff::lite;  // NOLINT(google-build-using-namespace)

struct skiff_predictor {
  std::shared_ptr<const Graph> graph;
  Outputs outputs{*graph};
  decltype(skiff_options::log) log = nullptr;
  void* log_context = nullptr;
  // The entropy differs between predictors, and between starts of the app.
  Carried carried{(uint64_t{reinterpret_cast<uintptr_t>(this)} << 20) +
                  std::chrono::system_clock::now().time_since_epoch().count()};
  std::unique_ptr<Executor> executor = {};
  std::string device = {};
  const opencl::Gpu* gpu = nullptr;  // The executor's, if it has one.
  int64_t fpga_multipliers = 0;
  int64_t earlier_launches = 0;
  std::vector<Tensor> inputs = {};
  bool has_outputs = false;
  std::vector<Executor::StepReport> reports = {};  // Made when first asked for.
  skiff_step step = {};
};

namespace {

const char* Text(const char* given, const char* otherwise = "") {
  return given != nullptr && *given != '\0' ? given : otherwise;
}

// With only the host behind the FPGA, a float model would run, but many times too slowly.
Status RequireWorkForFpga(const Graph& graph, const Backends& backends) {
  const Device& first = *backends.devices[0];
  if (!kHasFpga || first.target() != Target::kFpga || backends.devices.size() > 2) return {};
  const char* refusal = nullptr;
  for (const Node& node : graph.nodes) {
    if (node.As<IntegerConv>()) return {};
    if (refusal == nullptr) refusal = first.Refusal(node);
  }
  SKIFF_REQUIRE(refusal == nullptr, refusal, ", or use the cpu target");
  return {};
}

Status Open(skiff_predictor& predictor, const skiff_options& options) {
  Backends backends = SKIFF_TRY(OpenBackends(
      Text(options.targets, "cpu"), Text(options.max_isa),
      {Text(options.device), Text(options.cache_dir), options.profile != 0, options.tune != 0},
      options.fpga_simulator));
  SKIFF_TRY(RequireWorkForFpga(*predictor.graph, backends));
  for (const auto& opened : backends.devices) {
    const std::string name = opened->Description();
    predictor.device += Cat(predictor.device.empty() || name.empty() ? "" : "; ", name);
    predictor.fpga_multipliers = std::max(predictor.fpga_multipliers, opened->multipliers());
    if (!predictor.gpu && opened->target() == Target::kOpenCl) {
      predictor.gpu = static_cast<opencl::Gpu*>(opened.get());
    }
  }
  SKIFF_REQUIRE(kHasPlugins || options.plugin_count == 0,
                "this tailored library has no plug-ins; add plugin to SKIFF_TARGETS");
  if (kHasPlugins) SKIFF_TRY(AddPlugins({options.plugins, options.plugin_count}, backends));
  backends.fp16 = options.fp16 != 0;
  predictor.executor = SKIFF_TRY(
      Executor::Create(predictor.graph, {.backends = std::move(backends),
                                         .threads = options.threads,
                                         .profile = options.profile != 0,
                                         .cores = Text(options.cores, "big"),
                                         .pool = options.pool ? options.pool->pool : nullptr,
                                         .carried = &predictor.carried}));
  predictor.log = options.log;
  predictor.log_context = options.log_context;
  if (!options.log) return {};
  return CallApp([&] {
    options.log(options.log_context, Cat("opened on ", Text(options.targets, "cpu"), " with ",
                                         predictor.executor->threads(), " thread(s)",
                                         predictor.device.empty() ? "" : ": ", predictor.device)
                                         .c_str());
    return Status();
  });
}

Status LogPlan(skiff_predictor& predictor) {
  std::string text = Cat("planned ", predictor.executor->arena_bytes(), " bytes for inputs of");
  for (const Tensor& input : predictor.inputs) text += Cat(" ", input);
  predictor.log(predictor.log_context, text.c_str());
  for (size_t i = 0; const skiff_step* step = skiff_predictor_step(&predictor, i); ++i) {
    if (step->detour == nullptr) continue;
    text = Cat("node '", step->name, "' runs on ", step->target, ": ", step->detour);
    predictor.log(predictor.log_context, text.c_str());
  }
  return {};
}

skiff_error* With(skiff_predictor* predictor, FunctionRef<Status()> body) {
  return Catch([&]() -> Status {
    SKIFF_REQUIRE(predictor != nullptr, "the predictor is not open; call Predictor::Open first");
    return body();
  });
}

Status TakeInputs(skiff_predictor& predictor, const char* const* names,
                  std::span<const skiff_tensor> given) {
  std::vector<Tensor>& inputs = predictor.inputs;
  inputs.clear();
  for (int i = 0; i < std::ssize(given); ++i) {
    SKIFF_REQUIRE(given[i].rank >= 0 && given[i].rank <= kMaxRank, "input ", i, " has ",
                  given[i].rank, " dimensions, but the limit is ", kMaxRank);
    const int index = names ? FindInput(*predictor.graph, Text(names[i])) : i;
    SKIFF_REQUIRE(index >= 0, "the model has no input '", Text(names[i]),
                  "'; Model::inputs lists their names");
    while (std::ssize(inputs) <= index) inputs.emplace_back();
    SKIFF_REQUIRE(IsLeftOut(inputs[index]), "input '", names[i], "' is given twice; give it once");
    inputs[index] = Import(given[i]);
  }
  return {};
}

}  // namespace

skiff_error* skiff_targets_check(const char* targets) {
  return Catch([&] { return OpenBackends(Text(targets)).status(); });
}

skiff_error* skiff_pool_create(int32_t threads, const char* cores, skiff_pool** pool) {
  return Catch([&]() -> Status {
    auto made = SKIFF_TRY(MakePool(threads, Text(cores, "big")));
    *pool = new skiff_pool{std::move(made)};
    return {};
  });
}

void skiff_pool_free(skiff_pool* pool) { delete pool; }

skiff_error* skiff_predictor_open(const skiff_model* model, const char* targets,
                                  const char* max_isa, int32_t threads, int32_t profile,
                                  skiff_predictor** predictor) {
  skiff_options options{};
  options.size = sizeof options;
  options.targets = targets;
  options.max_isa = max_isa;
  options.threads = threads;
  options.profile = profile;
  return skiff_predictor_open_with(model, &options, predictor);
}

skiff_error* skiff_predictor_open_with(const skiff_model* model, const skiff_options* options,
                                       skiff_predictor** predictor) {
  return Catch([&]() -> Status {
    SKIFF_REQUIRE(model != nullptr, "no model is loaded; call Model::Load first");
    skiff_options known{};
    SKIFF_REQUIRE(
        options != nullptr && options->size >= offsetof(skiff_options, fp16) &&
            options->size <= sizeof known,
        "the options' size is unknown to this library; use the headers that came with it");
    std::memcpy(&known, options, options->size);
    std::unique_ptr<skiff_predictor> opened(new skiff_predictor{model->graph});
    SKIFF_TRY(Open(*opened, known));
    *predictor = opened.release();
    return {};
  });
}

void skiff_predictor_free(skiff_predictor* predictor) { delete predictor; }

skiff_error* skiff_predictor_run(skiff_predictor* predictor, const skiff_tensor* inputs,
                                 size_t count) {
  return skiff_predictor_run_named(predictor, nullptr, inputs, count);
}

skiff_error* skiff_predictor_run_named(skiff_predictor* predictor, const char* const* names,
                                       const skiff_tensor* inputs, size_t count) {
  skiff_error* error = With(predictor, [&]() -> Status {
    predictor->has_outputs = false;
    predictor->reports.clear();
    SKIFF_TRY(TakeInputs(*predictor, names, {inputs, count}));
    predictor->earlier_launches += skiff_predictor_launches(predictor);
    SKIFF_TRY(predictor->outputs.Run(*predictor->executor, predictor->inputs));
    predictor->carried.variables.swap(predictor->carried.next_variables);
    ++predictor->carried.entropy;
    predictor->has_outputs = true;
    // The state has moved on, so a log that fails must not fail the run.
    if (predictor->log && predictor->executor->replanned()) {
      skiff_error_free(Catch([&] { return LogPlan(*predictor); }));
    }
    return {};
  });
  if (error && predictor && predictor->executor->TakeCancelled() && !error->status.ok()) {
    error->cancelled = true;
  }
  return error;
}

skiff_error* skiff_predictor_set_output(skiff_predictor* predictor, size_t index, void* data,
                                        size_t bytes) {
  return With(predictor, [&] { return predictor->outputs.SetBuffer(index, data, bytes); });
}

void skiff_predictor_set_allocator(skiff_predictor* predictor,
                                   void* (*allocate)(void*, size_t, int64_t), void* context) {
  if (predictor == nullptr) return;
  predictor->outputs.allocate = allocate;
  predictor->outputs.context = context;
}

skiff_error* skiff_predictor_bind_state(skiff_predictor* predictor, size_t output, size_t input) {
  return With(predictor, [&] { return predictor->outputs.BindState(output, input); });
}

void skiff_predictor_reset_state(skiff_predictor* predictor) {
  if (predictor == nullptr) return;
  predictor->outputs.ResetState();
  predictor->carried.variables.clear();
}

skiff_error* skiff_predictor_release_memory(skiff_predictor* predictor) {
  return With(predictor, [&] {
    predictor->has_outputs = false;
    return predictor->executor->ReleaseMemory();
  });
}

void skiff_predictor_cancel(skiff_predictor* predictor) {
  if (predictor != nullptr) predictor->executor->Cancel();
}

void skiff_predictor_suspend(skiff_predictor* predictor) {
  if (predictor != nullptr) predictor->executor->Suspend();
}

void skiff_predictor_resume(skiff_predictor* predictor) {
  if (predictor != nullptr) predictor->executor->Resume();
}

skiff_tensor skiff_predictor_output(const skiff_predictor* predictor, size_t index) {
  if (predictor == nullptr || !predictor->has_outputs ||
      index >= predictor->graph->outputs.size()) {
    return {};
  }
  const Tensor& output = predictor->executor->output(static_cast<int>(index));
  const void* elsewhere = predictor->outputs.data(index);
  return Export(output, elsewhere ? elsewhere : output.data);
}

const char* skiff_predictor_device(const skiff_predictor* predictor) {
  return predictor != nullptr ? predictor->device.c_str() : "";
}

int32_t skiff_predictor_threads(const skiff_predictor* predictor) {
  return predictor != nullptr ? predictor->executor->threads() : 0;
}

int64_t skiff_predictor_fpga_multipliers(const skiff_predictor* predictor) {
  return predictor != nullptr ? predictor->fpga_multipliers : 0;
}

int64_t skiff_predictor_launches(const skiff_predictor* predictor) {
  if (predictor == nullptr || predictor->gpu == nullptr) return 0;
  return predictor->gpu->launch_count() - predictor->earlier_launches;
}

int64_t skiff_predictor_arena_bytes(const skiff_predictor* predictor) {
  return predictor != nullptr ? predictor->executor->arena_bytes() : 0;
}

int64_t skiff_predictor_live_bytes(const skiff_predictor* predictor) {
  return predictor != nullptr ? predictor->executor->live_bytes() : 0;
}

const skiff_step* skiff_predictor_step(skiff_predictor* predictor, size_t index) {
  if (predictor == nullptr || !predictor->has_outputs) return nullptr;
  try {
    if (predictor->reports.empty()) predictor->reports = predictor->executor->Reports();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  if (index >= predictor->reports.size()) return nullptr;
  const Executor::StepReport& report = predictor->reports[index];
  predictor->step = {report.name.c_str(),
                     report.kernel.c_str(),
                     NameOf(report.target),
                     report.nodes,
                     Export(report.result, nullptr),
                     report.multiply_adds,
                     report.seconds,
                     report.detour,
                     report.counts.cycles,
                     report.counts.stalls,
                     report.counts.bytes_read,
                     report.counts.bytes_written};
  return &predictor->step;
}
