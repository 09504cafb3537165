// Folds a tensor that is seen as [outer, length, inner] along its middle axis.
#pragma once

#include "lite/core/ops/reduce.h"
#include "lite/kernels/cpu/blocking.h"

namespace skiff::lite::cpu {

struct Reduction {
  // A long axis is folded in pieces and then across them. That keeps sums accurate, and threads
  // can share the pieces. Their size depends on the shape alone.
  static constexpr int64_t kPieceElements = 8192;

  int64_t outer = 0, length = 0, inner = 0, pieces = 1;
  Fold fold = Fold::kSum;
  float scale = 1;

  // For the call's first node. Gives how many floats Run needs in the first thread's scratch.
  int64_t Plan(const Call& call);
  // With `centres`, which are laid out like `out`, it sums the squared distances from them.
  void Run(const Call& call, const float* in, const float* centres, float* out) const;
  // The same for some of the outer indices, on this thread. There must be one piece.
  void RunPart(const Call& call, Range part, const float* in, const float* centres,
               float* out) const;
};

}  // namespace skiff::lite::cpu
