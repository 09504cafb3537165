// Finds the groups of nodes on a device that are not worth their transfers.
#pragma once

#include "lite/core/graph.h"

namespace skiff::lite {

enum class Side : uint8_t { kPlanned, kHost, kDevice, kAnchored };

// An island is a connected group of kDevice and kAnchored nodes. This marks those with no anchor
// and few multiply-adds that exchange values with kHost nodes, or, if `everywhere`, with anything.
std::vector<bool> FindSmallIslands(const Graph& graph, std::span<const Side> sides,
                                   bool everywhere);

}  // namespace skiff::lite
