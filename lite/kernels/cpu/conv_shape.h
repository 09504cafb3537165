// What the convolution kernels share: the sizes of a node, padded copies and groups.
#pragma once

#include "lite/core/ops/conv.h"
#include "lite/kernels/cpu/blocking.h"

namespace skiff::lite::cpu {

// The convolution that alone reads the result of the site's first `count` nodes, as its image.
std::optional<Site> ConvAfter(const Site& site, int count);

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

  // Makes the images one long column of pixels, which can be cut anywhere, if each stands alone.
  bool FlattenIfPointwise();
  // Copies a rectangle of an image of floats or bytes, with `zero` wherever it reaches outside.
  template <typename T>
  void CopyPadded(const T* image, Range rows, Range columns, T* to, T zero = 0) const;
  // Calls `run` for each group that has some of gemm's columns, with `a` at its channels.
  template <typename Product>
  void ForGroups(Product& gemm, const auto& run) const {
    if (groups == 1) return run(gemm);
    const int64_t per_group = outputs / groups, end = gemm.column_end;
    const auto* const a = gemm.a;
    for (int64_t group = gemm.column_begin / per_group; gemm.column_begin < end; ++group) {
      gemm.a = a + group * group_channels();
      gemm.column_end = std::min(end, (group + 1) * per_group);
      run(gemm);
      gemm.column_begin = gemm.column_end;
    }
  }
  // The same with RunGemm, on the call's weights.
  void RunGroups(const Call& call, const Epilogue& epilogue, Gemm gemm, int64_t pixel,
                 int64_t pixel_step = 1) const;
};

}  // namespace skiff::lite::cpu
