#pragma once

#include "lite/fpga/accelerator.h"
#include "lite/fpga/sim/simulator.h"

namespace skiff::lite {

// The RTL under Verilator, with only the host behind it.
struct SimulatedFpga {
  enum Kind : uint8_t {
    kDefault,
    kSmall,
    kCramped,  // The small core, said to have the least of every buffer, so that all is tiled.
  };

  explicit SimulatedFpga(Kind kind, int stall_percent = 0, uint32_t seed = 1);
  SimulatedFpga(const SimulatedFpga&) = delete;

  fpga::Faults faults;
  std::shared_ptr<fpga::Accelerator> core;
  Backends backends;
};

}  // namespace skiff::lite
