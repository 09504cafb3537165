#include "reliability/networks.h"

#include <unistd.h>

#include <fstream>

#include "harness/quantized_graph.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/samples.h"

namespace skiff {

using enum lite::Function;
using lite::Cat, lite::kOpen, lite::Take, lite::TestGraph, lite::ValueId;

Network::Network(const std::string& name, const lite::Graph& graph,
                 std::vector<std::string> kernels)
    : name(name),
      path(Cat(testing::TempDir(), "skiff-", name, "-", getpid())),
      kernels(std::move(kernels)) {
  std::ofstream(path, std::ios::binary)
      << lite::WriteModel(Take(lite::Optimize(graph, lite::AllKernels()))).view;
}

Network::~Network() { unlink(path.c_str()); }

Network Convolutions() {
  TestGraph g;
  const ValueId picture = Take(g.b.Permute(g.In({1, 3, kOpen, kOpen}), {0, 2, 3, 1}));
  const ValueId wide = g.Unary(kLeakyRelu, g.Convolve(picture, 3, 16), 0.1f);
  const ValueId block = g.Convolve(g.Convolve(wide, 3, 16, 16), 1, 32);
  const ValueId dense = g.Binary(kAdd, g.Convolve(block, 3, 32), block);
  lite::Pool pool;
  pool.window = lite::Window::Dense(2);
  pool.kernel = pool.window.strides = {2, 2};
  const ValueId pooled = g.Add(pool, {dense});
  lite::ConvTranspose spread;
  spread.window = pool.window;
  spread.output_padding = {0, 0};
  lite::Resize resize;
  resize.axes = {1, 2};
  resize.mode = lite::Resize::Mode::kLinear;
  // The sum broadcasts the convolution, whose kernel then declines it as an epilogue.
  const ValueId declined = g.Binary(kAdd, g.Convolve(pooled, 1, 2), g.Weights({2, 1, 1, 2}));
  return {"convolutions",
          g.Finish({g.Add(spread, {pooled, g.Weights({3, 3, 32, 4}), g.Weights({4})}),
                    g.Add(lite::Softmax(3, false), {g.Add(resize, {pooled, g.b.Integers({5, 5})})}),
                    declined}),
          {"bands", "winograd", "Pool", "ConvTranspose", "Resize", "Softmax"}};
}

Network Sequences() {
  constexpr int64_t kWidth = 32;
  TestGraph g;
  const auto product = [&](ValueId x, ValueId y) { return g.Add(lite::MatMul(), {x, y}); };
  const ValueId x = g.In({1, kOpen, kWidth});
  const lite::Reduce mean(lite::Reduce::Kind::kMean, {2});
  const ValueId squares = g.Unary(kAffine, g.Add(mean, {g.Binary(kMul, x, x)}), 1, 1e-5f);
  const ValueId normal = g.Binary(kDiv, x, g.Unary(kSqrt, squares));
  const ValueId scores = product(normal, Take(g.b.Permute(x, {0, 2, 1})));
  const ValueId attended = product(g.Add(lite::Softmax(2, false), {scores}), x);
  const ValueId gates =
      product(Take(g.b.Permute(attended, {1, 0, 2})), g.Weights({kWidth, 4 * kWidth}));
  const ValueId steps =
      Take(g.b.AddNode(std::make_shared<lite::Recurrent>(),
                       {gates, g.Weights({kWidth, 4 * kWidth}), g.Weights({1, kWidth}),
                        g.Weights({1, kWidth}), g.Weights({0}), g.b.Integers({})}))[0];
  const ValueId best =
      Take(g.b.AddNode(std::make_shared<lite::TopK>(2, true), {steps, g.b.Integers({1})}))[1];
  const ValueId pairs = Take(g.b.ReshapeTo(x, {-1, kWidth / 2, 2}));
  return {"sequences",
          g.Finish({steps, g.Add(lite::Gather(0), {g.Weights({kWidth, 3}), best}),
                    g.Add(lite::Fourier(), {pairs})}),
          {"normalization", "attention", "MatMul", "Recurrent", "TopK", "Gather", "Fourier"}};
}

Network Detector() {
  TestGraph g;
  const ValueId boxes = g.In({1, kOpen, 4}), scores = g.In({1, 1, kOpen});
  const std::vector<ValueId> kept =
      Take(g.b.AddNode(std::make_shared<lite::Nms>(),
                       {boxes, scores, g.b.Scalar(0.5), g.b.Scalar(0), g.b.Integers({50})}));
  const ValueId found = g.Add(lite::Reduce(lite::Reduce::Kind::kSum, {0, 1, 2}),
                              {g.Binary(kLess, g.b.Scalar(0), kept[1])});
  const ValueId count = Take(g.b.ReshapeTo(Take(g.b.Cast(found, lite::DataType::kInt64)), {1}));
  const ValueId indices =
      g.Add(lite::Slice({2}), {kept[0], g.b.Integers({0}), count, g.b.Integers({1})});
  const ValueId chosen = g.Add(lite::Gather(1), {boxes, indices});
  const ValueId points = Take(g.b.ReshapeTo(boxes, {1, -1, 2}));
  const lite::Sample sample(lite::Sample::Mode::kLinear, lite::Sample::Border::kEdge);
  return {"detector",
          g.Finish({chosen, g.Add(lite::ShapeOf(), {chosen}),
                    g.Add(sample, {g.Weights({1, 3, 3, 8}), points})}),
          {"Nms", "Gather", "(planned)", "Sample"}};
}

// In every other trip of a loop, a list doubles.
Network Branches() {
  using lite::DataType::kBool, lite::DataType::kInt64;
  TestGraph yes, no, body, g;
  const ValueId half = yes.In({kOpen});
  lite::If branch;
  branch.bodies = {
      std::make_shared<lite::Graph>(yes.Finish({yes.Add(lite::Concat(0), {half, half})})),
      std::make_shared<lite::Graph>(no.Finish({no.Unary(kTanh, no.In({kOpen}))}))};
  const ValueId odd = body.Binary(kBitAnd, body.In({}, kInt64), body.b.Scalar(1, kInt64));
  const ValueId list = body.Add(branch, {Take(body.b.Cast(odd, kBool)), body.In({kOpen})});
  const ValueId sum = body.Add(lite::Reduce(lite::Reduce::Kind::kSum, {0}), {list});
  lite::Loop loop(1);
  loop.bodies = {std::make_shared<lite::Graph>(body.Finish({body.b.Scalar(1, kBool), list, sum}))};
  const std::vector<ValueId> out =
      Take(g.b.AddNode(std::make_shared<lite::Loop>(loop),
                       {g.b.Scalar(3, kInt64), g.b.Scalar(1, kBool), g.In({kOpen})}));
  return {"branches", g.Finish({g.Unary(kAbs, out[0]), out[1]}), {"Loop", "If", "Concat"}};
}

Network Quantized() {
  TestGraph g;
  lite::QuantizedGraph q(g);
  const auto convolve = [&](ValueId x, int64_t side, int64_t groups) {
    lite::Conv conv;
    conv.window = lite::Window::Dense(2);
    conv.window.padding = lite::Window::Padding::kSameUpper;
    conv.groups = groups;
    const lite::Shape shape{side, side, g.ShapeOf(x).back() / groups, 8};
    return q.Rounded(g.Add(conv, {x, q.Weights(shape, groups > 1), g.Weights({8})}));
  };
  const ValueId first = convolve(q.Rounded(g.In({1, kOpen, kOpen, 3})), 3, 1);
  const ValueId sum = q.Rounded(g.Binary(kAdd, convolve(convolve(first, 3, 8), 1, 1), first));
  lite::Pool pool;
  pool.window = lite::Window::Dense(2);
  pool.kernel = pool.window.strides = {2, 2};
  return {"quantized",
          g.Finish({q.Rounded(g.Add(pool, {sum}))}),
          {"Quantize", "IntegerConv (direct)", "depthwise", "IntegerBinary", "Pool"}};
}

Inputs::Inputs(const Model& model, int64_t side, unsigned seed) {
  for (const Port& port : model.inputs()) {
    const lite::Value declared{
        {.type = static_cast<lite::DataType>(port.type),
         .shape = {port.shape.data(), port.shape.data() + port.shape.size()}}};
    const lite::Value& value = values.emplace_back(lite::SampleInput(declared, side, seed++));
    tensors.emplace_back(value.data, port.type,
                         std::vector(value.shape.begin(), value.shape.end()));
  }
}

void Inputs::Scatter(float value, int step) {
  for (const lite::Value& input : values) {
    if (input.type != lite::DataType::kFloat32) continue;
    for (int64_t i = 0; i < input.count(); i += step) input.as()[i] = value;
  }
}

std::string ResultOf(const Predictor& predictor) {
  std::string result;
  for (size_t i = 0; predictor.output(i).data() != nullptr || predictor.output(i).rank() > 0; ++i) {
    const Tensor output = predictor.output(i);
    for (const int64_t size : output.shape()) result += Cat(size, ",");
    result += std::string_view(static_cast<const char*>(output.data()), output.bytes());
  }
  return result;
}

std::string ResultOf(const Model& model, const Inputs& inputs) {
  Predictor predictor;
  EXPECT_STREQ(predictor.Open(model).message(), "");
  EXPECT_STREQ(predictor.Run(inputs.tensors).message(), "");
  return ResultOf(predictor);
}

}  // namespace skiff
