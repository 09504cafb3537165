#include "lite/core/islands.h"

#include <numeric>

#include "lite/core/ops/list.h"

namespace skiff::lite {
namespace {

// About what a processor does while a device is given work and waited for.
constexpr double kRoundTrip = 2e6;

// Only products count: for anything else, the copies cost as much as the work.
double WorkOf(const Graph& graph, const Node& node) {
  constexpr int64_t kLikelySide = 64;
  const Operands in = graph.In(node);
  const Shape& out = graph.Out(node)[0].shape;
  if (out.Product() != kOpen) return static_cast<double>(graph.MultiplyAdds(node));
  if (!HasWeights(node) || !in[1].constant) return 0;
  auto work = static_cast<double>(in[1].count());
  for (int axis = 0; axis + 1 < out.size(); ++axis) {
    work *= static_cast<double>(out[axis] != kOpen ? out[axis] : axis == 0 ? 1 : kLikelySide);
  }
  return work;
}

}  // namespace

std::vector<bool> FindSmallIslands(const Graph& graph, std::span<const Side> sides,
                                   bool everywhere) {
  const int count = static_cast<int>(graph.nodes.size());
  std::vector<int> parent(count), writer(graph.values.size(), -1);
  std::iota(parent.begin(), parent.end(), 0);
  const auto island = [&](int n) {
    while (parent[n] != n) n = parent[n] = parent[parent[n]];
    return n;
  };
  const auto on_device = [&](int n) { return sides[n] >= Side::kDevice; };
  std::vector<bool> borders(count, everywhere);
  for (int n = 0; n < count; ++n) {
    if (sides[n] == Side::kPlanned) continue;
    for (ValueId id : graph.nodes[n].inputs) {
      const int from = writer[id];
      if (from >= 0 && on_device(from) == on_device(n)) parent[island(from)] = island(n);
      if (from >= 0 && on_device(from) != on_device(n)) borders[from] = borders[n] = true;
    }
    for (ValueId id : graph.nodes[n].outputs) writer[id] = n;
  }
  std::vector<double> work(count);
  for (int n = 0; n < count; ++n) {
    if (sides[n] == Side::kDevice) work[island(n)] += WorkOf(graph, graph.nodes[n]);
    if (sides[n] == Side::kAnchored) work[island(n)] += kRoundTrip;
    if (borders[n]) borders[island(n)] = true;
  }
  std::vector<bool> small(count);
  for (int n = 0; n < count; ++n) {
    small[n] = sides[n] == Side::kDevice && borders[island(n)] && work[island(n)] < kRoundTrip;
  }
  return small;
}

}  // namespace skiff::lite
