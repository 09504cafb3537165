// How a convolution's weights fall into blocks of lanes and tiles of multipliers.
#pragma once

#include "lite/core/ops/integer_conv.h"
#include "lite/fpga/commands.h"

namespace skiff::lite::fpga {

struct Convolution {
  int64_t images, channels, outputs, groups;
  WindowAxis y, x;
  uint8_t input_zero;
  ByteRange range;
};

// The outputs that the lanes compute at once, and the first channel that they read.
struct LaneBlock {
  int64_t first, count, channel;
};

// A piece is one block's weights or, if those overfill the ring, a part of one tap's.
struct Tiling {
  Tiling(const Convolution& conv, const Build& build);

  int64_t parts() const { return split ? kernel_columns * conv.y.kernel * parts_per_tap : 1; }
  int64_t bytes() const;
  // The kernel's column and row, and the chunk, that a block's tile multiplies.
  std::array<int64_t, 3> PlaceOf(int64_t tile) const;
  void Pack(const ByteWeights& weights, int8_t* to) const;

  Convolution conv;
  Build build;
  bool depthwise;
  // The taps of a kernel's row lie together in memory, and are read as one.
  bool merged = false;
  int64_t fold = 1;  // Neighbouring pixels that share the lanes, where outputs are few.
  int64_t kernel_columns, chunks = 1;  // Chunks in a tap, with any that pad its parts.
  bool split = false;
  int64_t parts_per_tap = 1;
  int64_t tiles, tile_rows;  // In a piece.
  std::vector<LaneBlock> blocks;
};

}  // namespace skiff::lite::fpga
