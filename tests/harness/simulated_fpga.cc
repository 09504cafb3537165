#include "harness/simulated_fpga.h"

#include "harness/test_graph.h"

namespace skiff::lite {

SimulatedFpga::SimulatedFpga(Kind kind, int stall_percent, uint32_t seed)
    : faults{stall_percent, seed}, backends(Take(OpenBackends("cpu"))) {
  using enum fpga::Register;
  if (kind == kCramped) {
    faults.misread = {{kScratchBytes, 1 << 14}, {kWeightTiles, 16}, {kPartialSums, 4}};
  }
  const auto build =
      kind == kDefault ? fpga::SimulatedBuild::kDefault : fpga::SimulatedBuild::kSmall;
  core = Take(fpga::Accelerator::Open(fpga::OpenSimulator(build, &faults), backends.devices[0]));
  backends.devices[0] = core;
}

}  // namespace skiff::lite
