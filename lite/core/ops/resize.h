#pragma once

#include <cmath>

#include "lite/core/op.h"
#include "lite/core/quantization.h"

namespace skiff::lite {

// Inputs: x, and for each of `axes` either a size (integers) or a scale (float32). x is
// float32, or uint8 with at most two axes to resize.
struct Resize : OpOf<Resize> {
  static constexpr OpInfo kInfo{"Resize", 2, 2, 0b10, 2};
  // Bytes are weighted along each of two axes in whole numbers that add up to this.
  static constexpr int32_t kWhole = 2048;

  // Linear, or the nearest element by one of four roundings.
  enum class Mode : uint8_t { kLinear, kFloor, kCeil, kHalfDown, kHalfUp, kLast = kHalfUp };
  // How an output position maps to the input; the names are ONNX's.
  enum class Coordinates : uint8_t {
    kAsymmetric,
    kHalfPixel,
    kPytorchHalfPixel,
    kAlignCorners,
    kLast = kAlignCorners,
  };

  Dims axes;
  Mode mode = Mode::kLinear;
  Coordinates coordinates = Coordinates::kAsymmetric;
  // Multiplies by the inverse scale instead of dividing, as Paddle does. The two round differently,
  // and so can pick different nearest elements.
  bool by_ratio = false;
  Rescale rescale;  // Of bytes.

  void Fields(Archive& archive) override { archive(axes, mode, coordinates, by_ratio, rescale); }

  // Whether it has one axis, or two adjacent ones. The optimizer splits any other into such.
  bool IsPlanar() const {
    return axes.size() == 1 || (axes.size() == 2 && std::abs(axes[0] - axes[1]) == 1);
  }

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    if (in[0].type != DataType::kUInt8 || axes.size() > 2) SKIFF_TRY(RequireFloat32(in, 1));
    out[0].type = in[0].type;
    SKIFF_TRY(CheckAxes(axes, in[0].rank()));
    SKIFF_REQUIRE(in[1].rank() == 1 && MayEqual(in[1].count(), axes.size()) &&
                      (in[1].type == DataType::kFloat32 || !IsFloat(in[1].type)),
                  "it needs ", axes.size(), " sizes or scales, not ", in[1]);
    out[0].shape = in[0].shape;
    for (int i = 0; i < axes.size(); ++i) {
      int64_t& dim = out[0].shape[axes[i]];
      if (in[1].type != DataType::kFloat32) {
        const int64_t size = in[1].Integer(i);
        SKIFF_REQUIRE(size == kUnknownElement || size == 0 || (size > 0 && dim != 0),
                      "it cannot resize ", dim, " elements to ", size);
        dim = size == kUnknownElement ? kOpen : size;
      } else if (in[1].data == nullptr) {
        dim = kOpen;
      } else if (dim != kOpen) {
        const float size = static_cast<float>(dim) * in[1].as()[i];
        SKIFF_REQUIRE(in[1].as()[i] > 0 && size < 0x1p31f, "a scale is not positive, or too large");
        dim = static_cast<int64_t>(size);
      }
    }
    return {};
  }

  // An output is low + weight * (high - low).
  struct Tap {
    int32_t low, high;
    float weight;

    int32_t whole_weight() const { return static_cast<int32_t>(std::rint(weight * kWhole)); }
  };

  // The inputs behind output `position` of the i-th resized axis.
  Tap Source(const Operands& in, const Tensor& out, int i, int64_t position) const {
    const auto from = static_cast<float>(in[0].shape[axes[i]]);
    const auto to = static_cast<float>(out.shape[axes[i]]);
    const bool scaled = in[1].type == DataType::kFloat32;
    const float scale = scaled ? in[1].as()[i] : to / from, ratio = scaled ? 1 / scale : from / to;
    const float shift = coordinates == Coordinates::kAsymmetric ? 0 : 0.5f;
    const auto at = static_cast<float>(position);
    float x = (by_ratio ? (at + shift) * ratio : (at + shift) / scale) - shift;
    if (coordinates == Coordinates::kAlignCorners) {
      x = to == 1 ? 0 : by_ratio ? at * ((from - 1) / (to - 1)) : at * (from - 1) / (to - 1);
    }
    if (coordinates == Coordinates::kPytorchHalfPixel && to == 1) x = 0;
    x = std::clamp(x, 0.0f, from - 1);
    const float rounded = mode == Mode::kCeil       ? std::ceil(x)
                          : mode == Mode::kHalfDown ? std::ceil(x - 0.5f)
                          : mode == Mode::kHalfUp   ? std::floor(x + 0.5f)
                                                    : std::floor(x);
    const int64_t last = in[0].shape[axes[i]] - 1;
    const int64_t low = std::min(static_cast<int64_t>(rounded), last);
    const float weight = mode == Mode::kLinear && low < last ? x - rounded : 0;
    return {static_cast<int32_t>(low), static_cast<int32_t>(low + (weight > 0)), weight};
  }
};

}  // namespace skiff::lite
