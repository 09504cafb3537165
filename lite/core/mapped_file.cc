#include "lite/core/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "lite/core/tensor.h"

namespace skiff::lite {
namespace {

std::string Reason() { return std::generic_category().message(errno); }
Status CannotOpen() {
  return Error("cannot open it (", Reason(), "); check the path and its permissions");
}

// Of a regular file that is not empty.
Result<struct stat> Examine(int file) {
  struct stat about = {};
  if (fstat(file, &about) != 0) return CannotOpen();
  SKIFF_REQUIRE(S_ISREG(about.st_mode),
                "it is not a regular file; give the path of the file itself");
  SKIFF_REQUIRE(about.st_size > 0, "the file is empty; download, copy or export it again");
  return about;
}

// It reads, since copying from a mapping raises SIGBUS if the file shrinks meanwhile.
Result<Bytes> CopyWhole(int file) {
  const struct stat before = SKIFF_TRY(Examine(file));
  const std::shared_ptr<void> memory = AllocateHost(before.st_size);
  auto* const copy = static_cast<char*>(memory.get());
  const size_t size = before.st_size;
  size_t done = 0;
  for (ssize_t got = 1; got != 0 && done < size; done += std::max<ssize_t>(got, 0)) {
    got = read(file, copy + done, size - done);
    if (got < 0 && errno != EINTR) return CannotOpen();
  }
  const timespec written = SKIFF_TRY(Examine(file)).st_mtim;
  SKIFF_REQUIRE(done == size && written.tv_sec == before.st_mtim.tv_sec &&
                    written.tv_nsec == before.st_mtim.tv_nsec,
                "it changed while it was read; load it again");
  return Bytes{{copy, size}, memory};
}

Result<Bytes> WithFile(const std::string& path, Result<Bytes> (*take)(int file)) {
  // O_NONBLOCK, so that a pipe is refused instead of waited for.
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return CannotOpen().In(path);
  const std::unique_ptr<int, decltype([](const int* fd) { close(*fd); })> closer(&file);
  return take(file).In(path);
}

}  // namespace

Result<Bytes> MapPart(int file, int64_t offset, int64_t bytes) {
  const struct stat about = SKIFF_TRY(Examine(file));
  SKIFF_REQUIRE(
      offset >= 0 && offset < about.st_size && bytes != 0 && bytes <= about.st_size - offset,
      "the file has ", about.st_size, " bytes; give an offset and a length within it");
  const int64_t lead = offset % sysconf(_SC_PAGESIZE);  // A mapping starts at a page.
  const int64_t whole = lead + (bytes < 0 ? about.st_size - offset : bytes);
  SKIFF_REQUIRE(std::in_range<ptrdiff_t>(whole),
                "it is too large for a 32-bit process; use a 64-bit one, or a smaller model");
  const size_t size = whole;
  void* data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, offset - lead);
  SKIFF_REQUIRE(data != MAP_FAILED, "cannot map it into memory (", Reason(), ")");
  return Bytes{std::string_view(static_cast<const char*>(data), size).substr(lead),
               {data, [size](void* p) { munmap(p, size); }}};
}

Bytes CopyOf(std::string_view bytes) {
  const std::shared_ptr<void> memory = AllocateHost(std::ssize(bytes));
  auto* const copy = static_cast<char*>(memory.get());
  return {{copy, bytes.copy(copy, bytes.size())}, memory};
}

Result<Bytes> MapFile(const std::string& path) {
  return WithFile(path, [](int file) { return MapPart(file, 0, -1); });
}

Result<Bytes> CopyFile(const std::string& path) { return WithFile(path, CopyWhole); }

}  // namespace skiff::lite
