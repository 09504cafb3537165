#include "lite/fpga/dma_buffer.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "lite/core/read_number.h"
#include "lite/core/tensor.h"

namespace skiff::lite::fpga {
namespace {

constexpr uint64_t kBusReach = uint64_t{1} << 40;
// A sync command has 32 bits for the offset, and counts the size in units of 16 bytes.
constexpr uint64_t kSyncReach = UINT32_MAX;
constexpr int64_t kSyncUnit = 16;

}  // namespace

Result<std::shared_ptr<DmaBuffer>> DmaBuffer::Open(const std::string& node,
                                                   const std::string& attributes) {
  SKIFF_REQUIRE(access(attributes.c_str(), F_OK) == 0 || errno != ENOENT, "there is no ",
                attributes, "; load the u-dma-buf module, and see dmesg for whether the kernel's ",
                "CMA pool had room for the buffer");
  // Without O_SYNC the mapping is cached.
  DeviceFile claims = SKIFF_TRY(DeviceFile::Open(node, O_RDWR));
  DeviceFile probe = SKIFF_TRY(DeviceFile::Open(node, O_RDONLY));
  std::shared_ptr<DmaBuffer> buffer(new DmaBuffer(std::move(claims), std::move(probe)));

  const uint64_t address = SKIFF_TRY(RequireNumber(attributes + "/phys_addr"));
  const uint64_t size = std::min(SKIFF_TRY(RequireNumber(attributes + "/size")), kSyncReach);
  SKIFF_REQUIRE(address <= kBusReach - size, node,
                " lies beyond the core's 40 address bits; lower its dma-mask in the device tree");
  buffer->bus_address_ = address;
  buffer->size_ = size / kAlignment * kAlignment;
  buffer->memory_ = SKIFF_TRY(buffer->claims_.Map(buffer->size_));

  // Only some architectures have this attribute.
  if (ReadNumber((attributes + "/dma_coherent").c_str()) == 1) return buffer;
  buffer->sync_for_cpu_.emplace(
      SKIFF_TRY(DeviceFile::Open(attributes + "/sync_for_cpu", O_WRONLY)));
  buffer->sync_for_device_.emplace(
      SKIFF_TRY(DeviceFile::Open(attributes + "/sync_for_device", O_WRONLY)));
  return buffer;
}

// Gives -1 if no gap is large enough.
Result<int64_t> DmaBuffer::Claim(int64_t bytes) {
  SKIFF_TRY(claims_.RefuseForkedChild());  // The mutex may have been copied locked.
  const std::lock_guard guard(claiming_);
  for (int64_t offset = 0; offset <= size_ - bytes;) {
    if (const int64_t end = SKIFF_TRY(probe_.EndOfLockIn(offset, bytes))) {
      offset = RoundUp(std::min(end, size_), kAlignment);
    } else if (SKIFF_TRY(claims_.TryLock(offset, bytes))) {
      return offset;
    }
  }
  return -1;
}

Result<std::shared_ptr<void>> DmaBuffer::Allocate(int64_t bytes) {
  const int64_t padded = RoundUp(std::clamp<int64_t>(bytes, 1, size_ + 1), kAlignment);
  const int64_t offset = SKIFF_TRY(Claim(padded));
  SKIFF_REQUIRE(offset >= 0, claims_.path(), " has no room for ", bytes, " more bytes in its ",
                size_, "; raise its size in the device tree, or close other models that use it");
  return std::shared_ptr<void>(
      memory_.get() + offset,
      [self = shared_from_this(), offset, padded](void*) { self->claims_.Unlock(offset, padded); });
}

Status DmaBuffer::HandTo(Owner owner, const void* data, int64_t bytes) const {
  if (bytes == 0) return {};
  const uint64_t offset = OffsetOf(data);
  SKIFF_REQUIRE(bytes > 0 && bytes <= size_ && offset <= static_cast<uint64_t>(size_ - bytes),
                "the core was handed memory outside ", claims_.path());
  const std::optional<DeviceFile>& sync = owner == Owner::kCore ? sync_for_device_ : sync_for_cpu_;
  if (!sync) return {};
  // The range goes in the command, since other processes share sync_offset and sync_size. The low
  // bits say "both directions".
  const uint64_t first = offset / kSyncUnit * kSyncUnit;
  const uint64_t length = RoundUp(offset + bytes, kSyncUnit) - first;
  char command[24];
  return sync->Write(command, std::snprintf(command, sizeof command, "0x%016" PRIx64 "\n",
                                            first << 32 | length | 1));
}

}  // namespace skiff::lite::fpga
