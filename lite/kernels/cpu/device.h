// Chooses the instruction set.
#pragma once

#include "lite/core/kernel.h"
#include "lite/kernels/cpu/routines.h"

namespace skiff::lite::cpu {

struct CpuDevice final : Device {
  explicit CpuDevice(const Routines& routines) : Device(Target::kCpu), routines(routines) {}
  const Routines& routines;
};

inline const Routines& RoutinesOf(const Call& call) {
  return static_cast<const CpuDevice&>(call.device).routines;
}

// The instruction sets that this processor runs, best first.
std::vector<const Routines*> AvailableRoutines();

// The best of them, but none better than `max_isa` or, failing that, $SKIFF_MAX_ISA.
Result<std::shared_ptr<Device>> OpenDevice(std::string_view max_isa);

}  // namespace skiff::lite::cpu
