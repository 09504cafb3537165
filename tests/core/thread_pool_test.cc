#include "lite/core/thread_pool.h"

#include <gtest/gtest.h>

#include <latch>

#include "lite/core/sharing_trial.h"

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

// The threads wait for each other in their first tasks, so none has yet taken another's.
TEST(ThreadPool, StartsEachThreadOnItsShare) {
  ThreadPool pool({{.share = 3}, {.share = 3}, {.share = 1}});
  ASSERT_EQ(pool.shares(), 7);
  EXPECT_EQ(pool.Parts(1'000'000), 7);
  std::latch all(3);
  std::vector<int64_t> first(3, -1);
  pool.Run(14, [&](int64_t task, int thread) {
    if (first[thread] >= 0) return;
    first[thread] = task;
    all.arrive_and_wait();
  });
  EXPECT_EQ(first, (std::vector<int64_t>{0, 6, 12}));
}

// The caller has tasks 0 to 5, and stays in the first while the worker does all that it will.
TEST(ThreadPool, ASlowThreadLeavesTheLastTasksToAFastOne) {
  ThreadPool pool({{.share = 3}, {.share = 1}});
  std::latch started(1), taken(5);
  std::vector<int> ran_on(8);
  pool.Run(8, [&](int64_t task, int thread) {
    ran_on[task] = thread;
    if (task == 0) {
      started.count_down();
      taken.wait();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    } else if (task >= 3) {
      started.wait();
      taken.count_down();
    }
  });
  EXPECT_EQ(ran_on, (std::vector{0, 0, 0, 1, 1, 1, 1, 1}));
}

// How many of `runs` stay on one thread, given the seconds that a run takes each way.
int RunsAlone(SharingTrial& trial, int runs, double shared, double alone) {
  int count = 0;
  for (int i = 0; i < runs; ++i) {
    count += trial.alone() ? 1 : 0;
    trial.Count(trial.alone() ? alone : shared);
  }
  return count;
}

TEST(SharingTrial, FollowsWhicheverIsFaster) {
  SharingTrial trial;
  EXPECT_EQ(RunsAlone(trial, 8 + 512, 1e-4, 2e-4), 4);
  EXPECT_EQ(RunsAlone(trial, 512, 3e-4, 2e-4), 512 - 4);
  EXPECT_EQ(RunsAlone(trial, 512, 1e-4, 2e-4), 4);
}

TEST(SharingTrial, LeavesLongRunsShared) {
  SharingTrial trial;
  EXPECT_EQ(RunsAlone(trial, 2000, 0.01, 0.005), 0);
}

}  // namespace
}  // namespace skiff::lite
