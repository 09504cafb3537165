// NumPy's .npy files.
#pragma once

#include <filesystem>

#include "output_files.h"
#include "skiff/skiff.h"

namespace skiff::tools {

struct Array {
  DataType type = DataType::kFloat32;
  std::vector<int64_t> shape = {};
  std::vector<char> bytes = {};  // Row-major and little-endian.

  // Throws bad_alloc if that is more than a process can address.
  void Allocate(double size) {
    if (size > static_cast<double>(PTRDIFF_MAX)) throw std::bad_alloc();
    bytes.resize(static_cast<size_t>(size));
  }
  Tensor view() const { return {bytes.data(), type, shape}; }
};

// Takes either byte order and either axis order.
Array ReadNpy(const std::filesystem::path& path);
void AddNpy(OutputFiles& files, const std::filesystem::path& path, const Tensor& tensor);

}  // namespace skiff::tools
