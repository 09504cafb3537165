#include "lite/kernels/cpu/direct_conv.h"

#include "lite/core/ops/copy.h"

namespace skiff::lite::cpu {

std::optional<Site> AfterPlanes(const Site& site) {
  const Tensor& planes = site.in()[0];
  if (site.nodes[0].As<Transpose>()->permutation != Dims{0, 2, 3, 1} ||
      (planes.shape[1] != 2 && planes.shape[1] != 3)) {
    return {};
  }
  std::optional<Site> conv = ConvAfter(site, 1);
  const auto* op = conv ? conv->nodes[0].As<Conv>() : nullptr;
  return op != nullptr && op->groups == 1 && !op->IsPointwise(conv->in()) ? conv : std::nullopt;
}

void DirectConv::Plan(const ConvShape& shape, int64_t unit) {
  shape_ = shape;
  const WindowAxis& y = shape.y;
  const WindowAxis& x = shape.x;
  // Without groups or dilation, the taps of a kernel row are one run of memory.
  const int64_t run = shape.groups == 1 && x.dilation == 1 ? x.kernel : 1;
  depth_ = run * shape.group_channels();
  copies_ = planar_ || y.padded() || x.padded() || depth_ % unit != 0;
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

void DirectConv::CopyPlanes(const Call& call, const float* image, Range rows, float* to) const {
  const WindowAxis &y = shape_.y, &x = shape_.x;
  const int64_t channels = shape_.channels, before = std::min(x.pad_begin, width_),
                inside = std::min(x.in, width_ - before);
  float* filled = to;
  for (int64_t row = y.Source(rows.begin, 0); row <= y.Source(rows.end - 1, y.kernel - 1);
       ++row, to += line()) {
    if (row < 0 || row >= y.in) continue;
    std::fill(filled, to + before * channels, 0.0f);
    RoutinesOf(call).transpose({image + row * x.in, y.in * x.in}, to + before * channels, channels,
                               channels, inside);
    filled = to + (before + inside) * channels;
  }
  std::fill(filled, to, 0.0f);
}

void DirectConv::Run(const Call& call, const Epilogue& epilogue, const Memory& memory,
                     int64_t image, Range rows, Range columns) const {
  if (planar_) {
    CopyPlanes(call, memory.in + image * shape_.y.in * shape_.x.in * shape_.channels, rows,
               memory.scratch);
  }
  auto gemm = Describe<Gemm>(memory.in, memory.scratch, 0.0f, image, rows);
  std::tie(gemm.column_begin, gemm.column_end) = std::pair(columns.begin, columns.end);
  gemm.out = memory.out;
  gemm.halves = halves_.columns();
  shape_.RunGroups(call, epilogue, gemm, (image * shape_.y.out + rows.begin) * shape_.x.out);
}

}  // namespace skiff::lite::cpu
