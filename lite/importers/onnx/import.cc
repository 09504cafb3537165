#include "lite/importers/onnx/operators.h"
#include "lite/importers/onnx/tensors.h"

namespace skiff::lite {
namespace onnx {
namespace {

constexpr int64_t kOldestOpset = 7;

bool IsStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string NameOf(const NodeProto& node) {
  return !node.name().empty() || node.output().empty() ? node.name() : node.output(0);
}

Status AddInput(Scope& scope, const ValueInfoProto& input) {
  const ValueInfoProto::TensorType& declared = input.type().tensor_type();
  const DataType type =
      SKIFF_TRY(TypeOf(declared.elem_type()).In(Cat("input '", input.name(), "'")));
  Shape shape;
  for (const auto& dim : declared.shape().dim()) {
    shape.push_back(dim.has_dim_value() ? std::max(dim.dim_value(), kOpen) : kOpen);
  }
  return scope.AddInput(input.name(), type,
                        declared.has_shape() ? std::optional(shape) : std::nullopt);
}

Status AddNode(Scope& scope, const NodeProto& proto, int64_t opset,
               const std::filesystem::path& path) {
  constexpr int kFloatAttribute = 1, kIntegerAttribute = 2;
  SourceNode node{{}, scope.builder, opset, proto.output_size()};
  for (const std::string& name : proto.input()) {
    node.inputs.emplace_back();
    if (!name.empty()) node.inputs.back() = SKIFF_TRY(scope.Get(name));
  }
  for (const AttributeProto& stored : proto.attribute()) {
    Attributes::Attribute& attribute = node[stored.name()];
    attribute = {{stored.ints().begin(), stored.ints().end()},
                 {stored.floats().begin(), stored.floats().end()},
                 stored.s()};
    // Writers that use proto3 leave out a value of zero.
    if (stored.has_f() || stored.type() == kFloatAttribute) attribute.floats = {stored.f()};
    if (stored.has_i() || stored.type() == kIntegerAttribute) attribute.integers = {stored.i()};
    if (stored.has_t()) node.tensor = SKIFF_TRY(AddTensor(scope.builder, stored.t(), path));
  }
  const Rule& rule = *FindRule(proto.op_type());
  for (int i = 0; i < rule.required_inputs; ++i) {
    SKIFF_REQUIRE(node.Optional(i), "input ", i, " is missing; export the model again");
  }
  scope.builder.SetName(NameOf(proto));
  const ValueId result = SKIFF_TRY(rule.lower(node));
  if (node.outputs.empty()) node.outputs = {result};
  for (int i = 0; i < std::min<int64_t>(proto.output_size(), std::ssize(node.outputs)); ++i) {
    scope.Set(proto.output(i), node.outputs[i]);
  }
  return {};
}

}  // namespace
}  // namespace onnx

Result<Imported> ImportOnnx(const std::filesystem::path& path, std::string_view bytes,
                            const ImportOptions& options) {
  onnx::ModelProto model;
  SKIFF_REQUIRE(model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
                    model.has_graph() && !model.opset_import().empty(),
                "the file is cut off, damaged or not an ONNX model; download or export it again");
  const onnx::GraphProto& graph = model.graph();
  Unsupported unsupported;
  for (const onnx::NodeProto& node : graph.node()) {
    if (!onnx::IsStandard(node.domain())) {
      unsupported.Add(Cat(node.domain(), ".", node.op_type()), onnx::NameOf(node));
    } else if (onnx::FindRule(node.op_type()) == nullptr) {
      unsupported.Add(node.op_type(), onnx::NameOf(node));
    }
  }
  SKIFF_TRY(unsupported.Report());
  int64_t opset = 0;
  for (const auto& set : model.opset_import()) {
    if (onnx::IsStandard(set.domain())) opset = set.version();
  }
  SKIFF_REQUIRE(opset >= onnx::kOldestOpset, "opset ", opset, " is too old; raise it to ",
                onnx::kOldestOpset, " or later with onnx.version_converter");

  Scope scope(options);
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    const ValueId id = SKIFF_TRY(
        onnx::AddTensor(scope.builder, tensor, path).In(Cat("tensor '", tensor.name(), "'")));
    scope.Set(tensor.name(), id);
  }
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (!scope.Has(input.name())) SKIFF_TRY(onnx::AddInput(scope, input));
  }
  SKIFF_TRY(scope.CheckInputNames());
  for (const onnx::NodeProto& node : graph.node()) {
    SKIFF_TRY(onnx::AddNode(scope, node, opset, path)
                  .In(Cat("node '", onnx::NameOf(node), "' (", node.op_type(), ")")));
  }
  for (const onnx::ValueInfoProto& output : graph.output()) {
    SKIFF_TRY(scope.AddOutput(output.name()));
  }
  return std::move(scope).Finish(graph.node_size());
}

}  // namespace skiff::lite
