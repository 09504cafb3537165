// Gives memory to the values that a stretch of steps writes.
#pragma once

#include "lite/core/kernel.h"

namespace skiff::lite {

// Given an output whose shape is now known, gives memory to write it in, or null. It may be asked
// again, and must then answer alike.
using OutputMemory = FunctionRef<Result<void*>(int index, const Tensor& output)>;

class Arena {
 public:
  struct Step {
    int index;
    std::span<const Node> nodes;
    Needs& needs;  // Its view_offset is cleared where the output must be a copy after all.
  };

  // For a value that is read after the run.
  static constexpr int kKept = INT32_MAX;

  // Sets `data` in the values that `steps` write, other than views. `last_reader` holds a step's
  // index for each value.
  Status Assign(Graph& graph, std::span<const Step> steps, std::span<const int> last_reader,
                FunctionRef<Device&(Target)> device_of, bool separate_tensors);

  // Has the steps write outputs into other memory, until ReturnOutputs. It asks only about those
  // that fill a piece of the arena by themselves.
  Status MoveOutputs(Graph& graph, OutputMemory memory) const;
  void ReturnOutputs(Graph& graph) const;

  int64_t bytes() const { return bytes_; }
  int64_t live_bytes() const { return live_bytes_; }

 private:
  struct Buffer {
    std::shared_ptr<void> data;
    int64_t bytes = 0;
  };

  // A value that lies where an output does.
  struct Sharer {
    int output;
    ValueId id;
    void* home;
  };

  std::vector<Sharer> sharers_;
  std::array<std::vector<Buffer>, std::size(kTargetNames)> buffers_;  // By Target.
  int64_t bytes_ = 0, live_bytes_ = 0;
};

}  // namespace skiff::lite
