// A list of tensors inside a graph: ONNX's sequence and Paddle's tensor array.
#pragma once

#include <variant>

#include "lite/importers/lower/expr.h"

namespace skiff::lite::lower {

// While its length and every index are known it is a list of values, which costs nothing. Otherwise
// it is packed into two tensors.
class Sequence {
 public:
  struct Packed {
    Expr elements;  // Of all the tensors, flat.
    Expr shapes;    // [length, kMaxRank], filled up with ones.
    // What the tensors' shapes have in common. Absent until there has been one.
    std::optional<Shape> common;
  };

  Sequence(Builder& builder, DataType type, Exprs tensors = {})
      : builder_(&builder), type_(type), tensors_(std::move(tensors)) {}
  explicit Sequence(const Packed& packed)
      : builder_(&packed.elements.builder()), type_(packed.elements.type()), packed_(packed) {}
  // Cuts x along `axis` into pieces of these sizes, which `drop_axis` says are all 1.
  static Sequence Cut(const Expr& x, int64_t axis, const Expr& sizes, bool drop_axis);

  Expr Length() const;
  // Whether `index` was computed as that length.
  bool IsLength(const Expr& index) const;
  Expr At(const Expr& index) const;
  // With the tensors from `first` to before `last` replaced by `with`, if there is one. Positions
  // past the end mean the end.
  Sequence Spliced(const Expr& first, const Expr& last, const MaybeExpr& with) const;
  Sequence Appended(const Expr& tensor) const;
  Expr Join(int64_t axis, bool new_axis) const;
  Packed Pack() const;

 private:
  Builder* builder_;
  DataType type_;
  Exprs tensors_;
  std::optional<Packed> packed_;
};

// What two sequences' shapes have in common.
std::optional<Shape> Common(const std::optional<Shape>& a, const std::optional<Shape>& b);

// What a name in a model stands for.
class Item {
 public:
  Item(const Expr& tensor) : value_(tensor) {}
  Item(Sequence sequence) : value_(std::move(sequence)) {}

  bool is_tensor() const { return value_.index() == 0; }
  const Expr& tensor() const;
  const Sequence& sequence() const;

 private:
  std::variant<Expr, Sequence> value_;
};

using Items = std::vector<Item>;
Exprs TensorsOf(const Items& items);
inline Items ItemsOf(const Exprs& tensors) { return {tensors.begin(), tensors.end()}; }

}  // namespace skiff::lite::lower
