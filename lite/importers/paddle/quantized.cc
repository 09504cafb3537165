// PaddleSlim's operators. What Paddle calls a scale is the size of the highest level. Its levels
// are whole numbers in floats, and have no zero point: Paddle ignores that input.
#include "lite/importers/paddle/rules.h"

namespace skiff::lite::paddle {
namespace {

int64_t HighestOf(int64_t bits) {
  Require(bits >= 2 && bits <= 16, "it has ", bits, " bits; quantize the model to 2 to 16");
  return (int64_t{1} << (bits - 1)) - 1;
}

int64_t Highest(N n) {
  constexpr int64_t kFloat8[] = {448, 57344};
  const int64_t highest = n.Integer("qmax", 0);
  if (std::ranges::contains(kFloat8, highest)) {
    Unsupported("8-bit floats are not supported; quantize the model to int8");
  }
  return highest > 0 ? highest : HighestOf(n.Integer("bit_length", 8));
}

// So that it broadcasts against the first input. A negative axis means that there is only one.
Expr Spread(N n, const Expr& scales, int64_t axis) {
  return axis < 0 ? Reshaped(ToFloat(scales), {}) : Along(Flattened(ToFloat(scales)), n[0], axis);
}

Expr Times(const Expr& levels, const Expr& step) { return Dequantized(levels, {step, {}, -1}); }

// Only round_type 0 reaches one level further down than up.
Expr LevelsOf(N n, const Expr& scale, int64_t round_type = 1) {
  const int64_t highest = Highest(n);
  const Expr x = ToFloat(n[0]), step = Max(scale, 1e-30) / highest;
  const bool lopsided = n.Integer("round_type", round_type) == 0;
  const Expr held =
      lopsided && highest == INT8_MAX ? x : Clipped(x, lopsided ? -scale - step : -scale, scale);
  const DataType type = highest <= INT8_MAX ? DataType::kInt8 : DataType::kInt32;
  return Times(Quantized(held, {step, {}, -1}, type), x.Like(1));
}

Expr Stored(N n) { return Spread(n, n[1], -1); }
Expr Largest(N n) { return Reduced(Reduce::Kind::kMax, Abs(n[0]), n[0].AxesFrom(0)); }

Expr LargestByChannel(N n) {
  const int axis = n[0].Axis(n.Integer("quant_axis", 0));
  return Reduced(Reduce::Kind::kMax, Abs(n[0]), Dims::Iota(axis) + n[0].AxesFrom(axis + 1), true);
}

// These two also give the scale.
template <Expr (*ScaleOf)(N)>
Results FakeQuantize(N n) {
  const Expr scale = ScaleOf(n);
  return {LevelsOf(n, scale), Flattened(scale)};
}

template <Expr (*ScaleOf)(N)>
Results ThereAndBack(N n) {
  const Expr scale = ScaleOf(n);
  return {Times(LevelsOf(n, scale), scale / Highest(n)), Flattened(scale)};
}

// With a second scale, it follows a product of two quantized operands.
Results DequantizeChannels(N n) {
  const Exprs scales = n.Tensors(1);
  const Dims bits = n.Short("quant_bits", {8});
  Require(!scales.empty() && std::ssize(scales) <= std::min(bits.size(), 2),
          "its scales do not match its bits; quantize the model again");
  const Expr step = scales[0] / HighestOf(bits[0]);
  if (scales.size() == 1) return Times(n[0], Spread(n, step, n.Integer("quant_axis", 0)));
  return Times(n[0],
               Spread(n, step * scales[1] / HighestOf(bits[1]), n.Integer("x_num_col_dims", 1)));
}

Expr LinearScale(N n) { return Spread(n, n[1], n.Integer("quant_axis", 0)); }

// The sign is the top bit, and the others index a table.
Results DequantizeLog(N n) {
  const Expr codes = ToInt64(n[0]), sizes = Gathered(n[1], codes % 128, 0);
  return Where(codes < 0, -sizes, sizes);
}

}  // namespace

// The layer holds their steps: one, or one for each filter or column.
Expr RealWeights(N n, const std::string& name) {
  const std::vector<double>& steps = n.Reals(name + "_quant_scale");
  Require(!steps.empty(), "its weights have lost their scales; save it with clip_extra=False");
  const Expr levels = n.scope.Get(name).tensor();
  return Dequantized(levels, {Floats(n.b, {steps.begin(), steps.end()}), {}, levels.rank() == 2});
}

Rules QuantizedRules() {
  constexpr const char* kMeasured = "X > Out OutScale";
  constexpr const char* kAveraged = "X InScale InAccum InState > Out OutScale";
  constexpr const char* kLinear = "X Scale ZeroPoint InAccum InState > Y";
  // clang-format off
  return {
      {"dequantize_abs_max fake_dequantize_max_abs", "X Scale", SKIFF_RULE(Times(n[0], Stored(n) / n.Real("max_range", 127)))},
      {"dequantize_linear", kLinear, SKIFF_RULE(n.Flag("only_observer") ? ToFloat(n[0]) : Times(n[0], LinearScale(n) / Highest(n)))},
      {"dequantize_log", "X Dict", DequantizeLog},
      {"fake_channel_wise_dequantize_max_abs", "X Scales", DequantizeChannels},
      {"fake_channel_wise_quantize_abs_max", kMeasured, FakeQuantize<LargestByChannel>},
      {"fake_channel_wise_quantize_dequantize_abs_max", kMeasured, ThereAndBack<LargestByChannel>},
      {"fake_quantize_abs_max", kMeasured, FakeQuantize<Largest>},
      {"fake_quantize_dequantize_abs_max", kMeasured, ThereAndBack<Largest>},
      {"fake_quantize_dequantize_moving_average_abs_max", kAveraged, ThereAndBack<Stored>},
      {"fake_quantize_moving_average_abs_max", kAveraged, FakeQuantize<Stored>},
      {"fake_quantize_range_abs_max", "X InScale Iter > Out OutScale", FakeQuantize<Stored>},
      {"moving_average_abs_max_scale", "X InAccum InState", SKIFF_RULE(n[0])},
      {"quantize_linear", kLinear, SKIFF_RULE(n.Flag("only_observer") ? n[0] : LevelsOf(n, LinearScale(n), 0))},
  };
  // clang-format on
}

}  // namespace skiff::lite::paddle
