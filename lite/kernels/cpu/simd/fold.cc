// Pooling, reductions, normalization and softmax.
#include <cfloat>

#include "lite/kernels/cpu/simd/math.h"

namespace skiff::lite::cpu::SKIFF_ISA {
namespace {

// Calls body(identity, combine) with the fold's operation as a function of its own type.
template <typename Body>
HWY_INLINE void WithFold(Fold fold, const Body& body) {
  switch (fold) {
    case Fold::kSum: return body(0.0f, [](V a, V b) SKIFF_INLINE { return a + b; });
    case Fold::kProduct: return body(1.0f, [](V a, V b) SKIFF_INLINE { return a * b; });
    case Fold::kMax:
      return body(-INFINITY, [](V a, V b) SKIFF_INLINE { return KeepNaN(b, AtLeast(a, b)); });
    case Fold::kMin:
      return body(INFINITY, [](V a, V b) SKIFF_INLINE { return KeepNaN(b, AtMost(a, b)); });
  }
}

// Folds a window of pixels, channel by channel.
struct Patch {
  const float* first;
  int64_t rows, row_step, columns, column_step;

  template <typename Combine>
  HWY_INLINE void Fold(int64_t begin, int64_t end, float identity, const Combine& combine,
                       float scale, float* out) const {
    const auto vectors = [&]<int Count>(std::integral_constant<int, Count>, int64_t channel,
                                        auto lanes) SKIFF_INLINE {
      V totals[Count];
      Unroll<Count>([&](auto v) SKIFF_INLINE { totals[v] = Splat(identity); });
      for (int64_t y = 0; y < rows; ++y) {
        const float* at = first + y * row_step + channel;
        for (int64_t x = 0; x < columns; ++x, at += column_step) {
          Unroll<Count>([&](auto v) SKIFF_INLINE {
            totals[v] = combine(totals[v], lanes.Load(at + v * kLanes));
          });
        }
      }
      Unroll<Count>([&](auto v) SKIFF_INLINE {
        lanes.Store(totals[v] * Splat(scale), out + channel + v * kLanes);
      });
    };
    for (; begin + 4 * kLanes <= end; begin += 4 * kLanes) {
      vectors(std::integral_constant<int, 4>(), begin, Whole());
    }
    for (; begin + 2 * kLanes <= end; begin += 2 * kLanes) {
      vectors(std::integral_constant<int, 2>(), begin, Whole());
    }
    ForVectors(begin, end, [&](int64_t channel, auto lanes) SKIFF_INLINE {
      vectors(std::integral_constant<int, 1>(), channel, lanes);
    });
  }
};

template <typename Combine>
HWY_INLINE V FoldLanes(V v, const Combine& combine) {
  const hn::RebindToSigned<Tag> integers;
  for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    const auto partners = hn::Xor(hn::Iota(integers, 0), hn::Set(integers, distance));
    v = combine(v, hn::TableLookupLanes(v, hn::IndicesFromVec(kTag, partners)));
  }
  return v;
}

// Of `count` rows that are `step` apart. `each(body)` visits a row's elements, and
// `across(total, combine)` joins what the lanes found. Each pass takes all the rows, so that it
// waits for none of them.
template <int MostRows, typename Each, typename Across>
HWY_INLINE void Softmax(const float* in, float* out, int64_t count, int64_t step, bool log,
                        const Each& each, const Across& across) {
  V found[MostRows];
  for (int64_t r = 0; r < count; ++r) {
    V largest = Splat(-INFINITY);
    each([&](int64_t i, auto lanes) SKIFF_INLINE {
      largest = hn::Max(largest, lanes.Or(lanes.Load(in + r * step + i), largest));
    });
    found[r] = across(largest, [](V a, V b) { return hn::Max(a, b); });
  }
  // Backwards: a row's masked store would hold up a load of the next, which it overlaps.
  for (int64_t r = count; r-- > 0;) {
    const V largest = found[r];
    V sum = Splat(0);
    each([&](int64_t i, auto lanes) SKIFF_INLINE {
      const V shifted = lanes.Load(in + r * step + i) - largest, power = BoundedExp(shifted);
      sum += lanes.Or(power, Splat(0));
      lanes.Store(log ? shifted : power, out + r * step + i);
    });
    found[r] = across(sum, [](V a, V b) { return a + b; });
  }
  for (int64_t r = count; r-- > 0;) {
    const V scale = log ? Splat(1) : Splat(1) / found[r],
            shift = log ? hn::Neg(Log(found[r])) : Splat(0);
    each([&](int64_t i, auto lanes) SKIFF_INLINE {
      float* at = out + r * step + i;
      lanes.Store(hn::MulAdd(lanes.Load(at), scale, shift), at);
    });
  }
}

}  // namespace

void RunPool(const Sliding& block, bool max, bool count_pads) {
  const WindowAxis ys = block.y, xs = block.x;
  const int64_t channels = block.channels;
  for (int64_t y = block.row_begin; y < block.row_end; ++y) {
    const int64_t top = ys.TapsBefore(y, 0), rows = ys.TapsBefore(y, ys.in) - top;
    for (int64_t x = 0; x < xs.out; ++x) {
      const int64_t left = xs.TapsBefore(x, 0), columns = xs.TapsBefore(x, xs.in) - left;
      const Patch patch{block.in + (ys.Source(y, top) * xs.in + xs.Source(x, left)) * channels,
                        rows, ys.dilation * xs.in * channels, columns, xs.dilation * channels};
      float* out = block.out + (y * xs.out + x) * channels;
      if (max) {
        patch.Fold(
            block.channel_begin, block.channel_end, -FLT_MAX,
            [](V a, V b) { return hn::Max(b, a); }, 1, out);
        continue;
      }
      const int64_t count =
          count_pads ? ys.TapsBefore(y, ys.in + ys.pad_end) * xs.TapsBefore(x, xs.in + xs.pad_end)
                     : rows * columns;
      patch.Fold(
          block.channel_begin, block.channel_end, 0, [](V a, V b) { return a + b; },
          1 / static_cast<float>(std::max<int64_t>(count, 1)), out);
    }
  }
}

