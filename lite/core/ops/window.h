// The sliding window that convolution and pooling share, over 1 to 3 spatial axes.
#pragma once

#include "lite/core/op.h"
#include "lite/core/window_axis.h"

namespace skiff::lite {

// Depth, height and width. Axes that a tensor lacks have size 1.
using Geometry = std::array<WindowAxis, 3>;

struct Window {
  // kSame* choose the pads so that the output is the input over the stride; an odd one goes to the
  // end (upper) or the beginning (lower).
  enum class Padding : uint8_t { kExplicit, kSameUpper, kSameLower, kLast = kSameLower };

  Dims strides, dilations, pad_begin, pad_end;
  Padding padding = Padding::kExplicit;

  // Stride 1 and no padding.
  static Window Dense(int axes) {
    const Dims ones = Dims::Filled(axes, 1), zeros = Dims::Filled(axes, 0);
    return {ones, ones, zeros, zeros};
  }

  void Fields(Archive& archive) { archive(strides, dilations, pad_begin, pad_end, padding); }

  // `input` is [batch, spatial..., channels].
  Status Check(const Shape& input, const Dims& kernel) const {
    SKIFF_REQUIRE(input.size() >= 3 && input.size() <= 5, "it takes 1 to 3 spatial axes, but its ",
                  "input has ", input.size(), " dimensions");
    const auto within = [&](const Dims& dims, int64_t lowest) {
      return dims.size() == input.size() - 2 &&
             std::ranges::all_of(dims, [&](int64_t d) { return d >= lowest && d <= 1 << 20; });
    };
    SKIFF_REQUIRE(within(kernel, 1) && within(strides, 1) && within(dilations, 1) &&
                      within(pad_begin, 0) && within(pad_end, 0),
                  "its kernel, strides, dilations or pads are out of range or do not match the "
                  "input's spatial axes");
    return {};
  }

  // The geometry, with `finish(axis, index)` called on each real axis to set its output size.
  template <typename Finish>
  Geometry Measure(const Shape& input, const Dims& kernel, const Finish& finish) const {
    Geometry geometry;
    for (int i = 0; i < kernel.size(); ++i) {
      WindowAxis& axis = geometry[3 - kernel.size() + i];
      axis = {input[i + 1], kOpen, kernel[i], strides[i], dilations[i], pad_begin[i], pad_end[i]};
      if (axis.in != kOpen) finish(axis, i);
    }
    return geometry;
  }

  void SplitPadding(WindowAxis& axis, int64_t total) const {
    axis.pad_begin = padding == Padding::kSameUpper ? total / 2 : total - total / 2;
    axis.pad_end = total - axis.pad_begin;
  }

  // Sets the pads under kSame*, and gives how far the window can move from its first position.
  int64_t Travel(WindowAxis& axis) const {
    if (padding != Padding::kExplicit) {
      const int64_t covered = (DivideUp(axis.in, axis.stride) - 1) * axis.stride + axis.extent();
      SplitPadding(axis, std::max<int64_t>(covered - axis.in, 0));
    }
    return axis.in + axis.pad_begin + axis.pad_end - axis.extent();
  }
};

inline Result<Shape> WindowedShape(const Shape& input, const Geometry& geometry, int64_t channels) {
  Shape shape{input[0]}, reach{input.back()};
  for (int i = 5 - input.size(); i < 3; ++i) {
    const WindowAxis& axis = geometry[i];
    SKIFF_REQUIRE(axis.in == kOpen || axis.out > 0, "a spatial size of ", axis.in,
                  " is too small for its window of ", axis.extent(), "; use a larger input");
    shape.push_back(axis.out);
    reach.push_back(
        std::max({axis.in + axis.pad_begin + axis.pad_end, axis.extent(), axis.stride}));
  }
  // Kernels copy and index an image with its padding, so that is a tensor too.
  SKIFF_TRY(CheckShape(reach).In("its padded input"));
  shape.push_back(channels);
  return shape;
}

}  // namespace skiff::lite
