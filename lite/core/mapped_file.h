#pragma once

#include <memory>
#include <string_view>

#include "lite/core/status.h"

namespace skiff::lite {

// Read-only bytes, and what keeps them alive.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

// Failures name the path. An empty file is one.
Result<Bytes> MapFile(const std::string& path);
// The same into memory of its own, which no later change to the file reaches.
Result<Bytes> CopyFile(const std::string& path);
// A negative `bytes` means to the file's end. The descriptor may then be closed.
Result<Bytes> MapPart(int file, int64_t offset, int64_t bytes);
// Aligned as a mapping would be.
Bytes CopyOf(std::string_view bytes);

}  // namespace skiff::lite
