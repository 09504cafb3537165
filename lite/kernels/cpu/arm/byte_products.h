// How ARM multiplies levels by weights: by pairs of bytes, by dot products, or by small matrices.
// The first two multiply only signed bytes, so they flip the levels. That takes a multiple of each
// weight off its sum, and the sum starts higher by as much.
#pragma once

namespace skiff::lite::cpu::SKIFF_ISA {

// Four bytes for each of eight columns, as AddDots takes them.
constexpr int kQuadVectors = 2;
struct Quads {
  int8x16_t parts[2];
};

HWY_INLINE int8x16_t Flipped(uint8x16_t levels, uint8_t bits = 0x80) {
  return vreinterpretq_s8_u8(veorq_u8(levels, vdupq_n_u8(bits)));
}

#if defined(__ARM_FEATURE_DOTPROD)
constexpr bool kPairsDepthwiseRows = true;

// Each part has the quads of four columns. A level is flipped to level - 128.
HWY_INLINE Quads FromPairs(uint8x16_t first, uint8x16_t second) {
  const int16x8_t a = vreinterpretq_s16_s8(Flipped(first)),
                  b = vreinterpretq_s16_s8(Flipped(second));
  return {vreinterpretq_s8_s16(vzip1q_s16(a, b)), vreinterpretq_s8_s16(vzip2q_s16(a, b))};
}

HWY_INLINE Quads AsWeights(const I (&quads)[2]) {
  return {vreinterpretq_s8_s32(quads[0].raw), vreinterpretq_s8_s32(quads[1].raw)};
}
HWY_INLINE Quads LoadWeights(const int8_t* from) { return {vld1q_s8(from), vld1q_s8(from + 16)}; }

HWY_INLINE Quads RepeatLevels(const uint8_t* from) {
  const int8x16_t levels = Flipped(hn::BitCast(kByteTag, RepeatQuad(from)).raw);
  return {levels, levels};
}

// For `Count` Quads of weights side by side.
template <int Count = 1>
HWY_INLINE void AddDots(I* sums, const Quads& levels, const Quads* weights) {
  Unroll<2 * Count>([&](auto v) SKIFF_INLINE {
    sums[v].raw = vdotq_s32(sums[v].raw, levels.parts[v % 2], weights[v / 2].parts[v % 2]);
  });
}
#else
constexpr bool kPairsDepthwiseRows = false;  // Its gathers are cheap, and its registers all taken.

// One part has the first two bytes of each quad, and the other the last two. Two products share 16
// bits before they are widened, and (-128)^2 twice would not fit. So levels are flipped to
// level - 128 in the first part and to 127 - level in the second, whose product is subtracted.
HWY_INLINE Quads FromPairs(uint8x16_t first, uint8x16_t second) {
  return {Flipped(first), Flipped(second, 0x7f)};
}

HWY_INLINE Quads AsQuads(int16x8x2_t pairs) {
  return {vreinterpretq_s8_s16(pairs.val[0]), vreinterpretq_s8_s16(pairs.val[1])};
}
HWY_INLINE Quads AsWeights(const I (&quads)[2]) {
  return AsQuads(
      vuzpq_s16(vreinterpretq_s16_s32(quads[0].raw), vreinterpretq_s16_s32(quads[1].raw)));
}
HWY_INLINE Quads LoadWeights(const int8_t* from) {
  return AsQuads(vld2q_s16(reinterpret_cast<const int16_t*>(from)));
}

#if defined(__aarch64__)
HWY_INLINE Quads RepeatLevels(const uint8_t* from) {
  const uint16x8x2_t pairs = vld2q_dup_u16(reinterpret_cast<const uint16_t*>(from));
  return FromPairs(vreinterpretq_u8_u16(pairs.val[0]), vreinterpretq_u8_u16(pairs.val[1]));
}

// These take the first four columns, or the last four.
HWY_INLINE int16x8_t Multiply(int8x16_t a, int8x16_t b, int half) {
  return half == 0 ? vmull_s8(vget_low_s8(a), vget_low_s8(b)) : vmull_high_s8(a, b);
}
HWY_INLINE int16x8_t SubtractProduct(int16x8_t from, int8x16_t a, int8x16_t b, int half) {
  return half == 0 ? vmlsl_s8(from, vget_low_s8(a), vget_low_s8(b)) : vmlsl_high_s8(from, a, b);
}
#else
// All eight columns have the same levels, so half a register holds each part.
struct RepeatedLevels {
  int8x8_t parts[2];
};
HWY_INLINE RepeatedLevels RepeatLevels(const uint8_t* from) {
  const int16x4x2_t pairs = vld2_dup_s16(reinterpret_cast<const int16_t*>(from));
  return {veor_s8(vreinterpret_s8_s16(pairs.val[0]), vdup_n_s8(-0x80)),
          veor_s8(vreinterpret_s8_s16(pairs.val[1]), vdup_n_s8(0x7f))};
}

HWY_INLINE int8x8_t HalfOf(int8x8_t v, int) { return v; }
HWY_INLINE int8x8_t HalfOf(int8x16_t v, int half) {
  return half == 0 ? vget_low_s8(v) : vget_high_s8(v);
}
HWY_INLINE int16x8_t Multiply(auto a, int8x16_t b, int half) {
  return vmull_s8(HalfOf(a, half), HalfOf(b, half));
}
HWY_INLINE int16x8_t SubtractProduct(int16x8_t from, auto a, int8x16_t b, int half) {
  return vmlsl_s8(from, HalfOf(a, half), HalfOf(b, half));
}
#endif

// For `Count` Quads of weights side by side, a step at a time, so that no result is needed at once.
template <int Count = 1>
HWY_INLINE void AddDots(I* sums, const auto& levels, const Quads* weights) {
  int16x8_t products[2 * Count];
  Unroll<2 * Count>([&](auto v) SKIFF_INLINE {
    products[v] = Multiply(levels.parts[0], weights[v / 2].parts[0], v % 2);
    if constexpr (Count > 1) Pin(products[v]);
  });
  Unroll<2 * Count>([&](auto v) SKIFF_INLINE {
    products[v] = SubtractProduct(products[v], levels.parts[1], weights[v / 2].parts[1], v % 2);
    if constexpr (Count > 1) Pin(products[v]);
  });
  Unroll<2 * Count>([&](auto v) SKIFF_INLINE {
    sums[v].raw = vpadalq_s16(sums[v].raw, products[v]);
    if constexpr (Count > 1) Pin(sums[v]);
  });
}
#endif

// The first `Rows` bytes of each quad, from as many rows of eight channels. The others are zero.
template <int Rows>
HWY_INLINE Quads Gather(const uint8_t* top, int64_t step) {
  const auto pairs = [&](int first) SKIFF_INLINE {
    const auto row = [&](int r) SKIFF_INLINE {
      return r < Rows ? vld1_u8(top + r * static_cast<ptrdiff_t>(step)) : vdup_n_u8(0);
    };
#if defined(__aarch64__)
    const uint8x8_t none = vdup_n_u8(0);
    return vzip1q_u8(vcombine_u8(row(first), none), vcombine_u8(row(first + 1), none));
#else
    const uint8x8x2_t both = vzip_u8(row(first), row(first + 1));
    return vcombine_u8(both.val[0], both.val[1]);
#endif
  };
  return FromPairs(pairs(0), pairs(2));
}

// Loads and stores the first `count` columns of one Quads.
struct QuadColumns {
  static constexpr ptrdiff_t kAll = kQuadVectors * kLanes;

