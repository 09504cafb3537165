#include "lite/importers/paddle/operators.h"

#include "lite/importers/paddle/weights.h"

namespace skiff::lite::paddle {

using lower::Id;

lower::OptionalId SourceOp::Optional(const std::string& slot) const {
  return inputs.contains(slot) ? lower::OptionalId(inputs.at(slot)[0]) : std::nullopt;
}

Id SourceOp::In(const std::string& slot) const {
  SKIFF_REQUIRE(inputs.contains(slot), "input ", slot, " is missing; export the model again");
  return inputs.at(slot)[0];
}

Id SourceOp::IntegerList(const std::string& elements, const std::string& whole,
                         const std::string& attribute) const {
  if (!Optional(elements) && !Optional(whole)) return b.Integers(Integers(attribute));
  std::vector<ValueId> parts = inputs.at(Optional(elements) ? elements : whole);
  for (ValueId& part : parts) {
    part = SKIFF_TRY(b.Cast(SKIFF_TRY(b.Widen(part, 1 - b.RankOf(part), 0)), DataType::kInt64));
  }
  return lower::Concatenate(b, parts, 0);
}

namespace {

using enum Function;
using O = SourceOp&;

template <Function F>
Id Unary(O op) {
  return op.b.Unary(F, op.x);
}

// The operand of lower rank lines up with the other's axes from `axis` on.
template <Function F>
Id Binary(O op) {
  ValueId x = op.x, y = SKIFF_TRY(op.In("Y"));
  const int spare = std::abs(op.b.RankOf(x) - op.b.RankOf(y));
  if (const int64_t axis = op.Integer("axis", -1); axis >= 0 && axis < spare) {
    ValueId& shorter = op.b.RankOf(x) < op.b.RankOf(y) ? x : y;
    shorter = SKIFF_TRY(op.b.Widen(shorter, 0, spare - static_cast<int>(axis)));
  }
  return op.b.Binary(F, x, y);
}

template <Reduce::Kind Kind>
Id Reduction(O op) {
  const Dims all = Dims::Iota(op.b.RankOf(op.x));
  ValueId x = op.x;
  if (op.Integer("out_dtype", -1) >= 0) {
    x = SKIFF_TRY(op.b.Cast(x, SKIFF_TRY(TypeOf(op.Integer("out_dtype", -1)))));
  }
  return lower::Reduction(op.b, Kind, x, op.Flag("reduce_all") ? all : op.Integers("dim", all),
                          op.Flag("keep_dim"));
}

// A number from a one-element tensor in `slot`, or else from an attribute, in x's type.
Id Number(O op, const std::string& slot, const std::string& attribute, float otherwise) {
  const ValueId given = SKIFF_TRY(op.Optional(slot) ? op.b.ReshapeTo(*op.Optional(slot), {})
                                                    : op.b.Scalar(op.Float(attribute, otherwise)));
  return op.b.Cast(given, op.b[op.x].type);
}

Result<int64_t> AxisOf(O op) {
  const Dims axis =
      SKIFF_TRY(lower::ConstantIntegers(op.b, SKIFF_TRY(op.IntegerList("", "AxisTensor", "axis"))));
  return axis.empty() ? 0 : axis[0];
}

Id BatchNorm(O op) {
  std::array<ValueId, 4> statistics{};
  int i = 0;
  for (const char* slot : {"Scale", "Bias", "Mean", "Variance"}) {
    statistics[i++] = SKIFF_TRY(op.In(slot));
  }
  return lower::BatchNorm(op.b, op.x, statistics, op.Float("epsilon", 1e-5f),
                          op.Text("data_layout", "") == "NHWC" ? -1 : 1);
}

Id LayerNorm(O op) {
  const int64_t axis = op.Integer("begin_norm_axis", 1);
  ValueId y = SKIFF_TRY(lower::Standardize(op.b, op.x, axis, op.Float("epsilon", 1e-5f)));
  const ValueId shape = SKIFF_TRY(lower::Dimensions(op.b, op.x, axis));
  for (const auto& [slot, function] : {std::pair("Scale", kMul), std::pair("Bias", kAdd)}) {
    if (!op.Optional(slot)) continue;
    const ValueId shaped = SKIFF_TRY(op.b.Add(Reshape(), {*op.Optional(slot), shape}));
    y = SKIFF_TRY(op.b.Binary(function, y, shaped));
  }
  return y;
}

Id Mul(O op) {
  const int64_t rows = op.Integer("x_num_col_dims", 1), depth = op.Integer("y_num_col_dims", 1);
  const ValueId y = SKIFF_TRY(op.In("Y"));
  const ValueId left = SKIFF_TRY(lower::Flatten(op.b, op.x, rows)),
                right = SKIFF_TRY(lower::Flatten(op.b, y, depth));
  const ValueId product = SKIFF_TRY(op.b.Add(MatMul(), {left, right}));
  if (rows == 1 && depth == op.b.RankOf(y) - 1) return product;
  const ValueId before = SKIFF_TRY(lower::Dimensions(op.b, op.x, 0, rows)),
                after = SKIFF_TRY(lower::Dimensions(op.b, y, depth));
  const ValueId shape = SKIFF_TRY(lower::Concatenate(op.b, {before, after}, 0));
  return op.b.Add(Reshape(), {product, shape});
}

Id Product(O op) {
  const ValueId product = SKIFF_TRY(lower::MatrixProduct(
      op.b, op.x, SKIFF_TRY(op.In("Y")), op.Flag("transpose_X") || op.Flag("trans_x"),
      op.Flag("transpose_Y") || op.Flag("trans_y")));
  return lower::Affine(op.b, product, op.Float("alpha", 1));
}

Id Scale(O op) {
  const float bias = op.Float("bias", 0);
  const bool after = op.Flag("bias_after_scale", true);
  ValueId y = SKIFF_TRY(lower::Affine(op.b, op.x, 1, after ? 0 : bias));
  y = SKIFF_TRY(op.Optional("ScaleTensor")
                    ? op.b.Binary(kMul, y, SKIFF_TRY(Number(op, "ScaleTensor", "", 1)))
                    : lower::Affine(op.b, y, op.Float("scale", 1)));
  return lower::Affine(op.b, y, 1, after ? bias : 0);
}

Id Clip(O op) {
  const ValueId low = SKIFF_TRY(Number(op, "Min", "min", -INFINITY)),
                high = SKIFF_TRY(Number(op, "Max", "max", INFINITY));
  return lower::Clip(op.b, op.x, low, high);
}

Id HardSwish(O op) {
  const float threshold = op.Float("threshold", 6);
  const ValueId gated =
      SKIFF_TRY(op.b.Unary(kHardSwish, op.x, 1 / threshold, op.Float("offset", 3) / threshold));
  return lower::Affine(op.b, gated, threshold / op.Float("scale", 6));
}

Id Swish(O op) {
  const ValueId gate =
      SKIFF_TRY(op.b.Unary(kSigmoid, SKIFF_TRY(lower::Affine(op.b, op.x, op.Float("beta", 1)))));
  return op.b.Binary(kMul, op.x, gate);
}

Id PRelu(O op) {
  ValueId slope = SKIFF_TRY(op.In("Alpha"));
  if (const std::string mode = op.Text("mode", "all"); mode != "element") {
    const bool first = mode == "channel" && op.Text("data_format", "NCHW")[1] == 'C';
    slope = SKIFF_TRY(
        op.b.ReshapeTo(slope, Dims{-1} + Dims::Filled(first ? op.b.RankOf(op.x) - 2 : 0, 1)));
  }
  return op.b.Binary(kPRelu, op.x, slope);
}

Id Dropout(O op) {
  const bool scaled_in_training = op.Text("dropout_implementation", "") == "upscale_in_train";
  return lower::Affine(op.b, op.x, scaled_in_training ? 1 : 1 - op.Float("dropout_prob", 0.5f));
}

Id FillConstant(O op) {
  const DataType type = SKIFF_TRY(TypeOf(op.Integer("dtype", 5)));
  // The text has more digits than the float attribute.
  const std::string text = op.Text("str_value", "");
  ValueId value = op.b.Scalar(
      text.empty() ? op.Float("value", 0) : std::strtod(text.c_str(), nullptr), DataType::kFloat64);
  if (op.Optional("ValueTensor")) {
    value = SKIFF_TRY(op.b.ReshapeTo(*op.Optional("ValueTensor"), {}));
  }
  value = SKIFF_TRY(op.b.Cast(value, type));
  const ValueId shape = SKIFF_TRY(op.IntegerList("ShapeTensorList", "ShapeTensor", "shape"));
  return op.b.Add(Expand(), {value, shape});
}

Id Reshaped(O op) {
  const ValueId shape = SKIFF_TRY(op.IntegerList("ShapeTensor", "Shape", "shape"));
  return op.b.Add(Reshape(), {op.x, shape});
}

Id Sliced(O op) {
  const Dims axes = SKIFF_TRY(lower::Axes(op.Integers("axes"), op.b.RankOf(op.x)));
  const ValueId starts = SKIFF_TRY(op.IntegerList("StartsTensorList", "StartsTensor", "starts"));
  const ValueId ends = SKIFF_TRY(op.IntegerList("EndsTensorList", "EndsTensor", "ends"));
  const ValueId part = SKIFF_TRY(
      op.b.Add(Slice(axes), {op.x, starts, ends, op.b.Integers(Dims::Filled(axes.size(), 1))}));
  return op.Integers("decrease_axis").empty()
             ? part
             : lower::Squeeze(op.b, part, op.Integers("decrease_axis"));
}

Id Split(O op) {
  SKIFF_REQUIRE(!op.Optional("SectionsTensorList"),
                "its sizes are tensors; export the model with constant ones");
  const int64_t axis = SKIFF_TRY(AxisOf(op));
  op.outputs = SKIFF_TRY(lower::Split(op.b, op.x, axis, op.List("sections"), op.output_count));
  return op.outputs[0];
}

// Paddle leaves a named axis alone if its size is not 1.
Id Squeeze(O op) {
  const Shape shape = op.b.ShapeOfValue(op.x);
  const Dims named = SKIFF_TRY(lower::Axes(op.Integers("axes"), shape.size()));
  Dims axes;
  for (int64_t axis : named) {
    if (MayEqual(shape[axis], 1)) axes.push_back(axis);
  }
  return axes.empty() && !named.empty() ? op.x : lower::Squeeze(op.b, op.x, axes);
}

Id Unsqueeze(O op) {
  const Dims axes = SKIFF_TRY(lower::ConstantIntegers(
      op.b, SKIFF_TRY(op.IntegerList("AxesTensorList", "AxesTensor", "axes"))));
  ValueId x = op.x;
  for (int64_t axis : axes) x = SKIFF_TRY(lower::Unsqueeze(op.b, x, {axis}));
  return x;
}

Id FlattenRange(O op) {
  const int rank = op.b.RankOf(op.x);
  const auto first = static_cast<int>(SKIFF_TRY(lower::Axis(op.Integer("start_axis", 1), rank)));
  const auto last = static_cast<int>(SKIFF_TRY(lower::Axis(op.Integer("stop_axis", 1), rank)));
  return op.b.Add(
      Regroup(Dims::Filled(first, 1) + Dims{last - first + 1} + Dims::Filled(rank - last - 1, 1)),
      {op.x});
}

Id Transposed(O op) {
  const Dims permutation = SKIFF_TRY(lower::Axes(op.Integers("axis"), op.b.RankOf(op.x)));
  return op.b.Permute(op.x, permutation);
}

}  // namespace

const Rule* FindRule(const std::string& type) {
  // clang-format off
  static const std::map<std::string, Rule> kRules = {
      {"abs", {Unary<kAbs>}},
      {"assign", {[](O op) -> Id { return op.x; }}},
      {"batch_norm", {BatchNorm, "X", "Y"}},
      {"bilinear_interp", {[](O op) { return LowerInterpolation(op, true); }}},
      {"bilinear_interp_v2", {[](O op) { return LowerInterpolation(op, true); }}},
      {"cast", {[](O op) -> Id { return op.b.Cast(op.x, SKIFF_TRY(TypeOf(op.Integer("out_dtype", 5)))); }}},
      {"clip", {Clip}},
      {"concat", {[](O op) -> Id { const int64_t axis = SKIFF_TRY(AxisOf(op)); return lower::Concatenate(op.b, op.inputs["X"], axis); }}},
      {"conv2d", {LowerConv, "Input", "Output"}},
      {"conv2d_transpose", {LowerConvTranspose, "Input", "Output"}},
      {"depthwise_conv2d", {LowerConv, "Input", "Output"}},
      {"depthwise_conv2d_transpose", {LowerConvTranspose, "Input", "Output"}},
      {"dropout", {Dropout}},
      {"elementwise_add", {Binary<kAdd>}},
      {"elementwise_div", {Binary<kDiv>}},
      {"elementwise_max", {Binary<kMax>}},
      {"elementwise_min", {Binary<kMin>}},
      {"elementwise_mul", {Binary<kMul>}},
      {"elementwise_pow", {Binary<kPow>}},
      {"elementwise_sub", {Binary<kSub>}},
      {"exp", {Unary<kExp>}},
      {"fill_constant", {FillConstant, nullptr}},
      {"flatten2", {[](O op) { return lower::Flatten(op.b, op.x, op.Integer("axis", 1)); }}},
      {"flatten_contiguous_range", {FlattenRange}},
      {"gelu", {[](O op) { return lower::Gelu(op.b, op.x, op.Flag("approximate")); }}},
      {"hard_sigmoid", {[](O op) { return lower::HardSigmoid(op.b, op.x, op.Float("slope", 0.2f), op.Float("offset", 0.5f)); }}},
      {"hard_swish", {HardSwish}},
      {"layer_norm", {LayerNorm, "X", "Y"}},
      {"leaky_relu", {[](O op) { return op.b.Unary(kLeakyRelu, op.x, op.Float("alpha", 0.02f)); }}},
      {"log", {Unary<kLog>}},
      {"matmul", {Product}},
      {"matmul_v2", {Product}},
      {"max_pool2d_with_index", {LowerPool}},
      {"mul", {Mul}},
      {"nearest_interp", {[](O op) { return LowerInterpolation(op, false); }}},
      {"nearest_interp_v2", {[](O op) { return LowerInterpolation(op, false); }}},
      {"pool2d", {LowerPool}},
      {"prelu", {PRelu}},
      {"reduce_max", {Reduction<Reduce::Kind::kMax>}},
      {"reduce_mean", {Reduction<Reduce::Kind::kMean>}},
      {"reduce_min", {Reduction<Reduce::Kind::kMin>}},
      {"reduce_sum", {Reduction<Reduce::Kind::kSum>}},
      {"relu", {[](O op) { return op.b.Unary(kClamp, op.x, 0, INFINITY); }}},
      {"relu6", {[](O op) { return op.b.Unary(kClamp, op.x, 0, op.Float("threshold", 6)); }}},
      {"reshape2", {Reshaped}},
      {"scale", {Scale}},
      {"shape", {[](O op) -> Id { return op.b.Cast(SKIFF_TRY(lower::Dimensions(op.b, op.x)), DataType::kInt32); }, "Input"}},
      {"sigmoid", {Unary<kSigmoid>}},
      {"silu", {Swish}},
      {"slice", {Sliced, "Input"}},
      {"softmax", {[](O op) { return lower::SoftmaxOn(op.b, op.x, op.Integer("axis", -1), false); }}},
      {"split", {Split}},
      {"sqrt", {Unary<kSqrt>}},
      {"squeeze2", {Squeeze}},
      {"swish", {Swish}},
      {"tanh", {Unary<kTanh>}},
      {"transpose2", {Transposed}},
      {"unsqueeze2", {Unsqueeze}},
  };
  // clang-format on
  const auto found = kRules.find(type);
  return found == kRules.end() ? nullptr : &found->second;
}

}  // namespace skiff::lite::paddle
