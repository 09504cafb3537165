#include "lite/optimizer/rewrite.h"

#include "lite/core/ops/control.h"
#include "lite/core/ops/conv.h"
#include "lite/core/ops/matmul.h"

namespace skiff::lite {

Result<Graph> ApplyRule(const Graph& graph, std::span<const KernelDef> kernels, Rule rule) {
  Builder b(kernels);
  std::vector<ValueId> moved(graph.values.size(), -1);
  for (ValueId id : graph.inputs) {
    moved[id] =
        SKIFF_TRY(b.AddInput(graph.values[id].name, graph.values[id].type, graph.values[id].shape));
  }
  for (size_t id = 0; id < graph.values.size(); ++id) {
    if (graph.values[id].constant) moved[id] = b.AddConstant(graph.values[id]);
  }
  for (const Node& node : graph.nodes) {
    std::vector<ValueId> inputs = node.inputs;
    for (ValueId& id : inputs) id = moved[id];
    b.SetName(node.name);
    std::vector<ValueId> results{SKIFF_TRY(rule({b, node, inputs, moved}).In(node.Label()))};
    if (results[0] == Rewrite::kKeep) {
      results = SKIFF_TRY(b.AddNode(node.op, inputs).In(node.Label()));
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const Value& before = graph.values[node.outputs[i]];
      const Value after = b[results[i]];
      SKIFF_REQUIRE(after.type == before.type && MayEqual(after.shape, before.shape), node.Label(),
                    ": a rewrite changed ", before, " to ", after,
                    "; please report this fault in Skiff");
      moved[node.outputs[i]] = results[i];
    }
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    b.AddOutput(graph.output_names[i], moved[graph.outputs[i]]);
  }
  Graph result = std::move(b).Finish();
  result.optional_inputs = graph.optional_inputs;
  return result;
}

Result<Graph> RewriteBodies(Graph graph, FunctionRef<Result<Graph>(const Graph&)> rewrite) {
  for (Node& node : graph.nodes) {
    if (!node.IsControlFlow()) continue;
    std::shared_ptr<Op> op = std::make_shared<If>();
    if (const auto* loop = node.As<Loop>()) op = std::make_shared<Loop>(loop->states, loop->joined);
    for (const auto& body : node.op->bodies) {
      op->bodies.push_back(std::make_shared<Graph>(SKIFF_TRY(rewrite(*body))));
    }
    node.op = op;
  }
  return graph;
}

const Instruction* OnlyInstruction(const Node* node) {
  const auto* op = node != nullptr ? node->As<Elementwise>() : nullptr;
  if (op == nullptr || op->program.size() != 1) return nullptr;
  const Instruction& only = op->program[0];
  const bool binary = IsBinary(only.function);
  return only.a == Input(0) && (!binary || only.b == Input(1)) &&
                 node->inputs.size() == (binary ? 2 : 1)
             ? &only
             : nullptr;
}

bool IsLinear(const Node& node) {
  return node.As<Conv>() || node.As<ConvTranspose>() || node.As<MatMul>();
}

}  // namespace skiff::lite
