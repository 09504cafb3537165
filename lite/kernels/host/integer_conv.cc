// Convolutions and matrix products over int8 weights. Sums wrap, as they do in SIMD registers.
#include "lite/kernels/host/kernels.h"
#include "lite/kernels/host/quantized.h"

namespace skiff::lite::host {
namespace {

constexpr int64_t kPiece = 256;  // Columns that are summed at once.

// Adds x times `count` columns of one row of the weights.
void AddRow(int x, const ByteWeights& w, int64_t row, int64_t column, int64_t count,
            uint32_t* __restrict sums) {
  const int8_t* weights = w.weights.as<int8_t>() + row * w.columns() + column;
  for (int64_t i = 0; i < count; ++i) sums[i] += x * weights[i];
  if (w.offsets.shape.Contains(0)) return;
  for (int64_t i = 0; i < count; ++i) sums[i] += x * w.offsets.as<int8_t>()[column + i];
}

Status RunIntegerConv(const Call& call) {
  const auto& op = call.op<IntegerConv>();
  const Tensor& in = call.in()[0];
  const ByteWeights w = IntegerConv::Weights(call.in());
  const Geometry axes = op.Measure(call.in());
  const WindowAxis &y = axes[1], &x = axes[2];
  const int64_t channels = in.shape.back(), outputs = w.columns();
  const int64_t group_in = channels / op.groups, group_out = outputs / op.groups;

  const auto compute = [&](int64_t pixel, int64_t column, int64_t count) {
    uint32_t sums[kPiece];
    std::copy_n(w.terms.as<int32_t>() + column, count, sums);
    for (int64_t tap = 0; tap < y.kernel * x.kernel; ++tap) {
      const int64_t top = y.Source(pixel / x.out % y.out, tap / x.kernel);
      const int64_t left = x.Source(pixel % x.out, tap % x.kernel);
      const bool inside = top >= 0 && top < y.in && left >= 0 && left < x.in;
      const int64_t source = ((pixel / x.out / y.out * y.in + top) * x.in + left) * channels +
                             column / group_out * group_in;
      for (int64_t c = 0; c < group_in; ++c) {
        AddRow(inside ? in.as<uint8_t>()[source + c] : op.input_zero, w, tap * group_in + c, column,
               count, sums);
      }
    }
    for (int64_t i = 0, at = pixel * outputs + column; i < count; ++i, ++at) {
      const auto sum = static_cast<int32_t>(sums[i]);
      const float multiplier = w.multipliers.as()[column + i];
      if (op.gives_floats) {
        call.out().as()[at] = static_cast<float>(sum) * multiplier;
      } else {
        call.out().as<uint8_t>()[at] = Requantize(sum, multiplier, op.range);
      }
    }
  };
  call.pool.For(call.out().count() / outputs, w.weights.count() * kScalarCost,
                [&](int64_t begin, int64_t end, int) {
                  for (int64_t pixel = begin; pixel < end; ++pixel) {
                    for (int64_t column = 0, count = 0; column < outputs; column += count) {
                      count = std::min(kPiece, group_out - column % group_out);
                      compute(pixel, column, count);
                    }
                  }
                });
  return {};
}

Status RunDynamicMatMul(const Call& call) {
  const Operands in = call.in();
  const ByteWeights w = DynamicMatMul::Weights(in);
  const bool whole = call.op<DynamicMatMul>().whole_range;
  const Quantization shared = GridOver(in[0].as(), whole ? in[0].count() : 0);
  call.pool.For(call.out().count() / w.columns(), w.weights.count() * kScalarCost,
                [&](int64_t begin, int64_t end, int) {
                  for (int64_t row = begin; row < end; ++row) {
                    const float* x = in[0].as() + row * w.rows();
                    MultiplyDynamically(x, whole ? shared : GridOver(x, w.rows()), w,
                                        in[DynamicMatMul::kBias].as(), 0, w.columns(),
                                        call.out().as() + row * w.columns());
                  }
                });
  return {};
}

}  // namespace

Quantization GridOver(const float* x, int64_t count) {
  Extremes extremes;
  for (const float value : std::span(x, count)) extremes.Include({value, value});
  return extremes.Grid();
}

void MultiplyDynamically(const float* x, const Quantization& grid, const ByteWeights& w,
                         const float* addend, int64_t begin, int64_t end, float* out) {
  const int64_t depth = w.rows();
  for (int64_t column = begin; column < end; column += kPiece) {
    const int64_t count = std::min(kPiece, end - column);
    uint32_t sums[kPiece];
    for (int64_t i = 0; i < count; ++i) sums[i] = w.terms.as<uint32_t>()[column + i] * grid.zero;
    for (int64_t k = 0; k < depth; ++k) {
      AddRow(NearestByte(x[k] / grid.scale, grid.zero), w, k, column, count, sums);
    }
    for (int64_t i = column; i < column + count; ++i) {
      const auto sum = static_cast<float>(static_cast<int32_t>(sums[i - column]));
      out[i] = sum * (w.multipliers.as()[i] * grid.scale) + (addend != nullptr ? addend[i] : 0);
    }
  }
}

template <>
std::unique_ptr<Kernel> KernelOf<DynamicMatMul>() {
  return Stateless<RunDynamicMatMul>();
}

template <>
std::unique_ptr<Kernel> KernelOf<IntegerConv>() {
  return Stateless<RunIntegerConv>();
}

}  // namespace skiff::lite::host
