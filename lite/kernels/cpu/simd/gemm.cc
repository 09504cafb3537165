// The matrix product behind every dense convolution. A tile's rows of `a` stay in the first cache
// while the panels of `b` stream past, and neither is ever repacked.
#include <array>

#include "lite/kernels/cpu/simd/tile.h"
#if HWY_TARGET <= HWY_AVX3
#include "lite/kernels/cpu/x86/pairs.h"
#endif

namespace skiff::lite::cpu::SKIFF_ISA {
namespace {

constexpr int kMostVectors = 4, kMostRows = 8;

// `groups` tiles side by side, starting at a panel's edge or lying within one panel.
struct Columns {
  int64_t begin, groups;
  int64_t last_lanes;  // In each tile's last vector.
};

template <int Rows, int Vectors>
HWY_INLINE void Accumulate(const Gemm& gemm, const float* const (&a)[Rows], const float* column,
                           int64_t ahead, V (&sums)[Rows * Vectors]) {
  const ptrdiff_t panel_step = gemm.b_rows * kPanel;
  const Gemm::Segment* segment = gemm.segments;
  for (const Gemm::Segment* last = segment + gemm.segment_count; segment != last; ++segment) {
    const float* b = column + segment->b * kPanel;
    ptrdiff_t i = segment->a;
    const auto step = [&](int k) SKIFF_INLINE {
      V weights[Vectors];
      Unroll<Vectors>([&](auto v) SKIFF_INLINE {
        weights[v] =
            Whole::Load(b + k * kPanel + v * kLanes / kPanel * panel_step + v * kLanes % kPanel);
      });
      Unroll<Rows>([&](auto r) SKIFF_INLINE {
        const V x = Splat(a[r][i + k]);
        Unroll<Vectors>([&](auto v)
                            SKIFF_INLINE { AddProduct(sums[r * Vectors + v], x, weights[v]); });
      });
    };
    const ptrdiff_t end = i + gemm.depth;
#if defined(__x86_64__)
    for (; Rows > 2 && ahead != 0 && i < end - 3; i += 4, b += 4 * kPanel) {
      __builtin_prefetch(b + ahead, 0, 2);
      __builtin_prefetch(b + ahead + gemm.also_ahead, 0, 2);
      if (gemm.fetches_twice) {
        __builtin_prefetch(b + ahead + 2 * kPanel, 0, 2);
        __builtin_prefetch(b + ahead + gemm.also_ahead + 2 * kPanel, 0, 2);
      }
      Unroll<4>(step);
    }
    for (; i < end - 3; i += 4, b += 4 * kPanel) Unroll<4>(step);
#else
    AddProductsByFours<Rows, Vectors>(a, i, gemm.depth >> 2, b, ahead, sums);
#endif
    for (; i < end; ++i, b += kPanel) step(0);
  }
}

// Computes tiles [tile, tile_end) down, from output row `row`, by columns.groups across.
template <int Rows, int Vectors>
void Tiles(const Gemm& gemm, const float* const* row_starts, int64_t row, int64_t tile,
           int64_t tile_end, const Columns& columns) {
  for (; tile < tile_end; ++tile, row += Rows, row_starts += Rows) {
    const int64_t ahead = tile < gemm.ahead_count ? gemm.ahead[tile] : 0;
    const float* a[Rows];
    Unroll<Rows>([&](auto r) SKIFF_INLINE { a[r] = row_starts[r]; });
    const int64_t end = columns.begin + columns.groups * Vectors * kLanes;
    for (int64_t column = columns.begin; column < end; column += Vectors * kLanes) {
      V sums[Rows * Vectors];
      Unroll<Vectors>([&](auto v) SKIFF_INLINE { sums[v] = Splat(0); });
      if (gemm.bias != nullptr) {
        ForTileVectors<Vectors>(columns.last_lanes, [&](int v, auto lanes) SKIFF_INLINE {
          sums[v] = lanes.Load(gemm.bias + column + v * kLanes);
        });
      }
      Unroll<Rows * Vectors>([&](auto i) SKIFF_INLINE { sums[i] = sums[i % Vectors]; });

      Accumulate<Rows, Vectors>(gemm, a, PanelColumn(gemm.b, gemm.b_rows, column), ahead, sums);

      if constexpr (!kSavesCode) {
        FinishTile<Rows, Vectors>(gemm, sums, row, column, columns.last_lanes);
      } else if (Vectors == kTileVectors && Rows > 2 && HWY_LIKELY(columns.last_lanes == kLanes)) {
        FinishTile<Rows, Vectors>(gemm, sums, row, column, kLanes);
      } else {
        V held[Rows * Vectors];
        Unroll<Rows * Vectors>([&](auto i) SKIFF_INLINE { held[i] = sums[i]; });
        FinishRows<Vectors>(gemm, held, Vectors, Rows, row, column, columns.last_lanes);
      }
    }
  }
}

#if HWY_TARGET <= HWY_AVX3
template <int Rows, int Eights>
void PairTiles(const Gemm& gemm, const float* const* row_starts, int64_t row, int64_t tile,
               int64_t tile_end, const Columns& columns) {
  constexpr int kVectors = (Eights + 1) / 2;
  for (; tile < tile_end; ++tile, row += Rows, row_starts += Rows) {
    const float* a[Rows];
    Unroll<Rows>([&](auto r) SKIFF_INLINE { a[r] = row_starts[r]; });
    V sums[Rows * kVectors];
    SumByPairs<Rows, Eights>(gemm, a, PanelColumn(gemm.b, gemm.b_rows, columns.begin), sums);
    if (gemm.bias != nullptr) {
      ForTileVectors<kVectors>(columns.last_lanes, [&](int v, auto lanes) SKIFF_INLINE {
        const V bias = lanes.Load(gemm.bias + columns.begin + v * kLanes);
        Unroll<Rows>([&](auto r) SKIFF_INLINE { sums[r * kVectors + v] += bias; });
      });
    }
    FinishTile<Rows, kVectors>(gemm, sums, row, columns.begin, columns.last_lanes);
  }
}

constexpr auto kPairTiles = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{PairTiles<I % kMostRows + 1, I / kMostRows + 1>...};
}(std::make_integer_sequence<int, 3 * kMostRows>());
#endif

using TileFunction = decltype(&Tiles<1, 1>);

template <int Rows, int Vectors>
constexpr TileFunction TilesIfTheyFit() {
  if constexpr (Rows <= kTileRows[Vectors]) return Tiles<Rows, Vectors>;
  return nullptr;
}

constexpr auto kTiles = []<int... I>(std::integer_sequence<int, I...>) {
  return std::array{TilesIfTheyFit<I % kMostRows + 1, I / kMostRows + 1>()...};
}(std::make_integer_sequence<int, kMostVectors * kMostRows>());

// Covers the rows with tiles of nearly equal heights: a last tile of one or two rows would wait on
// the latency of its few sums.
void CoverRows(const Gemm& gemm, const float* const* row_starts, int64_t row, int rows,
               const TileFunction* by_height, int tallest, const Columns& columns) {
  const int64_t first = row - gemm.row_begin;  // Past the first strip, too high for `ahead`.
  if (rows <= tallest) return by_height[rows - 1](gemm, row_starts, row, first, first + 1, columns);
  const int tiles = (rows + tallest - 1) / tallest;
  const int height = rows / tiles, taller = rows % tiles, done = taller * (height + 1);
  if (taller > 0) by_height[height](gemm, row_starts, row, first, first + taller, columns);
  by_height[height - 1](gemm, row_starts + done, row + done, first + taller, first + tiles,
                        columns);
}

void CoverColumns(const Gemm& gemm, const float* const* row_starts, int64_t row, int rows) {
  int64_t column = gemm.column_begin, last = gemm.column_end;
#if HWY_TARGET <= HWY_AVX3
  const int64_t narrow = last - std::max(column, (last - 1) & -32);
  // A whole spare vector does better in a tile of three.
  if (gemm.may_pair && narrow <= 24 && (last < 32 || narrow <= 8 || narrow > 16)) {
    CoverRows(gemm, row_starts, row, rows, &kPairTiles[(narrow - 1) / 8 * kMostRows], kMostRows,
              {last -= narrow, 1, (narrow - 1) % kLanes + 1});
  }
#endif
  const auto cover = [&](int64_t vectors, const Columns& columns) {
    CoverRows(gemm, row_starts, row, rows, &kTiles[(vectors - 1) * kMostRows], kTileRows[vectors],
              columns);
  };
  const auto cover_to = [&](int64_t end) {
    const int64_t vectors = (end - column + kLanes - 1) / kLanes;
    cover(vectors, {column, 1, end - column - (vectors - 1) * kLanes});
    column = end;
  };
  if (column % kPanel != 0 && column < last) cover_to(std::min(last, (column | (kPanel - 1)) + 1));

  const int vectors = rows <= 2 ? kMostVectors : kTileVectors;
  const int64_t width = vectors * kLanes, left = last - column;
  int64_t groups = rows <= 2 ? left / (kMostVectors * kLanes) : left / (kTileVectors * kLanes);
  // One vector left over joins the last tile, since alone it would be bound by its loads.
  const int64_t spare = left - groups * width;
  constexpr bool kEndsAtPanels = kTileVectors * kLanes % kPanel == 0;
  if (kEndsAtPanels && groups > 0 && spare > 0 && spare <= kLanes && vectors < kMostVectors) {
    --groups;
  }
  if (groups > 0) cover(vectors, {column, groups, kLanes});
  column += groups * width;
  if (column < last) cover_to(last);
}

}  // namespace

void RunGemm(const Gemm& gemm) {
  // A multiple of every tile height.
  constexpr int64_t kStrip = kTileRows[kTileVectors] == 5 ? 120 : 48;
  ForStrips<kStrip>(gemm, [&](const float* const* row_starts, int64_t row, int rows)
                              SKIFF_INLINE { CoverColumns(gemm, row_starts, row, rows); });
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
