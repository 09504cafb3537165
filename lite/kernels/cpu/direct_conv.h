// Dense and grouped convolution as a matrix product whose rows point into the image: there is no
// im2col. Where there is padding, each block first copies the band that it reads.
#pragma once

#include "lite/kernels/cpu/conv_shape.h"

namespace skiff::lite::cpu {

class DirectConv {
 public:
  // Where the input's and the output's first elements are, or would be if they were whole.
  struct Memory {
    const float* in;
    float* out;
    float* scratch;
  };

  void Plan(const ConvShape& shape);
  // How many rows of output to compute at once, where that is limited.
  int64_t BandRows() const;
  int64_t ScratchFloats(int64_t rows) const;
  void Run(const Call& call, const Epilogue& epilogue, const Memory& memory, int64_t image,
           Range rows, Range columns) const;

 private:
  int64_t line() const { return width_ * shape_.channels; }

  ConvShape shape_;
  std::vector<Gemm::Segment> segments_;
  int64_t depth_ = 0, width_ = 0;
  bool copies_ = false;
};

}  // namespace skiff::lite::cpu
