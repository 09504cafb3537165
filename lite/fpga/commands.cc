#include "lite/fpga/commands.h"

#include <algorithm>
#include <cmath>

namespace skiff::lite::fpga {

uint32_t EncodeMultiplier(float multiplier) {
  // At the least shift every sum but 0 saturates, and past the greatest all round to 0.
  constexpr int kLeastShift = 14, kGreatestShift = 55;
  int exponent = 0;
  const auto mantissa = static_cast<int32_t>(std::ldexp(std::frexp(multiplier, &exponent), 24));
  const int shift = std::max(24 - exponent, kLeastShift);
  if (shift > kGreatestShift) return 0;
  return (shift - kLeastShift) << 25 | (mantissa & 0x1ffffff);
}

}  // namespace skiff::lite::fpga
