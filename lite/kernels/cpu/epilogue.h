// The elementwise node that a convolution or matrix product has claimed. As much of its program as
// fits a Finish runs in registers; the rest runs on each block of the output while that is hot.
#pragma once

#include "lite/kernels/cpu/device.h"
#include "lite/kernels/cpu/program.h"

namespace skiff::lite::cpu {

// Part of an output, seen as a matrix of pixels by channels.
struct OutputBlock {
  float* origin;  // Where the output's first element is, or would be if it were whole.
  int64_t pixel, pixels, channel_begin, channel_end;
  int64_t pixel_step = 1;
};

// Whether an operand has one value for each channel of a result.
bool IsByChannel(const Tensor& operand, const Shape& result);
// Whether it has that, or the size of the result, or is a scalar.
bool FitsEpilogue(const Tensor& operand, const Shape& result);
// Runs the last node's program from instruction `first` on. The block holds what comes before, and
// stands for any input that is the result of another claimed node.
void RunInstructions(const Call& call, int first, const OutputBlock& block);

class Epilogue {
 public:
  // Declines if an operand does not fit. What the kernel's routine cannot do is left to RunRest.
  enum class Routine : uint8_t { kFinishesNothing, kFinishes, kGemm };
  Needs Plan(const Call& call, Routine routine = Routine::kFinishes);
  // The same for a kernel whose sums wait in the output, which then cannot be the addend too.
  Needs PlanApart(const Call& call) { return {.declined = Plan(call).declined}; }
  // With its addend starting at output element `offset`.
  Finish FinishAt(const Call& call, int64_t offset) const;
  void RunRest(const Call& call, const OutputBlock& block) const {
    if (has_rest_) RunInstructions(call, absorbed_, block);
  }
  bool has_rest() const { return has_rest_; }

 private:
  bool Absorb(const Instruction& step, int current, const Call& call, Routine routine);

  Finish finish_;
  int addend_ = -1, slopes_ = -1;  // Inputs of the elementwise node.
  std::vector<float> leak_;        // A leaky ReLU's slope, for each column.
  int absorbed_ = 0;
  bool has_rest_ = false;
};

// The optional third input of a convolution or matrix product.
inline const float* BiasOf(const Call& call) {
  return call.in().size() > 2 ? call.in()[2].as() : nullptr;
}

}  // namespace skiff::lite::cpu
