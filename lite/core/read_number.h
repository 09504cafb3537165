// Reads the small files in which Linux describes the machine.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>

namespace skiff::lite {

// The start of a file, which is empty if it cannot be read.
struct SmallFile {
  explicit SmallFile(const char* path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return;
    if (read(file, text.data(), text.size() - 1) < 0) text[0] = 0;
    close(file);
  }

  std::array<char, 4096> text{};
};

// The number after `label` in a small file. It is kept low enough for sums and small multiples.
inline std::optional<int64_t> ReadNumber(const char* path, const char* label = "", int base = 0) {
  const SmallFile file(path);
  const char* at = std::strstr(file.text.data(), label);
  if (at == nullptr) return {};
  at += std::strlen(label);
  char* end = nullptr;
  int64_t number = std::strtoll(at, &end, base);
  if (end == at) return {};
  // A mask is in words of 32 bits, with commas between them and the lowest last.
  while (*end == ',') number = std::strtoll(end + 1, &end, base);
  return std::clamp<int64_t>(number, 0, int64_t{1} << 48);
}

}  // namespace skiff::lite
