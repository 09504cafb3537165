#include "lite/kernels/cpu/half_weights.h"

namespace skiff::lite::cpu {

bool HalfWeights::Plan(const Call& call, int64_t rows) {
  const HalfRoutines* routines = InstructionSetOf(call).half_routines;
  const Value& weights = call.in()[1];
  const int64_t columns = weights.shape.back(),
                depth = weights.shape.Product(0, weights.rank() - 1);
  // A smaller product would spend what it saves on rounding its rows and widening its sums.
  used_ = routines != nullptr && weights.constant && rows >= 4 && depth >= 24 && columns >= kPanel;
  if (used_ && halves_.empty()) {
    const int64_t padded = RoundUp(depth, HalfColumns::kRowUnit);
    scales_.resize(RoundUp(columns, kPanel));
    halves_.resize(scales_.size() * padded);
    for (int64_t column = 0; column < columns; column += kPanel) {
      routines->round_panel(weights.as() + column * depth, depth, &halves_[column * padded],
                            &scales_[column]);
    }
    columns_ = {halves_.data(), padded, scales_.data()};
  }
  return used_;
}

}  // namespace skiff::lite::cpu
