// The ways into and out of the core's memory, which the processor can also reach. They use the cpu
// target's own kernels, so the results are that target's.
#include <cstring>

#include "lite/core/ops/bytes.h"
#include "lite/fpga/accelerator.h"
#include "lite/kernels/cpu/kernels.h"
#include "lite/kernels/fpga/kernels.h"
#include "lite/kernels/host/kernels.h"

namespace skiff::lite::fpga {
namespace {

// A fetch is only a view. A feed is a copy, since the core cannot reach the caller's memory.
class IoCopyKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    if (call.out().place.memory == Target::kFpga) return {.method = "feed"};
    return {.view_offset = 0};
  }

  Status Run(const Call& call) override {
    SKIFF_TRY(AcceleratorOf(call).Recover());
    std::memcpy(call.out().data, call.in()[0].data, call.out().bytes());
    return {};
  }
};

class OnProcessor final : public Kernel {
 public:
  explicit OnProcessor(std::unique_ptr<Kernel> kernel) : kernel_(std::move(kernel)) {}

 private:
  static Call ForProcessor(const Call& call) {
    return {call.graph, call.nodes, AcceleratorOf(call).processor(), call.pool, call.scratches};
  }

  Needs Plan(const Call& call) override {
    return {.scratch_bytes = kernel_->Plan(ForProcessor(call)).scratch_bytes, .method = "by cpu"};
  }

  Status Run(const Call& call) override {
    SKIFF_TRY(AcceleratorOf(call).Recover());
    return kernel_->Run(ForProcessor(call));
  }

  const std::unique_ptr<Kernel> kernel_;
};

}  // namespace

int ClaimLayout(const Site& site) { return IsByte(site.in()[0].type); }

int ClaimSoftmax(const Site& site) {
  const Node* const node = site.nodes.data();
  return node != site.graph.nodes.data() && node[-1].As<Dequantize>() &&
         node[-1].outputs[0] == node->inputs[0];
}

std::unique_ptr<Kernel> CreateIoCopy() { return Create<IoCopyKernel>(); }

std::unique_ptr<Kernel> CreateLayout() { return std::make_unique<OnProcessor>(cpu::CreateCopy()); }

std::unique_ptr<Kernel> CreateQuantize() {
  return std::make_unique<OnProcessor>(host::Stateless<cpu::RunQuantize>());
}

std::unique_ptr<Kernel> CreateDequantize() {
  return std::make_unique<OnProcessor>(host::Stateless<cpu::RunDequantize>());
}

std::unique_ptr<Kernel> CreateSoftmax() {
  return std::make_unique<OnProcessor>(cpu::CreateSoftmax());
}

}  // namespace skiff::lite::fpga
