// One instruction of an elementwise program over a block.
#include "lite/core/tailoring.h"
#include "lite/kernels/cpu/simd/math.h"

namespace skiff::lite::cpu::SKIFF_ISA {

namespace {

// Where code is saved, it takes only whole vectors.
void MapBlock(Function function, float p, float q, const Rows& a, const Rows& b, float* out,
              int64_t out_step, int64_t rows, int64_t columns) {
  // The commonest functions take several vectors at once, so that each fills the others' waits.
  constexpr std::integral_constant<int, 1> kOne;
  constexpr std::integral_constant<int, kLoadsAhead ? 2 : 1> kTwo;
  constexpr std::integral_constant<int, kLoadsAhead ? 4 : 1> kFour;
  const auto each = [=](auto together, const auto& compute) SKIFF_INLINE {
    for (int64_t row = 0; row < rows; ++row) {
      const float* x = a.data + row * a.step;
      const float* y = b.data + row * b.step;
      int64_t done = 0;
      for (; together > 1 && done + together * kLanes <= columns; done += together * kLanes) {
        V results[together];
        Unroll<together>([&](auto v) SKIFF_INLINE {
          results[v] = compute(x + done, y + done, v * kLanes, Whole());
        });
        Unroll<together>([&](auto v) SKIFF_INLINE {
          Whole::Store(results[v], out + row * out_step + done + v * kLanes);
        });
      }
      ForVectors(done, columns, [&]<typename Lanes>(int64_t i, Lanes lanes) SKIFF_INLINE {
        if constexpr (!kSavesCode || std::is_same_v<Lanes, Whole>) {
          lanes.Store(compute(x, y, i, lanes), out + row * out_step + i);
        }
      });
    }
  };
  const auto unary_by = [&](auto together, const auto& f) SKIFF_INLINE {
    each(together, [&](const float* x, const float*, int64_t i, auto lanes)
                       SKIFF_INLINE { return f(lanes.Load(x + i)); });
  };
  const auto binary_by = [&](auto together, const auto& f) SKIFF_INLINE {
    each(together, [&](const float* x, const float* y, int64_t i, auto lanes)
                       SKIFF_INLINE { return f(lanes.Load(x + i), lanes.Load(y + i)); });
  };
  const auto unary = [&](const auto& f) SKIFF_INLINE { unary_by(kOne, f); };
  const auto binary = [&](const auto& f) SKIFF_INLINE { binary_by(kOne, f); };
  const auto leak = [](V x, V slope) { return hn::IfThenElse(x < Splat(0), x * slope, x); };
  const auto truth = [](hn::Mask<Tag> mask) { return hn::IfThenElseZero(mask, Splat(1)); };
  const V first = Splat(p), second = Splat(q);
  constexpr std::integral_constant<int, kLoadsAhead ? 2 : kLanes == 16 ? 4 : 1> kSeveral;
  constexpr bool kHasGates = KeepsOperator("gates");
  if (kHasGates && function == kGated) {
    return binary_by(kSeveral, [](V x, V y) SKIFF_INLINE { return Gated(x, y); });
  }
  if (kHasGates && function == kGelu) {
    return unary_by(kSeveral,
                    [&](V x) SKIFF_INLINE { return x * first * NormalShare(x * second); });
  }
  switch (function) {
    case Function::kAdd: return binary_by(kFour, [](V x, V y) { return x + y; });
    case Function::kSub: return binary_by(kFour, [](V x, V y) { return x - y; });
    case Function::kMul: return binary_by(kFour, [](V x, V y) { return x * y; });
    case Function::kDiv: return binary([](V x, V y) { return Divide(x, y); });
    case Function::kMin: return binary([](V x, V y) { return KeepNaN(y, AtMost(x, y)); });
    case Function::kMax: return binary([](V x, V y) { return KeepNaN(y, AtLeast(x, y)); });
    case Function::kPRelu: return binary(leak);
    case Function::kAbs: return unary([](V x) { return hn::Abs(x); });
    case Function::kAffine:
      return unary_by(kFour, [&](V x) { return hn::MulAdd(x, first, second); });
    case Function::kClamp: return unary_by(kFour, [&](V x) { return Clamp(x, first, second); });
    case Function::kLeakyRelu: return unary_by(kFour, [&](V x) { return leak(x, first); });
    case Function::kHardSwish:
      return unary_by(kFour, [&](V x) { return HardSwish(x, first, second); });
    case Function::kSigmoid: return unary_by(kFour, [](V x) SKIFF_INLINE { return Sigmoid(x); });
    case Function::kTanh: return unary([](V x) SKIFF_INLINE { return Tanh(x); });
    case Function::kExp: return unary([](V x) { return Exp(x); });
    case Function::kLog: return unary([](V x) { return Log(x); });
    case Function::kSqrt: return unary([](V x) { return SquareRoot(x); });
    case Function::kErf: return unary_by(kTwo, [](V x) SKIFF_INLINE { return Erf(x); });
    case Function::kFloor: return unary([](V x) { return hn::Floor(x); });
    case Function::kCeil: return unary([](V x) { return hn::Ceil(x); });
    case Function::kCast:
      if (a.column_step == 1) return unary([](V x) { return x; });
      return each(
          kOne, [](const float* x, const float*, int64_t, auto) SKIFF_INLINE { return Splat(*x); });
    case Function::kPow: return binary(Pow);
    case Function::kEqual: return binary([&](V x, V y) { return truth(x == y); });
    case Function::kLess: return binary([&](V x, V y) { return truth(x < y); });
    case Function::kLessEqual: return binary([&](V x, V y) { return truth(x <= y); });
    case Function::kIf:
      return binary([](V x, V y) { return hn::IfThenElse(y == Splat(0), Splat(-0.0f), x); });
    case Function::kUnless:
      return binary([](V x, V y) { return hn::IfThenElse(y == Splat(0), x, Splat(-0.0f)); });
    case Function::kRound: return unary([](V x) { return hn::Round(x); });
    case Function::kExpm1: return unary(Expm1);
    case Function::kLog1p: return unary(Log1p);
    case Function::kSin: return unary(Sin);
    case Function::kCos: return unary(Cos);
    default: return;  // Left to the host: see IsRare.
  }
}

}  // namespace

void Map(Function function, float p, float q, const Rows& a, const Rows& b, float* out,
         int64_t out_step, int64_t rows, int64_t columns) {
  MapBlock(function, p, q, a, b, out, out_step, rows, columns);
  if (!kSavesCode || columns % kLanes == 0) return;
  // The ends of several rows are gathered into one.
  constexpr int64_t kRows = 16;
  const Part last(columns % kLanes);
  const int64_t first = columns - last.count;
  float x[kRows * kLanes], y[kRows * kLanes];
  for (int64_t row = 0; row < rows; row += kRows) {
    const int64_t count = std::min(kRows, rows - row);
    for (int64_t r = 0; r < count; ++r) {
      const float* from = a.data + (row + r) * a.step;
      Whole::Store(a.column_step == 1 ? last.Load(from + first) : Splat(*from), x + r * kLanes);
      if (function != Function::kCast) {
        Whole::Store(last.Load(b.data + (row + r) * b.step + first), y + r * kLanes);
      }
    }
    MapBlock(function, p, q, {x, 0}, {y, 0}, x, 0, 1, count * kLanes);
    for (int64_t r = 0; r < count; ++r) {
      last.Store(Whole::Load(x + r * kLanes), out + (row + r) * out_step + first);
    }
  }
}

void RunLstm(const float* gates, int64_t units, float* c, float* h) {
  // Two loops, each short enough for the next vector to start while this one waits.
  ForVectorsInOneLoop(0, units, [&](int64_t i, auto lanes) SKIFF_INLINE {
    const auto gate = [&](int64_t index)
                          SKIFF_INLINE { return lanes.Load(gates + index * units + i); };
    lanes.Store(Gated(gate(1), lanes.Load(c + i)) + Gated(gate(0), Tanh(gate(3))), c + i);
  });
  ForVectorsInOneLoop(0, units, [&](int64_t i, auto lanes) SKIFF_INLINE {
    lanes.Store(Gated(lanes.Load(gates + 2 * units + i), Tanh(lanes.Load(c + i))), h + i);
  });
}

}  // namespace skiff::lite::cpu::SKIFF_ISA
