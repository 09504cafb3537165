#include "lite/core/cores.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <latch>

#include "lite/core/thread_pool.h"

namespace skiff::lite {
namespace {

// A run of like cores. A file whose number is 0 is left out.
struct Cluster {
  int cores, capacity, megahertz;
};
using Clusters = std::vector<Cluster>;

// These trees are written from published layouts, not copied from devices. Tensor's capacities are
// worked out from Linux's gs101.dtsi, and RK3588's and Exynos 9609's are as owners report them.
const Clusters kTensor = {{4, 160, 1803}, {2, 498, 2253}, {2, 1024, 2802}};
const Clusters kRk3588 = {{4, 405, 1800}, {2, 1003, 2304}, {2, 1024, 2352}};
const Clusters kExynos9609 = {{4, 363, 1638}, {4, 1024, 2210}};
const Clusters kRaspberryPi4 = {{4, 1024, 1800}};
// As on kernels that give no capacities. The Exynos 5422 numbers its cores big first on some
// boards.
const Clusters kRk3399 = {{4, 0, 1416}, {2, 0, 1800}};
const Clusters kExynos5422 = {{4, 0, 2000}, {4, 0, 1400}};
// No core is little. The capacities here are in proportion to the published clocks.
const Clusters kSnapdragon8Elite = {{6, 837, 3530}, {2, 1024, 4320}};

class Cores : public testing::Test {
 protected:
  ~Cores() override { std::filesystem::remove_all(machine.sysfs); }

  void Write(const Clusters& layout) {
    std::filesystem::remove_all(machine.sysfs);
    int core = 0;
    for (const auto [cores, capacity, megahertz] : layout) {
      for (int i = 0; i < cores; ++i) {
        const std::string folder = Cat(machine.sysfs, "/cpu", core++);
        std::filesystem::create_directories(folder + "/cpufreq");
        if (capacity > 0) std::ofstream(folder + "/cpu_capacity") << capacity << '\n';
        if (megahertz > 0) std::ofstream(folder + "/cpufreq/cpuinfo_max_freq") << megahertz * 1000;
      }
    }
  }

  // Each seat as its cores, or "any", and its share if that is not 1.
  std::string Seats(std::string_view choice, int threads) const {
    std::string text;
    for (const Seat& seat : ChooseSeats(choice, threads, machine).value()) {
      text += Cat(text.empty() ? "" : " ", seat.cores.none() ? "any" : "");
      for (int core = 0; core < 10; ++core) text += seat.cores[core] ? Cat(core) : "";
      if (seat.share != 1) text += Cat("*", seat.share);
    }
    return text;
  }

