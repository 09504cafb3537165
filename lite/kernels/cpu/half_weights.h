// The copy of a layer's weights that a product in float16 reads.
#pragma once

#include "lite/kernels/cpu/device.h"

namespace skiff::lite::cpu {

class HalfWeights {
 public:
  // Takes the call's second input, if the processor can and if that pays for this many rows.
  bool Plan(const Call& call, int64_t rows);
  // For Gemm::halves: null unless the last Plan took them.
  const HalfColumns* columns() const { return used_ ? &columns_ : nullptr; }
  // For Blocking::Problem::column_unit.
  int64_t column_unit() const { return used_ ? HalfColumns::kTileColumns : 0; }

 private:
  std::vector<uint16_t> halves_;
  std::vector<float> scales_;
  HalfColumns columns_{};
  bool used_ = false;
};

}  // namespace skiff::lite::cpu
