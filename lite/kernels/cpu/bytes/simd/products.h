// What the routines that multiply bytes share.
#pragma once

#include "lite/kernels/cpu/bytes/simd/lanes.h"

#if defined(__x86_64__)
#include "lite/kernels/cpu/x86/byte_products.h"
#else
#include "lite/kernels/cpu/arm/byte_products.h"
#endif

namespace skiff::lite::cpu::SKIFF_ISA {

// Where a column starts among int8 panels of `rows` rows.
HWY_INLINE const int8_t* PanelColumn(const int8_t* panels, int64_t rows, int64_t column) {
  return panels + (column & -kBytePanel) * rows + (column & (kBytePanel - 1)) * kQuad;
}

// The sums of the columns that one Quads covers.
struct Sums {
  I vectors[kQuadVectors];

  HWY_INLINE void Add(const Quads& levels, const Quads& weights) {
    AddDots(vectors, levels, &weights);
  }
  // Makes up for what flipping the levels takes off their products with `weights`.
  HWY_INLINE void Unflip(const Quads& weights) {
    if constexpr (kFlipsLevels) {
      Unroll<kQuadVectors>([&](auto v) SKIFF_INLINE { vectors[v] = hn::Neg(vectors[v]); });
      Add(Gather<0>(nullptr, 0), weights);
      Unroll<kQuadVectors>([&](auto v) SKIFF_INLINE { vectors[v] = hn::Neg(vectors[v]); });
    }
  }
};

}  // namespace skiff::lite::cpu::SKIFF_ISA
