#include "lite/core/memory_plan.h"

#include <map>
#include <random>
#include <vector>

#include "lite/core/function_ref.h"
#include "lite/core/tensor.h"

namespace skiff::lite {
namespace {

int64_t Padded(const Block& block) { return RoundUp(block.bytes, kAlignment); }

// The one type that is sorted here, since each copy of the sort takes over a kilobyte.
using Pairs = std::vector<std::pair<int64_t, int64_t>>;

// The blocks' indices by rising key. Ties keep their order.
std::vector<int> OrderBy(std::span<const Block> blocks, int64_t (*key)(const Block&)) {
  Pairs keyed(blocks.size());
  for (int i = 0; i < std::ssize(blocks); ++i) keyed[i] = {key(blocks[i]), i};
  if (!std::ranges::is_sorted(keyed)) std::ranges::sort(keyed);
  std::vector<int> order(blocks.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = static_cast<int>(keyed[i].second);
  return order;
}

std::vector<int> LargestFirst(std::span<const Block> blocks) {
  return OrderBy(blocks, [](const Block& block) { return -block.bytes; });
}

// Calls `visit(block, alive)` in order of birth, with the earlier blocks that are still alive.
void Sweep(std::span<const Block> blocks, FunctionRef<void(int, const std::vector<int>&)> visit) {
  std::vector<int> alive;
  for (int i : OrderBy(blocks, [](const Block& block) -> int64_t { return block.first; })) {
    std::erase_if(alive, [&](int other) { return blocks[other].last < blocks[i].first; });
    visit(i, alive);
    alive.push_back(i);
  }
}

// Which blocks are alive together, as one flat list of neighbours.
class Conflicts {
 public:
  explicit Conflicts(std::span<const Block> blocks) : ends_(blocks.size() + 1) {
    std::vector<std::pair<int, int>> pairs;
    Sweep(blocks, [&](int i, const std::vector<int>& alive) {
      for (int other : alive) pairs.insert(pairs.end(), {{i, other}, {other, i}});
    });
    for (const auto& pair : pairs) ++ends_[pair.first + 1];
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    std::vector<size_t> next = ends_;
    neighbours_.resize(pairs.size());
    for (const auto& [block, other] : pairs) neighbours_[next[block]++] = other;
  }

  std::span<const int> Of(int block) const {
    return std::span(neighbours_).subspan(ends_[block], ends_[block + 1] - ends_[block]);
  }

 private:
  std::vector<size_t> ends_;
  std::vector<int> neighbours_;
};

// Puts each block in turn at the lowest free offset. Gives the block that ends highest.
int PackInOrder(std::span<Block> blocks, const Conflicts& conflicts, std::span<const int> order) {
  for (Block& block : blocks) block.offset = -1;
  const auto end = [&](int i) { return blocks[i].offset + Padded(blocks[i]); };
  Pairs placed;
  int highest = order[0];
  for (int i : order) {
    placed.clear();
    for (int other : conflicts.Of(i)) {
      if (blocks[other].offset >= 0) placed.emplace_back(blocks[other].offset, end(other));
    }
    std::ranges::sort(placed);
    blocks[i].offset = 0;
    for (const auto& [other_offset, other_end] : placed) {
      if (end(i) <= other_offset) break;
      blocks[i].offset = std::max(blocks[i].offset, other_end);
    }
    if (end(i) > end(highest)) highest = i;
  }
  return highest;
}

}  // namespace

// Largest first is usually perfect. Where it is not, the block that stuck out goes earlier
// next time, by a seeded random amount.
int64_t PackBlocks(std::span<Block> blocks) {
  if (blocks.empty()) return 0;
  const Conflicts conflicts(blocks);
  const int64_t floor = PeakLiveBytes(blocks);
  std::vector<int> order = LargestFirst(blocks);
  std::vector<Block> trial(blocks.begin(), blocks.end());
  int64_t best = INT64_MAX;
  std::minstd_rand random;
  // A few attempts to come within 2% of the floor, and more to come within 8%.
  for (int attempt = 0; attempt < 256 && best > floor + floor / (attempt < 8 ? 50 : 12);
       ++attempt) {
    const int highest = PackInOrder(trial, conflicts, order);
    if (const int64_t size = trial[highest].offset + Padded(trial[highest]); size < best) {
      best = size;
      std::ranges::copy(trial, blocks.begin());
    }
    const auto position = std::ranges::find(order, highest);
    const auto earlier = static_cast<int64_t>(random() % (position - order.begin() + 1));
    std::rotate(order.begin() + earlier / 2, position, position + 1);
  }
  return best;
}

int64_t PeakLiveBytes(std::span<const Block> blocks) {
  int64_t peak = 0;
  Sweep(blocks, [&](int i, const std::vector<int>& alive) {
    int64_t live = Padded(blocks[i]);
    for (int other : alive) live += Padded(blocks[other]);
    peak = std::max(peak, live);
  });
  return peak;
}

std::vector<int64_t> ShareBuffers(std::span<Block> blocks) {
  std::vector<int64_t> sizes;
  std::vector<std::map<int, int>> lives;  // In each buffer, from first step to last.
  for (int i : LargestFirst(blocks)) {
    Block* block = &blocks[i];
    size_t buffer = 0;
    for (block->offset = 0; buffer < sizes.size(); block->offset += sizes[buffer++]) {
      const auto later = lives[buffer].upper_bound(block->last);
      if (later == lives[buffer].begin() || std::prev(later)->second < block->first) break;
    }
    if (buffer == sizes.size()) {
      sizes.push_back(std::max(Padded(*block), kAlignment));
      lives.emplace_back();
    }
    lives[buffer][block->first] = block->last;
  }
  return sizes;
}

Status VerifyBlocks(std::span<const Block> blocks, int64_t arena_bytes) {
  bool sound = true;
  Sweep(blocks, [&](int i, const std::vector<int>& alive) {
    const Block& a = blocks[i];
    sound &= a.offset >= 0 && a.offset % kAlignment == 0 && a.offset + a.bytes <= arena_bytes;
    for (int other : alive) {
      const Block& b = blocks[other];
      sound &= std::max(a.offset, b.offset) >= std::min(a.offset + a.bytes, b.offset + b.bytes);
    }
  });
  SKIFF_REQUIRE(sound,
                "the memory plan lets live tensors overlap; please report this fault in Skiff");
  return {};
}

}  // namespace skiff::lite
