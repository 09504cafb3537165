#include "lite/importers/lower/sequence.h"

#include "lite/importers/lower/control.h"
#include "lite/importers/lower/indexing.h"
#include "lite/importers/lower/shapes.h"
#include "lite/importers/lower/statistics.h"

namespace skiff::lite::lower {
namespace {

// A tensor's row of Packed::shapes.
Expr RowFor(const Expr& dims) {
  return Widened(Padded(dims, {0}, {0}, {kMaxRank - dims.count()}, PadMode::kConstant, 1), 1, 0);
}

// Where the tensor at `position` starts among the elements.
Expr OffsetAt(const Sequence::Packed& packed, const Expr& position) {
  const Expr sizes = Reduced(Reduce::Kind::kProduct, packed.shapes, {1});
  return Sum(Where(Iota(sizes.Dim(0)) < position, sizes, 0), {0});
}

// The dimensions of the tensor at `index`, as constants where all the tensors agree.
Expr DimsAt(const Sequence::Packed& packed, const Expr& index) {
  Require(packed.common.has_value(), "it reads a sequence that is empty");
  Exprs dims;
  for (int64_t dim : *packed.common) {
    dims.push_back(dim != kOpen ? index.Index(dim)
                                : Picked(Gathered(packed.shapes, index, 0), 0, std::ssize(dims)));
  }
  return List(dims).In(index.builder());
}

Expr AsPosition(const Expr& index, const Expr& length) {
  const Expr position = Reshaped(ToInt64(index), {});
  return position.constant() && position.AsInteger() >= 0
             ? position
             : Where(position < 0, position + length, position);
}

}  // namespace

std::optional<Shape> Common(const std::optional<Shape>& a, const std::optional<Shape>& b) {
  if (!a || !b) return a ? a : b;
  if (a->size() != b->size()) {
    Unsupported("a sequence that is built at run time mixes shapes ", *a, " and ", *b,
                "; give its tensors one rank");
  }
  return lite::Common(*a, *b);
}

Sequence Sequence::Cut(const Expr& x, int64_t axis, const Expr& sizes, bool drop_axis) {
  Builder& b = x.builder();
  if (sizes.count() != kOpen) {
    Exprs pieces = SplitInto(x, axis, sizes);
    for (Expr& piece : pieces) piece = drop_axis ? Squeezed(piece, {axis}) : piece;
    return {b, x.type(), pieces};
  }
  if (drop_axis) {
    const Expr rows = Moved(x, axis, 0);
    return Sequence({Flattened(rows), Expanded(RowFor(rows.DimList(1)), {rows.Dim(0), 1}),
                     rows.shape().Sub(1, rows.rank())});
  }
  const Items cut = Repeat(
      sizes.Dim(0), {Sequence(b, x.type()), x.Index(0)}, [&](const Expr& i, const Items& states) {
        const Expr start = states[1].tensor(), end = start + ToInt64(Gathered(sizes, i, 0));
        return Trip{{states[0].sequence().Appended(SlicedAlong(x, axis, start, end)), end}};
      });
  return cut[0].sequence();
}

Expr Sequence::Length() const {
  return packed_ ? packed_->shapes.Dim(0) : Scalar(*builder_, tensors_.size(), DataType::kInt64);
}

bool Sequence::IsLength(const Expr& index) const {
  const Node* node = builder_->Producer(index.id());
  while (node &&
         (node->As<Regroup>() || node->As<Reshape>() || node->As<Gather>() || node->As<Slice>())) {
    node = builder_->Producer(node->inputs[0]);
  }
  return packed_ && node && node->As<ShapeOf>() && node->inputs[0] == packed_->shapes.id();
}

Expr Sequence::At(const Expr& index) const {
  const Expr position = AsPosition(index, Length());
  if (!packed_ && position.constant()) {
    const int64_t i = position.AsInteger();
    Require(i >= 0 && i < std::ssize(tensors_), "index ", i, " is outside its sequence");
    return tensors_[i];
  }
  const Packed packed = Pack();
  return Reshaped(
      SlicedAlong(packed.elements, 0, OffsetAt(packed, position), OffsetAt(packed, position + 1)),
      DimsAt(packed, position));
}

Sequence Sequence::Spliced(const Expr& first, const Expr& last, const MaybeExpr& with) const {
  const Expr begin = AsPosition(first, Length()), end = AsPosition(last, Length());
  // A framework may not have said what type an empty sequence holds.
  const DataType type = with ? with->type() : type_;
  if (!packed_ && begin.constant() && end.constant()) {
    const auto at = [&](const Expr& position) {
      return tensors_.begin() + std::clamp<int64_t>(position.AsInteger(), 0, std::ssize(tensors_));
    };
    Exprs tensors(tensors_.begin(), at(begin));
    if (with) tensors.push_back(*with);
    tensors.insert(tensors.end(), at(end), tensors_.end());
    return {*builder_, type, tensors};
  }
  const Packed packed = Pack();
  const auto splice = [&](const Expr& whole, const Expr& from, const Expr& to,
                          const MaybeExpr& middle) {
    Exprs parts{SlicedAlong(whole, 0, 0, from), SlicedAlong(whole, 0, to)};
    if (middle) parts.insert(parts.begin() + 1, *middle);
    return Joined(parts, 0);
  };
  return Sequence({splice(Cast(packed.elements, type), OffsetAt(packed, begin),
                          OffsetAt(packed, end), with ? Flattened(*with) : with),
                   splice(packed.shapes, begin, end, with ? RowFor(with->DimList()) : with),
                   with ? Common(packed.common, std::optional(with->shape())) : packed.common});
}

// Written without the length, so that a loop can tell that it only appends.
Sequence Sequence::Appended(const Expr& tensor) const {
  if (!packed_) return Spliced(Length(), Length(), tensor);
  return Sequence({Joined({Cast(packed_->elements, tensor.type()), Flattened(tensor)}, 0),
                   Joined({packed_->shapes, RowFor(tensor.DimList())}, 0),
                   Common(packed_->common, std::optional(tensor.shape()))});
}

Expr Sequence::Join(int64_t axis, bool new_axis) const {
  if (!packed_) return new_axis ? Stacked(tensors_, axis) : Joined(tensors_, axis);
  const Expr first = At(Length().Index(0)), dims = DimsAt(*packed_, first.Index(0));
  if (new_axis || first.size(axis) != kOpen) {
    const int at = new_axis ? static_cast<int>(axis) : first.Axis(axis);
    const Expr stack = Moved(Reshaped(packed_->elements, {Length(), dims}), 0, at);
    return new_axis ? stack : Merged(stack, at, at + 2);
  }
  return Repeat(Length() - 1, {first},
                [&](const Expr& i, const Items& states) {
                  return Trip{{Joined({states[0].tensor(), At(i + 1)}, axis)}};
                })[0]
      .tensor();
}

Sequence::Packed Sequence::Pack() const {
  if (packed_) return *packed_;
  Exprs elements{Constant(*builder_, type_, {0}, {})};
  Exprs shapes{Constant(*builder_, DataType::kInt64, {0, kMaxRank}, {})};
  std::optional<Shape> common;
  for (const Expr& tensor : tensors_) {
    elements.push_back(Flattened(tensor));
    shapes.push_back(RowFor(tensor.DimList()));
    common = Common(common, std::optional(tensor.shape()));
  }
  return {Joined(elements, 0), Joined(shapes, 0), common};
}

const Expr& Item::tensor() const {
  if (!is_tensor()) {
    Unsupported("a sequence stands where Skiff takes only a tensor; stack or concatenate it first");
  }
  return std::get<Expr>(value_);
}

const Sequence& Item::sequence() const {
  Require(!is_tensor(), "it takes a sequence, not a tensor; export the model again");
  return std::get<Sequence>(value_);
}

Exprs TensorsOf(const Items& items) {
  Exprs tensors;
  for (const Item& item : items) tensors.push_back(item.tensor());
  return tensors;
}

}  // namespace skiff::lite::lower
