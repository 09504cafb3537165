#include "lite/importers/lower/appends.h"

#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "lite/core/ops/copy.h"

namespace skiff::lite::lower {

std::vector<Append> FindAppends(std::span<const Value> values, std::span<const Node> nodes,
                                std::span<const ValueId> states, std::span<const ValueId> outputs) {
  std::unordered_map<ValueId, const Node*> concats;
  for (const Node& node : nodes) {
    if (node.As<Concat>()) concats[node.outputs[0]] = &node;
  }
  std::vector<Append> appends(states.size());
  std::vector<ValueId> needed{outputs[0]};
  needed.append_range(outputs.subspan(1 + states.size()));
  for (auto&& [state, result, append] : std::views::zip(states, outputs.subspan(1), appends)) {
    ValueId head = result;
    for (; concats.contains(head); head = concats[head]->inputs[0]) {
      const int64_t axis = concats[head]->As<Concat>()->axis;
      if (head != result && axis != append.axis) break;
      append.axis = axis;
      append.pieces.append_range(concats[head]->inputs | std::views::drop(1) | std::views::reverse);
    }
    std::ranges::reverse(append.pieces);
    if (head != state) append.pieces.clear();
    // Even if the state turns out to be read, its result adds only the state itself to these.
    needed.append_range(append.pieces.empty() ? std::vector{result} : append.pieces);
  }
  std::vector<ValueId> free;
  AddFreeValues(values, nodes, needed, free);
  const std::unordered_set read(free.begin(), free.end());
  for (auto&& [state, append] : std::views::zip(states, appends)) {
    if (read.contains(state)) append.pieces.clear();
  }
  return appends;
}

}  // namespace skiff::lite::lower
