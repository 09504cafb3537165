// What the SIMD routines share. SKIFF_ISA names the instruction set of this compilation.
// Everything here must inline or stay in that namespace: the linker could otherwise hand a copy
// built for one instruction set to code that runs on another.
#pragma once

#include <hwy/highway.h>

#include <algorithm>
#include <utility>

#include "lite/kernels/cpu/routines.h"

#define SKIFF_INLINE __attribute__((always_inline))

namespace skiff::lite::cpu::SKIFF_ISA {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using V = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int64_t kLanes = hn::MaxLanes(kTag);
constexpr int64_t kPanel = 16;
static_assert(kLanes >= 4 && kPanel % kLanes == 0, "the compiler's flags chose no SIMD target");

// Calls body(0) to body(Count - 1) with compile-time indices, which keeps arrays in registers.
template <int Count, typename Body>
HWY_INLINE void Unroll(const Body& body) {
  [&]<int... I>(std::integer_sequence<int, I...>) SKIFF_INLINE {
    (body(std::integral_constant<int, I>()), ...);
  }(std::make_integer_sequence<int, Count>());
}

}  // namespace skiff::lite::cpu::SKIFF_ISA

#if defined(__x86_64__)
#include "lite/kernels/cpu/x86/traits.h"
#else
#include "lite/kernels/cpu/arm/traits.h"
#endif

namespace skiff::lite::cpu::SKIFF_ISA {

HWY_INLINE V Splat(float value) { return hn::Set(kTag, value); }
HWY_INLINE V Clamp(V x, V low, V high) { return AtMost(AtLeast(x, low), high); }
HWY_INLINE V HardSwish(V x, V scale, V shift) {
  return x * Clamp(hn::MulAdd(x, scale, shift), Splat(0), Splat(1));
}

// Loads and stores whole vectors.
struct Whole {
  static HWY_INLINE V Load(const float* from) { return hn::LoadU(kTag, from); }
  static HWY_INLINE void Store(V v, float* to) { hn::StoreU(v, kTag, to); }
  static HWY_INLINE V Or(V v, V) { return v; }
};

// Loads and stores only the first `count` lanes, from 1 to kLanes - 1. The rest load as zero.
struct Part {
  explicit HWY_INLINE Part(int64_t count) : count(count), mask(hn::FirstN(kTag, count)) {}

  HWY_INLINE V Or(V v, V other) const { return hn::IfThenElse(mask, v, other); }
#if HWY_MAX_BYTES > 16
  HWY_INLINE V Load(const float* from) const { return hn::MaskedLoad(mask, kTag, from); }
  HWY_INLINE void Store(V v, float* to) const {
    // AVX2's masked store takes a dozen cycles on AMD's cores, so the commonest count avoids it.
    if (kLanes == 8 && count == 4) return hn::StoreU(hn::LowerHalf(v), hn::Half<Tag>(), to);
    hn::BlendedStore(v, mask, kTag, to);
  }
#else
  // 128-bit instruction sets have no masked memory access.
  HWY_INLINE V Load(const float* from) const {
    const V first = hn::InterleaveLower(kTag, Splat(from[0]), Splat(from[count / 2]));
    return hn::IfThenElseZero(mask, hn::ConcatLowerLower(kTag, Splat(from[count - 1]), first));
  }
  HWY_INLINE void Store(V v, float* to) const {
    to[count - 1] = hn::GetLane(hn::Broadcast<2>(v));
    to[count / 2] = hn::GetLane(hn::Broadcast<1>(v));
    to[0] = hn::GetLane(v);
  }
#endif

  int64_t count;
  hn::Mask<Tag> mask;
};

// Calls body(position, lanes) on each vector of [begin, end), with `lanes` a Whole or a Part.
template <typename Body>
HWY_INLINE void ForVectors(int64_t begin, int64_t end, const Body& body) {
  for (; begin + kLanes <= end; begin += kLanes) body(begin, Whole());
  if (begin < end) body(begin, Part(end - begin));
}

// Either of them, as the count of elements left says.
struct WholeOrPart {
  HWY_INLINE V Load(const float* from) const {
    return HWY_LIKELY(left >= kLanes) ? Whole::Load(from) : Part(left).Load(from);
  }
  HWY_INLINE void Store(V v, float* to) const {
    HWY_LIKELY(left >= kLanes) ? Whole::Store(v, to) : Part(left).Store(v, to);
  }
  HWY_INLINE V Or(V v, V other) const {
    return HWY_LIKELY(left >= kLanes) ? v : Part(left).Or(v, other);
  }

