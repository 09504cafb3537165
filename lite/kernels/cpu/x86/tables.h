// Functions by 32 short polynomials each. AVX-512 looks their coefficients up in registers.
#pragma once

#include <numbers>

namespace skiff::lite::cpu::SKIFF_ISA {

struct alignas(64) Table {
  float entries[32];

  // By the last five bits of each lane.
  HWY_INLINE V At(V index) const {
    return V{_mm512_permutex2var_ps(hn::Load(kTag, entries).raw, _mm512_castps_si512(index.raw),
                                    hn::Load(kTag, entries + kLanes).raw)};
  }
};

// Adding this rounds to 32nds, and leaves their count in the last bits.
inline constexpr float kToThirtySeconds = 0x1.8p18f;

// For x from 0 to 20.
consteval double ConstantExp(double x) {
  double sum = 1;
  for (int n = 90; n > 0; --n) sum = 1 + sum * x / n;
  return sum;
}

inline constexpr Table kPowersOfTwo = []() consteval {
  Table table{};
  for (int i = 0; i < 32; ++i) {
    table.entries[i] = static_cast<float>(ConstantExp(i * std::numbers::ln2 / 32));
  }
  return table;
}();

// Within 3e-7 of the value, for x from -88 to 88.
HWY_INLINE V ExpByTable(V x) {
  const V biased = hn::MulAdd(x, Splat(std::numbers::log2e_v<float>), Splat(kToThirtySeconds));
  const V exponent = biased - Splat(kToThirtySeconds), power = kPowersOfTwo.At(biased);
  const V rest = hn::NegMulAdd(exponent, Splat(std::numbers::ln2_v<float>), x);
  const V slope = hn::MulAdd(rest, Splat(0.5f), Splat(1.0000147f));
  return V{
      _mm512_maskz_scalef_ps(0xffff, hn::MulAdd(power * rest, slope, power).raw, exponent.raw)};
}

// The Taylor series of the normal distribution's tail, in x / kTailReach. The last is all zeros.
inline constexpr float kTailReach = 5.75f;
struct NormalTail {
  Table powers[5];
};
inline constexpr NormalTail kNormalTail = []() consteval {
  NormalTail tail{};
  for (int i = 0; i < 31; ++i) {
    const double x = i * kTailReach / 32.0;
    const double density = std::numbers::inv_sqrtpi / std::numbers::sqrt2 / ConstantExp(x * x / 2);
    double middle = 0, scale = 1;
    for (int n = 201; n > 0; n -= 2) middle = (1 + middle * x * x) / n;
    const double terms[] = {0.5 - density * x * middle, -density, density * x / 2,
                            density * (1 - x * x) / 6, density * x * (x * x - 3) / 24};
    for (int n = 0; n < 5; ++n, scale *= kTailReach) {
      tail.powers[n].entries[i] = static_cast<float>(terms[n] * scale);
    }
  }
  return tail;
}();

HWY_INLINE V NormalTailByTable(V distance) {
  const V x = AtMost(distance * Splat(1 / kTailReach), Splat(31.0f / 32));
  const V biased = x + Splat(kToThirtySeconds), rest = x - (biased - Splat(kToThirtySeconds));
  V sum = kNormalTail.powers[4].At(biased);
  Unroll<4>([&](auto n) SKIFF_INLINE {
    sum = hn::MulAdd(sum, rest, kNormalTail.powers[3 - n].At(biased));
  });
  return sum;
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
