// What is particular to x86 in the routines on bytes.
#pragma once

namespace skiff::lite::cpu::SKIFF_ISA {

// Rows in a matrix tile of 1 to 4 vectors, and the most vectors that a tile of full height has.
#if HWY_TARGET <= HWY_AVX3
constexpr int kByteTileRows[] = {0, 8, 8, 8, 6};
constexpr int kByteTileVectors = 4;
#else
constexpr int kByteTileRows[] = {0, 8, 4, 2, 2};
constexpr int kByteTileVectors = 2;
#endif

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
// Each lane adds the products of its four unsigned bytes in `levels` and signed ones in `weights`.
constexpr int kParts = 1;
HWY_INLINE void AddDot(I& sum, I levels, I weights) {
  auto raw = sum.raw;
#if defined(__AVX512VNNI__)
  asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(levels.raw), "v"(weights.raw));
#else
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(levels.raw), "x"(weights.raw));
#endif
  sum.raw = raw;
}
#else
// The product of bytes saturates its sums at 16 bits, so the even and the odd bytes are widened
// and go in turn.
constexpr int kParts = 2;
HWY_INLINE void AddDot(I& sum, I levels, I weights) {
  // Left to itself, GCC takes all the products first, and spills them.
  auto raw = sum.raw;
#if defined(__AVX2__)
  decltype(raw) products;
  asm("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0"
      : "+v"(raw), "=&v"(products)
      : "v"(levels.raw), "v"(weights.raw));
#else
  auto products = levels.raw;
  asm("pmaddwd %2, %1; paddd %1, %0" : "+x"(raw), "+x"(products) : "x"(weights.raw));
#endif
  sum.raw = raw;
}
#endif

constexpr int64_t kByteSpeedup = kParts == 1 ? 4 : 1;

// Hides where a sum came from. GCC would otherwise carry it through its loop twice, as two types.
HWY_INLINE void Pin(I& sum) {
  auto raw = sum.raw;
  asm volatile("" : "+v"(raw));
  sum.raw = raw;
}

// Sets byte `Slot` of each lane, which is zero, from consecutive bytes.
template <int Slot>
HWY_INLINE I WithBytes(I quads, const uint8_t* from) {
#if HWY_TARGET <= HWY_AVX3
  const __m512i order = (hn::Iota(kIntTag, 0) * hn::Set(kIntTag, 0x01010101)).raw;
  const __m512i bytes =
      _mm512_broadcast_i32x4(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
  return I{_mm512_mask_shuffle_epi8(quads.raw, 0x1111111111111111 << Slot, bytes, order)};
#else
  return quads | hn::ShiftLeft<8 * Slot>(hn::PromoteTo(kIntTag, hn::LoadU(kNarrowTag, from)));
#endif
}

HWY_INLINE B LookUpBytes(const uint8_t* table, B indices) {
#if HWY_TARGET <= HWY_AVX3
  // Each index picks a pair of entries, and its last bit picks one of them.
  const auto entries = [&](__m512i index) SKIFF_INLINE {
    const auto quarter = [&](int64_t i) SKIFF_INLINE { return _mm512_loadu_si512(table + 64 * i); };
    const __m512i pair = _mm512_srli_epi16(index, 1);
    const __m512i both =
        _mm512_mask_blend_epi16(_mm512_test_epi16_mask(index, _mm512_set1_epi16(128)),
                                _mm512_permutex2var_epi16(quarter(0), pair, quarter(1)),
                                _mm512_permutex2var_epi16(quarter(2), pair, quarter(3)));
    return _mm512_mask_srli_epi16(both, _mm512_test_epi16_mask(index, _mm512_set1_epi16(1)), both,
                                  8);
  };
  return B{
      _mm512_mask_blend_epi8(0xaaaaaaaaaaaaaaaa, entries(indices.raw),
                             _mm512_slli_epi16(entries(_mm512_srli_epi16(indices.raw, 8)), 8))};
#else
  // A shuffle reads an index's last four bits, and gives 0 if its first bit is set.
  B result = hn::Zero(kByteTag);
  for (int64_t i = 0; i < 16; ++i, indices -= hn::Set(kByteTag, 16)) {
    result |= hn::TableLookupBytesOr0(hn::LoadDup128(kByteTag, table + 16 * i),
                                      hn::SaturatedAdd(indices, hn::Set(kByteTag, 0x70)));
  }
  return result;
#endif
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
