// Turns a run of nodes into a job for the command compiler.
#pragma once

#include <map>

#include "lite/kernels/fpga/lowering.h"

namespace skiff::lite::fpga {

// Whether the core can run a node, as far as can be told while shapes are open.
bool CoreTakes(const Graph& graph, const Node& node);

struct Translation {
  // Where a buffer lies in memory: in a value of the graph, or else in a packing of constants.
  struct Home {
    ValueId value = -1;
    int node = 0;  // Whose packing it is, or -1 for that of a constant value.
    Packing packing = {};
  };
  // Nodes that became one layer, or none.
  struct Group {
    int first, count, layer;
  };

  Job job;
  std::vector<Home> homes;  // By buffer.
  std::vector<Group> groups;
  int nodes = 0;  // It stops before any node whose shapes the core cannot take.
};

Translation Translate(const Call& call, const Build& build);

}  // namespace skiff::lite::fpga
