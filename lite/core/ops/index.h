// Operators on shapes and indices.
#pragma once

#include "lite/core/op.h"

namespace skiff::lite {

// The input's dimensions, as int64.
struct ShapeOf : OpOf<ShapeOf> {
  static constexpr OpInfo kInfo{"ShapeOf"};

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    out[0] = {.type = DataType::kInt64, .shape = {in[0].rank()}};
    return {};
  }
};

// Inputs: x, and indices along `axis`. Negative ones count from the end.
struct Gather : OpOf<Gather> {
  static constexpr OpInfo kInfo{"Gather", 2, 2};

  int64_t axis = 0;

  Gather() = default;
  explicit Gather(int64_t axis) : axis(axis) {}
  void Fields(Archive& archive) override { archive(axis); }

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    SKIFF_TRY(CheckAxes({axis}, in[0].rank()));
    SKIFF_REQUIRE(!IsFloat(in[1].type), "its indices must be integers, not ", in[1].type);
    const Shape& shape = in[0].shape;
    out[0].type = in[0].type;
    out[0].shape = shape.Sub(0, axis) + in[1].shape + shape.Sub(axis + 1, shape.size());
    return {};
  }
};

}  // namespace skiff::lite
