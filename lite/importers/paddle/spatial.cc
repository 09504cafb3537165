// Paddle's convolutions, pools and interpolation.
#include "lite/importers/paddle/operators.h"

namespace skiff::lite::paddle {
namespace {

using lower::Id;

bool ChannelsFirst(const SourceOp& op) {
  return op.Text("data_format", op.Text("data_layout", "")) != "NHWC";
}
Dims SpatialAxes(const SourceOp& op) { return Dims::Iota(2, ChannelsFirst(op) ? 2 : 1); }

Window ReadWindow(const SourceOp& op) {
  Window window = Window::Dense(2);
  window.strides = op.Integers("strides", window.strides);
  const std::string algorithm = op.Text("padding_algorithm", "EXPLICIT");
  if (algorithm == "SAME") {  // Paddle ignores the dilations here.
    window.padding = Window::Padding::kSameUpper;
    return window;
  }
  window.dilations = op.Integers("dilations", window.dilations);
  if (algorithm == "VALID") return window;
  const Dims pads = op.Integers("paddings", window.pad_begin);
  window.pad_begin = pads.size() == 4 ? pads.Pick({0, 2}) : pads;
  window.pad_end = pads.size() == 4 ? pads.Pick({1, 3}) : pads;
  return window;
}

Id Convolve(SourceOp& op, const std::shared_ptr<ConvBase>& conv, ValueId weights) {
  SKIFF_REQUIRE(op.Text("fuse_activation", "").empty() && !op.Flag("fuse_relu") &&
                    !op.Optional("ResidualData"),
                "it was fused for oneDNN; export the model without inference optimizations");
  conv->window = ReadWindow(op);
  conv->groups = op.Integer("groups", 1);
  std::vector<ValueId> inputs{op.x, weights};
  if (const lower::OptionalId bias = op.Optional("Bias")) inputs.push_back(*bias);
  return lower::Spatial(op.b, conv, inputs, ChannelsFirst(op));
}

// Sizes outrank scales; within each, tensors outrank attributes.
Id InterpolationAmounts(SourceOp& op) {
  if (op.Optional("SizeTensor") || op.Optional("OutSize")) {
    return op.IntegerList("SizeTensor", "OutSize", "");
  }
  if (const lower::OptionalId scale = op.Optional("Scale")) {
    return op.b.Add(Expand(), {*scale, op.b.Integers({2})});
  }
  const std::vector<float>& scales = op.Floats("scale");
  if (!scales.empty() && scales[0] > 0) return op.b.Floats({{scales.front(), scales.back()}});
  return op.b.Integers({op.Integer("out_h", -1), op.Integer("out_w", -1)});
}

}  // namespace

Id LowerConv(SourceOp& op) {
  const ValueId weights = SKIFF_TRY(lower::ConvWeights(op.b, SKIFF_TRY(op.In("Filter"))));
  return Convolve(op, std::make_shared<Conv>(), weights);
}

Id LowerConvTranspose(SourceOp& op) {
  const ValueId weights = SKIFF_TRY(
      lower::ConvTransposeWeights(op.b, SKIFF_TRY(op.In("Filter")), op.Integer("groups", 1)));
  const auto conv = std::make_shared<ConvTranspose>();
  conv->output_padding = op.Integers("output_padding");
  conv->output_size = op.Integers("output_size");
  conv->forward_pads = true;
  return Convolve(op, conv, weights);
}

Id LowerPool(SourceOp& op) {
  const std::string type = op.Text("pooling_type", "max");
  SKIFF_REQUIRE(type == "max" || type == "avg", "pooling type '", type,
                "' is not supported; use max or avg");
  const auto pool = std::make_shared<Pool>();
  pool->kernel = op.Integers("ksize");
  pool->adaptive = op.Flag("adaptive");
  if (op.Flag("global_pooling") || (pool->adaptive && pool->kernel == Dims{1, 1})) {
    return lower::Reduction(op.b, type == "max" ? Reduce::Kind::kMax : Reduce::Kind::kMean, op.x,
                            SpatialAxes(op), true);
  }
  pool->kind = type == "max"                ? Pool::Kind::kMax
               : op.Flag("exclusive", true) ? Pool::Kind::kAverage
                                            : Pool::Kind::kAverageWithEvenPads;
  pool->window = pool->adaptive ? Window::Dense(2) : ReadWindow(op);
  pool->rounding = op.Flag("ceil_mode") ? Pool::Rounding::kUpAlways : Pool::Rounding::kDown;
  return lower::Spatial(op.b, pool, {op.x}, ChannelsFirst(op));
}

Id LowerInterpolation(SourceOp& op, bool linear) {
  using enum Resize::Coordinates;
  const bool align = op.Flag("align_corners", true);
  Resize resize;
  resize.axes = SpatialAxes(op);
  resize.mode = linear  ? Resize::Mode::kLinear
                : align ? Resize::Mode::kHalfUp
                        : Resize::Mode::kFloor;
  resize.coordinates = align                                        ? kAlignCorners
                       : linear && op.Integer("align_mode", 1) == 0 ? kPytorchHalfPixel
                                                                    : kAsymmetric;
  resize.by_ratio = true;
  const ValueId amounts = SKIFF_TRY(InterpolationAmounts(op));
  return op.b.Add(resize, {op.x, amounts});
}

}  // namespace skiff::lite::paddle
