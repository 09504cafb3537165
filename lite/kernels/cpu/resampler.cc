#include "lite/kernels/cpu/resampler.h"

#include <cstring>
#include <span>

namespace skiff::lite::cpu {
namespace {

// On its side, this many rows are gathered before they are written: whole vectors and cache lines.
constexpr int kStripRows = 32;

}  // namespace

// For each result along an axis, its first sample, and the weights of `count` from there.
struct Resampler::Taps {
  int count, most;  // `most` depends only on the scale.
  int32_t* firsts;
  int16_t* weights;
};

// The work on one plane.
struct Resampler::Pass {
  PicturePlane plane;
  Taps x, y;
  int blocks;
  int32_t* offsets;  // Of each block in a row. Bytes that no tap reads get no block.
  int32_t* places;   // In the band, by channel, result and tap.
  int16_t* band;
};

void* Resampler::TakeBytes(int64_t bytes) {
  return buffers_[taken_++].AtLeast(bytes, true);  // Spare lanes are computed too.
}

// Where a column lies among transposed blocks.
int Resampler::ColumnPlace(int column) const {
  const int lane = column & (routines_.lanes - 1);
  return (column - lane) * kBandRows + (lane & (kBandRows - 1)) * routines_.lanes +
         (lane & -kBandRows);
}

// Each result is the mean of a box over the pixels. A box as wide as one pixel is bilinear.
Resampler::Taps Resampler::Weigh(const PictureAxis& axis, bool area, bool halved, int size) {
  constexpr double kSliver = 1e-6;
  const double box = area ? std::max(axis.scale, 1.0) : 1, unit = halved ? 0.5 : 1;
  const auto edge = [&](int i) {
    const double wanted = axis.start + (i + 0.5) * axis.scale - box / 2;
    return std::max<double>(std::min(wanted, axis.end - box), axis.begin) * unit;
  };
  const int most = static_cast<int>(box) + 2;
  Taps taps{1, most, Take<int32_t>(axis.count), Take<int16_t>(int64_t{axis.count} * most)};
  for (int i = 0; i < axis.count; ++i) {
    const double low = edge(i);
    taps.firsts[i] = static_cast<int>(low + kSliver);
    const int last = static_cast<int>(low + box * unit - kSliver);
    taps.count = std::max(taps.count, last + 1 - taps.firsts[i]);
  }
  const double per_sample = kWholeWeight / (box * unit);
  int16_t* weight = taps.weights;
  for (int i = 0; i < axis.count; ++i) {
    taps.firsts[i] = std::min(taps.firsts[i], size - taps.count);
    const double before = taps.firsts[i] - edge(i);
    // It is the running sum that is rounded, so that the weights make exactly one.
    for (int tap = 1, given = 0; tap <= taps.count; ++tap) {
      const double sum = std::clamp<double>((before + tap) * per_sample, kWholeWeight, 0);
      const int rounded = static_cast<int>(sum - 0.5);
      *weight++ = static_cast<int16_t>(rounded - std::exchange(given, rounded));
    }
  }
  return taps;
}

void Resampler::Plan(const Resampling& job, Pass& pass) {
  PicturePlane& plane = pass.plane;
  const int lanes = routines_.lanes, row_bytes = plane.row_bytes();
  auto* widened = Take<uint8_t>(row_bytes < lanes ? plane.height * lanes : 0);
  if (row_bytes < lanes) {
    for (int y = 0; y < plane.height; ++y) {
      std::memcpy(widened + y * lanes, plane.data + y * plane.stride, row_bytes);
    }
    plane.data = widened;
    plane.stride = lanes;
  }
  pass.x = Weigh(job.x, job.area, plane.halved, plane.width);
  pass.y = Weigh(job.y, job.area, plane.halved, plane.height);

  const int count = job.x.count, taps = pass.x.count, most_blocks = row_bytes / lanes + 1;
  int32_t* offsets = pass.offsets = Take<int32_t>(most_blocks);
  int32_t* places = pass.places = Take<int32_t>(int64_t{plane.channels} * count * pass.x.most);
  pass.band = Take<int16_t>(most_blocks * lanes * kBandRows);
  int blocks = 0;
  for (int i = 0, first_block = 0; i < count; ++i) {
    for (int tap = 0, block = first_block; tap < taps; ++tap) {
      for (int c = 0; c < plane.channels; ++c) {
        const int byte = (pass.x.firsts[i] + tap) * plane.step + c;
        while (block < blocks && byte >= offsets[block] + lanes) ++block;
        // The last block steps back, so as to end with the row.
        if (block == blocks) offsets[blocks++] = std::max(std::min(byte, row_bytes - lanes), 0);
        if (tap + c == 0) first_block = block;
        places[(c * count + i) * taps + tap] = ColumnPlace(block * lanes + byte - offsets[block]);
      }
    }
  }
  pass.blocks = blocks;
}

void Resampler::Pad(const Resampling& job, uint8_t* tensor) {
  auto* grey = Take<int16_t>(routines_.lanes);
  std::fill_n(grey, routines_.lanes, static_cast<int16_t>(job.padding * kLevel));
  const int16_t* const channels[] = {grey, grey, grey};
  PixelForm form = job.form;
  form.mixes = false;
  const int width = (job.transposed ? job.y : job.x).count;
  const int height = (job.transposed ? job.x : job.y).count;
  // The bars are whatever lies between one row of the picture and the next.
  for (int row = 0, begin = 0; row <= height; ++row) {
    const int end = row < height ? (job.top + row) * job.width + job.left : job.height * job.width;
    if (begin < end) routines_.finish(channels, 0, end - begin, form, tensor + begin * form.pixel);
    begin = end + width;
  }
}

void Resampler::Run(const Resampling& job, uint8_t* tensor) {
  taken_ = 0;
  Pad(job, tensor);
  const int lanes = routines_.lanes, columns = job.x.count, rows = job.y.count;
  const int strip_rows = job.transposed ? kStripRows : kBandRows;
  const int strip_blocks = static_cast<int>(DivideUp(columns, lanes));
  const int strip_size = strip_blocks * lanes * strip_rows;
  auto* strips = Take<int16_t>(3 * strip_size);  // One for each channel.
  auto* places = Take<int32_t>(columns);
  for (int i = 0; i < columns; ++i) {
    const int column = job.x.reversed ? columns - 1 - i : i;
    places[i] = job.transposed ? column * kStripRows : ColumnPlace(column);
  }
  Pass passes[3];
  int pass_count = 0;
  for (; pass_count < 3 && job.planes[pass_count].channels > 0; ++pass_count) {
    passes[pass_count].plane = job.planes[pass_count];
    Plan(job, passes[pass_count]);
  }

  for (int top = 0; top < rows; top += kBandRows) {
    const int bottom = std::min(top + kBandRows, rows), strip_top = top & -strip_rows;
    int16_t* strip = strips + (top - strip_top);
    for (const Pass& pass : std::span(passes, pass_count)) {
      for (int row = top; row < bottom; ++row) {
        const int i = job.y.reversed ? rows - 1 - row : row;
        routines_.blend_rows(pass.plane.data + pass.y.firsts[i] * pass.plane.stride,
                             pass.plane.stride, pass.y.weights + i * pass.y.count, pass.y.count,
                             pass.offsets, pass.blocks, pass.band + (row - top) * lanes);
      }
      routines_.transpose(pass.band, pass.blocks);
      for (int c = 0; c < pass.plane.channels; ++c, strip += strip_size) {
        routines_.blend_columns(pass.band, pass.places + c * columns * pass.x.count, pass.x.weights,
                                pass.x.count, places, columns, strip);
        if (!job.transposed) routines_.transpose(strip, strip_blocks);
      }
    }
    if (bottom < std::min(strip_top + strip_rows, rows)) continue;

    const int corner = job.transposed ? strip_top : strip_top * job.width;
    uint8_t* out = tensor + (job.top * job.width + job.left + corner) * job.form.pixel;
    for (int line = 0; line < (job.transposed ? columns : bottom - top); ++line) {
      const int16_t* first = strips + line * (job.transposed ? kStripRows : lanes);
      const int16_t* const channels[] = {first + job.order[0] * strip_size,
                                         first + job.order[1] * strip_size,
                                         first + job.order[2] * strip_size};
      routines_.finish(channels, job.transposed ? lanes : kBandRows * lanes,
                       job.transposed ? bottom - strip_top : columns, job.form,
                       out + line * job.width * job.form.pixel);
    }
  }
}

}  // namespace skiff::lite::cpu
