#include "lite/core/executor.h"

#include <chrono>

#include "lite/core/float_mode.h"
#include "lite/core/ops/index.h"

namespace skiff::lite {
namespace {

std::string_view BytesOf(const Tensor& tensor) {
  return {tensor.as<char>(), static_cast<size_t>(tensor.bytes())};
}

bool Holds(const Tensor& tensor, const void* data) {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(tensor.data);
  return tensor.data != nullptr && std::cmp_less(offset, tensor.bytes());
}

Status WrongInputCount(const Graph& graph, int64_t given) {
  std::string names;
  for (ValueId id : graph.inputs) {
    names += Cat(names.empty() ? "'" : ", '", graph.values[id].name, "'");
  }
  return Error("the model takes ", std::ssize(graph.inputs), " input(s), not ", given, "; give ",
               names.empty() ? "none" : names);
}

Status CheckInput(const Value& declared, const Tensor& given) {
  SKIFF_REQUIRE(given.type == declared.type, "input '", declared.name, "' must be ", declared.type,
                ", not ", given.type, "; convert it first");
  SKIFF_REQUIRE(
      std::ranges::equal(given.shape, declared.shape, MayEqual) && !given.shape.Contains(kOpen),
      "input '", declared.name, "' must have shape ", declared.shape, ", not ", given.shape,
      "; reshape it, or convert the model again with --input_shape");
  if (Status limits = CheckShape(given.shape); !limits.ok()) {
    return std::move(limits).In(Cat("input '", declared.name, "'"));
  }
  SKIFF_REQUIRE(given.data != nullptr || given.count() == 0, "input '", declared.name,
                "' has no data");
  SKIFF_REQUIRE(reinterpret_cast<uintptr_t>(given.data) % SizeOf(given.type) == 0, "input '",
                declared.name, "' must be aligned to the size of its elements");
  return {};
}

}  // namespace

Executor::Executor(std::shared_ptr<const Graph> graph, ExecutorOptions options)
    : pool_(options.threads),
      source_(std::move(graph)),
      options_(std::move(options)),
      scratches_(options_.threads),
      input_copies_(source_->inputs.size()) {}

Result<std::unique_ptr<Executor>> Executor::Create(std::shared_ptr<const Graph> graph,
                                                   ExecutorOptions options) {
  constexpr int kMaxThreads = 256;
  SKIFF_REQUIRE(options.threads >= 1 && options.threads <= kMaxThreads,
                "the number of threads must be from 1 to ", kMaxThreads, ", not ", options.threads);
  std::unique_ptr<Executor> executor(new Executor(std::move(graph), std::move(options)));
  SKIFF_TRY(executor->Build());
  return executor;
}

std::span<const Node> Executor::NodesOf(const Step& step) const {
  return std::span(graph_.nodes).subspan(step.first, step.count);
}

Call Executor::CallOf(const Step& step) {
  return {graph_, NodesOf(step), *step.device, pool_, scratches_};
}

Device& Executor::DeviceOf(Target target) const {
  return **std::ranges::find(options_.backends.devices, target, &Device::target);
}

Status Executor::Build() {
  built_ = planned_ = false;
  Placement placement = SKIFF_TRY(PlaceGraph(*source_, options_.backends, limits_));
  // A run that places the graph again keeps its inputs.
  for (ValueId id : graph_.inputs) placement.graph.values[id] = graph_.values[id];
  graph_ = std::move(placement.graph);
  last_reader_.assign(graph_.values.size(), -1);
  steps_.clear();
  for (const Placement::Step& placed : placement.steps) {
    steps_.push_back({placed, &DeviceOf(placed.kernel->target), placed.kernel->create()});
    for (const Node& node : NodesOf(steps_.back())) {
      if (node.As<ShapeOf>()) continue;
      for (ValueId id : node.inputs) last_reader_[id] = static_cast<int>(steps_.size()) - 1;
    }
  }
  for (ValueId id : graph_.outputs) last_reader_[id] = Arena::kKept;
  FindStages();
  built_ = true;
  return {};
}

void Executor::FindStages() {
  constexpr int kBeforeRun = -1, kWhilePlanning = -2;
  std::vector<int> writer(graph_.values.size(), kBeforeRun);
  stages_.clear();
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
  }
}

Status Executor::Run(std::span<const Tensor> inputs) {
  const KernelFloatMode float_mode;
  if (inputs.size() != source_->inputs.size()) return WrongInputCount(*source_, std::ssize(inputs));
  for (size_t i = 0; i < inputs.size(); ++i) {
    SKIFF_TRY(CheckInput(source_->values[source_->inputs[i]], inputs[i]));
  }
  // Until this run succeeds, the plan may be half made.
  bool stale = !std::exchange(planned_, false);
  stale |= Bind(inputs);
  for (size_t s = 0; s < stages_.size() || !built_;) {
    if (!built_) {
      SKIFF_TRY(Build());
      s = 0;
      stale = true;
    }
    stale = stale || DecidersChanged(stages_[s]);
    if (stale) SKIFF_TRY(Plan(stages_[s]));
    if (built_) SKIFF_TRY(Execute(stages_[s++]));
  }
  planned_ = true;
  return {};
}

