#include "lite/kernels/cpu/caches.h"

#include <bit>

#include "lite/core/read_number.h"

namespace skiff::lite::cpu {
namespace {

// A core's share of its data cache at that level, in KB, or 0 if that is hidden.
int64_t ShareOf(const Machine& machine, int core, int level) {
  // Linux lists a level's data cache before its instruction cache.
  for (int index = 0; index <= level; ++index) {
    const auto read = [&](const char* file, int base) {
      return ReadNumber(Cat(machine.sysfs, "/cpu", core, "/cache/index", index, file).c_str(), "",
                        base)
          .value_or(0);
    };
    if (read("/level", 10) != level) continue;
    const int sharers = std::popcount(static_cast<uint32_t>(read("/shared_cpu_map", 16)));
    return read("/size", 10) / std::max(sharers, 1);
  }
  return 0;
}

}  // namespace

Caches ReadCaches(const Machine& machine) {
  int first = -1, last = 0;
  for (int core = 0; core < static_cast<int>(machine.allowed.size()); ++core) {
    if (!machine.allowed[core]) continue;
    if (first < 0) first = core;
    last = core;
  }
  const auto share = [&](int level) {
    return std::max(ShareOf(machine, first, level), ShareOf(machine, last, level));
  };
  // Smaller blocks would be mostly edges, and larger ones would gain nothing more.
  Caches caches;
  if (const int64_t size = share(1)) caches.first_bytes = std::clamp<int64_t>(size, 16, 64) * 768;
  if (const int64_t size = share(2)) {
    caches.second_floats = std::clamp<int64_t>(size, 128, 512) * 768 / 4;
  }
  return caches;
}

}  // namespace skiff::lite::cpu
