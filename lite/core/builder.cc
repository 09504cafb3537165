#include "lite/core/builder.h"

#include "lite/core/ops/copy.h"
#include "lite/core/ops/index.h"
#include "lite/core/ops/reshape.h"

namespace skiff::lite {
namespace {

// Folding may make a file this much larger per node; past that, the node runs instead.
constexpr int64_t kMostFoldedGrowth = 1 << 20;

void Allocate(Value& value) { value.Own(AllocateHost(value.bytes())); }

// Whether kUnknownElement passes through the node unchanged.
bool MovesElements(const Graph& graph, const Node& node) {
  if (const auto* elementwise = node.As<Elementwise>()) {
    const Instruction& only = elementwise->program[0];
    return elementwise->program.size() == 1 && only.function == Function::kCast &&
           (only.cast_to == DataType::kInt32 || only.cast_to == DataType::kInt64);
  }
  return node.As<Concat>() || node.As<Regroup>() ||
         ((node.As<Gather>() || node.As<Slice>() || node.As<Reshape>()) &&
          std::all_of(node.inputs.begin() + 1, node.inputs.end(),
                      [&](ValueId id) { return graph.values[id].constant; }));
}

}  // namespace

const Node* Builder::Producer(ValueId id) const {
  return id < std::ssize(producers_) && producers_[id] >= 0 ? &graph_.nodes[producers_[id]]
                                                            : nullptr;
}

Result<ValueId> Builder::AddInput(std::string name, DataType type, const Shape& shape) {
  SKIFF_TRY(CheckShape(shape).In(Cat("input '", name, "'")));
  graph_.inputs.push_back(graph_.Add({{.type = type, .shape = shape}, std::move(name)}));
  return graph_.inputs.back();
}

void Builder::AddOutput(std::string name, ValueId id) {
  graph_.outputs.push_back(id);
  graph_.output_names.push_back(std::move(name));
}

ValueId Builder::NewConstant(DataType type, const Shape& shape) {
  Value value{{.type = type, .shape = shape}, "", true};
  Allocate(value);
  return graph_.Add(std::move(value));
}

Result<ValueId> Builder::Constant(DataType type, const Shape& shape, std::string_view bytes) {
  SKIFF_TRY(CheckShape(shape));
  const Tensor tensor{.type = type, .shape = shape};
  SKIFF_REQUIRE(tensor.bytes() == std::ssize(bytes), "a constant of ", tensor, " holds ",
                std::ssize(bytes), " bytes; export the model again");
  const ValueId id = NewConstant(type, shape);
  std::ranges::copy(bytes, graph_.values[id].as<char>());
  return id;
}

ValueId Builder::Scalar(double value, DataType type) {
  const ValueId id = NewConstant(type, {});
  VisitType(type, [&]<typename T>(T) { *graph_.values[id].as<T>() = static_cast<T>(value); });
  return id;
}

ValueId Builder::Integers(const Dims& list) {
  const ValueId id = NewConstant(DataType::kInt64, {list.size()});
  std::ranges::copy(list, graph_.values[id].as<int64_t>());
  return id;
}

ValueId Builder::Floats(std::span<const float> list) {
  const ValueId id = NewConstant(DataType::kFloat32, {std::ssize(list)});
  std::ranges::copy(list, graph_.values[id].as());
  return id;
}

Result<std::vector<ValueId>> Builder::AddNode(std::shared_ptr<const Op> op,
                                              std::vector<ValueId> inputs) {
  Node node{std::move(op), std::move(inputs), {}, name_};
  for (int i = 0; i < node.op->info().outputs; ++i) node.outputs.push_back(graph_.Add({}));
  SKIFF_TRY(graph_.Infer(node));
  SKIFF_TRY(Fold(node));
  if (!IsConstant(node.outputs[0])) {
    producers_.resize(graph_.values.size(), -1);
    for (ValueId id : node.outputs) producers_[id] = static_cast<int>(graph_.nodes.size());
    graph_.nodes.push_back(node);
  }
  return node.outputs;
}

Result<ValueId> Builder::Add(std::shared_ptr<const Op> op, std::vector<ValueId> inputs) {
  return SKIFF_TRY(AddNode(std::move(op), std::move(inputs))).front();
}

// Besides constants, this follows shapes that are only partly known through the nodes that cut and
// join them: such a value has data, with kUnknownElement for each open dimension.
Status Builder::Fold(const Node& node) {
  Value& result = graph_.values[node.outputs[0]];
  const auto is_list = [&](ValueId id) {
    const Value& value = graph_.values[id];
    return (value.type == DataType::kInt32 || value.type == DataType::kInt64) &&
           value.count() >= 0 && value.count() <= 2 * kMaxRank;
  };
  const bool partial =
      !std::ranges::all_of(node.inputs, [&](ValueId id) { return IsConstant(id); });
  if (partial && !node.As<ShapeOf>() &&
      !(MovesElements(graph_, node) && std::ranges::all_of(node.inputs, is_list))) {
    return {};
  }
  int64_t most_bytes = kMostFoldedGrowth;
  for (ValueId id : node.inputs) {
    Value& input = graph_.values[id];
    most_bytes += input.constant ? input.bytes() : 0;
    if (input.data != nullptr || node.As<ShapeOf>()) continue;
    Allocate(input);
    VisitType(input.type, [&]<typename T>(T) {
      std::fill_n(input.as<T>(), input.count(), static_cast<T>(kUnknownElement));
    });
  }
  if (result.bytes() > most_bytes) return {};

  const auto kernel = std::ranges::find_if(kernels_, [&](const KernelDef& def) {
    return def.op == &node.op->info() && def.target == Target::kHost;
  });
  SKIFF_REQUIRE(kernel != kernels_.end(), "this build has no host kernel for it");
  for (ValueId id : node.outputs) Allocate(graph_.values[id]);
  Device host(Target::kHost);
  ThreadPool pool(1);
  if (result.count() > 0) SKIFF_TRY(kernel->create()->Run({graph_, {&node, 1}, host, pool, {}}));

  if (node.As<ShapeOf>()) {
    std::replace(result.as<int64_t>(), result.as<int64_t>() + result.count(), kOpen,
                 kUnknownElement);
  }
  bool constant = true;
  for (int64_t i = 0; partial && i < result.count(); ++i) {
    constant &= result.Integer(i) != kUnknownElement;
  }
  for (ValueId id : node.outputs) graph_.values[id].constant = constant;
  return {};
}

Result<ValueId> Builder::Unary(Function function, ValueId x, float p, float q) {
  return Add(Elementwise({{.function = function, .p = p, .q = q}}), {x});
}

Result<ValueId> Builder::Binary(Function function, ValueId a, ValueId b) {
  return Add(Elementwise({{function, Input(0), Input(1)}}), {a, b});
}

Result<ValueId> Builder::Cast(ValueId x, DataType type) {
  if (graph_.values[x].type == type) return x;
  return Add(Elementwise({{.function = Function::kCast, .cast_to = type}}), {x});
}

Result<ValueId> Builder::Permute(ValueId x, const Dims& permutation) {
  if (permutation == Dims::Iota(RankOf(x))) return x;
  return Add(Transpose(permutation), {x});
}

Result<ValueId> Builder::ReshapeTo(ValueId x, const Dims& shape) {
  return Add(Reshape(), {x, Integers(shape)});
}

Result<ValueId> Builder::Widen(ValueId x, int before, int after) {
  if (before <= 0 && after <= 0) return x;
  return Add(Regroup(Dims::Filled(before, 0) + Dims::Filled(RankOf(x), 1) + Dims::Filled(after, 0)),
             {x});
}

Graph Builder::Finish() && {
  std::vector<bool> needed(graph_.values.size());
  const auto is_needed = [&](ValueId id) { return needed[id]; };
  for (ValueId id : graph_.outputs) needed[id] = true;
  for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
    if (std::ranges::none_of(node->outputs, is_needed)) continue;
    for (ValueId id : node->inputs) needed[id] = true;
  }

  // Values are numbered in order of first use, so that a file's weights are too.
  Graph graph{{}, {}, graph_.inputs, graph_.outputs, graph_.output_names};
  std::vector<ValueId> moved(graph_.values.size(), -1);
  const auto move = [&](std::vector<ValueId>& ids) {
    for (ValueId& id : ids) {
      if (moved[id] < 0) moved[id] = graph.Add(std::move(graph_.values[id]));
      id = moved[id];
    }
  };
  move(graph.inputs);
  for (Node& node : graph_.nodes) {
    if (std::ranges::none_of(node.outputs, is_needed)) continue;
    move(node.inputs);
    move(node.outputs);
    graph.nodes.push_back(std::move(node));
  }
  move(graph.outputs);
  for (Value& value : graph.values) {
    if (!value.constant) value.data = nullptr;
  }
  return graph;
}

}  // namespace skiff::lite
