#include "lite/core/ops/reduce.h"

#include <numbers>

#include "lite/kernels/host/kernels.h"
#include "lite/kernels/host/number.h"

namespace skiff::lite::host {
namespace {

// What combining no elements gives.
Number Identity(Function function, DataType type) {
  if (function == Function::kAdd || function == Function::kMul) {
    return Convert({DataType::kFloat64, function == Function::kMul ? 1.0 : 0.0}, type);
  }
  const bool lowest = function == Function::kMax;
  return VisitType(type, [&]<typename T>(T) -> Number {
    if constexpr (std::is_integral_v<T>) {
      T value = lowest ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
      return Convert(Read({.type = type, .data = &value}, 0), type);
    }
    return {type, lowest ? -INFINITY : INFINITY};
  });
}

double LogAddExp(double a, double b) {
  if (a == b) return a + std::numbers::ln2;  // Also for two infinities, whose difference is NaN.
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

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
    Number total = Identity(kCombine[static_cast<int>(op.kind)], wide);
    for (int64_t j = 0; j < count; ++j) {
      total = Apply(kCombine[static_cast<int>(op.kind)], total,
                    Read(in, corner + OffsetOf(j, box, box_strides)));
    }
    if (op.kind == Reduce::Kind::kMean && count > 0) {
      total = Apply(Function::kDiv, total, {wide, static_cast<double>(count), count});
    }
    Write(out, i, total);
  }
  return {};
}

Status RunCumulate(const Call& call) {
  constexpr Function kCombine[] = {Function::kAdd, Function::kMul, Function::kMax, Function::kMin,
                                   Function::kMax};
  const auto& op = call.op<Cumulate>();
  const Tensor& in = call.in()[0];
  const Function combine = kCombine[static_cast<int>(op.kind)];
  const int64_t length = in.shape[op.axis], step = Strides(in.shape)[op.axis];
  const Number identity = Identity(combine, IsFloat(in.type) ? DataType::kFloat64 : in.type);
  for (int64_t lane = 0; lane < in.count() / length; ++lane) {
    Number total = identity;
    for (int64_t i = 0; i < length; ++i) {
      const int64_t at = LaneStart(lane, length, step) + (op.reverse ? length - 1 - i : i) * step;
      const Number before = total, x = Read(in, at);
      total = op.kind == Cumulate::Kind::kLogSumExp
                  ? Number{total.type, LogAddExp(total.real, x.real)}
                  : Apply(combine, total, x);
      Write(call.out(), at, op.exclusive ? before : total);
    }
  }
  return {};
}

Status RunSoftmax(const Call& call) {
  const auto& op = call.op<Softmax>();
  const Tensor& in = call.in()[0];
  const int64_t length = in.shape[op.axis], step = Strides(in.shape)[op.axis];
  for (int64_t lane = 0; lane < in.count() / length; ++lane) {
    const int64_t first = LaneStart(lane, length, step);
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

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<Cumulate>() {
  return Stateless<RunCumulate>();
}

template <>
std::unique_ptr<Kernel> KernelOf<Reduce>() {
  return Stateless<RunReduce>();
}

template <>
std::unique_ptr<Kernel> KernelOf<Softmax>() {
  return Stateless<RunSoftmax>();
}

}  // namespace skiff::lite::host
