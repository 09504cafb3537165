#include "lite/importers/lower/expr.h"

#include "lite/core/graph_limits.h"

namespace skiff::lite::lower {

int64_t Expr::KnownSize(int64_t axis) const {
  if (size(axis) == kOpen) {
    Unsupported("it needs to know dimension ", Axis(axis), " of shape ", shape(),
                "; fix the inputs' shapes with --input_shape");
  }
  return size(axis);
}

int Expr::Axis(int64_t axis) const { return static_cast<int>(Axes({axis})[0]); }

Dims Expr::Axes(const Dims& axes) const {
  Dims positive = axes;
  for (int64_t& axis : positive) axis += axis < 0 && axis >= -rank() ? rank() : 0;
  Must(CheckAxes(positive, rank()));
  return positive;
}

Dims Expr::AxesFrom(int64_t first) const {
  return first == rank() ? Dims{} : Dims::Iota(rank() - Axis(first), Axis(first));
}

Expr Expr::Dim(int64_t axis) const {
  if (size(axis) != kOpen) return Index(size(axis));
  return Run(Gather(0), {Run(ShapeOf(), {*this}), Index(axis)});
}

Expr Expr::DimList(int64_t first, int64_t last) const {
  const Expr all = Run(ShapeOf(), {*this});
  if (first == 0 && last >= rank()) return all;
  Builder& b = builder();
  return Run(Slice({0}), {all, List{first}.In(b), List{last}.In(b), List{1}.In(b)});
}

Expr Expr::Like(const Operand& operand) const { return Scalar(builder(), operand, type()); }

Expr Expr::Index(const Operand& operand) const {
  return ToInt64(Scalar(builder(), operand, DataType::kInt64));
}

namespace {

// One node of a model may become any number of values.
void RequireRoom(const Builder& builder) {
  if (std::ssize(builder.values()) < kMaxValues) return;
  PastLimit("the model expands past the limit of ", kMaxValues, " tensors; split it up");
}

template <typename T>
std::vector<T> ElementsOf(const Expr& x, DataType type) {
  if (!x.constant()) {
    Unsupported("an axis, size or option of it is computed at run time; export the model with a ",
                "constant there, or fix the inputs' shapes with --input_shape");
  }
  const Value converted = x.builder()[Cast(x, type).id()];
  return {converted.as<T>(), converted.as<T>() + converted.count()};
}

template <typename T>
T Only(const std::vector<T>& elements) {
  Require(elements.size() == 1, "expected one number, not ", std::ssize(elements));
  return elements[0];
}

}  // namespace

std::vector<int64_t> Expr::AsIntegers() const {
  return ElementsOf<int64_t>(*this, DataType::kInt64);
}
std::vector<float> Expr::AsFloats() const { return ElementsOf<float>(*this, DataType::kFloat32); }
int64_t Expr::AsInteger() const { return Only(AsIntegers()); }
float Expr::AsFloat() const { return Only(AsFloats()); }

Dims Expr::AsDims() const {
  const std::vector<int64_t> elements = AsIntegers();
  return {elements.begin(), elements.end()};
}

Expr List::In(Builder& builder) const {
  Exprs pieces;
  std::vector<int64_t> numbers;
  const auto flush = [&] {
    pieces.push_back(Constant(builder, DataType::kInt64, {std::ssize(numbers)},
                              {reinterpret_cast<const char*>(numbers.data()), numbers.size() * 8}));
    numbers.clear();
  };
  for (const Operand& part : parts_) {
    if (!part.expr) {
      numbers.push_back(part.integer.value_or(static_cast<int64_t>(part.real)));
      continue;
    }
    if (!numbers.empty()) flush();
    const Expr piece = ToInt64(*part.expr);
    pieces.push_back(piece.rank() == 1 ? piece : Run(Regroup({piece.rank()}), {piece}));
  }
  if (!numbers.empty() || pieces.empty()) flush();
  return pieces.size() == 1 ? pieces[0] : Run(Concat(0), pieces);
}

Expr Constant(Builder& builder, DataType type, const Shape& shape, std::string_view bytes) {
  return {builder, Must(builder.Constant(type, shape, bytes))};
}

Expr Scalar(Builder& builder, const Operand& number, DataType type) {
  if (number.expr) return *number.expr;
  if (!number.integer) {
    return Cast({builder, builder.Scalar(number.real, IsFloat(type) ? type : DataType::kFloat64)},
                type);
  }
  const int64_t integer = *number.integer;
  return Cast(Constant(builder, DataType::kInt64, {}, {reinterpret_cast<const char*>(&integer), 8}),
              type);
}

Expr Floats(Builder& builder, const std::vector<float>& list) {
  RequireRoom(builder);
  return {builder, builder.Floats(list)};
}

Exprs RunAll(std::shared_ptr<const Op> op, const Exprs& inputs) {
  Require(!inputs.empty(), "it has no inputs; export the model again");
  Builder& builder = inputs[0].builder();
  RequireRoom(builder);
  Archive attributes;
  const_cast<Op&>(*op).Fields(attributes);  // A writing archive changes nothing.
  Require(attributes.ok(), "an attribute is too large or too long; export the model again");
  std::vector<ValueId> ids(inputs.size());
  std::ranges::transform(inputs, ids.begin(), &Expr::id);
  Exprs outputs;
  for (ValueId id : Must(builder.AddNode(std::move(op), ids))) outputs.emplace_back(builder, id);
  return outputs;
}

}  // namespace skiff::lite::lower
