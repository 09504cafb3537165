#pragma once

#include "lite/core/op.h"

namespace skiff::lite {

// A model's own variables, which lie end to end in Carried::variables.
// With one input, it gives the variable at `offset` as the last run left it, or else that input.
// With more, it leaves those after the first for the next run, and gives the first.
struct Carry : OpOf<Carry> {
  static constexpr OpInfo kInfo{.name = "Carry", .max_inputs = INT32_MAX, .foldable = false};

  int32_t offset = 0;  // In bytes.

  void Fields(Archive& archive) override { archive(offset); }

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    SKIFF_REQUIRE(offset >= 0, "a size is negative");
    out[0] = {.type = in[0].type, .shape = in[0].shape};
    return {};
  }
};

}  // namespace skiff::lite
