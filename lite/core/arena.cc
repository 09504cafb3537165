#include "lite/core/arena.h"

#include <cstdlib>
#include <map>
#include <numeric>

#include "lite/core/memory_plan.h"
#include "lite/core/tailoring.h"

namespace skiff::lite {
namespace {

// Works out which values share memory, and for how long each piece of memory lives. It knows only
// those that the steps write, since a graph may have as many stages as nodes.
class Lifetimes {
 public:
  static constexpr int kNoOutput = -1, kUnfit = -2;

  struct Life {
    ValueId id = -1;
    int first = -1;  // -1 for a value that needs no memory of its own here.
    int last = -1;
    int output = kNoOutput;  // The one that fills its memory.
    Life* owner = nullptr;
    bool overwrites = false;
  };

  Lifetimes(std::span<const Arena::Step> steps, std::span<const int> last_reader) {
    outside_.owner = &outside_;
    lives.reserve(steps.size());
    for (const Arena::Step& step : steps) {
      for (const Node& node : step.nodes) {
        for (ValueId id : node.outputs) {
          if (last_reader[id] <= step.index && &node != &step.nodes.back()) continue;
          lives.push_back({id, step.index, std::max(last_reader[id], step.index)});
        }
      }
    }
    std::qsort(lives.data(), lives.size(), sizeof(Life), [](const void* a, const void* b) {
      return static_cast<const Life*>(a)->id - static_cast<const Life*>(b)->id;
    });
    for (Life& life : lives) life.owner = &life;
    for (const Arena::Step& step : steps) {
      if (!step.needs.view_offset) continue;
      Life& view = Of(step.nodes.back().outputs[0]);
      Life& source = OwnerOf(step.nodes[0].inputs[0]);
      // Memory from outside these steps may be the caller's, which an output must not point into.
      if (source.first < 0 && view.last == Arena::kKept) {
        step.needs.view_offset.reset();
      } else {
        Share(view, source);
      }
    }
  }

  // Lets the step's output overwrite an input that dies there.
  void Overwrite(const Graph& graph, const Arena::Step& step) {
    const ValueId result = step.nodes.back().outputs[0];
    for (ValueId id : step.needs.overwritable) {
      Life& source = OwnerOf(id);
      bool free = source.first >= 0 && source.last == step.index &&
                  graph.values[source.id].bytes() == graph.values[result].bytes() &&
                  graph.values[source.id].place == graph.values[result].place;
      for (const Node& node : step.nodes) {
        for (ValueId other : node.inputs) {
          free = free && (other == id || &OwnerOf(other) != &source);
        }
      }
      if (!free) continue;
      Life& life = Of(result);
      Share(life, source);
      life.overwrites = true;
      return;
    }
  }

  void FindSoleOutputs(const Graph& graph) {
    for (int i = 0; i < std::ssize(graph.outputs); ++i) {
      Life& source = OwnerOf(graph.outputs[i]);
      const bool sole = source.first >= 0 && source.output == kNoOutput &&
                        graph.values[source.id].bytes() == graph.values[graph.outputs[i]].bytes();
      source.output = sole ? i : kUnfit;
    }
  }

  std::vector<Life> lives;  // By rising id.

 private:
  Life& Of(ValueId id) {
    const auto life = std::ranges::lower_bound(lives, id, {}, &Life::id);
    return life != lives.end() && life->id == id ? *life : outside_;
  }
  Life& OwnerOf(ValueId id) { return *Of(id).owner->owner; }

  static void Share(Life& life, Life& source) {
    life.owner = &source;
    life.first = -1;
    source.last = std::max(source.last, life.last);
  }

  Life outside_;
};

}  // namespace

Status Arena::Assign(Graph& graph, std::span<const Step> steps, std::span<const int> last_reader,
                     FunctionRef<Device&(Target)> device_of, bool separate_tensors) {
  sharers_.clear();
  bytes_ = live_bytes_ = 0;
  if (steps.empty()) return {};
  Lifetimes lifetimes(steps, last_reader);
  for (const Step& step : steps) {
    if (!separate_tensors) lifetimes.Overwrite(graph, step);
  }
  for (size_t target = 0; target < buffers_.size(); ++target) {
    const auto memory = static_cast<Target>(target);
    if (MemoryOf(memory) != memory) continue;
    std::vector<Block> blocks;
    std::vector<Value*> values;
    for (const Lifetimes::Life& life : lifetimes.lives) {
      Value& value = graph.values[life.id];
      if (life.first < 0 || value.place.memory != memory) continue;
      if (separate_tensors) {
        value.Own(SKIFF_TRY(device_of(memory).Allocate(value.bytes())));
      } else {
        blocks.push_back({value.bytes(), life.first, life.last});
        values.push_back(&value);
      }
    }
    if (blocks.empty()) continue;
    Device& device = device_of(memory);
    const bool apart = kHasOpenCl && device.keeps_tensors_apart();
    const std::vector<int64_t> sizes =
        apart ? ShareBuffers(blocks) : std::vector{PackBlocks(blocks)};
    const int64_t total = std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
    SKIFF_TRY(VerifyBlocks(blocks, total));
    std::vector<Buffer>& buffers = buffers_[target];
    buffers.resize(sizes.size());
    std::map<int64_t, std::byte*, std::greater<>> starts;
    for (int64_t i = 0, start = 0; i < std::ssize(sizes); start += sizes[i++]) {
      if (!buffers[i].data || buffers[i].bytes < sizes[i]) {
        buffers[i] = {};
        buffers[i] = {SKIFF_TRY(device.Allocate(sizes[i])), sizes[i]};
      }
      starts[start] = static_cast<std::byte*>(buffers[i].data.get());
    }
    for (size_t i = 0; i < blocks.size(); ++i) {
      const auto& [start, data] = *starts.lower_bound(blocks[i].offset);
      values[i]->data = data + (blocks[i].offset - start);
    }
    bytes_ += total;
    live_bytes_ += PeakLiveBytes(blocks);
  }
  lifetimes.FindSoleOutputs(graph);
  for (const Lifetimes::Life& life : lifetimes.lives) {
    const Lifetimes::Life& owner = *life.owner->owner;
    if (life.overwrites) graph.values[life.id].data = graph.values[owner.id].data;
    if (owner.output >= 0) sharers_.push_back({owner.output, life.id, graph.values[owner.id].data});
  }
  return {};
}

Status Arena::MoveOutputs(Graph& graph, OutputMemory memory) const {
  for (const Sharer& sharer : sharers_) {
    if (sharer.id != graph.outputs[sharer.output]) continue;
    void* data = SKIFF_TRY(memory(sharer.output, graph.values[sharer.id]));
    graph.values[sharer.id].data = data != nullptr ? data : sharer.home;
  }
  for (const Sharer& sharer : sharers_) {
    graph.values[sharer.id].data = graph.values[graph.outputs[sharer.output]].data;
  }
  return {};
}

void Arena::ReturnOutputs(Graph& graph) const {
  for (const Sharer& sharer : sharers_) graph.values[sharer.id].data = sharer.home;
}

}  // namespace skiff::lite
