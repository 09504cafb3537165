#include "lite/core/executor.h"

#include <chrono>

#include "lite/core/float_mode.h"
#include "lite/core/ops/custom.h"
#include "lite/core/ops/index.h"
#include "lite/core/tailoring.h"

namespace skiff::lite {
namespace {

using Clock = std::chrono::steady_clock;

constexpr bool kHasControlFlow = KeepsOperator("If") || KeepsOperator("Loop");

std::string_view BytesOf(const Tensor& tensor) {
  return {tensor.as<char>(), static_cast<size_t>(tensor.bytes())};
}

const Tensor& InputAt(std::span<const Tensor> inputs, size_t index) {
  static const Tensor kLeftOut{.type = DataType::kInt64, .shape = {0}};
  return index < inputs.size() && !IsLeftOut(inputs[index]) ? inputs[index] : kLeftOut;
}

Status WrongInputCount(const Graph& graph, int64_t given) {
  const int64_t required = std::ssize(graph.inputs) - graph.optional_inputs;
  std::string names;
  for (ValueId id : std::span(graph.inputs).first(required)) {
    names += Cat(names.empty() ? "'" : ", '", graph.values[id].name, "'");
  }
  return Error("the model takes ", required, " input(s), not ", given, "; give ",
               names.empty() ? "none" : names);
}

Status CheckInput(const Value& declared, const Tensor& given) {
  SKIFF_REQUIRE(given.data != nullptr || given.shape.Contains(0), "input '", declared.name,
                "' has no data; give it, or bind an output to it as state");
  SKIFF_REQUIRE(given.type == declared.type, "input '", declared.name, "' must be ", declared.type,
                ", not ", given.type, "; convert it first");
  SKIFF_REQUIRE(MayEqual(given.shape, declared.shape) && !given.shape.Contains(kOpen), "input '",
                declared.name, "' must have shape ", declared.shape, ", not ", given.shape,
                "; reshape it, or convert the model again with --input_shape");
  if (Status limits = CheckShape(given.shape); !limits.ok()) {
    return std::move(limits).In(Cat("input '", declared.name, "'"));
  }
  SKIFF_REQUIRE(reinterpret_cast<uintptr_t>(given.data) % SizeOf(given.type) == 0, "input '",
                declared.name, "' must be aligned to the size of its elements");
  return {};
}

Status HearPlugin(Graph& graph, const Node& node, const Needs& needs) {
  SKIFF_REQUIRE(needs.failure == nullptr, node.Label(), ": ", needs.failure);
  for (size_t i = 0; needs.shapes != nullptr && i < node.outputs.size(); ++i) {
    graph.values[node.outputs[i]].shape = needs.shapes[i];
  }
  return {};
}

}  // namespace

bool Overlaps(const Tensor& tensor, const void* data, int64_t bytes) {
  const auto a = reinterpret_cast<uintptr_t>(tensor.data), b = reinterpret_cast<uintptr_t>(data);
  return a != 0 && a < b + bytes && b < a + tensor.bytes();
}

Result<std::shared_ptr<ThreadPool>> MakePool(int threads, std::string_view cores) {
  constexpr int kMaxThreads = 256;
  SKIFF_REQUIRE(threads >= 1 && threads <= kMaxThreads, "the number of threads must be from 1 to ",
                kMaxThreads, ", not ", threads);
  return std::make_shared<ThreadPool>(SKIFF_TRY(ChooseSeats(cores, threads)));
}

Executor::Executor(std::shared_ptr<const Graph> graph, ExecutorOptions options)
    : source_(std::move(graph)),
      options_(std::move(options)),
      scratches_(threads()),
      input_copies_(source_->inputs.size()) {}

Result<std::unique_ptr<Executor>> Executor::Create(std::shared_ptr<const Graph> graph,
                                                   ExecutorOptions options) {
  if (!options.pool) options.pool = SKIFF_TRY(MakePool(options.threads, options.cores));
  std::unique_ptr<Executor> executor(new Executor(std::move(graph), std::move(options)));
  SKIFF_TRY(executor->Build());
  return executor;
}

Result<std::unique_ptr<Executor>> Executor::CreateInner(std::shared_ptr<const Graph> body) const {
  std::unique_ptr<Executor> executor(new Executor(std::move(body), options_));
  executor->inner_ = true;
  executor->outermost_ = outermost_;
  SKIFF_TRY(executor->Build());
  return executor;
}

Status Executor::ReleaseMemory() {
  for (auto& scratch : scratches_) scratch.reset();
  scratch_bytes_ = 0;
  for (auto& copy : input_copies_) copy = std::vector<std::byte>();
  return Build();
}

std::span<const Node> Executor::NodesOf(const Step& step) const {
  return std::span(graph_.nodes).subspan(step.first, step.count);
}

Call Executor::CallOf(const Step& step) {
  return {graph_,
          NodesOf(step),
          *step.device,
          trial_.alone() ? lone_pool_ : *options_.pool,
          scratches_,
          last_reader_,
          static_cast<int>(&step - steps_.data()),
          options_.carried,
          runs_};
}

Device& Executor::DeviceOf(Target target) const {
  return **std::ranges::find(options_.backends.devices, target, &Device::target);
}

Status Executor::Build() {
  built_ = planned_ = false;
  // First, so that their memory serves what follows, and a failure leaves none that are stale.
  stages_.clear();
  steps_.clear();
  Placement placement = SKIFF_TRY(PlaceGraph(*source_, options_.backends, limits_, inner_));
  // A run that places the graph again keeps its inputs.
  for (ValueId id : graph_.inputs) placement.graph.values[id] = graph_.values[id];
  graph_ = std::move(placement.graph);
  last_reader_.assign(graph_.values.size(), -1);
  steps_.reserve(placement.steps.size());
  for (const Placement::Step& placed : placement.steps) {
    const bool control = graph_.nodes[placed.first].IsControlFlow();
    steps_.push_back({placed, control ? nullptr : placed.kernel->create(),
                      control ? std::make_unique<ControlFlow>() : nullptr});
    for (const Node& node : NodesOf(steps_.back())) {
      if (node.As<ShapeOf>()) continue;
      for (ValueId id : node.inputs) last_reader_[id] = static_cast<int>(steps_.size()) - 1;
    }
  }
  for (ValueId id : graph_.outputs) last_reader_[id] = Arena::kKept;
  FindStages();
  FindPassingValues();
  built_ = true;
  return {};
}

void Executor::FindStages() {
  constexpr int kBeforeRun = -1, kWhilePlanning = -2;
  std::vector<int> writer(graph_.values.size(), kBeforeRun);
  stages_.emplace_back();
  for (int s = 0; s < std::ssize(steps_); ++s) {
    for (const Node& node : NodesOf(steps_[s])) {
      std::vector<ValueId> deciders;
      for (int i = 0; i < std::ssize(node.inputs); ++i) {
        const ValueId id = node.inputs[i];
        if (!node.op->info().IsShaping(i) || graph_.values[id].constant) continue;
        if (writer[id] >= stages_.back().first) stages_.push_back({.first = s});
        if (writer[id] != kWhilePlanning) deciders.push_back(id);
      }
      std::ranges::copy(deciders, std::back_inserter(stages_.back().deciders));
      for (ValueId id : node.outputs) writer[id] = steps_[s].while_planning ? kWhilePlanning : s;
    }
    stages_.back().end = s + 1;
    if (steps_[s].control) stages_.push_back({.first = s + 1, .end = s + 1});
  }
}

void Executor::FindPassingValues() {
  std::vector<bool> kept(graph_.values.size());
  for (ValueId id : graph_.outputs) kept[id] = true;
  for (size_t s = stages_.size(); s-- > 0;) {
    Stage& stage = stages_[s];
    const std::span<const Step> steps =
        std::span(steps_).subspan(stage.first, stage.end - stage.first);
    const auto keep_inputs = [&](bool planning) {
      for (const Step& step : steps) {
        if (step.while_planning != planning) continue;
        for (const Node& node : NodesOf(step)) {
          for (ValueId id : node.inputs) kept[id] = true;
        }
      }
    };
    keep_inputs(false);
    for (const Step& step : steps) {
      for (ValueId id : graph_.nodes[step.first].outputs) {
        if (step.while_planning && !kept[id] && !graph_.values[id].constant) {
          stage.passing.push_back(id);
        }
      }
    }
    keep_inputs(true);
  }
}

Status Executor::Run(std::span<const Tensor> inputs, const OutputMemory* memory) {
  if (stops_.load(std::memory_order_relaxed) == kCancel) stops_ &= ~kCancel;
  if (stopped()) return EndAsCancelled();
  const KernelFloatMode float_mode;
  std::optional<Seated> seated;
  if (!inner_) seated.emplace(options_.pool->caller_seat());
  const int64_t left_out = std::ssize(source_->inputs) - std::ssize(inputs);
  if (left_out < 0 || left_out > source_->optional_inputs) {
    return WrongInputCount(*source_, std::ssize(inputs));
  }
  for (size_t i = 0; i < source_->inputs.size(); ++i) {
    const bool required = i + source_->optional_inputs < source_->inputs.size();
    SKIFF_TRY(
        CheckInput(source_->values[source_->inputs[i]], required ? inputs[i] : InputAt(inputs, i)));
  }
  if (!inner_) ResetCounts();
  ++runs_;
  // Until this run succeeds, the plan may be half made.
  bool stale = !std::exchange(planned_, false);
  stale |= Bind(inputs);
  replanned_ = stale;
  const auto finish = [&] {
    for (size_t s = 0; memory && s < stages_.size(); ++s) stages_[s].arena.ReturnOutputs(graph_);
    static_cast<void>(Settle());  // After a failure, a device may still be reading the inputs.
  };
  try {
    Status status = RunStages(stale, memory);
    finish();
    return status;
  } catch (...) {
    built_ = false;  // A kernel may have been left half prepared, so the next run makes new ones.
    finish();
    throw;
  }
}

Status Executor::EndAsCancelled() {
  outermost_->cancelled_ = true;
  return Error("the run was cancelled");
}

Status Executor::RunStages(bool stale, const OutputMemory* memory) {
  for (size_t s = 0; s < stages_.size() || !built_;) {
    if (!built_) {
      SKIFF_TRY(Build());
      s = 0;
      stale = true;
    }
    stale = stale || DecidersChanged(stages_[s]);
    if (stale) SKIFF_TRY(Plan(stages_[s]));
    if (!built_) continue;
    if (memory) SKIFF_TRY(stages_[s].arena.MoveOutputs(graph_, *memory));
    // The time of a graph in several stages may depend on its data.
    const bool on_trial = threads() > 1 && stages_.size() == 1 && !inner_;
    SKIFF_TRY(on_trial ? ExecuteOnTrial(stages_[s++]) : Execute(stages_[s++], stale));
  }
  planned_ = true;
  return {};
}

bool Executor::Bind(std::span<const Tensor> inputs) {
  bool reshaped = false;
  for (size_t i = 0; i < graph_.inputs.size(); ++i) {
    Value& value = graph_.values[graph_.inputs[i]];
    const Tensor& given = InputAt(inputs, i);
    reshaped |= value.shape != given.shape;
    value.shape = given.shape;
    value.data = given.data;
    // An output of the run before, fed back in, would be overwritten while it is being read.
    if (std::ranges::any_of(graph_.outputs, [&](ValueId id) {
          return Overlaps(graph_.values[id], value.data, 1);
        })) {
      input_copies_[i].assign(value.as<std::byte>(), value.as<std::byte>() + value.bytes());
      value.data = input_copies_[i].data();
    }
  }
  return reshaped;
}

bool Executor::DecidersChanged(const Stage& stage) const {
  std::string_view decided = stage.decided;
  for (ValueId id : stage.deciders) {
    const std::string_view now = BytesOf(graph_.values[id]);
    if (!decided.starts_with(now)) return true;
    decided.remove_prefix(now.size());
  }
  return false;
}

Status Executor::InferShapes(const Step& step) {
  for (const Node& node : NodesOf(step)) {
    Status status = graph_.Infer(node);
    if (status.ok() && graph_.Out(node)[0].count() == kOpen && !node.As<Custom>()) {
      status = Error("a size is negative");
    }
    SKIFF_REQUIRE(status.ok(), node.Label(), ": ", status.message(),
                  "; check that the model is meant for inputs of these shapes");
  }
  return {};
}

Status Executor::Plan(Stage& stage) {
  trial_ = {};
  stage.decided.clear();
  for (ValueId id : stage.deciders) stage.decided += BytesOf(graph_.values[id]);
  std::vector<Arena::Step> writers;
  bool declined = false;
  for (int s = stage.first; s < stage.end; ++s) {
    Step& step = steps_[s];
    if (step.control) continue;
    SKIFF_TRY(InferShapes(step));
    const Call call = CallOf(step);
    step.idle = std::ranges::all_of(call.nodes, [&](const Node& node) {
      return std::ranges::all_of(node.outputs, [&](ValueId id) {
        return graph_.values[id].count() == 0 || !call.Writes(id);
      });
    });
    step.needs = step.idle ? Needs{} : step.runner->Plan(call);
    if (kHasPlugins) SKIFF_TRY(HearPlugin(graph_, call.nodes[0], step.needs));
    if (step.needs.declined) {
      SKIFF_REQUIRE(step.origin >= 0, call.nodes[0].Label(), ": its kernel declined the shape");
      limits_[{step.origin, step.kernel}] = std::min(step.needs.accepted, step.count - 1);
      declined = true;
      // The later steps may decline too, and are placed again with it, unless they need its result.
      if (step.while_planning) break;
      continue;
    }
    SKIFF_TRY(GrowScratch(step.needs.scratch_bytes));
    if (step.while_planning) {
      SKIFF_TRY(Evaluate(step));
    } else {
      writers.push_back({s, call.nodes, step.needs});
    }
  }
  built_ = !declined;
  if (declined) return {};
  for (ValueId id : stage.passing) graph_.values[id].Own(nullptr);
  return stage.arena.Assign(
      graph_, writers, last_reader_, [&](Target memory) -> Device& { return DeviceOf(memory); },
      options_.separate_tensors);
}

Status Executor::Evaluate(Step& step) {
  const Node& node = graph_.nodes[step.first];
  const Value& result = graph_.Out(node)[0];
  if (result.constant && result.data) return {};
  built_ = !result.constant;  // If it fails, its memory must not pass for the constant next time.
  for (ValueId id : node.outputs) {
    Value& value = graph_.values[id];
    value.Own(SKIFF_TRY(DeviceOf(value.place.memory).Allocate(value.bytes())));
  }
  if (!step.idle) SKIFF_TRY(RunKernel(step));
  SKIFF_TRY(Settle());
  built_ = true;
  return {};
}

Status Executor::GrowScratch(int64_t bytes) {
  if (bytes <= scratch_bytes_) return {};
  bytes = RoundUp(bytes, sizeof(int64_t));  // An allocator may align a block only as its size is.
  for (auto& scratch : scratches_) scratch = SKIFF_TRY(DeviceOf(Target::kHost).Allocate(bytes));
  scratch_bytes_ = bytes;
  return {};
}

Status Executor::RunKernel(Step& step) {
  const Call call = CallOf(step);
  if (busy_ != step.device) SKIFF_TRY(Settle());
  if (MemoryOf(step.device->target()) != Target::kHost) busy_ = step.device;
  Status status = step.runner->Run(call);
  if (status.ok() && (options_.observer || options_.profile)) status = Settle();
  if (status.ok() && options_.observer) return options_.observer(call);
  return status.ok() ? Status() : std::move(status).In(graph_.nodes[step.first].Label());
}

Status Executor::ExecuteOnTrial(const Stage& stage) {
  const auto now = [&] { return trial_.timed() ? Clock::now() : Clock::time_point(); };
  const Clock::time_point start = now();
  bool stale = false;
  Status status = Execute(stage, stale);
  trial_.Count(std::chrono::duration<double>(now() - start).count());
  return status;
}

Status Executor::Execute(const Stage& stage, bool& stale) {
  for (Step& step : std::span(steps_).subspan(stage.first, stage.end - stage.first)) {
    if (stopped()) return EndAsCancelled();
    if (step.while_planning || step.idle) continue;
    const Node& node = graph_.nodes[step.first];
    if (kHasControlFlow && step.control) {
      SKIFF_TRY(Settle());
      Result<bool> reshaped = step.control->Run(*this, graph_, node);
      if (!reshaped.ok()) return std::move(reshaped).status().In(node.Label());
      stale |= std::move(reshaped).value();
      continue;
    }
    if (step.needs.view_offset) {
      graph_.values[node.outputs[0]].data =
          graph_.In(node)[0].as<std::byte>() + *step.needs.view_offset;
      continue;
    }
    if (options_.profile) step.device->TakeSeconds();  // Of the copies made while planning.
    const Clock::time_point start = options_.profile ? Clock::now() : Clock::time_point();
    SKIFF_TRY(RunKernel(step));
    if (options_.profile) {
      const double own = step.device->TakeSeconds();
      step.seconds += own >= 0 ? own : std::chrono::duration<double>(Clock::now() - start).count();
    }
  }
  return Settle();
}

}  // namespace skiff::lite
