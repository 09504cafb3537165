// Operators that only move elements describe themselves as strided regions, so that each target
// needs one copy kernel for all of them.
#pragma once

#include <optional>

#include "lite/core/function_ref.h"
#include "lite/core/op.h"

namespace skiff::lite {

// A box of elements copied from one input to the output. Offsets and strides count elements.
struct Region {
  Shape extents;
  Dims from_strides, to_strides;
  int64_t from = 0, to = 0;
  int input = 0;

  // The same copy in as few axes as possible, but at least one.
  Region Simplified() const {
    Region simple{{}, {}, {}, from, to, input};
    for (int i = 0; i < extents.size(); ++i) {
      if (extents[i] == 1) continue;
      if (simple.extents.empty() || simple.from_strides.back() != from_strides[i] * extents[i] ||
          simple.to_strides.back() != to_strides[i] * extents[i]) {
        simple.extents.push_back(1);
        simple.from_strides.push_back(0);
        simple.to_strides.push_back(0);
      }
      simple.extents.back() *= extents[i];
      simple.from_strides.back() = from_strides[i];
      simple.to_strides.back() = to_strides[i];
    }
    return simple.extents.empty() ? Region{{1}, {1}, {1}, from, to, input} : simple;
  }
};

using RegionSink = FunctionRef<void(const Region&)>;

struct CopyOp : Op {
  // Gives regions that cover the output once. Shapes must be fully known.
  virtual void Regions(const Operands& in, const Tensor& out, RegionSink sink) const = 0;

  // The byte offset of the output in the first input, if it is one unbroken piece of it.
  std::optional<int64_t> ViewOffset(const Operands& in, const Tensor& out) const {
    std::optional<int64_t> offset;
    Regions(in, out, [&](const Region& region) {
      const Region simple = region.Simplified();
      if (simple.input == 0 && simple.extents == Shape{out.count()} &&
          simple.from_strides[0] == 1) {
        offset = simple.from * SizeOf(out.type);
      }
    });
    return offset;
  }
};

}  // namespace skiff::lite
