// Transcendental functions over the whole range of float, with infinities and NaN.
#pragma once

#include <cmath>

#include "lite/kernels/cpu/simd/vector.h"
// Highway's math needs highway.h first.
#include <hwy/contrib/math/math-inl.h>

#if HWY_TARGET <= HWY_AVX3
#include "lite/kernels/cpu/x86/tables.h"
#endif

namespace skiff::lite::cpu::SKIFF_ISA {

HWY_INLINE V KeepNaN(V x, V result) { return hn::IfThenElse(x == x, result, x); }

HWY_INLINE V Exp(V x) { return KeepNaN(x, hn::Exp(kTag, AtMost(x, Splat(100)))); }

// Half the work of Exp, for callers to whom exp(88) is as good as infinity. Gives 0 below -87.7.
HWY_INLINE V BoundedExp(V x) {
#if HWY_TARGET <= HWY_AVX3
  return ExpByTable(Clamp(x, Splat(-88), Splat(88)));
#else
  x = Clamp(x, Splat(-88), Splat(88));
  // Adding this rounds to an integer n, and leaves the exponent field of 2^n in the low bits.
  const V rounder = Splat(0x1.8p23f + 127);
  const V biased = hn::MulAdd(x, Splat(1.44269504f), rounder), n = biased - rounder;
  const V rest = hn::MulAdd(n, Splat(2.12194440e-4f), hn::NegMulAdd(n, Splat(0.693359375f), x));
  V sum = Splat(0.008261531f);  // A least-squares fit, within 2e-7.
#pragma GCC unroll 5
  for (const float c : {0.041898732f, 0.166681143f, 0.49999141f, 0.999999532f, 1.0f}) {
    sum = hn::MulAdd(sum, rest, Splat(c));
  }
  return sum *
         hn::BitCast(kTag, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Tag>(), biased)));
#endif
}

HWY_INLINE V Sigmoid(V x) { return Splat(1) / (Splat(1) + BoundedExp(hn::Neg(x))); }
HWY_INLINE V Gated(V gate, V x) { return Divide(x, Splat(1) + BoundedExp(hn::Neg(gate))); }

// Near zero, where the quotient would cancel, a fit within 1e-7 of the value.
HWY_INLINE V Tanh(V x) {
  const V square = x * x, power = BoundedExp(Splat(-2) * hn::Abs(x));
  V sum = Splat(0.0164680081f);
#pragma GCC unroll 3
  for (const float c : {-0.0526863288f, 0.133209191f, -0.333329527f}) {
    sum = hn::MulAdd(sum, square, Splat(c));
  }
  return hn::IfThenElse(square < Splat(0.3f), hn::MulAdd(sum * square, x, x),
                        hn::CopySign(Divide(Splat(1) - power, Splat(1) + power), x));
}

HWY_INLINE V Log(V x) {
  const V edge =
      hn::IfThenElse(x == Splat(0), Splat(-INFINITY), hn::IfThenElse(x < Splat(0), Splat(NAN), x));
  return hn::IfThenElse(hn::And(x > Splat(0), x < Splat(INFINITY)), hn::Log(kTag, x), edge);
}

// The C library's answer, for a vector with a lane outside the range that Highway is accurate in.
template <typename Scalar>
HWY_INLINE V EachLane(V x, V y, const Scalar& scalar) {
  float xs[kLanes], ys[kLanes];
  Whole::Store(x, xs);
  Whole::Store(y, ys);
  for (int i = 0; i < kLanes; ++i) xs[i] = scalar(xs[i], ys[i]);
  return Whole::Load(xs);
}

HWY_INLINE bool AllWithin(V x, float low, float high) {
  return hn::AllTrue(kTag, hn::And(x >= Splat(low), x <= Splat(high)));
}

HWY_NOINLINE inline V Sin(V x) {
  if (AllWithin(x, -39000, 39000)) return hn::Sin(kTag, x);
  return EachLane(x, x, [](float a, float) { return sinf(a); });
}

HWY_NOINLINE inline V Cos(V x) {
  if (AllWithin(x, -39000, 39000)) return hn::Cos(kTag, x);
  return EachLane(x, x, [](float a, float) { return cosf(a); });
}

HWY_NOINLINE inline V Expm1(V x) {
  return hn::IfThenElse(hn::Abs(x) < Splat(16), hn::Expm1(kTag, x), Exp(x) - Splat(1));
}

// Scaling by x over the sum's excess undoes the rounding of the sum.
HWY_NOINLINE inline V Log1p(V x) {
  const V sum = x + Splat(1), excess = sum - Splat(1);
  const V scale = hn::IfThenElse(excess == x, Splat(1), x / excess);
  return hn::IfThenElse(excess == Splat(0), x, Log(sum) * scale);
}

// Whole powers go to the library, which gives exact ones exactly.
HWY_NOINLINE inline V Pow(V x, V y) {
  if (AllWithin(x, 0, 1e30f) && AllWithin(y, -8, 8) && hn::AllFalse(kTag, y == hn::Round(y))) {
    return Exp(Log(x) * y);
  }
  return EachLane(x, y, [](float a, float b) { return powf(a, b); });
}

// Keeps GELU within 2e-7.
HWY_INLINE V NormalShare(V x) {
#if HWY_TARGET <= HWY_AVX3
  const V tail = NormalTailByTable(hn::Abs(x));
#else
  // The logarithm of the tail is nearly a parabola.
  const V distance = AtMost(hn::Abs(x), Splat(14));
  V sum = Splat(1.83483946e-5f);
#pragma GCC unroll 6
  for (const float c : {-4.92547285e-4f, 5.46646565e-3f, -0.0368137126f, -0.318149635f,
                        -0.797904198f, -0.693146807f}) {
    sum = hn::MulAdd(sum, distance, Splat(c));
  }
  const V tail = BoundedExp(sum);
#endif
  return hn::IfThenElse(x > Splat(0), Splat(1) - tail, tail);
}

// Abramowitz and Stegun's 7.1.26, whose error is absolute, and near zero the Taylor series.
HWY_INLINE V Erf(V x) {
  const V t = Splat(1) / hn::MulAdd(hn::Abs(x), Splat(0.3275911f), Splat(1));
  V sum = Splat(1.061405429f);
#pragma GCC unroll 4
  for (const float c : {-1.453152027f, 1.421413741f, -0.284496736f, 0.254829592f}) {
    sum = hn::MulAdd(sum, t, Splat(c));
  }
  const V square = x * x;
  const V far = hn::CopySign(hn::NegMulAdd(sum * t, BoundedExp(hn::Neg(square)), Splat(1)), x);
  const V near = x * hn::MulAdd(hn::MulAdd(square, Splat(0.11283792f), Splat(-0.37612639f)), square,
                                Splat(1.12837917f));
  return hn::IfThenElse(square < Splat(0.02f), near, far);
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
