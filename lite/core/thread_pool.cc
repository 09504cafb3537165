#include "lite/core/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <chrono>

#include "lite/core/float_mode.h"

namespace skiff::lite {
namespace {

// Handing a task and its data to another core can cost as much as this many multiply-adds.
constexpr int64_t kSmallestTask = 250'000;
// Past this size a thread's share is cut up, so that a faster thread can take part of it.
constexpr int64_t kLargeTask = 2'000'000;
constexpr int64_t kMostTasksPerShare = 4;
// Long enough to bridge the serial nodes within a run and the gap between back-to-back runs.
constexpr std::chrono::microseconds kSpinBeforeSleep{500};

// Spins briefly, and then offers the core to other threads. True if `done` came to hold.
template <typename Condition>
bool Spin(const Condition& done) {
  for (int i = 0; i < 1000; ++i) {
    if (done()) return true;
#if defined(__x86_64__)
    _mm_pause();
#else
    asm volatile("isb");
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

bool ThreadPool::Queue::empty() const {
  const uint64_t now = range.load();
  return (now & UINT32_MAX) == now >> 32;
}

int64_t ThreadPool::Queue::Take(bool from_front, uint64_t least) {
  uint64_t now = range.load(std::memory_order_relaxed);
  while ((now & UINT32_MAX) + least <= now >> 32) {
    if (range.compare_exchange_weak(now, from_front ? now + 1 : now - (uint64_t{1} << 32))) {
      return static_cast<int64_t>(from_front ? now & UINT32_MAX : (now >> 32) - 1);
    }
  }
  return -1;
}

ThreadPool::ThreadPool(std::vector<Seat> seats) : seats_(std::move(seats)), queues_(seats_.size()) {
  for (const Seat& seat : seats_) shares_ += seat.share;
  if (threads() == 1) shares_ = 1;
  if (threads() > 1) caller_core_ = sched_getcpu();
  try {
    for (int thread = 1; thread < threads(); ++thread) {
      workers_.emplace_back([=, this] { Work(thread); });
    }
  } catch (...) {
    Stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { Stop(); }

void ThreadPool::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

int64_t ThreadPool::Parts(int64_t cost) const {
  if (threads() == 1 || cost < 2 * kSmallestTask) return 1;
  return shares_ * std::clamp<int64_t>(cost / shares_ / kLargeTask, 1, kMostTasksPerShare);
}

void ThreadPool::Run(int64_t tasks, Task task) {
  if (tasks <= 1 || threads() == 1 || taken_.exchange(true, std::memory_order_acquire)) {
    for (int64_t i = 0; i < tasks; ++i) task(i, 0);
    return;
  }
  task_ = &task;
  caller_core_.store(sched_getcpu(), std::memory_order_relaxed);
  unfinished_.store(tasks, std::memory_order_relaxed);
  uint64_t end = tasks;
  for (int thread = threads() - 1, earlier = shares_; thread >= 0; --thread) {
    earlier -= seats_[thread].share;
    const uint64_t start = (tasks * earlier + shares_ - 1) / shares_;
    queues_[thread].range = start | std::exchange(end, start) << 32;
  }
  if (sleepers_ > 0) {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  Drain(0);
  while (!Spin([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
  }
  taken_.store(false, std::memory_order_release);
}

void ThreadPool::For(int64_t count, int64_t cost_each, RangeTask task) {
  const int64_t parts = std::min(count, Parts(count * cost_each));
  Run(parts, [&](int64_t part, int thread) {
    task(count * part / parts, count * (part + 1) / parts, thread);
  });
}

// A job cannot end while a task taken from it is unreported, so task_ is safe to read after Take.
void ThreadPool::Drain(int thread) {
  int64_t finished = 0;
  for (int i = 0; i < threads(); ++i) {
    const int owner = (thread + i) % threads();
    // The owner does this many tasks while this thread does one.
    const int least = std::max(seats_[owner].share / seats_[thread].share, 1);
    for (int64_t task; (task = queues_[owner].Take(i == 0, least)) >= 0; ++finished) {
      (*task_)(task, thread);
    }
  }
  if (finished > 0) unfinished_.fetch_sub(finished, std::memory_order_release);
}

void ThreadPool::Work(int thread) {
  const KernelFloatMode float_mode;
  Sit(seats_[thread]);
  const auto called = [&] { return !queues_[thread].empty() || stopping_; };
  const auto leave_caller = [&] {
    LeaveCore(caller_core_.load(std::memory_order_relaxed), threads(), seats_[thread]);
  };
  while (!stopping_) {
    const auto deadline = std::chrono::steady_clock::now() + kSpinBeforeSleep;
    while (!Spin(called)) {
      leave_caller();
      if (std::chrono::steady_clock::now() < deadline) continue;
      // One wait, not a loop: the job that woke us may be over, and another will follow soon.
      std::unique_lock lock(mutex_);
      ++sleepers_;
      if (!called()) wake_.wait(lock);  // NOLINT(bugprone-spuriously-wake-up-functions)
      --sleepers_;
      lock.unlock();
      // Android resets a thread's cores when its app comes to the front.
      Sit(seats_[thread]);
      leave_caller();
      break;
    }
    Drain(thread);
  }
}

}  // namespace skiff::lite
