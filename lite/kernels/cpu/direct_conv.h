// Dense and grouped convolution as a matrix product whose rows point into the image: there is no
// im2col. Where there is padding, each block first copies the band that it reads.
#pragma once

#include "lite/kernels/cpu/conv_shape.h"
#include "lite/kernels/cpu/half_weights.h"

namespace skiff::lite::cpu {

// The site after its first node, if that only puts a picture's channels last for a convolution.
std::optional<Site> AfterPlanes(const Site& site);

class DirectConv {
 public:
  // Where the input's and the output's first elements are, or would be if they were whole.
  struct Memory {
    const float* in;
    float* out;
    float* scratch;
  };

  // Each segment is read, and has its weights, in whole multiples of `unit`.
  void Plan(const ConvShape& shape, int64_t unit = 1);
  // Before Plan, for an input whose channels come first. They are interleaved as bands are copied.
  void ReadPlanes() { planar_ = true; }
  // After Plan. Multiplies in float16 where that is possible and pays, and says whether it does.
  bool PlanInHalf(const Call& call) {
    return halves_.Plan(call, shape_.groups == 1 ? shape_.y.out * shape_.x.out : 0);
  }
  int64_t column_unit() const { return halves_.column_unit(); }
  int64_t depth() const { return depth_; }  // Of a segment.
  // How many rows of output to compute at once, where that is limited.
  int64_t BandRows(const Call& call) const;
  int64_t ScratchElements(int64_t rows) const;
  void Run(const Call& call, const Epilogue& epilogue, const Memory& memory, int64_t image,
           Range rows, Range columns) const;

  // A Gemm or ByteGemm with the `a` side of these rows set, after any copy into `scratch`.
  template <typename Product, typename T>
  Product Describe(const T* in, T* scratch, T zero, int64_t image, Range rows) const {
    const WindowAxis &y = shape_.y, &x = shape_.x;
    const int64_t top = y.Source(rows.begin, 0);
    const T* source = in + image * y.in * x.in * shape_.channels;
    if (copies_ && !planar_) {
      shape_.CopyPadded(source, {top, y.Source(rows.end - 1, y.kernel - 1) + 1},
                        {-x.pad_begin, width_ - x.pad_begin}, scratch, zero);
    }
    return {.a = copies_ ? scratch : source + top * line(),
            .a_step = x.out > 1 ? x.stride * shape_.channels : y.stride * line(),
            .line = x.out > 1 ? x.out : INT64_MAX,
            .a_line_step = y.stride * line(),
            .row_end = rows.size() * x.out,
            .segments = segments_.data(),
            .segment_count = std::ssize(segments_),
            .depth = depth_};
  }

 private:
  void CopyPlanes(const Call& call, const float* image, Range rows, float* to) const;
  int64_t line() const { return width_ * shape_.channels; }

  ConvShape shape_;
  std::vector<Gemm::Segment> segments_;
  HalfWeights halves_;
  int64_t depth_ = 0, width_ = 0;
  bool copies_ = false, planar_ = false;
};

}  // namespace skiff::lite::cpu
