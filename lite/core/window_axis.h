#pragma once

#include <cstdint>

namespace skiff::lite {

// A sliding window along one axis. Apart from ops/window.h so that SIMD code can include it.
struct WindowAxis {
  int64_t in = 1, out = 1, kernel = 1, stride = 1, dilation = 1, pad_begin = 0, pad_end = 0;

  constexpr int64_t extent() const { return (kernel - 1) * dilation + 1; }
  // The input position under a tap of an output's window. It may lie in the padding.
  constexpr int64_t Source(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - pad_begin;
  }
  constexpr bool padded() const { return pad_begin > 0 || Source(out - 1, kernel - 1) >= in; }
  // How many of the window's taps lie before input position `limit`.
  constexpr int64_t TapsBefore(int64_t position, int64_t limit) const {
    const int64_t room = limit - Source(position, 0);
    if (room <= 0) return 0;
    if (room >= extent()) return kernel;
    return dilation == 1 ? room : (room + dilation - 1) / dilation;
  }
};

}  // namespace skiff::lite
