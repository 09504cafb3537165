#include "harness/guarded.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace skiff::lite {
namespace {

// The fuzzers link this too, so it cannot report through GoogleTest.
void AbortUnless(bool holds, const char* failure) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", failure);
  std::abort();
}

}  // namespace

std::shared_ptr<void> AllocateGuarded(int64_t bytes) {
  const int64_t page = sysconf(_SC_PAGESIZE), usable = (bytes + 256 + page - 1) / page * page;
  auto* base = static_cast<uint8_t*>(
      mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  AbortUnless(base != MAP_FAILED && mprotect(base + usable, page, PROT_NONE) == 0,
              "no guarded memory can be mapped");
  std::memset(base, 0xff, usable);
  return {base + usable - bytes, [=](void*) {
            AbortUnless(base[0] == 0xff && std::memcmp(base, base + 1, usable - bytes - 1) == 0,
                        "a kernel wrote before a tensor");
            munmap(base, usable + page);
          }};
}

}  // namespace skiff::lite
