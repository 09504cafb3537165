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
void WeightRow(const float* const* nine, int64_t depth, float* out, int64_t point_step) {
  constexpr int kVectors = kPanel / kLanes;
  const float* taps[9];
  Unroll<9>([&](auto i) SKIFF_INLINE { taps[i] = nine[i]; });
  for (ptrdiff_t at = 0; at < depth * kPanel; at += kPanel, out += kPanel) {
    // Each cache line is read whole before the next: the nine taps often share one cache set.
    V g[kVectors][3];
    Unroll<3 * kVectors>([&](auto i) SKIFF_INLINE {
      const auto tap = [&](int y) SKIFF_INLINE {
        return Whole::Load(taps[3 * y + i / kVectors] + at + i % kVectors * kLanes);
      };
      g[i % kVectors][i / kVectors] = WeightAt<Row>(tap(0), tap(1), tap(2));
    });
    Unroll<kInputSide * kVectors>([&]<int I>(std::integral_constant<int, I>) SKIFF_INLINE {
      const V(&row)[3] = g[I % kVectors];
      Whole::Store(WeightAt<I / kVectors>(row[0], row[1], row[2]),
                   out + I / kVectors * point_step + I % kVectors * kLanes);
    });
  }
}

// Memory that the tile after next will read or write, if the image is too large for the caches.
HWY_INLINE void FetchAhead(const WinogradTiles& tiles, const float* corner) {
  if constexpr (kSavesCode) return;
  if (tiles.ahead == 0) return;
  const int64_t line = tiles.y.step * tiles.x.size * tiles.channels;
  for (int y = 0; y < kSide; ++y, corner += line) {
    Unroll<kSide>([&](auto x) SKIFF_INLINE {
      __builtin_prefetch(corner + (tiles.ahead * kSide + x) * tiles.x.step * tiles.channels, 0, 3);
    });
  }
}

}  // namespace

void WinogradInput(const WinogradTiles& given, const float* image, const float* zeros) {
  const WinogradTiles tiles = given;
  const int64_t point_step = tiles.point_step;
  const int height = tiles.y.end == 1 ? 1 : kInputSide;
  // In bytes from the tile's first pixel, and so the same for all the tiles within the image.
  uintptr_t offsets[kInputSide][kInputSide];
  bool inside = false;
  for (int64_t tile = 0; tile < tiles.count; ++tile) {
    const int64_t top = tiles.corners[tile].y * tiles.y.scale + tiles.y.offset,
                  left = tiles.corners[tile].x * tiles.x.scale + tiles.x.offset;
    const auto has = [&](int y, int x) SKIFF_INLINE {
      return static_cast<uint64_t>(top + y * tiles.y.step) < static_cast<uint64_t>(tiles.y.size) &&
             static_cast<uint64_t>(left + x * tiles.x.step) < static_cast<uint64_t>(tiles.x.size);
    };
    const auto address = [&](int y, int x) SKIFF_INLINE {
      const int64_t pixel = (top + y * tiles.y.step) * tiles.x.size + left + x * tiles.x.step;
      return reinterpret_cast<uintptr_t>(image + tiles.channel_begin + pixel * tiles.channels);
    };
    const uintptr_t first = address(0, 0);
    const bool was_inside = std::exchange(inside, has(0, 0) && has(height - 1, kInputSide - 1));
    for (int y = 0; y < height && !(inside && was_inside); ++y) {
      for (int x = 0; x < kInputSide; ++x) {
        offsets[y][x] = (has(y, x) ? address(y, x) : reinterpret_cast<uintptr_t>(zeros)) - first;
      }
    }
    float* points = tiles.points + tile * tiles.tile_step - tiles.x.first * point_step;
    ForVectors(
        0, tiles.channel_end - tiles.channel_begin, [&](int64_t channel, auto lanes) SKIFF_INLINE {
          const auto pixel = [&](int y, int x) SKIFF_INLINE {
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            return reinterpret_cast<const float*>(first + offsets[y][x]) + channel;
          };
          float* out = points + channel;
          const auto put = [&](int x, V value) SKIFF_INLINE {
            if (x == 0 ? tiles.x.first == 0 : x < 5 || tiles.x.end > 5) {
              Whole::Store(value, out + x * point_step);
            }
          };
          if (height == 1) {
            return TransformInput([&](int x) SKIFF_INLINE { return lanes.Load(pixel(0, x)); }, put);
          }
          FetchAhead(tiles, pixel(2, 2));
          V half[kInputSide][kInputSide];
          for (int x = 0; x < kInputSide; ++x) {
            TransformInput([&](int y) SKIFF_INLINE { return lanes.Load(pixel(y, x)); },
                           [&](int y, V value) SKIFF_INLINE { half[y][x] = value; });
          }
          for (int y = tiles.y.first; y < tiles.y.end; ++y) {
            TransformInput([&](int x) SKIFF_INLINE { return half[y][x]; }, put);
            out += (tiles.x.end - tiles.x.first) * point_step;
          }
        });
  }
}

