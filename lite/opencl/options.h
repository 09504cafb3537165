#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace skiff::lite::opencl {

// Devices that want alike tiles and storage.
enum class Family : uint8_t { kAdreno, kMali, kPowerVr, kDesktop, kCpu };

struct Options {
  std::string device = {};     // Its number, or part of its name. Empty prefers a GPU.
  std::string cache_dir = {};  // For compiled programs and tuning. Empty keeps none.
  bool profile = false;
  bool tune = false;  // Times the candidates of each layer that has no stored choice.
  // These two replace what the device would get, so that one device can test every family's code.
  std::optional<Family> family = {};
  std::optional<bool> images = {};
  // For tests: every layer takes this one of its candidates, as if it had won, or else fails.
  std::optional<size_t> candidate = {};
};

}  // namespace skiff::lite::opencl
