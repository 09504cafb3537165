#include "fuzz/target.h"

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <new>

namespace skiff::fuzz {
namespace {

size_t largest_block = SIZE_MAX;

void* Allocate(size_t bytes, size_t alignment = alignof(std::max_align_t)) {
  void* memory = nullptr;
  if (bytes > largest_block || posix_memalign(&memory, alignment, bytes) != 0) {
    throw std::bad_alloc();
  }
  return memory;
}

struct Folder {
  Folder() { Ensure(mkdtemp(path.data()) != nullptr, "no temporary folder can be made"); }
  ~Folder() { std::filesystem::remove_all(path); }

  std::string path = std::filesystem::temp_directory_path() / "skiff-fuzz-XXXXXX";
};

}  // namespace

bool FeedOnLittleMemory(std::string_view input) {
  largest_block = 1 << 20;
  bool accepted = false;
  try {
    accepted = Feed(input);
  } catch (const std::bad_alloc&) {
    accepted = false;  // The API and the programs report it.
  }
  largest_block = SIZE_MAX;
  return accepted;
}

void Ensure(bool holds, std::string_view what) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", std::string(what).c_str());
  std::abort();
}

const std::string& TemporaryFolder() {
  static const Folder kFolder;
  return kFolder.path;
}

std::string PutFile(const std::string& name, std::string_view bytes) {
  std::string path = TemporaryFolder() + "/" + name;
  std::remove(path.c_str());  // Some file systems flush a file that is overwritten.
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

}  // namespace skiff::fuzz

void* operator new(size_t bytes) { return skiff::fuzz::Allocate(bytes); }
void* operator new(size_t bytes, const std::nothrow_t&) noexcept { return std::malloc(bytes); }
void* operator new(size_t bytes, std::align_val_t alignment) {
  return skiff::fuzz::Allocate(bytes, static_cast<size_t>(alignment));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }
