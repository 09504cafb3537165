// Drivers that are built on LLVM take over the process's signals as they start.
#pragma once

#include <csignal>
#include <mutex>

namespace skiff::lite::opencl {

// Gives the app back the handlers that it had when this was made. Other signals stay the driver's.
class KeptHandlers {
 public:
  KeptHandlers() {
    for (int number = 1; number < kSignals; ++number) sigaction(number, nullptr, &kept_[number]);
  }

  ~KeptHandlers() {
    for (int number = 1; number < kSignals; ++number) {
      struct sigaction now = {};
      sigaction(number, nullptr, &now);
      if (kept_[number].sa_handler != SIG_DFL && kept_[number].sa_handler != now.sa_handler) {
        sigaction(number, &kept_[number], nullptr);
      }
    }
  }

 private:
  static constexpr int kSignals = 32;  // The real-time ones follow.

  // A second thread would take the driver's handlers for the app's.
  static inline std::mutex one_at_a_time_;
  const std::lock_guard<std::mutex> lock_{one_at_a_time_};
  struct sigaction kept_[kSignals] = {};
};

}  // namespace skiff::lite::opencl
