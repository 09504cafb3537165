#include "lite/kernels/cpu/caches.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace skiff::lite::cpu {
namespace {

// These trees are written from published cache sizes, not copied from devices.
class CacheSizes : public testing::Test {
 protected:
  ~CacheSizes() override { std::filesystem::remove_all(machine.sysfs); }

  // A size of 0 is left out, as where the device tree does not give it.
  void AddCores(int count, int first_kb, int second_kb, bool shares_second) {
    const int first = static_cast<int>(machine.allowed.count());
    for (int core = first; core < first + count; ++core) {
      machine.allowed[core] = true;
      const int sizes[] = {first_kb, 48, second_kb};
      for (int index = 0; index < 3; ++index) {
        const std::string folder = Cat(machine.sysfs, "/cpu", core, "/cache/index", index);
        std::filesystem::create_directories(folder);
        std::ofstream(folder + "/level") << (index == 2 ? 2 : 1) << '\n';
        std::ofstream(folder + "/shared_cpu_map")
            << std::hex << (index == 2 && shares_second ? ((1 << count) - 1) << first : 1 << core);
        if (sizes[index] > 0) std::ofstream(folder + "/size") << sizes[index] << "K\n";
      }
    }
  }

  // In KB, of which blocks take three quarters.
  std::pair<int64_t, int64_t> Sizes() const {
    const Caches caches = ReadCaches(machine);
    return {caches.first_bytes / 768, caches.second_floats * 4 / 768};
  }

  using Pair = std::pair<int64_t, int64_t>;
  Machine machine{.sysfs = Cat(testing::TempDir(), "skiff_caches_", getpid()), .allowed = {}};
};

TEST_F(CacheSizes, ASharedCacheIsDivided) {
  AddCores(4, 32, 512, true);  // Raspberry Pi 3.
  EXPECT_EQ(Sizes(), Pair(32, 128));
}

TEST_F(CacheSizes, TheBigCoresDecideIfTheyAreAllowed) {
  AddCores(4, 32, 128, false);  // RK3588.
  AddCores(4, 64, 512, false);
  EXPECT_EQ(Sizes(), Pair(64, 512));
  machine.allowed = 0x0f;
  EXPECT_EQ(Sizes(), Pair(32, 128));
}

TEST_F(CacheSizes, HiddenSizesGetDefaults) {
  EXPECT_EQ(Sizes(), Pair(32, 256));
  AddCores(8, 0, 0, false);
  EXPECT_EQ(Sizes(), Pair(32, 256));
}

TEST_F(CacheSizes, ExtremeSizesAreBounded) {
  AddCores(2, 1, 1 << 30, false);
  EXPECT_EQ(Sizes(), Pair(16, 512));
}

}  // namespace
}  // namespace skiff::lite::cpu
