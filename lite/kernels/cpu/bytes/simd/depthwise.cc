// Depthwise convolution of bytes. A lane holds up to four rows of one channel, so one dot product
// takes a column of taps. Going along a row, each such column is gathered once.
#include "lite/kernels/cpu/bytes/simd/products.h"

namespace skiff::lite::cpu::SKIFF_ISA {
namespace {

// Quad `index` of a column of taps, moved down by `rows`, which is 0 or 1.
HWY_INLINE Quads LoadTaps(const int8_t* column, int index, int rows) {
  I taps[kQuadVectors];
  Unroll<kQuadVectors>([&](auto v) SKIFF_INLINE {
    const auto quad = [&](int64_t i) SKIFF_INLINE {
      return hn::BitCast(hn::RebindToUnsigned<Tag>(),
                         LoadQuads(column + i * kQuad * kPanel + v * kByteLanes));
    };
    const auto own = rows == 0 ? quad(index) : hn::ShiftLeft<8>(quad(index));
    taps[v] = AsInts(rows == 0 || index == 0 ? own : own | hn::ShiftRight<24>(quad(index - 1)));
  });
  return AsWeights(taps);
}

// Calls body(in, channel, start, store, weights, offsets) for the channels of each Quads.
HWY_INLINE void ForChannels(const ByteDepthwise& block, const auto& body) {
  const Rounder round(block.range);
  const ByteColumns& taps = block.taps;
  uint8_t* const bytes = block.out;
  float* const floats = block.floats;
  ForQuadColumns(
      block.channel_begin, block.channel_end, [&](int64_t channel, auto columns) SKIFF_INLINE {
        V multipliers[kQuadVectors];
        Sums start;
        Unroll<kQuadVectors>([&](auto v) SKIFF_INLINE {
          multipliers[v] = columns.Load(taps.multipliers + channel, v);
          start.vectors[v] = AsInts(columns.Load(taps.terms + channel, v));
        });
        const auto store = [&]<int Rows>(Sums(&sums)[Rows], int64_t at, int64_t step) SKIFF_INLINE {
          V results[Rows * kQuadVectors];
          Unroll<Rows * kQuadVectors>([&](auto i) SKIFF_INLINE {
            results[i] = ToFloats(sums[i / kQuadVectors].vectors[i % kQuadVectors]);
          });
          if (floats != nullptr) {
            Unroll<Rows * kQuadVectors>(
                [&](auto i) SKIFF_INLINE { results[i] *= multipliers[i % kQuadVectors]; });
            return columns.Store(results, floats + at, step);
          }
          I levels[Rows * kQuadVectors];
          Unroll<Rows * kQuadVectors>([&](auto i) SKIFF_INLINE {
            levels[i] = round(results[i], multipliers[i % kQuadVectors]);
          });
          columns.Store(levels, bytes + at, step);
        };
        body(block.in + channel, channel, start, store,
             PanelColumn(taps.weights, taps.rows, channel),
             taps.offsets != nullptr ? PanelColumn(taps.offsets, taps.rows, channel) : nullptr);
      });
}

// The quads have room for one more row, and so can serve two adjacent rows of output.
template <int Side, int Stride, int Outputs, bool HasOffsets>
HWY_NOINLINE void RunSquare(const ByteDepthwise& block) {
  constexpr int kRows = Side + Outputs - 1;
  constexpr int kDown = (kRows + kQuad - 1) / kQuad, kTaps = Side * kDown;
  const int64_t channels = block.channels, width = block.x.out, rows = block.rows,
                line = block.line;
  const int64_t y_stride = block.y.stride;
  ForChannels(block, [&](const uint8_t* image, int64_t channel, Sums start, const auto& store,
                         const int8_t* panel, const int8_t* offset_panel) SKIFF_INLINE {
    Quads weights[Outputs * kTaps], offsets[Outputs * kDown];
    Unroll<Outputs * kTaps>([&](auto i) SKIFF_INLINE {
      weights[i] =
          LoadTaps(panel + i % kTaps / kDown * kDown * kQuad * kPanel, i % kDown, i / kTaps);
    });
    Unroll<HasOffsets * Outputs * kDown>(
        [&](auto i) SKIFF_INLINE { offsets[i] = LoadTaps(offset_panel, i % kDown, i / kDown); });
    const auto for_tap = [&](int row, int i, const auto& visit) SKIFF_INLINE {
      visit(weights[row * kTaps + i]);
      if constexpr (HasOffsets) visit(offsets[row * kDown + i % kDown]);
    };
    Sums starts[Outputs];
    Unroll<Outputs>([&](auto row) SKIFF_INLINE {
      starts[row] = start;
      Unroll<kTaps>([&](auto i) SKIFF_INLINE {
        for_tap(row, i, [&](const Quads& tap) SKIFF_INLINE { starts[row].Unflip(tap); });
      });
    });
    for (int64_t next = 0; next < rows; next += Outputs) {
      const int64_t y = std::min(next, rows - Outputs);  // The last two may overlap those before.
      const uint8_t* in = image + y * y_stride * line;
      int64_t out = channel + y * width * channels;
      Quads window[kTaps];
      const auto gather = [&](int column) SKIFF_INLINE {
        Unroll<kDown>([&]<int D>(std::integral_constant<int, D>) SKIFF_INLINE {
          window[column * kDown + D] =
              Gather<std::min<int>(kRows - D * kQuad, kQuad)>(in + D * kQuad * line, line);
        });
        in += channels;
      };
      Unroll<Side - Stride>([&](auto column) SKIFF_INLINE { gather(column + Stride); });
      for (int64_t x = 0; x < width; ++x, out += channels) {
        Unroll<(Side - Stride) * kDown>(
            [&](auto i) SKIFF_INLINE { window[i] = window[i + Stride * kDown]; });
        Unroll<Stride>([&](auto column) SKIFF_INLINE { gather(Side - Stride + column); });
        // Where instructions run in order, one row's work fills the other's waits.
        constexpr int kTogether = kLoadsAhead ? Outputs : 1;
        Unroll<Outputs / kTogether>([&](auto first) SKIFF_INLINE {
          Sums sums[kTogether];
          Unroll<kTogether>([&](auto r) SKIFF_INLINE { sums[r] = starts[first + r]; });
          Unroll<kTaps * kTogether>([&](auto n) SKIFF_INLINE {
            constexpr int kTap = n / kTogether, kRow = n % kTogether;
            for_tap(first + kRow, kTap,
                    [&](const Quads& tap) SKIFF_INLINE { sums[kRow].Add(window[kTap], tap); });
          });
          store(sums, out + first * width * channels, width * channels);
        });
      }
    }
  });
}

// Any kernel, stride and dilation.
void RunAny(const ByteDepthwise& block) {
  const WindowAxis y = block.y, x = block.x;
  const int64_t channels = block.channels, tap_step = y.dilation * block.line;
  ForChannels(block, [&](const uint8_t* in, int64_t out, Sums start, const auto& store,
                         const int8_t* weights, const int8_t* offsets) SKIFF_INLINE {
    for (int64_t tap = 0; kFlipsLevels && tap < block.taps.rows * kPanel; tap += kQuad * kPanel) {
      start.Unflip(LoadWeights(weights + tap));
      if (offsets != nullptr) start.Unflip(LoadWeights(offsets + tap));
    }
    for (int64_t row = 0; row < block.rows; ++row, in += y.stride * block.line) {
      for (int64_t column = 0; column < x.out; ++column, out += channels) {
        Sums sum[] = {start};
        for (int64_t kx = 0, tap = 0; kx < x.kernel; ++kx) {
          const uint8_t* at = in + (column * x.stride + kx * x.dilation) * channels;
          for (int64_t left = y.kernel; left > 0;
               left -= kQuad, at += kQuad * tap_step, tap += kQuad * kPanel) {
            const Quads levels = left >= 4   ? Gather<4>(at, tap_step)
                                 : left == 3 ? Gather<3>(at, tap_step)
                                 : left == 2 ? Gather<2>(at, tap_step)
                                             : Gather<1>(at, tap_step);
            sum->Add(levels, LoadWeights(weights + tap));
            if (offsets != nullptr) sum->Add(levels, LoadWeights(offsets + tap));
          }
        }
        store(sum, out, 0);
      }
    }
  });
}

template <int Side, bool HasOffsets>
void RunSquare(const ByteDepthwise& block) {
  if (block.x.stride == 2) return RunSquare<Side, 2, 1, HasOffsets>(block);
  if constexpr (kPairsDepthwiseRows) {
    if (block.y.stride == 1 && block.rows > 1) return RunSquare<Side, 1, 2, HasOffsets>(block);
  }
  RunSquare<Side, 1, 1, HasOffsets>(block);
}

}  // namespace

ByteDepthwiseRoutine RunByteDepthwise;
void RunByteDepthwise(const ByteDepthwise& block) {
  const WindowAxis &y = block.y, &x = block.x;
  const bool square = y.kernel == x.kernel && y.dilation == 1 && x.dilation == 1;
  const bool offsets = block.taps.offsets != nullptr;
  if (square && x.stride <= 2) {
    if (x.kernel == 3) return offsets ? RunSquare<3, true>(block) : RunSquare<3, false>(block);
    if (x.kernel == 5 && !offsets) return RunSquare<5, false>(block);
  }
  RunAny(block);
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