  int64_t left;
};

// As ForVectors, for a long body with few loads, of which one copy is enough where size counts.
template <typename Body>
HWY_INLINE void ForVectorsInOneLoop(int64_t begin, int64_t end, const Body& body) {
  if constexpr (!kSavesCode) return ForVectors(begin, end, body);
  for (; begin < end; begin += kLanes) {
    int64_t left = end - begin;
    asm("" : "+r"(left));  // Or the compiler peels the last round off.
    body(begin, WholeOrPart{left});
  }
}

// Where a column starts among panels of `rows` rows.
HWY_INLINE const float* PanelColumn(const float* panels, int64_t rows, int64_t column) {
  return panels + (column & -kPanel) * rows + (column & (kPanel - 1));
}

// Calls body(starts, row, rows) on strips of a product's rows, with where each starts in `a`.
template <int64_t Strip>
HWY_INLINE void ForStrips(const auto& gemm, const auto& body) {
  decltype(gemm.a) row_starts[2 * Strip];
  int64_t x = gemm.row_begin, line_start = 0;
  if (x >= gemm.line) {
    line_start = x / gemm.line * gemm.a_line_step;
    x %= gemm.line;
  }
  for (int64_t row = gemm.row_begin; row < gemm.row_end;) {
    const int rows = static_cast<int>(gemm.row_end - row < 2 * Strip ? gemm.row_end - row : Strip);
    for (int64_t r = 0; r < rows;) {
      const int64_t run = std::min(rows - r, gemm.line - x), step = gemm.a_step;
      const auto* start = gemm.a + line_start + x * step;
#pragma GCC unroll 4
      for (const int64_t end = r + run; r < end; ++r, start += step) row_starts[r] = start;
      x += run;
      if (x == gemm.line) {
        x = 0;
        line_start += gemm.a_line_step;
      }
    }
    body(row_starts, row, rows);
    row += rows;
  }
}

// Finish's steps after the addend.
template <int Count>
HWY_INLINE void Activate(const Finish& finish, V (&results)[Count]) {
  if (finish.at_least) {
    const V low = Splat(finish.low);
    Unroll<Count>([&](auto i) SKIFF_INLINE { results[i] = AtLeast(results[i], low); });
  }
  if (finish.at_most) {
    const V high = Splat(finish.high);
    Unroll<Count>([&](auto i) SKIFF_INLINE { results[i] = AtMost(results[i], high); });
  }
  if (finish.hard_swish) {
    const V scale = Splat(finish.gate_scale), shift = Splat(finish.gate_shift);
    Unroll<Count>([&](auto i) SKIFF_INLINE { results[i] = HardSwish(results[i], scale, shift); });
  }
  if (finish.affine) {
    const V scale = Splat(finish.scale), shift = Splat(finish.shift);
    Unroll<Count>([&](auto i) SKIFF_INLINE { results[i] = hn::MulAdd(results[i], scale, shift); });
  }
}

void RunGemm(const Gemm& gemm);
void RunDepthwise(const Sliding& block, const float* weights, const float* bias,
                  const Finish& finish);
void RunPool(const Sliding& block, bool max, bool count_pads);
void WinogradInput(const WinogradTiles& tiles, const float* image, const float* zeros);
void WinogradWeights(int row, const float* const* taps, int64_t depth, float* out,
                     int64_t point_step);
void WinogradOutput(const WinogradTiles& tiles, const float* bias, const Finish& finish,
                    float* image);
void Map(Function function, float p, float q, const Rows& a, const Rows& b, float* out,
         int64_t out_step, int64_t rows, int64_t columns);
void FoldColumns(Fold fold, const Rows& in, int64_t rows, int64_t columns, float scale, float* out);
void FoldRows(Fold fold, const Rows& in, int64_t rows, int64_t columns, float scale, float* out);
void Spread(const float* in, int64_t rows, int64_t columns, bool by_rows, const float* centres,
            float scale, float* out);
void Standardize(const Standardizing& block);
void RunSoftmax(const float* in, float* out, int64_t count, int64_t length, int64_t step, bool log);
void RunLstm(const float* gates, int64_t units, float* c, float* h);
void RunTranspose(const Rows& in, float* out, int64_t out_step, int64_t rows, int64_t columns);
void Interpolate(const float* in, const int32_t* low, const int32_t* high, const float* weight,
                 int64_t count, int64_t width, float* out);
void SampleLinearly(const float* image, int64_t height, int64_t width, int64_t channels, bool edge,
                    const float* points, int64_t count, float* out);
bool OverlapsAny(const float* box, const float* others, int64_t step, int64_t count,
                 float size_offset, float limit);

}  // namespace skiff::lite::cpu::SKIFF_ISA
