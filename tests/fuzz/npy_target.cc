// The .npy reader gives as many bytes as the array's shape has, or a refusal.
#include <stdexcept>

#include "fuzz/mutations.h"
#include "fuzz/target.h"
#include "npy.h"

namespace skiff::fuzz {
namespace {

constexpr size_t kHeaderStart = 10;

}  // namespace

bool Feed(std::string_view input) {
  try {
    const tools::Array array = tools::ReadNpy(PutFile("array.npy", input));
    uint64_t bytes = SizeOf(array.type);
    for (const int64_t dim : array.shape) {
      Ensure(dim >= 0, "a dimension is negative");
      bytes *= dim;
    }
    Ensure(bytes == array.bytes.size(), "the bytes do not fit the shape");
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

bool Reshape(std::string& input, Dice& dice) {
  const size_t end = input.find('}', kHeaderStart);
  if (end == input.npos) return false;
  std::string header = input.substr(kHeaderStart, end + 1 - kHeaderStart);
  const auto turn = [&](std::string_view from, std::string_view to) {
    const size_t at = header.find(from);
    if (at != header.npos && dice.Below(4) == 0) header.replace(at, from.size(), to);
  };
  turn("False", "True");
  turn("'<", "'>");
  turn("(", "(1, ");
  MutateJson(header, dice);
  const char length[] = {static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  input.replace(kHeaderStart - 2, end + 3 - kHeaderStart, std::string(length, 2) + header);
  return true;
}

}  // namespace skiff::fuzz
