#include "lite/kernels/host/recurrent.h"

#include "lite/kernels/host/kernels.h"
#include "lite/kernels/host/number.h"
#include "lite/kernels/host/quantized.h"

namespace skiff::lite::host {

using enum Function;

// Keeps h and c in the node's outputs.
class RecurrentKernel::Stepper {
 public:
  Stepper(const RecurrentKernel& kernel, const Call& call)
      : kernel_(kernel),
        call_(call),
        op_(call.op<Recurrent>()),
        batch_(call.out(1).shape[0]),
        units_(call.out(1).shape[1]),
        width_(units_ * op_.gates()),
        extra_(call.in()[Recurrent::kExtra].count() > 0 ? call.in()[Recurrent::kExtra].as()
                                                        : nullptr),
        h_(call.out(1).as()),
        gates_(call.scratch(0)),
        spare_(gates_ + batch_ * width_) {}

  void Step(int64_t time) {
    backward_ = !backward_;
    const float* x = call_.in()[Recurrent::kGates].as() + time * batch_ * width_;
    const bool apart = op_.cell == Recurrent::Cell::kGru;  // Its candidate takes no addend.
    if (apart && backward_) Multiply(h_, nullptr, 2 * units_, width_);
    Multiply(h_, x, 0, op_.gates() == 3 ? 2 * units_ : width_);
    if (apart && !backward_) Multiply(h_, nullptr, 2 * units_, width_);
    if (op_.gates() == 3) PrepareGru(x);
    const Tensor& lengths = call_.in()[Recurrent::kLengths];
    for (int64_t row = 0; row < batch_; ++row) {
      float *y = call_.out().as() + (time * batch_ + row) * units_, *h = h_ + row * units_,
            *gates = gates_ + row * width_;
      if (lengths.count() > 0 && time >= lengths.Integer(row)) {
        std::fill_n(y, units_, 0.0f);
        continue;
      }
      if (op_.cell == Recurrent::Cell::kPlain) Activate(op_.candidate, gates, 1, h);
      if (op_.cell == Recurrent::Cell::kLstm) Lstm(gates, call_.out(2).as() + row * units_, h);
      if (op_.gates() == 3) Gru(gates, x + row * width_, h);
      std::copy_n(h, units_, y);
    }
  }

 private:
  void Multiply(const float* h, const float* addend, int64_t begin, int64_t end) const {
    kernel_.Multiply(call_, h, addend, begin, end, backward_, gates_);
  }
  void Map(Function function, const float* a, const float* b, float* out) const {
    kernel_.Map(call_, {function}, a, b, units_, out);
  }
  void AddProduct(const float* a, const float* b, float* sums) const {
    Map(kMul, a, b, spare_);
    Map(kAdd, sums, spare_, sums);
  }
  void Activate(const Recurrent::Activation& steps, const float* x, int64_t gates,
                float* out) const {
    if (steps.empty() && x != out) std::copy_n(x, gates * units_, out);
    for (const Instruction& step : steps) {
      kernel_.Map(call_, step, x, x, gates * units_, out);
      x = out;
    }
  }

  void Lstm(float* input, float* c, float* h) const {
    if (kernel_.RunLstm(call_, input, c, h)) return;
    float *forget = input + units_, *output = forget + units_, *candidate = output + units_;
    if (extra_ != nullptr) {
      AddProduct(c, extra_, input);
      AddProduct(c, extra_ + units_, forget);
    }
    Activate(op_.gate, input, extra_ != nullptr ? 2 : 3, input);
    Activate(op_.candidate, candidate, 1, candidate);
    Map(kMul, c, forget, c);
    AddProduct(input, candidate, c);
    if (op_.cell_clip > 0) {
      kernel_.Map(call_, {.function = kClamp, .p = -op_.cell_clip, .q = op_.cell_clip}, c, c,
                  units_, c);
    }
    if (extra_ != nullptr) {
      AddProduct(c, extra_ + 2 * units_, output);
      Activate(op_.gate, output, 1, output);
    }
    Activate(op_.output, c, 1, h);
    Map(kMul, h, output, h);
  }

  // Activates the update and reset gates, and takes a product that waits for them.
  void PrepareGru(const float* x) const {
    const bool reset_first = op_.cell == Recurrent::Cell::kGruResetFirst;
    for (int64_t row = 0; row < batch_; ++row) {
      float* gates = gates_ + row * width_;
      Activate(op_.gate, gates, 2, gates);
      if (reset_first) Map(kMul, gates + units_, h_ + row * units_, spare_ + row * units_);
    }
    if (reset_first) Multiply(spare_, x, 2 * units_, width_);
  }

  void Gru(float* update, const float* x, float* h) const {
    float* candidate = update + 2 * units_;
    if (op_.cell == Recurrent::Cell::kGru) {
      if (extra_ != nullptr) Map(kAdd, candidate, extra_, candidate);
      Map(kMul, candidate, update + units_, candidate);
      Map(kAdd, candidate, x + 2 * units_, candidate);
    }
    Activate(op_.candidate, candidate, 1, candidate);
    Map(kSub, h, candidate, h);
    Map(kMul, h, update, h);
    Map(kAdd, h, candidate, h);
  }

  const RecurrentKernel& kernel_;
  const Call& call_;
  const Recurrent& op_;
  const int64_t batch_, units_, width_;
  const float* const extra_;
  float *const h_, *const gates_, *const spare_;
  bool backward_ = true;
};

int64_t RecurrentKernel::StepperBytes(const Call& call) {
  return call.out(1).bytes() * (call.op<Recurrent>().gates() + 1);
}

Status RecurrentKernel::Run(const Call& call) {
  CopyUnlessSame(call.in()[Recurrent::kFirstH], call.out(1));
  CopyUnlessSame(call.in()[Recurrent::kFirstC], call.out(2));
  Stepper stepper(*this, call);
  const int64_t steps = call.out().shape[0];
  for (int64_t i = 0; i < steps; ++i) {
    stepper.Step(call.op<Recurrent>().reverse ? steps - 1 - i : i);
  }
  return {};
}

namespace {

class ScalarRecurrent final : public RecurrentKernel {
  void Multiply(const Call& call, const float* h, const float* addend, int64_t begin, int64_t end,
                bool, float* out) const override {
    const Tensor& weights = call.in()[Recurrent::kWeights];
    const int64_t units = weights.shape[0], width = weights.shape[1];
    for (int64_t row = 0; row < call.out(1).shape[0]; ++row, h += units, out += width) {
      if (weights.type == DataType::kInt8) {
        MultiplyDynamically(h, GridOver(h, units), {call.in(), Recurrent::kMultipliers},
                            addend != nullptr ? addend + row * width : nullptr, begin, end, out);
        continue;
      }
      for (int64_t i = begin; i < end; ++i) {
        out[i] = addend != nullptr ? addend[row * width + i] : 0;
      }
      for (int64_t k = 0; k < units; ++k) {
        for (int64_t i = begin; i < end; ++i) out[i] += h[k] * weights.as()[k * width + i];
      }
    }
  }

  void Map(const Call&, const Instruction& step, const float* a, const float* b, int64_t count,
           float* out) const override {
    for (int64_t i = 0; i < count; ++i) {
      out[i] = static_cast<float>(
          Apply(step.function, {.real = a[i]}, {.real = b[i]}, step.p, step.q).real);
    }
  }
};

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<Recurrent>() {
  return Create<ScalarRecurrent>();
}

}  // namespace skiff::lite::host
