// What is particular to ARM: tile sizes, and the operations that Highway lacks or defines loosely.
#pragma once

namespace skiff::lite::cpu::SKIFF_ISA {

// Rows in a matrix tile of 1 to 4 vectors, to fit the registers, and the usual number of vectors.
constexpr int kTileRows[] = {0, 8, 8, 6, 5};
constexpr int kTileVectors = 4;
constexpr bool kMultipliesByLane = true;

HWY_INLINE void AddProduct(V& sum, V a, V b) { sum = hn::MulAdd(a, b, sum); }

// Highway's Max and Min would turn a NaN into the bound.
HWY_INLINE V AtLeast(V x, V bound) { return V(vmaxq_f32(x.raw, bound.raw)); }
HWY_INLINE V AtMost(V x, V bound) { return V(vminq_f32(x.raw, bound.raw)); }

}  // namespace skiff::lite::cpu::SKIFF_ISA
