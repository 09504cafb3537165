// The matrix product in float16, between tensors of float32. A tile's rows are rounded once for all
// its columns. Each sum takes kRun products in float16 and then joins a total in float32.
#if defined(__aarch64__)  // The linter reads every source as x86.

#include <array>

#include "lite/kernels/cpu/simd/tile.h"

namespace skiff::lite::cpu::SKIFF_ISA {
namespace {

using H = uint16x8_t;  // The bits of eight halves.
constexpr int kHalfLanes = 8, kRows = 5, kMostVectors = HalfColumns::kTileColumns / kHalfLanes;
constexpr int kTotals = 2 * kMostVectors;  // Vectors of floats in a tile's row.
constexpr int64_t kRun = 64, kPiece = 32 * kRun;

// The elements of each row that are rounded at once, with room for a last vector.
constexpr int64_t kPieceStep = kPiece + 2 * kHalfLanes;
using Piece = uint16_t[kRows][kPieceStep];

HWY_INLINE void StoreHalves(V floats, uint16_t* to) {
  vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(floats.raw)));
}

// Rounds `count` elements of each row from element `first`, counting through the segments, and pads
// them with zeros.
void RoundRows(const Gemm& gemm, const float* const (&a)[kRows], int64_t first, int64_t count,
               Piece& piece) {
  const Gemm::Segment* segment = gemm.segments + first / gemm.depth;
  for (int64_t done = 0, skip = first % gemm.depth; done < count; ++segment, skip = 0) {
    const int64_t length = std::min(gemm.depth - skip, count - done), from = segment->a + skip;
    ForVectors(0, length, [&](int64_t i, auto lanes) SKIFF_INLINE {
      V floats[kRows];
      Unroll<kRows>([&](auto r) SKIFF_INLINE { floats[r] = lanes.Load(a[r] + from + i); });
      Unroll<kRows>([&](auto r) SKIFF_INLINE { StoreHalves(floats[r], piece[r] + done + i); });
    });
    done += length;
  }
  Unroll<kRows>([&](auto r) SKIFF_INLINE { vst1q_u16(piece[r] + count, vdupq_n_u16(0)); });
}

// Sets each row of `totals` to its row of `from` plus one run's scaled sums.
template <int Vectors>
HWY_NOINLINE void AddRun(const uint16_t* a, ptrdiff_t eights, const uint16_t* b,
                         ptrdiff_t panel_step, const float* scales, const V* from, int from_step,
                         V* totals) {
  H sums[kRows * Vectors];
  Unroll<kRows * Vectors>([&](auto i) SKIFF_INLINE { sums[i] = vdupq_n_u16(0); });
  const uint16_t* second = b + (Vectors > 2 ? panel_step : 0);
  Repeat(eights, [&]() SKIFF_INLINE {
    MultiplyByLanes<kRows, Vectors, kHalfLanes>(
        [&](int r) SKIFF_INLINE { return vld1q_u16(a + r * kPieceStep); }, [](H&) SKIFF_INLINE {},
        [&](auto k, auto v) SKIFF_INLINE {
          return LoadWeightsAt<H, 2 * (k * kPanel + v % 2 * kHalfLanes)>(v < 2 ? b : second);
        },
        [&]<int K>(int r, int v, Index<K>, H row, H weights) SKIFF_INLINE {
          H sum = sums[r * Vectors + v];
          asm volatile("fmla %0.8h, %1.8h, %2.h[%3]" : "+w"(sum) : "w"(weights), "x"(row), "i"(K));
          sums[r * Vectors + v] = sum;
        },
        [&]() SKIFF_INLINE {
          Pin(a += kHalfLanes);
          Pin(b += kHalfLanes * kPanel);
          if constexpr (Vectors > 2) Pin(second += kHalfLanes * kPanel);
        });
  });
  Unroll<2 * Vectors>([&](auto v) SKIFF_INLINE {
    const V scale = Whole::Load(scales + v * kLanes);
    V results[kRows];
    Unroll<kRows>([&](auto r) SKIFF_INLINE {
      const float16x8_t sum = vreinterpretq_f16_u16(sums[r * Vectors + v / 2]);
      const V wide(v % 2 == 0 ? vcvt_f32_f16(vget_low_f16(sum)) : vcvt_high_f32_f16(sum));
      results[r] = hn::MulAdd(wide, scale, from[r * from_step + v]);
    });
    Unroll<kRows>([&](auto r) SKIFF_INLINE { totals[r * kTotals + v] = results[r]; });
  });
}

