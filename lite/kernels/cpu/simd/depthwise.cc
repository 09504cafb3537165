// Depthwise convolution. A tile is a run of output pixels by one vector of channels. Each input is
// loaded once for all the outputs that it feeds, and the padding is skipped, not multiplied.
#include "lite/core/tailoring.h"
#include "lite/kernels/cpu/simd/vector.h"

#if HWY_TARGET <= HWY_AVX3
#include "lite/kernels/cpu/x86/depthwise_rows.h"
#endif

namespace skiff::lite::cpu::SKIFF_ISA {
namespace {

constexpr int kPixels = 8;

struct Tile {
  const float* in;  // The row of the first tap that is inside the image.
  int64_t first_x;  // The input column of the first tap; it may be in the padding.
  int64_t tap_rows, first_tap;
  int64_t rows_after_wrap;  // How many of the tap rows lie past the ring's end.
  int64_t out;              // An offset into the image.
  int64_t pixels;
};

// Bit i is set if column first + i lies inside the image, for i < count.
HWY_INLINE uint32_t ColumnsInside(int64_t first, int64_t count, int64_t width) {
  const int64_t skipped = std::clamp<int64_t>(-first, 0, count);
  return (1u << std::clamp(width - first, skipped, count)) - (1u << skipped);
}

// Width 0 takes any kernel width, stride and dilation.
template <int Width, int Stride>
void RunTile(const Sliding& block, const Tile& tile, int64_t first_channel, const float* panels,
             const float* bias, const Finish& finish) {
  const int64_t channels = block.channels, taps = block.y.kernel * block.x.kernel;
  const int64_t row_step = block.y.dilation * block.x.in * channels;
  const uint32_t inside =
      ColumnsInside(tile.first_x, (tile.pixels - 1) * Stride + Width, block.x.in);
  ForVectors(first_channel, block.channel_end, [&](int64_t channel, auto lanes) SKIFF_INLINE {
    constexpr bool kIsPart = std::is_same_v<decltype(lanes), Part>;
    if constexpr (kSavesCode && kIsPart && Width > 0) {
      return RunTile<0, 1>(block, tile, channel, panels, bias, finish);
    }
    V sums[kPixels];
    const V start = bias != nullptr ? lanes.Load(bias + channel) : Splat(0);
    Unroll<kPixels>([&](auto p) SKIFF_INLINE { sums[p] = start; });
    constexpr int kInputs = (kPixels - 1) * Stride + Width;
    [[maybe_unused]] V inputs[kInputs];
    if constexpr (kLoadsAhead) Unroll<kInputs>([&](auto x) SKIFF_INLINE { inputs[x] = Splat(0); });
    const float* weights = PanelColumn(panels, taps, channel) + tile.first_tap * kPanel;
    const float* row = tile.in + tile.first_x * channels + channel;
    for (int64_t ky = tile.tap_rows; ky > 0; --ky, row += row_step) {
      if (HWY_UNLIKELY(ky == tile.rows_after_wrap)) row -= block.held_rows * block.x.in * channels;
      if constexpr (Width == 0) {
        for (int64_t kx = 0; kx < block.x.kernel; ++kx, weights += kPanel) {
          const V weight = Whole::Load(weights);
          const int64_t left = tile.first_x + kx * block.x.dilation;
          if (!(kSavesCode && kIsPart) && left >= 0 &&
              left + (kPixels - 1) * block.x.stride < block.x.in) {
            const float* at = row + kx * block.x.dilation * channels;
            Unroll<kPixels>([&](auto p) SKIFF_INLINE {
              sums[p] = hn::MulAdd(lanes.Load(at + p * block.x.stride * channels), weight, sums[p]);
            });
            continue;
          }
          Unroll<kPixels>([&](auto p) SKIFF_INLINE {
            const int64_t x = p * block.x.stride + kx * block.x.dilation;
            if (tile.first_x + x < 0 || tile.first_x + x >= block.x.in) return;
            sums[p] = hn::MulAdd(lanes.Load(row + x * channels), weight, sums[p]);
          });
        }
      } else {
        V weight[Width];
        Unroll<Width>([&](auto kx)
                          SKIFF_INLINE { weight[kx] = Whole::Load(weights + kx * kPanel); });
        weights += Width * kPanel;
        const float* at = row;
        uint32_t columns = inside;
        // Hides these from the optimizer, which would hoist each address and test onto the stack.
        asm("" : "+r"(at), "+r"(columns));
        if constexpr (kLoadsAhead && kInputs + Width + kPixels < 32) {
          const auto load = [&](auto has) SKIFF_INLINE {
            Unroll<kInputs>([&](auto x) SKIFF_INLINE {
              if (HWY_LIKELY(has(x))) inputs[x] = lanes.Load(at);
              at += channels;
            });
          };
          if (columns == (1u << kInputs) - 1) {
            load([](int) SKIFF_INLINE { return true; });
          } else {
            load([&](int x) SKIFF_INLINE { return (columns & 1u << x) != 0; });
          }
          Unroll<Width * kPixels>([&](auto i) SKIFF_INLINE {
            AddProduct(sums[i % kPixels], inputs[i % kPixels * Stride + i / kPixels],
                       weight[i / kPixels]);
          });
          continue;
        }
        Unroll<kInputs>([&]<int X>(std::integral_constant<int, X>) SKIFF_INLINE {
          if (HWY_LIKELY(columns & 1u << X)) {
            const V input = lanes.Load(at);
            Unroll<kPixels>([&]<int P>(std::integral_constant<int, P>) SKIFF_INLINE {
              if constexpr (X >= P * Stride && X < P * Stride + Width) {
                AddProduct(sums[P], input, weight[X - P * Stride]);
              }
            });
          }
          at += channels;
        });
      }
    }
    const auto each_sum = [&](auto* image, const auto& body) SKIFF_INLINE {
      image += tile.out + channel;
      int64_t pixels = tile.pixels;
      asm("" : "+r"(image), "+r"(pixels));
      Unroll<kPixels>([&](auto p) SKIFF_INLINE {
        if (HWY_LIKELY(p < pixels)) body(sums[p], image + p * channels);
      });
    };
    if (finish.addend != nullptr) {
      each_sum(finish.addend, [&](V& sum, const float* at) SKIFF_INLINE { sum += lanes.Load(at); });
    }
    Activate(finish, sums);
    each_sum(block.out, [&](V& sum, float* at) SKIFF_INLINE { lanes.Store(sum, at); });
  });
}

auto ChooseTile(const WindowAxis& x) {
  constexpr bool kHas5 = KeepsOperator("depthwise5"), kHas7 = KeepsOperator("depthwise7");
  if (x.dilation == 1 && x.stride <= 2) {
    if (x.kernel == 3) return x.stride == 1 ? RunTile<3, 1> : RunTile<3, 2>;
    if (kHas5 && x.kernel == 5) return x.stride == 1 ? RunTile<5, 1> : RunTile<5, 2>;
    if (kHas7 && x.kernel == 7 && x.stride == 1) return RunTile<7, 1>;
  }
  return RunTile<0, 1>;
}

}  // namespace

void RunDepthwise(const Sliding& block, const float* weights, const float* bias,
                  const Finish& finish) {
#if HWY_TARGET <= HWY_AVX3
  if (WalksRows(block, weights, bias, finish)) return;
#endif
  const auto run_tile = ChooseTile(block.x);
  const int64_t tiles = (block.x.out + kPixels - 1) / kPixels;
  const int64_t pixels = (block.x.out + tiles - 1) / tiles;
  for (int64_t y = block.row_begin; y < block.row_end; ++y) {
    const int64_t skipped = block.y.TapsBefore(y, 0);
    Tile tile{};
    const int64_t top = block.y.Source(y, skipped),
                  slot = top < block.held_rows ? top : top % block.held_rows;
    tile.in = block.in + slot * block.x.in * block.channels;
    tile.tap_rows = block.y.TapsBefore(y, block.y.in) - skipped;
    tile.rows_after_wrap =
        tile.tap_rows + skipped - block.y.TapsBefore(y, top - slot + block.held_rows);
    tile.first_tap = skipped * block.x.kernel;
    for (int64_t x = 0; x < block.x.out; x += pixels) {
      tile.first_x = block.x.Source(x, 0);
      tile.out = (y * block.x.out + x) * block.channels;
      tile.pixels = std::min(pixels, block.x.out - x);
      run_tile(block, tile, block.channel_begin, weights, bias, finish);
    }
  }
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
