// Chooses the instruction set.
#pragma once

#include "lite/core/kernel.h"
#include "lite/kernels/cpu/byte_routines.h"
#include "lite/kernels/cpu/caches.h"

namespace skiff::lite::cpu {

struct InstructionSet {
  const char* name;
  const Routines& routines;
  const ByteRoutines& byte_routines;
  const ByteProduct& byte_product;
  ByteDepthwiseRoutine& byte_depthwise;
  const HalfRoutines* half_routines = nullptr;
  const ByteProduct* by_matrices = nullptr;  // See kMatrixSide.
};

struct CpuDevice final : Device {
  explicit CpuDevice(const InstructionSet& set, const Caches& caches = {})
      : Device(Target::kCpu), set(set), caches(caches) {}
  const InstructionSet set;
  const Caches caches;
};

inline const InstructionSet& InstructionSetOf(const Call& call) {
  return static_cast<const CpuDevice&>(call.device).set;
}
inline const Caches& CachesOf(const Call& call) {
  return static_cast<const CpuDevice&>(call.device).caches;
}
inline const Routines& RoutinesOf(const Call& call) { return InstructionSetOf(call).routines; }
inline const ByteRoutines& ByteRoutinesOf(const Call& call) {
  return InstructionSetOf(call).byte_routines;
}

// The instruction sets that this processor runs, best first.
std::vector<const char*> AvailableInstructionSets();

// The best of them, but none better than `max_isa` or, failing that, $SKIFF_MAX_ISA.
Result<std::shared_ptr<Device>> OpenDevice(std::string_view max_isa);

}  // namespace skiff::lite::cpu