  Machine machine{Cat(testing::TempDir(), "skiff-cores-", getpid()), ~CoreSet(), true};
};

TEST_F(Cores, OffersEachChoice) {
  Write(kRk3588);
  EXPECT_EQ(Seats("big", 1), "4567");
  EXPECT_EQ(Seats("big", 8), "4567 4567 4567 4567");
  EXPECT_EQ(Seats("little", 2), "0123 0123");
  EXPECT_EQ(Seats("little", 5), "0123 0123 0123 0123");
  EXPECT_EQ(Seats("all", 2), "4567 4567");
  EXPECT_EQ(Seats("all", 9), "4567*2 4567*2 4567*2 4567*2 0123 0123 0123 0123");
  EXPECT_EQ(Seats("unpinned", 2), "any any");
  EXPECT_EQ(Seats("unpinned", 5), "any*2 any*2 any*2 any*2 any*2");
  EXPECT_THAT(ChooseSeats("fast", 1).message(), testing::HasSubstr("'fast' is unknown; use big"));
}

TEST_F(Cores, FindsTheBigOnes) {
  Write(kTensor);
  EXPECT_EQ(Seats("big", 2), "4567*2 4567*2");
  Write(kExynos9609);
  EXPECT_EQ(Seats("all", 5), "4567*3 4567*3 4567*3 4567*3 0123");
  Write(kRk3399);
  EXPECT_EQ(Seats("big", 4), "45 45");
  Write(kExynos5422);
  EXPECT_EQ(Seats("big", 1), "0123");
  Write({{4, 1024, 1416}, {2, 1024, 1800}});
  EXPECT_EQ(Seats("big", 1), "45");
}

TEST_F(Cores, LeavesLikeCoresToTheSystem) {
  const Clusters server = {{32, 400, 0}, {32, 1024, 0}}, unreadable = {{8, 0, 0}}, no_sysfs;
  for (const Clusters& layout : {kRaspberryPi4, kSnapdragon8Elite, server, unreadable, no_sysfs}) {
    Write(layout);
    for (const char* choice : {"big", "little", "all", "unpinned"}) {
      EXPECT_EQ(Seats(choice, 5), "any any any any any") << choice;
    }
  }
  Write({{2, 0, 5700}, {6, 0, 4800}});
  machine.clock_tells_kind = false;
  EXPECT_EQ(Seats("big", 3), "any any any");
}

TEST_F(Cores, UsesOnlyThoseAllowed) {
  Write(kRk3588);
  machine.allowed = 0b0110'0011;
  EXPECT_EQ(Seats("big", 4), "56 56");
  EXPECT_EQ(Seats("little", 4), "01 01");
  machine.allowed = 0b0000'1111;
  EXPECT_EQ(Seats("big", 2), "any any");
  machine.allowed = 0b1000'1111;
  EXPECT_EQ(Seats("big", 1), "any");
  machine.allowed = 0b1111'0001;
  EXPECT_EQ(Seats("little", 1), "0");
}

TEST_F(Cores, StartsNoThreadsThatWouldOnlyWait) {
  Write(kRaspberryPi4);
  machine.allowed = 0b0101;
  for (const char* choice : {"big", "little", "all"}) EXPECT_EQ(Seats(choice, 256), "any any");
  EXPECT_EQ(Seats("unpinned", 256), "any any any any");
}

TEST_F(Cores, SurvivesOfflineCoresAndOddFiles) {
  Write({{1, 0, 1638}, {3, 0, 0}, {1, 0, 0}, {3, 0, 2210}});
  EXPECT_EQ(Seats("big", 4), "567 567 567");
  std::ofstream(machine.sysfs + "/cpu4/cpufreq/cpuinfo_max_freq") << "<unknown>";
  std::ofstream(machine.sysfs + "/cpu1/cpufreq/cpuinfo_max_freq") << "-1";
  EXPECT_EQ(Seats("big", 4), "567 567 567");
  Write({{4, 363, 1638}, {4, 0, 0}});
  EXPECT_EQ(Seats("big", 2), "any any");
}

// These two move real threads.
class Seating : public testing::Test {
 protected:
  void SetUp() override {
    if (allowed.count() < 2) GTEST_SKIP() << "this process may use only one core";
    for (size_t core = 0; first.none(); ++core) first[core] = allowed[core];
  }
  const CoreSet allowed = AllowedCores();
  CoreSet first;
};

TEST_F(Seating, NarrowsTheCallerOnlyForAWhile) {
  {
    const Seated seated({first | ~allowed});
    EXPECT_EQ(AllowedCores(), first);
    {
      const Seated elsewhere({allowed & ~first});
      EXPECT_EQ(AllowedCores(), first);
    }
    EXPECT_EQ(AllowedCores(), first);
  }
  EXPECT_EQ(AllowedCores(), allowed);
  // As if some of the machine's cores were offline.
  static_cast<void>(Seated({.cores = first, .machine_cores = allowed.count() + 1}));
  EXPECT_EQ(AllowedCores(), allowed);
}

TEST_F(Seating, HoldsEachWorkerToItsCores) {
  ThreadPool pool({Seat{}, Seat{first}, Seat{allowed & ~first}, Seat{~allowed}});
  std::latch all(4);
  std::vector<CoreSet> seen(4);
  pool.Run(4, [&](int64_t, int thread) {
    seen[thread] = AllowedCores();
    all.arrive_and_wait();
  });
  EXPECT_THAT(seen, testing::ElementsAre(allowed, first, allowed & ~first, allowed));
}

}  // namespace
}  // namespace skiff::lite
