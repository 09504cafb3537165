#include "lite/kernels/cpu/direct_conv.h"

namespace skiff::lite::cpu {

void DirectConv::Plan(const ConvShape& shape) {
  shape_ = shape;
  const WindowAxis& y = shape.y;
  const WindowAxis& x = shape.x;
  copies_ = y.padded() || x.padded();
  width_ = copies_ ? (x.out - 1) * x.stride + x.extent() : x.in;
  // Without groups or dilation, the taps of a kernel row are one run of memory.
  const int64_t run = shape.groups == 1 && x.dilation == 1 ? x.kernel : 1;
  depth_ = run * shape.group_channels();
  segments_.clear();
  for (int64_t ky = 0; ky < y.kernel; ++ky) {
    for (int64_t kx = 0; kx < x.kernel; kx += run) {
      segments_.push_back({ky * y.dilation * line() + kx * x.dilation * shape.channels,
                           (ky * x.kernel + kx) * shape.group_channels()});
    }
  }
}

// A band is as small as keeps the weights' traffic and the copied overlap minor.
int64_t DirectConv::BandRows() const {
  if (!copies_ && shape_.groups == 1) return INT64_MAX;
  const int64_t least_pixels = shape_.weight_rows() * shape_.outputs > kCacheFloats ? 256 : 48;
  return std::max({kCacheFloats / 4 / (line() * shape_.y.stride + 1),
                   DivideUp(least_pixels, shape_.x.out), shape_.y.extent() / shape_.y.stride});
}

int64_t DirectConv::ScratchFloats(int64_t rows) const {
  return copies_ ? ((rows - 1) * shape_.y.stride + shape_.y.extent()) * line() : 0;
}

void DirectConv::Run(const Call& call, const Epilogue& epilogue, const Memory& memory,
                     int64_t image, Range rows, Range columns) const {
  const WindowAxis& y = shape_.y;
  const WindowAxis& x = shape_.x;
  const int64_t top = y.Source(rows.begin, 0);
  const float* source = memory.in + image * y.in * x.in * shape_.channels;
  if (copies_) {
    shape_.CopyPadded(source, {top, y.Source(rows.end - 1, y.kernel - 1) + 1},
                      {-x.pad_begin, width_ - x.pad_begin}, memory.scratch);
  }
  shape_.RunGroups(call, epilogue,
                   {.a = copies_ ? memory.scratch : source + top * line(),
                    .a_step = x.out > 1 ? x.stride * shape_.channels : y.stride * line(),
                    .line = x.out > 1 ? x.out : INT64_MAX,
                    .a_line_step = y.stride * line(),
                    .row_end = rows.size() * x.out,
                    .segments = segments_.data(),
                    .segment_count = std::ssize(segments_),
                    .depth = depth_,
                    .column_begin = columns.begin,
                    .column_end = columns.end,
                    .out = memory.out},
                   (image * y.out + rows.begin) * x.out);
}

}  // namespace skiff::lite::cpu
