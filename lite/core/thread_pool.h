#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "lite/core/cores.h"
#include "lite/core/function_ref.h"

namespace skiff::lite {

// Shares tasks between the calling thread and threads - 1 workers. Each thread starts on its own
// stretch of the tasks, so that it meets the data that it wrote in the layer before, and then
// takes from the others' ends. A worker that is late or asleep holds nothing up, and a slow one
// leaves a task to an owner that would finish it sooner.
class ThreadPool {
 public:
  using Task = FunctionRef<void(int64_t task, int thread)>;
  using RangeTask = FunctionRef<void(int64_t begin, int64_t end, int thread)>;

  // The first seat is the caller's, who takes it with Seated. None may have a larger share.
  explicit ThreadPool(std::vector<Seat> seats);
  explicit ThreadPool(int threads) : ThreadPool(std::vector<Seat>(threads)) {}
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int threads() const { return static_cast<int>(queues_.size()); }
  const Seat& caller_seat() const { return seats_[0]; }
  // Equal tasks end together if their number is a multiple of this. On like cores it is threads().
  int shares() const { return shares_; }
  // How many tasks are worth making of work that costs this much, counted in multiply-adds of a
  // SIMD kernel. It is 1 or a multiple of shares().
  int64_t Parts(int64_t cost) const;
  // Tasks must not throw. A caller who finds the workers taken by another does them all itself.
  void Run(int64_t tasks, Task task);
  // Cuts [0, count) into Parts() ranges.
  void For(int64_t count, int64_t cost_each, RangeTask task);

 private:
  struct alignas(128) Queue {
    std::atomic<uint64_t> range{0};  // The next task in the low half, the end in the high half.
    // Gives -1 if fewer than `least` are left.
    int64_t Take(bool from_front, uint64_t least);
    bool empty() const;
  };

  void Work(int thread);
  void Drain(int thread);
  void Stop();

  const std::vector<Seat> seats_;
  int shares_ = 0;
  std::vector<Queue> queues_;
  std::vector<std::thread> workers_;
  alignas(128) const Task* task_ = nullptr;
  std::atomic<int64_t> unfinished_{0};
  std::atomic<bool> taken_{false};
  std::atomic<int> caller_core_{-1};
  alignas(128) std::atomic<int> sleepers_{0};
  std::atomic<bool> stopping_{false};
  std::mutex mutex_;
  std::condition_variable wake_;
};

}  // namespace skiff::lite
