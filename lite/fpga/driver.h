// All that differs between a core on a board and one in the simulator.
#pragma once

#include "lite/core/status.h"
#include "lite/fpga/registers.h"

namespace skiff::lite::fpga {

class Driver {
 public:
  virtual ~Driver() = default;

  // Where the core is, for people.
  virtual std::string Description() const = 0;

  // Memory that both the processor and the core can reach, aligned to kAlignment and padded to a
  // multiple of it. It may outlive the driver.
  virtual Result<std::shared_ptr<void>> Allocate(int64_t bytes) = 0;
  virtual uint64_t BusAddress(const void* data) const = 0;
  // Cache upkeep. The core may touch bytes only between these two calls, and the processor only
  // outside them. Bytes that neither changes may stay with the core.
  virtual Status GiveToCore(const void* data, int64_t bytes) = 0;
  virtual Status TakeFromCore(const void* data, int64_t bytes) = 0;

  // Keeps other predictors and processes off the core. Only the holder may write registers or wait.
  virtual Status Acquire() = 0;
  virtual void Release() = 0;

  virtual uint32_t Read(Register which) = 0;
  virtual void Write(Register which, uint32_t value) = 0;
  // Whether kDone was set within the time that `cycles` may take.
  virtual Result<bool> WaitUntilDone(int64_t cycles) = 0;

  // Leaves the core idle. Whoever ran last may have given up on it, or died.
  Status Stop();
};

// The least that the core is waited for, since others may keep its bus busy.
inline constexpr int64_t kLeastCycles = 50'000;

// Releases a driver that has been acquired.
struct Released {
  void operator()(Driver* driver) const { driver->Release(); }
};
using Turn = std::unique_ptr<Driver, Released>;

}  // namespace skiff::lite::fpga

// What stands in for a board where there is none. The API passes it along unopened.
struct skiff_fpga_simulator {
  std::shared_ptr<skiff::lite::fpga::Driver> (*open)();
};
