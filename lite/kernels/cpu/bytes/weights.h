// A node's ByteWeights as the routines take them.
#pragma once

#include "lite/core/ops/integer_conv.h"
#include "lite/kernels/cpu/device.h"

namespace skiff::lite::cpu {

ByteColumns ColumnsOf(const ByteWeights& weights);

// Panels with their rows in `runs` runs of `length`, each padded to whole quads. Row i of run r is
// row r * run_step + i * row_step of the original.
struct RegroupedPanels {
  int64_t runs, length, run_step, row_step;

  int64_t rows() const { return runs * RoundUp(length, kQuad); }
  // With `offsets`, each weight is replaced by its column's offset.
  std::vector<int8_t> From(const ByteWeights& original, bool offsets = false) const;
};

// Weights, the product that will run on them, and what that needs derived from them.
class ProductWeights {
 public:
  // `columns` hold `weights`. `rows` is how many rows they will multiply, or 0 if that is
  // not on the terms of kMatrixSide. Fails if it needs to read weights that are not constant.
  [[nodiscard]] bool Plan(const Call& call, const Value& weights, const ByteColumns& columns,
                          int64_t rows);

  const ByteProduct& product() const { return *product_; }
  // The same columns, with whatever was derived in place of the original.
  ByteColumns Apply(ByteColumns columns) const {
    if (uses_squares_) columns.weights = squares_.data();
    if (product_->unflip != nullptr) columns.starts = starts_.data();
    return columns;
  }

 private:
  const ByteProduct* product_ = nullptr;
  bool uses_squares_ = false;
  std::vector<int32_t> starts_;
  std::vector<int8_t> squares_;
};

}  // namespace skiff::lite::cpu
