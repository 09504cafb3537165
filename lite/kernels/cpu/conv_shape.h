// What the convolution kernels share: the sizes of a node, padded copies and groups.
#pragma once

#include "lite/core/ops/conv.h"
#include "lite/kernels/cpu/blocking.h"

namespace skiff::lite::cpu {

struct ConvShape {
  WindowAxis y, x;
  int64_t images = 0, channels = 0, outputs = 0, groups = 1;

  ConvShape() = default;
  explicit ConvShape(const Call& call);

  int64_t group_channels() const { return channels / groups; }
  int64_t weight_rows() const { return y.kernel * x.kernel * group_channels(); }
  const float* Image(const Call& call, int64_t image) const {
    return call.in()[0].as() + image * y.in * x.in * channels;
  }

  // Copies a rectangle of an image, with zeros wherever it reaches outside.
  void CopyPadded(const float* image, Range rows, Range columns, float* to) const;
  // RunGemm for each group that has some of gemm's columns. Sets the weights and moves `a`.
  void RunGroups(const Call& call, const Epilogue& epilogue, Gemm gemm, int64_t pixel,
                 int64_t pixel_step = 1) const;
};

}  // namespace skiff::lite::cpu
