// Replaces files whole or not at all.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace skiff::tools {

// No file is replaced until all are on the disk, so a full one leaves every old file as it was.
class OutputFiles {
 public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles&) = delete;
  ~OutputFiles();

  void Add(const std::filesystem::path& path, std::initializer_list<std::string_view> parts);
  void Commit();

 private:
  struct Draft {
    std::filesystem::path path, target;
  };

  std::vector<Draft> drafts_;
};

}  // namespace skiff::tools
