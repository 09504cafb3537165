// Quantizing, dequantizing, tables, and sums and products of bytes.
#include "lite/core/ops/bytes.h"

#include "lite/kernels/host/kernels.h"
#include "lite/kernels/host/quantized.h"

namespace skiff::lite::host {
namespace {

Status RunQuantize(const Call& call) {
  const Tensor& in = call.in()[0];
  const Quantization to = call.op<Quantize>().quantization;
  std::transform(in.as(), in.as() + in.count(), call.out().as<uint8_t>(),
                 [&](float x) { return NearestByte(x / to.scale, to.zero); });
  return {};
}

Status RunDequantize(const Call& call) {
  const Tensor& in = call.in()[0];
  const Quantization from = call.op<Dequantize>().quantization;
  std::transform(in.as<uint8_t>(), in.as<uint8_t>() + in.count(), call.out().as(),
                 [&](uint8_t q) { return static_cast<float>(q - from.zero) * from.scale; });
  return {};
}

Status RunLookup(const Call& call) {
  const Tensor& in = call.in()[0];
  const auto* table = call.in()[1].as<uint8_t>();
  std::transform(in.as<uint8_t>(), in.as<uint8_t>() + in.count(), call.out().as<uint8_t>(),
                 [&](uint8_t q) { return table[q]; });
  return {};
}

Status RunIntegerBinary(const Call& call) {
  const auto& op = call.op<IntegerBinary>();
  const Operands in = call.in();
  const Tensor& out = call.out();
  const Dims a_strides = BroadcastStrides(in[0].shape, out.rank());
  const Dims b_strides = BroadcastStrides(in[1].shape, out.rank());
  for (int64_t i = 0, count = out.count(); i < count; ++i) {
    const int a = in[0].as<uint8_t>()[OffsetOf(i, out.shape, a_strides)] - op.a_zero;
    const int b = in[1].as<uint8_t>()[OffsetOf(i, out.shape, b_strides)] - op.b_zero;
    const int sum = op.multiplies ? a * b : a * op.a_weight + b * op.b_weight;
    out.as<uint8_t>()[i] = Requantize(sum, op.multiplier, op.range);
  }
  return {};
}

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<Dequantize>() {
  return Stateless<RunDequantize>();
}

template <>
std::unique_ptr<Kernel> KernelOf<IntegerBinary>() {
  return Stateless<RunIntegerBinary>();
}

template <>
std::unique_ptr<Kernel> KernelOf<Lookup>() {
  return Stateless<RunLookup>();
}

template <>
std::unique_ptr<Kernel> KernelOf<Quantize>() {
  return Stateless<RunQuantize>();
}

}  // namespace skiff::lite::host
