// The simulated board's DMA memory. The processor and the core each have a copy, which only cache
// upkeep brings into step, so that upkeep left out shows as a wrong result.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "lite/core/status.h"

namespace skiff::lite::fpga {

class SimulatedMemory : public std::enable_shared_from_this<SimulatedMemory> {
 public:
  std::shared_ptr<void> Allocate(int64_t bytes);
  uint64_t BusAddress(const void* data);
  // Both work on whole cache lines.
  Status Clean(const void* data, int64_t bytes) { return Copy(data, bytes, true); }
  Status Invalidate(const void* data, int64_t bytes) { return Copy(data, bytes, false); }

  // These give false where nothing is allocated.
  bool ReadBeat(uint64_t address, void* beat);
  bool WriteBeat(uint64_t address, const void* beat, uint32_t strobes);

 private:
  struct Region {
    std::shared_ptr<void> cached;
    std::vector<std::byte> stored;
  };

  Status Copy(const void* data, int64_t bytes, bool to_core);
  void Free(const void* data);
  std::byte* Find(uint64_t address);

  std::mutex mutex_;
  std::map<uint64_t, Region, std::greater<>> regions_;  // By bus address.
  std::map<uintptr_t, uint64_t, std::greater<>> bus_addresses_;
  uint64_t next_ = 0x8'0000'0000;  // Where a Zynq's upper memory starts.
};

}  // namespace skiff::lite::fpga
