#include "lite/core/memory_plan.h"

#include <bit>
#include <map>
#include <numeric>
#include <random>
#include <vector>

#include "lite/core/function_ref.h"
#include "lite/core/tensor.h"

namespace skiff::lite {
namespace {

int64_t Padded(const Block& block) { return RoundUp(block.bytes, kAlignment); }

// The one type that is sorted here, since each copy of the sort takes over a kilobyte.
using Pairs = std::vector<std::pair<int64_t, int64_t>>;

// Stretches of steps or bytes that do not overlap: the last of each, by its first.
using Spans = std::map<int64_t, int64_t>;

bool Meets(const Spans& spans, int64_t first, int64_t last) {
  const auto later = spans.upper_bound(last);
  return later != spans.begin() && std::prev(later)->second >= first;
}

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

// Calls `visit(block, born)` at each birth and death up to the last birth, in the order of time.
void Sweep(std::span<const Block> blocks, FunctionRef<void(int, bool)> visit) {
  const std::vector<int> deaths =
      OrderBy(blocks, [](const Block& block) -> int64_t { return block.last; });
  auto dying = deaths.begin();
  for (int i : OrderBy(blocks, [](const Block& block) -> int64_t { return block.first; })) {
    while (blocks[*dying].last < blocks[i].first) visit(*dying++, false);
    visit(i, true);
  }
}

struct Crowd {
  // Past this many pairs, a search among each block's neighbours takes too long.
  static constexpr int64_t kMostPairs = 1 << 20;

  explicit Crowd(std::span<const Block> blocks) {
    int64_t count = 0, bytes = 0;
    Sweep(blocks, [&](int i, bool born) {
      if (born) pairs += count;
      count += born ? 1 : -1;
      bytes += born ? Padded(blocks[i]) : -Padded(blocks[i]);
      peak_bytes = std::max(peak_bytes, bytes);
    });
  }

  int64_t pairs = 0;  // Of blocks that are alive together.
  int64_t peak_bytes = 0;
};

// As ShareBuffers, without a search: a block takes any free buffer of its own power of two.
std::vector<int64_t> ShareBySize(std::span<Block> blocks) {
  std::vector<int64_t> sizes;
  std::array<std::vector<int64_t>, 64> free;
  // Until the sizes are final, an offset is a buffer's number.
  Sweep(blocks, [&](int i, bool born) {
    const int64_t bytes = std::max(Padded(blocks[i]), kAlignment);
    std::vector<int64_t>& fitting = free[std::bit_width(static_cast<uint64_t>(bytes))];
    if (!born) return fitting.push_back(blocks[i].offset);
    if (fitting.empty()) {
      fitting.push_back(std::ssize(sizes));
      sizes.push_back(0);
    }
    blocks[i].offset = fitting.back();
    sizes[fitting.back()] = std::max(sizes[fitting.back()], bytes);
    fitting.pop_back();
  });
  std::vector<int64_t> starts(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), int64_t{0});
  for (Block& block : blocks) block.offset = starts[block.offset];
  return sizes;
}

// Which blocks are alive together, as one flat list of neighbours.
class Conflicts {
 public:
  explicit Conflicts(std::span<const Block> blocks) : ends_(blocks.size() + 1) {
    std::vector<std::pair<int, int>> pairs;
    std::vector<int> alive;
    Sweep(blocks, [&](int i, bool born) {
      if (!born) return static_cast<void>(std::erase(alive, i));
      for (int other : alive) pairs.insert(pairs.end(), {{i, other}, {other, i}});
      alive.push_back(i);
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
  const Crowd crowd(blocks);
  if (crowd.pairs > Crowd::kMostPairs) {
    const std::vector<int64_t> sizes = ShareBySize(blocks);
    return std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
  }
  const Conflicts conflicts(blocks);
  const int64_t floor = crowd.peak_bytes,
                attempts = std::min<int64_t>(8 * Crowd::kMostPairs / (crowd.pairs + 1), 256);
  std::vector<int> order = LargestFirst(blocks);
  std::vector<Block> trial(blocks.begin(), blocks.end());
  int64_t best = INT64_MAX;
  std::minstd_rand random;
  // A few attempts to come within 2% of the floor, and more to come within 8%.
  for (int attempt = 0; attempt < attempts && best > floor + floor / (attempt < 8 ? 50 : 12);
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

int64_t PeakLiveBytes(std::span<const Block> blocks) { return Crowd(blocks).peak_bytes; }

std::vector<int64_t> ShareBuffers(std::span<Block> blocks) {
  if (Crowd(blocks).pairs > Crowd::kMostPairs) return ShareBySize(blocks);
  std::vector<int64_t> sizes;
  std::vector<Spans> lives;  // In each buffer, from first step to last.
  for (int i : LargestFirst(blocks)) {
    Block* block = &blocks[i];
    size_t buffer = 0;
    for (block->offset = 0; buffer < sizes.size(); block->offset += sizes[buffer++]) {
      if (!Meets(lives[buffer], block->first, block->last)) break;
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
  Spans taken;
  Sweep(blocks, [&](int i, bool born) {
    const int64_t first = blocks[i].offset, last = first + blocks[i].bytes - 1;
    sound &= first >= 0 && first % kAlignment == 0 && last < arena_bytes;
    if (last < first) return;
    if (!born) return static_cast<void>(taken.erase(first));
    sound &= !Meets(taken, first, last);
    taken[first] = last;
  });
  SKIFF_REQUIRE(sound,
                "the memory plan lets live tensors overlap; please report this fault in Skiff");
  return {};
}

}  // namespace skiff::lite
