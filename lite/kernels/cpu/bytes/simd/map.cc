// The routines on bytes that go element by element, or pixel by pixel.
#include "lite/kernels/cpu/bytes/simd/lanes.h"

namespace skiff::lite::cpu::SKIFF_ISA {
namespace {

HWY_INLINE void ForPixels(const BytePatch& patch, int64_t channel, const auto& body) {
  const uint8_t* row = patch.in + channel;
  for (int64_t y = 0; y < patch.rows; ++y, row += patch.row_step) {
    for (int64_t x = 0; x < patch.columns; ++x) body(row + x * patch.column_step);
  }
}

}  // namespace

void QuantizeFloats(const Quantization& to, const float* in, uint8_t* out, int64_t count) {
  const V scale = Splat(to.scale), low = Splat(-static_cast<float>(to.zero)),
          high = low + Splat(255);
  const I zero = hn::Set(kIntTag, to.zero);
  const auto each = [&](const auto& steps_of) SKIFF_INLINE {
    ForVectors(0, count, [&](int64_t i, auto lanes) SKIFF_INLINE {
      const V steps = steps_of(lanes.Load(in + i));
      const V kept = AtMost(hn::IfThenElse(steps > low, steps, low), high);
      StoreBytes(AsInts(kept + Splat(kNoFraction)) + zero, out + i, lanes);
    });
  };
  if (to.scale == 1) return each([](V x) SKIFF_INLINE { return x; });
  each([&](V x) SKIFF_INLINE { return Divide(x, scale); });
}

void FindExtremes(const float* in, int64_t count, float& low, float& high) {
  V least = Splat(0), most = least, poison = least;
  ForVectors(0, count, [&](int64_t i, auto lanes) SKIFF_INLINE {
    const V x = lanes.Load(in + i);
    least = hn::Min(least, x);
    most = hn::Max(most, x);
    poison |= x * Splat(0);
  });
  low = hn::GetLane(hn::MinOfLanes(kTag, least) + hn::SumOfLanes(kTag, poison));
  high = hn::GetLane(hn::MaxOfLanes(kTag, most));
}

void DequantizeBytes(const Quantization& from, const uint8_t* in, float* out, int64_t count) {
  const V scale = Splat(from.scale), zero = Splat(from.zero);
  ForVectors(0, count, [&](int64_t i, auto lanes) SKIFF_INLINE {
    lanes.Store((ToFloats(LoadBytes(in + i, lanes)) - zero) * scale, out + i);
  });
}

void LookUp(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count) {
  int64_t i = 0;
  for (; i + kByteLanes <= count; i += kByteLanes) {
    hn::StoreU(LookUpBytes(table, hn::LoadU(kByteTag, in + i)), kByteTag, out + i);
  }
  for (; i < count; ++i) out[i] = table[in[i]];
}

void CombineBytes(const ByteCombination& op, const ByteRows& a, const ByteRows& b, uint8_t* out,
                  int64_t out_step, int64_t rows, int64_t columns) {
  const V a_zero = Splat(op.zeros[0]), b_zero = Splat(op.zeros[1]);
  const auto each = [=](const auto& compute) SKIFF_INLINE {
    for (int64_t row = 0; row < rows; ++row) {
      ForVectors(0, columns, [&](int64_t i, auto lanes) SKIFF_INLINE {
        const auto load = [&](const ByteRows& in) SKIFF_INLINE {
          const uint8_t* from = in.data + row * in.step;
          return HWY_LIKELY(in.column_step != 0) ? ToFloats(LoadBytes(from + i, lanes))
                                                 : Splat(*from);
        };
        StoreBytes(compute(load(a) - a_zero, load(b)), out + row * out_step + i, lanes);
      });
    }
  };
  if (!op.multiplies) return each(Adder(op));
  const Rounder round(op.range);
  const V multiplier = Splat(op.multiplier);
  each([&](V x, V y) SKIFF_INLINE { return round(x * (y - b_zero), multiplier); });
}

void AveragePatch(const BytePatch& patch, uint8_t* out) {
  const Rounder round(patch.range);
  ForVectors(0, patch.channels, [&](int64_t channel, auto lanes) SKIFF_INLINE {
    I sum = hn::Set(kIntTag, patch.start);
    if (const int32_t* weight = patch.weights) {
      ForPixels(patch, channel, [&](const uint8_t* at) SKIFF_INLINE {
        sum += LoadBytes(at, lanes) * hn::Set(kIntTag, *weight++);
      });
    } else {
      ForPixels(patch, channel,
                [&](const uint8_t* at) SKIFF_INLINE { sum += LoadBytes(at, lanes); });
    }
    StoreBytes(round(ToFloats(sum), Splat(patch.multiplier)), out + channel, lanes);
  });
}

void MaximumOfPatch(const BytePatch& patch, uint8_t* out) {
  const auto cover = [&](auto tag) SKIFF_INLINE {
    constexpr int64_t kWidth = hn::MaxLanes(tag);
    for (int64_t next = 0; next < patch.channels; next += kWidth) {
      const int64_t channel = std::min(next, patch.channels - kWidth);  // The last one overlaps.
      auto largest = hn::Zero(tag);
      ForPixels(patch, channel, [&](const uint8_t* at) SKIFF_INLINE {
        largest = hn::Max(largest, hn::LoadU(tag, at));
      });
      hn::StoreU(largest, tag, out + channel);
    }
  };
  if (patch.channels >= kByteLanes) return cover(kByteTag);
  if (patch.channels >= 16) return cover(hn::Full128<uint8_t>());
  if (patch.channels >= 4) return cover(hn::Full32<uint8_t>());
  cover(hn::CappedTag<uint8_t, 1>());
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
