#include "lite/kernels/cpu/winograd.h"

namespace skiff::lite::cpu {
namespace {

constexpr int kSide = WinogradTiles::kSide, kInputSide = WinogradTiles::kInputSide;
constexpr int64_t kMostTiles = 128;  // In a block.

// An odd number of cache lines, so that the points do not all fall in one cache set.
int64_t Staggered(int64_t floats) { return (DivideUp(floats, kPanel) | 1) * kPanel; }

}  // namespace

void Winograd::Axis::Cut(const WindowAxis& axis, bool transformed) {
  window = axis;
  side = transformed ? kSide : 1;
  const int64_t phases = transformed ? std::min(axis.dilation, axis.out) : 1;
  per_phase = DivideUp(DivideUp(axis.out, phases), side);
  tiles = phases * per_phase;
  points = 0;
  pieces.clear();
  const int64_t gap = transformed ? axis.stride : axis.kernel;
  for (int64_t phase = 0; phase < std::min(gap, axis.kernel); ++phase) {
    for (int64_t tap = phase; tap < axis.kernel; tap += 3 * gap) {
      const int count = static_cast<int>(std::min<int64_t>(DivideUp(axis.kernel - tap, gap), 3));
      // The first point is the first tap's alone, and the last the last's: a lone tap needs
      // neither.
      const int first = transformed && count == 1 ? 1 : 0;
      Piece piece{{-1, -1, -1},
                  {axis.in, axis.stride, axis.Source(0, tap - first * gap), gap * axis.dilation,
                   first, transformed ? first + count + kSide - 1 : 1}};
      for (int i = 0; i < count; ++i) piece.taps[first + i] = tap + i * gap;
      points += piece.input.end - first;
      pieces.push_back(piece);
    }
  }
}

WinogradTiles::Axis Winograd::Axis::Output() const {
  return {window.out, 1, 0, side > 1 ? window.dilation : 1, 0, side > 1 ? kInputSide : 1};
}

// In multiply-adds; the transforms' figures are measured.
int64_t Winograd::Cost() const {
  const int64_t tiles = y_.tiles * x_.tiles, points = y_.points * x_.points;
  const int64_t in = shape_.channels, out = RoundUp(shape_.outputs, 8);
  const int64_t all = y_.side > 1 ? 36 : 6, pieces = std::ssize(y_.pieces) * std::ssize(x_.pieces);
  const int64_t per_tile = points * (in + 3) * out +
                           4 * (points + all * pieces) * RoundUp(in, kPanel) +
                           8 * all * RoundUp(out, kPanel);
  return tiles * per_tile +
         DivideUp(tiles, 48) * y_.points * x_.points * (all > 6 ? 7 : 5) * in * out;
}

bool Winograd::Choose(const ConvShape& shape) {
  shape_ = shape;
  if (shape.x.in == 1 && shape.x.out == 1 && shape.x.kernel == 1) std::swap(shape_.y, shape_.x);
  const WindowAxis &y = shape_.y, &x = shape_.x;
  const auto fits = [](const WindowAxis& axis) { return axis.stride == 1 || axis.dilation == 1; };
  if (shape.groups > 1 || shape.channels < 4 || !fits(x) ||
      (x.kernel <= x.stride && y.kernel <= y.stride)) {
    return false;
  }
  x_.Cut(x, true);
  y_.Cut(y, false);
  const int64_t flat = Cost();
  if (fits(y)) y_.Cut(y, true);
  if (flat < Cost()) y_.Cut(y, false);
  return Cost() < y.out * x.out * shape.weight_rows() * RoundUp(shape.outputs, 8) * 19 / 20;
}

int64_t Winograd::Plan(const Call& call) {
  const Routines& routines = RoutinesOf(call);
  const int64_t shares = call.pool.shares(), tiles = y_.tiles * x_.tiles,
                points = y_.points * x_.points,
                column_units = DivideUp(shape_.outputs, routines.tile_columns);
  // Fewer tiles in a block stay in cache; more of them share each transform of the weights.
  const int64_t most_tiles =
      std::clamp<int64_t>(4 * CachesOf(call).second_floats / (points * shape_.channels), 52,
                          y_.side > 1 ? 72 : kMostTiles);
  tile_parts_ = DivideUp(tiles, most_tiles);
  column_parts_ = 1;
  if (shape_.images * tile_parts_ % shares != 0) {
    if (tiles >= 20 * shares || column_units < shares) {
      tile_parts_ = std::min(tiles, RoundUp(tile_parts_, shares));
    } else {
      column_parts_ = shares;
    }
  }

  const int64_t spare = shape_.outputs % routines.tile_columns;
  width_ = std::min(
      RoundUp(shape_.outputs, routines.lanes),
      routines.tile_columns + (spare <= routines.lanes ? RoundUp(spare, routines.lanes) : 0));
  // One row of points' weights fits the first-level cache, or on wide cores the second.
  const int64_t passes = DivideUp(shape_.channels, routines.tile_columns > kPanel ? 256 : 64);
  depth_ = RoundUp(DivideUp(shape_.channels, passes), routines.lanes);
  const int64_t block = DivideUp(tiles, tile_parts_);
  at_.input_step = Staggered(block * depth_);
  at_.product_step = Staggered(block * width_);
  at_.weight_step = Staggered(depth_ * RoundUp(width_, kPanel));
  at_.products = DivideUp(shape_.channels, depth_) * points * at_.input_step;
  at_.weights = at_.products + y_.Output().end * kInputSide * at_.product_step;
  at_.zeros = at_.weights + kInputSide * at_.weight_step;
  at_.size = at_.zeros + depth_ * kPanel;
  return at_.size * SizeOf(DataType::kFloat32);
}

void Winograd::Run(const Call& call, const Epilogue& epilogue) const {
  call.pool.Run(shape_.images * tile_parts_ * column_parts_, [&](int64_t task, int thread) {
    RunBlock(call, epilogue, task, call.scratch(thread));
  });
}

void Winograd::RunBlock(const Call& call, const Epilogue& epilogue, int64_t task,
                        float* scratch) const {
  const Routines& routines = RoutinesOf(call);
  const int64_t image = task / column_parts_ / tile_parts_, all = y_.tiles * x_.tiles;
  const int64_t first_pixel = image * shape_.y.out * shape_.x.out;
  const Range tiles = Share(all, tile_parts_, task / column_parts_ % tile_parts_);
  const Range columns =
      Share(shape_.outputs, column_parts_, task % column_parts_, routines.tile_columns);
  const WinogradTiles::Axis y = y_.Output(), x = x_.Output();
  const int64_t count = tiles.size();
  WinogradTiles::Corner corners[kMostTiles];
  // Calls visit(i, run, top, left) on the runs of tiles that lie side by side.
  const auto for_runs = [&](const auto& visit) {
    for (int64_t i = 0, run = 0; i < count; i += run) {
      const int64_t across = (tiles.begin + i) % x_.tiles;
      run = std::min(count - i, x_.per_phase - across % x_.per_phase);
      visit(i, run, y_.Corner((tiles.begin + i) / x_.tiles), x_.Corner(across));
    }
  };
  for_runs([&](int64_t first, int64_t run, int64_t top, int64_t left) {
    for (int64_t i = 0; i < run; ++i) {
      corners[first + i] = {static_cast<int32_t>(top),
                            static_cast<int32_t>(left + i * kSide * x.step)};
    }
  });
  const auto ahead = [&](int64_t floats) {
    return floats > 4 * CachesOf(call).second_floats ? 3 : 0;
  };

  std::fill(scratch + at_.zeros, scratch + at_.size, 0.0f);
  const WinogradTiles::Axis &down = y_.pieces[0].input, &across = x_.pieces[0].input;
  for (int point = 0; point < y_.Output().end * kInputSide; ++point) {
    const int row = point / kInputSide, column = point % kInputSide;
    if (row >= down.first && row < down.end && column >= across.first && column < across.end) {
      continue;
    }
    std::fill_n(scratch + at_.products + point * at_.product_step, at_.product_step, 0.0f);
  }
  float* points = scratch;
  for (const auto& [_, rows] : y_.pieces) {
    for (const Piece& piece : x_.pieces) {
      for (int64_t channel = 0; channel < shape_.channels; channel += depth_) {
        routines.winograd_input(
            {rows, piece.input, corners, count, shape_.channels, channel,
             std::min(channel + depth_, shape_.channels), points, at_.input_step, depth_,
             points == scratch || channel > 0 ? ahead(call.in()[0].count()) : 0},
            shape_.Image(call, image), scratch + at_.zeros);
        points += rows.points() * piece.input.points() * at_.input_step;
      }
    }
  }
  const int64_t offset = first_pixel * shape_.outputs;
  for (Range pass{columns.begin, columns.begin}; (pass.begin = pass.end) < columns.end;) {
    pass.end =
        columns.end - pass.begin <= width_ ? columns.end : pass.begin + routines.tile_columns;
    Multiply(call, count, pass, scratch);
    routines.winograd_output(
        {y, x, corners, count, shape_.outputs, pass.begin, pass.end, scratch + at_.products,
         at_.product_step, width_, ahead(call.out().count())},
        BiasOf(call), epilogue.FinishAt(call, offset), call.out().as() + offset);
  }

  if (!epilogue.has_rest()) return;
  for_runs([&](int64_t, int64_t run, int64_t top, int64_t left) {
    const int64_t pixels = std::min(run * kSide, DivideUp(x.size - left, x.step));
    for (int64_t row = top; row < std::min(top + y_.side * y.step, y.size) && pixels > 0;
         row += y.step) {
      epilogue.RunRest(call, {call.out().as(), first_pixel + row * x.size + left, pixels,
                              columns.begin, columns.end, x.step});
    }
  });
}

void Winograd::Multiply(const Call& call, int64_t tiles, Range columns, float* scratch) const {
  const Routines& routines = RoutinesOf(call);
  const Gemm::Segment whole{0, 0};
  const int64_t rows = shape_.weight_rows(), spare = shape_.outputs % routines.tile_columns;
  int64_t ahead[4];
  // Whole vectors or halves, since the weights' panels are padded with zeros.
  Gemm gemm{.a = scratch,
            .a_step = depth_,
            .row_end = tiles,
            .segments = &whole,
            .b_rows = depth_,
            .column_end = RoundUp(columns.size(), std::min<int64_t>(routines.lanes, 8)),
            .out_step = width_,
            .ahead = ahead,
            .also_ahead = routines.tile_columns > kPanel ? kPanel * rows : 0,
            .may_pair = shape_.outputs <= kPanel || (spare + 7) / 8 != 2};
  const float* const weights = call.in()[1].as() + columns.begin * rows;
  for (const Piece& y : y_.pieces) {
    for (const Piece& x : x_.pieces) {
      const bool first_piece = &y == y_.pieces.data() && &x == x_.pieces.data();
      for (int64_t channel = 0; channel < shape_.channels; channel += depth_) {
        gemm.depth = std::min(depth_, shape_.channels - channel);
        const float* taps[9];
        for (int i = 0; i < 9; ++i) {
          const int64_t ky = y.taps[i / 3], kx = x.taps[i % 3];
          taps[i] =
              std::min(ky, kx) < 0
                  ? nullptr
                  : weights + ((ky * shape_.x.kernel + kx) * shape_.channels + channel) * kPanel;
        }
        // Meanwhile the same taps' next channels arrive, or their first in the next pass.
        const int64_t further = channel + depth_ < shape_.channels
                                    ? depth_ * kPanel
                                    : RoundUp(columns.size(), kPanel) * rows - channel * kPanel;
        const float* next[9];
        int tap_count = 0, share = 0;
        for (const float* tap : taps) {
          if (tap != nullptr) next[tap_count++] = tap + further;
        }
        gemm.ahead_count = DivideUp(4 * tap_count, y.input.points() * x.input.points());
        for (int row = y.input.first; row < y.input.end; ++row) {
          for (int64_t column = 0; column < columns.size(); column += kPanel) {
            const float* panels[9];
            for (int i = 0; i < 9; ++i) {
              panels[i] = taps[i] != nullptr ? taps[i] + column * rows : scratch + at_.zeros;
            }
            routines.winograd_weights(row, panels, gemm.depth,
                                      scratch + at_.weights + column * depth_, at_.weight_step);
          }
          for (int point = x.input.first; point < x.input.end; ++point) {
            gemm.b = scratch + at_.weights + point * at_.weight_step;
            gemm.out = scratch + at_.products + (row * kInputSide + point) * at_.product_step;
            gemm.finish.addend = channel > 0 || !first_piece ? gemm.out : nullptr;
            for (int i = 0; i < gemm.ahead_count; ++i, ++share) {
              ahead[i] = share < 4 * tap_count ? next[share / 4] + share % 4 * kPanel - gemm.b : 0;
            }
            routines.gemm(gemm);
            gemm.a += at_.input_step;
          }
        }
      }
    }
  }
}

}  // namespace skiff::lite::cpu
