// Importers fail by throwing, so that a lowering can read like its formula. Import() catches.
#pragma once

#include <stdexcept>

#include "lite/core/status.h"

namespace skiff::lite::lower {

struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};
// The node could not run in its own framework either. In a branch, that matters only if it is
// taken.
struct InvalidNode : Failure {
  using Failure::Failure;
};
// The node is valid, but Skiff cannot express it.
struct UnsupportedNode : Failure {
  using Failure::Failure;
};

// Each message gives the cause and then, after a semicolon, the remedy.
template <typename... Parts>
[[noreturn, gnu::noinline]] void Invalid(const Parts&... parts) {
  throw InvalidNode(Cat(parts...));
}
template <typename... Parts>
[[noreturn, gnu::noinline]] void Unsupported(const Parts&... parts) {
  throw UnsupportedNode(Cat(parts...));
}
// Not a Failure, so that the conversion does not go on to the next node.
template <typename... Parts>
[[noreturn, gnu::noinline]] void PastLimit(const Parts&... parts) {
  throw std::runtime_error(Cat(parts...));
}
template <typename... Parts>
void Require(bool condition, const Parts&... parts) {
  if (!condition) Invalid(parts...);
}

// The value of a Status or Result.
template <typename Outcome>
auto Must(Outcome outcome) {
  if (!outcome.ok()) Invalid(outcome.message());
  return std::move(outcome).value();
}

}  // namespace skiff::lite::lower
