// How large a graph may be. docs/limits.md has these and the other limits.
#pragma once

#include <cstdint>

namespace skiff::lite {

inline constexpr int64_t kMaxNodes = 1'000'000, kMaxValues = 8'000'000;
// Of inputs, and of outputs. A run compares each input with each output.
inline constexpr int64_t kMaxPorts = 10'000;

}  // namespace skiff::lite
