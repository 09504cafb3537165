#include "lite/core/ops/pool.h"

#include <cfloat>
#include <cmath>

#include "lite/kernels/host/kernels.h"

namespace skiff::lite::host {
namespace {

// `window` and `strides` count pixels.
void PoolBytes(const Pool& op, const uint8_t* corner, const Shape& window, const Dims& strides,
               int64_t divisor, int64_t channels, uint8_t* out) {
  for (int64_t c = 0; c < channels; ++c) {
    uint32_t sum = 0;
    uint8_t largest = 0;
    for (int64_t tap = 0; tap < window.Product(); ++tap) {
      const uint8_t x = corner[OffsetOf(tap, window, strides) * channels + c];
      sum += x - op.rescale.input_zero;
      largest = std::max(largest, x);
    }
    out[c] = op.kind == Pool::Kind::kMax ? largest
                                         : Requantize(static_cast<int32_t>(sum),
                                                      op.MultiplierOver(divisor), op.rescale.range);
  }
}

Status RunPool(const Call& call) {
  const auto& op = call.op<Pool>();
  const Tensor& in = call.in()[0];
  const Geometry axes = op.Measure(call.in());
  const int64_t channels = in.shape.back();
  const bool max = op.kind == Pool::Kind::kMax;
  for (int64_t pixel = 0; pixel < call.out().count() / channels; ++pixel) {
    int64_t batch = pixel, divisor = 1;
    Pool::Span spans[3];
    for (int i = 2; i >= 0; batch /= axes[i--].out) {
      spans[i] = op.SpanOf(axes[i], batch % axes[i].out);
      divisor *= spans[i].divisor;
    }
    const Shape window{spans[0].count, spans[1].count, spans[2].count};
    const Dims strides{spans[0].step * axes[1].in * axes[2].in, spans[1].step * axes[2].in,
                       spans[2].step};
    const int64_t corner =
        ((batch * axes[0].in + spans[0].first) * axes[1].in + spans[1].first) * axes[2].in +
        spans[2].first;
    if (in.type == DataType::kUInt8) {
      PoolBytes(op, in.as<uint8_t>() + corner * channels, window, strides, divisor, channels,
                call.out().as<uint8_t>() + pixel * channels);
      continue;
    }
    float* out = call.out().as() + pixel * channels;
    std::fill_n(out, channels, max ? -FLT_MAX : 0.0f);
    for (int64_t tap = 0; tap < window.Product(); ++tap) {
      const float* x = in.as() + (corner + OffsetOf(tap, window, strides)) * channels;
      for (int64_t c = 0; c < channels; ++c) out[c] = max ? std::max(out[c], x[c]) : out[c] + x[c];
    }
    for (int64_t c = 0; c < channels && !max && divisor > 0; ++c) {
      out[c] /= static_cast<float>(divisor);
    }
  }
  return {};
}

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<Pool>() {
  return Stateless<RunPool>();
}

}  // namespace skiff::lite::host