  HWY_INLINE V Load(const void* from, int v) const {
    const auto* const floats = static_cast<const float*>(from) + v * kLanes;
    return HWY_LIKELY(count == kAll) ? Whole::Load(floats) : LoadFew(floats, count - v * kLanes);
  }
  // Of rows that are `step` apart.
  template <typename Vector, int Count>
  HWY_INLINE void Store(const Vector (&rows)[Count], auto* to, int64_t step) const {
    const auto each = [&](ptrdiff_t lanes) SKIFF_INLINE {
      Unroll<Count / 2>([&](auto r) SKIFF_INLINE { StoreRow(rows + 2 * r, to + r * step, lanes); });
    };
    if (HWY_LIKELY(count == kAll)) return each(kAll);
    each(count);
  }

  static HWY_INLINE void StoreRow(const V* row, float* to, ptrdiff_t count) {
    if (count == kAll) {
      return Unroll<2>([&](auto v) SKIFF_INLINE { Whole::Store(row[v], to + v * kLanes); });
    }
    float32x4_t low = row[0].raw, high = row[1].raw;
#pragma GCC unroll 1
    for (ptrdiff_t i = 0; i < count; ++i) {
      to[i] = vgetq_lane_f32(low, 0);
      low = vextq_f32(low, high, 1);
      high = vextq_f32(high, high, 1);
    }
  }
  static HWY_INLINE void StoreRow(const I* row, uint8_t* to, ptrdiff_t count) {
    StoreLowBytes<2>(row, to, count);
  }

  static HWY_NOINLINE V LoadFew(const float* from, ptrdiff_t lanes) {
    return lanes <= 0 ? Splat(0) : lanes < kLanes ? Part(lanes).Load(from) : Whole::Load(from);
  }

