// Replaces operator new, to count its calls and make them fail.
#include <malloc.h>

#include <atomic>
#include <cstdlib>

#include "harness/allocations.h"
#include "harness/harness.h"

namespace {

// Relaxed, or ThreadSanitizer would take every allocation for a meeting of the threads.
constexpr auto kRelaxed = std::memory_order_relaxed;
std::atomic<int64_t> allocations{0}, live_blocks{0}, live_bytes{0};

void* Count(void* memory, int64_t sign) {
  if (memory == nullptr) return nullptr;
  live_blocks.fetch_add(sign, kRelaxed);
  live_bytes.fetch_add(sign * static_cast<int64_t>(malloc_usable_size(memory)), kRelaxed);
  return memory;
}

void* TryToAllocate(size_t bytes, size_t alignment) {
  allocations.fetch_add(1, kRelaxed);
  void* memory = nullptr;
  if (skiff::lite::Shortage::Refuses() || posix_memalign(&memory, alignment, bytes) != 0) return {};
  return Count(memory, 1);
}

void* Allocate(size_t bytes, size_t alignment) {
  void* memory = TryToAllocate(bytes, alignment);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void Free(void* memory) { std::free(Count(memory, -1)); }

}  // namespace

int64_t skiff::lite::AllocationCount() { return allocations; }
int64_t skiff::lite::LiveBlocks() { return live_blocks; }
int64_t skiff::lite::LiveBytes() { return live_bytes; }

void* operator new(size_t bytes) { return Allocate(bytes, alignof(std::max_align_t)); }
void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  return TryToAllocate(bytes, alignof(std::max_align_t));
}
void* operator new(size_t bytes, std::align_val_t alignment) {
  return Allocate(bytes, static_cast<size_t>(alignment));
}
void operator delete(void* memory) noexcept { Free(memory); }
void operator delete(void* memory, size_t) noexcept { Free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { Free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { Free(memory); }
