// The three transforms of Winograd's F(4x4, 3x3), at the points 0, +-A, +-B and infinity. With
// A * B = 1 the rounding error is a fraction of what the usual 1 and 2 give, at the same cost.
#include <numbers>

#include "lite/kernels/cpu/simd/vector.h"

namespace skiff::lite::cpu::SKIFF_ISA {
namespace {

constexpr int kSide = WinogradTiles::kSide, kInputSide = WinogradTiles::kInputSide;

constexpr float kB = std::numbers::sqrt2_v<float>, kA = kB / 2;

template <typename Get, typename Put>
HWY_INLINE void TransformInput(const Get& get, const Put& put) {
  const V d0 = get(0), d1 = get(1), d2 = get(2), d3 = get(3), d4 = get(4), d5 = get(5);
  const V even_a = hn::NegMulAdd(Splat(2), d2, d4), odd_a = hn::NegMulAdd(Splat(2), d1, d3);
  const V even_b = hn::NegMulAdd(Splat(0.5f), d2, d4), odd_b = hn::NegMulAdd(Splat(0.5f), d1, d3);
  put(0, hn::NegMulAdd(Splat(2.5f), d2, d0 + d4));
  put(1, hn::MulAdd(Splat(kA), odd_a, even_a));
  put(2, hn::NegMulAdd(Splat(kA), odd_a, even_a));
  put(3, hn::MulAdd(Splat(kB), odd_b, even_b));
  put(4, hn::NegMulAdd(Splat(kB), odd_b, even_b));
  put(5, hn::NegMulAdd(Splat(2.5f), d3, d1 + d5));
}

// The kernel as a polynomial, at a point. Each point's constant factor (-2/3 at A, 1/6 at B) is
// left out here, where it would be paid most often, and applied in TransformOutput.
template <int Point>
HWY_INLINE V WeightAt(V g0, V g1, V g2) {
  if constexpr (Point == 0) return g0;
  if constexpr (Point == 5) return g2;
  const V even = hn::MulAdd(Splat(Point < 3 ? 0.5f : 2), g2, g0), at = Splat(Point < 3 ? kA : kB);
  return Point % 2 == 1 ? hn::MulAdd(at, g1, even) : hn::NegMulAdd(at, g1, even);
}

template <typename Get, typename Put>
HWY_INLINE void TransformOutput(const Get& get, const Put& put) {
  const V m1 = get(1), m2 = get(2), m3 = get(3), m4 = get(4);
  const V even_a = (m1 + m2) * Splat(-1.0f / 3), odd_a = (m1 - m2) * Splat(-kA / 3);
  const V even_b = m3 + m4, odd_b = m3 - m4;
  put(0, hn::MulAdd(Splat(1.0f / 6), even_b, even_a + even_a) + get(0));
  put(1, hn::MulAdd(Splat(kB / 6), odd_b, odd_a + odd_a));
  put(2, hn::MulAdd(Splat(1.0f / 3), even_b, even_a));
  put(3, hn::MulAdd(Splat(kB / 3), odd_b, odd_a) + get(5));
}

template <int Row>
void WeightRow(const float* panel, int64_t tap_step, int64_t depth, float* out,
               int64_t point_step) {
  constexpr int kVectors = kPanel / kLanes;
  for (; depth > 0; --depth, panel += kPanel, out += kPanel) {
    // Each cache line is read whole before the next: the nine taps often share one cache set.
    V g[kVectors][3];
    Unroll<3 * kVectors>([&](auto i) SKIFF_INLINE {
      const float* top = panel + i / kVectors * tap_step + i % kVectors * kLanes;
      g[i % kVectors][i / kVectors] = WeightAt<Row>(
          Whole::Load(top), Whole::Load(top + 3 * tap_step), Whole::Load(top + 6 * tap_step));
    });
    Unroll<kInputSide * kVectors>([&]<int I>(std::integral_constant<int, I>) SKIFF_INLINE {
      const V(&row)[3] = g[I % kVectors];
      Whole::Store(WeightAt<I / kVectors>(row[0], row[1], row[2]),
                   out + I / kVectors * point_step + I % kVectors * kLanes);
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
        pixels[x - left][y - top] =
            inside ? image + (y * tiles.x.in + x) * tiles.channels + tiles.channel_begin : zeros;
      }
    }
    float* points = tiles.points + (tile - tiles.begin) * tiles.tile_step;
    ForVectors(
        0, tiles.channel_end - tiles.channel_begin, [&](int64_t channel, auto lanes) SKIFF_INLINE {
          V half[kInputSide][kInputSide];
          for (int x = 0; x < kInputSide; ++x) {
            TransformInput([&](int y) SKIFF_INLINE { return lanes.Load(pixels[x][y] + channel); },
                           [&](int y, V value) SKIFF_INLINE { half[y][x] = value; });
          }
          float* out = points + channel;
          for (const V(&row)[kInputSide] : half) {
            TransformInput([&](int x) SKIFF_INLINE { return row[x]; },
                           [&](int x, V value)
                               SKIFF_INLINE { Whole::Store(value, out + x * point_step); });
            out += kInputSide * point_step;
          }
        });
  }
}

void WinogradWeights(int row, const float* panel, int64_t tap_step, int64_t depth, float* out,
                     int64_t point_step) {
  static constexpr decltype(&WeightRow<0>) kRows[] = {WeightRow<0>, WeightRow<1>, WeightRow<2>,
                                                      WeightRow<3>, WeightRow<4>, WeightRow<5>};
  kRows[row](panel, tap_step, depth, out, point_step);
}

void WinogradOutput(const WinogradTiles& tiles, const float* bias, const Finish& finish,
                    float* image) {
  const int64_t point_step = tiles.point_step, channels = tiles.channels;
  for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
    const int64_t top = tile / tiles.per_row * kSide, left = tile % tiles.per_row * kSide;
    const int64_t height = std::min<int64_t>(kSide, tiles.y.out - top), width = tiles.x.out - left;
    const float* points =
        tiles.points + (tile - tiles.begin) * tiles.tile_step - tiles.channel_begin;
    ForVectors(
        tiles.channel_begin, tiles.channel_end, [&](int64_t channel, auto lanes) SKIFF_INLINE {
          V half[kSide][kInputSide];
          for (int x = 0; x < kInputSide; ++x) {
            const float* column = points + channel + x * point_step;
            TransformOutput(
                [&](int y)
                    SKIFF_INLINE { return Whole::Load(column + y * kInputSide * point_step); },
                [&](int y, V value) SKIFF_INLINE { half[y][x] = value; });
          }
          const V start = bias != nullptr ? lanes.Load(bias + channel) : Splat(0);
          for (int64_t y = 0; y < height; ++y) {
            const int64_t first = ((top + y) * tiles.x.out + left) * channels + channel;
            V row[kSide];
            TransformOutput([&](int x) SKIFF_INLINE { return half[y][x]; },
                            [&](int x, V value) SKIFF_INLINE { row[x] = value + start; });
            Unroll<kSide>([&](auto x) SKIFF_INLINE {
              if (finish.addend != nullptr && x < width) {
                row[x] += lanes.Load(finish.addend + first + x * channels);
              }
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
