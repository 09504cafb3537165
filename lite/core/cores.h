// Tells a machine's big cores from its little ones, and keeps threads on them.
#pragma once

#include <bitset>
#include <vector>

#include "lite/core/status.h"

namespace skiff::lite {

using CoreSet = std::bitset<1024>;

// Where one thread of a pool runs. It gets a whole kind of core and never a single one, so that
// the system can still spread out the threads of several pools.
struct Seat {
  CoreSet cores = {};  // Empty for anywhere.
  int share = 1;       // Of each job, in proportion to its speed.
  size_t machine_cores = 0;
};

// The cores that this thread may run on now.
CoreSet AllowedCores();

struct Machine {
  std::string sysfs = "/sys/devices/system/cpu";
  CoreSet allowed = AllowedCores();
#if defined(__x86_64__)
  bool clock_tells_kind = false;  // Like cores there may boost to different clocks.
#else
  bool clock_tells_kind = true;
#endif
};

// A seat for each thread, fastest first. `choice` is big, little, all or unpinned. The first two
// give no more seats than there are such cores.
Result<std::vector<Seat>> ChooseSeats(std::string_view choice, int threads,
                                      const Machine& machine = {});

// Keeps this thread to those of the seat's cores that it is allowed, if there are any. Gives what
// it was allowed before, if that changed.
std::optional<CoreSet> Sit(const Seat& seat);

// Moves this thread off `core` if it is there, and if it may use a core for each of `threads`. A
// system may leave two busy threads on one core for a second while another core is idle.
void LeaveCore(int core, int threads, const Seat& seat);

// Sits only while it lives.
class Seated {
 public:
  explicit Seated(const Seat& seat) : before_(Sit(seat)) {}
  ~Seated();
  Seated(const Seated&) = delete;
  Seated& operator=(const Seated&) = delete;

 private:
  std::optional<CoreSet> before_;
};

}  // namespace skiff::lite
