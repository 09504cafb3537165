// The inner loops of the cpu target. simd/ holds their one source, which is compiled once for each
// instruction set. The kernels, compiled once, cut the work into blocks and call them.
// No routine reads or writes past the elements that it is given.
#pragma once

#include <cstdint>

#include "lite/core/function.h"
#include "lite/core/window_axis.h"

namespace skiff::lite::cpu {

// Elementwise steps that run, in this order, while a result is still in registers.
struct Finish {
  const float* addend = nullptr;  // Laid out like the output.
  // Only in a Gemm: what negative results are multiplied by, one for each column.
  const float* slopes = nullptr;
  bool at_least = false, at_most = false, hard_swish = false, affine = false;
  float low = 0, high = 0, gate_scale = 0, gate_shift = 0, scale = 0, shift = 0;
};

// Weights rounded to float16, in panels. Each column is to be multiplied by its scale.
struct HalfColumns {
  static constexpr int64_t kRowUnit = 8, kTileColumns = 32;

  const uint16_t* weights;
  int64_t rows;  // Padded with zeros to a multiple of kRowUnit.
  const float* scales;
};

// out[row][column] = finish(bias[column] + the sum over segments and k < depth of
//                           a[row][segment.a + k] * b[segment.b + k][column]).
struct Gemm {
  struct Segment {
    int64_t a, b;
  };

  // Rows are pixels: `a_step` apart within a line of `line` of them, and lines `a_line_step` apart.
  const float* a = nullptr;
  int64_t a_step = 0;
  int64_t line = INT64_MAX, a_line_step = 0;
  int64_t row_begin = 0, row_end = 0;
  const Segment* segments = nullptr;
  int64_t segment_count = 1, depth = 0;
  const float* b = nullptr;  // Panels, of b_rows rows each.
  int64_t b_rows = 0;
  int64_t column_begin = 0, column_end = 0;
  const float* bias = nullptr;
  float* out = nullptr;
  int64_t out_step = 0;
  Finish finish = {};
  // The first row tiles also fetch weights that will be needed later: tile t fetches the cache line
  // ahead[t] floats past every fourth row of b.
  const int64_t* ahead = nullptr;
  int64_t ahead_count = 0;
  int64_t also_ahead = 0;      // On x86 each fetches a second line too, this much further...
  bool fetches_twice = false;  // ...and, where there are too few tiles, the same two rows later.
  // Whether the columns past the last whole tile may sum in another order. They must then be the
  // same however the product is cut up.
  bool may_pair = false;
  // What HalfRoutines::gemm reads instead of b. Its segments take all their rows in order, and its
  // columns begin at a panel's edge.
  const HalfColumns* halves = nullptr;
};

// A block of rows and channels of one image that a window slides over.
struct Sliding {
  const float* in;
  float* out;
  WindowAxis y, x;
  int64_t channels;
  int64_t row_begin, row_end, channel_begin, channel_end;
  int64_t held_rows;  // Depthwise only: `in` may be a ring, with row i at i % held_rows.
};

enum class Fold : uint8_t { kSum, kMax, kMin, kProduct };

// What Routines::map takes besides a program's own functions: runs of them, as one.
inline constexpr auto kGated = Function{128};  // sigmoid(a) * b
inline constexpr auto kGelu =
    Function{129};  // a * p * (the normal distribution's share below a * q)

// A strided matrix. A column step of 0 repeats each row's one element.
struct Rows {
  const float* data;
  int64_t step;
  int64_t column_step = 1;
};

// Some tiles of one image, for Winograd's F(4, 3) along each axis or along x alone.
struct WinogradTiles {
  static constexpr int kSide = 4, kInputSide = 6;

  struct Corner {
    int32_t y, x;
  };
  // A tile's pixel i is at corner * scale + offset + i * step.
  struct Axis {
    int64_t size, scale, offset, step;
    int first, end;  // The points that are used. An axis that is not transformed has only point 0.

