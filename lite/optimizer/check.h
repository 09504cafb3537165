// The optimizer's self-check.
#pragma once

#include "lite/core/executor.h"

namespace skiff::lite {

// A run of the optimized graph on made-up inputs.
struct Trial {
  std::string skipped;  // Why no inputs could be made up, or else empty.
  std::vector<Shape> input_shapes = {};
  int64_t multiply_adds = 0, arena_bytes = 0;
  double error = 0;  // The largest among the outputs, relative, in the L2 norm.
};

// Runs `optimized` on `backends`. If `original` is given, runs that on the host kernels too, and
// fails if they disagree.
Result<Trial> TryOut(const Graph* original, const Graph& optimized, const Backends& backends);

// A tensor for `input` with seeded random elements. An open first dimension becomes 1, and any
// other `side`.
Value SampleInput(const Value& input, int64_t side, unsigned seed);

// |got - want| / |want| in the L2 norm, where |want| counts as at least 0.01 an element. Infinite
// if the types, the shapes or the positions of infinities and NaN differ.
double RelativeError(const Tensor& got, const Tensor& want);

}  // namespace skiff::lite
