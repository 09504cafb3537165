#include "lite/importers/lower/noise.h"

#include <numbers>
#include <random>

namespace skiff::lite::lower {
namespace {

Expr Fractions(const Expr& shape, Seed seed, int draw) {
  std::mt19937_64 streams(seed.value_or(shape.builder().values().size()));
  streams.discard(draw);
  Noise op;
  op.stream = static_cast<int32_t>(streams() >> 33);
  op.seeded = seed.has_value();
  return Run(op, {shape});
}

}  // namespace

Expr Uniform(const Expr& shape, Seed seed, const Operand& low, const Operand& high) {
  const Expr fractions = Fractions(shape, seed, 0);
  return fractions * (fractions.Like(high) - low) + low;
}

// By Box and Muller's method.
Expr Normal(const Expr& shape, Seed seed, double mean, double deviation) {
  const Expr radius = Sqrt(Log(1 - Fractions(shape, seed, 1)) * -2);
  const Expr angle = Fractions(shape, seed, 2) * (2 * std::numbers::pi);
  return radius * Unary(Function::kCos, angle) * deviation + mean;
}

}  // namespace skiff::lite::lower
