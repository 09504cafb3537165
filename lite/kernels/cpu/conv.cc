// Dense and grouped convolution as a matrix product whose rows point into the image: there is no
// im2col. Where there is padding, each block first copies the band that it reads.
#include "lite/kernels/cpu/kernels.h"
#include "lite/kernels/cpu/winograd.h"

namespace skiff::lite::cpu {
namespace {

class ConvKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    Needs needs = epilogue_.Plan(call);
    shape_ = ConvShape(call);
    use_winograd_ = Winograd::Pays(shape_);
    if (use_winograd_) {
      needs.scratch_bytes = winograd_.Plan(call, shape_);
      needs.method = "winograd";
      return needs;
    }
    WindowAxis& y = shape_.y;
    WindowAxis& x = shape_.x;
    const auto padded = [](const WindowAxis& axis) {
      return axis.pad_begin > 0 || axis.Source(axis.out - 1, axis.kernel - 1) >= axis.in;
    };
    const auto trivial = [&](const WindowAxis& axis) {
      return axis.kernel == 1 && axis.stride == 1 && !padded(axis);
    };
    copies_ = padded(y) || padded(x);
    needs.method = trivial(y) && trivial(x) ? "pointwise" : "direct";
    if (trivial(y) && trivial(x)) {  // One long column of pixels can be cut anywhere.
      y.in = y.out = std::exchange(shape_.images, 1) * y.in * x.in;
      x = {};
    }

    width_ = copies_ ? (x.out - 1) * x.stride + x.extent() : x.in;
    const int64_t line = width_ * shape_.channels;
    // Without groups or dilation, the taps of a kernel row are one run of memory.
    const int64_t run = shape_.groups == 1 && x.dilation == 1 ? x.kernel : 1;
    depth_ = run * shape_.group_channels();
    segments_.clear();
    for (int64_t ky = 0; ky < y.kernel; ++ky) {
      for (int64_t kx = 0; kx < x.kernel; kx += run) {
        segments_.push_back({ky * y.dilation * line + kx * x.dilation * shape_.channels,
                             (ky * x.kernel + kx) * shape_.group_channels()});
      }
    }

    // A band is as small as keeps the weights' traffic and the copied overlap minor.
    const int64_t least_pixels = call.in()[1].count() > kCacheFloats ? 256 : 48;
    const int64_t band = std::max({kCacheFloats / 4 / (line * y.stride + 1),
                                   DivideUp(least_pixels, x.out), y.extent() / y.stride});
    blocking_ = Blocking(call, {shape_.images, y.out, x.out, shape_.outputs, shape_.weight_rows(),
                                copies_ || shape_.groups > 1 ? band : INT64_MAX});
    if (copies_)
      needs.scratch_bytes =
          ((blocking_.most_rows() - 1) * y.stride + y.extent()) * line * SizeOf(DataType::kFloat32);
    return needs;
  }

  Status Run(const Call& call) override {
    if (use_winograd_) {
      winograd_.Run(call, shape_, epilogue_);
    } else {
      blocking_.Run(call, [&](int64_t image, Range rows, Range columns, int thread) {
        RunBlock(call, image, rows, columns, thread);
      });
    }
    return {};
  }

  void RunBlock(const Call& call, int64_t image, Range rows, Range columns, int thread) const {
    const WindowAxis& y = shape_.y;
    const WindowAxis& x = shape_.x;
    const int64_t line = width_ * shape_.channels, top = y.Source(rows.begin, 0);
    const float* source = shape_.Image(call, image);
    if (copies_) {
      shape_.CopyPadded(source, {top, y.Source(rows.end - 1, y.kernel - 1) + 1},
                        {-x.pad_begin, width_ - x.pad_begin}, call.scratch(thread));
    }
    shape_.RunGroups(call, epilogue_,
                     {.a = copies_ ? call.scratch(thread) : source + top * line,
                      .a_step = x.out > 1 ? x.stride * shape_.channels : y.stride * line,
                      .line = x.out > 1 ? x.out : INT64_MAX,
                      .a_line_step = y.stride * line,
                      .row_end = rows.size() * x.out,
                      .segments = segments_.data(),
                      .segment_count = std::ssize(segments_),
                      .depth = depth_,
                      .column_begin = columns.begin,
                      .column_end = columns.end},
                     (image * y.out + rows.begin) * x.out);
  }

  Epilogue epilogue_;
  ConvShape shape_;
  Winograd winograd_;
  Blocking blocking_;
  std::vector<Gemm::Segment> segments_;
  int64_t depth_ = 0, width_ = 0;
  bool copies_ = false, use_winograd_ = false;
};

}  // namespace

int ClaimConv(const Site& site) { return site.in()[0].rank() <= 4 ? ClaimWithEpilogue(site) : 0; }

std::unique_ptr<Kernel> CreateConv() { return Create<ConvKernel>(); }

}  // namespace skiff::lite::cpu
