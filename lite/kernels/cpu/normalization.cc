// Layer, instance and RMS normalization, which a graph spells out as these nodes:
//
//   mean = Reduce(x), centred = x - mean,  (RMS normalization has neither)
//   squares = centred * centred, variance = Reduce(squares), factor = any program(variance),
//   and a program that begins by multiplying or dividing `centred` by `factor`.
#include "lite/kernels/cpu/kernels.h"
#include "lite/kernels/cpu/reduction.h"

namespace skiff::lite::cpu {
namespace {

constexpr int kSquares = 0, kVariance = 1, kFactor = 2, kResult = 3, kCentring = 2;

// The input that an operand of a node's program is, or -1.
ValueId IdOf(const Node& node, int operand) {
  return IsInput(operand) ? node.inputs[InputIndex(operand)] : -1;
}

bool Begins(const Node& node, Function function, ValueId a, ValueId b) {
  const Instruction& step = node.As<Elementwise>()->program[0];
  return step.function == function && IdOf(node, step.a) == a && IdOf(node, step.b) == b;
}

bool IsOnly(const Node& node, Function function, ValueId a, ValueId b) {
  const auto* op = node.As<Elementwise>();
  return op != nullptr && op->program.size() == 1 && node.inputs.size() <= 2 &&
         std::ranges::all_of(node.inputs, [&](ValueId id) { return id == a || id == b; }) &&
         Begins(node, function, a, b);
}

class NormalizationKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    skip_ = call.nodes[0].As<Reduce>() ? kCentring : 0;
    const Node& last = call.nodes.back();
    const ValueId x = call.nodes[0].inputs[0];
    const Operands in = call.in(skip_ + kResult);
    const std::vector<Instruction>& program = call.op<Elementwise>(skip_ + kResult).program;
    for (int i = 0; i < in.size(); ++i) {
      const bool is_factor = last.inputs[i] == call.nodes[skip_ + kFactor].outputs[0];
      if (call.out().shape != call.in()[0].shape ||
          (!is_factor && !FitsEpilogue(in[i], call.out().shape))) {
        return {.declined = true};
      }
    }
    absorbed_ = 1;
    const auto absorb = [&](Function function) {
      if (!Follows(program, absorbed_, function)) return -1;
      const int other = program[absorbed_].Other(absorbed_ - 1);
      if (!IsInput(other) || !IsByChannel(in[InputIndex(other)], call.out().shape)) return -1;
      ++absorbed_;
      return InputIndex(other);
    };
    gains_ = absorb(Function::kMul);
    shifts_ = absorb(Function::kAdd);
    statistics_at_ = reduction_.Plan(call.Within(skip_ + kVariance, 1));
    Needs needs{.scratch_bytes = (statistics_at_ + 2 * reduction_.outer * reduction_.inner) *
                                 SizeOf(DataType::kFloat32),
                .method = "normalization"};
    // A load would wait for the masked store before it.
    if (call.out().shape.back() % kPanel == 0 &&
        std::ranges::count(last.inputs, x) == (skip_ == 0 ? 1 : 0)) {
      needs.overwritable = {x};
    }
    return needs;
  }

  Status Run(const Call& call) override {
    const Reduction& r = reduction_;
    const float* x = call.in()[0].as();
    float *centres = call.scratch(0) + statistics_at_, *factors = centres + r.outer * r.inner;
    if (skip_ == 0) std::fill(centres, factors, 0.0f);
    const int64_t size = r.length * r.inner;
    if (r.pieces > 1) {
      if (skip_ > 0) r.Run(call, x, nullptr, centres);
      r.Run(call, x, centres, factors);
      MakeFactors(call, factors, r.outer * r.inner);
    }
    // Each block has all its passes while it is in the first cache.
    const int64_t block = std::max<int64_t>(Reduction::kPieceElements / 2 / size, 1);
    const int64_t pieces = r.inner > 1 ? r.pieces : 1;
    call.pool.For(r.outer * pieces, size / pieces * 2 * kElementCost,
                  [&](int64_t i, int64_t end, int) {
                    for (int64_t count = 0; i < end; i += count) {
                      count = std::min(block, end - i);
                      if (r.pieces == 1) {
                        if (skip_ > 0) r.RunPart(call, {i, i + count}, x, nullptr, centres);
                        r.RunPart(call, {i, i + count}, x, centres, factors);
                        MakeFactors(call, factors + i * r.inner, count * r.inner);
                      }
                      if (r.inner == 1) Finish(call, i, count, centres + i, factors + i);
                      for (int64_t j = i; r.inner > 1 && j < i + count; ++j) {
                        const Range rows = Share(r.length, pieces, j % pieces);
                        const int64_t at = j / pieces * r.inner;
                        Finish(call, j / pieces * r.length + rows.begin, rows.size(), centres + at,
                               factors + at);
                      }
                    }
                  });
    return {};
  }

