// Transposed convolution. The outputs whose positions agree modulo the stride use the same taps, so
// each such phase is a small ordinary convolution, and no zeros are inserted or multiplied.
#include "lite/kernels/cpu/conv_shape.h"
#include "lite/kernels/cpu/kernels.h"

namespace skiff::lite::cpu {
namespace {

// Calls visit(tap, shift) for the taps of a phase: output phase + i * stride reads input i + shift.
template <typename Visit>
void ForTaps(const WindowAxis& axis, int64_t phase, const Visit& visit) {
  for (int64_t tap = 0; tap < axis.kernel; ++tap) {
    const int64_t spread = phase + axis.pad_begin - tap * axis.dilation;
    if (spread % axis.stride == 0) visit(tap, spread / axis.stride);
  }
}

int64_t PhasesOf(const WindowAxis& axis) { return std::min(axis.stride, axis.out); }

// The inputs that all the phases read, together.
Range Reach(const WindowAxis& axis) {
  Range shifts{0, 0};
  for (int64_t phase = 0; phase < PhasesOf(axis); ++phase) {
    ForTaps(axis, phase, [&](int64_t, int64_t shift) {
      shifts = {std::min(shifts.begin, shift), std::max(shifts.end, shift)};
    });
  }
  return {shifts.begin, shifts.end + DivideUp(axis.out, axis.stride)};
}

class ConvTransposeKernel final : public Kernel {
  Needs Plan(const Call& call) override {
    Needs needs = epilogue_.Plan(call);
    shape_ = ConvShape(call);
    const WindowAxis& y = shape_.y;
    const WindowAxis& x = shape_.x;
    rows_ = Reach(y);
    columns_ = Reach(x);
    copies_ = rows_.begin < 0 || rows_.end > y.in || columns_.begin < 0 || columns_.end > x.in;
    line_ = (copies_ ? columns_.size() : x.in) * shape_.channels;
    segments_.clear();
    phase_starts_ = {0};
    for (int64_t phase = 0; phase < PhasesOf(y) * PhasesOf(x); ++phase) {
      ForTaps(y, phase / PhasesOf(x), [&](int64_t ky, int64_t down) {
        ForTaps(x, phase % PhasesOf(x), [&](int64_t kx, int64_t right) {
          segments_.push_back(
              {(down - rows_.begin) * line_ + (right - columns_.begin) * shape_.channels,
               (ky * x.kernel + kx) * shape_.group_channels()});
        });
      });
      phase_starts_.push_back(std::ssize(segments_));
    }
    const int64_t rows = DivideUp(y.out, y.stride);
    overlap_ = rows_.size() - rows;
    blocking_ = Blocking(
        call,
        {shape_.images, rows, DivideUp(x.out, x.stride), shape_.outputs, shape_.weight_rows(),
         copies_ ? std::max(CachesOf(call).second_floats / (line_ + 1), overlap_ + 1) : INT64_MAX});
    if (copies_) {
      needs.scratch_bytes = (blocking_.most_rows() + overlap_) * line_ * SizeOf(DataType::kFloat32);
    }
    return needs;
  }

  Status Run(const Call& call) override {
    blocking_.Run(call, [&](int64_t image, Range rows, Range columns, int thread) {
      RunBlock(call, image, rows, columns, thread);
    });
    return {};
  }

  void RunBlock(const Call& call, int64_t image, Range rows, Range columns, int thread) const {
    const WindowAxis& y = shape_.y;
    const WindowAxis& x = shape_.x;
    const float* source = shape_.Image(call, image);
    if (copies_) {
      shape_.CopyPadded(source, {rows_.begin + rows.begin, rows_.begin + rows.end + overlap_},
                        columns_, call.scratch(thread));
    }
    const float* band = copies_ ? call.scratch(thread) : source + rows.begin * line_;
    for (int64_t row = rows.begin * y.stride; row < std::min(rows.end * y.stride, y.out); ++row) {
      for (int64_t column = 0; column < PhasesOf(x); ++column) {
        const int64_t* phase = &phase_starts_[row % y.stride * PhasesOf(x) + column];
        shape_.RunGroups(call, epilogue_,
                         {.a = band + (row / y.stride - rows.begin) * line_,
                          .a_step = shape_.channels,
                          .row_end = DivideUp(x.out - column, x.stride),
                          .segments = segments_.data() + phase[0],
                          .segment_count = phase[1] - phase[0],
                          .depth = shape_.group_channels(),
                          .column_begin = columns.begin,
                          .column_end = columns.end,
                          .out = call.out().as()},
                         (image * y.out + row) * x.out + column, x.stride);
      }
    }
  }

  Epilogue epilogue_;
  ConvShape shape_;
  Blocking blocking_;
  std::vector<Gemm::Segment> segments_;
  std::vector<int64_t> phase_starts_;
  Range rows_{}, columns_{};
  int64_t line_ = 0, overlap_ = 0;
  bool copies_ = false;
};

}  // namespace

std::unique_ptr<Kernel> CreateConvTranspose() { return Create<ConvTransposeKernel>(); }

}  // namespace skiff::lite::cpu