void FoldColumns(Fold fold, const Rows& in, int64_t rows, int64_t columns, float scale,
                 float* out) {
  WithFold(fold, [&](float identity, const auto& combine) SKIFF_INLINE {
    Patch{in.data, 1, 0, rows, in.step}.Fold(0, columns, identity, combine, scale, out);
  });
}

void FoldRows(Fold fold, const Rows& in, int64_t rows, int64_t columns, float scale, float* out) {
  WithFold(fold, [&](float identity, const auto& combine) SKIFF_INLINE {
    for (int64_t row = 0; row < rows; ++row) {
      const float* x = in.data + row * in.step;
      V totals[4] = {Splat(identity), Splat(identity), Splat(identity), Splat(identity)};
      int64_t i = 0;
      for (; i + 4 * kLanes <= columns; i += 4 * kLanes) {
        Unroll<4>([&](auto v) SKIFF_INLINE {
          totals[v] = combine(totals[v], Whole::Load(x + i + v * kLanes));
        });
      }
      V total = combine(combine(totals[0], totals[1]), combine(totals[2], totals[3]));
      ForVectors(i, columns, [&](int64_t j, auto lanes) SKIFF_INLINE {
        total = combine(total, lanes.Or(lanes.Load(x + j), Splat(identity)));
      });
      out[row] = hn::GetLane(FoldLanes(total, combine)) * scale;
    }
  });
}

void Spread(const float* in, int64_t rows, int64_t columns, bool by_rows, const float* centres,
            float scale, float* out) {
  // Two sums, so that neither waits for the other.
  const auto sum_squares = [](const float* at, int64_t count, int64_t step, V centre, auto lanes)
                               SKIFF_INLINE {
                                 V sums[2] = {Splat(0), Splat(0)};
                                 const auto add = [&](int i) SKIFF_INLINE {
                                   const V distance = lanes.Load(at + i * step) - centre;
                                   sums[i] = hn::MulAdd(distance, distance, sums[i]);
                                 };
                                 for (; count >= 2; count -= 2, at += 2 * step) Unroll<2>(add);
                                 if (count > 0) add(0);
                                 return sums[0] + sums[1];
                               };
  if (!by_rows) {
    return ForVectors(0, columns, [&](int64_t i, auto lanes) SKIFF_INLINE {
      lanes.Store(sum_squares(in + i, rows, columns, lanes.Load(centres + i), lanes) * Splat(scale),
                  out + i);
    });
  }
  for (int64_t row = 0; row < rows; ++row, in += columns) {
    const V centre = Splat(centres[row]);
    V sum = sum_squares(in, columns / kLanes, kLanes, centre, Whole());
    if (const int64_t rest = columns % kLanes; rest > 0) {
      const Part last(rest);
      sum += sum_squares(in + columns - rest, 1, 0, last.Or(centre, Splat(0)), last);
    }
    out[row] = hn::GetLane(FoldLanes(sum, [](V a, V b) { return a + b; })) * scale;
  }
}

void Standardize(const Standardizing& given) {
  const Standardizing block = given;
  for (int64_t row = 0, first = 0; row < block.rows; ++row, first += block.columns) {
    const int64_t own = block.by_rows ? row : 0;
    const V centre = Splat(block.centres[own]), factor = Splat(block.factors[own]);
    ForVectors(0, block.columns, [&](int64_t i, auto lanes) SKIFF_INLINE {
      V x = lanes.Load(block.in + first + i);
      x = block.by_rows ? (x - centre) * factor
                        : (x - lanes.Load(block.centres + i)) * lanes.Load(block.factors + i);
      if (block.gains != nullptr) x *= lanes.Load(block.gains + i);
      if (block.shifts != nullptr) x += lanes.Load(block.shifts + i);
      lanes.Store(x, block.out + first + i);
    });
  }
}

void RunSoftmax(const float* in, float* out, int64_t count, int64_t length, int64_t step,
                bool log) {
  if (step == 1) {
    constexpr int kMostRows = 16;
    const int64_t rows = std::clamp<int64_t>(2048 / length, 1, kMostRows);
    for (int64_t row = 0; row < count; row += rows) {
      Softmax<kMostRows>(
          in + row * length, out + row * length, std::min(rows, count - row), length, log,
          [&](const auto& body) SKIFF_INLINE { ForVectorsInOneLoop(0, length, body); },
          [](V total, const auto& combine) SKIFF_INLINE { return FoldLanes(total, combine); });
    }
    return;
  }
  ForVectorsInOneLoop(0, count, [&](int64_t first, auto lanes) SKIFF_INLINE {
    Softmax<1>(
        in + first, out + first, 1, 0, log,
        [&](const auto& body) SKIFF_INLINE {
          for (int64_t i = 0; i < length; ++i) body(i * step, lanes);
        },
        [](V total, const auto&) SKIFF_INLINE { return total; });
  });
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
