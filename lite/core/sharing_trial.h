// Finds out whether a short run gains from its threads. Where cores share no cache, or are busy,
// passing small tensors between them costs more than it saves. Results are the same either way.
#pragma once

#include <algorithm>

namespace skiff::lite {

class SharingTrial {
 public:
  // Whether the next run is to be timed, and whether it should stay on the calling thread.
  bool timed() const { return run_ >= 0 && run_ < 2 * kTrials; }
  bool alone() const { return alone_ != (run_ >= kTrials && run_ < 2 * kTrials); }

  void Count(double seconds) {
    if (timed()) {
      double& best = best_[alone() ? 1 : 0];
      best = run_ % kTrials == 0 ? seconds : std::min(best, seconds);
    }
    ++run_;
    if (run_ == kTrials && !alone_ && best_[0] > kLongRun) run_ = 2 * kTrials + 1;
    if (run_ == 2 * kTrials) alone_ = best_[1] < 0.95 * best_[0];
    if (run_ == kPeriod) run_ = 0;
  }

 private:
  static constexpr int kTrials = 4, kPeriod = 512;
  static constexpr double kLongRun = 3e-3;

  int run_ = -8;         // The first runs after a change of shape are not typical.
  double best_[2] = {};  // Shared, and alone.
  bool alone_ = false;
};

}  // namespace skiff::lite
