#include "lite/optimizer/quantizer/quantizer.h"

#include <ranges>

#include "lite/core/ops/carry.h"
#include "lite/core/ops/recurrent.h"
#include "lite/optimizer/compact.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/quantizer/budget.h"
#include "lite/optimizer/quantizer/errors.h"
#include "lite/optimizer/rewrite.h"
#include "lite/optimizer/round_weights.h"

namespace skiff::lite {
namespace {

using Outcome = LayerReport::Outcome;

// Embeddings, recurrent layers, the bodies of control flow and the like are treated as they are
// without samples. The layers' weights are spared by passing for inputs meanwhile.
Result<Graph> RoundOtherWeights(Graph graph, Kernels kernels) {
  std::vector<Value> spared;
  for (const Unit& unit : FindUnits(graph)) {
    if (unit.kind != Unit::Kind::kLayer) continue;
    ValueId& weights = graph.nodes[unit.nodes[0]].inputs[1];
    spared.insert(spared.begin(), graph.values[weights]);
    weights = graph.Add({{.shape = spared[0].shape}});
    graph.inputs.insert(graph.inputs.begin(), weights);
  }
  graph = SKIFF_TRY(RoundWeights(graph, Precision::kInt8, kernels));
  for (size_t i = 0; i < spared.size(); ++i) graph.values[graph.inputs[i]] = spared[i];
  graph.inputs.erase(graph.inputs.begin(), graph.inputs.begin() + std::ssize(spared));
  return graph;
}

// Has a row for each node with weights, and for each other unit that the budget held back.
Result<std::vector<LayerReport>> Report(const Graph& graph, const Graph& quantized,
                                        std::span<const Unit> units, const Limits& limits,
                                        const Plan& plan, const Factors& factors,
                                        const Samples& samples, const Backends& backends) {
  std::map<int, LayerReport> rows;  // By node.
  std::map<ValueId, int> measured;
  for (int n = 0; n < std::ssize(graph.nodes); ++n) {
    const Node& node = graph.nodes[n];
    if (node.IsControlFlow() || node.As<Recurrent>() ||
        (IsLinear(node) && graph.In(node)[1].constant)) {
      rows[n] = {node.name, node.op->info().name, Outcome::kUncalibrated};
    }
  }
  for (size_t u = 0; u < units.size(); ++u) {
    const bool held = limits.modes[u] == Mode::kFloat, layer = units[u].kind == Unit::Kind::kLayer;
    if (!layer && !held) continue;
    const int n = layer ? units[u].nodes.front() : units[u].nodes.back();
    const Outcome outcome = plan.modes[u] == Mode::kBytes     ? Outcome::kInteger
                            : plan.modes[u] == Mode::kDynamic ? Outcome::kDynamic
                            : held                            ? Outcome::kTooLossy
                                                              : Outcome::kNotFaster;
    rows[n] = {graph.nodes[n].name, graph.nodes[n].op->info().name, outcome, limits.harms[u]};
    measured[units[u].output] = n;
  }
  const auto ids = std::views::keys(measured);
  const std::map<ValueId, double> errors = SKIFF_TRY(InnerErrors(
      graph, quantized, std::vector(ids.begin(), ids.end()), factors, samples, backends));
  for (const auto& [id, error] : errors) rows[measured[id]].error = error;
  const auto ordered = std::views::values(rows);
  return std::vector(ordered.begin(), ordered.end());
}

double Int8Share(std::span<const Unit> units, const Plan& plan, const Statistics& statistics) {
  double int8 = 0, all = 0;
  for (size_t u = 0; u < units.size(); ++u) {
    const double own = units[u].kind == Unit::Kind::kLayer ? statistics.MultiplyAdds(units[u]) : 0;
    int8 += plan.modes[u] != Mode::kFloat ? own : 0;
    all += own;
  }
  return all > 0 ? int8 / all : 0;
}

}  // namespace

Result<QuantizedGraph> QuantizeGraph(const Graph& source, const Samples& samples,
                                     const Backends& backends, double max_error) {
  SKIFF_REQUIRE(samples.count() > 0, "calibration needs at least one sample");
  SKIFF_REQUIRE(!IsQuantized(source),
                "it is quantized already; leave out --precision and --calibration, or start from "
                "the float model");
  SKIFF_REQUIRE(std::ranges::none_of(source.nodes, &Node::As<Carry>),
                "it keeps variables between runs, which samples cannot calibrate; leave out "
                "--calibration, or quantize it with its framework");
  const Graph graph = SKIFF_TRY(
      RoundOtherWeights(SKIFF_TRY(Canonicalize(source, backends.kernels)), backends.kernels));
  const std::vector<Unit> units = FindUnits(graph);
  const Plan fullest = MakePlan(graph, units, std::vector(units.size(), Mode::kBytes));
  const Statistics statistics = SKIFF_TRY(Collect(graph, units, fullest, samples, backends));
  const Equalizer equalizer(graph, units, fullest, statistics);
  Assembler assembler(graph, units, statistics, equalizer, backends.kernels);
  const Limits limits =
      SKIFF_TRY(FitBudget(graph, units, statistics, assembler, samples, backends, max_error));
  const Plan plan = MakePlan(graph, units, limits.modes);
  QuantizedGraph result{
      SKIFF_TRY(assembler.Assemble(plan)), {}, Int8Share(units, plan, statistics)};
  assembler.RoundFloatLayers(plan, result.graph);
  result.layers = SKIFF_TRY(Report(graph, result.graph, units, limits, plan,
                                   equalizer.FactorsUnder(plan), samples, backends));
  return result;
}

}  // namespace skiff::lite
