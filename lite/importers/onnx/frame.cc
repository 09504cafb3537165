#include "lite/importers/onnx/frame.h"

#include "lite/core/graph_limits.h"
#include "lite/importers/formats.h"
#include "lite/importers/onnx/tensors.h"

namespace skiff::lite::onnx {
namespace {

constexpr int64_t kOldestOpset = 7, kNewestOpset = 29;

bool IsStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string NameOf(const NodeProto& node) {
  return !node.name().empty() || node.output().empty() ? node.name() : node.output(0);
}

std::string TypeOf(const NodeProto& node) {
  return IsStandard(node.domain()) ? node.op_type() : Cat(node.domain(), ".", node.op_type());
}

const Rules& AllRules() {
  static const Rules kAll = [] {
    Rules all;
    for (const auto family :
         {AttentionRules, ControlRules, DynamicRules, IndexingRules, MathRules, MicrosoftRules,
          PackedRules, QuantizedRules, RandomRules, RecurrentRules, ResizeRules, ShapeRules,
          SignalRules, SpatialRules, StatisticsRules}) {
      all.merge(family());
    }
    return all;
  }();
  return kAll;
}

Expr Stored(Model& model, const TensorProto& stored) {
  const Expr x = ReadTensor(model.conversion.builder, stored, model.path);
  if (const auto packed = PackedType(stored.data_type())) model.packed_bits[x.id()] = packed->bits;
  return x;
}

Expr Stored(Model& model, const SparseTensorProto& stored) {
  return ReadTensor(model.conversion.builder, stored, model.path);
}

}  // namespace

std::vector<std::string> OperatorNames() {
  std::vector<std::string> names;
  for (const auto& [name, rule] : AllRules()) names.push_back(name);
  return names;
}

std::vector<std::string> NamesOf(const Repeated<ValueInfoProto>& values) {
  std::vector<std::string> names;
  for (const ValueInfoProto& value : values) names.push_back(value.name());
  return names;
}

std::optional<Shape> DeclaredShape(const ValueInfoProto& value) {
  const ValueInfoProto::TensorType& declared = value.type().tensor_type();
  Shape shape;
  for (const auto& dim : declared.shape().dim()) {
    shape.push_back(dim.has_dim_value() ? std::max(dim.dim_value(), kOpen) : kOpen);
  }
  return declared.has_shape() ? std::optional(shape) : std::nullopt;
}

const Item& SourceNode::ItemAt(int i) const {
  if (i < std::ssize(inputs)) {
    if (const std::optional<Item>& item = inputs[i]) return *item;
  }
  Invalid("input ", i, " is missing; export the model again");
}

MaybeExpr SourceNode::Optional(int i) const {
  return i < std::ssize(inputs) && inputs[i] ? MaybeExpr((*this)[i]) : std::nullopt;
}

Items SourceNode::Rest(int first) const {
  Items present;
  for (int i = first; i < std::ssize(inputs); ++i) {
    if (inputs[i]) present.push_back(ItemAt(i));
  }
  return present;
}

Expr SourceNode::ListAt(int i, const std::string& attribute) const {
  return (Optional(i) ? List((*this)[i]) : List(Integers(attribute))).In(b);
}

Items SourceNode::Call(const std::string& attribute, const Items& arguments) const {
  Require(graphs.contains(attribute), "it has no '", attribute, "'; export the model again");
  const std::string name = b.name();
  Items results = frame.Call(*graphs.at(attribute), arguments);
  b.SetName(name);
  return results;
}

SourceNode SourceNode::WithFirst(int count) const {
  SourceNode copy = *this;
  copy.inputs.resize(count);
  return copy;
}

Results SourceNode::LowerAs(const std::string& type) const { return AllRules().at(type)(*this); }

Expr SourceNode::LowerAs(const std::string& type, const Exprs& operands) const {
  SourceNode copy = *this;
  copy.inputs.assign(operands.begin(), operands.end());
  return copy.LowerAs(type)[0].tensor();
}

Frame::Frame(Model& model, const Repeated<OperatorSet>& opsets) : model_(model) {
  for (const OperatorSet& set : opsets) {
    if (IsStandard(set.domain())) opset_ = set.version();
  }
}

Frame Frame::Inner() const {
  Frame inner(model_, {});
  std::tie(inner.scope, inner.opset_, inner.arguments_, inner.absent_) =
      std::tuple(Scope(&scope), opset_, arguments_, absent_);
  return inner;
}

void Frame::AddInitializers(const GraphProto& graph) {
  const auto add = [&](const std::string& name, const auto& stored) {
    Conversion& conversion = model_.conversion;
    const auto read = [&] { scope.Set(name, Stored(model_, stored)); };
    if (!conversion.Try(name, "initializer", read)) scope.Set(name, {});
  };
  for (const TensorProto& tensor : graph.initializer()) add(tensor.name(), tensor);
  for (const SparseTensorProto& tensor : graph.sparse_initializer()) {
    add(tensor.values().name(), tensor);
  }
}

Items Frame::Call(const GraphProto& body, const Items& arguments) const {
  Frame inner = Inner();
  inner.AddInitializers(body);
  Require(std::ssize(arguments) <= body.input_size(), "its body has too few inputs");
  for (int i = 0; i < std::ssize(arguments); ++i) {
    inner.scope.Set(body.input(i).name(), arguments[i]);
  }
  return inner.Run({body.node(), NamesOf(body.output())});
}

Frame::AttributeProtos Frame::AttributesOf(const NodeProto& node) const {
  AttributeProtos attributes;
  for (const AttributeProto& stored : node.attribute()) {
    const auto argument = arguments_.find(stored.ref_attr_name());
    if (stored.ref_attr_name().empty()) {
      attributes[stored.name()] = &stored;
    } else if (argument != arguments_.end()) {
      attributes[stored.name()] = argument->second;
    }
  }
  return attributes;
}

SourceNode Frame::Read(const NodeProto& node, const std::vector<bool>& answers) const {
  constexpr int kFloatAttribute = 1, kIntegerAttribute = 2;
  if (IsStandard(node.domain()) && opset_ > kNewestOpset) {
    Unsupported("opset ", opset_, " is too new; export the model with ", kNewestOpset,
                " or earlier");
  }
  // ONNX's own older files stay valid as long as they need none of the broadcasting of that time.
  if (IsStandard(node.domain()) && opset_ < kOldestOpset &&
      (AttributesOf(node).contains("broadcast") || node.op_type() == "PRelu")) {
    Unsupported("opset ", opset_, " is too old; raise it to ", kOldestOpset,
                " or later with onnx.version_converter");
  }
  SourceNode n{{}, model_.conversion.builder, *this, opset_};
  n.answers = answers;
  for (const std::string& name : node.output()) n.wanted.push_back(!name.empty());
  for (const std::string& name : node.input()) {
    n.inputs.emplace_back();
    if (!name.empty() && !absent_.contains(name)) n.inputs.back() = scope.Get(name);
  }
  for (const auto& [name, stored] : AttributesOf(node)) {
    Attributes::Attribute& attribute = n.Attributes::operator[](name);
    attribute = {{stored->ints().begin(), stored->ints().end()},
                 {stored->floats().begin(), stored->floats().end()},
                 {stored->strings().begin(), stored->strings().end()}};
    // Writers that use proto3 leave out a value of zero.
    if (stored->has_f() || stored->type() == kFloatAttribute) attribute.reals = {stored->f()};
    if (stored->has_i() || stored->type() == kIntegerAttribute) attribute.integers = {stored->i()};
    if (stored->has_s()) attribute.texts = {stored->s()};
    if (stored->has_g()) n.graphs[name] = &stored->g();
    if (stored->has_t()) n.tensor = Stored(model_, stored->t());
    if (stored->has_sparse_tensor()) n.tensor = Stored(model_, stored->sparse_tensor());
  }
  return n;
}

const FunctionProto* Frame::FunctionFor(const NodeProto& node) const {
  for (const FunctionProto& function : model_.proto.functions()) {
    if (function.name() == node.op_type() && function.domain() == node.domain() &&
        function.overload() == node.overload()) {
      return &function;
    }
  }
  return nullptr;
}

int64_t Frame::CountNodes(const Repeated<NodeProto>& nodes, int depth) const {
  constexpr int kDeepest = 100;  // Lowering refuses such a model sooner.
  int64_t count = 0;
  for (int i = 0; i < nodes.size() && count <= kMaxNodes && depth < kDeepest; ++i) {
    ++count;
    for (const AttributeProto& attribute : nodes[i].attribute()) {
      count += CountNodes(attribute.g().node(), depth + 1);
    }
    const FunctionProto* function = FunctionFor(nodes[i]);
    if (function == nullptr) continue;
    const auto [size, fresh] = model_.function_sizes.try_emplace(function);
    if (fresh) size->second = CountNodes(function->node(), depth + 1);
    count += size->second;
  }
  return std::min(count, kMaxNodes + 1);
}

Items Frame::Inline(const FunctionProto& function, const NodeProto& node) const {
  Frame inner(model_, function.opset_import());
  if (inner.opset_ == 0) inner.opset_ = opset_;
  inner.arguments_ = AttributesOf(node);
  for (const AttributeProto& given : function.attribute_proto()) {
    inner.arguments_.emplace(given.name(), &given);
  }
  for (int i = 0; i < function.input_size(); ++i) {
    if (i < node.input_size() && !node.input(i).empty() && !absent_.contains(node.input(i))) {
      inner.scope.Set(function.input(i), scope.Get(node.input(i)));
    } else {
      inner.absent_.insert(function.input(i));
    }
  }
  return inner.Run({function.node(), {function.output().begin(), function.output().end()}});
}

Items Frame::KeepCustom(const NodeProto& node) const {
  const SourceNode n = Read(node, {});
  Exprs inputs;
  for (const Item& input : n.Rest(0)) inputs.push_back(input.tensor());
  const GraphProto& graph = model_.proto.graph();
  if (model_.declared.empty()) {
    for (const auto* values : {&graph.value_info(), &graph.output()}) {
      for (const ValueInfoProto& value : *values) model_.declared[value.name()] = &value;
    }
  }
  std::vector<Conversion::Declared> results;
  for (const std::string& name : node.output()) {
    Conversion::Declared& result = results.emplace_back();
    const auto found = model_.declared.find(name);
    if (found == model_.declared.end()) continue;
    const int code = found->second->type().tensor_type().elem_type();
    if (code != 0) result.type = WorkingType(code);
    result.shape = DeclaredShape(*found->second);
  }
  return ItemsOf(model_.conversion.AddCustom(TypeOf(node), inputs, n, results));
}

void Frame::Bind(const NodeProto& node, const Items& results) {
  for (int i = 0; i < node.output_size(); ++i) {
    if (i < std::ssize(results)) {
      scope.Set(node.output(i), results[i]);
    } else if (!node.output(i).empty()) {
      model_.conversion.Note(NameOf(node), TypeOf(node),
                             Cat("output ", i, " is not supported; export the model without it"));
      scope.Set(node.output(i), {});
    }
  }
}

void Frame::Survey(const NodeProto& node, std::vector<const FunctionProto*>& called) const {
  for (const AttributeProto& attribute : node.attribute()) {
    for (const NodeProto& inner : attribute.g().node()) Survey(inner, called);
  }
  if (const FunctionProto* function = FunctionFor(node)) {
    if (model_.surveyed.insert(function).second) called.push_back(function);
  } else if (!AllRules().contains(TypeOf(node)) && !model_.conversion.IsCustom(TypeOf(node))) {
    model_.conversion.NoteUnknown(NameOf(node), TypeOf(node));
  }
}

void Frame::Skip(const NodeProto& node) {
  std::vector<const FunctionProto*> called;
  Survey(node, called);
  for (size_t i = 0; i < called.size(); ++i) {
    for (const NodeProto& inner : called[i]->node()) Survey(inner, called);
  }
  for (const std::string& name : node.output()) scope.Set(name, {});
}

Items Frame::Run(const Stretch& stretch) {
  model_.conversion.ExpectNodes(stretch.last - stretch.first);
  std::vector<bool> answers = stretch.answers;
  for (int at = stretch.first, next = 0; at < stretch.last; at = next, answers.clear()) {
    const NodeProto& node = stretch.nodes[at];
    next = at + 1;
    const FunctionProto* function = FunctionFor(node);
    const bool custom = model_.conversion.IsCustom(TypeOf(node));
    const auto lower = [&] {
      if (custom) return Bind(node, KeepCustom(node));
      try {
        Bind(node,
             function ? Inline(*function, node) : AllRules().at(TypeOf(node))(Read(node, answers)));
      } catch (const Undecided& open) {
        next = Fork({stretch.nodes, stretch.outputs, at, stretch.last, answers}, open.condition);
      } catch (const std::out_of_range&) {
        Invalid("it has too few inputs, outputs or attribute values; export the model again");
      }
    };
    const bool known = custom || function != nullptr || AllRules().contains(TypeOf(node));
    if (!known || !model_.conversion.Try(NameOf(node), TypeOf(node), lower)) Skip(node);
    if (next == at) throw RanksDiffer("the Fork around this one must take in more nodes");
  }
  Items results;
  for (const std::string& name : stretch.outputs) results.push_back(scope.Get(name));
  return results;
}

}  // namespace skiff::lite::onnx
