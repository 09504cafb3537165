// What the SIMD routines on bytes share. Bytes are widened to one in each 32-bit lane.
#pragma once

#include <cstring>

#include "lite/kernels/cpu/byte_routines.h"
#include "lite/kernels/cpu/simd/vector.h"

namespace skiff::lite::cpu::SKIFF_ISA {

constexpr hn::RebindToSigned<Tag> kIntTag;
constexpr hn::Rebind<uint8_t, Tag> kNarrowTag;
constexpr hn::Repartition<uint8_t, Tag> kByteTag;
using I = hn::Vec<decltype(kIntTag)>;
using B = hn::Vec<decltype(kByteTag)>;
constexpr int64_t kQuad = 4, kByteLanes = kQuad * kLanes;

}  // namespace skiff::lite::cpu::SKIFF_ISA

#if defined(__x86_64__)
#include "lite/kernels/cpu/x86/byte_traits.h"
#else
#include "lite/kernels/cpu/arm/byte_traits.h"
#endif

namespace skiff::lite::cpu::SKIFF_ISA {

HWY_INLINE I AsInts(auto v) { return hn::BitCast(kIntTag, v); }
HWY_INLINE V ToFloats(I v) { return hn::ConvertTo(kTag, v); }
HWY_INLINE I LoadInts(const void* from, auto lanes) {
  return AsInts(lanes.Load(static_cast<const float*>(from)));
}
HWY_INLINE I LoadQuads(const void* from) {
  return AsInts(hn::LoadU(kByteTag, static_cast<const uint8_t*>(from)));
}
HWY_INLINE I RepeatQuad(const uint8_t* from) {
  float quad = 0;  // A float is broadcast straight from memory.
  std::memcpy(&quad, from, sizeof quad);
  return AsInts(Splat(quad));
}

HWY_INLINE hn::Vec<decltype(kNarrowTag)> LowBytes(I v) {
#if HWY_TARGET <= HWY_AVX3
  return hn::Vec<decltype(kNarrowTag)>{_mm512_maskz_cvtepi32_epi8(0xffff, v.raw)};
#else
  return hn::TruncateTo(kNarrowTag, hn::BitCast(hn::RebindToUnsigned<Tag>(), v));
#endif
}
HWY_INLINE I LoadBytes(const uint8_t* from, Whole) {
  return hn::PromoteTo(kIntTag, hn::LoadU(kNarrowTag, from));
}
HWY_INLINE void StoreBytes(I v, uint8_t* to, Whole) { hn::StoreU(LowBytes(v), kNarrowTag, to); }

#if HWY_TARGET <= HWY_AVX3
HWY_INLINE I LoadBytes(const uint8_t* from, const Part& part) {
  return hn::PromoteTo(kIntTag,
                       hn::MaskedLoad(hn::FirstN(kNarrowTag, part.count), kNarrowTag, from));
}
HWY_INLINE void StoreBytes(I v, uint8_t* to, const Part& part) {
  _mm_mask_storeu_epi8(to, part.mask.raw, LowBytes(v).raw);
}
#else
HWY_INLINE I LoadBytes(const uint8_t* from, const Part& part) {
  uint64_t bytes = 0;
  for (int64_t i = part.count; i-- > 0;) bytes = bytes << 8 | from[i];
  return LoadBytes(reinterpret_cast<const uint8_t*>(&bytes), Whole());
}
HWY_INLINE void StoreBytes(I v, uint8_t* to, const Part& part) {
  uint64_t bytes = 0;
  StoreBytes(v, reinterpret_cast<uint8_t*>(&bytes), Whole());
  for (int64_t i = 0; i < part.count; ++i, bytes >>= 8) to[i] = static_cast<uint8_t>(bytes);
}
#endif

// Calls body(v, lanes) on the vectors in a row of a tile, the last of which has `last` lanes.
template <int Vectors>
HWY_INLINE void ForTile(const Part& last, const auto& body) {
  Unroll<Vectors - 1>([&](auto v) SKIFF_INLINE { body(v, Whole()); });
  if (HWY_TARGET > HWY_AVX3 && HWY_LIKELY(last.count == kLanes)) return body(Vectors - 1, Whole());
  body(Vectors - 1, last);
}

// Stores the low bytes of such a row.
template <int Vectors>
class RowStore {
 public:
#if HWY_TARGET <= HWY_AVX3
  explicit HWY_INLINE RowStore(const Part& last)
      : mask_(hn::FirstN(kByteTag, (Vectors - 1) * kLanes + last.count)) {}

  HWY_INLINE void operator()(const I* row, uint8_t* to) const {
    if constexpr (Vectors == 1) return _mm_mask_storeu_epi8(to, mask_.raw, LowBytes(row[0]).raw);
    const __m512i lows = _mm512_set1_epi32(0x0c080400);
    __m512i quads = _mm512_shuffle_epi8(row[0].raw, lows);
    Unroll<Vectors - 1>([&](auto v) SKIFF_INLINE {
      quads = _mm512_mask_shuffle_epi8(quads, 0x00f000f000f000f0ull << 4 * v, row[v + 1].raw, lows);
    });
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    quads = _mm512_permutexvar_epi32(order, quads);
    if constexpr (Vectors == 2) {
      return _mm256_mask_storeu_epi8(to, mask_.raw, _mm512_castsi512_si256(quads));
    }
    _mm512_mask_storeu_epi8(to, mask_.raw, quads);
  }