    constexpr int64_t points() const { return end - first; }
  };

  Axis y, x;
  const Corner* corners;
  int64_t count;
  int64_t channels;  // Of the image.
  int64_t channel_begin, channel_end;
  // The transformed tiles, as [point][tile][channel]. An input has only the points that are used.
  float* points;
  int64_t point_step, tile_step;
  int64_t ahead;  // How many tiles ahead to fetch the image, if any.
};

// out = (in - centre) * factor * gain + shift, on a dense matrix. There is a centre and a factor
// for each row, or else for each column, and a gain and a shift for each column, unless they are
// null.
struct Standardizing {
  const float* in;
  float* out;
  int64_t rows, columns;
  bool by_rows;
  const float *centres, *factors, *gains, *shifts;
};

struct PictureRoutines;

struct Routines {
  int64_t lanes;
  int64_t tile_columns;  // The width of gemm's usual tile.

  void (*gemm)(const Gemm&);
  // Weights are panels of one row for each tap.
  void (*depthwise)(const Sliding&, const float* weights, const float* bias, const Finish&);
  void (*pool)(const Sliding&, bool max, bool count_pads);

  // `zeros` has one for each channel of the stretch.
  void (*winograd_input)(const WinogradTiles&, const float* image, const float* zeros);
  // Makes one row of the 6x6 points, as [point][k][kPanel] with points `point_step` apart, from
  // `depth` rows of a panel at each of 3x3 taps.
  void (*winograd_weights)(int row, const float* const* taps, int64_t depth, float* out,
                           int64_t point_step);
  void (*winograd_output)(const WinogradTiles&, const float* bias, const Finish&, float* image);

  // kCast copies, and is the only function that takes a column step other than 1.
  void (*map)(Function, float p, float q, const Rows& a, const Rows& b, float* out,
              int64_t out_step, int64_t rows, int64_t columns);
  // Folds each column, or each row, of a matrix and scales the results.
  void (*fold_columns)(Fold, const Rows& in, int64_t rows, int64_t columns, float scale,
                       float* out);
  void (*fold_rows)(Fold, const Rows& in, int64_t rows, int64_t columns, float scale, float* out);
  // The same for the squares of the distances from a centre for each row, or else for each column.
  void (*spread)(const float* in, int64_t rows, int64_t columns, bool by_rows, const float* centres,
                 float scale, float* out);
  void (*standardize)(const Standardizing&);
  // `count` neighbouring softmaxes over elements `step` apart, or, if step is 1, over `count` rows.
  void (*softmax)(const float* in, float* out, int64_t count, int64_t length, int64_t step,
                  bool log);

  // One step of an LSTM with the usual activations. The gates are in Recurrent's order.
  void (*lstm)(const float* gates, int64_t units, float* c, float* h);

  // out[column][row] = in[row][column].
  void (*transpose)(const Rows& in, float* out, int64_t out_step, int64_t rows, int64_t columns);
  // out[i] = in[low[i]] + weight[i] * (in[high[i]] - in[low[i]]), where each i stands for `width`
  // consecutive elements. A weight of 0 copies.
  void (*interpolate)(const float* in, const int32_t* low, const int32_t* high, const float* weight,
                      int64_t count, int64_t width, float* out);
  // Reads an image bilinearly at `count` points, each a row and a column. Outside is 0, or the
  // edge.
  void (*sample)(const float* image, int64_t height, int64_t width, int64_t channels, bool edge,
                 const float* points, int64_t count, float* out);
  // As host::NmsKernel describes.
  bool (*overlaps_any)(const float* box, const float* others, int64_t step, int64_t count,
                       float size_offset, float limit);

  const PictureRoutines* picture = nullptr;  // Null in a library tailored without them.
};

struct HalfRoutines {
  void (*gemm)(const Gemm&);
  void (*round_panel)(const float* panel, int64_t rows, uint16_t* halves, float* scales);
};

}  // namespace skiff::lite::cpu
