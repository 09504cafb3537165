// Plain C++ for every operator: the fallback, the constant folder and the tests' reference.
#pragma once

#include "lite/core/kernel.h"

namespace skiff::lite::host {

// Each operator's source defines this for it, and the registry finds it by AllOps.
template <typename Op>
std::unique_ptr<Kernel> KernelOf();
// The one kernel of every operator that only moves data.
std::unique_ptr<Kernel> CreateCopy();

// Makes a kernel of a function. If it works in place, its output may be its first input.
class StatelessKernel final : public Kernel {
 public:
  StatelessKernel(Status (*function)(const Call&), bool in_place)
      : function_(function), in_place_(in_place) {}

 private:
  Needs Plan(const Call& call) override {
    const std::vector<ValueId>& in = call.nodes[0].inputs;
    return in_place_ && std::ranges::count(in, in[0]) == 1 ? Needs{.overwritable = {in[0]}}
                                                           : Needs{};
  }
  Status Run(const Call& call) override { return function_(call); }

  Status (*function_)(const Call&);
  bool in_place_;
};

template <Status (*Function)(const Call&), bool InPlace = false>
std::unique_ptr<Kernel> Stateless() {
  return std::make_unique<StatelessKernel>(Function, InPlace);
}

inline void CopyUnlessSame(const Tensor& from, const Tensor& to) {
  if (from.data != to.data) std::copy_n(from.as<char>(), from.bytes(), to.as<char>());
}

// Where the lane-th line along an axis starts, if the axis has `length` elements `step` apart.
constexpr int64_t LaneStart(int64_t lane, int64_t length, int64_t step) {
  return lane / step * length * step + lane % step;
}

// What one scalar operation costs, in the thread pool's units.
inline constexpr int64_t kScalarCost = 16;

}  // namespace skiff::lite::host
