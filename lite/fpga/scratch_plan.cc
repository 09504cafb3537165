#include "lite/fpga/scratch_plan.h"

#include "lite/core/memory_plan.h"
#include "lite/core/tensor.h"

namespace skiff::lite::fpga {
namespace {

// Each buffer, from the layer that first writes it to the last that reads it, if any does.
std::vector<Block> Lifetimes(const Job& job) {
  std::vector<Block> lives;
  lives.reserve(job.buffers.size());
  for (const Buffer& buffer : job.buffers) lives.push_back({buffer.bytes, INT32_MAX, -1});
  for (int layer = 0; layer < std::ssize(job.layers); ++layer) {
    for (const Sweep& sweep : job.layers[layer]) {
      for (const Access& input : sweep.inputs) lives[input.buffer].last = layer;
      if (sweep.output.buffer < 0) continue;
      Block& written = lives[sweep.output.buffer];
      written.first = std::min(written.first, layer);
      if (!job.buffers[sweep.output.buffer].kept) written.last = layer;
    }
  }
  return lives;
}

// Room for two bands, so that one can move while the other is computed.
int64_t StagingFor(const Layer& layer, const ScratchPlan& plan, int64_t capacity) {
  int64_t least = 0, whole = 0;
  for (const Sweep& sweep : layer) {
    least = std::max(least, plan.StagedBytes(sweep, 1));
    whole = std::max(whole, plan.StagedBytes(sweep, sweep.rows));
  }
  const int64_t wanted = std::max(2 * least, std::min(2 * whole, capacity / 8));
  return wanted <= capacity / 2 ? wanted : least;
}

int BusiestLayer(std::span<const Block> blocks, size_t layers) {
  std::vector<int64_t> load(layers + 1);
  for (const Block& block : blocks) {
    load[block.first] += block.bytes;
    load[block.last + 1] -= block.bytes;
  }
  for (size_t layer = 1; layer < layers; ++layer) load[layer] += load[layer - 1];
  return static_cast<int>(std::max_element(load.begin(), load.end() - 1) - load.begin());
}

}  // namespace

int64_t ScratchPlan::StagedBytes(const Sweep& sweep, int64_t rows) const {
  int64_t bytes = IsStaged(sweep.output) ? sweep.output.Reach(rows) : 0;
  for (const Access& input : sweep.inputs) bytes += IsStaged(input) ? input.Reach(rows) : 0;
  return bytes;
}

bool Fits(const Layer& layer, const Build& build) {
  return std::ranges::all_of(layer, [&](const Sweep& sweep) {
    int64_t bytes = sweep.output.Reach(1);
    for (const Access& input : sweep.inputs) bytes += input.Reach(1);
    return bytes <= build.scratch_bytes;
  });
}

ScratchPlan PlanScratch(const Job& job, const Build& build) {
  const int buffers = static_cast<int>(job.buffers.size());
  const int layers = static_cast<int>(job.layers.size());
  const std::vector<Block> lives = Lifetimes(job);
  ScratchPlan plan;
  plan.on_chip = plan.spilled = std::vector(buffers, ScratchPlan::kNowhere);
  std::vector<int> residents;
  for (int i = 0; i < buffers; ++i) {
    if (lives[i].first > lives[i].last || lives[i].bytes > build.scratch_bytes) continue;
    residents.push_back(i);
    plan.on_chip[i] = 0;
  }

  // The largest tensor at the busiest layer goes to memory, until the rest fit.
  std::vector<Block> blocks;
  for (;;) {
    blocks.clear();
    for (int layer = 0; layer < layers; ++layer) {
      blocks.push_back({StagingFor(job.layers[layer], plan, build.scratch_bytes), layer, layer});
    }
    for (const int resident : residents) blocks.push_back(lives[resident]);
    if (PeakLiveBytes(blocks) <= build.scratch_bytes && PackBlocks(blocks) <= build.scratch_bytes) {
      break;
    }
    const int busiest = BusiestLayer(blocks, layers);
    const auto evicted = std::ranges::max_element(residents, {}, [&](int i) {
      return std::pair(lives[i].first <= busiest && busiest <= lives[i].last, lives[i].bytes);
    });
    plan.on_chip[*evicted] = ScratchPlan::kNowhere;
    residents.erase(evicted);
  }
  for (const Block& room : std::span(blocks).first(layers)) {
    plan.staging.push_back({room.offset, room.offset + room.bytes});
  }
  for (size_t i = 0; i < residents.size(); ++i) {
    plan.on_chip[residents[i]] = blocks[layers + i].offset;
  }

  const auto spills = [&](int i) {
    return plan.on_chip[i] == ScratchPlan::kNowhere && !job.buffers[i].kept &&
           lives[i].first <= lives[i].last;
  };
  blocks.clear();
  for (int i = 0; i < buffers; ++i) {
    if (spills(i)) blocks.push_back(lives[i]);
  }
  plan.spill_bytes = PackBlocks(blocks);
  for (int i = 0, next = 0; i < buffers; ++i) {
    if (spills(i)) plan.spilled[i] = blocks[next++].offset;
  }
  return plan;
}

}  // namespace skiff::lite::fpga
