// The cpu target's inner loops on quantized bytes. As with routines.h, bytes/simd holds their one
// source. Every instruction set gives the same bits.
#pragma once

#include "lite/core/quantization.h"
#include "lite/kernels/cpu/routines.h"

namespace skiff::lite::cpu {

// As IntegerBinary, with the weights and zeros of a and b in that order.
struct ByteCombination {
  bool multiplies;
  float zeros[2], weights[2];
  float multiplier;
  ByteRange range;
};

// What ByteWeights has for each column.
struct ByteColumns {
  const int8_t* weights = nullptr;  // Panels, of `rows` rows each.
  int64_t rows = 0;
  const float* multipliers = nullptr;
  const int32_t* terms = nullptr;
  const int8_t* offsets = nullptr;  // Or null.
  const int32_t* starts = nullptr;  // What a product's sums start from, or null for zeros.
};

// As Gemm. Segments start at whole quads of b, and `a` is read in whole quads.
struct ByteGemm {
  const uint8_t* a = nullptr;
  int64_t a_step = 0;
  int64_t line = INT64_MAX, a_line_step = 0;
  int64_t row_begin = 0, row_end = 0;
  const Gemm::Segment* segments = nullptr;
  int64_t segment_count = 1, depth = 0;
  int64_t column_begin = 0, column_end = 0;
  ByteColumns b = {};
  int64_t out_step = 0;

  // Either bytes, to which a second tensor of the same layout may then be added...
  uint8_t* out = nullptr;
  ByteRange range = {};
  const uint8_t* residual = nullptr;
  ByteCombination sum = {};

  // ...or floats. With row_grids, as DynamicMatMul, plus the addend if it has data, and then
  // finished.
  float* floats = nullptr;
  const Quantization* row_grids = nullptr;
  Rows addend = {};
  Finish finish = {};
};

// Rows of a depthwise convolution. The input is already padded, and may be read 15 bytes too far.
struct ByteDepthwise {
  const uint8_t* in;
  uint8_t* out;
  float* floats;    // Instead of `out`, if it is not null.
  WindowAxis y, x;  // Only x.out, the kernels, strides and dilations count.
  int64_t line, channels, rows, channel_begin, channel_end;
  // The rows of the weights go down each column of taps, in whole quads. The offsets are laid out
  // like the weights.
  ByteColumns taps;
  ByteRange range;
};

// The pixels that one output pixel of a pool or a resize is made of.
struct BytePatch {
  const uint8_t* in;
  int64_t rows, row_step, columns, column_step, channels;
  const int32_t* weights = nullptr;  // One for each pixel, or null for ones.
  int32_t start = 0;
  float multiplier = 1;
  ByteRange range = {};
};

// As Rows.
struct ByteRows {
  const uint8_t* data;
  int64_t step;
  int64_t column_step = 1;
};

struct ByteProduct {
  int64_t tile_columns;
  int64_t speedup;  // How many of its multiply-adds take the time of one in float32.
  void (*gemm)(const ByteGemm&);
  // Null, unless gemm makes the levels signed. Then this raises each column's start by what that
  // takes off its sum. `starts` has whole panels.
  void (*unflip)(const ByteColumns&, int64_t columns, int32_t* starts);
};

// A product by small matrices takes its weights in squares, as [N / 8][K / 8][8 columns][8 rows].
// Its segments are whole squares deep, and its columns begin at a square's edge.
inline constexpr int64_t kMatrixSide = 8;

using ByteDepthwiseRoutine = void(const ByteDepthwise&);

// The routines that multiply no bytes, and so gain nothing from a dot product.
struct ByteRoutines {
  void (*average)(const BytePatch&, uint8_t* out);
  void (*maximum)(const BytePatch&, uint8_t* out);
  void (*combine)(const ByteCombination&, const ByteRows& a, const ByteRows& b, uint8_t* out,
                  int64_t out_step, int64_t rows, int64_t columns);
  void (*look_up)(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count);
  void (*quantize)(const Quantization&, const float* in, uint8_t* out, int64_t count);
  void (*dequantize)(const Quantization&, const uint8_t* in, float* out, int64_t count);
  // As Extremes has them.
  void (*extremes)(const float* in, int64_t count, float& low, float& high);
  void (*copy)(const ByteRows& in, uint8_t* out, int64_t out_step, int64_t out_column_step,
               int64_t rows, int64_t columns);
};

}  // namespace skiff::lite::cpu
