// Turns one node into a layer of the core's computations.
#pragma once

#include <functional>

#include "lite/core/kernel.h"
#include "lite/core/quantization.h"
#include "lite/fpga/job.h"

namespace skiff::lite::fpga {

// Weights in the order in which the core streams them.
struct Packing {
  int64_t variant;  // One node's packings differ only if this does.
  int64_t bytes;
  std::function<void(int8_t*)> write;
};

struct Lowering {
  const Build& build;
  const Op& op;
  Operands in;
  const Tensor& out;
  // These name buffers.
  FunctionRef<int(int)> input;
  int output;
  FunctionRef<int(Packing)> weights;

  template <typename T>
  const T& As() const {
    return static_cast<const T&>(op);
  }
  // Rows past this size are cut smaller where that is possible.
  int64_t long_row() const { return build.scratch_bytes / 16; }
};

// Each gives nothing for shapes that the core cannot take.
Layer LowerConv(const Lowering& node);
Layer LowerShuffle(const Lowering& node);
Layer LowerPool(const Lowering& node);
Layer LowerBinary(const Lowering& node);
Layer LowerCopy(const Lowering& node);
Layer LowerFlatCopy(const Lowering& node);

// Whether a transpose only permutes short rows of bytes, as a channel shuffle does.
bool IsShuffle(const Dims& permutation, const Shape& input);

inline void SetRange(Computation& command, const ByteRange& range) {
  command.result_zero = range.zero;
  command.low = std::min(range.low, range.high);
  command.high = range.high;
}

}  // namespace skiff::lite::fpga
