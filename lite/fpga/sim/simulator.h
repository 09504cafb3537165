// The driver for the RTL under Verilator. It is a library of its own, apart from libskiff.
#pragma once

#include "lite/fpga/driver.h"

namespace skiff::lite::fpga {

// What tests do to the simulated bus. They may change it between runs.
struct BusFaults {
  int stall_percent = 0;  // Of cycles, on each channel by itself. Reads then also change order.
  uint32_t seed = 1;
  // These count down with each beat, and strike at 0.
  int64_t reads_until_error = -1, writes_until_error = -1, beats_until_hang = -1;
};

enum class SimulatedBuild : uint8_t { kDefault, kSmall };

// With `faults`, which must outlive the driver, every flip-flop and memory starts at random.
std::shared_ptr<Driver> OpenSimulator(SimulatedBuild build, BusFaults* faults = nullptr);

}  // namespace skiff::lite::fpga
