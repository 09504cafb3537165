#include "lite/kernels/cpu/blocking.h"

#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {

Blocking::Blocking(const Call& call, const Problem& problem)
    : problem_(problem),
      row_parts_(DivideUp(problem.rows, std::min(problem.rows, problem.most_rows))),
      column_unit_(problem.column_unit > 0 ? problem.column_unit : RoutinesOf(call).tile_columns) {
  const int64_t pixels = problem.rows * problem.pixels_per_row, shares = call.pool.shares();
  // A lone pixel waits for its weights, not for arithmetic.
  const int64_t cost = problem.images * std::max<int64_t>(pixels, 4) * problem.columns *
                       (problem.depth + kElementCost);
  const int64_t parts = call.pool.Parts(cost), wanted = DivideUp(parts, problem.images);
  threaded_ = parts > 1;
  if (wanted == 1) return;
  // Cutting by rows has every thread read all the weights; by columns, all the input.
  const int64_t column_units = DivideUp(problem.columns, column_unit_);
  const bool by_columns =
      row_parts_ == 1 && (problem.columns > 2 * pixels || problem.rows < shares);
  if (by_columns && column_units >= shares) {
    column_parts_ = std::min(wanted, column_units / shares * shares);
  } else {
    // A block of few rows would spend its time fetching the weights.
    const int64_t worthwhile = std::max(shares, pixels / 96 / shares * shares);
    row_parts_ =
        std::min(problem.rows, RoundUp(std::max(row_parts_, std::min(wanted, worthwhile)), shares));
    if (row_parts_ < shares) column_parts_ = std::min(column_units, DivideUp(shares, row_parts_));
  }
}

void Blocking::Run(const Call& call, Body body) const {
  const int64_t per_image = row_parts_ * column_parts_, tasks = problem_.images * per_image;
  const auto run = [&](int64_t task, int thread) {
    body(task / per_image, Share(problem_.rows, row_parts_, task % per_image / column_parts_),
         Share(problem_.columns, column_parts_, task % column_parts_, column_unit_), thread);
  };
  if (threaded_) return call.pool.Run(tasks, run);
  for (int64_t task = 0; task < tasks; ++task) run(task, 0);
}

void RunGemm(const Call& call, const Epilogue& epilogue, Gemm gemm, int64_t pixel,
             int64_t pixel_step) {
  const int64_t slab_floats = CachesOf(call).second_floats / (gemm.halves != nullptr ? 1 : 2);
  const Routines& routines = RoutinesOf(call);
  const int64_t unit = gemm.halves != nullptr ? HalfColumns::kTileColumns : routines.tile_columns;
  const int64_t channels = call.out().shape.back();
  gemm.bias = BiasOf(call);
  float* const origin = std::exchange(gemm.out, gemm.out + pixel * channels);
  gemm.out_step = pixel_step * channels;
  gemm.finish = epilogue.FinishAt(call, pixel * channels);

  // Each slab of weights stays in cache while all the rows pass over it.
  const Range rows{gemm.row_begin, gemm.row_end}, columns{gemm.column_begin, gemm.column_end};
  const int64_t weights = rows.size() <= 2 ? 0 : gemm.segment_count * gemm.depth * columns.size();
  const int64_t slabs = weights <= slab_floats ? 1
                                               : std::min(DivideUp(weights, slab_floats),
                                                          DivideUp(columns.size(), unit));
  const int64_t bands = epilogue.has_rest() ? DivideUp(rows.size(), 96) : 1;
  for (int64_t s = 0; s < slabs; ++s) {
    const Range slab = Share(columns.size(), slabs, s, unit);
    gemm.column_begin = columns.begin + slab.begin;
    gemm.column_end = columns.begin + slab.end;
    // Meanwhile the next slab arrives. After the last come the next layer's weights.
    int64_t ahead[4];
    gemm.ahead = ahead;
    gemm.fetches_twice = routines.tile_columns > kPanel && rows.size() <= 24;
    gemm.ahead_count = weights < slab_floats / 16 ? 0 : gemm.fetches_twice ? 2 : 4;
    gemm.also_ahead = routines.tile_columns > kPanel ? kPanel * gemm.b_rows : 2 * kPanel;
    for (int i = 0; i < 4; ++i) ahead[i] = RoundUp(slab.size(), kPanel) * gemm.b_rows + i * kPanel;
    for (int64_t b = 0; b < bands; ++b) {
      const Range band = Share(rows.size(), bands, b);
      gemm.row_begin = rows.begin + band.begin;
      gemm.row_end = rows.begin + band.end;
      (gemm.halves != nullptr ? InstructionSetOf(call).half_routines->gemm : routines.gemm)(gemm);
      epilogue.RunRest(call, {origin, pixel + gemm.row_begin * pixel_step, band.size(),
                              gemm.column_begin, gemm.column_end, pixel_step});
    }
  }
}

}  // namespace skiff::lite::cpu
