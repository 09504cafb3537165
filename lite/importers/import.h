// Reads another framework's model as a graph of Skiff's operators.
#pragma once

#include <filesystem>
#include <map>

#include "lite/core/kernel.h"

namespace skiff::lite {

struct ImportOptions {
  std::span<const KernelDef> kernels;              // For folding constants.
  std::map<std::string, Shape> input_shapes = {};  // Replace the shapes that the model declares.
};

struct Imported {
  Graph graph;
  int source_nodes = 0;
};

// `path` is a model file, or a folder that holds one.
Result<Imported> Import(const std::filesystem::path& path, const ImportOptions& options);

Result<Imported> ImportOnnx(const std::filesystem::path& path, std::string_view bytes,
                            const ImportOptions& options);
Result<Imported> ImportPaddle(const std::filesystem::path& path, std::string_view bytes,
                              const ImportOptions& options);

}  // namespace skiff::lite
