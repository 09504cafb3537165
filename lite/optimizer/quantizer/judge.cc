#include "lite/optimizer/quantizer/judge.h"

#include <ranges>
#include <set>

#include "lite/core/ops/list.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/rewrite.h"

namespace skiff::lite {
namespace {

bool AnyOf(const std::vector<ValueId>& ids, const std::vector<bool>& marks) {
  return std::ranges::any_of(ids, [&](ValueId id) { return marks[id]; });
}

std::vector<ValueId> JudgedValues(const Graph& graph, std::span<const Unit> units) {
  std::vector<bool> affected(graph.values.size()), feeds_layer(graph.values.size());
  std::set<ValueId> results;
  for (const Unit& unit : units) {
    if (unit.kind != Unit::Kind::kLayer) continue;
    results.insert(graph.nodes[unit.nodes[0]].outputs[0]);
    feeds_layer[unit.inputs[0]] = true;
  }
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (!AnyOf(node.outputs, feeds_layer)) continue;
    for (ValueId id : node.inputs) feeds_layer[id] = true;
  }
  std::vector<bool> past_jump(graph.values.size());
  std::set<ValueId> judged;
  for (const Node& node : graph.nodes) {
    if (node.As<ShapeOf>()) continue;
    if (!AnyOf(node.inputs, affected) && !results.contains(node.outputs[0])) continue;
    const auto discrete = [&](ValueId id) { return !IsFloat(graph.values[id].type); };
    const bool jumps = AnyOf(node.inputs, past_jump) || std::ranges::any_of(node.outputs, discrete);
    // A softmax that the samples saturate would hide any error.
    const bool hides = node.As<Softmax>() && !AnyOf(node.outputs, feeds_layer);
    for (ValueId id : node.inputs) {
      if ((jumps || hides) && affected[id] && !past_jump[id]) judged.insert(id);
    }
    for (ValueId id : node.outputs) {
      affected[id] = true;
      // What further layers make of a choice must still be judged.
      past_jump[id] = jumps && !feeds_layer[id];
    }
  }
  for (ValueId id : graph.outputs) {
    if (affected[id] && !past_jump[id]) judged.insert(id);
  }
  std::erase_if(judged, [&](ValueId id) { return !IsFloat(graph.values[id].type); });
  return {judged.begin(), judged.end()};
}

template <typename... Ops>
bool IsCopy(const Node& node, OpList<Ops...>) {
  return ((std::is_base_of_v<CopyOp, Ops> && node.As<Ops>()) || ...);
}

bool IsSigmoid(const Graph& graph, ValueId id) {
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (node.outputs[0] != id) continue;
    if (const Instruction* step = OnlyInstruction(&node)) {
      return step->function == Function::kSigmoid;
    }
    if (!IsCopy(node, AllOps())) return false;
    id = node.inputs[0];
  }
  return false;
}

Graph Giving(const Graph& graph, const std::vector<ValueId>& outputs) {
  Graph part = Extract(graph.values, graph.nodes, graph.inputs, outputs);
  part.optional_inputs = graph.optional_inputs;
  return part;
}

}  // namespace

Result<Judge> Judge::Create(const Graph& graph, std::span<const Unit> units, Assembler& assembler,
                            Samples samples, const Backends& backends) {
  // Scores that are near 0 almost everywhere err by much of their size, and harmlessly.
  constexpr double kLeastScore = 0.1;
  const std::vector<ValueId> judged = JudgedValues(graph, units);
  Judge judge(assembler, backends.kernels,
              SKIFF_TRY(Reference::Create(Giving(graph, judged), std::move(samples), backends)));
  judge.judged_ = judged;
  for (ValueId id : judged) judge.least_sizes_.push_back(IsSigmoid(graph, id) ? kLeastScore : 0);
  return judge;
}

Result<double> Judge::ErrorOf(const Plan& plan) const {
  const Graph graph =
      SKIFF_TRY(LowerToIntegers(Giving(SKIFF_TRY(assembler_->Assemble(plan)), judged_), kernels_));
  const std::vector<double> errors = SKIFF_TRY(reference_.Errors(graph, least_sizes_));
  double worst = 0;
  for (const double error : errors) worst = std::fmax(worst, error);
  return worst;
}

}  // namespace skiff::lite
