#include "lite/core/shape.h"

namespace skiff::lite {

Dims Dims::Filled(int size, int64_t value) {
  Dims dims;
  for (int i = 0; i < size && i <= kMaxRank; ++i) dims.push_back(value);
  return dims;
}

Dims Dims::Iota(int size, int64_t first) {
  Dims dims;
  for (int i = 0; i < size && i <= kMaxRank; ++i) dims.push_back(first + i);
  return dims;
}

Dims Dims::Pick(const Dims& indices) const {
  Dims picked;
  for (int64_t index : indices) picked.push_back(items_[index]);
  return picked;
}

int64_t Dims::Product(int64_t first, int64_t last) const {
  int64_t product = 1;
  for (int64_t i = first; i < last; ++i) {
    if (items_[i] == kOpen) return kOpen;
    product *= items_[i];
  }
  return product;
}

[[gnu::cold]] void Append(std::string& text, const Shape& shape) {
  text += '[';
  for (int i = 0; i < shape.size(); ++i) {
    if (i > 0) text += ',';
    text += shape[i] == kOpen ? "?" : Cat(shape[i]);
  }
  text += ']';
}

bool MayEqual(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b, [](int64_t x, int64_t y) { return MayEqual(x, y); });
}

Shape Common(const Shape& a, const Shape& b) {
  Shape common = a;
  for (int i = 0; i < a.size(); ++i) common[i] = a[i] == b[i] ? a[i] : kOpen;
  return common;
}

Status CheckShape(const Shape& shape) {
  SKIFF_REQUIRE(shape.size() <= kMaxRank, "a tensor has more than ", kMaxRank,
                " dimensions, which is the limit");
  int64_t count = 1;
  for (int64_t dim : shape) {
    SKIFF_REQUIRE(dim >= kOpen, "shape ", shape, " has a negative dimension");
    SKIFF_REQUIRE(dim <= kMaxElements / count, "shape ", shape, " is past the limit of ",
                  kMaxElements, " elements");
    count *= std::max<int64_t>(dim, 1);
  }
  return {};
}

Status CheckAxes(const Dims& axes, int rank) {
  for (int64_t axis : axes) {
    SKIFF_REQUIRE(axis >= 0 && axis < rank && std::ranges::count(axes, axis) == 1, "axis ", axis,
                  " is repeated or outside a tensor of ", rank, " dimensions");
  }
  return {};
}

Result<Shape> Broadcast(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  for (int i = 0; i < shorter.size(); ++i) {
    int64_t& dim = result[result.size() - shorter.size() + i];
    if (shorter[i] == 1) continue;
    SKIFF_REQUIRE(dim == 1 || MayEqual(dim, shorter[i]), "shapes ", a, " and ", b,
                  " do not broadcast");
    if (dim == 1 || dim == kOpen) dim = shorter[i];
  }
  return result;
}

Dims Strides(const Shape& shape) {
  Dims strides = shape;
  int64_t stride = 1;
  for (int i = shape.size() - 1; i >= 0; --i) {
    strides[i] = stride;
    stride *= shape[i];
  }
  return strides;
}

Dims BroadcastStrides(const Shape& shape, int rank) {
  Dims strides = Strides(shape);
  for (int i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) strides[i] = 0;
  }
  return Dims::Filled(rank - shape.size(), 0) + strides;
}

int64_t OffsetOf(int64_t index, const Shape& extents, const Dims& strides) {
  int64_t offset = 0;
  for (int i = extents.size() - 1; i >= 0 && index != 0; --i) {
    offset += index % extents[i] * strides[i];
    index /= extents[i];
  }
  return offset;
}

Dims InversePermutation(const Dims& permutation) {
  Dims inverse = permutation;
  for (int i = 0; i < permutation.size(); ++i) inverse[permutation[i]] = i;
  return inverse;
}

}  // namespace skiff::lite
