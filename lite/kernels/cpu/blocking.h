// Cuts a matrix of outputs into blocks, for the caches and for the threads. No sum is ever cut, so
// results do not depend on the number of threads.
#pragma once

#include "lite/kernels/cpu/epilogue.h"

namespace skiff::lite::cpu {

struct Range {
  int64_t begin, end;
  int64_t size() const { return end - begin; }
};

// The index-th of `parts` nearly equal pieces of [0, count), cut at multiples of `unit`.
inline Range Share(int64_t count, int64_t parts, int64_t index, int64_t unit = 1) {
  if (parts == 1) return {0, count};
  const int64_t units = DivideUp(count, unit);
  return {units * index / parts * unit, std::min(count, units * (index + 1) / parts * unit)};
}

class Blocking {
 public:
  struct Problem {
    int64_t images = 1;
    int64_t rows, pixels_per_row = 1, columns, depth;
    int64_t most_rows = INT64_MAX;  // In one block.
    int64_t column_unit = 0;        // If not the width of the float tile.
  };
  using Body = FunctionRef<void(int64_t image, Range rows, Range columns, int thread)>;

  Blocking() = default;
  Blocking(const Call& call, const Problem& problem);

  int64_t most_rows() const { return DivideUp(problem_.rows, row_parts_); }
  void Run(const Call& call, Body body) const;

 private:
  Problem problem_{};
  int64_t row_parts_ = 1, column_parts_ = 1, column_unit_ = 1;
  bool threaded_ = false;
};

// Runs `gemm` and then the rest of the epilogue. gemm.out is the output's first element, and
// row 0 is output pixel `pixel`.
void RunGemm(const Call& call, const Epilogue& epilogue, Gemm gemm, int64_t pixel,
             int64_t pixel_step = 1);

}  // namespace skiff::lite::cpu
