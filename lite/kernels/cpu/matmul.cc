#include "lite/kernels/cpu/matmul.h"

#include "lite/kernels/cpu/half_weights.h"
#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {
namespace {

class MatMulKernel final : public Kernel {
 public:
  explicit MatMulKernel(bool may_round) : may_round_(may_round) {}

 private:
  Needs Plan(const Call& call) override {
    const Tensor& out = call.graph.Out(call.nodes[0])[0];
    const int64_t columns = out.shape.back(), all_rows = out.count() / columns;
    // With one matrix of weights, the whole batch is one product.
    shared_ = MatMul::Batch(call.in()[1]).Product() == 1;
    rows_ = shared_ ? all_rows : out.shape[out.rank() - 2];
    Needs needs = epilogue_.Plan(call, Epilogue::Routine::kGemm);
    if (may_round_ && halves_.Plan(call, shared_ ? rows_ : 0)) needs.method = "fp16";
    blocking_ = Blocking(call, {.images = all_rows / rows_,
                                .rows = rows_,
                                .columns = columns,
                                .depth = call.in()[0].shape.back(),
                                .column_unit = halves_.column_unit()});
    return needs;
  }

  Status Run(const Call& call) override {
    blocking_.Run(call, [&](int64_t matrix, Range rows, Range columns, int) {
      const int64_t source = shared_ ? 0 : MatMul::Source(matrix, call.in()[0], call.out());
      MultiplyBlock(call, epilogue_,
                    {call.in()[0].as() + source * rows_ * call.in()[0].shape.back(),
                     call.out().as(), matrix, rows_, rows, columns, halves_.columns()});
    });
    return {};
  }

  const bool may_round_;  // To float16.
  HalfWeights halves_;
  Epilogue epilogue_;
  Blocking blocking_;
  int64_t rows_ = 0;
  bool shared_ = false;
};

}  // namespace

void MultiplyBlock(const Call& call, const Epilogue& epilogue, const ProductBlock& block) {
  const Operands in = call.in();
  const int64_t depth = in[0].shape.back(), b_rows = in[1].shape.Product(0, in[1].rank() - 1);
  const Gemm::Segment segment{
      0, b_rows == depth ? 0 : MatMul::Source(block.matrix, in[1], call.out()) * depth};
  RunGemm(call, epilogue,
          {.a = block.a,
           .a_step = depth,
           .row_begin = block.rows.begin,
           .row_end = block.rows.end,
           .segments = &segment,
           .depth = depth,
           .b = in[1].as(),
           .b_rows = b_rows,
           .column_begin = block.columns.begin,
           .column_end = block.columns.end,
           .out = block.out,
           .may_pair = true,
           .halves = block.halves},
          block.matrix * block.height);
}

int ClaimMatMul(const Site& site) {
  return site.in()[0].type == DataType::kFloat32 ? ClaimWithEpilogue(site) : 0;
}

std::unique_ptr<Kernel> CreateMatMul() { return std::make_unique<MatMulKernel>(false); }
std::unique_ptr<Kernel> CreateHalfMatMul() { return std::make_unique<MatMulKernel>(true); }

}  // namespace skiff::lite::cpu
