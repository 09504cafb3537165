#pragma once

#include "lite/core/op.h"

namespace skiff::lite {

// Input: a shape. Gives floats of that shape, drawn evenly from [0, 1), anew in each trip of a
// loop.
struct Noise : OpOf<Noise> {
  static constexpr OpInfo kInfo{.name = "Noise", .shaping_inputs = 0b1, .foldable = false};

  int32_t stream = 0;   // Nodes of different streams are independent.
  bool seeded = false;  // Whether every run draws the same.

  void Fields(Archive& archive) override { archive(stream, seeded); }

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    out[0].shape = SKIFF_TRY(in[0].Integers());
    std::ranges::replace(out[0].shape, kUnknownElement, kOpen);
    return {};
  }
};

}  // namespace skiff::lite
