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

}  // namespace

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
    out.as()[index] = Sample(in[0].as() + OffsetOf(index, out.shape, kept_strides),
                             std::span(taps).first(op.axes.size()), resized_strides.begin());
  }
  return {};
}

}  // namespace skiff::lite::host
