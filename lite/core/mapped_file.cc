#include "lite/core/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace skiff::lite {
namespace {

Result<Bytes> MapOpenFile(int file) {
  const auto reason = [] { return std::generic_category().message(errno); };
  struct stat about = {};
  SKIFF_REQUIRE(file >= 0 && fstat(file, &about) == 0, "cannot open it (", reason(),
                "); check the path and its permissions");
  SKIFF_REQUIRE(S_ISREG(about.st_mode),
                "it is not a regular file; give the path of the file itself");
  SKIFF_REQUIRE(about.st_size > 0, "the file is empty; download, copy or export it again");
  SKIFF_REQUIRE(std::in_range<ptrdiff_t>(about.st_size),
                "it is too large for a 32-bit process; use a 64-bit one, or a smaller model");
  const size_t size = about.st_size;
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  SKIFF_REQUIRE(data != MAP_FAILED, "cannot map it into memory (", reason(), ")");
  return Bytes{{static_cast<const char*>(data), size},
               {data, [size](void* p) { munmap(p, size); }}};
}

}  // namespace

Result<Bytes> MapFile(const std::string& path) {
  // O_NONBLOCK, so that a pipe is refused instead of waited for.
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const std::unique_ptr<int, decltype([](const int* fd) { close(*fd); })> closer(
      file >= 0 ? &file : nullptr);
  return MapOpenFile(file).In(path);
}

}  // namespace skiff::lite
