#include "lite/kernels/cpu/reduction.h"

#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {
namespace {

// Folds `count` matrices of `length` by `inner`.
void FoldEach(const Call& call, Fold fold, const float* in, int64_t count, int64_t length,
              int64_t inner, const float* centres, float scale, float* out) {
  const Routines& routines = RoutinesOf(call);
  if (inner == 1) {
    if (centres != nullptr) return routines.spread(in, count, length, true, centres, scale, out);
    return routines.fold_rows(fold, {in, length}, count, length, scale, out);
  }
  for (int64_t at = 0; at < count * inner; at += inner) {
    if (centres != nullptr) {
      routines.spread(in + at * length, length, inner, false, centres + at, scale, out + at);
    } else {
      routines.fold_columns(fold, {in + at * length, inner}, length, inner, scale, out + at);
    }
  }
}

class ReduceKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    return {.scratch_bytes = reduction_.Plan(call) * SizeOf(DataType::kFloat32)};
  }

  Status Run(const Call& call) override {
    reduction_.Run(call, call.in()[0].as(), nullptr, call.out().as());
    return {};
  }

  Reduction reduction_;
};

}  // namespace

int64_t Reduction::Plan(const Call& call) {
  constexpr Fold kFolds[] = {Fold::kSum, Fold::kSum, Fold::kMax, Fold::kMin, Fold::kProduct};
  const auto& op = call.op<Reduce>();
  const Shape& shape = call.in()[0].shape;
  const auto [first, last] = std::ranges::minmax(op.axes);
  outer = shape.Product(0, first);
  length = shape.Product(first, last + 1);
  inner = shape.Product(last + 1, shape.size());
  pieces = std::max<int64_t>(length / std::max<int64_t>(kPieceElements / inner, 16), 1);
  fold = kFolds[static_cast<int>(op.kind)];
  scale = op.kind == Reduce::Kind::kMean && length > 0 ? 1 / static_cast<float>(length) : 1;
  return pieces > 1 ? outer * inner * pieces : 0;
}

void Reduction::RunPart(const Call& call, Range part, const float* in, const float* centres,
                        float* out) const {
  const int64_t at = part.begin * inner;
  FoldEach(call, fold, in + at * length, part.size(), length, inner,
           centres != nullptr ? centres + at : nullptr, scale, out + at);
}

void Reduction::Run(const Call& call, const float* in, const float* centres, float* out) const {
  call.pool.For(outer * pieces, length / pieces * inner * kElementCost / 2,
                [&](int64_t begin, int64_t end, int) {
                  if (pieces == 1) return RunPart(call, {begin, end}, in, centres, out);
                  for (int64_t i = begin; i < end; ++i) {
                    const Range piece = Share(length, pieces, i % pieces);
                    const int64_t at = i / pieces * inner;
                    FoldEach(call, fold, in + at * length + piece.begin * inner, 1, piece.size(),
                             inner, centres != nullptr ? centres + at : nullptr, 1,
                             call.scratch(0) + i * inner);
                  }
                });
  if (pieces > 1) FoldEach(call, fold, call.scratch(0), outer, pieces, inner, nullptr, scale, out);
}

int ClaimReduce(const Site& site) {
  return site.in()[0].type == DataType::kFloat32 && site.nodes[0].As<Reduce>()->HasAdjacentAxes();
}

std::unique_ptr<Kernel> CreateReduce() { return Create<ReduceKernel>(); }

}  // namespace skiff::lite::cpu
