// The core's control registers, as rtl/skiff_control.sv implements them.
#pragma once

#include <cstdint>

namespace skiff::lite::fpga {

inline constexpr uint32_t kIdentity = 0x46494b53;  // "SKIF"
inline constexpr uint32_t kVersion = 1;

// Byte offsets. Each is 32 bits wide.
enum class Register : uint32_t {
  kIdentity = 0x00,
  kVersion = 0x04,
  kLanes = 0x08,
  kDepth = 0x0c,
  kScratchBytes = 0x10,
  kWeightTiles = 0x14,
  kPartialSums = 0x18,
  kControl = 0x20,
  kStatus = 0x24,
  kListLow = 0x28,
  kListHigh = 0x2c,
  kListBeats = 0x30,
  kFaultBeat = 0x34,
  kCycles = 0x40,
  kStalls = 0x44,
  kBytesRead = 0x48,
  kBytesWritten = 0x4c,
};

// Bits to write to kControl.
inline constexpr uint32_t kStart = 1, kAbort = 2, kAcknowledge = 4;
// Bits of kStatus. The interrupt is a level, and is high while kDone is.
inline constexpr uint32_t kBusy = 1, kDone = 2, kReadError = 4, kWriteError = 8,
                          kIllegalCommand = 16, kAborted = 32;

}  // namespace skiff::lite::fpga
