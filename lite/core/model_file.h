// The .skiff file: a header, the graph as a FlatBuffer, and the weights.
#pragma once

#include <optional>

#include "lite/core/compact_constant.h"
#include "lite/core/graph.h"
#include "lite/core/mapped_file.h"

namespace skiff::lite {

struct FileHeader {
  static constexpr std::string_view kMagic = "SKIF";
  // A file gets the oldest version that can hold it.
  static constexpr uint32_t kFirstVersion = 1, kCompactVersion = 2, kVersion = kCompactVersion;

  char magic[4];
  uint32_t version;
  uint64_t graph_bytes;
  uint64_t file_bytes;

  int64_t weights_offset() const {
    return RoundUp(static_cast<int64_t>(sizeof(FileHeader) + graph_bytes), kAlignment);
  }
};

// Verifies the file and every node in it. Constants point into `file`, but for those that are
// stored compactly or would be misaligned there.
Result<Graph> ReadModel(const Bytes& file);
Result<Graph> LoadModel(const std::string& path, decltype(&MapFile) open = MapFile);

inline constexpr const char* kNotPaddleLite =
    ": only Paddle-Lite reads .nb files; convert the Paddle model that it was made from with "
    "skiff_opt";

// Stores a constant compactly if `compactor` gives its elements so.
using Compactor = std::optional<Compact> (*)(const Value& constant);
Bytes WriteModel(const Graph& graph, Compactor compactor = nullptr);
// As a file stores them.
std::vector<int64_t> AttributesOf(const Node& node);

}  // namespace skiff::lite
