// What a download often gives in place of a model.
#pragma once

#include <string_view>

#include "lite/core/status.h"

namespace skiff::lite {

inline constexpr std::string_view kLfsStart = "version https://git-lfs";
inline constexpr const char* kIsLfsPointer = "it is a Git LFS pointer; run 'git lfs pull'";
inline constexpr const char* kIsArchive = "it is an archive; unpack it first";

inline Status RefuseMistakenDownload(std::string_view file) {
  SKIFF_REQUIRE(!file.starts_with(kLfsStart), kIsLfsPointer);
  SKIFF_REQUIRE(!file.starts_with("PK\3\4") && !file.starts_with("\x1f\x8b\x08"), kIsArchive);
  return {};
}

}  // namespace skiff::lite
