#include "lite/kernels/cpu/epilogue.h"

#include <cmath>

#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {

int ClaimWithEpilogue(const Site& site) {
  const auto* next = site.FeedsOnlyNext(0) ? site.nodes[1].As<Elementwise>() : nullptr;
  return next != nullptr && IsVectorized(*next, site.in(1)) ? 2 : 1;
}

bool IsByChannel(const Tensor& operand, const Shape& result) {
  return operand.rank() > 0 && operand.count() == result.back() &&
         operand.shape.back() == result.back();
}

bool FitsEpilogue(const Tensor& operand, const Shape& result) {
  return operand.count() == 1 || operand.count() == result.Product() ||
         IsByChannel(operand, result);
}

Needs Epilogue::Plan(const Call& call, Routine routine) {
  *this = {};
  if (call.nodes.size() == 1) return {};
  const Operands in = call.in(1);
  const std::vector<ValueId>& ids = call.nodes[1].inputs;
  const ValueId result = call.nodes[0].outputs[0];
  const Shape& shape = call.graph.values[result].shape;
  for (int i = 0; i < in.size(); ++i) {
    if (call.out().shape != shape || !FitsEpilogue(in[i], shape)) return {.declined = true};
  }

  // A step can be absorbed only if nothing after it reads what it replaces.
  const std::vector<Instruction>& program = call.op<Elementwise>(1).program;
  int current = Input(static_cast<int>(std::ranges::find(ids, result) - ids.begin()));
  while (routine != Routine::kFinishesNothing && absorbed_ < std::ssize(program) &&
         std::ranges::count(ids, result) == 1 && !IsReadLater(program, current, absorbed_ + 1) &&
         Absorb(program[absorbed_], current, call, routine)) {
    current = absorbed_++;
  }
  has_rest_ = absorbed_ < std::ssize(program);

  const bool in_place =
      addend_ >= 0 && !has_rest_ && std::ranges::count(call.nodes[0].inputs, ids[addend_]) == 0;
  return in_place ? Needs{.overwritable = {ids[addend_]}} : Needs{};
}

bool Epilogue::Absorb(const Instruction& step, int current, const Call& call, Routine routine) {
  if (!step.Reads(current) || finish_.affine) return false;
  // A tile leaks straight after its addend.
  const bool may_leak = routine == Routine::kGemm && absorbed_ == (addend_ >= 0 ? 1 : 0);
  if (step.function == Function::kAffine) {
    finish_.affine = true;
    std::tie(finish_.scale, finish_.shift) = std::pair(step.p, step.q);
  } else if (step.function == Function::kHardSwish && !finish_.hard_swish) {
    finish_.hard_swish = true;
    std::tie(finish_.gate_scale, finish_.gate_shift) = std::pair(step.p, step.q);
  } else if (step.function == Function::kClamp && !finish_.hard_swish && !finish_.at_least) {
    finish_.at_least = true;
    finish_.at_most = step.q != INFINITY;
    std::tie(finish_.low, finish_.high) = std::pair(step.p, step.q);
  } else if (step.function == Function::kAdd && absorbed_ == 0 && step.a != step.b) {
    const int other = InputIndex(step.Other(current));
    if (call.in(1)[other].count() != call.out().count()) return false;
    addend_ = other;
  } else if (may_leak && step.function == Function::kLeakyRelu) {
    leak_.assign(call.out().shape.back(), step.p);
  } else if (may_leak && step.function == Function::kPRelu && step.b != current &&
             IsInput(step.b)) {
    if (!IsByChannel(call.in(1)[InputIndex(step.b)], call.out().shape)) return false;
    slopes_ = InputIndex(step.b);
  } else {
    return false;
  }
  return true;
}

Finish Epilogue::FinishAt(const Call& call, int64_t offset) const {
  Finish finish = finish_;
  if (addend_ >= 0) finish.addend = call.in(1)[addend_].as() + offset;
  finish.slopes = slopes_ >= 0 ? call.in(1)[slopes_].as() : leak_.empty() ? nullptr : leak_.data();
  return finish;
}

void RunInstructions(const Call& call, int first, const OutputBlock& block) {
  const Node& node = call.nodes.back();
  const Operands in = call.graph.In(node);
  const int64_t channels = call.out().shape.back(), count = call.out().count();
  const int64_t at = block.pixel * channels + block.channel_begin,
                step = block.pixel_step * channels;
  ProgramInputs inputs;
  for (int i = 0; i < in.size(); ++i) {
    const bool is_claimed = std::ranges::any_of(
        call.nodes, [&](const Node& other) { return other.outputs[0] == node.inputs[i]; });
    inputs[i] = is_claimed               ? Rows{block.origin + at, step}
                : in[i].count() == count ? Rows{in[i].as() + at, step}
                : in[i].count() == 1     ? Rows{in[i].as(), 0, 0}
                                         : Rows{in[i].as() + block.channel_begin, 0};
  }
  RunProgram(RoutinesOf(call), node.As<Elementwise>()->program, first,
             std::span(inputs).first(in.size()), block.origin + at, step, block.pixels,
             block.channel_end - block.channel_begin);
}

}  // namespace skiff::lite::cpu
