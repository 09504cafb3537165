#include "lite/kernels/cpu/conv_shape.h"

namespace skiff::lite::cpu {

std::optional<Site> ConvAfter(const Site& site, int count) {
  if (!site.FeedsOnlyNext(count - 1)) return {};
  const Node& next = site.nodes[count];
  const ValueId result = site.nodes[count - 1].outputs[0];
  if (!next.As<Conv>() || next.inputs[0] != result || std::ranges::count(next.inputs, result) > 1) {
    return {};
  }
  return Site{site.graph, site.nodes.subspan(count), site.readers};
}

ConvShape::ConvShape(const Call& call) {
  const Operands in = call.in();
  const Geometry geometry = call.op<ConvBase>().Measure(in);
  y = geometry[1];
  x = geometry[2];
  channels = in[0].shape.back();
  images = in[1].rank() > 2 ? in[0].shape[0] : in[0].count() / channels;
  outputs = in[1].shape.back();
  groups = call.op<ConvBase>().groups;
}

bool ConvShape::FlattenIfPointwise() {
  const auto trivial = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && !axis.padded();
  };
  if (!trivial(y) || !trivial(x)) return false;
  y.in = y.out = std::exchange(images, 1) * y.in * x.in;
  x = {};
  return true;
}

template <typename T>
void ConvShape::CopyPadded(const T* image, Range rows, Range columns, T* to, T zero) const {
  const int64_t line = x.in * channels;
  if (columns.begin == 0 && columns.end == x.in && rows.begin >= 0 && rows.end <= y.in) {
    std::copy_n(image + rows.begin * line, rows.size() * line, to);
    return;
  }
  const int64_t before = std::clamp<int64_t>(-columns.begin, 0, columns.size());
  const int64_t inside = std::clamp(x.in - columns.begin, before, columns.size()) - before;
  T* filled = to;  // One fill covers the end of a row and the start of the next.
  for (int64_t row = rows.begin; row < rows.end; ++row, to += columns.size() * channels) {
    if (row < 0 || row >= y.in || inside == 0) continue;
    std::fill(filled, to + before * channels, zero);
    filled = std::copy_n(image + row * line + (columns.begin + before) * channels,
                         inside * channels, to + before * channels);
  }
  std::fill(filled, to, zero);
}

template void ConvShape::CopyPadded(const float*, Range, Range, float*, float) const;
template void ConvShape::CopyPadded(const uint8_t*, Range, Range, uint8_t*, uint8_t) const;

void ConvShape::RunGroups(const Call& call, const Epilogue& epilogue, Gemm gemm, int64_t pixel,
                          int64_t pixel_step) const {
  gemm.b = call.in()[1].as();
  gemm.b_rows = weight_rows();
  gemm.may_pair = groups == 1 || outputs == 4 * groups || outputs == 8 * groups;
  ForGroups(gemm, [&](const Gemm& part) { RunGemm(call, epilogue, part, pixel, pixel_step); });
}

}  // namespace skiff::lite::cpu
