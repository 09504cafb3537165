#include "lite/importers/port_quantization.h"

#include <map>
#include <numeric>

#include "lite/core/ops/bytes.h"
#include "lite/core/ops/copy.h"
#include "lite/core/ops/reshape.h"
#include "lite/core/port_notes.h"

namespace skiff::lite {
namespace {

// Before the optimizer, a Lookup only changes between int8 and uint8.
bool KeepsLevels(const Node& node) {
  return node.As<Lookup>() || node.As<Transpose>() || node.As<Reshape>() || node.As<Regroup>();
}

}  // namespace

void NoteQuantizedPorts(Graph& graph) {
  std::vector<ValueId> origin(graph.values.size());  // Of each value's levels.
  std::iota(origin.begin(), origin.end(), 0);
  std::map<ValueId, std::vector<Quantization>> read, written;
  for (const Node& node : graph.nodes) {
    if (KeepsLevels(node)) origin[node.outputs[0]] = origin[node.inputs[0]];
    if (const auto* op = node.As<Quantize>()) written[node.outputs[0]] = {op->quantization};
    if (const auto* op = node.As<Dequantize>()) {
      read[origin[node.inputs[0]]].push_back(op->quantization);
    }
  }
  const size_t inputs = graph.inputs.size();
  for (size_t port = 0; port < inputs + graph.outputs.size(); ++port) {
    const ValueId id = port < inputs ? graph.inputs[port] : graph.outputs[port - inputs];
    const DataType type = graph.values[id].type;
    const std::vector<Quantization>& found = (port < inputs ? read : written)[origin[id]];
    if (found.empty() || std::ranges::count(found, found[0]) != std::ssize(found)) continue;
    SetNote(graph, port, {found[0].scale, found[0].zero - (type == DataType::kInt8 ? 128 : 0)});
  }
}

}  // namespace skiff::lite
