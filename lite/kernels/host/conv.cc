// Convolutions and matrix products.
#include "lite/core/ops/conv.h"

#include "lite/core/ops/matmul.h"
#include "lite/kernels/host/kernels.h"
#include "lite/kernels/host/number.h"

namespace skiff::lite::host {
namespace {

// sums += x times a matrix of `rows` rows, `stride` apart.
void AddProduct(const float* x, const float* matrix, int64_t rows, int64_t stride, int64_t columns,
                float* __restrict sums) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < columns; ++i) sums[i] += x[row] * matrix[row * stride + i];
  }
}

void StartFromBias(const Operands& in, int64_t columns, float* sums) {
  for (int64_t i = 0; i < columns; ++i) sums[i] = in.size() > 2 ? in[2].as()[i] : 0.0f;
}

// The input position that a tap brings to an output position, or -1.
int64_t SourceOf(const WindowAxis& axis, int64_t position, int64_t tap, bool transposed) {
  int64_t source = axis.Source(position, tap);
  if (transposed) {
    const int64_t spread = position + axis.pad_begin - tap * axis.dilation;
    source = spread % axis.stride == 0 ? spread / axis.stride : -1;
  }
  return source >= 0 && source < axis.in ? source : -1;
}

Status RunConv(const Call& call) {
  const Operands in = call.in();
  const auto& op = call.op<ConvBase>();
  const bool transposed = call.nodes[0].As<ConvTranspose>() != nullptr;
  const Geometry axes = op.Measure(in);
  const int64_t channels = in[0].shape.back(), outputs = in[1].shape.back();
  const int64_t group_in = channels / op.groups, group_out = outputs / op.groups;
  const int64_t pixels = axes[0].out * axes[1].out * axes[2].out;

  const auto compute = [&](int64_t pixel) {
    float* sums = call.out().as() + pixel * outputs;
    StartFromBias(in, outputs, sums);
    const float* weights = in[1].as();
    for (int64_t kz = 0; kz < axes[0].kernel; ++kz) {
      const int64_t z =
          SourceOf(axes[0], pixel % pixels / axes[2].out / axes[1].out, kz, transposed);
      for (int64_t ky = 0; ky < axes[1].kernel; ++ky) {
        const int64_t y = SourceOf(axes[1], pixel / axes[2].out % axes[1].out, ky, transposed);
        for (int64_t kx = 0; kx < axes[2].kernel; ++kx, weights += group_in * outputs) {
          const int64_t x = SourceOf(axes[2], pixel % axes[2].out, kx, transposed);
          if (z < 0 || y < 0 || x < 0) continue;
          const int64_t source =
              ((pixel / pixels * axes[0].in + z) * axes[1].in + y) * axes[2].in + x;
          for (int64_t g = 0; g < op.groups; ++g) {
            AddProduct(in[0].as() + source * channels + g * group_in, weights + g * group_out,
                       group_in, outputs, group_out, sums + g * group_out);
          }
        }
      }
    }
  };
  call.pool.For(call.out().count() / outputs, in[1].count() * kScalarCost,
                [&](int64_t begin, int64_t end, int) {
                  for (int64_t pixel = begin; pixel < end; ++pixel) compute(pixel);
                });
  return {};
}

Status RunMatMul(const Call& call) {
  const Operands in = call.in();
  const Tensor& out = call.out();
  const int64_t rows = out.shape[out.rank() - 2], depth = in[0].shape.back(),
                columns = out.shape.back();
  call.pool.For(
      out.count() / columns, depth * columns * kScalarCost, [&](int64_t begin, int64_t end, int) {
        for (int64_t row = begin; row < end; ++row) {
          const int64_t a = (MatMul::Source(row / rows, in[0], out) * rows + row % rows) * depth;
          const int64_t b = MatMul::Source(row / rows, in[1], out) * depth * columns;
          if (out.type == DataType::kFloat32) {
            StartFromBias(in, columns, out.as() + row * columns);
            AddProduct(in[0].as() + a, in[1].as() + b, depth, columns, columns,
                       out.as() + row * columns);
            continue;
          }
          for (int64_t i = 0; i < columns; ++i) {
            Number sum = in.size() > 2 ? Read(in[2], i) : Number{out.type};
            for (int64_t k = 0; k < depth; ++k) {
              const Number y = Read(in[1], b + k * columns + i);
              sum = Apply(Function::kAdd, sum, Apply(Function::kMul, Read(in[0], a + k), y));
            }
            Write(out, row * columns + i, sum);
          }
        }
      });
  return {};
}

}  // namespace

template <>
std::unique_ptr<Kernel> KernelOf<Conv>() {
  return Stateless<RunConv>();
}

template <>
std::unique_ptr<Kernel> KernelOf<ConvTranspose>() {
  return Stateless<RunConv>();
}

template <>
std::unique_ptr<Kernel> KernelOf<MatMul>() {
  return Stateless<RunMatMul>();
}

}  // namespace skiff::lite::host
