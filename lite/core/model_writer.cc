#include <cstring>

#include "lite/core/model_file.h"
#include "model_generated.h"

namespace skiff::lite {

Bytes WriteModel(const Graph& graph) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<bool> is_input(graph.values.size());
  for (ValueId id : graph.inputs) is_input[id] = true;

  std::vector<flatbuffers::Offset<file::Value>> values;
  std::vector<int64_t> offsets;
  int64_t weights_bytes = 0;
  for (const Value& value : graph.values) {
    offsets.push_back(weights_bytes);
    if (!value.constant && !is_input[values.size()]) {
      values.push_back(file::CreateValue(builder));
      continue;
    }
    const std::vector<int32_t> shape(value.shape.begin(), value.shape.end());
    values.push_back(file::CreateValueDirect(
        builder, value.constant ? nullptr : value.name.c_str(), static_cast<uint8_t>(value.type),
        &shape, value.constant, static_cast<uint8_t>(value.place.layout),
        value.constant ? weights_bytes : 0));
    if (value.constant) weights_bytes += RoundUp(value.bytes(), kAlignment);
  }

  std::vector<flatbuffers::Offset<file::Node>> nodes;
  for (const Node& node : graph.nodes) {
    Archive attributes;
    const_cast<Op&>(*node.op).Fields(attributes);  // A writing archive changes nothing.
    nodes.push_back(file::CreateNodeDirect(builder, node.name.c_str(), node.op->info().name,
                                           node.op->info().version, &attributes.words(),
                                           &node.inputs, &node.outputs));
  }
  const auto names = builder.CreateVectorOfStrings(graph.output_names);
  const auto value_list = builder.CreateVector(values);
  const auto node_list = builder.CreateVector(nodes);
  const auto inputs = builder.CreateVector(graph.inputs),
             outputs = builder.CreateVector(graph.outputs);
  builder.Finish(file::CreateGraph(builder, value_list, node_list, inputs, outputs, names));

  FileHeader header{{}, FileHeader::kVersion, builder.GetSize(), 0};
  std::ranges::copy(FileHeader::kMagic, header.magic);
  const int64_t size = header.weights_offset() + weights_bytes;
  header.file_bytes = size;
  const std::shared_ptr<void> owner = AllocateHost(size);
  char* file = static_cast<char*>(std::memset(owner.get(), 0, size));
  std::memcpy(file, &header, sizeof header);
  std::memcpy(file + sizeof header, builder.GetBufferPointer(), builder.GetSize());
  for (size_t id = 0; id < graph.values.size(); ++id) {
    const Value& value = graph.values[id];
    if (!value.constant) continue;
    std::copy_n(value.as<char>(), value.bytes(), file + header.weights_offset() + offsets[id]);
  }
  return {{file, static_cast<size_t>(size)}, owner};
}

}  // namespace skiff::lite
