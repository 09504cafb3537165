#include "lite/fpga/sim/memory.h"

#include <cstring>

#include "lite/core/tensor.h"
#include "lite/fpga/commands.h"

namespace skiff::lite::fpga {

std::shared_ptr<void> SimulatedMemory::Allocate(int64_t bytes) {
  const int64_t size = RoundUp(std::max<int64_t>(bytes, 1), kAlignment);
  Region region{AllocateHost(size), std::vector(size, std::byte{0xa5})};
  void* const data = region.cached.get();
  // Made first, so that it also cleans up after a failure below.
  std::shared_ptr<void> owner(data,
                              [self = shared_from_this()](void* freed) { self->Free(freed); });
  const std::lock_guard lock(mutex_);
  bus_addresses_.emplace(reinterpret_cast<uintptr_t>(data), next_);
  regions_.emplace(next_, std::move(region));
  next_ += size + kAlignment;
  return owner;
}

void SimulatedMemory::Free(const void* data) {
  const std::lock_guard lock(mutex_);
  const auto entry = bus_addresses_.extract(reinterpret_cast<uintptr_t>(data));
  if (entry) regions_.erase(entry.mapped());
  if (regions_.empty()) return;
  // Addresses past the last region are free again.
  const auto& [last, highest] = *regions_.begin();
  next_ = last + highest.stored.size() + kAlignment;
}

uint64_t SimulatedMemory::BusAddress(const void* data) {
  const std::lock_guard lock(mutex_);
  const auto at = reinterpret_cast<uintptr_t>(data);
  const auto found = bus_addresses_.lower_bound(at);
  return found == bus_addresses_.end() ? 0 : found->second + (at - found->first);
}

std::byte* SimulatedMemory::Find(uint64_t address) {
  const auto found = regions_.lower_bound(address);
  if (found == regions_.end() || address - found->first >= found->second.stored.size()) return {};
  return &found->second.stored[address - found->first];
}

Status SimulatedMemory::Copy(const void* data, int64_t bytes, bool to_core) {
  if (bytes == 0) return {};
  const uint64_t address = BusAddress(data);
  const auto skipped = static_cast<int64_t>(address % kAlignment);
  const int64_t size = RoundUp(skipped + bytes, kAlignment);
  const std::lock_guard lock(mutex_);
  std::byte* const stored = Find(address - skipped);
  SKIFF_REQUIRE(stored != nullptr && Find(address + bytes - 1) == stored + skipped + bytes - 1,
                "cache upkeep was asked for outside the FPGA's memory");
  auto* const cached = const_cast<std::byte*>(static_cast<const std::byte*>(data)) - skipped;
  std::memcpy(to_core ? stored : cached, to_core ? cached : stored, size);
  return {};
}

bool SimulatedMemory::ReadBeat(uint64_t address, void* beat) {
  const std::lock_guard lock(mutex_);
  const std::byte* const stored = Find(address);
  if (stored != nullptr) std::memcpy(beat, stored, kBeat);
  return stored != nullptr;
}

bool SimulatedMemory::WriteBeat(uint64_t address, const void* beat, uint32_t strobes) {
  const std::lock_guard lock(mutex_);
  std::byte* const stored = Find(address);
  for (int i = 0; i < kBeat && stored != nullptr; ++i) {
    if ((strobes >> i & 1) != 0) stored[i] = static_cast<const std::byte*>(beat)[i];
  }
  return stored != nullptr;
}

}  // namespace skiff::lite::fpga
