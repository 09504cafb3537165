// Convolutions, fully connected layers, per-channel scale and bias, and channel shuffles.
#include "lite/core/ops/copy.h"
#include "lite/kernels/fpga/lowering.h"
#include "lite/kernels/fpga/tiling.h"

namespace skiff::lite::fpga {
namespace {

constexpr int64_t kLongestShuffle = 1024;

// Makes rows short and many, since bands are made of rows.
Convolution Arranged(Convolution conv, int64_t long_row) {
  const auto is_pointwise = [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && !axis.padded();
  };
  const int64_t row = std::max(conv.x.in * conv.channels, conv.x.out * conv.outputs);
  if (is_pointwise(conv.y) && row > long_row && (conv.y.in == 1 || is_pointwise(conv.x))) {
    conv.images *= conv.y.in;
    conv.y = std::exchange(conv.x, {});
  }
  if (is_pointwise(conv.y)) conv.y.in = conv.y.out = conv.y.in * std::exchange(conv.images, 1);
  return conv;
}

// The core's signed coordinates reach twice the scratchpad's size.
bool IsInReach(const WindowAxis& axis, int64_t step, int64_t held, const Build& build) {
  const int64_t past =
      std::max<int64_t>(axis.Source(axis.out - 1, axis.kernel - 1) + 1 - axis.in, 0);
  return axis.pad_begin + past + held <= build.scratch_bytes / step;
}

// For every pixel of the first image, in a block that starts at the first channel.
Computation WholeWindow(const Tiling& tiling) {
  const Convolution& conv = tiling.conv;
  const WindowAxis &y = conv.y, &x = conv.x;
  const int64_t row_bytes = x.in * conv.channels;
  Computation command{{tiling.depthwise ? Opcode::kDepthwise : Opcode::kConvolve}};
  if (y.padded() || x.padded()) command.flags = Computation::kPads;
  command.zero = conv.input_zero;
  command.row_bytes = row_bytes;
  command.top = -y.pad_begin * row_bytes;
  command.left = -x.pad_begin * conv.channels;
  command.y_step = y.stride * row_bytes;
  command.x_step = tiling.fold * x.stride * conv.channels;
  command.target_y_step = x.out * conv.outputs;
  command.target_x_step = tiling.fold * conv.outputs;
  command.kernel_rows = y.kernel;
  command.kernel_columns = tiling.kernel_columns;
  command.ky_step = y.dilation * row_bytes;
  command.kx_step = x.dilation * conv.channels;
  command.chunks = tiling.chunks;
  command.tiles = tiling.tiles;
  command.tile_rows = tiling.tile_rows;
  if (tiling.depthwise && tiling.tiles == 1 && x.dilation == 1 && x.stride < x.kernel) {
    command.fresh_columns = x.stride;
  }
  SetRange(command, conv.range);
  return command;
}

// The lanes keep the sums of some pixels from one part of the weights to the next.
void NarrowToPart(Computation& command, const Tiling& tiling, int64_t part) {
  const auto [kernel_column, kernel_row, chunk] = tiling.PlaceOf(part * tiling.tiles);
  command.top += kernel_row * command.ky_step;
  command.left += kernel_column * command.kx_step + chunk * tiling.build.depth;
  command.kernel_rows = command.kernel_columns = 1;
  command.chunks = tiling.tiles;
  if (part > 0) command.flags |= Computation::kResumes;
  if (part + 1 < tiling.parts()) command.flags |= Computation::kSuspends;
}

Sweep SweepOver(int64_t image, const Tiling& tiling, int input, int output) {
  const Convolution& conv = tiling.conv;
  const WindowAxis& y = conv.y;
  const int64_t in_row = conv.x.in * conv.channels, out_row = conv.x.out * conv.outputs;
  const int64_t source = image * y.in * in_row, target = image * y.out * out_row;
  Sweep sweep{y.out,
              {{input,
                source - y.pad_begin * in_row,
                y.stride * in_row,
                y.extent() * in_row,
                {source, source + y.in * in_row}}},
              {output, target, out_row, out_row}};
  sweep.stream.pieces = tiling.blocks.size() * tiling.parts();
  sweep.stream.tiles = tiling.tiles;
  sweep.stream.tile_rows = tiling.tile_rows;

  const int64_t columns = conv.x.out / tiling.fold, sums = tiling.build.partial_sums;
  const int64_t width = tiling.split ? DivideUp(columns, DivideUp(columns, sums)) : columns;
  if (tiling.split) sweep.longest_band = sums / width;
  for (int64_t column = 0; column < columns; column += width) {
    const size_t first = sweep.passes.size();
    for (const LaneBlock& block : tiling.blocks) {
      for (int64_t part = 0; part < tiling.parts(); ++part) {
        Computation command = WholeWindow(tiling);
        command.lanes = block.count;
        command.columns = std::min(width, columns - column);
        command.source = source;
        command.left += column * command.x_step + block.channel;
        command.target = target + column * command.target_x_step + block.first;
        if (tiling.split) NarrowToPart(command, tiling, part);
        sweep.passes.push_back({command});
      }
    }
    sweep.passes[first].streams_weights = true;
  }
  return sweep;
}

using Packer = std::function<void(const Tiling&, int8_t*)>;

Layer Lower(const Lowering& node, const Convolution& shape, const Packer& pack) {
  const Convolution conv = Arranged(shape, node.long_row());
  const Tiling tiling(conv, node.build);
  const bool in_reach = IsInReach(conv.x, conv.channels, conv.x.in, node.build) &&
                        IsInReach(conv.y, conv.x.in * conv.channels, 0, node.build);
  if (!in_reach || tiling.tiles + node.build.parameter_tiles() > node.build.weight_tiles) return {};
  const int weights = node.weights({2 * tiling.fold + (conv.x.kernel != shape.x.kernel),
                                    tiling.bytes(), [=](int8_t* to) { pack(tiling, to); }});
  Layer layer;
  for (int64_t image = 0; image < conv.images; ++image) {
    layer.push_back(SweepOver(image, tiling, node.input(0), node.output));
    layer.back().weights = weights;
  }
  return layer;
}

// How many leading axes stay where they are.
int FixedAxes(const Dims& permutation) {
  int axes = 0;
  while (axes < permutation.size() && permutation[axes] == axes) ++axes;
  return axes;
}

}  // namespace

Layer LowerConv(const Lowering& node) {
  const auto& op = node.As<IntegerConv>();
  const Geometry axes = op.Measure(node.in);
  const int64_t channels = node.in[0].shape.back();
  const Convolution conv{node.in[0].count() / (axes[1].in * axes[2].in * channels),
                         channels,
                         node.out.shape.back(),
                         op.groups,
                         axes[1],
                         axes[2],
                         op.input_zero,
                         op.range};
  return Lower(node, conv,
               [weights = IntegerConv::Weights(node.in)](const Tiling& tiling, int8_t* to) {
                 tiling.Pack(weights, to);
               });
}

bool IsShuffle(const Dims& permutation, const Shape& input) {
  const int64_t row = input.Product(FixedAxes(permutation), input.size());
  return row != kOpen && row <= kLongestShuffle;
}

// A copy would move single bytes. A product with ones and zeros moves a row in a few steps.
Layer LowerShuffle(const Lowering& node) {
  const Dims& permutation = node.As<Transpose>().permutation;
  const int64_t row = node.out.shape.Product(FixedAxes(permutation), node.out.rank());
  const Convolution conv{node.out.count() / row, row, row, 1, {}, {}, 0, {}};
  const Dims strides = Strides(node.in[0].shape).Pick(permutation);
  return Lower(node, conv, [=, shape = node.out.shape](const Tiling& tiling, int8_t* to) {
    std::vector<int8_t> matrix(row * row);
    for (int64_t i = 0; i < row; ++i) matrix[OffsetOf(i, shape, strides) * row + i] = 1;
    std::vector<float> ones(row, 1);
    std::vector<int32_t> zeros(row);
    const Value values[] = {{{.shape = {row, row}, .data = matrix.data()}},
                            {{.data = ones.data()}},
                            {{.data = zeros.data()}},
                            {{.shape = {0}}}};
    static constexpr ValueId kInputs[] = {0, 0, 1, 2, 3};
    tiling.Pack(IntegerConv::Weights({values, kInputs}), to);
  });
}

}  // namespace skiff::lite::fpga
