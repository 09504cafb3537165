#include "lite/core/ops/reduce.h"

#include "lite/kernels/host/kernels.h"
#include "lite/kernels/host/number.h"

namespace skiff::lite::host {
namespace {

// What reducing no elements gives.
Number Identity(Reduce::Kind kind, DataType type) {
  Number identity;
  VisitType(type, [&]<typename T>(T zero) {
    using Limits = std::numeric_limits<T>;
    T value = kind == Reduce::Kind::kProduct ? T{1} : zero;
    if (kind == Reduce::Kind::kMax) {
      value = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    }
    if (kind == Reduce::Kind::kMin) {
      value = Limits::has_infinity ? Limits::infinity() : Limits::max();
    }
    identity = Read({.type = type, .data = &value}, 0);
  });
  return Convert(identity, type);
}

}  // namespace

Status RunReduce(const Call& call) {
  constexpr Function kCombine[] = {Function::kAdd, Function::kAdd, Function::kMax, Function::kMin,
                                   Function::kMul};
  const auto& op = call.op<Reduce>();
  const Tensor& in = call.in()[0];
  const Tensor& out = call.out();
  const Dims strides = Strides(in.shape), box = in.shape.Pick(op.axes),
             box_strides = strides.Pick(op.axes);
  const int64_t count = box.Product();
  const DataType wide = IsFloat(in.type) ? DataType::kFloat64 : in.type;
  for (int64_t i = 0; i < out.count(); ++i) {
    const int64_t corner = OffsetOf(i, out.shape, strides);
    Number total = Identity(op.kind, wide);
    for (int64_t j = 0; j < count; ++j) {
      total = Apply(kCombine[static_cast<int>(op.kind)], total,
                    Read(in, corner + OffsetOf(j, box, box_strides)));
    }
    if (op.kind == Reduce::Kind::kMean) {
      total = Apply(Function::kDiv, total, {wide, static_cast<double>(count), count});
    }
    Write(out, i, total);
  }
  return {};
}

Status RunSoftmax(const Call& call) {
  const auto& op = call.op<Softmax>();
  const Tensor& in = call.in()[0];
  const int64_t length = in.shape[op.axis], step = Strides(in.shape)[op.axis];
  for (int64_t lane = 0; lane < in.count() / length; ++lane) {
    const int64_t first = lane / step * length * step + lane % step;
    const float* x = in.as() + first;
    double largest = -INFINITY, sum = 0;
    for (int64_t i = 0; i < length; ++i) largest = std::max<double>(largest, x[i * step]);
    for (int64_t i = 0; i < length; ++i) sum += std::exp(x[i * step] - largest);
    for (int64_t i = 0; i < length; ++i) {
      const double shifted = x[i * step] - largest;
      call.out().as()[first + i * step] =
          static_cast<float>(op.log ? shifted - std::log(sum) : std::exp(shifted) / sum);
    }
  }
  return {};
}

}  // namespace skiff::lite::host
