// The FPGA target's device: a core, reached through either driver.
#pragma once

#include "lite/core/kernel.h"
#include "lite/fpga/commands.h"
#include "lite/fpga/driver.h"

namespace skiff::lite::fpga {

class Accelerator final : public Device {
 public:
  // `processor` runs the kernels that work on the core's memory without the core.
  static Result<std::shared_ptr<Accelerator>> Open(std::shared_ptr<Driver> driver,
                                                   std::shared_ptr<Device> processor);
  Accelerator(std::shared_ptr<Driver> driver, std::shared_ptr<Device> processor, const Build& build)
      : Device(Target::kFpga),
        driver_(std::move(driver)),
        processor_(std::move(processor)),
        build_(build) {}

  Result<std::shared_ptr<void>> Allocate(int64_t bytes) override;
  std::string Description() const override;
  Status Download(const void* from, void* to, int64_t bytes) override;
  bool Keeps(const Node& node) const override;
  const char* Refusal(const Node& node) const override;
  int64_t multipliers() const override { return build_.lanes * build_.depth; }

  Driver& driver() const { return *driver_; }
  Device& processor() const { return *processor_; }
  const Build& build() const { return build_; }

  // Runs a list that the core has been given. It counts as hung at many times `expected_cycles`.
  Result<Stamp> Run(const void* list, int64_t bytes, int64_t expected_cycles);
  // A core that hung may yet write to its memory, so this comes before the processor does.
  Status Recover();

 private:
  Status Stop();
  Result<Stamp> RunAcquired(const void* list, int64_t bytes, int64_t expected_cycles);

  const std::shared_ptr<Driver> driver_;
  const std::shared_ptr<Device> processor_;
  const Build build_;
  bool hung_ = false;
};

// The board's core, or else the simulator if there is one.
Result<std::shared_ptr<Accelerator>> OpenDevice(const skiff_fpga_simulator* simulator,
                                                std::shared_ptr<Device> processor);

inline Accelerator& AcceleratorOf(const Call& call) {
  return static_cast<Accelerator&>(call.device);
}

}  // namespace skiff::lite::fpga
