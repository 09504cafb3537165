// The three transforms of Winograd's F(4x4, 3x3), at the points 0, 1, -1, 2, -2 and infinity.
#include "lite/kernels/cpu/simd/vector.h"

namespace skiff::lite::cpu::SKIFF_ISA {
namespace {

constexpr int kSide = WinogradTiles::kSide, kInputSide = WinogradTiles::kInputSide;

template <typename Get, typename Put>
HWY_INLINE void TransformInput(const Get& get, const Put& put) {
  const V d0 = get(0), d1 = get(1), d2 = get(2), d3 = get(3), d4 = get(4), d5 = get(5);
  const V two = Splat(2), four = Splat(4);
  const V even_one = hn::NegMulAdd(four, d2, d4), odd_one = hn::NegMulAdd(four, d1, d3);
  const V even_two = d4 - d2, odd_two = d3 - d1;
  put(0, hn::MulAdd(four, d0 - d2, even_two));
  put(1, even_one + odd_one);
  put(2, even_one - odd_one);
  put(3, hn::MulAdd(two, odd_two, even_two));
  put(4, hn::NegMulAdd(two, odd_two, even_two));
  put(5, hn::NegMulAdd(four, odd_two, d5 - d3));
}

// Each point's constant factor (1/4, -1/6, -1/6, 1/24, 1/24, 1) is left out of the weights, where
// it would be paid most often, and applied to the products in TransformOutput.
template <int Point>
HWY_INLINE V WeightAt(V g0, V g1, V g2) {
  if constexpr (Point == 0) return g0;
  if constexpr (Point == 1) return (g0 + g2) + g1;
  if constexpr (Point == 2) return (g0 + g2) - g1;
  if constexpr (Point == 3) return hn::MulAdd(Splat(2), g1, hn::MulAdd(Splat(4), g2, g0));
  if constexpr (Point == 4) return hn::NegMulAdd(Splat(2), g1, hn::MulAdd(Splat(4), g2, g0));
  return g2;
}

template <typename Get, typename Put>
HWY_INLINE void TransformOutput(const Get& get, const Put& put) {
  const V m1 = get(1), m2 = get(2), m3 = get(3), m4 = get(4);
  const V even_one = (m1 + m2) * Splat(-1.0f / 6), odd_one = (m1 - m2) * Splat(-1.0f / 6);
  const V even_two = m3 + m4, odd_two = m3 - m4;
  put(0, hn::MulAdd(Splat(0.25f), get(0), hn::MulAdd(Splat(1.0f / 24), even_two, even_one)));
  put(1, hn::MulAdd(Splat(1.0f / 12), odd_two, odd_one));
  put(2, hn::MulAdd(Splat(1.0f / 6), even_two, even_one));
  put(3, hn::MulAdd(Splat(1.0f / 3), odd_two, odd_one) + get(5));
}

template <int Row>
void WeightRow(const float* panel, int64_t tap_step, int64_t depth, int64_t columns, float* out,
               int64_t point_step) {
  for (int64_t k = 0; k < depth * kPanel; k += kPanel) {
    Unroll<kPanel / kLanes>([&](auto v) SKIFF_INLINE {
      if (v > 0 && v * kLanes >= columns) return;
      V g[3];
      Unroll<3>([&](auto kx) SKIFF_INLINE {
        const float* top = panel + k + v * kLanes + kx * tap_step;
        g[kx] = WeightAt<Row>(Whole::Load(top), Whole::Load(top + 3 * tap_step), Whole::Load(top + 6 * tap_step));
      });
      Unroll<kInputSide>([&]<int Point>(std::integral_constant<int, Point>) SKIFF_INLINE {
        Whole::Store(WeightAt<Point>(g[0], g[1], g[2]), out + k + v * kLanes + Point * point_step);
      });
    });
  }
}

}  // namespace

void WinogradInput(const WinogradTiles& tiles, const float* image, const float* zeros) {
  const int64_t point_step = tiles.point_step;
  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
    const int64_t top = tiles.y.Source(tile / tiles.per_row * kSide, 0);
    const int64_t left = tiles.x.Source(tile % tiles.per_row * kSide, 0);
    const float* pixels[kInputSide][kInputSide];
    for (int64_t y = top; y < top + kInputSide; ++y) {
      for (int64_t x = left; x < left + kInputSide; ++x) {
        const bool inside = y >= 0 && y < tiles.y.in && x >= 0 && x < tiles.x.in;
        pixels[x - left][y - top] = inside ? image + (y * tiles.x.in + x) * tiles.channels + tiles.channel_begin : zeros;
      }
    }
    float* points = tiles.points + (tile - tiles.begin) * tiles.tile_step;
    ForVectors(0, tiles.channel_end - tiles.channel_begin, [&](int64_t channel, auto lanes) SKIFF_INLINE {
      V half[kInputSide][kInputSide];
      for (int x = 0; x < kInputSide; ++x) {
        TransformInput([&](int y) SKIFF_INLINE { return lanes.Load(pixels[x][y] + channel); },
                       [&](int y, V value) SKIFF_INLINE { half[y][x] = value; });
      }
      float* out = points + channel;
      for (const V(&row)[kInputSide] : half) {
        TransformInput([&](int x) SKIFF_INLINE { return row[x]; },
                       [&](int x, V value) SKIFF_INLINE { Whole::Store(value, out + x * point_step); });
        out += kInputSide * point_step;
      }
    });
  }
}

void WinogradWeights(int row, const float* panel, int64_t tap_step, int64_t depth, int64_t columns,
                     float* out, int64_t point_step) {
  static constexpr decltype(&WeightRow<0>) kRows[] = {WeightRow<0>, WeightRow<1>, WeightRow<2>,
                                                      WeightRow<3>, WeightRow<4>, WeightRow<5>};
  kRows[row](panel, tap_step, depth, columns, out, point_step);
}

void WinogradOutput(const WinogradTiles& tiles, const float* bias, const Finish& finish, float* image) {
  const int64_t point_step = tiles.point_step, channels = tiles.channels;
  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
    const int64_t top = tile / tiles.per_row * kSide, left = tile % tiles.per_row * kSide;
    const int64_t height = std::min<int64_t>(kSide, tiles.y.out - top), width = tiles.x.out - left;
    const float* points = tiles.points + (tile - tiles.begin) * tiles.tile_step - tiles.channel_begin;
    ForVectors(tiles.channel_begin, tiles.channel_end, [&](int64_t channel, auto lanes) SKIFF_INLINE {
      V half[kSide][kInputSide];
      for (int x = 0; x < kInputSide; ++x) {
        const float* column = points + channel + x * point_step;
        TransformOutput([&](int y) SKIFF_INLINE { return Whole::Load(column + y * kInputSide * point_step); },
                        [&](int y, V value) SKIFF_INLINE { half[y][x] = value; });
      }
      const V start = bias != nullptr ? lanes.Load(bias + channel) : Splat(0);
      for (int64_t y = 0; y < height; ++y) {
        const int64_t first = ((top + y) * tiles.x.out + left) * channels + channel;
        V row[kSide];
        TransformOutput([&](int x) SKIFF_INLINE { return half[y][x]; },
                        [&](int x, V value) SKIFF_INLINE { row[x] = value + start; });
        Unroll<kSide>([&](auto x) SKIFF_INLINE {
          if (finish.addend != nullptr && x < width) row[x] += lanes.Load(finish.addend + first + x * channels);
        });
        Activate(finish, row);
        Unroll<kSide>([&](auto x) SKIFF_INLINE {
          if (x < width) lanes.Store(row[x], image + first + x * channels);
        });
      }
    });
  }
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
