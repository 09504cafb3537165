#include "lite/kernels/cpu/device.h"

#include <cstdlib>

namespace skiff::lite::cpu {

#if defined(__x86_64__)
namespace avx512 {
extern const Routines kRoutines;
}
namespace avx2 {
extern const Routines kRoutines;
}
namespace ssse3 {
extern const Routines kRoutines;
}
#else
namespace neon {
extern const Routines kRoutines;
}
#endif

namespace {

struct InstructionSet {
  const Routines* routines;
  bool available;
};

// Best first.
auto InstructionSets() {
#if defined(__x86_64__)
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return std::array<InstructionSet, 3>{{{&avx512::kRoutines, has_avx512},
                                        {&avx2::kRoutines, has_avx2},
                                        {&ssse3::kRoutines, __builtin_cpu_supports("ssse3") != 0}}};
#else
  return std::array<InstructionSet, 1>{{{&neon::kRoutines, true}}};
#endif
}

}  // namespace

std::vector<const Routines*> AvailableRoutines() {
  std::vector<const Routines*> available;
  for (const InstructionSet& set : InstructionSets()) {
    if (set.available) available.push_back(set.routines);
  }
  return available;
}

Result<std::shared_ptr<Device>> OpenDevice(std::string_view max_isa) {
  if (const char* cap = std::getenv("SKIFF_MAX_ISA"); cap != nullptr && max_isa.empty()) {
    max_isa = cap;
  }
  bool allowed = max_isa.empty();
  std::string names;
  for (const auto& [routines, available] : InstructionSets()) {
    allowed |= max_isa == routines->name;
    if (allowed && available) {
      return std::shared_ptr<Device>(std::make_shared<CpuDevice>(*routines));
    }
    names += Cat(names.empty() ? "" : ", ", routines->name);
  }
  SKIFF_REQUIRE(allowed, "instruction set '", max_isa,
                "' is unknown; set max_isa or SKIFF_MAX_ISA to one of ", names);
  return Error("this processor has none of ", names, "; use the host target");
}

}  // namespace skiff::lite::cpu
