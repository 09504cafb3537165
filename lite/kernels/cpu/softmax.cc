#include "lite/core/ops/reduce.h"
#include "lite/kernels/cpu/device.h"
#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {
namespace {

class SoftmaxKernel final : public Kernel {
  static constexpr int64_t kShort = 12, kPiece = 64;

  // Rows too short to fill a vector are turned on their side.
  static void RunShort(const Call& call, int64_t row, int64_t end) {
    const Routines& routines = RoutinesOf(call);
    const int64_t length = call.in()[0].shape[call.op<Softmax>().axis];
    alignas(kAlignment) float turned[kShort * kPiece];
    for (; row < end; row += kPiece) {
      const int64_t rows = std::min(kPiece, end - row);
      routines.transpose({call.in()[0].as() + row * length, length}, turned, kPiece, rows, length);
      routines.softmax(turned, turned, rows, length, kPiece, call.op<Softmax>().log);
      // NOLINTNEXTLINE(readability-suspicious-call-argument)
      routines.transpose({turned, kPiece}, call.out().as() + row * length, length, length, rows);
    }
  }

  Needs Plan(const Call& call) override { return {.overwritable = call.nodes[0].inputs}; }

  Status Run(const Call& call) override {
    const auto& op = call.op<Softmax>();
    const Tensor& in = call.in()[0];
    const int64_t length = in.shape[op.axis], inner = in.shape.Product(op.axis + 1, in.rank());
    call.pool.For(in.count() / length, std::max(length, kPanel) * 5 * kElementCost,
                  [&](int64_t lane, int64_t end, int) {
                    if (inner == 1 && length <= kShort && in.count() >= kPiece) {
                      return RunShort(call, lane, end);
                    }
                    while (lane < end) {
                      const int64_t count =
                          inner == 1 ? end - lane : std::min(end - lane, inner - lane % inner);
                      const int64_t first = lane / inner * length * inner + lane % inner;
                      RoutinesOf(call).softmax(in.as() + first, call.out().as() + first, count,
                                               length, inner, op.log);
                      lane += count;
                    }
                  });
    return {};
  }
};

}  // namespace

std::unique_ptr<Kernel> CreateSoftmax() { return Create<SoftmaxKernel>(); }

}  // namespace skiff::lite::cpu
