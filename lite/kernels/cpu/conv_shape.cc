#include "lite/kernels/cpu/conv_shape.h"

namespace skiff::lite::cpu {

ConvShape::ConvShape(const Call& call) {
  const Operands in = call.in();
  const Geometry geometry = call.op<ConvBase>().Measure(in);
  y = geometry[1];
  x = geometry[2];
  images = in[0].shape[0];
  channels = in[0].shape.back();
  outputs = in[1].shape.back();
  groups = call.op<ConvBase>().groups;
}

void ConvShape::CopyPadded(const float* image, Range rows, Range columns, float* to) const {
  const int64_t before = std::clamp<int64_t>(-columns.begin, 0, columns.size());
  const int64_t inside = std::clamp(x.in - columns.begin, before, columns.size()) - before;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    float* const end = to + columns.size() * channels;
    if (row >= 0 && row < y.in && inside > 0) {
      to = std::fill_n(to, before * channels, 0.0f);
      to = std::copy_n(image + (row * x.in + columns.begin + before) * channels, inside * channels,
                       to);
    }
    std::fill(to, end, 0.0f);
    to = end;
  }
}

void ConvShape::RunGroups(const Call& call, const Epilogue& epilogue, Gemm gemm, int64_t pixel,
                          int64_t pixel_step) const {
  gemm.b = call.in()[1].as();
  gemm.b_rows = weight_rows();
  const int64_t per_group = outputs / groups, end = gemm.column_end;
  const float* const a = gemm.a;
  for (int64_t group = gemm.column_begin / per_group; gemm.column_begin < end; ++group) {
    gemm.a = a + group * group_channels();
    gemm.column_end = std::min(end, (group + 1) * per_group);
    RunGemm(call, epilogue, gemm, pixel, pixel_step);
    gemm.column_begin = gemm.column_end;
  }
}

}  // namespace skiff::lite::cpu
