// LowerToIntegers, against the float arithmetic that a quantized graph spells out.
#include "harness/harness.h"
#include "harness/opencl_turn.h"
#include "harness/quantized_graph.h"
#include "lite/optimizer/check.h"
#include "lite/optimizer/grid.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/samples.h"

namespace skiff::lite {
namespace {

using enum Function;

std::string OperatorsOf(const Graph& graph) {
  std::string names;
  for (const Node& node : graph.nodes) names += Cat(names.empty() ? "" : " ", node.op->info().name);
  return names;
}

std::unique_ptr<Executor> RunOnSamples(const Graph& graph, std::string_view targets) {
  std::vector<Value> samples;
  samples.reserve(graph.inputs.size());
  for (ValueId id : graph.inputs) {
    samples.push_back(SampleInput(graph.values[id], 1, samples.size()));
  }
  auto executor = OpenExecutor(graph, targets);
  Take(executor->Run(std::vector<Tensor>(samples.begin(), samples.end())));
  return executor;
}

// Gives the optimized graph's operators. The output is bytes, each off by at most one.
std::string ExpectWithinOneStep(const Graph& graph) {
  const Graph optimized = Take(Optimize(graph, AllKernels()));
  const auto reference = RunOnSamples(graph, "host"), tuned = RunOnSamples(optimized, "cpu");
  const Tensor &want = reference->output(0), &got = tuned->output(0);
  EXPECT_EQ(Cat(got), Cat(want));
  int64_t most = 0, total = 0;
  for (int64_t i = 0; i < want.count(); ++i) {
    most = std::max(most, std::abs(got.Integer(i) - want.Integer(i)));
    total += std::abs(got.Integer(i) - want.Integer(i));
  }
  EXPECT_LE(most, 1);
  EXPECT_LE(total, 2 + want.count() / 8);
  EXPECT_EQ(Take(TryOut(&graph, optimized, Take(OpenBackends("cpu")))).skipped, "");
  return OperatorsOf(optimized);
}

TEST(Integers, GridsAreRecoveredWhateverScaledThem) {
  ForSeeds(200, [](TestGraph& g) {
    const int64_t zero = g.Between(0, 255), reach = g.Between(1, 255);
    const float scale = static_cast<float>(g.Between(1, 1000)) * g.OneOf({1e-9f, -3e-3f, 7.0f});
    std::vector<float> values(g.Between(1, 40));
    for (float& value : values) {
      value =
          static_cast<float>(std::clamp<int64_t>(zero + g.Between(-reach, reach), 0, 255) - zero) *
          0.3f * scale;
    }
    const Quantization grid = FindGrid(values).value_or(Quantization{NAN});
    for (const float value : values) {
      const auto steps = static_cast<float>(LevelOf(value, grid).value_or(0) - grid.zero);
      EXPECT_NEAR(steps * grid.scale, value, 1e-3f * grid.scale);
    }
  });
  TestGraph g;
  EXPECT_FALSE(FindColumnGrids(g.b[g.Weights({30, 4})]));
}

TEST(Integers, ConvolutionsTakeTheirPaddingBatchNormAndClamp) {
  ForSeeds(40, [](TestGraph& g) {
    QuantizedGraph q(g);
    const Quantization grid = q.AnyGrid();
    ValueId x = q.Floats(q.Flipped(g.In({1, 9, 8, 6}, DataType::kInt8)), grid);
    x = g.Add(Pad({1, 2}, Pad::Mode::kConstant),
              {x, g.b.Integers({0, 1}), g.b.Integers({1, 1}), g.b.Scalar(0)});
    x = q.Floats(q.Flipped(q.Flipped(g.Add(Quantize(grid), {x}))), grid);
    ValueId y = q.Convolve(x, 12, g.OneOf({1, 2, 6}));
    y = g.Binary(kAdd, g.Binary(kMul, y, g.Unary(kAbs, g.Weights({12}))), g.Weights({12}));
    EXPECT_EQ(ExpectWithinOneStep(g.Finish({q.Bytes(y)})), "Lookup IntegerConv");
  });
}

TEST(Integers, ABiasSurvivesWeightsThatAreZeroOrTiny) {
  TestGraph g;
  const ValueId x = QuantizedGraph(g).In({5, 2});
  const ValueId y = g.Add(MatMul(), {x, g.Floats({2, 3}, {0, 1e-20f, 0, 0, 2e-20f, 0}),
                                     g.Floats({3}, {0.37f, -0.61f, 0})});
  const Graph graph = g.Finish({y});
  ExpectMatchesHost(graph, {.kernel = "IntegerConv"});
}

TEST(Integers, ABiasSurvivesAnInputThatIsAlwaysZero) {
  TestGraph g;
  const ValueId negative = QuantizedGraph(g).Floats(g.In({1, 2}, DataType::kUInt8), {0.02f, 255});
  const ValueId y =
      g.Add(MatMul(), {g.Unary(kClamp, negative, 0, 6), g.Floats({2, 2}, {9, 3, 3, 9}),
                       g.Floats({2}, {0.37f, -0.61f})});
  const auto tuned = RunOnSamples(Take(Optimize(g.Finish({y}), AllKernels())), "cpu");
  EXPECT_EQ(ElementsOf(tuned->output(0)), (std::vector{0.37f, -0.61f}));
}

TEST(Integers, AnAverageOverThreeAxesIsRescaledOnce) {
  TestGraph g;
  QuantizedGraph q(g);
  Pool pool;
  pool.kind = Pool::Kind::kAverage;
  pool.kernel = {2, 2, 2};
  pool.window = Window::Dense(3);
  const ValueId x = g.In({1, 3, 4, 5, 6}, DataType::kUInt8);
  const ValueId mean = g.Add(pool, {q.Floats(x, {0.02f, 100})});
  ExpectWithinOneStep(
      g.Finish({g.Add(Quantize(Quantization{0.03f, 128}), {mean}), g.Add(pool, {x})}));
}

TEST(Integers, WeightsOffAnyGridStayFloat) {
  TestGraph g;
  QuantizedGraph q(g);
  EXPECT_EQ(ExpectWithinOneStep(g.Finish({q.Bytes(g.Convolve(q.In({1, 4, 4, 5}), 3, 4))}))
                .find("Integer"),
            std::string::npos);
}

TEST(Integers, AnyFunctionOfOneInputIsOneTable) {
  ForSeeds(20, [](TestGraph& g) {
    QuantizedGraph q(g);
    const ValueId x = q.In({3, 300});
    const ValueId swish = g.Binary(kMul, x, q.Rounded(g.Unary(kSigmoid, x)));
    const ValueId y = g.Binary(kSub, q.Rounded(swish), g.Floats({1, 1}, {0.4f}));
    EXPECT_EQ(ExpectWithinOneStep(g.Finish({q.Flipped(q.Bytes(y))})), "Lookup");
  });
}

TEST(Integers, EachKindOfNodeStaysInBytes) {
  ForSeeds(150, [](TestGraph& g) {
    QuantizedGraph q(g);
    const Shape shape{2, 5, 7, 9};
    const ValueId x = q.In(shape);
    Resize resize;
    resize.axes = {1, 2};
    resize.mode = g.OneOf({Resize::Mode::kLinear, Resize::Mode::kHalfUp});
    ValueId y = x;
    switch (g.Between(0, 7)) {
      case 0: y = g.Binary(g.OneOf({kAdd, kSub, kMul}), x, q.In({2, 1, 1, 9})); break;
      case 1:
        y = g.Binary(g.OneOf({kAdd, kMul}), g.Add(Regroup({2}), {q.Weights({9, 1}, true)}), x);
        break;
      case 2: y = g.Add(q.AnyPool(2), {x}); break;
      case 3: y = g.Add(Reduce(Reduce::Kind::kMean, {1, 2}), {x}); break;
      case 4: y = g.Add(resize, {x, g.b.Integers({11, 6})}); break;
      case 5: y = g.Add(Concat(3), {x, q.In(shape)}); break;
      case 6:
        y = g.Binary(kDiv, g.Binary(kSub, x, g.Weights({9})), g.Unary(kExp, g.Weights({1, 1, 9})));
        y = g.Binary(kAdd, g.Weights({9}), g.Unary(kAffine, y, -0.7f, 0.2f));
        break;
      default: y = g.Add(Transpose({0, 3, 1, 2}), {g.Unary(kClamp, x, 0, INFINITY)});
    }
    const std::string operators = ExpectWithinOneStep(g.Finish({q.Bytes(y)}));
    EXPECT_EQ(operators.find("uantize"), std::string::npos) << operators;
  });
}

TEST(Integers, AProductOfFloatsTakesOverTheDivision) {
  ForSeeds(10, [](TestGraph& g) {
    const ValueId y = g.Binary(kMul, g.In({7, 33}), g.Weights({33}));
    EXPECT_EQ(ExpectWithinOneStep(g.Finish({QuantizedGraph(g).Bytes(y)})), "Elementwise Quantize");
  });
}

TEST(Integers, AValueThatIsAlsoReadAsFloatsIsComputedOnce) {
  TestGraph g;
  QuantizedGraph q(g);
  const ValueId y = q.Convolve(q.In({1, 6, 6, 4}), 8);
  EXPECT_EQ(ExpectWithinOneStep(g.Finish({g.Add(Quantize(q.AnyGrid()), {y}), y})),
            "IntegerConv Quantize");
}

TEST(Integers, DynamicProductsAndRecurrentLayersStayNearFloat) {
  ForSeeds(12, [](TestGraph& g) {
    QuantizedGraph q(g);
    Recurrent cell;
    cell.cell =
        g.OneOf({Recurrent::Cell::kLstm, Recurrent::Cell::kGru, Recurrent::Cell::kGruResetFirst});
    const int64_t units = g.Between(53, 70), width = cell.gates() * units;
    const ValueId gates = g.Add(MatMul(), {g.In({6, 3, 65}), q.Weights({65, width}, g.Coin())});
    const ValueId y = g.Add(cell, {gates, q.Weights({units, width}, g.Coin()), g.In({3, units}),
                                   g.In({3, units}), g.b.Floats({}), g.b.Integers({})});
    const Graph graph = MarkDynamic(g.Finish({y})), optimized = Take(Optimize(graph, AllKernels()));
    ASSERT_EQ(OperatorsOf(optimized), "DynamicMatMul Recurrent");
    EXPECT_EQ(optimized.In(optimized.nodes[1])[Recurrent::kWeights].type, DataType::kInt8);
    const auto reference = RunOnSamples(graph, "host");
    for (const char* targets : {"cpu", "host", CurrentOpenClTurn() ? "opencl" : "cpu"}) {
      EXPECT_LT(RelativeError(RunOnSamples(optimized, targets)->output(0), reference->output(0)),
                0.01);
    }
  });
}

TEST(Integers, OnlyPointwiseConvolutionsAreDynamic) {
  for (const int64_t side : {1, 3}) {
    TestGraph g;
    Conv conv;
    conv.window = Window::Dense(2);
    const ValueId y =
        g.Add(conv, {g.In({2, 4, 5, 96}), QuantizedGraph(g).Weights({side, side, 96, 100})});
    const Graph graph = MarkDynamic(g.Finish({y})), optimized = Take(Optimize(graph, AllKernels()));
    EXPECT_EQ(OperatorsOf(optimized), side == 1 ? "DynamicMatMul" : "Conv");
    EXPECT_LT(RelativeError(RunOnSamples(optimized, "cpu")->output(0),
                            RunOnSamples(graph, "host")->output(0)),
              0.01);
  }
}

TEST(Integers, AMatrixThatOnlyPicksStaysExact) {
  TestGraph g;
  std::vector<float> identity(size_t{100} * 100);
  for (size_t i = 0; i < 100; ++i) identity[i * 101] = 1;
  const Graph graph = g.Finish({g.Add(MatMul(), {g.In({3, 100}), g.Floats({100, 100}, identity)})});
  EXPECT_EQ(OperatorsOf(Take(Optimize(MarkDynamic(graph), AllKernels()))), "MatMul");
}

}  // namespace
}  // namespace skiff::lite
