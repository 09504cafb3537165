#pragma once

#include <cstdint>

namespace skiff::lite {

// What one step of an elementwise program computes from its operands a and b and its parameters
// p and q. The numbers are stored in .skiff files. Apart from ops/elementwise.h so that SIMD code
// can include it.
enum class Function : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMin,
  kMax,
  kPow,
  kPRelu,  // a < 0 ? a * b : a
  kCast,
  kAbs,
  kAffine,     // a * p + q
  kClamp,      // min(max(a, p), q)
  kLeakyRelu,  // a < 0 ? a * p : a
  kHardSwish,  // a * clamp(a * p + q, 0, 1)
  kSigmoid,
  kTanh,
  kExp,
  kLog,
  kSqrt,
  kErf,
  kFloor,
  kCeil,
  kLast = kCeil,
};

constexpr bool IsBinary(Function function) { return function <= Function::kPRelu; }
constexpr bool TakesIntegers(Function function) { return function <= Function::kAbs; }

}  // namespace skiff::lite
