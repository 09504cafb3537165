#include "lite/kernels/cpu/bytes/dynamic.h"

#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {
namespace {

constexpr Gemm::Segment kWholeRow{0, 0};

class DynamicMatMulKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    const Shape& weights = call.in()[1].shape;
    Needs needs = epilogue_.PlanApart(call);
    rows_ = call.out().count() / weights[1];
    needs.declined |=
        !weights_.Plan(call, call.in()[1], ColumnsOf(DynamicMatMul::Weights(call.in())),
                       weights[0] % kMatrixSide == 0 ? rows_ : 0);
    const ByteProduct& product = weights_.product();
    const int64_t hot_rows = std::max<int64_t>(CachesOf(call).second_floats / weights[1], 96);
    blocking_ = Blocking(call, {1, rows_, 1, weights[1], weights[0] / product.speedup,
                                epilogue_.has_rest() ? hot_rows : INT64_MAX, product.tile_columns});
    needs.scratch_bytes = DynamicProduct::BytesFor(rows_, weights[0]);
    return needs;
  }

  Status Run(const Call& call) override {
    const Operands in = call.in();
    const DynamicProduct product(call, DynamicMatMul::Weights(in), weights_, in[0].as(), rows_,
                                 call.scratch(0), call.op<DynamicMatMul>().whole_range);
    blocking_.Run(call, [&](int64_t, Range rows, Range columns, int) {
      product.Run(rows, columns, {in[DynamicMatMul::kBias].as(), 0}, call.out().as(),
                  epilogue_.FinishAt(call, 0));
      epilogue_.RunRest(call,
                        {call.out().as(), rows.begin, rows.size(), columns.begin, columns.end});
    });
    return {};
  }

  Epilogue epilogue_;
  Blocking blocking_;
  ProductWeights weights_;
  int64_t rows_ = 0;
};

}  // namespace

DynamicProduct::DynamicProduct(const Call& call, const ByteWeights& weights,
                               const ProductWeights& planned, const float* x, int64_t rows,
                               void* scratch, bool whole_range)
    : product_(planned.product()) {
  const ByteRoutines& routines = ByteRoutinesOf(call);
  auto* const grids = static_cast<Quantization*>(scratch);
  auto* const levels = reinterpret_cast<uint8_t*>(grids + rows);
  const int64_t depth = weights.rows(), step = RoundUp(depth, kQuad);
  const auto grid_over = [&](const float* floats, int64_t count) {
    Extremes extremes;
    routines.extremes(floats, count, extremes.low, extremes.high);
    return extremes.Grid();
  };
  const Quantization shared = whole_range ? grid_over(x, rows * depth) : Quantization{};
  call.pool.For(rows, depth * kElementCost, [&](int64_t begin, int64_t end, int) {
    for (int64_t row = begin; row < end; ++row) {
      grids[row] = whole_range ? shared : grid_over(x + row * depth, depth);
      routines.quantize(grids[row], x + row * depth, levels + row * step, depth);
    }
  });
  gemm_ = {.a = levels,
           .a_step = step,
           .segments = &kWholeRow,
           .depth = depth,
           .b = planned.Apply(ColumnsOf(weights)),
           .out_step = weights.columns(),
           .row_grids = grids};
}

void DynamicProduct::Run(Range rows, Range columns, const Rows& addend, float* out,
                         const Finish& finish) const {
  ByteGemm gemm = gemm_;
  std::tie(gemm.row_begin, gemm.row_end) = std::pair(rows.begin, rows.end);
  std::tie(gemm.column_begin, gemm.column_end) = std::pair(columns.begin, columns.end);
  gemm.addend = addend;
  gemm.floats = out;
  gemm.finish = finish;
  product_.gemm(gemm);
}

std::unique_ptr<Kernel> CreateDynamicMatMul() { return Create<DynamicMatMulKernel>(); }

}  // namespace skiff::lite::cpu
