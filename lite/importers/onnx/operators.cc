#include "lite/importers/onnx/operators.h"

#include "lite/importers/onnx/tensors.h"

namespace skiff::lite::onnx {

std::vector<ValueId> SourceNode::Present() const {
  std::vector<ValueId> present;
  for (const lower::OptionalId& input : inputs) {
    if (input) present.push_back(*input);
  }
  return present;
}

Result<Dims> SourceNode::ConstantList(const std::string& attribute, int i) const {
  return Optional(i) ? lower::ConstantIntegers(b, in(i)) : Integers(attribute);
}

namespace {

using lower::Id;
using enum Function;
using N = SourceNode&;

template <Function F>
Id Unary(N n) {
  return n.b.Unary(F, n.in(0));
}

template <Function F>
Id Chain(N n) {
  const std::vector<ValueId> operands = n.Present();
  ValueId result = operands[0];
  for (ValueId next : std::span(operands).subspan(1)) {
    result = SKIFF_TRY(n.b.Binary(F, result, next));
  }
  return result;
}

template <Reduce::Kind Kind>
Id Reduction(N n) {
  Dims axes = SKIFF_TRY(n.ConstantList("axes", 1));
  if (axes.empty() && n.Integer("noop_with_empty_axes", 0) == 0) {
    axes = Dims::Iota(n.b.RankOf(n.in(0)));
  }
  return lower::Reduction(n.b, Kind, n.in(0), axes, n.Integer("keepdims", 1) != 0);
}

template <Reduce::Kind Kind>
Id GlobalPool(N n) {
  return lower::Reduction(n.b, Kind, n.in(0), Dims::Iota(n.b.RankOf(n.in(0)) - 2, 2), true);
}

// Before opset 13 it spans every axis from `axis` on.
template <bool Log>
Id Softmaxed(N n) {
  const int rank = n.b.RankOf(n.in(0));
  const int64_t axis = SKIFF_TRY(lower::Axis(n.Integer("axis", n.opset < 13 ? 1 : -1), rank));
  if (n.opset >= 13 || axis == rank - 1) return lower::SoftmaxOn(n.b, n.in(0), axis, Log);
  const ValueId rows =
      SKIFF_TRY(lower::SoftmaxOn(n.b, SKIFF_TRY(lower::Flatten(n.b, n.in(0), axis)), 1, Log));
  const ValueId shape = SKIFF_TRY(lower::Dimensions(n.b, n.in(0)));
  return n.b.Add(Reshape(), {rows, shape});
}

Id BatchNormalization(N n) {
  SKIFF_REQUIRE(n.Integer("training_mode", 0) == 0,
                "it is in training mode; export the model for inference");
  return lower::BatchNorm(n.b, n.in(0), {n.in(1), n.in(2), n.in(3), n.in(4)},
                          n.Float("epsilon", 1e-5f), 1);
}

Id LayerNormalization(N n) {
  ValueId y =
      SKIFF_TRY(lower::Standardize(n.b, n.in(0), n.Integer("axis", -1), n.Float("epsilon", 1e-5f)));
  y = SKIFF_TRY(n.b.Binary(kMul, y, n.in(1)));
  return n.Optional(2) ? n.b.Binary(kAdd, y, n.in(2)) : y;
}

Id Gemm(N n) {
  ValueId y = SKIFF_TRY(lower::MatrixProduct(n.b, n.in(0), n.in(1), n.Integer("transA", 0) != 0,
                                             n.Integer("transB", 0) != 0));
  y = SKIFF_TRY(lower::Affine(n.b, y, n.Float("alpha", 1)));
  if (!n.Optional(2)) return y;
  return n.b.Binary(kAdd, y, SKIFF_TRY(lower::Affine(n.b, n.in(2), n.Float("beta", 1))));
}

Id Clip(N n) {
  if (n.opset >= 11) return lower::Clip(n.b, n.in(0), n.Optional(1), n.Optional(2));
  return n.b.Unary(kClamp, n.in(0), n.Float("min", -INFINITY), n.Float("max", INFINITY));
}

Id Dropout(N n) {
  SKIFF_REQUIRE(!n.Optional(2) || (n.b[n.in(2)].count() == 1 && n.b[n.in(2)].Integer(0) == 0),
                "it may be in training mode; export the model for inference");
  return n.in(0);
}

Id Constant(N n) {
  if (n.tensor) return *n.tensor;
  if (n.Has("value_float")) return n.b.Scalar(n.Float("value_float", 0));
  if (n.Has("value_floats")) return n.b.Floats(n.Floats("value_floats"));
  SKIFF_REQUIRE(
      n.Has("value_int") || n.Has("value_ints"),
      "sparse and string constants are not supported; export the model with dense numbers");
  const std::vector<int64_t>& list = n.List(n.Has("value_int") ? "value_int" : "value_ints");
  return n.b.Constant(DataType::kInt64, n.Has("value_int") ? Shape{} : Shape{std::ssize(list)},
                      {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(int64_t)});
}

Id ConstantOfShape(N n) {
  const ValueId value = SKIFF_TRY(n.tensor ? n.b.ReshapeTo(*n.tensor, {}) : n.b.Scalar(0));
  return n.b.Add(Expand(), {value, n.in(0)});
}

Id Gathered(N n) {
  const int64_t axis = SKIFF_TRY(lower::Axis(n.Integer("axis", 0), n.b.RankOf(n.in(0))));
  return n.b.Add(Gather(axis), {n.in(0), n.in(1)});
}

Id Reshaped(N n) {
  Reshape op;
  op.allow_zero = n.Integer("allowzero", 0) != 0;
  return n.b.Add(op, {n.in(0), n.in(1)});
}

Id Transposed(N n) {
  Dims reversed = Dims::Iota(n.b.RankOf(n.in(0)));
  std::ranges::reverse(reversed);
  return n.b.Permute(n.in(0), n.Integers("perm", reversed));
}

Id Sliced(N n) {
  const auto list = [&](const char* attribute, int i) {
    return n.Optional(i) ? n.in(i) : n.b.Integers(n.Integers(attribute));
  };
  const ValueId starts = list("starts", 1), ends = list("ends", 2);
  const int count = SKIFF_TRY(n.b[starts].Integers()).size();
  Dims axes = SKIFF_TRY(n.ConstantList("axes", 3));
  axes = SKIFF_TRY(lower::Axes(axes.empty() ? Dims::Iota(count) : axes, n.b.RankOf(n.in(0))));
  return n.b.Add(Slice(axes), {n.in(0), starts, ends,
                               n.Optional(4) ? n.in(4) : n.b.Integers(Dims::Filled(count, 1))});
}

Id Split(N n) {
  std::vector<int64_t> sizes = n.List("split");
  if (n.Optional(1)) {
    const Value given = n.b[n.in(1)];
    SKIFF_REQUIRE(given.constant,
                  "its sizes are computed at run time; export the model with constant ones");
    for (int64_t i = 0; i < given.count(); ++i) sizes.push_back(given.Integer(i));
  }
  n.outputs = SKIFF_TRY(lower::Split(n.b, n.in(0), n.Integer("axis", 0), sizes, n.output_count));
  return n.outputs[0];
}

Id Padded(N n) {
  const std::string mode = n.Text("mode", "constant");
  SKIFF_REQUIRE(mode == "constant" || mode == "edge" || mode == "reflect", "mode '", mode,
                "' is not supported; export the model with another");
  const int rank = n.b.RankOf(n.in(0));
  const Dims axes = SKIFF_TRY(
      lower::Axes(n.Optional(3) ? SKIFF_TRY(n.ConstantList("", 3)) : Dims::Iota(rank), rank));
  const std::vector<int64_t>& listed = n.List("pads");
  const auto half = [&](int64_t side) -> Id {
    if (n.Optional(1)) {
      return lower::SliceAxis(n.b, n.in(1), 0, side * axes.size(), (side + 1) * axes.size());
    }
    const int64_t size = std::ssize(listed) / 2;
    return n.b.Integers({listed.begin() + side * size, listed.begin() + (side + 1) * size});
  };
  const ValueId before = SKIFF_TRY(half(0)), after = SKIFF_TRY(half(1));
  const ValueId filler = SKIFF_TRY(
      n.Optional(2) ? n.in(2) : n.b.Cast(n.b.Scalar(n.Float("value", 0)), n.b[n.in(0)].type));
  return n.b.Add(Pad(axes, mode == "edge"      ? Pad::Mode::kEdge
                           : mode == "reflect" ? Pad::Mode::kReflect
                                               : Pad::Mode::kConstant),
                 {n.in(0), before, after, filler});
}

Id DepthToSpace(N n) {
  const int64_t block = n.Integer("blocksize", 1);
  const bool depth_last = n.Text("mode", "DCR") == "DCR";
  ValueId x = SKIFF_TRY(n.b.Permute(n.in(0), {0, 2, 3, 1}));
  x = SKIFF_TRY(n.b.ReshapeTo(
      x, depth_last ? Dims{0, 0, 0, block, block, -1} : Dims{0, 0, 0, -1, block, block}));
  x = SKIFF_TRY(n.b.Permute(x, depth_last ? Dims{0, 1, 3, 2, 4, 5} : Dims{0, 1, 4, 2, 5, 3}));
  return n.b.Permute(SKIFF_TRY(n.b.Add(Regroup({1, 2, 2, 1}), {x})), {0, 3, 1, 2});
}

}  // namespace

const Rule* FindRule(const std::string& op_type) {
  // clang-format off
  static const std::map<std::string, Rule> kRules = {
      {"Abs", {1, Unary<kAbs>}},
      {"Add", {2, Chain<kAdd>}},
      {"AveragePool", {1, [](N n) { return LowerPool(n, false); }}},
      {"BatchNormalization", {5, BatchNormalization}},
      {"Cast", {1, [](N n) -> Id { return n.b.Cast(n.in(0), SKIFF_TRY(TypeOf(n.Integer("to", 0)))); }}},
      {"Ceil", {1, Unary<kCeil>}},
      {"Clip", {1, Clip}},
      {"Concat", {1, [](N n) { return lower::Concatenate(n.b, n.Present(), n.Integer("axis", 1)); }}},
      {"Constant", {0, Constant}},
      {"ConstantOfShape", {1, ConstantOfShape}},
      {"Conv", {2, LowerConv}},
      {"ConvTranspose", {2, LowerConvTranspose}},
      {"DepthToSpace", {1, DepthToSpace}},
      {"Div", {2, Chain<kDiv>}},
      {"Dropout", {1, Dropout}},
      {"Erf", {1, Unary<kErf>}},
      {"Exp", {1, Unary<kExp>}},
      {"Expand", {2, [](N n) { return n.b.Add(Expand(), n.Present()); }}},
      {"Flatten", {1, [](N n) { return lower::Flatten(n.b, n.in(0), n.Integer("axis", 1)); }}},
      {"Floor", {1, Unary<kFloor>}},
      {"Gather", {2, Gathered}},
      {"Gelu", {1, [](N n) { return lower::Gelu(n.b, n.in(0), n.Text("approximate", "") == "tanh"); }}},
      {"Gemm", {2, Gemm}},
      {"GlobalAveragePool", {1, GlobalPool<Reduce::Kind::kMean>}},
      {"GlobalMaxPool", {1, GlobalPool<Reduce::Kind::kMax>}},
      {"HardSigmoid", {1, [](N n) { return lower::HardSigmoid(n.b, n.in(0), n.Float("alpha", 0.2f), n.Float("beta", 0.5f)); }}},
      {"HardSwish", {1, [](N n) { return n.b.Unary(kHardSwish, n.in(0), 1.0f / 6, 0.5f); }}},
      {"Identity", {1, [](N n) -> Id { return n.in(0); }}},
      {"LayerNormalization", {2, LayerNormalization}},
      {"LeakyRelu", {1, [](N n) { return n.b.Unary(kLeakyRelu, n.in(0), n.Float("alpha", 0.01f)); }}},
      {"Log", {1, Unary<kLog>}},
      {"LogSoftmax", {1, Softmaxed<true>}},
      {"MatMul", {2, [](N n) { return lower::MatrixProduct(n.b, n.in(0), n.in(1)); }}},
      {"Max", {1, Chain<kMax>}},
      {"MaxPool", {1, [](N n) { return LowerPool(n, true); }}},
      {"Min", {1, Chain<kMin>}},
      {"Mul", {2, Chain<kMul>}},
      {"Neg", {1, [](N n) { return lower::Affine(n.b, n.in(0), -1); }}},
      {"PRelu", {2, Chain<kPRelu>}},
      {"Pad", {1, Padded}},
      {"Pow", {2, Chain<kPow>}},
      {"Reciprocal", {1, [](N n) { return n.b.Binary(kDiv, n.b.Scalar(1, n.b[n.in(0)].type), n.in(0)); }}},
      {"ReduceMax", {1, Reduction<Reduce::Kind::kMax>}},
      {"ReduceMean", {1, Reduction<Reduce::Kind::kMean>}},
      {"ReduceMin", {1, Reduction<Reduce::Kind::kMin>}},
      {"ReduceProd", {1, Reduction<Reduce::Kind::kProduct>}},
      {"ReduceSum", {1, Reduction<Reduce::Kind::kSum>}},
      {"Relu", {1, [](N n) { return lower::WithScalar(n.b, kMax, n.in(0), 0); }}},
      {"Reshape", {2, Reshaped}},
      {"Resize", {1, LowerResize}},
      {"Shape", {1, [](N n) { return lower::Dimensions(n.b, n.in(0), n.Integer("start", 0), n.Integer("end", kMaxRank)); }}},
      {"Sigmoid", {1, Unary<kSigmoid>}},
      {"Slice", {1, Sliced}},
      {"Softmax", {1, Softmaxed<false>}},
      {"Split", {1, Split}},
      {"Sqrt", {1, Unary<kSqrt>}},
      {"Squeeze", {1, [](N n) -> Id { return lower::Squeeze(n.b, n.in(0), SKIFF_TRY(n.ConstantList("axes", 1))); }}},
      {"Sub", {2, Chain<kSub>}},
      {"Sum", {1, Chain<kAdd>}},
      {"Tanh", {1, Unary<kTanh>}},
      {"Transpose", {1, Transposed}},
      {"Unsqueeze", {1, [](N n) -> Id { return lower::Unsqueeze(n.b, n.in(0), SKIFF_TRY(n.ConstantList("axes", 1))); }}},
      {"Upsample", {1, LowerResize}},
  };
  // clang-format on
  const auto found = kRules.find(op_type);
  return found == kRules.end() ? nullptr : &found->second;
}

}  // namespace skiff::lite::onnx
