#include "lite/core/ops/resize.h"

#include "lite/kernels/host/kernels.h"

namespace skiff::lite::host {
namespace {

// Interpolates along each axis in turn.
float Sample(const float* x, std::span<const Resize::Tap> taps, const int64_t* strides) {
  if (taps.empty()) return *x;
  const float low = Sample(x + taps[0].low * *strides, taps.subspan(1), strides + 1);
  if (taps[0].weight == 0) return low;
  const float high = Sample(x + taps[0].high * *strides, taps.subspan(1), strides + 1);
  return low + taps[0].weight * (high - low);
}

// The same, as a sum whose weights add up to kWhole for each axis.
int32_t Sample(const uint8_t* x, std::span<const Resize::Tap> taps, const int64_t* strides) {
  if (taps.empty()) return *x;
  const int32_t weight = taps[0].whole_weight();
  return Sample(x + taps[0].low * *strides, taps.subspan(1), strides + 1) *
             (Resize::kWhole - weight) +
         Sample(x + taps[0].high * *strides, taps.subspan(1), strides + 1) * weight;
}

Status RunResize(const Call& call) {
  const auto& op = call.op<Resize>();
  const Operands in = call.in();
  const Tensor& out = call.out();
  const Dims out_strides = Strides(out.shape), resized_strides = Strides(in[0].shape).Pick(op.axes);
  Dims kept_strides = Strides(in[0].shape);
  for (int64_t axis : op.axes) kept_strides[axis] = 0;
  std::array<Resize::Tap, kMaxRank> taps;
  for (int64_t index = 0; index < out.count(); ++index) {
    for (int i = 0; i < op.axes.size(); ++i) {
      taps[i] = op.Source(in, out, i, index / out_strides[op.axes[i]] % out.shape[op.axes[i]]);
    }
    const int64_t corner = OffsetOf(index, out.shape, kept_strides);
    const std::span<const Resize::Tap> used = std::span(taps).first(op.axes.size());
    if (out.type == DataType::kFloat32) {
      out.as()[index] = Sample(in[0].as() + corner, used, resized_strides.begin());
      continue;
    }
    constexpr int32_t kTotal = Resize::kWhole * Resize::kWhole;
    int32_t sum = Sample(in[0].as<uint8_t>() + corner, used, resized_strides.begin());
    for (size_t axes = used.size(); axes < 2; ++axes) sum *= Resize::kWhole;
    out.as<uint8_t>()[index] = Requantize(sum - op.rescale.input_zero * kTotal,
                                          op.rescale.multiplier / kTotal, op.rescale.range);
  }
  return {};
}

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<Resize>() {
  return Stateless<RunResize>();
}

}  // namespace skiff::lite::host
