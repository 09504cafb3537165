// Finds the states that a loop only appends to. Carried as states they would be copied in every
// trip, so the loop collects their pieces instead.
#pragma once

#include "lite/core/graph.h"

namespace skiff::lite::lower {

struct Append {
  int64_t axis = 0;
  std::vector<ValueId> pieces = {};  // Of one trip, in order. Empty if the state has other uses.
};

// One for each of a body's `states`. Its `outputs` are those of Loop's body.
std::vector<Append> FindAppends(std::span<const Value> values, std::span<const Node> nodes,
                                std::span<const ValueId> states, std::span<const ValueId> outputs);

}  // namespace skiff::lite::lower
