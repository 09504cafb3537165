#include "lite/kernels/host/recurrent.h"

#include "lite/kernels/cpu/bytes/dynamic.h"
#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {
namespace {

class VectorRecurrent final : public host::RecurrentKernel {
  Needs Plan(const Call& call) override {
    const auto& op = call.op<Recurrent>();
    const auto is = [](const Recurrent::Activation& steps, Function function) {
      return steps.size() == 1 && steps[0].function == function;
    };
    usual_ = is(op.gate, Function::kSigmoid) && is(op.candidate, Function::kTanh) &&
             is(op.output, Function::kTanh) && op.cell_clip <= 0 &&
             call.in()[Recurrent::kExtra].count() == 0;
    const Shape& h = call.out(1).shape;
    const Value& weights = call.in()[Recurrent::kWeights];
    if (weights.type == DataType::kInt8 &&
        !bytes_.Plan(call, weights, ColumnsOf({call.in(), Recurrent::kMultipliers}), 0)) {
      return {.declined = true};
    }
    return {.scratch_bytes = StepperBytes(call) + DynamicProduct::BytesFor(h[0], h[1])};
  }

  void Multiply(const Call& call, const float* h, const float* addend, int64_t begin, int64_t end,
                bool backward, float* out) const override {
    constexpr int64_t kUnit = 4 * kPanel;  // The widest tile.
    const Tensor& weights = call.in()[Recurrent::kWeights];
    const int64_t units = weights.shape[0], rows = call.out(1).shape[0];
    if (weights.type == DataType::kInt8) {
      const DynamicProduct product(call, {call.in(), Recurrent::kMultipliers}, bytes_, h, rows,
                                   call.scratch<std::byte>(0) + StepperBytes(call));
      return call.pool.For(
          DivideUp(end - begin, kUnit), kUnit * units * rows / 2,
          [&](int64_t first, int64_t last, int) {
            product.Run({0, rows}, {begin + first * kUnit, std::min(begin + last * kUnit, end)},
                        {addend, weights.shape[1]}, out);
          });
    }
    const Gemm::Segment segment{0, 0};
    call.pool.For(DivideUp(end - begin, kUnit), kUnit * units * std::max<int64_t>(rows, 2),
                  [&](int64_t first, int64_t last, int) {
                    // Weights too large for the cache are walked to and fro, so that some are hot.
                    const bool turns = backward && weights.count() > CachesOf(call).second_floats;
                    for (int64_t step = turns ? 1 : last - first; last > first; last -= step) {
                      RoutinesOf(call).gemm({.a = h,
                                             .a_step = units,
                                             .row_end = rows,
                                             .segments = &segment,
                                             .depth = units,
                                             .b = weights.as(),
                                             .b_rows = units,
                                             .column_begin = begin + (last - step) * kUnit,
                                             .column_end = std::min(begin + last * kUnit, end),
                                             .out = out,
                                             .out_step = weights.shape[1],
                                             .finish = {.addend = addend}});
                    }
                  });
  }

  void Map(const Call& call, const Instruction& step, const float* a, const float* b, int64_t count,
           float* out) const override {
    RoutinesOf(call).map(step.function, step.p, step.q, {a, 0}, {b, 0}, out, 0, 1, count);
  }

  bool RunLstm(const Call& call, const float* gates, float* c, float* h) const override {
    if (usual_) RoutinesOf(call).lstm(gates, call.out(1).shape[1], c, h);
    return usual_;
  }

  ProductWeights bytes_;
  bool usual_ = false;
};

}  // namespace

std::unique_ptr<Kernel> CreateRecurrent() { return Create<VectorRecurrent>(); }

}  // namespace skiff::lite::cpu
