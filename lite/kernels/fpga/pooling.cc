// Max, average and sum pooling. Windows are cut to the input, so none needs padding.
#include "lite/core/ops/pool.h"
#include "lite/kernels/fpga/lowering.h"

namespace skiff::lite::fpga {
namespace {

// Neighbouring outputs whose windows are alike and evenly spaced.
struct Stretch {
  int64_t first, count;
  Pool::Span span;  // Of the first.
  int64_t stride = 0;
};

std::vector<Stretch> StretchesOf(const Pool& op, const WindowAxis& axis) {
  std::vector<Stretch> stretches;
  for (int64_t position = 0; position < axis.out; ++position) {
    const Pool::Span span = op.SpanOf(axis, position);
    if (!stretches.empty()) {
      Stretch& last = stretches.back();
      const int64_t travel = span.first - last.span.first;
      if (span.count == last.span.count && span.divisor == last.span.divisor &&
          (last.count == 1 || travel == last.count * last.stride)) {
        last.stride = travel / last.count++;
        continue;
      }
    }
    stretches.push_back({position, 1, span});
  }
  return stretches;
}

}  // namespace

Layer LowerPool(const Lowering& node) {
  const auto& op = node.As<Pool>();
  auto [depth, y, x] = op.Measure(node.in);
  const int64_t channels = node.out.shape.back();
  if (node.out.rank() == 3) std::swap(y, x);  // Bands are made of rows.
  const std::vector<Stretch> ys = StretchesOf(op, y), xs = StretchesOf(op, x);
  const auto is_empty = [](const Stretch& stretch) { return stretch.span.count <= 0; };
  if (std::ranges::any_of(ys, is_empty) || std::ranges::any_of(xs, is_empty)) return {};

  const bool takes_max = op.kind == Pool::Kind::kMax;
  const int64_t in_row = x.in * channels, out_row = x.out * channels;
  Layer layer;
  for (int64_t image = 0; image < node.out.shape[0]; ++image) {
    for (const Stretch& rows : ys) {
      const Access input{node.input(0), (image * y.in + rows.span.first) * in_row,
                         rows.stride * in_row,
                         ((rows.span.count - 1) * rows.span.step + 1) * in_row};
      const Access output{node.output, (image * y.out + rows.first) * out_row, out_row, out_row};
      Sweep& sweep = layer.emplace_back(Sweep{rows.count, {input}, output});
      for (const Stretch& columns : xs) {
        Computation command{{takes_max ? Opcode::kMax : Opcode::kSum}};
        command.columns = columns.count;
        command.y_step = input.step;
        command.x_step = columns.stride * channels;
        command.target_y_step = out_row;
        command.target_x_step = channels;
        command.kernel_rows = rows.span.count;
        command.kernel_columns = columns.span.count;
        command.ky_step = rows.span.step * in_row;
        command.kx_step = columns.span.step * channels;
        if (!takes_max) {
          command.zero = op.rescale.input_zero;
          command.multiplier =
              EncodeMultiplier(op.MultiplierOver(rows.span.divisor * columns.span.divisor));
          SetRange(command, op.rescale.range);
        }
        for (int64_t channel = 0; channel < channels; channel += node.build.lanes) {
          command.lanes = std::min(node.build.lanes, channels - channel);
          command.source = input.offset + columns.span.first * channels + channel;
          command.target = output.offset + columns.first * channels + channel;
          sweep.passes.push_back({command});
        }
      }
    }
  }
  return layer;
}

}  // namespace skiff::lite::fpga
