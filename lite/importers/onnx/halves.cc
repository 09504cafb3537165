#include "lite/importers/onnx/halves.h"

namespace skiff::lite::onnx {
namespace {

constexpr int kFloat16Code = 10;

int CodeOf(const ValueInfoProto& value) { return value.type().tensor_type().elem_type(); }

bool IsFloat32(const lower::Scope& scope, const std::string& name) try {
  const lower::Item item = scope.Get(name);
  return item.is_tensor() && item.tensor().type() == DataType::kFloat32;
} catch (const lower::Failure&) {
  return false;
}

// The type that the node's attributes give its result, or 0.
int64_t StatedCode(const NodeProto& node, int output) {
  for (const AttributeProto& attribute : node.attribute()) {
    const std::string& name = attribute.name();
    if (name == "to" || name == "dtype" || name == "output_dtype" || name == "output_datatype") {
      return attribute.i();
    }
    if (attribute.has_t()) return attribute.t().data_type();
    // A loop's body gives its condition first.
    const int index = output + (node.op_type() == "Loop" ? 1 : 0);
    if (index < attribute.g().output_size()) return CodeOf(attribute.g().output(index));
  }
  return 0;
}

}  // namespace

std::set<std::string> FindHalves(const GraphProto& graph, const lower::Scope& scope) {
  std::set<std::string> halves;
  if (std::ranges::all_of(graph.output(), CodeOf)) return halves;
  for (const ValueInfoProto& input : graph.input()) {
    if (CodeOf(input) == kFloat16Code) halves.insert(input.name());
  }
  for (const TensorProto& constant : graph.initializer()) {
    if (constant.data_type() == kFloat16Code) halves.insert(constant.name());
  }
  const auto is_float = [&](const std::string& name) { return IsFloat32(scope, name); };
  for (const NodeProto& node : graph.node()) {
    // Otherwise a result has the type of the first floats that the node reads.
    const bool second = node.op_type() == "CastLike" && node.input_size() > 1;
    const auto source =
        std::find_if(node.input().begin() + (second ? 1 : 0), node.input().end(), is_float);
    const bool reads_halves = source != node.input().end() && halves.contains(*source);
    for (int i = 0; i < node.output_size(); ++i) {
      const int64_t code = StatedCode(node, i);
      if ((code != 0 ? code == kFloat16Code : reads_halves) && is_float(node.output(i))) {
        halves.insert(node.output(i));
      }
    }
  }
  return halves;
}

}  // namespace skiff::lite::onnx
