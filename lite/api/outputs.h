// Where a predictor's outputs go: into the caller's memory, or back to its inputs as state.
#pragma once

#include "lite/core/executor.h"
#include "lite/core/growing_buffer.h"

namespace skiff::lite {

class Outputs {
 public:
  explicit Outputs(const Graph& graph) : graph_(graph), slots_(graph.outputs.size()) {}

  Status SetBuffer(size_t index, void* data, size_t bytes);
  Status BindState(size_t output, size_t input);
  void ResetState();

  // Runs with the state in place of any input that was left out.
  Status Run(Executor& executor, std::vector<Tensor>& inputs);
  // Where the latest run left an output, or null if in the executor.
  void* data(size_t index) const;

  void* (*allocate)(void* context, size_t index, int64_t bytes) = nullptr;
  void* context = nullptr;

 private:
  struct Slot {
    void* buffer = nullptr;
    size_t capacity = 0;
    int input = -1;     // That it is the state of.
    Tensor state = {};  // Without data until it has a value.
    // A run reads the first and writes the second, so one that fails leaves the state as it was.
    GrowingBuffer memories[2];
    // In the latest run:
    bool asked = false;
    void* callers = nullptr;
    void* written = nullptr;  // By the kernels themselves.
  };

  Status FillInState(Slot& slot, std::vector<Tensor>& inputs) const;
  // Gives the memory that the output is wanted in first, or null.
  Result<void*> Destination(int index, const Tensor& output);

  const Graph& graph_;
  std::vector<Slot> slots_;
  bool in_use_ = false;
};

}  // namespace skiff::lite
