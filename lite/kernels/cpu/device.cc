#include "lite/kernels/cpu/device.h"

#include <sys/auxv.h>

#include <cstdlib>

#include "lite/core/tailoring.h"

namespace skiff::lite::cpu {

#define SKIFF_DECLARE_ROUTINES(isa)        \
  namespace isa {                          \
  extern const Routines kRoutines;         \
  extern const ByteRoutines kByteRoutines; \
  extern const ByteProduct kByteProduct;   \
  ByteDepthwiseRoutine RunByteDepthwise;   \
  }
SKIFF_DECLARE_ROUTINES(avx512vnni)
SKIFF_DECLARE_ROUTINES(avx512)
SKIFF_DECLARE_ROUTINES(avxvnni)
SKIFF_DECLARE_ROUTINES(avx2)
SKIFF_DECLARE_ROUTINES(ssse3)
SKIFF_DECLARE_ROUTINES(i8mm)
SKIFF_DECLARE_ROUTINES(dotprod)
SKIFF_DECLARE_ROUTINES(neon)
namespace fp16 {
extern const HalfRoutines kHalfRoutines;
}

// What a tailored build has in place of the routines that none of its kernels call.
constexpr bool kConvolvesBytes = KeepsOperator("IntegerConv");
constexpr bool kMultipliesBytes = kConvolvesBytes || KeepsOperator("DynamicMatMul");
constexpr ByteProduct kNoProduct{};
static void NoDepthwise(const ByteDepthwise& /*unused*/) {}

// The routines of `base`, but those that multiply bytes from `products`.
#define SKIFF_ROUTINES(base, products)                                                          \
  base::kRoutines, base::kByteRoutines, kMultipliesBytes ? products::kByteProduct : kNoProduct, \
      kConvolvesBytes ? products::RunByteDepthwise : NoDepthwise

namespace {

struct Candidate {
  InstructionSet set;
  bool available;
};

// Best first.
auto Candidates() {
#if defined(__x86_64__)
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return std::to_array<Candidate>({
      {{"avx512vnni", SKIFF_ROUTINES(avx512, avx512vnni)},
       has_avx512 && __builtin_cpu_supports("avx512vnni")},
      {{"avx512", SKIFF_ROUTINES(avx512, avx512)}, has_avx512},
      {{"avxvnni", SKIFF_ROUTINES(avx2, avxvnni)}, has_avx2 && __builtin_cpu_supports("avxvnni")},
      {{"avx2", SKIFF_ROUTINES(avx2, avx2)}, has_avx2},
      {{"ssse3", SKIFF_ROUTINES(ssse3, ssse3)}, __builtin_cpu_supports("ssse3") != 0},
  });
#elif defined(__aarch64__)
  // Linux sets only the bits that all cores have. Older headers lack these names.
  constexpr uint64_t kHwcapHalves = 1 << 10, kHwcapDotProduct = 1 << 20,
                     kHwcap2MatrixInt8 = 1 << 13;
  constexpr bool kHasHalves = KeepsTarget("fp16");
  const HalfRoutines* halves =
      kHasHalves && (getauxval(AT_HWCAP) & kHwcapHalves) != 0 ? &fp16::kHalfRoutines : nullptr;
  const bool has_dot = (getauxval(AT_HWCAP) & kHwcapDotProduct) != 0;
  const bool has_i8mm = has_dot && (getauxval(AT_HWCAP2) & kHwcap2MatrixInt8) != 0;
  return std::to_array<Candidate>({
      {{"i8mm", SKIFF_ROUTINES(neon, dotprod), halves,
        kMultipliesBytes ? &i8mm::kByteProduct : nullptr},
       has_i8mm},
      {{"dotprod", SKIFF_ROUTINES(neon, dotprod), halves}, has_dot},
      {{"fp16", SKIFF_ROUTINES(neon, neon), halves}, halves != nullptr},
      {{"neon", SKIFF_ROUTINES(neon, neon)}, true},
  });
#else
  constexpr uint32_t kHwcapNeon = 1 << 12;
  return std::to_array<Candidate>(
      {{{"neon", SKIFF_ROUTINES(neon, neon)}, (getauxval(AT_HWCAP) & kHwcapNeon) != 0}});
#endif
}

Caches CachesHere() {
#if defined(__x86_64__)
  return {};  // The defaults were tuned there.
#else
  return ReadCaches();
#endif
}

}  // namespace

std::vector<const char*> AvailableInstructionSets() {
  std::vector<const char*> names;
  for (const auto& [set, available] : Candidates()) {
    if (available) names.push_back(set.name);
  }
  return names;
}

Result<std::shared_ptr<Device>> OpenDevice(std::string_view max_isa) {
  if (const char* cap = std::getenv("SKIFF_MAX_ISA"); cap != nullptr && max_isa.empty()) {
    max_isa = cap;
  }
  bool allowed = max_isa.empty();
  std::string names;
  for (const auto& [set, available] : Candidates()) {
    allowed |= max_isa == set.name;
    if (allowed && available) {
      return std::shared_ptr<Device>(std::make_shared<CpuDevice>(set, CachesHere()));
    }
    names += Cat(names.empty() ? "" : ", ", set.name);
  }
  SKIFF_REQUIRE(allowed, "instruction set '", max_isa,
                "' is unknown; set max_isa or SKIFF_MAX_ISA to one of ", names);
  return Error("this processor has none of ", names, "; use the host target");
}

}  // namespace skiff::lite::cpu
