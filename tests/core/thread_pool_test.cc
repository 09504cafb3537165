#include "lite/core/thread_pool.h"

#include <gtest/gtest.h>

#include <latch>

namespace skiff::lite {
namespace {

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (int round = 0; round < 2000; ++round) {
      std::vector<int> runs(round % 23);
      pool.Run(std::ssize(runs),
               [&](int64_t task, int thread) { runs[task] += thread < threads ? 1 : 100; });
      ASSERT_EQ(runs, std::vector<int>(runs.size(), 1));
    }
  }
}

// Each task waits for the others, so this ends only if every worker wakes.
TEST(ThreadPool, WakesSleepingWorkers) {
  ThreadPool pool(3);
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    std::latch all(3);
    std::atomic<int> seen = 0;
    pool.Run(3, [&](int64_t, int thread) {
      seen |= 1 << thread;
      all.arrive_and_wait();
    });
    EXPECT_EQ(seen, 0b111);
  }
}

}  // namespace
}  // namespace skiff::lite
