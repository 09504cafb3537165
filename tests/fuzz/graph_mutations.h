#pragma once

#include "fuzz/dice.h"
#include "lite/core/graph.h"

namespace skiff::fuzz {

// Makes one change that a file can hold, whether or not the graph is then valid.
void MutateGraph(lite::Graph& graph, Dice& dice);

}  // namespace skiff::fuzz