void WinogradWeights(int row, const float* const* taps, int64_t depth, float* out,
                     int64_t point_step) {
  static constexpr decltype(&WeightRow<0>) kRows[] = {WeightRow<0>, WeightRow<1>, WeightRow<2>,
                                                      WeightRow<3>, WeightRow<4>, WeightRow<5>};
  kRows[row](taps, depth, out, point_step);
}

void WinogradOutput(const WinogradTiles& given, const float* bias, const Finish& given_finish,
                    float* image) {
  const WinogradTiles tiles = given;
  const Finish finish = given_finish;
  const int64_t point_step = tiles.point_step, step = tiles.x.step * tiles.channels;
  const bool flat = tiles.y.end == 1;
  for (int64_t tile = 0; tile < tiles.count; ++tile) {
    const auto [top, left] = tiles.corners[tile];
    const int64_t room = (tiles.x.size - left) * tiles.channels;
    const float* points = tiles.points + tile * tiles.tile_step - tiles.channel_begin;
    ForVectors(
        tiles.channel_begin, tiles.channel_end, [&](int64_t channel, auto lanes) SKIFF_INLINE {
          V half[kSide][kInputSide];
          const auto point = [&](int y, int x) SKIFF_INLINE {
            return Whole::Load(points + channel + (y * kInputSide + x) * point_step);
          };
          if (flat) {
            Unroll<kInputSide>([&](auto x) SKIFF_INLINE { half[0][x] = point(0, x); });
          } else {
            FetchAhead(tiles, image + (top * tiles.x.size + left) * tiles.channels + channel);
            for (int x = 0; x < kInputSide; ++x) {
              TransformOutput([&](int y) SKIFF_INLINE { return point(y, x); },
                              [&](int y, V value) SKIFF_INLINE { half[y][x] = value; });
            }
          }
          const V start = bias != nullptr ? lanes.Load(bias + channel) : Splat(0);
          for (int64_t y = 0, at = top; y < (flat ? 1 : kSide) && at < tiles.y.size;
               ++y, at += tiles.y.step) {
            const int64_t first = (at * tiles.x.size + left) * tiles.channels + channel;
            V row[kSide];
            TransformOutput([&](int x) SKIFF_INLINE { return half[y][x]; },
                            [&](int x, V value) SKIFF_INLINE { row[x] = value + start; });
            Unroll<kSide>([&](auto x) SKIFF_INLINE {
              if (finish.addend != nullptr && x * step < room) {
                row[x] += lanes.Load(finish.addend + first + x * step);
              }
            });
            Activate(finish, row);
            Unroll<kSide>([&](auto x) SKIFF_INLINE {
              if (x * step < room) lanes.Store(row[x], image + first + x * step);
            });
          }
        });
  }
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
