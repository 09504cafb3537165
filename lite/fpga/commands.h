// The command set, as rtl/skiff_pkg.sv implements it and docs/fpga.md explains it.
#pragma once

#include <array>
#include <cstdint>

namespace skiff::lite::fpga {

inline constexpr int64_t kBeat = 16;

// The sizes that a core's registers report.
struct Build {
  int64_t lanes, depth, scratch_bytes, weight_tiles, partial_sums;

  friend bool operator==(const Build&, const Build&) = default;
  // Eight bytes for each lane, ahead of the tiles that a computation multiplies by.
  int64_t parameter_tiles() const { return depth < 8 ? 8 / depth : 1; }
};

enum class Opcode : uint32_t {
  kLoad = 1,
  kStore,
  kStamp,
  kWeights,
  kConvolve,
  kDepthwise,
  kMax,
  kSum,
  kAdd,
  kMultiply,
  kTable,
};

// How many loads, stores (with stamps) and computations have finished.
using Progress = std::array<uint32_t, 3>;

struct Header {
  Opcode opcode;
  Progress after = {};
};

struct Transfer {
  Header header;
  uint64_t address;
  uint32_t scratch, bytes;
};

struct WeightStream {
  Header header{Opcode::kWeights};
  uint64_t address = 0;
  uint32_t pieces = 0;
  uint16_t tiles = 0, tile_rows = 0;
};

// Addresses and steps count bytes, and wrap.
struct Computation {
  enum : uint32_t { kPads = 1, kLooksUp = 2, kSpreads = 4, kResumes = 8, kSuspends = 16 };
  static constexpr uint32_t kOne = 9 << 25 | 1 << 23;  // As EncodeMultiplier gives it.

  Header header;
  uint32_t flags = 0, lanes = 0, rows = 1, columns = 1;
  uint32_t source = 0, y_step = 0, x_step = 0, second = 0;
  uint32_t target = 0, target_y_step = 0, target_x_step = 0, fresh_columns = 0;
  uint32_t top = 0, left = 0, image_bytes = 0, row_bytes = 0;
  // For a sum or product of two tensors, the steps are those of the second.
  uint32_t kernel_rows = 1, kernel_columns = 1, ky_step = 0, kx_step = 0;
  uint32_t chunks = 1, tiles = 0, tile_rows = 0, multiplier = kOne;
  int16_t weight = 1, second_weight = 1;
  uint32_t zero = 0, second_zero = 0;
  uint8_t result_zero = 0, low = 0, high = 255, unused = 0;
};

// What a stamp writes, and the registers hold after a run.
struct Stamp {
  uint32_t cycles, stalls, bytes_read, bytes_written;
};

static_assert(sizeof(Transfer) == 2 * kBeat && sizeof(WeightStream) == 2 * kBeat &&
              sizeof(Computation) == 8 * kBeat && sizeof(Stamp) == kBeat);

// A finite multiplier as a signed 25-bit mantissa under a 6-bit shift.
uint32_t EncodeMultiplier(float multiplier);

}  // namespace skiff::lite::fpga
