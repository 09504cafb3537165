#include "lite/importers/paddle/rules.h"

namespace skiff::lite::paddle {

Item SourceNode::ItemAt(int i) const {
  if (const MaybeExpr& attribute = inputs[i].attribute) return *attribute;
  Require(Given(i), "an input is missing; export the model again");
  const Item item = scope.Get(inputs[i].names[0]);
  if (Text("quantization_type").starts_with("post_weight") && !IsFloat(item.tensor().type())) {
    return RealWeights(*this, inputs[i].names[0]);
  }
  return part && Declared(i).complex() ? item.sequence().At(Scalar(b, *part)) : item;
}

Exprs SourceNode::Tensors(int i) const {
  if (const MaybeExpr& attribute = inputs[i].attribute) return {*attribute};
  Exprs tensors;
  for (const std::string& name : inputs[i].names) tensors.push_back(scope.Get(name).tensor());
  return tensors;
}

Expr SourceNode::Number(int i, const Operand& otherwise, DataType type) const {
  return Given(i) ? Cast(Number(i), type) : Scalar(b, otherwise, type);
}

int64_t SourceNode::IntegerAt(int i, int64_t otherwise) const {
  return Given(i) ? (*this)[i].AsInteger() : otherwise;
}

Variable SourceNode::Declared(int i) const {
  return inputs[i].names.empty() ? Variable() : program.Declared(inputs[i].names[0]);
}

Expr SourceNode::Offsets(int i) const {
  const bool has = !inputs[i].names.empty() && scope.Has(OffsetsName(inputs[i].names[0]));
  return has ? scope.Get(OffsetsName(inputs[i].names[0])).tensor() : List{}.In(b);
}

bool SourceNode::Wants(int output) const {
  return std::ranges::any_of(outputs[output], [](const auto& name) { return !name.empty(); });
}

DataType SourceNode::Type(DataType otherwise) const {
  return Integer("dtype", -1) < 0 ? otherwise : WorkingType(Integer("dtype", -1));
}

Names Words(std::string_view text, char separator) {
  Names words;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) words.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return words;
}

const std::map<std::string, Rule>& AllRules() {
  static const std::map<std::string, Rule> kRules = [] {
    std::map<std::string, Rule> all;
    for (const auto family :
         {ActivationRules, BoxRules, IndexingRules, LossRules, MathRules, QuantizedRules,
          RecurrentRules, SequenceRules, ShapeRules, SignalRules, SpatialRules, StatisticsRules,
          SuppressionRules, TensorRules}) {
      for (const Rule& rule : family()) {
        for (const std::string& name : Words(rule.names)) all.emplace(name, rule);
      }
    }
    return all;
  }();
  return kRules;
}

Exprs Promoted(Exprs tensors) {
  const auto width = [](const Expr& x) {
    return std::tuple(IsFloat(x.type()), x.type() != DataType::kBool, SizeOf(x.type()));
  };
  Require(!tensors.empty(), "it has no inputs; export the model again");
  const DataType type = std::ranges::max(tensors, {}, width).type();
  for (Expr& tensor : tensors) tensor = Cast(tensor, type);
  return tensors;
}

Exprs Broadcasted(const Exprs& tensors) {
  Exprs all = tensors;
  for (Expr& x : all) {
    for (const Expr& other : tensors) x = Expanded(x, other.DimList());
  }
  return all;
}

// Index -1 ends at 0. In the older form, a backward slice through the start ends at -1.
Expr SliceEnd(N n, const Expr& start, const Expr& end, const Expr& step, bool single) {
  if (single) return Where(Equal(start, -1), kEnd, end);
  if (n.program.json || (step.constant() && step.AsInteger() > 0)) return end;
  return Where((step < 0) & Equal(end, -1), -kEnd, end);
}

bool IsUnset(const Item& item) {
  constexpr float kPaddlesMark = 1.77113e27f;
  if (!item.is_tensor()) return false;
  const Expr& x = item.tensor();
  return x.type() == DataType::kUInt16 ||
         (x.constant() && x.count() == 1 && x.AsFloat() == kPaddlesMark);
}

}  // namespace skiff::lite::paddle
