// Dense and grouped IntegerConv, with the sum of bytes or the float program that follows it.
#include "lite/kernels/cpu/bytes/map.h"
#include "lite/kernels/cpu/bytes/weights.h"
#include "lite/kernels/cpu/direct_conv.h"
#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {
namespace {

class ByteConvKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    Needs needs = call.op<IntegerConv>().gives_floats ? epilogue_.PlanApart(call) : PlanSum(call);
    shape_ = ConvShape(call);
    needs.method = shape_.FlattenIfPointwise() ? "pointwise" : "direct";
    direct_.Plan(shape_, kQuad);
    const ByteWeights weights = IntegerConv::Weights(call.in());
    const int64_t depth = direct_.depth();
    const RegroupedPanels padded{weights.rows() / depth, depth, depth, 1};
    ByteColumns columns = ColumnsOf(weights);
    columns.starts = columns.terms;
    if (padded.runs > 1 && depth % kQuad != 0) {
      if (padded_.empty()) padded_ = padded.From(weights);
      columns.weights = padded_.data();
      columns.rows = padded.rows();
    }
    const bool in_squares = depth % kMatrixSide == 0 && shape_.groups == 1;
    needs.declined |=
        !weights_.Plan(call, call.in()[1], columns, in_squares ? shape_.y.out * shape_.x.out : 0);
    columns_ = weights_.Apply(columns);
    const ByteProduct& product = weights_.product();
    const int64_t hot_rows =
        epilogue_.has_rest() ? DivideUp(CachesOf(call).second_floats, shape_.x.out * shape_.outputs)
                             : INT64_MAX;
    blocking_ = Blocking(
        call, {shape_.images, shape_.y.out, shape_.x.out, shape_.outputs,
               weights.rows() / product.speedup,
               std::min(direct_.BandRows(call), std::max<int64_t>(hot_rows, 96 / shape_.x.out)),
               product.tile_columns});
    needs.scratch_bytes = direct_.ScratchElements(blocking_.most_rows()) + kQuad;
    return needs;
  }

  Needs PlanSum(const Call& call) {
    if (call.nodes.size() == 1) return {};
    const Operands in = call.in(1);
    if (in[0].shape != in[1].shape) return {.declined = true};
    const bool swapped = call.nodes[1].inputs[0] != call.nodes[0].outputs[0];
    sum_ = CombinationOf(call.op<IntegerBinary>(1), swapped);
    residual_ = call.nodes[1].inputs[swapped ? 0 : 1];
    return residual_ == call.nodes[0].inputs[0] ? Needs{} : Needs{.overwritable = {residual_}};
  }

  Status Run(const Call& call) override {
    const auto& op = call.op<IntegerConv>();
    blocking_.Run(call, [&](int64_t image, Range rows, Range columns, int thread) {
      auto gemm = direct_.Describe<ByteGemm>(
          call.in()[0].as<uint8_t>(), call.scratch<uint8_t>(thread), op.input_zero, image, rows);
      const int64_t pixel = (image * shape_.y.out + rows.begin) * shape_.x.out;
      const int64_t first = pixel * shape_.outputs;
      std::tie(gemm.column_begin, gemm.column_end) = std::pair(columns.begin, columns.end);
      gemm.b = columns_;
      gemm.out_step = shape_.outputs;
      if (op.gives_floats) {
        gemm.floats = call.out().as() + first;
        gemm.finish = epilogue_.FinishAt(call, first);
      } else {
        gemm.out = call.out().as<uint8_t>() + first;
        gemm.range = op.range;
        gemm.sum = sum_;
        if (residual_ >= 0) gemm.residual = call.graph.values[residual_].as<uint8_t>() + first;
      }
      shape_.ForGroups(gemm, weights_.product().gemm);
      epilogue_.RunRest(call, {call.out().as(), pixel, gemm.row_end, columns.begin, columns.end});
    });
    return {};
  }

  ConvShape shape_;
  DirectConv direct_;
  Blocking blocking_;
  ProductWeights weights_;
  ByteColumns columns_;
  std::vector<int8_t> padded_;  // The weights, if segments do not start at whole quads.
  Epilogue epilogue_;
  ByteCombination sum_{};
  ValueId residual_ = -1;
};

}  // namespace

bool HasConstantWeights(const Site& site) {
  const Operands in = site.in();
  return in[1].constant && in[2].constant && in[3].constant && in[4].constant;
}

int ClaimByteConv(const Site& site) {
  if (!HasConstantWeights(site)) return 0;
  if (site.nodes[0].As<IntegerConv>()->gives_floats) return ClaimWithEpilogue(site);
  const auto* sum = site.FeedsOnlyNext(0) ? site.nodes[1].As<IntegerBinary>() : nullptr;
  return sum && !sum->multiplies && site.nodes[1].inputs[0] != site.nodes[1].inputs[1] ? 2 : 1;
}

std::unique_ptr<Kernel> CreateByteConv() { return Create<ByteConvKernel>(); }

}  // namespace skiff::lite::cpu
