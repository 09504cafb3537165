#include "lite/kernels/cpu/bytes/weights.h"

#include <cstring>

namespace skiff::lite::cpu {
namespace {

std::vector<int8_t> SquaresOf(const ByteColumns& panels, int64_t columns) {
  std::vector<int8_t> squares(RoundUp(columns, kMatrixSide) * panels.rows);
  int8_t* to = squares.data();
  for (int64_t column = 0; column < columns; column += kMatrixSide) {
    for (int64_t row = 0; row < panels.rows; row += kMatrixSide) {
      const int8_t* from = panels.weights + QuadIndex(panels.rows, row, column);
      for (int c = 0; c < kMatrixSide; ++c, from += kQuad, to += kMatrixSide) {
        std::memcpy(to, from, kQuad);
        std::memcpy(to + kQuad, from + kQuad * kPanel, kQuad);
      }
    }
  }
  return squares;
}

}  // namespace

ByteColumns ColumnsOf(const ByteWeights& w) {
  return {w.weights.as<int8_t>(), RoundUp(w.rows(), kQuad), w.multipliers.as(),
          w.terms.as<int32_t>(), w.offsets.shape.Contains(0) ? nullptr : w.offsets.as<int8_t>()};
}

std::vector<int8_t> RegroupedPanels::From(const ByteWeights& original, bool offsets) const {
  const int64_t columns = original.columns(), original_rows = original.rows();
  std::vector<int8_t> panels((rows() * DivideUp(columns, kPanel) + kQuad) * kPanel);
  for (int64_t column = 0; column < columns; column += kPanel) {
    const int64_t width = std::min(kPanel, columns - column);
    for (int64_t run = 0; run < runs; ++run) {
      for (int64_t i = 0; i < length; ++i) {
        const int64_t row = run * run_step + i * row_step, place = run * RoundUp(length, kQuad) + i;
        int8_t* to = &panels[QuadIndex(rows(), place & -kQuad, column)];
        if (offsets) {
          const int8_t* from = original.offsets.as<int8_t>() + column;
          for (int64_t c = 0; c < width; ++c) to[c * kQuad + place % kQuad] = from[c];
          continue;
        }
        // A byte of each quad, a vector of quads at a time.
        uint32_t from[kPanel], quads[kPanel];
        std::memcpy(from,
                    original.weights.as<int8_t>() + QuadIndex(original_rows, row & -kQuad, column),
                    sizeof from);
        std::memcpy(quads, to, sizeof quads);
        const int down = 8 * static_cast<int>(row % kQuad),
                  up = 8 * static_cast<int>(place % kQuad);
        for (int c = 0; c < kPanel; ++c) quads[c] |= (from[c] >> down & 0xff) << up;
        std::memcpy(to, quads, sizeof quads);
      }
    }
  }
  return panels;
}

bool ProductWeights::Plan(const Call& call, const Value& weights, const ByteColumns& columns,
                          int64_t rows) {
  // With fewer rows, a product waits for its weights, and a copy of them would gain nothing.
  constexpr int64_t kLeastRows = 8;
  const InstructionSet& set = InstructionSetOf(call);
  const int64_t count = weights.shape.back();
  uses_squares_ = set.by_matrices != nullptr && rows >= kLeastRows;
  product_ = uses_squares_ ? set.by_matrices : &set.byte_product;
  if (!weights.constant) return !uses_squares_ && product_->unflip == nullptr;
  if (uses_squares_ && squares_.empty()) squares_ = SquaresOf(columns, count);
  if (product_->unflip != nullptr && starts_.empty()) {
    starts_.resize(RoundUp(count, kPanel));
    if (columns.starts != nullptr) std::copy_n(columns.starts, count, starts_.data());
    product_->unflip(columns, count, starts_.data());
  }
  return true;
}

}  // namespace skiff::lite::cpu