  ptrdiff_t count;
};

HWY_INLINE void ForQuadColumns(int64_t begin, int64_t end, const auto& body) {
  for (; begin < end; begin += QuadColumns::kAll) {
    body(begin, QuadColumns{std::min<ptrdiff_t>(end - begin, QuadColumns::kAll)});
  }
}

// Each lane of `sum` adds those of its four levels that have a 1 in `ones`.
HWY_INLINE void AddLevels(I& sum, I levels, I ones) {
  const uint8x16_t kept =
      vmulq_u8(vreinterpretq_u8_s32(levels.raw), vreinterpretq_u8_s32(ones.raw));
  sum.raw = vreinterpretq_s32_u32(vpadalq_u16(vreinterpretq_u32_s32(sum.raw), vpaddlq_u8(kept)));
}

#if defined(SKIFF_BY_MATRICES)
constexpr bool kFlipsLevels = false;
constexpr int kByteRowUnit = 2;
constexpr int64_t kBytePanel = kMatrixSide;

// An instruction's sums are two rows by two columns. This changes a tile to that form, and back.
template <int Rows, int Vectors>
HWY_INLINE void RegroupSums(I (&sums)[Rows * Vectors]) {
  Unroll<Rows / 2 * Vectors>([&](auto i) SKIFF_INLINE {
    I* const top = &sums[i / Vectors * 2 * Vectors + i % Vectors];
    const I left = hn::ConcatLowerLower(kIntTag, top[Vectors], top[0]);
    top[Vectors] = hn::ConcatUpperUpper(kIntTag, top[Vectors], top[0]);
    top[0] = left;
  });
}

template <int Rows, int Vectors>
HWY_INLINE void AddSegment(const uint8_t* const (&a)[Rows], ptrdiff_t i, ptrdiff_t end,
                           const int8_t* b, ptrdiff_t panel_step, ptrdiff_t ahead,
                           I (&sums)[Rows * Vectors]) {
  constexpr int kSquare = kMatrixSide * kMatrixSide;
  Repeat((end - i) >> 3, [&]() SKIFF_INLINE {
    MultiplyByLanes<Rows / 2, 2 * Vectors, 1>(
        [&](int r) SKIFF_INLINE {
          return B(vcombine_u8(vld1_u8(a[2 * r] + i), vld1_u8(a[2 * r + 1] + i)));
        },
        [](B&) SKIFF_INLINE {},
        [&](auto, auto v) SKIFF_INLINE {
          return I(LoadWeightsAt<int32x4_t, v % 4 * kByteLanes>(b + v / 4 * panel_step));
        },
        [&](int r, int v, auto, B rows, I weights) SKIFF_INLINE {
          I& sum = sums[(2 * r + v % 2) * Vectors + v / 2];
          auto raw = sum.raw;
          asm volatile("usmmla %0.4s, %1.16b, %2.16b"
                       : "+w"(raw)
                       : "w"(rows.raw), "w"(weights.raw));
          sum.raw = raw;
        },
        [&]() SKIFF_INLINE {
          Prefetch(b, ahead);
          i += kMatrixSide;
          b += kSquare;
        });
  });
}
#else
constexpr bool kFlipsLevels = true;
constexpr int kByteRowUnit = 1;
constexpr int64_t kBytePanel = kPanel;

template <int Rows, int Vectors>
HWY_INLINE void RegroupSums(I (&)[Rows * Vectors]) {}

// Adds the products of a[r][i] to a[r][end - 1], read in whole quads, to a tile.
template <int Rows, int Vectors>
HWY_INLINE void AddSegment(const uint8_t* const (&a)[Rows], ptrdiff_t i, ptrdiff_t end,
                           const int8_t* b, ptrdiff_t, ptrdiff_t ahead, I (&sums)[Rows * Vectors]) {
  constexpr int kStep = kQuad * kPanel;
#if defined(__ARM_FEATURE_DOTPROD)
  Repeat((end - i + kQuad - 1) >> 4, [&]() SKIFF_INLINE {
    MultiplyByLanes<Rows, Vectors, 4>(
        [&](int r) SKIFF_INLINE { return hn::LoadU(kByteTag, a[r] + i); },
        [](B& row) SKIFF_INLINE { Pin(row ^= hn::Set(kByteTag, 0x80)); },
        [&](auto quad, auto v)
            SKIFF_INLINE { return I(LoadWeightsAt<int32x4_t, quad * kStep + v * kByteLanes>(b)); },
        [&]<int Q>(int r, int v, Index<Q>, B row, I weights) SKIFF_INLINE {
          auto sum = sums[r * Vectors + v].raw;
          asm volatile("sdot %0.4s, %1.16b, %2.4b[%3]"
                       : "+w"(sum)
                       : "w"(weights.raw), "w"(row.raw), "i"(Q));
          sums[r * Vectors + v].raw = sum;
        },
        [&]() SKIFF_INLINE {
          Prefetch(b, ahead);
          Pin(i += kByteLanes);
          Pin(b += 4 * kStep);
        });
  });
#endif
#pragma GCC unroll 1
  for (; i < end; i += kQuad, b += kStep) {
    if constexpr (kByteSpeedup == 1) Prefetch(b, ahead);
    Quads weights[Vectors / 2];
    Unroll<Vectors / 2>([&](auto p) SKIFF_INLINE { weights[p] = LoadWeights(b + p * kStep / 2); });
    auto next = RepeatLevels(a[0] + i);
    Unroll<Rows>([&](auto r) SKIFF_INLINE {
      const auto levels = next;
      if constexpr (r + 1 < Rows) next = RepeatLevels(a[r + 1] + i);
      AddDots<Vectors / 2>(&sums[r * Vectors], levels, weights);
    });
  }
}
#endif

}  // namespace skiff::lite::cpu::SKIFF_ISA
