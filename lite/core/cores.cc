#include "lite/core/cores.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "lite/core/read_number.h"

namespace skiff::lite {
namespace {

// Anything larger is a server, whose cores are alike and would be slow to read.
constexpr int kMostCores = 32;

// Android's cpu_set_t holds only 32 cores in a 32-bit process.
bool Allow(const CoreSet& cores) {
  return sched_setaffinity(0, sizeof cores, reinterpret_cast<const cpu_set_t*>(&cores)) == 0;
}

// One measure of each core's speed. It is 0 where unknown, as for an offline core.
struct Speeds {
  Speeds(const Machine& machine, int cores, const char* file) {
    for (int core = 0; core < cores; ++core) {
      of[core] = ReadNumber(Cat(machine.sysfs, "/cpu", core, file).c_str()).value_or(0);
      if (of[core] > 0 && (least == 0 || of[core] < least)) least = of[core];
      most = std::max(most, of[core]);
    }
  }
  std::array<int64_t, kMostCores> of{};
  int64_t least = 0, most = 0;
};

// The allowed cores of one kind.
struct Kind {
  void Add(int core, int64_t speed) {
    least = count++ == 0 ? speed : std::min(least, speed);
    most = std::max(most, speed);
    cores[core] = true;
  }
  // Where a thread may be on a slow core or a fast one, it gets two tasks, so that one can move.
  int share() const { return 2 * most > 3 * least ? 2 : 1; }

  CoreSet cores;
  int count = 0;
  int64_t least = 0, most = 0;
};

struct Kinds {
  Kind big, little;
  size_t machine_cores = 0;
  int speed_ratio = 1;
};

Kinds ReadKinds(const Machine& machine) {
  const auto exists = [&](int core) {
    return access(Cat(machine.sysfs, "/cpu", core).c_str(), F_OK) == 0;
  };
  if (exists(kMostCores)) return {};
  int cores = 0;
  while (exists(cores)) ++cores;
  // The scheduler's own measure. Older kernels lack it, or give every core the same.
  Speeds speeds(machine, cores, "/cpu_capacity");
  const bool by_clock = speeds.least == speeds.most && machine.clock_tells_kind;
  if (by_clock) speeds = Speeds(machine, cores, "/cpufreq/cpuinfo_max_freq");
  // Only the slowest cluster can be little. A clock understates the gap.
  const bool has_little = 100 * speeds.least < (by_clock ? 92 : 70) * speeds.most;
  Kinds kinds;
  kinds.machine_cores = cores;
  for (int core = 0; core < cores; ++core) {
    const int64_t speed = speeds.of[core];
    if (speed == 0 || !machine.allowed[core]) continue;
    (has_little && 100 * speed < 105 * speeds.least ? kinds.little : kinds.big).Add(core, speed);
  }
  if (has_little) {
    const int64_t ratio = (kinds.big.least + speeds.least / 2) / speeds.least;
    kinds.speed_ratio = static_cast<int>(std::clamp<int64_t>(ratio, 2, 4));
  }
  return kinds;
}

}  // namespace

CoreSet AllowedCores() {
  CoreSet cores;
  sched_getaffinity(0, sizeof cores, reinterpret_cast<cpu_set_t*>(&cores));
  return cores;
}

Result<std::vector<Seat>> ChooseSeats(std::string_view choice, int threads,
                                      const Machine& machine) {
  SKIFF_REQUIRE(choice == "big" || choice == "little" || choice == "all" || choice == "unpinned",
                "cores '", choice, "' is unknown; use big, little, all or unpinned");
  // Threads that take turns on a core only cut the work finer and wait for each other.
  const int most = static_cast<int>(machine.allowed.count()) * (choice == "unpinned" ? 2 : 1);
  if (most > 0) threads = std::min(threads, most);
  if (choice == "unpinned" && threads == 1) return std::vector<Seat>(1);
  const auto [big, little, machine_cores, speed_ratio] = ReadKinds(machine);
  const bool mixed = big.count > 0 && little.count > 0;
  if (mixed && choice == "little") {
    return std::vector(std::min(threads, little.count), Seat{little.cores, 1, machine_cores});
  }
  // A lone big core is not worth holding to, since every pool would crowd onto it.
  if (!mixed || choice == "unpinned" || big.count == 1) {
    return std::vector(threads, Seat{.share = mixed && threads > big.count ? 2 : big.share()});
  }
  std::vector seats(std::min(threads, big.count), Seat{big.cores, big.share(), machine_cores});
  if (choice == "all" && threads > big.count) {
    for (Seat& seat : seats) seat.share = speed_ratio;
    seats.resize(std::min(threads, big.count + little.count), {little.cores, 1, machine_cores});
  }
  return seats;
}

std::optional<CoreSet> Sit(const Seat& seat) {
  if (seat.cores.none()) return {};
  CoreSet allowed = AllowedCores();
  const CoreSet wanted = allowed & seat.cores;
  if (wanted.none() || wanted == allowed) return {};
  // The system call leaves out cores that are offline, and the thread should keep its right to
  // them.
  if (allowed.count() < seat.machine_cores) {
    allowed |= ReadNumber("/proc/thread-self/status", "Cpus_allowed:", 16).value_or(0);
  }
  return Allow(wanted) ? std::optional(allowed) : std::nullopt;
}

void LeaveCore(int core, int threads, const Seat& seat) {
  if (sched_getcpu() != core || core < 0) return;
  Seat elsewhere{AllowedCores(), 1, seat.machine_cores};
  if (std::cmp_less(elsewhere.cores.count(), threads)) return;
  elsewhere.cores[core] = false;
  const Seated for_a_moment(elsewhere);
}

Seated::~Seated() {
  if (before_) Allow(*before_);
}

}  // namespace skiff::lite
