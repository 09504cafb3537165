// A run of layers as the kernels describe it, and the command list that the compiler makes of it.
#pragma once

#include <algorithm>
#include <vector>

#include "lite/core/status.h"
#include "lite/fpga/commands.h"

namespace skiff::lite::fpga {

// A tensor or some weights. Those that are neither given nor kept need never leave the chip.
struct Buffer {
  int64_t bytes = 0;
  bool given = false;  // In memory before the job.
  bool kept = false;   // In memory after it.
};

struct Bytes {
  int64_t begin = 0, end = 0;

  int64_t size() const { return end - begin; }
};

// The part of a buffer that each row of a sweep touches.
struct Access {
  int buffer = -1;
  int64_t offset = 0, step = 0, extent = 0;
  Bytes within = {0, INT64_MAX};  // What lies outside is padding.

  Bytes Of(int64_t first_row, int64_t rows) const {
    const int64_t start = offset + first_row * step, travel = (rows - 1) * step;
    const auto clip = [&](int64_t at) { return std::clamp(at, within.begin, within.end); };
    return {clip(start + std::min<int64_t>(travel, 0)),
            clip(start + std::max<int64_t>(travel, 0) + extent)};
  }
  // The most that so many rows can touch.
  int64_t Reach(int64_t rows) const {
    return std::min((rows - 1) * std::abs(step) + extent, within.size());
  }
};

// A computation over all rows of a sweep. Its addresses are offsets in the buffers, for row 0.
struct Pass {
  Computation command;
  int input = 0, second_input = -1;  // Among the sweep's.
  bool streams_weights = false;      // The sweep's weights begin with this pass.
};

// Passes that together write whole rows, so that any band of those rows can run alone.
struct Sweep {
  int64_t rows = 1;
  std::vector<Access> inputs = {};
  Access output = {};  // Without a buffer for a sweep that fills the table.
  std::vector<Pass> passes = {};
  int weights = -1;
  WeightStream stream = {};
  int64_t longest_band = INT64_MAX;
};

using Layer = std::vector<Sweep>;

struct Job {
  std::vector<Buffer> buffers;
  std::vector<Layer> layers;
};

struct Program {
  static constexpr int kWorkspace = -1;

  // A command's address, which is known only when the job runs.
  struct Link {
    int64_t at;  // In `commands`.
    int buffer;
    int64_t offset;
  };

  std::vector<std::byte> commands;
  std::vector<Link> links;
  // A Stamp for each layer, and then the tensors that do not fit on chip.
  int64_t workspace_bytes = 0;
  int64_t most_cycles = 0;  // If nothing overlapped.
};

// Whether each row of the layer fits in the scratchpad by itself.
bool Fits(const Layer& layer, const Build& build);
// Every layer must fit.
Program Compile(const Job& job, const Build& build);

}  // namespace skiff::lite::fpga
