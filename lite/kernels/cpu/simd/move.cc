// Transposition and resampling.
#include <cstring>

#include "lite/kernels/cpu/simd/vector.h"

namespace skiff::lite::cpu::SKIFF_ISA {
namespace {

// Each of these transposes as many whole vectors of the long side as it can, and says how many
// elements that was.
template <int Count>
int64_t Interleave(const float* in, int64_t step, float* out, int64_t length) {
  int64_t i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    const auto row = [&](int r) SKIFF_INLINE { return Whole::Load(in + r * step + i); };
    if constexpr (Count == 2) hn::StoreInterleaved2(row(0), row(1), kTag, out + 2 * i);
    if constexpr (Count == 3) hn::StoreInterleaved3(row(0), row(1), row(2), kTag, out + 3 * i);
  }
  return i;
}

template <int Count>
int64_t Deinterleave(const float* in, float* out, int64_t step, int64_t length) {
  int64_t i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    V rows[Count];
    if constexpr (Count == 2) hn::LoadInterleaved2(kTag, in + 2 * i, rows[0], rows[1]);
    if constexpr (Count == 3) hn::LoadInterleaved3(kTag, in + 3 * i, rows[0], rows[1], rows[2]);
    Unroll<Count>([&](auto r) SKIFF_INLINE { Whole::Store(rows[r], out + r * step + i); });
  }
  return i;
}

HWY_INLINE void Transpose4x4(const float* in, int64_t step, float* out, int64_t out_step) {
  const hn::Full128<float> quad;
  Unroll<2>([&](auto half) SKIFF_INLINE {
    const auto pairs = [&](int64_t r) SKIFF_INLINE {
      const auto a = hn::LoadU(quad, in + r * step), b = hn::LoadU(quad, in + (r + 1) * step);
      return half == 0 ? hn::InterleaveLower(quad, a, b) : hn::InterleaveUpper(quad, a, b);
    };
    const auto top = pairs(0), bottom = pairs(2);
    hn::StoreU(hn::ConcatLowerLower(quad, bottom, top), quad, out + 2 * half * out_step);
    hn::StoreU(hn::ConcatUpperUpper(quad, bottom, top), quad, out + (2 * half + 1) * out_step);
  });
}

#if HWY_MAX_BYTES > 16
// kLanes rows of four columns. Each row is loaded into its place among a vector's quads, which
// leaves only the shuffles within quads.
HWY_INLINE void TransposeStrip(const float* in, int64_t step, float* out, int64_t out_step) {
  V rows[4];
  Unroll<4>([&](auto r) SKIFF_INLINE {
    rows[r] = hn::LoadDup128(kTag, in + r * step);
    Unroll<kLanes / 4 - 1>([&](auto q) SKIFF_INLINE {
      rows[r] = hn::IfThenElse(hn::FirstN(kTag, 4 * (q + 1)), rows[r],
                               hn::LoadDup128(kTag, in + (4 * (q + 1) + r) * step));
    });
  });
  const hn::Repartition<double, Tag> wide;
  Unroll<2>([&](auto half) SKIFF_INLINE {
    const auto pairs = [&](int r) SKIFF_INLINE {
      return hn::BitCast(wide, half == 0 ? hn::InterleaveLower(kTag, rows[r], rows[r + 1])
                                         : hn::InterleaveUpper(kTag, rows[r], rows[r + 1]));
    };
    const auto top = pairs(0), bottom = pairs(2);
    Whole::Store(hn::BitCast(kTag, hn::InterleaveLower(wide, top, bottom)),
                 out + 2 * half * out_step);
    Whole::Store(hn::BitCast(kTag, hn::InterleaveUpper(wide, top, bottom)),
                 out + (2 * half + 1) * out_step);
  });
}
#else
constexpr auto TransposeStrip = Transpose4x4;
#endif

// Each cache line of the output is written whole, and the input's are used up soon after. The last
// piece of a row or column overlaps the one before.
template <int Height>
void TransposeBy(const float* in, int64_t step, float* out, int64_t out_step, int64_t rows,
                 int64_t columns) {
  for (int64_t band = 0; band < rows; band += 256) {
    for (int64_t strip = 0; strip < columns; strip += 16) {
      for (int64_t row = band; row < std::min(band + 256, rows); row += Height) {
        for (int64_t column = strip; column < std::min(strip + 16, columns); column += 4) {
          const int64_t r = std::min(row, rows - Height), c = std::min(column, columns - 4);
          (Height == 4 ? Transpose4x4 : TransposeStrip)(in + r * step + c, step,
                                                        out + c * out_step + r, out_step);
        }
      }
    }
  }
}

HWY_INLINE V Blend(V low, V high, V weight) { return hn::MulAdd(weight, high - low, low); }

}  // namespace

void RunTranspose(const Rows& matrix, float* out, int64_t out_step, int64_t rows, int64_t columns) {
  const float* in = matrix.data;
  const int64_t step = matrix.step;
  int64_t first_row = 0, first_column = 0;
  if (rows >= 4 && columns >= 4) {
    return (rows >= kLanes ? TransposeBy<kLanes> : TransposeBy<4>)(in, step, out, out_step, rows,
                                                                   columns);
  }
  if (out_step == rows && (rows == 2 || rows == 3)) {
    first_column = (rows == 2 ? Interleave<2> : Interleave<3>)(in, step, out, columns);
  } else if (step == columns && (columns == 2 || columns == 3)) {
    first_row = (columns == 2 ? Deinterleave<2> : Deinterleave<3>)(in, out, out_step, rows);
  }
  for (int64_t r = first_row; r < rows; ++r) {
    for (int64_t c = first_column; c < columns; ++c) {
      std::memcpy(out + c * out_step + r, in + r * step + c, sizeof(float));
    }
  }
}

void Interpolate(const float* in, const int32_t* low, const int32_t* high, const float* weight,
                 int64_t count, int64_t width, float* out) {
  int64_t i = 0;
  for (; width == 1 && i + kLanes <= count; i += kLanes) {
    const hn::RebindToSigned<Tag> integers;
    const V a = hn::GatherIndex(kTag, in, hn::LoadU(integers, low + i));
    const V b = hn::GatherIndex(kTag, in, hn::LoadU(integers, high + i));
    const V share = Whole::Load(weight + i);
    Whole::Store(hn::IfThenElse(share == Splat(0), a, Blend(a, b, share)), out + i);
  }
  for (; i < count; ++i) {
    const float* a = in + low[i] * width;
    const float* b = in + high[i] * width;
    float* to = out + i * width;
    const V share = Splat(weight[i]);
    if (weight[i] == 0) {
      ForVectors(0, width, [&](int64_t c, auto lanes) SKIFF_INLINE {
        lanes.Store(lanes.Load(a + c), to + c);
      });
    } else {
      ForVectors(0, width, [&](int64_t c, auto lanes) SKIFF_INLINE {
        lanes.Store(Blend(lanes.Load(a + c), lanes.Load(b + c), share), to + c);
      });
    }
  }
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
