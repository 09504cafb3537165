#include "lite/core/builder.h"

#include "lite/core/ops/copy.h"
#include "lite/core/ops/index.h"
#include "lite/core/ops/reshape.h"

namespace skiff::lite {
namespace {

// Folding may add this many elements to a file per node; past that, the node runs instead.
constexpr int64_t kMostFoldedGrowth = 1 << 18;

void Allocate(Value& value) { value.Own(AllocateHost(value.bytes())); }

// Whether each element of the result comes from known places, so that unknown ones can be followed.
bool IsTraceable(const Graph& graph, const Node& node) {
  if (const auto* elementwise = node.As<Elementwise>()) return elementwise->program.size() == 1;
  return node.As<Concat>() || node.As<Regroup>() || node.As<Transpose>() ||
         ((node.As<Gather>() || node.As<Slice>() || node.As<Expand>() || node.As<Reshape>()) &&
          std::all_of(node.inputs.begin() + 1, node.inputs.end(),
                      [&](ValueId id) { return graph.values[id].constant; }));
}

void SpreadUnknowns(const Operands& in, const Tensor& result) {
  for (int i = 0; i < in.size(); ++i) {
    const Dims strides = BroadcastStrides(in[i].shape, result.rank());
    for (int64_t at = 0; at < result.count(); ++at) {
      if (in[i].Integer(OffsetOf(at, result.shape, strides)) != kUnknownElement) continue;
      if (result.type == DataType::kInt32) result.as<int32_t>()[at] = kUnknownElement;
      if (result.type == DataType::kInt64) result.as<int64_t>()[at] = kUnknownElement;
    }
  }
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

ValueId Builder::AddOptionalInput(std::string name) {
  optional_inputs_.push_back(AddParameter(DataType::kInt64, {kOpen}));
  graph_.values.back().name = std::move(name);
  return optional_inputs_.back();
}

ValueId Builder::AddParameter(DataType type, const Shape& shape) {
  return graph_.Add({{.type = type, .shape = shape}});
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
  for (int i = 0; i < node.op->output_count(); ++i) node.outputs.push_back(graph_.Add({}));
  SKIFF_TRY(graph_.Infer(node));
  if (node.op->info().foldable) SKIFF_TRY(Fold(node));
  if (!IsConstant(node.outputs[0])) Paste({&node, 1});
  return node.outputs;
}

void Builder::Paste(std::span<const Node> nodes) {
  producers_.resize(graph_.values.size(), -1);
  for (const Node& node : nodes) {
    for (ValueId id : node.outputs) producers_[id] = static_cast<int>(graph_.nodes.size());
    graph_.nodes.push_back(node);
  }
}

std::vector<Node> Builder::Cut(size_t first) {
  std::vector<Node> cut(graph_.nodes.begin() + static_cast<ptrdiff_t>(first), graph_.nodes.end());
  graph_.nodes.resize(first);
  for (const Node& node : cut) {
    for (ValueId id : node.outputs) producers_[id] = -1;
  }
  return cut;
}

Result<ValueId> Builder::Add(std::shared_ptr<const Op> op, std::vector<ValueId> inputs) {
  return SKIFF_TRY(AddNode(std::move(op), std::move(inputs))).front();
}

// Besides constants, this follows shapes that are only partly known through the nodes that cut,
// join and do arithmetic on them: such a value has data, with kUnknownElement for each open
// dimension.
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
      !(IsTraceable(graph_, node) && is_list(node.outputs[0]) &&
        std::ranges::all_of(node.inputs, is_list))) {
    return {};
  }
  int64_t most = kMostFoldedGrowth;
  for (ValueId id : node.inputs) {
    Value& input = graph_.values[id];
    most += input.constant ? input.count() : 0;
    if (input.data != nullptr || node.As<ShapeOf>()) continue;
    Allocate(input);
    VisitType(input.type, [&]<typename T>(T) {
      std::fill_n(input.as<T>(), input.count(), static_cast<T>(kUnknownElement));
    });
  }
  if (result.count() > most) return {};
  SKIFF_TRY(Evaluate(node));
  if (partial && node.As<Elementwise>()) SpreadUnknowns(graph_.In(node), result);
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

Status Builder::Evaluate(const Node& node) {
  const auto def = std::ranges::find_if(kernels_, [&](const KernelDef& candidate) {
    return candidate.op == &node.op->info() && candidate.target == Target::kHost;
  });
  SKIFF_REQUIRE(def != kernels_.end(), "this build has no host kernel for it");
  bool empty = true;
  for (ValueId id : node.outputs) {
    SKIFF_REQUIRE(graph_.values[id].count() != kOpen, "a size is negative");
    Allocate(graph_.values[id]);
    empty &= graph_.values[id].count() == 0;
  }
  if (empty) return {};
  Device host(Target::kHost);
  ThreadPool pool(1);
  std::shared_ptr<void> scratch;
  const Call call{graph_, {&node, 1}, host, pool, {&scratch, 1}};
  const std::unique_ptr<Kernel> kernel = def->create();
  scratch = AllocateHost(kernel->Plan(call).scratch_bytes);
  return kernel->Run(call);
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
  std::vector<ValueId> inputs = graph_.inputs, read;
  if (!optional_inputs_.empty()) AddFreeValues(graph_.values, graph_.nodes, graph_.outputs, read);
  for (ValueId id : optional_inputs_) {
    if (std::ranges::count(read, id) > 0) inputs.push_back(id);
  }
  Graph graph = Extract(graph_.values, graph_.nodes, inputs, graph_.outputs);
  graph.output_names = graph_.output_names;
  graph.optional_inputs = static_cast<int>(inputs.size() - graph_.inputs.size());
  return graph;
}

}  // namespace skiff::lite
