// Multiplies float rows by int8 weights, quantizing each row first.
#pragma once

#include "lite/kernels/cpu/blocking.h"
#include "lite/kernels/cpu/bytes/weights.h"

namespace skiff::lite::cpu {

class DynamicProduct {
 public:
  // The scratch that the quantized rows take.
  static int64_t BytesFor(int64_t rows, int64_t depth) {
    return rows * (RoundUp(depth, kQuad) + static_cast<int64_t>(sizeof(Quantization)));
  }

  // Quantizes the rows into `scratch`.
  DynamicProduct(const Call& call, const ByteWeights& weights, const ProductWeights& planned,
                 const float* x, int64_t rows, void* scratch, bool whole_range = false);
  void Run(Range rows, Range columns, const Rows& addend, float* out,
           const Finish& finish = {}) const;

 private:
  const ByteProduct& product_;
  ByteGemm gemm_;
};

}  // namespace skiff::lite::cpu
