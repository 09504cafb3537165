// 3x3 convolution by Winograd's F(4x4, 3x3), with a quarter of the multiplications.
//
// The weights are transformed as they are used, a cache-sized piece at a time. Keeping them
// transformed would take four times their memory and delay the start, and reading that much from
// main memory costs more than the arithmetic.
#pragma once

#include "lite/kernels/cpu/conv_shape.h"

namespace skiff::lite::cpu {

class Winograd {
 public:
  // Depends on the shape alone, so that results do not change with the number of threads.
  static bool Pays(const ConvShape& shape);
  // Gives the scratch bytes for each thread.
  int64_t Plan(const Call& call, const ConvShape& shape);
  void Run(const Call& call, const ConvShape& shape, const Epilogue& epilogue) const;

 private:
  // Where things lie in a thread's scratch, in floats.
  struct Scratch {
    int64_t input_step, product_step, weight_step;  // Between points.
    int64_t products, weights, zeros, size;         // The inputs come first.
  };

  void Multiply(const Call& call, const ConvShape& shape, int64_t tiles, Range columns,
                float* scratch) const;

  Scratch at_{};
  int64_t tiles_ = 0, tile_parts_ = 1, column_parts_ = 1;
  int64_t width_ = 0;  // The most output channels in one pass.
  int64_t depth_ = 0;  // The most input channels in one pass.
};

}  // namespace skiff::lite::cpu
