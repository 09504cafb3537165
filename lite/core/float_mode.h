#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace skiff::lite {

// While it lives, this thread rounds to nearest and traps on nothing. Kernels also treat denormal
// floats as zero: trained weights hold some, and on many cores each costs over a hundred cycles.
class KernelFloatMode {
 public:
  explicit KernelFloatMode(bool flushes = true) : saved_(Get()) {
    Set(flushes ? kPlain | kFlush : kPlain);
  }
  ~KernelFloatMode() { Set(saved_); }
  KernelFloatMode(const KernelFloatMode&) = delete;
  KernelFloatMode& operator=(const KernelFloatMode&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint64_t kPlain = 0x1f80, kFlush = 0x8040;  // MXCSR: the masks; FTZ and DAZ.
  static uint64_t Get() { return _mm_getcsr(); }
  static void Set(uint64_t mode) { _mm_setcsr(static_cast<uint32_t>(mode)); }
#elif defined(__aarch64__)
  static constexpr uint64_t kPlain = 0, kFlush = 1 << 24;  // FPCR: FZ.
  static uint64_t Get() {
    uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void Set(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#elif defined(__arm__)
  static constexpr uint64_t kPlain = 0, kFlush = 1 << 24;  // FPSCR: FZ.
  static uint64_t Get() {
    uint32_t mode = 0;
    asm volatile("vmrs %0, fpscr" : "=r"(mode));
    return mode;
  }
  // The register also holds the flags of the last comparison.
  static void Set(uint32_t mode) { asm volatile("vmsr fpscr, %0" : : "r"(mode) : "cc", "memory"); }
#else
#error "Skiff builds for x86-64, aarch64 and ARMv7"
#endif

  uint64_t saved_;
};

}  // namespace skiff::lite