  // From the variances that are there.
  void MakeFactors(const Call& call, float* factors, int64_t count) const {
    const Node& node = call.nodes[skip_ + kFactor];
    ProgramInputs inputs;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const bool is_variance = node.inputs[i] == call.nodes[skip_ + kVariance].outputs[0];
      inputs[i] =
          is_variance ? Rows{factors, count} : Rows{call.graph.values[node.inputs[i]].as(), 0, 0};
    }
    RunProgram(RoutinesOf(call), node.As<Elementwise>()->program, 0,
               std::span(inputs).first(node.inputs.size()), factors, count, 1, count);
    if (call.op<Elementwise>(skip_ + kResult).program[0].function == Function::kDiv) {
      for (float& factor : std::span(factors, count)) factor = 1 / factor;
    }
  }

  void Finish(const Call& call, int64_t row, int64_t rows, const float* centres,
              const float* factors) const {
    const Operands in = call.in(skip_ + kResult);
    const int64_t columns = call.out().shape.back();
    RoutinesOf(call).standardize(
        {call.in()[0].as() + row * columns, call.out().as() + row * columns, rows, columns,
         reduction_.inner == 1, centres, factors, gains_ >= 0 ? in[gains_].as() : nullptr,
         shifts_ >= 0 ? in[shifts_].as() : nullptr});
    if (absorbed_ < std::ssize(call.op<Elementwise>(skip_ + kResult).program)) {
      RunInstructions(call, absorbed_, {call.out().as(), row, rows, 0, columns});
    }
  }

  int skip_ = 0;                                 // The nodes before the squares.
  int absorbed_ = 0, gains_ = -1, shifts_ = -1;  // Of the last node.
  Reduction reduction_;
  int64_t statistics_at_ = 0;  // In the first thread's scratch.
};

}  // namespace

int ClaimNormalization(const Site& site) {
  const auto* mean = site.nodes[0].As<Reduce>();
  const int skip = mean != nullptr ? kCentring : 0;
  if (std::ssize(site.nodes) <= skip + kResult) return 0;
  const std::span<const Node> nodes = site.nodes.subspan(skip);
  const ValueId x = site.nodes[0].inputs[0], centred = skip > 0 ? site.nodes[1].outputs[0] : x;
  const Shape& shape = site.in()[0].shape;
  const auto* variance = nodes[kVariance].As<Reduce>();
  if (variance == nullptr || !IsOnly(nodes[kSquares], Function::kMul, centred, centred) ||
      !variance->HasAdjacentAxes() || variance->kind > Reduce::Kind::kMean) {
    return 0;
  }
  // Over the last axis alone, or up to the one before it, which must then be a real one.
  const int64_t after = shape.size() - 1 - std::ranges::max(variance->axes);
  if (after == 0 ? variance->axes.size() > 1 : after > 1 || shape.back() <= 1) return 0;
  if (mean != nullptr && (mean->kind != variance->kind || mean->axes != variance->axes ||
                          !site.FeedsOnlyNext(0) || site.readers[centred] != 2 ||
                          !IsOnly(site.nodes[1], Function::kSub, x, site.nodes[0].outputs[0]))) {
    return 0;
  }
  for (int n = kSquares; n < kResult; ++n) {
    if (!site.FeedsOnlyNext(skip + n)) return 0;
  }
  const ValueId factor = nodes[kFactor].outputs[0];
  for (const int n : {kFactor, kResult}) {
    const auto* op = nodes[n].As<Elementwise>();
    if (op == nullptr || !IsVectorized(*op, site.in(skip + n))) return 0;
    for (int i = 0; i < std::ssize(nodes[n].inputs); ++i) {
      const ValueId id = nodes[n].inputs[i];
      const Value& input = site.graph.values[id];
      const auto reads = [&](const Instruction& step) { return step.Reads(Input(i)); };
      const bool fits = n == kFactor ? id == nodes[kVariance].outputs[0] || input.count() == 1
                        : id == factor || id == centred
                            ? std::none_of(op->program.begin() + 1, op->program.end(), reads)
                        : input.count() == kOpen ? input.shape == shape
                                                 : FitsEpilogue(input, shape);
      if (!fits) return 0;
    }
  }
  const bool scales = Begins(nodes[kResult], Function::kMul, centred, factor) ||
                      Begins(nodes[kResult], Function::kMul, factor, centred) ||
                      Begins(nodes[kResult], Function::kDiv, centred, factor);
  const std::vector<Instruction>& program = nodes[kResult].As<Elementwise>()->program;
  return scales && !IsReadLater(program, 0, 2) ? skip + kResult + 1 : 0;
}

std::unique_ptr<Kernel> CreateNormalization() { return Create<NormalizationKernel>(); }

}  // namespace skiff::lite::cpu
