#pragma once

#include "lite/core/ops/window.h"
#include "lite/core/quantization.h"

namespace skiff::lite {

// Pools x [batch, spatial..., channels] over its spatial axes. It is float32 or uint8.
struct Pool : OpOf<Pool> {
  static constexpr OpInfo kInfo{.name = "Pool", .version = 3};

  enum class Kind : uint8_t {
    kMax,
    kAverage,
    kAverageWithPads,
    kAverageWithEvenPads,  // Counts as much padding at the end as at the beginning (Paddle).
    kSum,
    kLast = kSum,
  };
  // kUp drops a last window that would start past the input (ONNX); kUpAlways keeps it (Paddle).
  enum class Rounding : uint8_t { kDown, kUp, kUpAlways, kLast = kUpAlways };

  Kind kind = Kind::kMax;
  Dims kernel;
  Window window;
  Rounding rounding = Rounding::kDown;
  // `kernel` is instead the output size, and the windows share the input out evenly.
  bool adaptive = false;
  // Of a sum or an average of bytes; an average divides the multiplier by its count, in float32.
  Rescale rescale;

  void Fields(Archive& archive) override {
    archive(kind, kernel, window, rounding, adaptive, rescale);
  }

  Geometry Measure(const Operands& in) const {
    return window.Measure(in[0].shape, kernel, [&](WindowAxis& axis, int) {
      if (adaptive) {
        const int64_t share = axis.in / axis.kernel;
        axis = {.in = axis.in, .out = axis.kernel, .kernel = share, .stride = share};
        return;
      }
      // The division truncates, as in Paddle and ONNX Runtime: a window that overhangs the input
      // by less than a stride still gives one output.
      const int64_t travel = window.Travel(axis);
      axis.out = (travel + (rounding == Rounding::kDown ? 0 : axis.stride - 1)) / axis.stride + 1;
      if (rounding == Rounding::kUp && axis.Source(axis.out - 1, 0) >= axis.in) --axis.out;
      if (kind == Kind::kAverageWithEvenPads) axis.pad_end = axis.pad_begin;
    });
  }

  // The taps of one window along one axis that fall on the input, and its share of the divisor.
  struct Span {
    int64_t first, count, step, divisor;
  };

  Span SpanOf(const WindowAxis& axis, int64_t position) const {
    Span span{};
    if (adaptive) {
      const int64_t first = position * axis.in / axis.out;
      span = {first, DivideUp((position + 1) * axis.in, axis.out) - first, 1, 0};
    } else {
      const int64_t skipped = axis.TapsBefore(position, 0);
      span = {axis.Source(position, skipped), axis.TapsBefore(position, axis.in) - skipped,
              axis.dilation, axis.TapsBefore(position, axis.in + axis.pad_end)};
    }
    if (adaptive || kind == Kind::kAverage) span.divisor = span.count;
    if (kind == Kind::kSum) span.divisor = 1;
    return span;
  }

  float MultiplierOver(int64_t divisor) const {
    return rescale.multiplier / static_cast<float>(std::max<int64_t>(divisor, 1));
  }

  Status Infer(const Operands& in, std::span<Tensor> out) const override {
    if (in[0].type != DataType::kUInt8) SKIFF_TRY(RequireFloat32(in));
    out[0].type = in[0].type;
    SKIFF_TRY(window.Check(in[0].shape, kernel));
    out[0].shape = SKIFF_TRY(WindowedShape(in[0].shape, Measure(in), in[0].shape.back()));
    const int64_t image = in[0].shape.Product(1, in[0].rank() - 1);
    SKIFF_REQUIRE(!in[0].shape.Sub(1, in[0].rank() - 1).Contains(0),
                  "a spatial size of 0 has nothing to pool; use a larger input");
    SKIFF_REQUIRE(out[0].type != DataType::kUInt8 || kind == Kind::kMax ||
                      (adaptive ? image / kernel.Product() : std::min(image, kernel.Product())) <=
                          INT32_MAX / 255,
                  "it sums too many bytes for 32 bits; use a smaller input or a float model");
    if (adaptive) std::ranges::copy(kernel, out[0].shape.begin() + 1);
    return {};
  }
};

}  // namespace skiff::lite
