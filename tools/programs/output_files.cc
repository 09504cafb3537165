#include "output_files.h"

#include <unistd.h>

#include <random>

#include "command_line.h"

namespace skiff::tools {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void CannotWrite(const fs::path& path) {
  const std::string reason = std::generic_category().message(errno);
  Fail("cannot write {} ({}); check its folder and the free space", path.string(), reason);
}

}  // namespace

OutputFiles::~OutputFiles() {
  for (const Draft& draft : drafts_) std::remove(draft.path.c_str());
}

void OutputFiles::Add(const fs::path& path, std::initializer_list<std::string_view> parts) {
  // Renaming over a device or a link would replace it instead of writing to it.
  std::error_code absent;
  const fs::file_status old = fs::status(path, absent);
  const bool in_place = fs::exists(old) && !fs::is_regular_file(old);
  const fs::path target = fs::is_regular_file(old) ? fs::canonical(path) : path;
  std::random_device random;
  const fs::path draft =
      target.parent_path() / fmt::format(".skiff-{:08x}{:08x}.part", random(), random());
  std::FILE* file = in_place ? std::fopen(path.c_str(), "wb") : std::fopen(draft.c_str(), "wbx");
  if (file == nullptr) CannotWrite(path);
  if (!in_place) drafts_.push_back({draft, target});
  if (fs::is_regular_file(old)) fs::permissions(draft, old.permissions(), absent);
  bool written = true;
  for (const std::string_view part : parts) {
    written = written && (part.empty() || std::fwrite(part.data(), part.size(), 1, file) == 1);
  }
  written = written && std::fflush(file) == 0 && (in_place || fsync(fileno(file)) == 0);
  if (std::fclose(file) != 0 || !written) CannotWrite(path);
}

void OutputFiles::Commit() {
  for (const Draft& draft : drafts_) {
    if (std::rename(draft.path.c_str(), draft.target.c_str()) != 0) CannotWrite(draft.target);
  }
  drafts_.clear();
}

}  // namespace skiff::tools
