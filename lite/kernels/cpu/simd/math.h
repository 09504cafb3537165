// Transcendental functions over the whole range of float, with infinities and NaN.
#pragma once

#include <cmath>

#include "lite/kernels/cpu/simd/vector.h"
// Highway's math needs highway.h first.
#include <hwy/contrib/math/math-inl.h>

namespace skiff::lite::cpu::SKIFF_ISA {

HWY_INLINE V KeepNaN(V x, V result) { return hn::IfThenElse(x == x, result, x); }

HWY_INLINE V Exp(V x) { return KeepNaN(x, hn::Exp(kTag, AtMost(x, Splat(100)))); }
HWY_INLINE V Sigmoid(V x) { return Splat(1) / (Splat(1) + Exp(hn::Neg(x))); }
HWY_INLINE V Tanh(V x) { return KeepNaN(x, hn::Tanh(kTag, x)); }

HWY_INLINE V Log(V x) {
  const V edge =
      hn::IfThenElse(x == Splat(0), Splat(-INFINITY), hn::IfThenElse(x < Splat(0), Splat(NAN), x));
  return hn::IfThenElse(hn::And(x > Splat(0), x < Splat(INFINITY)), hn::Log(kTag, x), edge);
}

// Abramowitz and Stegun's 7.1.26, whose error is absolute, and near zero the Taylor series.
HWY_INLINE V Erf(V x) {
  const V t = Splat(1) / hn::MulAdd(hn::Abs(x), Splat(0.3275911f), Splat(1));
  V sum = Splat(1.061405429f);
  for (const float c : {-1.453152027f, 1.421413741f, -0.284496736f, 0.254829592f}) {
    sum = hn::MulAdd(sum, t, Splat(c));
  }
  const V square = x * x;
  const V far = hn::CopySign(hn::NegMulAdd(sum * t, hn::Exp(kTag, hn::Neg(square)), Splat(1)), x);
  const V near = x * hn::MulAdd(hn::MulAdd(square, Splat(0.11283792f), Splat(-0.37612639f)), square,
                                Splat(1.12837917f));
  return hn::IfThenElse(square < Splat(0.02f), near, far);
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
