// Random numbers, which are drawn anew in each trip of a loop.
#pragma once

#include "lite/importers/lower/expr.h"

namespace skiff::lite::lower {

// Only with a seed does every run draw the same.
using Seed = std::optional<uint64_t>;

Expr Uniform(const Expr& shape, Seed seed, const Operand& low = 0, const Operand& high = 1);
Expr Normal(const Expr& shape, Seed seed, double mean = 0, double deviation = 1);

}  // namespace skiff::lite::lower
