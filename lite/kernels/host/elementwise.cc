#include "lite/core/ops/elementwise.h"

#include "lite/kernels/host/kernels.h"
#include "lite/kernels/host/number.h"

namespace skiff::lite::host {
namespace {

Status RunElementwise(const Call& call) {
  const std::vector<Instruction>& program = call.op<Elementwise>().program;
  const Operands in = call.in();
  const Tensor& out = call.out();
  const int64_t row = out.rank() > 0 ? out.shape.back() : 1;
  std::array<Dims, Elementwise::kMaxInputs> strides;
  for (int i = 0; i < in.size(); ++i) {
    strides[i] = BroadcastStrides(in[i].shape, std::max(out.rank(), 1));
  }

  call.pool.For(
      out.count() / row, row * std::ssize(program) * 8 * kScalarCost,
      [&](int64_t begin, int64_t end, int) {
        std::array<int64_t, Elementwise::kMaxInputs> starts;
        std::array<Number, Elementwise::kMaxInstructions> results;
        for (int64_t first = begin * row; first < end * row; first += row) {
          for (int i = 0; i < in.size(); ++i) starts[i] = OffsetOf(first, out.shape, strides[i]);
          for (int64_t column = 0; column < row; ++column) {
            const auto get = [&](int operand) {
              const int i = InputIndex(operand);
              return IsInput(operand) ? Read(in[i], starts[i] + column * strides[i].back())
                                      : results[operand];
            };
            for (size_t i = 0; i < program.size(); ++i) {
              const Instruction& step = program[i];
              const Number a = get(step.a);
              results[i] = step.function == Function::kCast
                               ? Convert(a, step.cast_to)
                               : Apply(step.function, a, IsBinary(step.function) ? get(step.b) : a,
                                       step.p, step.q);
            }
            Write(out, first + column, results[program.size() - 1]);
          }
        }
      });
  return {};
}

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<Elementwise>() {
  return Stateless<RunElementwise>();
}

}  // namespace skiff::lite::host
