// Elementwise operators, reductions, matrix products and Fourier transforms.
#include <cmath>

#include "lite/importers/tflite/rules.h"
#include "lite/importers/tflite/tensors.h"

namespace skiff::lite::tflite {
namespace {

using enum Function;
using Kind = Reduce::Kind;

template <Function F>
Results OfOne(N n) {
  return Unary(F, n[0]);
}

template <Function F>
Results OfAll(N n) {
  Expr result = n[0];
  for (const Expr& next : n.All(1)) result = Binary(F, result, next);
  return result;
}

template <Function F>
Results Fused(N n) {
  return Activated(Binary(F, n[0], n[1]), n.options.Field(0, Activation{}));
}

// An axis may be listed twice.
template <Kind kKind>
Results Reduction(N n) {
  Dims axes;
  for (int64_t axis : n[1].AsIntegers()) {
    if (n[0].rank() > 0 && !axes.Contains(n[0].Axis(axis))) axes.push_back(n[0].Axis(axis));
  }
  const bool keep = n.options.Field(0, false);
  return kKind == Kind::kMean ? Mean(n[0], axes, keep) : Reduced(kKind, n[0], axes, keep);
}

Expr Square(const Expr& x) { return x * x; }

// A condition that is a list chooses whole rows.
Results Select(N n) {
  return Where(n[0].rank() == 1 && n[1].rank() > 1 ? Along(n[0], n[1], 0) : n[0], n[1], n[2]);
}

// The range is moved a little, so that zero is one of its steps.
Results FakeQuant(N n) {
  const auto [least, most, bits, narrow] = n.options.First(0.0f, 0.0f, 0, false);
  Require(bits >= 2 && bits <= 16 && least < most, "its range or its number of bits is not valid");
  const auto steps = static_cast<float>((1 << bits) - 1 - narrow);
  const float step = (most - least) / steps;
  const float zero = std::clamp(std::round(-least / step), 0.0f, steps), low = -zero * step;
  return Floor((Clipped(n[0], low, (steps - zero) * step) - low) / step + 0.5) * step + low;
}

Results Bitcast(N n) {
  Reinterpret op;
  op.type = PortType(n.DeclaredOutput());
  const Expr x = Cast(n[0], PortType(n.DeclaredInput(0)));
  if (lite::SizeOf(op.type) != lite::SizeOf(x.type())) {
    Unsupported("its types differ in size; convert the model without it");
  }
  return Run(op, {x});
}

Results Bucketize(N n) {
  const Expr bounds = Floats(n.b, n.options.Vector<float>(0));
  const DataType type = n[0].type() == bounds.type() ? bounds.type() : DataType::kFloat64;
  return Sum(ToFloat(Cast(bounds, type) <= Cast(Widened(n[0], 0, 1), type)), {-1});
}

Results FullyConnected(N n) {
  const auto [activation, format, keep_axes] = n.options.First(Activation{}, int8_t{}, false);
  if (format != 0) Unsupported("its weights are shuffled; convert the model without quantization");
  const Expr x = n[0], weights = Transposed(n[1], {1, 0});
  const bool fits = x.rank() >= 2 && x.size(-1) != kOpen && x.size(-1) == weights.size(0);
  Exprs operands{!fits       ? Reshaped(x, {-1, weights.Dim(0)})
                 : keep_axes ? x
                             : AsMatrix(x, -1),
                 weights};
  if (n.Has(2)) operands.push_back(Flattened(n[2]));
  const Expr y = Activated(Run(MatMul(), operands), activation);
  return keep_axes && !fits ? Reshaped(y, {x.DimList(0, -1), weights.Dim(1)}) : y;
}

Results Softmaxes(N n) {
  const float beta = n.options.Field(0, 0.0f);
  return Softmaxed(beta == 1 ? n[0] : n[0] * beta, -1);
}

Results Lrn(N n) {
  const auto [radius, bias, alpha, beta] = n.options.First(0, 0.0f, 0.0f, 0.0f);
  return LocalResponse(n[0], -1, radius, radius, bias, alpha, beta);
}

// Gives the real part, and then the imaginary one.
Results Rfft2d(N n) {
  const Expr lengths = ToInt64(n[1]);
  const Expr x = Padded(n[0], {-2, -1}, {0, 0}, lengths - n[0].DimList(-2));
  Expr y = Run(Fourier(), {Padded(Widened(x, 0, 1), {-1}, {0}, {1})});
  y = SlicedAlong(y, -2, 0, Picked(lengths, 0, 1) / 2 + 1);
  if (y.size(-3) != 1) y = Swapped(Run(Fourier(), {Swapped(y, -2, -3)}), -2, -3);
  return Unstacked(y, -1);
}

Seed SeedOf(N n) {
  const auto [first, second] = n.options.First(uint64_t{0}, uint64_t{0});
  return first != 0 || second != 0 ? Seed(first + std::rotl(second, 32)) : Seed();
}

}  // namespace

Expr Activated(const Expr& x, Activation activation) {
  switch (activation) {
    case Activation::kNone: return x;
    case Activation::kRelu: return Relu(x);
    case Activation::kReluN1To1: return Clipped(x, -1, 1);
    case Activation::kRelu6: return Clipped(x, 0, 6);
    default:
      Unsupported("fused activation ", static_cast<int>(activation),
                  " is not supported; make it an operator of its own");
  }
}

Rules MathRules() {
  constexpr auto kConvert = SKIFF_RULE(Rounded(n[0], n.DeclaredOutput()));
  constexpr auto kSame = SKIFF_RULE(n[0]);
  return {
      {"ABS", OfOne<kAbs>},
      {"ADD", Fused<kAdd>},
      {"ADD_N", OfAll<kAdd>},
      {"ATAN2", OfAll<kAtan2>},
      {"BATCH_MATMUL",
       SKIFF_RULE(MatrixProduct(n[0], n[1], n.options.Field(0, false), n.options.Field(1, false)))},
      {"BITCAST", Bitcast},
      {"BITWISE_XOR", SKIFF_RULE(n[0] ^ n[1])},
      {"BUCKETIZE", Bucketize},
      {"CAST", kConvert},
      {"CEIL", SKIFF_RULE(Ceil(n[0]))},
      {"COMPLEX_ABS", SKIFF_RULE(Sqrt(Square(n[0]) + Square(n.Imaginary(0))))},
      {"COS", OfOne<kCos>},
      {"CUMSUM", SKIFF_RULE(Cumulated(Cumulate::Kind::kSum, n[0], n[1].AsInteger(),
                                      n.options.Field(0, false), n.options.Field(1, false)))},
      // Tensors are dense and real from the moment that they are read.
      {"DENSIFY", kSame},
      {"DEQUANTIZE", kSame},
      {"DIV", Fused<kDiv>},
      {"ELU", SKIFF_RULE(Elu(n[0], 1))},
      {"EQUAL", OfAll<kEqual>},
      {"EXP", OfOne<kExp>},
      {"FAKE_QUANT", FakeQuant},
      {"FLOOR", SKIFF_RULE(Floor(n[0]))},
      {"FLOOR_DIV", SKIFF_RULE(FloorDivided(n[0], n[1]))},
      {"FLOOR_MOD", OfAll<kModulo>},
      {"FULLY_CONNECTED", FullyConnected},
      {"GELU", SKIFF_RULE(Gelu(n[0], n.options.Field(0, false)))},
      {"GREATER", SKIFF_RULE(n[0] > n[1])},
      {"GREATER_EQUAL", SKIFF_RULE(n[0] >= n[1])},
      {"HARD_SWISH", SKIFF_RULE(HardSwish(n[0]))},
      {"IMAG", SKIFF_RULE(n.Imaginary(0))},
      {"L2_NORMALIZATION",
       SKIFF_RULE(Activated(n[0] / Max(Sqrt(Sum(Square(n[0]), {-1}, true)), 1e-6),
                            n.options.Field(0, Activation{})))},
      {"LEAKY_RELU", SKIFF_RULE(LeakyRelu(n[0], n.options.Field(0, 0.0f)))},
      {"LESS", OfAll<kLess>},
      {"LESS_EQUAL", OfAll<kLessEqual>},
      {"LOCAL_RESPONSE_NORMALIZATION", Lrn},
      {"LOG", OfOne<kLog>},
      {"LOGICAL_AND", SKIFF_RULE(n[0] & n[1])},
      {"LOGICAL_NOT", SKIFF_RULE(~n[0])},
      {"LOGICAL_OR", SKIFF_RULE(n[0] | n[1])},
      {"LOGISTIC", OfOne<kSigmoid>},
      {"LOG_SOFTMAX", SKIFF_RULE(Softmaxed(n[0], -1, true))},
      {"MAXIMUM", OfAll<kMax>},
      {"MEAN", Reduction<Kind::kMean>},
      {"MINIMUM", OfAll<kMin>},
      {"MUL", Fused<kMul>},
      {"NEG", SKIFF_RULE(-n[0])},
      {"NOT_EQUAL", SKIFF_RULE(~Equal(n[0], n[1]))},
      {"POW", SKIFF_RULE(Pow(n[0], n[1]))},
      {"PRELU", OfAll<kPRelu>},
      {"QUANTIZE",
       SKIFF_RULE(IsQuantized(n.DeclaredOutput()) ? n[0] : Rounded(n[0], n.DeclaredOutput()))},
      {"RANDOM_STANDARD_NORMAL", SKIFF_RULE(Normal(n[0], SeedOf(n)))},
      {"RANDOM_UNIFORM", SKIFF_RULE(Uniform(n[0], SeedOf(n)))},
      {"REAL", kSame},
      {"REDUCE_ALL", Reduction<Kind::kMin>},
      {"REDUCE_ANY", Reduction<Kind::kMax>},
      {"REDUCE_MAX", Reduction<Kind::kMax>},
      {"REDUCE_MIN", Reduction<Kind::kMin>},
      {"REDUCE_PROD", Reduction<Kind::kProduct>},
      {"RELU", SKIFF_RULE(Relu(n[0]))},
      {"RELU6", SKIFF_RULE(Clipped(n[0], 0, 6))},
      {"RELU_0_TO_1", SKIFF_RULE(Clipped(n[0], 0, 1))},
      {"RELU_N1_TO_1", SKIFF_RULE(Clipped(n[0], -1, 1))},
      {"RFFT2D", Rfft2d},
      {"RIGHT_SHIFT",
       SKIFF_RULE(Binary(kShiftRight, n[0], Clipped(n[1], 0, lite::SizeOf(n[0].type()) * 8 - 1)))},
      {"ROUND", SKIFF_RULE(Round(n[0]))},
      {"RSQRT", SKIFF_RULE(1 / Sqrt(n[0]))},
      {"SELECT", Select},
      {"SELECT_V2", SKIFF_RULE(Where(n[0], n[1], n[2]))},
      {"SIGN", SKIFF_RULE(Sign(n[0]))},
      {"SIN", OfOne<kSin>},
      {"SOFTMAX", Softmaxes},
      {"SQRT", OfOne<kSqrt>},
      {"SQUARE", SKIFF_RULE(Square(n[0]))},
      {"SQUARED_DIFFERENCE", SKIFF_RULE(Square(n[0] - n[1]))},
      {"STABLEHLO_ADD", OfAll<kAdd>},
      {"STABLEHLO_AND", SKIFF_RULE(n[0] & n[1])},
      {"STABLEHLO_MAXIMUM", OfAll<kMax>},
      {"STABLEHLO_MINIMUM", OfAll<kMin>},
      {"STABLEHLO_MULTIPLY", OfAll<kMul>},
      {"STABLEHLO_SHIFT_LEFT", OfAll<kShiftLeft>},
      {"SUB", Fused<kSub>},
      {"SUM", Reduction<Kind::kSum>},
      {"TANH", OfOne<kTanh>},
  };
}

}  // namespace skiff::lite::tflite
