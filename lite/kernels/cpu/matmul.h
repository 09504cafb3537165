#pragma once

#include "lite/core/ops/matmul.h"
#include "lite/kernels/cpu/blocking.h"

namespace skiff::lite::cpu {

// Part of one matrix in a MatMul's result.
struct ProductBlock {
  const float* a;  // Where the first row of its left operand is, or would be.
  float* out;      // Likewise the whole result's first element.
  int64_t matrix, height;
  Range rows, columns;
  const HalfColumns* halves = nullptr;
};

void MultiplyBlock(const Call& call, const Epilogue& epilogue, const ProductBlock& block);

}  // namespace skiff::lite::cpu
