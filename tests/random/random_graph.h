// Graphs of random layers, wired at random, that lead the rewrites and fused kernels into one
// another.
#pragma once

#include "harness/test_graph.h"

namespace skiff::lite {

struct RandomCase {
  // Each Quantize of a computed value is among its outputs.
  Graph graph;
  std::vector<std::vector<Shape>> shapes;  // Of the inputs, for each run in turn.
  int layers;
};

// No layer magnifies a rounding error much, and none gives an infinity.
RandomCase MakeRandomCase(TestGraph& g, bool quantized);

}  // namespace skiff::lite
