// Plain C++ for every operator: the fallback, the constant folder and the tests' reference.
#pragma once

#include "lite/core/kernel.h"

namespace skiff::lite::host {

Status RunConv(const Call& call);
Status RunMatMul(const Call& call);
Status RunPool(const Call& call);
Status RunReduce(const Call& call);
Status RunSoftmax(const Call& call);
Status RunResize(const Call& call);
Status RunElementwise(const Call& call);
Status RunGather(const Call& call);
Status RunShapeOf(const Call& call);
Status RunRelayout(const Call& call);
std::unique_ptr<Kernel> CreateCopy();

// Makes a kernel of a function.
template <Status (*Function)(const Call&)>
std::unique_ptr<Kernel> Stateless() {
  struct Adapter final : Kernel {
    Status Run(const Call& call) override { return Function(call); }
  };
  return Create<Adapter>();
}

// What one scalar operation costs, in the thread pool's units.
inline constexpr int64_t kScalarCost = 16;

}  // namespace skiff::lite::host