bool Executor::Bind(std::span<const Tensor> inputs) {
  bool reshaped = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Value& value = graph_.values[graph_.inputs[i]];
    reshaped |= value.shape != inputs[i].shape;
    value.shape = inputs[i].shape;
    value.data = inputs[i].data;
    // An output of the run before, fed back in, would be overwritten while it is being read.
    if (std::ranges::any_of(graph_.outputs,
                            [&](ValueId id) { return Holds(graph_.values[id], value.data); })) {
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
    if (status.ok() && graph_.Out(node)[0].count() == kOpen) status = Error("a size is negative");
    SKIFF_REQUIRE(status.ok(), node.Label(), ": ", status.message(),
                  "; check that the model is meant for inputs of these shapes");
  }
  return {};
}

Status Executor::Plan(Stage& stage) {
  stage.decided.clear();
  for (ValueId id : stage.deciders) stage.decided += BytesOf(graph_.values[id]);
  std::vector<Arena::Step> writers;
  for (int s = stage.first; s < stage.end; ++s) {
    Step& step = steps_[s];
    SKIFF_TRY(InferShapes(step));
    const Call call = CallOf(step);
    step.idle = std::ranges::all_of(call.nodes.back().outputs,
                                    [&](ValueId id) { return graph_.values[id].count() == 0; });
    step.needs = step.idle ? Needs{} : step.runner->Plan(call);
    if (step.needs.declined) {
      SKIFF_REQUIRE(step.origin >= 0, call.nodes[0].Label(), ": its kernel declined the shape");
      limits_[{step.origin, step.kernel}] = step.count - 1;
      built_ = false;
      return {};
    }
    SKIFF_TRY(GrowScratch(step.needs.scratch_bytes));
    if (step.while_planning) {
      SKIFF_TRY(Evaluate(step));
    } else {
      writers.push_back({s, call.nodes, step.needs});
    }
  }
  return stage.arena.Assign(
      graph_, writers, last_reader_, [&](Target memory) -> Device& { return DeviceOf(memory); },
      options_.separate_tensors);
}

Status Executor::Evaluate(Step& step) {
  const Node& node = graph_.nodes[step.first];
  if (const Value& result = graph_.Out(node)[0]; result.constant && result.data) return {};
  for (ValueId id : node.outputs) {
    Value& value = graph_.values[id];
    value.Own(SKIFF_TRY(DeviceOf(value.place.memory).Allocate(value.bytes())));
  }
  return step.idle ? Status() : RunKernel(step);
}

Status Executor::GrowScratch(int64_t bytes) {
  if (bytes <= scratch_bytes_) return {};
  for (auto& scratch : scratches_) scratch = SKIFF_TRY(DeviceOf(Target::kHost).Allocate(bytes));
  scratch_bytes_ = bytes;
  return {};
}

Status Executor::RunKernel(Step& step) {
  Status status = step.runner->Run(CallOf(step));
  return status.ok() ? Status() : std::move(status).In(graph_.nodes[step.first].Label());
}

Status Executor::Execute(const Stage& stage) {
  using Clock = std::chrono::steady_clock;
  for (Step& step : std::span(steps_).subspan(stage.first, stage.end - stage.first)) {
    if (step.while_planning || step.idle) continue;
    if (step.needs.view_offset) {
      const Node& node = graph_.nodes[step.first];
      graph_.values[node.outputs[0]].data =
          graph_.In(node)[0].as<std::byte>() + *step.needs.view_offset;
      continue;
    }
    const Clock::time_point start = options_.profile ? Clock::now() : Clock::time_point();
    SKIFF_TRY(RunKernel(step));
    if (options_.profile) {
      step.seconds = std::chrono::duration<double>(Clock::now() - start).count();
    }
  }
  return {};
}

Executor::StepReport Executor::Report(size_t index) const {
  const Step& step = steps_[index];
  const std::span<const Node> nodes = NodesOf(step);
  StepReport report{nodes[0].name,
                    "",
                    step.kernel->target,
                    step.origin < 0 ? 0 : step.count,
                    graph_.Out(nodes.back())[0],
                    0,
                    step.seconds};
  for (const Node& node : nodes) report.multiply_adds += graph_.MultiplyAdds(node);
  report.kernel = nodes[0].op->info().name;
  if (step.count == 2) report.kernel += Cat("+", nodes[1].op->info().name);
  if (step.count > 2) report.kernel += Cat("+", step.count - 1, " nodes");
  const char* method = step.while_planning      ? "planned"
                       : step.needs.view_offset ? "view"
                                                : step.needs.method;
  if (method != nullptr) report.kernel += Cat(" (", method, ")");
  return report;
}

int64_t Executor::arena_bytes() const {
  int64_t bytes = 0;
  for (const Stage& stage : stages_) bytes += stage.arena.bytes();
  return bytes;
}

int64_t Executor::live_bytes() const {
  int64_t bytes = 0;
  for (const Stage& stage : stages_) bytes += stage.arena.live_bytes();
  return bytes;
}

}  // namespace skiff::lite
