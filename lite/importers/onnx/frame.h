// Walks the nodes of a graph, a body or a function.
#pragma once

#include "lite/importers/conversion.h"
#include "lite/importers/onnx/rules.h"
#include "onnx.pb.h"

namespace skiff::lite::onnx {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

// Integers, as the real numbers that they would be if they were multiplied by `scales`.
struct Unscaled {
  Expr real;
  Exprs scales;
};

// What all frames share.
struct Model {
  const ModelProto& proto;
  const std::filesystem::path& path;
  Conversion conversion;
  int64_t nodes_forked = 0;
  std::map<const NodeProto*, int> fork_lengths = {};
  std::map<const FunctionProto*, int64_t> function_sizes = {};
  std::set<const FunctionProto*> surveyed = {};
  std::map<ValueId, int> packed_bits = {};  // Of the constants that were narrower than bytes.
  // By the levels that DynamicQuantizeLinear gave: its input, its scale and its zero.
  std::map<ValueId, Exprs> quantized_at_run_time = {};
  std::map<ValueId, Unscaled> unscaled_sums = {};              // Of the products of such levels.
  std::map<std::string, const ValueInfoProto*> declared = {};  // Once a custom operator asks.
};

// Nodes [first, last) of a list, and the names of the values wanted from them.
struct Stretch {
  const Repeated<NodeProto>& nodes;
  std::vector<std::string> outputs;
  int first = 0, last = nodes.size();
  std::vector<bool> answers = {};  // For the first node's Decide.
};

class Frame {
 public:
  // A frame that sees no other's names.
  Frame(Model& model, const Repeated<OperatorSet>& opsets);

  void AddInitializers(const GraphProto& graph);
  Items Run(const Stretch& stretch);
  Items Call(const GraphProto& body, const Items& arguments) const;
  // With their bodies, and the functions that they call written out. It stops just past the limit.
  int64_t CountNodes(const Repeated<NodeProto>& nodes, int depth = 0) const;
  Model& model() const { return model_; }

  Scope scope;

 private:
  using AttributeProtos = std::map<std::string, const AttributeProto*>;

  Frame Inner() const;
  void Bind(const NodeProto& node, const Items& results);
  AttributeProtos AttributesOf(const NodeProto& node) const;
  SourceNode Read(const NodeProto& node, const std::vector<bool>& answers) const;
  const FunctionProto* FunctionFor(const NodeProto& node) const;
  Items Inline(const FunctionProto& function, const NodeProto& node) const;
  Items KeepCustom(const NodeProto& node) const;
  // Lowers a node that is Undecided, with as much of the rest as it takes, and gives where to go
  // on. It gives rest.first if the stretch ends too soon.
  int Fork(const Stretch& rest, const Expr& condition);
  // Marks a node's results as missing, and notes the unknown operators in all that it would run.
  void Skip(const NodeProto& node);
  void Survey(const NodeProto& node, std::vector<const FunctionProto*>& called) const;

  Model& model_;
  int64_t opset_ = 0;
  AttributeProtos arguments_;     // Of the function being inlined.
  std::set<std::string> absent_;  // Its inputs that the caller left out.
};

std::vector<std::string> NamesOf(const Repeated<ValueInfoProto>& values);
std::optional<Shape> DeclaredShape(const ValueInfoProto& value);

}  // namespace skiff::lite::onnx
