// What is particular to x86: tile sizes, and the operations that Highway lacks or defines loosely.
#pragma once

namespace skiff::lite::cpu::SKIFF_ISA {

// Rows in a matrix tile of 1 to 4 vectors, to fit the registers, and the usual number of vectors.
#if HWY_TARGET <= HWY_AVX3
constexpr int kTileRows[] = {0, 8, 8, 8, 2};
constexpr int kTileVectors = 2;
#elif HWY_TARGET == HWY_AVX2
constexpr int kTileRows[] = {0, 8, 6, 4, 2};
constexpr int kTileVectors = 2;
#else
constexpr int kTileRows[] = {0, 8, 4, 3, 2};
constexpr int kTileVectors = 4;
#endif
constexpr bool kSavesCode = false, kLoadsAhead = false;  // See arm/traits.h.

// sum += a * b, in the sum's own register. Left to choose among the three forms of the instruction,
// GCC moves sums around and spills some.
HWY_INLINE void AddProduct(V& sum, V a, V b) {
#if defined(__FMA__)
  auto raw = sum.raw;
  asm("vfmadd231ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
  sum.raw = raw;
#else
  sum += a * b;
#endif
}

// The x86 instructions give their second operand if either is NaN.
HWY_INLINE V AtLeast(V x, V bound) { return hn::Max(bound, x); }
HWY_INLINE V AtMost(V x, V bound) { return hn::Min(bound, x); }

HWY_INLINE V Divide(V x, V y) { return x / y; }
HWY_INLINE V SquareRoot(V x) { return hn::Sqrt(x); }

}  // namespace skiff::lite::cpu::SKIFF_ISA
