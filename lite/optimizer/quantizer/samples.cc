#include "lite/optimizer/quantizer/samples.h"

#include "lite/core/executor.h"
#include "lite/core/ops/reduce.h"

namespace skiff::lite {
namespace {

// A cheap reader that keeps kernels from fusing its input away.
std::shared_ptr<Op> Tap(ValueId id, int rank) {
  const auto tap = std::make_shared<Reduce>(Reduce::Kind::kMax, Dims{rank - 1});
  tap->tag = id;
  return tap;
}

}  // namespace

Samples Samples::Few(int64_t most) const {
  const int64_t kept = std::min(most, count());
  const auto source = [this, kept](int64_t index) { return index * count() / kept; };
  Samples few{{}, [this, source](int64_t index) { return load(source(index)); }};
  for (int64_t i = 0; i < kept; ++i) few.names.push_back(names[source(i)]);
  return few;
}

Graph AddTaps(Graph graph, std::span<const ValueId> ids) {
  std::vector<bool> tapped(graph.values.size());
  for (ValueId id : ids) tapped[id] = true;
  const auto tap = [&](std::span<const ValueId> written) {
    for (ValueId id : written) {
      if (!tapped[id]) continue;
      Shape shape = graph.values[id].shape;
      shape.back() = 1;
      graph.outputs.push_back(graph.Add({{.shape = shape}}));
      graph.output_names.emplace_back();
      graph.nodes.push_back({Tap(id, shape.size()), {id}, {graph.outputs.back()}});
    }
  };
  const std::vector<Node> nodes = std::exchange(graph.nodes, {});
  tap(graph.inputs);
  for (const Node& node : nodes) {
    graph.nodes.push_back(node);
    tap(node.outputs);
  }
  return graph;
}

Watcher::Watcher(Graph graph, Backends backends)
    : graph_(std::make_shared<Graph>(std::move(graph))), backends_(std::move(backends)) {}

Watcher::~Watcher() = default;

Status Watcher::Run(const Samples& samples, int64_t index, Visit visit) {
  if (!executor_) {
    const auto observe = [this](const Call& call) {
      const ValueId tapped = call.nodes[0].op->tag;
      return tapped >= 0 && call.in()[0].count() > 0 ? (*visit_)(tapped, call.in()[0]) : Status();
    };
    executor_ = SKIFF_TRY(Executor::Create(graph_, {.backends = backends_, .observer = observe}));
  }
  const std::vector<Value> inputs = SKIFF_TRY(samples.load(index));
  visit_ = &visit;
  Status status = executor_->Run(std::vector<Tensor>(inputs.begin(), inputs.end()));
  visit_ = nullptr;
  return std::move(status).In(samples.names[index]);
}

Status Watcher::Run(const Samples& samples, int64_t index) {
  return Run(samples, index, [](ValueId, const Tensor&) { return Status(); });
}

const Tensor& Watcher::output(int index) const { return executor_->output(index); }

}  // namespace skiff::lite
