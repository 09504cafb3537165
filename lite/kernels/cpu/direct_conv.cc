#include "lite/kernels/cpu/direct_conv.h"

namespace skiff::lite::cpu {

void DirectConv::Plan(const ConvShape& shape, int64_t unit) {
  shape_ = shape;
  const WindowAxis& y = shape.y;
  const WindowAxis& x = shape.x;
  // Without groups or dilation, the taps of a kernel row are one run of memory.
  const int64_t run = shape.groups == 1 && x.dilation == 1 ? x.kernel : 1;
  depth_ = run * shape.group_channels();
  copies_ = y.padded() || x.padded() || depth_ % unit != 0;
  width_ = copies_ ? (x.out - 1) * x.stride + x.extent() : x.in;
  segments_.clear();
  for (int64_t ky = 0; ky < y.kernel; ++ky) {
    for (int64_t kx = 0; kx < x.kernel; kx += run) {
      segments_.push_back({ky * y.dilation * line() + kx * x.dilation * shape.channels,
                           std::ssize(segments_) * RoundUp(depth_, unit)});
    }
  }
}

// A band is as small as keeps the weights' traffic and the copied overlap minor.
int64_t DirectConv::BandRows(const Call& call) const {
  if (!copies_ && shape_.groups == 1) return INT64_MAX;
  const int64_t cache = CachesOf(call).second_floats;
  const int64_t least_pixels = shape_.weight_rows() * shape_.outputs > cache ? 256 : 48;
  return std::max({cache / 4 / (line() * shape_.y.stride + 1), DivideUp(least_pixels, shape_.x.out),
                   shape_.y.extent() / shape_.y.stride});
}

int64_t DirectConv::ScratchElements(int64_t rows) const {
  return copies_ ? ((rows - 1) * shape_.y.stride + shape_.y.extent()) * line() : 0;
}

void DirectConv::Run(const Call& call, const Epilogue& epilogue, const Memory& memory,
                     int64_t image, Range rows, Range columns) const {
  auto gemm = Describe<Gemm>(memory.in, memory.scratch, 0.0f, image, rows);
  std::tie(gemm.column_begin, gemm.column_end) = std::pair(columns.begin, columns.end);
  gemm.out = memory.out;
  gemm.halves = halves_.columns();
  shape_.RunGroups(call, epilogue, gemm, (image * shape_.y.out + rows.begin) * shape_.x.out);
}

}  // namespace skiff::lite::cpu
