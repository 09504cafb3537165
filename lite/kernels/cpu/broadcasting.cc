#include "lite/kernels/cpu/broadcasting.h"

namespace skiff::lite::cpu {

Needs Broadcasting::Plan(const Call& call) {
  const Operands in = call.in();
  const Tensor& out = call.out();
  Needs needs;
  std::array<Dims, Elementwise::kMaxInputs> strides;
  for (int i = 0; i < in.size(); ++i) {
    strides[i] = BroadcastStrides(in[i].shape, out.rank());
    strides_[i] = {};
    if (in[i].count() == out.count()) needs.overwritable.push_back(call.nodes[0].inputs[i]);
  }
  extents_ = {};
  for (int axis = 0; axis < out.rank(); ++axis) {
    if (out.shape[axis] == 1) continue;
    bool merges = !extents_.empty();
    for (int i = 0; merges && i < in.size(); ++i) {
      merges = strides_[i].back() == strides[i][axis] * out.shape[axis];
    }
    if (!merges) extents_.push_back(1);
    extents_.back() *= out.shape[axis];
    for (int i = 0; i < in.size(); ++i) {
      if (!merges) strides_[i].push_back(0);
      strides_[i].back() = strides[i][axis];
    }
  }
  const int missing = std::max(2 - extents_.size(), 0);
  extents_ = Dims::Filled(missing, 1) + extents_;
  for (int i = 0; i < in.size(); ++i) strides_[i] = Dims::Filled(missing, 0) + strides_[i];
  return needs;
}

void Broadcasting::Run(const Call& call, int64_t cost,
                       FunctionRef<void(int64_t, int64_t, int64_t)> body) const {
  const int64_t columns = extents_.back(), rows = call.out().count() / columns;
  const int64_t matrix_rows = extents_[extents_.size() - 2];
  const auto run = [&](int64_t row, int64_t row_end, int64_t column, int64_t column_end) {
    while (row < row_end) {
      const int64_t count = std::min(row_end - row, matrix_rows - row % matrix_rows);
      body(row * columns + column, count, column_end - column);
      row += count;
    }
  };
  if (rows >= call.pool.shares() * 4 || columns < kPanel) {
    call.pool.For(rows, columns * cost,
                  [&](int64_t begin, int64_t end, int) { run(begin, end, 0, columns); });
  } else {
    call.pool.For(DivideUp(columns, kPanel), rows * kPanel * cost,
                  [&](int64_t begin, int64_t end, int) {
                    run(0, rows, begin * kPanel, std::min(end * kPanel, columns));
                  });
  }
}

}  // namespace skiff::lite::cpu
