// The driver for the RTL under Verilator. It is a library of its own, apart from libskiff.
#pragma once

#include <map>

#include "lite/fpga/driver.h"

namespace skiff::lite::fpga {

// What tests do to the simulated board. They may change it between runs.
struct Faults {
  int stall_percent = 0;  // Of cycles, on each channel by itself. Reads then also change order.
  uint32_t seed = 1;
  // These count down with each beat, and strike at 0.
  int64_t reads_until_error = -1, writes_until_error = -1, beats_until_hang = -1;
  std::map<Register, uint32_t> misread = {};  // What these registers seem to hold.
};

enum class SimulatedBuild : uint8_t { kDefault, kSmall };

// With `faults`, which must outlive the driver, every flip-flop and memory starts at random.
std::shared_ptr<Driver> OpenSimulator(SimulatedBuild build, Faults* faults = nullptr);

}  // namespace skiff::lite::fpga
