// Reads the small files in which Linux describes the machine.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>

namespace skiff::lite {

// The number after `label` in a small file, or 0.
inline int64_t ReadNumber(const char* path, const char* label = "", int base = 10) {
  std::array<char, 4096> text{};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool has_text = read(file, text.data(), text.size() - 1) > 0;
  close(file);
  const char* at = has_text ? std::strstr(text.data(), label) : nullptr;
  if (at == nullptr) return 0;
  // A mask is in words of 32 bits, with commas between them and the lowest last.
  char* end = nullptr;
  int64_t number = std::strtoll(at + std::strlen(label), &end, base);
  while (*end == ',') number = std::strtoll(end + 1, &end, base);
  return std::clamp<int64_t>(number, 0, UINT32_MAX);
}

}  // namespace skiff::lite
