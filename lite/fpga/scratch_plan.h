// Chooses which tensors stay on chip, and where.
#pragma once

#include "lite/fpga/job.h"

namespace skiff::lite::fpga {

struct ScratchPlan {
  static constexpr int64_t kNowhere = -1;

  // For each buffer, its address on chip, or else in the spill area if it needs one there.
  std::vector<int64_t> on_chip, spilled;
  int64_t spill_bytes = 0;
  // For each layer, the room through which bands of the other tensors pass.
  std::vector<Bytes> staging;

  bool IsStaged(const Access& access) const {
    return access.buffer >= 0 && on_chip[access.buffer] == kNowhere;
  }
  // The room that a band takes.
  int64_t StagedBytes(const Sweep& sweep, int64_t rows) const;
};

ScratchPlan PlanScratch(const Job& job, const Build& build);

}  // namespace skiff::lite::fpga
