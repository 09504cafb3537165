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

}  // namespace skiff::lite