 private:
  hn::Mask<decltype(kByteTag)> mask_;
#elif !defined(__x86_64__)
  explicit HWY_INLINE RowStore(const Part& last) : count_((Vectors - 1) * kLanes + last.count) {}

  HWY_INLINE void operator()(const I* row, uint8_t* to) const {
    StoreLowBytes<Vectors>(row, to, count_);
  }

 private:
  ptrdiff_t count_;
#else
  explicit HWY_INLINE RowStore(const Part& last) : last_(last) {}

  HWY_INLINE void operator()(const I* row, uint8_t* to) const {
    ForTile<Vectors>(last_, [&](auto v, auto lanes)
                                SKIFF_INLINE { StoreBytes(row[v], to + v * kLanes, lanes); });
  }

 private:
  Part last_;
#endif
};

// Floats near this have no fraction, and their last byte is how far above it they are.
constexpr float kNoFraction = 0x1.8p23f;

// Requantize, with each result as kNoFraction plus its byte.
class Rounder {
 public:
  explicit HWY_INLINE Rounder(const ByteRange& range)
      : zero_(Level(range.zero)), low_(Level(range.low)), high_(Level(range.high)) {}

  HWY_INLINE I operator()(V sum, V multiplier) const {
#if HWY_NATIVE_FMA
    const V rounded = hn::MulAdd(sum, multiplier, zero_);
#elif defined(__arm__)
    // There is no fused multiply-add. Rounding the product first matters only if it gives a tie.
    const V product = sum * multiplier;
    V rounded = product + zero_;
    const auto ties = hn::Abs(rounded - zero_ - product) == Splat(0.5f);
    if (HWY_UNLIKELY(!hn::AllFalse(kTag, ties))) {
      const double zero = hn::GetLane(zero_) + 0x1.8p52;
      Unroll<kLanes>([&]<int L>(std::integral_constant<int, L>) SKIFF_INLINE {
        rounded.raw[L] =
            static_cast<float>(double{sum.raw[L]} * multiplier.raw[L] + zero - 0x1.8p52);
      });
    }
#else
    const hn::Repartition<double, Tag> wide;
    const hn::Half<Tag> half;
    const auto round = [&](auto x, auto y) SKIFF_INLINE {
      const auto shift = hn::Set(wide, 0x1.8p52);
      const auto zero = hn::PromoteTo(wide, hn::LowerHalf(zero_)) + shift;
      return hn::DemoteTo(half, hn::PromoteTo(wide, x) * hn::PromoteTo(wide, y) + zero - shift);
    };
    const V rounded =
        hn::Combine(kTag, round(hn::UpperHalf(half, sum), hn::UpperHalf(half, multiplier)),
                    round(hn::LowerHalf(sum), hn::LowerHalf(multiplier)));
#endif
    // Floats of either sign compare with positive ones as their bits do.
    return hn::Min(hn::Max(AsInts(rounded), AsInts(low_)), AsInts(high_));
  }

 private:
  static HWY_INLINE V Level(uint8_t byte) {
    return hn::BitCast(kTag, AsInts(Splat(kNoFraction)) + hn::Set(kIntTag, byte));
  }

  V zero_, low_, high_;
};

// A ByteCombination's weighted sum. Every step before the rounding is exact in float32.
class Adder {
 public:
  explicit HWY_INLINE Adder(const ByteCombination& op)
      : a_weight_(Splat(op.weights[0])),
        b_weight_(Splat(op.weights[1])),
        start_(Splat(-op.zeros[1] * op.weights[1])),
        multiplier_(Splat(op.multiplier)),
        round_(op.range) {}

  // `a` is already less its zero.
  HWY_INLINE I operator()(V a, V b) const {
    return round_(hn::MulAdd(a, a_weight_, hn::MulAdd(b, b_weight_, start_)), multiplier_);
  }

 private:
  V a_weight_, b_weight_, start_, multiplier_;
  Rounder round_;
};

void AveragePatch(const BytePatch& patch, uint8_t* out);
void MaximumOfPatch(const BytePatch& patch, uint8_t* out);
void CombineBytes(const ByteCombination& op, const ByteRows& a, const ByteRows& b, uint8_t* out,
                  int64_t out_step, int64_t rows, int64_t columns);
void LookUp(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count);
void QuantizeFloats(const Quantization& to, const float* in, uint8_t* out, int64_t count);
void DequantizeBytes(const Quantization& from, const uint8_t* in, float* out, int64_t count);
void FindExtremes(const float* in, int64_t count, float& low, float& high);
void CopyBytes(const ByteRows& in, uint8_t* out, int64_t out_step, int64_t out_column_step,
               int64_t rows, int64_t columns);

}  // namespace skiff::lite::cpu::SKIFF_ISA
