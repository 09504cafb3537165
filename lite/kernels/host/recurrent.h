// The steps of a recurrent layer, over arithmetic that each target supplies.
#pragma once

#include "lite/core/kernel.h"
#include "lite/core/ops/recurrent.h"

namespace skiff::lite::host {

class RecurrentKernel : public Kernel {
 protected:
  // The scratch that the steps use.
  static int64_t StepperBytes(const Call& call);

 private:
  // Sets columns [begin, end) of each sequence's row of `out` to its row of `h` times the weights,
  // plus that of `addend` if there is one. Both are as wide as the weights. `backward` changes
  // with each step, and is the order to take the columns in if it matters.
  virtual void Multiply(const Call& call, const float* h, const float* addend, int64_t begin,
                        int64_t end, bool backward, float* out) const = 0;
  virtual void Map(const Call& call, const Instruction& step, const float* a, const float* b,
                   int64_t count, float* out) const = 0;
  // Says whether it has done an LSTM's whole step, after the product, by itself.
  virtual bool RunLstm(const Call&, const float* /*gates*/, float* /*c*/, float* /*h*/) const {
    return false;
  }

  Needs Plan(const Call& call) override { return {.scratch_bytes = StepperBytes(call)}; }
  Status Run(const Call& call) final;

  class Stepper;
};

}  // namespace skiff::lite::host
