// Runs an If or a Loop, with an executor for each body.
#pragma once

#include "lite/core/function_ref.h"
#include "lite/core/graph.h"

namespace skiff::lite {

class Executor;
struct Loop;

class ControlFlow {
 public:
  ControlFlow();
  ~ControlFlow();

  // Sets the shapes and data of the node's outputs, which stay valid until the next call. Gives
  // whether a shape changed.
  Result<bool> Run(const Executor& outer, Graph& graph, const Node& node);
  // Visits the bodies that have ever run.
  void ForBodies(FunctionRef<void(Executor&)> visit) const;

 private:
  Result<Executor*> Body(const Executor& outer, const Node& node, int index);
  Status RunIf(const Executor& outer, const Operands& in, const Node& node);
  Status RunLoop(const Executor& outer, const Operands& in, const Node& node);
  Status Collect(const Loop& loop, int output, const Tensor& piece, int64_t trip);

  std::array<std::unique_ptr<Executor>, 2> bodies_;
  // Kept between runs, so that a repeated one allocates nothing.
  std::vector<Tensor> arguments_, results_;
  std::vector<std::vector<std::byte>> buffers_;  // For each of a Loop's outputs.
};

}  // namespace skiff::lite
