// The driver for a core on a Linux board: UIO for its registers and interrupt, and u-dma-buf for
// its memory.
#pragma once

#include "lite/fpga/driver.h"

namespace skiff::lite::fpga {

// The paths of a core's device nodes and sysfs folders.
struct Board {
  std::string registers, interrupt;  // One UIO node serves as both.
  std::string uio_attributes;
  std::string memory, memory_attributes;
};

// The UIO device named "skiff", if there is one. /sys and /dev are looked for under `root`.
std::optional<Board> FindBoard(const std::string& root = "");

// Threads may share the driver, but the one that acquires the core must release it.
Result<std::shared_ptr<Driver>> OpenBoard(const Board& board);

}  // namespace skiff::lite::fpga
