#include "lite/kernels/fpga/tiling.h"

namespace skiff::lite::fpga {
namespace {

constexpr int kParameterBytes = 8;

// One lane's column of the weights.
class Column {
 public:
  Column(const Tiling& tiling, const ByteWeights& weights, const LaneBlock& block, int64_t lane)
      : conv_(tiling.conv),
        weights_(weights.weights),
        rows_(weights.rows()),
        column_((block.first + lane) % conv_.outputs),
        inputs_(conv_.channels / conv_.groups),
        offset(weights.offsets.count() > 0 ? weights.offsets.as<int8_t>()[column_] : 0),
        parameters(uint64_t{EncodeMultiplier(weights.multipliers.as()[column_])} << 32 |
                   weights.terms.as<uint32_t>()[column_]),
        // Where its own inputs lie among the bytes that the block reads for a tap.
        first_((block.first + lane) / conv_.outputs * conv_.x.stride * conv_.channels +
               column_ / (conv_.outputs / conv_.groups) * inputs_ - block.channel),
        count_(tiling.merged ? conv_.x.kernel * inputs_ : inputs_) {}

  // What multiplies a byte of a tap. The offset makes 0 of anything but its own inputs.
  int8_t At(int64_t kernel_row, int64_t kernel_column, int64_t byte) const {
    if (byte < first_ || byte >= first_ + count_) return Nothing();
    const int64_t row = (kernel_row * conv_.x.kernel + kernel_column) * inputs_ + byte - first_;
    return weights_
        .as<int8_t>()[weights_.place.layout == Layout::kPanels ? QuadIndex(rows_, row, column_)
                                                               : row * conv_.outputs + column_];
  }
  // Of a depthwise tap, in the order that the core reads them.
  int8_t At(int64_t tap) const { return At(tap % conv_.y.kernel, tap / conv_.y.kernel, first_); }
  int8_t Nothing() const { return static_cast<int8_t>(-offset); }

 private:
  const Convolution& conv_;
  const Tensor& weights_;
  const int64_t rows_, column_, inputs_;

 public:
  const int8_t offset;
  const uint64_t parameters;

 private:
  const int64_t first_, count_;
};

}  // namespace

Tiling::Tiling(const Convolution& conv, const Build& build)
    : conv(conv),
      build(build),
      depthwise(conv.groups > 1 && conv.channels == conv.groups && conv.outputs == conv.groups),
      kernel_columns(conv.x.kernel) {
  const int64_t group_in = conv.channels / conv.groups, group_out = conv.outputs / conv.groups;
  // Groups that fit in the lanes together run as one, with zeros between them.
  const int64_t bundle = std::clamp<int64_t>(build.lanes / group_out, 1, conv.groups);
  if (depthwise) {
    tiles = DivideUp(conv.y.kernel * conv.x.kernel, build.depth);
    tile_rows = std::min(conv.y.kernel * conv.x.kernel, build.depth);
  } else {
    merged = conv.groups == 1 && (conv.x.dilation == 1 || conv.x.kernel == 1);
    const auto run_of = [&](int64_t pixels) {
      return merged ? ((pixels - 1) * conv.x.stride + conv.x.kernel) * conv.channels
                    : bundle * group_in;
    };
    const auto chunks_of = [&](int64_t pixels) { return DivideUp(run_of(pixels), build.depth); };
    for (int64_t pixels = 2; merged && pixels * conv.outputs <= build.lanes; ++pixels) {
      if (conv.x.out % pixels == 0 && chunks_of(pixels) * fold < chunks_of(fold) * pixels) {
        fold = pixels;
      }
    }
    if (merged) kernel_columns = 1;
    chunks = chunks_of(fold);
    tiles = kernel_columns * conv.y.kernel * chunks;
    tile_rows = std::min(run_of(fold), build.depth);
    split = tiles + build.parameter_tiles() > build.weight_tiles;
  }
  if (split) {
    parts_per_tap = DivideUp(chunks, build.weight_tiles / 2 - build.parameter_tiles());
    tiles = DivideUp(chunks, parts_per_tap);
    chunks = tiles * parts_per_tap;
  }
  for (int64_t group = 0; group < conv.groups; group += bundle) {
    const int64_t end = std::min(group + bundle, conv.groups) * group_out * fold;
    for (int64_t first = group * group_out; first < end; first += build.lanes) {
      blocks.push_back({first, std::min(build.lanes, end - first), group * group_in});
    }
  }
}

int64_t Tiling::bytes() const {
  return std::ssize(blocks) * parts() * (1 + kParameterBytes + tiles * tile_rows) * build.lanes;
}

std::array<int64_t, 3> Tiling::PlaceOf(int64_t tile) const {
  return {tile / chunks / conv.y.kernel, tile / chunks % conv.y.kernel, tile % chunks};
}

void Tiling::Pack(const ByteWeights& weights, int8_t* to) const {
  std::fill_n(to, bytes(), 0);
  std::vector<Column> columns;
  const auto write_row = [&](const auto& byte_of) {
    std::ranges::transform(columns, to, byte_of);
    to += build.lanes;
  };
  const auto write_tile = [&](int64_t tile) {
    const std::array place = PlaceOf(tile);
    // A depthwise lane's newest tap is at its first multiplier.
    const int64_t taps = std::min(conv.y.kernel * conv.x.kernel - tile * build.depth, build.depth);
    for (int64_t row = 0; row < tile_rows; ++row) {
      write_row([&](const Column& column) {
        if (!depthwise) return column.At(place[1], place[0], place[2] * build.depth + row);
        return row < taps ? column.At(tile * build.depth + taps - 1 - row) : column.Nothing();
      });
    }
  };
  for (const LaneBlock& block : blocks) {
    columns.clear();
    for (int64_t lane = 0; lane < block.count; ++lane) {
      columns.emplace_back(*this, weights, block, lane);
    }
    for (int64_t part = 0; part < parts(); ++part) {
      write_row([](const Column& column) { return column.offset; });
      for (int i = 0; i < kParameterBytes; ++i) {
        write_row([&](const Column& one) { return static_cast<int8_t>(one.parameters >> 8 * i); });
      }
      for (int64_t tile = 0; tile < tiles; ++tile) write_tile(part * tiles + tile);
    }
  }
}

}  // namespace skiff::lite::fpga
