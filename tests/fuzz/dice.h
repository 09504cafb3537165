// Random choices that are the same with every compiler.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace skiff::fuzz {

class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  // SplitMix64.
  int64_t Below(int64_t count) {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return static_cast<int64_t>((bits ^ bits >> 31) % count);
  }
  bool Coin() { return Below(2) == 1; }
  auto& Among(auto& items) { return std::begin(items)[Below(std::ssize(items))]; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return Among(choices);
  }

  // A neighbour, a small number, or one at the edge of a limit or a type.
  int64_t Near(int64_t number) {
    switch (Below(4)) {
      case 0: return static_cast<int64_t>(static_cast<uint64_t>(number) + (Coin() ? 1 : -1));
      case 1: return Below(5) - 1;
      case 2: return Below(80) - 10;
      default:
        return OneOf<int64_t>({0, 256, 65536, 1 << 20, 1 << 30, INT32_MAX, -INT32_MAX, INT32_MIN,
                               int64_t{1} << 32, INT64_MAX, INT64_MIN});
    }
  }
  float OddFloat() {
    return OneOf(
        {0.0f, 1.0f, -1.0f, 0.5f, 3.0f, 1e-40f, 3e9f, -3e9f, 3e38f, INFINITY, -INFINITY, NAN});
  }

 private:
  uint64_t state_;
};

}  // namespace skiff::fuzz
