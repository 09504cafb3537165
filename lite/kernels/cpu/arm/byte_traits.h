// What is particular to ARM in the routines on bytes.
#pragma once

namespace skiff::lite::cpu::SKIFF_ISA {

// Rows in a matrix tile by its vectors, and the most vectors that a tile of full height has.
#if defined(SKIFF_BY_MATRICES)
constexpr int kByteTileRows[] = {0, 8, 8, 4, 4, 4, 4};
constexpr int kByteTileVectors = 6;
constexpr int64_t kByteSpeedup = 8;
#elif defined(__ARM_FEATURE_DOTPROD)
constexpr int kByteTileRows[] = {0, 8, 8, 5, 5};
constexpr int kByteTileVectors = 4;
constexpr int64_t kByteSpeedup = 4;
#elif defined(__aarch64__)
constexpr int kByteTileRows[] = {0, 4, 4, 4, 4};
constexpr int kByteTileVectors = 4;
constexpr int64_t kByteSpeedup = 1;
#else
constexpr int kByteTileRows[] = {0, 4, 4, 1, 1};
constexpr int kByteTileVectors = 2;
constexpr int64_t kByteSpeedup = 1;
#endif

HWY_INLINE B LookUpBytes(const uint8_t* table, B indices) {
#if defined(__aarch64__)
  uint8x16_t result = vqtbl4q_u8(vld1q_u8_x4(table), indices.raw);
  for (int first = 64; first < 256; first += 64) {
    result =
        vqtbx4q_u8(result, vld1q_u8_x4(table + first), vsubq_u8(indices.raw, vdupq_n_u8(first)));
  }
  return B(result);
#else
  // Its lookups reach 32 entries for 8 indices, so that sixteen of them would be no faster.
  uint8_t bytes[kByteLanes];
  hn::StoreU(indices, kByteTag, bytes);
  for (uint8_t& byte : bytes) byte = table[byte];
  return hn::LoadU(kByteTag, bytes);
#endif
}

// Stores the low bytes of the first `count` lanes of some vectors.
template <int Vectors>
HWY_INLINE void StoreLowBytes(const I* row, uint8_t* to, ptrdiff_t count) {
  if constexpr (Vectors > 4) {
    StoreLowBytes<4>(row, to, kByteLanes);
    return StoreLowBytes<Vectors - 4>(row + 4, to + kByteLanes, count - kByteLanes);
  }
  const auto pair = [&](int v) SKIFF_INLINE {
    return vuzpq_u16(vreinterpretq_u16_s32(row[v].raw),
                     vreinterpretq_u16_s32(row[std::min(v + 1, Vectors - 1)].raw))
        .val[0];
  };
  uint8x8_t rest;
  if constexpr (Vectors > 2) {
    const uint8x16_t all =
        vuzpq_u8(vreinterpretq_u8_u16(pair(0)), vreinterpretq_u8_u16(pair(2))).val[0];
    if (Vectors == 4 && HWY_LIKELY(count == kByteLanes)) return vst1q_u8(to, all);
    vst1_u8(to, vget_low_u8(all));
    rest = vget_high_u8(all);
    to += 8;
    count -= 8;
  } else {
    rest = vmovn_u16(pair(0));
    if (Vectors == 2 && HWY_LIKELY(count == 8)) return vst1_u8(to, rest);
  }
  uint64_t bytes = vget_lane_u64(vreinterpret_u64_u8(rest), 0);
#pragma GCC unroll 1
  for (ptrdiff_t i = 0; i < count; ++i, bytes >>= 8) to[i] = static_cast<uint8_t>(bytes);
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
