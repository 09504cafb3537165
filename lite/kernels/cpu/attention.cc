// A matrix product, any program on its result, a softmax and a second product, a few rows at a
// time. The scores, whose size is the square of the sequence's length, never exist whole.
#include "lite/core/ops/reduce.h"
#include "lite/kernels/cpu/kernels.h"
#include "lite/kernels/cpu/matmul.h"

namespace skiff::lite::cpu {
namespace {

class AttentionKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    second_ = call.nodes[1].As<Softmax>() ? 2 : 3;
    const Shape& scores = call.graph.Out(call.nodes[0])[0].shape;
    const Call second = Second(call);
    const int64_t keys = scores.back(), depth = call.in()[0].shape.back();
    if (keys == 0 || second.in()[0].shape != scores ||
        call.out().count() * keys != scores.Product() * call.out().shape.back() ||
        epilogue_.Plan(second, Epilogue::Routine::kGemm).declined) {
      return {.declined = true};
    }
    height_ = scores[scores.size() - 2];
    // One column, since a row cannot be cut.
    blocking_ = Blocking(call, {scores.Product() / keys / height_, height_, 1, 1,
                                keys * (depth + call.out().shape.back() + 5 * kElementCost),
                                std::max<int64_t>(CachesOf(call).second_floats / 2 / keys, 32)});
    return {.scratch_bytes = blocking_.most_rows() * keys * SizeOf(DataType::kFloat32),
            .method = "attention"};
  }

  Status Run(const Call& call) override {
    const Call first = call.Within(0, 1), second = Second(call);
    const Tensor &queries = call.in()[0], &all = first.out();
    const int64_t keys = all.shape.back();
    blocking_.Run(call, [&](int64_t matrix, Range rows, Range, int thread) {
      float* scores = call.scratch(thread);
      const int64_t at = (matrix * height_ + rows.begin) * keys;
      const int64_t source = MatMul::Source(matrix, queries, all);
      MultiplyBlock(first, {},
                    {queries.as() + source * height_ * queries.shape.back(),
                     scores - at,
                     matrix,
                     height_,
                     rows,
                     {0, keys}});
      if (second_ == 3) Adjust(call, at, rows.size(), scores);
      RoutinesOf(call).softmax(scores, scores, rows.size(), keys, 1,
                               call.op<Softmax>(second_ - 1).log);
      MultiplyBlock(second, epilogue_,
                    {scores - rows.begin * keys,
                     call.out().as(),
                     matrix,
                     height_,
                     rows,
                     {0, call.out().shape.back()}});
    });
    return {};
  }

  // Scales and masks the rows that start at element `at`.
  static void Adjust(const Call& call, int64_t at, int64_t rows, float* scores) {
    const Operands in = call.in(1);
    const Shape& shape = call.in(2)[0].shape;
    ProgramInputs inputs;
    for (int i = 0; i < in.size(); ++i) {
      const Dims strides = BroadcastStrides(in[i].shape, shape.size());
      const bool is_scores = call.nodes[1].inputs[i] == call.nodes[0].outputs[0];
      inputs[i] = {is_scores ? scores : in[i].as() + OffsetOf(at, shape, strides),
                   strides[shape.size() - 2], strides.back()};
    }
    RunProgram(RoutinesOf(call), call.op<Elementwise>(1).program, 0,
               std::span(inputs).first(in.size()), scores, shape.back(), rows, shape.back());
  }

  Call Second(const Call& call) const {
    return call.Within(second_, static_cast<int>(call.nodes.size()) - second_);
  }

  int second_ = 0;  // The second product's place among the nodes.
  int64_t height_ = 0;
  Epilogue epilogue_;
  Blocking blocking_;
};

}  // namespace

int ClaimAttention(const Site& site) {
  const int count = ClaimMatMul(site);
  if (count == 0 || site.in()[1].constant || !site.FeedsOnlyNext(count - 1)) return 0;
  const auto* softmax = site.nodes[count].As<Softmax>();
  if (softmax == nullptr || softmax->axis != site.in(count)[0].rank() - 1 ||
      !site.FeedsOnlyNext(count)) {
    return 0;
  }
  const Site rest{site.graph, site.nodes.subspan(count + 1), site.readers};
  const Node& second = rest.nodes[0];
  const bool weighs = second.As<MatMul>() && second.inputs[0] == site.nodes[count].outputs[0] &&
                      std::ranges::count(second.inputs, second.inputs[0]) == 1;
  return weighs ? count + 1 + ClaimWithEpilogue(rest) : 0;
}

std::unique_ptr<Kernel> CreateAttention() { return Create<AttentionKernel>(); }

}  // namespace skiff::lite::cpu
