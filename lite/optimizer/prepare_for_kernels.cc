#include <map>

#include "lite/core/ops/list.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/rewrite.h"

namespace skiff::lite {
namespace {

// Delays a convolution or matrix product until just before the elementwise node that alone reads
// it, and an attention's scores until just before the product that weighs its values.
Graph PairWithEpilogues(Graph graph) {
  const std::vector<int> readers = graph.CountReaders();
  std::vector<int> writer(graph.values.size(), -1);
  std::vector<std::pair<int, int>> positions;  // Where each node goes, and the node.
  for (int n = 0; n < std::ssize(graph.nodes); ++n) {
    const Node& node = graph.nodes[n];
    positions.emplace_back(n, n);
    if (HasWeights(node)) writer[node.outputs[0]] = n;
    int latest = -1;
    for (ValueId id : node.inputs) {
      if (readers[id] == 1 && graph.values[id].shape == graph.Out(node)[0].shape) {
        latest = std::max(latest, writer[id]);
      }
    }
    if (latest >= 0 && (node.As<Elementwise>() || node.As<IntegerBinary>())) {
      positions[latest].first = n;
    }
  }
  std::vector<int> sole_source(graph.values.size(), -1);
  for (int n = 0; n < std::ssize(graph.nodes); ++n) {
    const Node& node = graph.nodes[n];
    if (readers[node.outputs[0]] == 1) sole_source[node.outputs[0]] = n;
    const int softmax = node.As<MatMul>() ? sole_source[node.inputs[0]] : -1;
    if (softmax < 0 || !graph.nodes[softmax].As<Softmax>()) continue;
    positions[softmax].first = positions[n].first;
    const int scores = sole_source[graph.nodes[softmax].inputs[0]];
    if (scores < 0) continue;
    positions[scores].first = positions[n].first;
    for (ValueId id : graph.nodes[scores].inputs) {
      if (writer[id] >= 0 && positions[writer[id]].first == scores) {
        positions[writer[id]].first = positions[n].first;
      }
    }
  }
  std::ranges::sort(positions);
  std::vector<Node> ordered;
  ordered.reserve(positions.size());
  for (const auto& [position, n] : positions) ordered.push_back(std::move(graph.nodes[n]));
  graph.nodes = std::move(ordered);
  return graph;
}

Value AsPanels(const Value& plain) {
  Value packed = plain;
  packed.place.layout = Layout::kPanels;
  packed.Own(AllocateHost(packed.bytes()));
  ChangeLayout(plain, packed);
  return packed;
}

}  // namespace

Result<Graph> PrepareForKernels(const Graph& graph, Kernels kernels) {
  Graph result = PairWithEpilogues(graph);
  std::map<ValueId, ValueId> packed;
  for (Node& node : result.nodes) {
    if (!HasWeights(node) && !node.As<Recurrent>()) continue;
    ValueId& weights = node.inputs[1];
    const Value& plain = result.values[weights];
    if (!plain.constant || (IsLinear(node) && plain.type != DataType::kFloat32)) continue;
    if (!packed.contains(weights)) packed[weights] = result.Add(AsPanels(plain));
    weights = packed[weights];
  }
  return ApplyRule(result, kernels,
                   [](const Rewrite&) -> Result<ValueId> { return Rewrite::kKeep; });
}

}  // namespace skiff::lite
