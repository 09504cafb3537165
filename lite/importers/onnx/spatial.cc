// ONNX's convolutions, pools and resizing.
#include "lite/importers/onnx/operators.h"

namespace skiff::lite::onnx {
namespace {

using lower::Id;

template <typename T>
Result<T> Choice(const SourceNode& n, const std::string& attribute,
                 std::initializer_list<std::pair<std::string, T>> choices) {
  const std::string given = n.Text(attribute, choices.begin()->first);
  for (const auto& [name, value] : choices) {
    if (name == given) return value;
  }
  return Error(attribute, " '", given, "' is not supported; export the model with another");
}

Result<Window> ReadWindow(const SourceNode& n) {
  using enum Window::Padding;
  const int axes = n.b.RankOf(n.in(0)) - 2;
  Window window = Window::Dense(axes);
  window.strides = n.Integers("strides", window.strides);
  window.dilations = n.Integers("dilations", window.dilations);
  window.padding = SKIFF_TRY(Choice<Window::Padding>(n, "auto_pad",
                                                     {{"NOTSET", kExplicit},
                                                      {"VALID", kExplicit},
                                                      {"SAME_UPPER", kSameUpper},
                                                      {"SAME_LOWER", kSameLower}}));
  if (const Dims pads = n.Integers("pads");
      !pads.empty() && n.Text("auto_pad", "NOTSET") == "NOTSET") {
    window.pad_begin = pads.Sub(0, pads.size() / 2);
    window.pad_end = pads.Sub(pads.size() / 2, pads.size());
  }
  return window;
}

Id Convolve(SourceNode& n, const std::shared_ptr<ConvBase>& op, ValueId weights) {
  std::vector<ValueId> inputs = n.Present();
  inputs[1] = weights;
  op->groups = n.Integer("group", 1);
  return lower::Spatial(n.b, op, inputs, true);
}

// Leaves out the axes that are known not to change, so that the fast kernel takes the rest.
Id ResizeChangedAxes(Builder& b, Resize op, ValueId x, ValueId amounts) {
  const Value given = b[amounts];
  const Shape shape = b.ShapeOfValue(x);
  SKIFF_TRY(b.Add(op, {x, amounts}));  // Validates.
  Dims changed;
  for (int i = 0; i < op.axes.size(); ++i) {
    const bool same = given.data != nullptr &&
                      (given.type == DataType::kFloat32 ? given.as()[i] == 1
                                                        : given.Integer(i) == shape[op.axes[i]]);
    if (!same) changed.push_back(i);
  }
  if (changed.empty()) return x;
  op.axes = op.axes.Pick(changed);
  amounts = SKIFF_TRY(b.Add(Gather(0), {amounts, b.Integers(changed)}));
  return b.Add(op, {x, amounts});
}

}  // namespace

Id LowerConv(SourceNode& n) {
  const auto op = std::make_shared<Conv>();
  op->window = SKIFF_TRY(ReadWindow(n));
  return Convolve(n, op, SKIFF_TRY(lower::ConvWeights(n.b, n.in(1))));
}

Id LowerConvTranspose(SourceNode& n) {
  const auto op = std::make_shared<ConvTranspose>();
  op->window = SKIFF_TRY(ReadWindow(n));
  op->output_padding = n.Integers("output_padding");
  if (const Dims size = n.Integers("output_shape"); !size.empty()) {
    op->output_size = size.Sub(std::max(size.size() - op->window.strides.size(), 0), size.size());
    if (op->window.padding == Window::Padding::kExplicit) {
      op->window.padding = Window::Padding::kSameLower;
    }
  }
  return Convolve(n, op,
                  SKIFF_TRY(lower::ConvTransposeWeights(n.b, n.in(1), n.Integer("group", 1))));
}

Id LowerPool(SourceNode& n, bool max) {
  const auto op = std::make_shared<Pool>();
  op->kind = max                                 ? Pool::Kind::kMax
             : n.Integer("count_include_pad", 0) ? Pool::Kind::kAverageWithPads
                                                 : Pool::Kind::kAverage;
  op->kernel = n.Integers("kernel_shape");
  op->window = SKIFF_TRY(ReadWindow(n));
  op->rounding = n.Integer("ceil_mode", 0) ? Pool::Rounding::kUp : Pool::Rounding::kDown;
  return lower::Spatial(n.b, op, {n.in(0)}, true);
}

Id LowerResize(SourceNode& n) {
  using enum Resize::Mode;
  using To = Resize::Coordinates;
  Resize op;
  op.axes = SKIFF_TRY(
      lower::Axes(n.Integers("axes", Dims::Iota(n.b.RankOf(n.in(0)))), n.b.RankOf(n.in(0))));
  op.mode = SKIFF_TRY(Choice<Resize::Mode>(
      n, "mode", {{"nearest", kFloor}, {"linear", kLinear}, {"bilinear", kLinear}}));
  if (n.opset < 11) {  // Upsample, too.
    const ValueId scales = n.Optional(1) ? n.in(1) : n.b.Floats(n.Floats("scales"));
    if (op.mode != kFloor) return ResizeChangedAxes(n.b, op, n.in(0), scales);
    // ONNX Runtime rounds down on the axes that grow, and up on those that shrink.
    const ValueId growth = SKIFF_TRY(lower::WithScalar(n.b, Function::kMax, scales, 1));
    const ValueId shrinkage = SKIFF_TRY(lower::WithScalar(n.b, Function::kMin, scales, 1));
    const ValueId grown = SKIFF_TRY(ResizeChangedAxes(n.b, op, n.in(0), growth));
    op.mode = kCeil;
    return ResizeChangedAxes(n.b, op, grown, shrinkage);
  }
  if (op.mode != kLinear) {
    op.mode = SKIFF_TRY(Choice<Resize::Mode>(n, "nearest_mode",
                                             {{"round_prefer_floor", kHalfDown},
                                              {"round_prefer_ceil", kHalfUp},
                                              {"floor", kFloor},
                                              {"ceil", kCeil}}));
  }
  op.coordinates =
      SKIFF_TRY(Choice<Resize::Coordinates>(n, "coordinate_transformation_mode",
                                            {{"half_pixel", To::kHalfPixel},
                                             {"pytorch_half_pixel", To::kPytorchHalfPixel},
                                             {"align_corners", To::kAlignCorners},
                                             {"asymmetric", To::kAsymmetric}}));
  SKIFF_TRY(Choice<bool>(n, "keep_aspect_ratio_policy", {{"stretch", true}}));
  SKIFF_REQUIRE(n.Integer("antialias", 0) == 0,
                "antialias is not supported; export the model without it");
  const int amounts = n.Optional(3) && n.b[n.in(3)].count() != 0 ? 3 : 2;
  SKIFF_REQUIRE(n.Optional(amounts), "it has neither scales nor sizes");
  return ResizeChangedAxes(n.b, op, n.in(0), n.in(amounts));
}

}  // namespace skiff::lite::onnx
