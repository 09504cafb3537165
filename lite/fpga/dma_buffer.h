// A cached u-dma-buf buffer, shared out among threads and processes.
#pragma once

#include <mutex>

#include "lite/fpga/device_file.h"

namespace skiff::lite::fpga {

class DmaBuffer : public std::enable_shared_from_this<DmaBuffer> {
 public:
  enum class Owner { kProcessor, kCore };

  static Result<std::shared_ptr<DmaBuffer>> Open(const std::string& node,
                                                 const std::string& attributes);

  int64_t size() const { return size_; }
  // The lowest free block that fits. It keeps the buffer alive.
  Result<std::shared_ptr<void>> Allocate(int64_t bytes);
  uint64_t BusAddress(const void* data) const { return bus_address_ + OffsetOf(data); }
  Status HandTo(Owner owner, const void* data, int64_t bytes) const;

 private:
  DmaBuffer(DeviceFile claims, DeviceFile probe)
      : claims_(std::move(claims)), probe_(std::move(probe)) {}

  uint64_t OffsetOf(const void* data) const {
    return reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(memory_.get());
  }
  Result<int64_t> Claim(int64_t bytes);

  // The kernel's table of locks is the only record of what is in use: a block is a lock on its
  // bytes of the node. A file cannot see its own locks, so a second one looks for gaps.
  DeviceFile claims_, probe_;
  std::mutex claiming_;
  // Absent where the hardware keeps the caches coherent.
  std::optional<DeviceFile> sync_for_cpu_, sync_for_device_;
  std::shared_ptr<char> memory_;
  uint64_t bus_address_ = 0;
  int64_t size_ = 0;
};

}  // namespace skiff::lite::fpga