void RunTiles(const Gemm& gemm, const float* const (&a)[kRows], int64_t row, int rows) {
  static constexpr std::array kAddRun{AddRun<1>, AddRun<2>, AddRun<3>, AddRun<4>};
  static constexpr std::array kFinish{FinishRows<1>, FinishRows<2>, FinishRows<3>, FinishRows<4>};
  const HalfColumns b = *gemm.halves;
  const int64_t depth = gemm.segment_count * gemm.depth;
  alignas(64) Piece piece;
  for (int64_t column = gemm.column_begin; column < gemm.column_end;
       column += HalfColumns::kTileColumns) {
    const int64_t width = std::min(gemm.column_end - column, HalfColumns::kTileColumns);
    V biases[kTotals], totals[kRows * kTotals];
    Unroll<kTotals>([&](auto v) SKIFF_INLINE { biases[v] = Splat(0); });
    if (gemm.bias != nullptr) {
      ForVectors(0, width, [&](int64_t i, auto lanes) SKIFF_INLINE {
        biases[i / kLanes] = lanes.Load(gemm.bias + column + i);
      });
    }
    for (int64_t k = 0; k < depth; k += kRun) {
      if (k % kPiece == 0 && (column == gemm.column_begin || depth > kPiece)) {
        RoundRows(gemm, a, k, std::min(depth - k, kPiece), piece);
      }
      kAddRun[(width - 1) / kHalfLanes](
          piece[0] + k % kPiece, std::min(b.rows - k, kRun) / kHalfLanes,
          b.weights + column * b.rows + k * kPanel, b.rows * kPanel, b.scales + column,
          k == 0 ? biases : totals, k == 0 ? 0 : kTotals, totals);
    }
    for (int64_t i = 0; i < width; i += kPanel) {
      const int64_t last = std::min(width - i, kPanel) - 1;
      kFinish[last / kLanes](gemm, totals + i / kLanes, kTotals, rows, row, column + i,
                             last % kLanes + 1);
    }
  }
}

void RunHalfGemm(const Gemm& gemm) {
  ForStrips<24 * kRows>(gemm, [&](const float* const* starts, int64_t row, int rows) SKIFF_INLINE {
    for (int first = 0; first < rows; first += kRows) {
      const float* a[kRows];  // The last tile repeats the last row.
      Unroll<kRows>([&](auto r) SKIFF_INLINE { a[r] = starts[std::min(first + r, rows - 1)]; });
      RunTiles(gemm, a, row + first, std::min(rows - first, kRows));
    }
  });
}

// Divides each column by a power of two, so that no run of it sums to over 0.9 in magnitude. A
// run's sum, with all its roundings, is then smaller than its largest input, and cannot overflow.
void RoundPanel(const float* panel, int64_t rows, uint16_t* halves, float* scales) {
  constexpr int kVectors = kPanel / kLanes;
  V most[kVectors], inverses[kVectors];
  Unroll<kVectors>([&](auto v) SKIFF_INLINE { most[v] = Splat(0x1p-100f); });
  for (int64_t first = 0; first < rows; first += kRun) {
    for (int v = 0; v < kVectors; ++v) {
      V sum = Splat(0);
      for (int64_t row = first; row < std::min(first + kRun, rows); ++row) {
        sum += hn::Abs(Whole::Load(panel + row * kPanel + v * kLanes));
      }
      most[v] = AtLeast(most[v], sum);
    }
  }
  const V exponent = Splat(__builtin_inff());
  for (int v = 0; v < kVectors; ++v) {
    const V scale = AtMost((most[v] * Splat(2 / 0.9f)) & exponent, Splat(0x1p126f));
    Whole::Store(scale, scales + v * kLanes);
    inverses[v] = Splat(1) / scale;
  }
  for (; rows > 0; --rows, panel += kPanel, halves += kPanel) {
    Unroll<kVectors>([&](auto v) SKIFF_INLINE {
      StoreHalves(Whole::Load(panel + v * kLanes) * inverses[v], halves + v * kLanes);
    });
  }
}

}  // namespace

extern const HalfRoutines kHalfRoutines;
constinit const HalfRoutines kHalfRoutines = {.gemm = RunHalfGemm, .round_panel = RoundPanel};

}  // namespace skiff::lite::cpu::SKIFF_ISA

#endif
