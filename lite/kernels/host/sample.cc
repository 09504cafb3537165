#include "lite/core/ops/sample.h"

#include <cmath>

#include "lite/kernels/host/kernels.h"

namespace skiff::lite::host {
namespace {

// The pixels that make up one coordinate along one axis.
struct Taps {
  int count = 0;
  int64_t positions[4];
  float weights[4];

  void Add(int64_t position, float weight, int64_t size, Sample::Border border) {
    using enum Sample::Border;
    if (position < 0 || position >= size) {
      if (border == kZero) return;
      const int64_t period = border == kReflect ? std::max<int64_t>(2 * size - 2, 1) : 2 * size;
      if (border != kEdge) position = (position % period + period) % period;
      if (border != kEdge && position >= size) {
        position = period - position - (border == kSymmetric);
      }
    }
    positions[count] = std::clamp<int64_t>(position, 0, size - 1);
    weights[count++] = weight;
  }
};

float CubicWeight(float distance) {
  constexpr float kA = -0.75f;
  return distance <= 1 ? ((kA + 2) * distance - (kA + 3)) * distance * distance + 1
                       : ((distance - 5) * distance + 8) * distance * kA - 4 * kA;
}

Taps TapsAt(float x, int64_t size, Sample::Mode mode, Sample::Border border) {
  x = std::isnan(x) ? -1e9f : std::clamp(x, -1e9f, 1e9f);
  const float below = mode == Sample::Mode::kNearest ? std::nearbyint(x) : std::floor(x);
  const int reach = static_cast<int>(mode);  // Pixels on either side.
  Taps taps;
  if (reach == 0) taps.Add(static_cast<int64_t>(below), 1.0f, size, border);
  for (int i = 1 - reach; i <= reach; ++i) {
    const float distance = std::abs(x - below - static_cast<float>(i));
    taps.Add(static_cast<int64_t>(below) + i, reach == 1 ? 1 - distance : CubicWeight(distance),
             size, border);
  }
  return taps;
}

// Calls visit(pixel, weight) for every combination of the axes' taps.
template <typename Visitor>
void ForPixels(std::span<const Taps> axes, const int64_t* sizes, int64_t pixel, float weight,
               const Visitor& visit) {
  for (int i = 0; i < axes[0].count; ++i) {
    const int64_t at = pixel * *sizes + axes[0].positions[i];
    const float product = weight * axes[0].weights[i];
    axes.size() == 1 ? visit(at, product)
                     : ForPixels(axes.subspan(1), sizes + 1, at, product, visit);
  }
}

void AddScaled(const float* x, float weight, int64_t count, float* __restrict sums) {
  for (int64_t i = 0; i < count; ++i) sums[i] += weight * x[i];
}

// How one side of a box is cut into bins and sampled.
struct Side {
  float start, bin;
  int64_t samples;

  Side(const RoiAlign& op, float low, float high, int64_t bins) : start(low) {
    constexpr float kMostSamples = 1024;  // Bounds the time that an absurd box takes.
    const float size = op.least_size > 0 ? std::max(high - low, op.least_size) : high - low;
    bin = size / static_cast<float>(bins);
    const float wanted = op.samples > 0       ? static_cast<float>(op.samples)
                         : std::isfinite(bin) ? std::ceil(bin)
                                              : 0;
    samples = wanted > 0 ? static_cast<int64_t>(std::min(wanted, kMostSamples)) : 0;
  }

  Taps At(int64_t index, int64_t sample, int64_t size) const {
    const float x = start + static_cast<float>(index) * bin +
                    (static_cast<float>(sample) + 0.5f) * bin / static_cast<float>(samples);
    if (x < -1 || x > static_cast<float>(size)) return {};
    return TapsAt(std::clamp(x, 0.0f, static_cast<float>(size - 1)), size, Sample::Mode::kLinear,
                  Sample::Border::kEdge);
  }
};

void AlignBin(const Call& call, int64_t bin) {
  const auto& op = call.op<RoiAlign>();
  const Tensor& x = call.in()[0];
  const int64_t channels = x.shape[3], roi = bin / op.columns / op.rows;
  const float* box = call.in()[1].as() + roi * 4;
  const Side down(op, box[1], box[3], op.rows), across(op, box[0], box[2], op.columns);
  const int64_t samples = down.samples * across.samples;
  float* out = call.out().as() + bin * channels;
  std::fill_n(out, channels, op.max && samples > 0 ? -INFINITY : 0.0f);
  const auto take = [&](int64_t pixel, float weight) {
    const float* from = x.as() + pixel * channels;
    if (!op.max) return AddScaled(from, weight / static_cast<float>(samples), channels, out);
    for (int64_t c = 0; c < channels; ++c) out[c] = std::max(out[c], weight * from[c]);
  };
  for (int64_t row = 0; row < down.samples; ++row) {
    Taps taps[2] = {down.At(bin / op.columns % op.rows, row, x.shape[1]), {}};
    for (int64_t column = 0; column < across.samples; ++column) {
      taps[1] = across.At(bin % op.columns, column, x.shape[2]);
      if (op.max && taps[0].count * taps[1].count == 0) take(0, 0);
      if (taps[0].count == 0) break;
      ForPixels(taps, x.shape.begin() + 1, call.in()[2].Integer(roi), 1, take);
    }
  }
}

Status RunSample(const Call& call) {
  const auto& op = call.op<Sample>();
  const Tensor &x = call.in()[0], &points = call.in()[1];
  const int64_t channels = x.shape.back(), axes = x.rank() - 2;
  const auto sample = [&](int64_t point) {
    Taps taps[3];
    for (int i = 0; i < axes; ++i) {
      taps[i] = TapsAt(points.as()[point * axes + i], x.shape[i + 1], op.mode, op.border);
    }
    float* out = call.out().as() + point * channels;
    std::fill_n(out, channels, 0.0f);
    ForPixels(std::span(taps).first(axes), x.shape.begin() + 1, point / points.shape[1], 1,
              [&](int64_t pixel, float weight) {
                AddScaled(x.as() + pixel * channels, weight, channels, out);
              });
  };
  call.pool.For(points.count() / axes, (channels + 16) * kScalarCost,
                [&](int64_t point, int64_t end, int) {
                  for (; point < end; ++point) sample(point);
                });
  return {};
}

Status RunRoiAlign(const Call& call) {
  const Operands in = call.in();
  for (int64_t i = 0; i < in[2].count(); ++i) {
    const int64_t image = in[2].Integer(i);
    SKIFF_REQUIRE(image >= 0 && image < in[0].shape[0], "a box is in image ", image, " of ",
                  in[0].shape[0], "; check the values of the model's inputs");
  }
  const int64_t channels = in[0].shape[3];
  call.pool.For(call.out().count() / channels, (channels + 16) * 4 * kScalarCost,
                [&](int64_t bin, int64_t end, int) {
                  for (; bin < end; ++bin) AlignBin(call, bin);
                });
  return {};
}

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<RoiAlign>() {
  return Stateless<RunRoiAlign>();
}

template <>
std::unique_ptr<Kernel> KernelOf<Sample>() {
  return Stateless<RunSample>();
}

}  // namespace skiff::lite::host
