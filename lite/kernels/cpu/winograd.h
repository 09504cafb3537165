// Dense convolution by Winograd's F(4, 3), along both axes or along x alone.
//
// A kernel of any size, stride or dilation is cut into pieces of up to three evenly spaced taps.
// Four outputs take six products with such a piece, five if it has two taps, and four if it has
// one. The pieces' products are summed before the one transform back.
//
// The weights are transformed as they are used, a cache-sized piece at a time. Keeping them
// transformed would take four times their memory and delay the start, and reading that much from
// main memory costs more than the arithmetic.
#pragma once

#include "lite/kernels/cpu/conv_shape.h"

namespace skiff::lite::cpu {

class Winograd {
 public:
  // Says whether the method pays. That depends on the shape alone, so that results do not change
  // with the number of threads. It never does for a picture's three channels.
  bool Choose(const ConvShape& shape);
  // Gives the scratch bytes for each thread.
  int64_t Plan(const Call& call);
  void Run(const Call& call, const Epilogue& epilogue) const;

 private:
  // Some taps along one axis.
  struct Piece {
    int64_t taps[3];  // -1 for a zero.
    WinogradTiles::Axis input;
  };

  struct Axis {
    WindowAxis window;
    int64_t side = 1;       // Of a tile, in outputs.
    int64_t per_phase = 0;  // A tile's outputs are a dilation apart, so tiles interleave.
    int64_t tiles = 0, points = 0;
    std::vector<Piece> pieces;  // The first has every point that any has.

    void Cut(const WindowAxis& axis, bool transformed);
    int64_t Corner(int64_t tile) const {
      return tile / per_phase + tile % per_phase * side * Output().step;
    }
    WinogradTiles::Axis Output() const;
  };

  // Where things lie in a thread's scratch, in floats.
  struct Scratch {
    int64_t input_step, product_step, weight_step;  // Between points.
    int64_t products, weights, zeros, size;         // The inputs come first.
  };

  int64_t Cost() const;
  void RunBlock(const Call& call, const Epilogue& epilogue, int64_t task, float* scratch) const;
  void Multiply(const Call& call, int64_t tiles, Range columns, float* scratch) const;

  ConvShape shape_;
  Axis y_, x_;
  Scratch at_{};
  int64_t tile_parts_ = 1, column_parts_ = 1;
  int64_t width_ = 0;  // The most output channels in one pass.
  int64_t depth_ = 0;  // The most input channels in one pass.
};

}  // namespace skiff::lite::cpu
