#include "harness/harness.h"
#include "lite/optimizer/check.h"
#include "lite/optimizer/passes.h"

namespace skiff::lite {
namespace {

using enum Function;

// As an importer writes it for a channels-first framework.
ValueId ConvolvePlanes(TestGraph& g, ValueId x, int64_t kernel, int64_t outputs,
                       int64_t groups = 1) {
  return g.Add(Transpose({0, 3, 1, 2}),
               {g.Convolve(g.Add(Transpose({0, 2, 3, 1}), {x}), kernel, outputs, groups)});
}

ValueId Shuffle(TestGraph& g, ValueId x) {
  const Shape shape = g.ShapeOf(x);
  x = Take(g.b.ReshapeTo(x, {-1, 2, shape[1] / 2, shape[2], shape[3]}));
  return Take(g.b.ReshapeTo(g.Add(Transpose({0, 2, 1, 3, 4}), {x}), Dims{-1} + shape.Sub(1, 4)));
}

std::string OptimizedOps(const Graph& graph) {
  std::string names;
  for (const Node& node : Take(Optimize(graph, AllKernels())).nodes) {
    names += Cat(names.empty() ? "" : " ", node.op->info().name);
  }
  return names;
}

TEST(Optimizer, FoldsBatchNormFusesAndGoesChannelsLast) {
  TestGraph g;
  const ValueId x = g.In({kOpen, 8, kOpen, kOpen});
  ValueId y = ConvolvePlanes(g, x, 3, 8);
  y = g.Binary(kAdd, g.Binary(kMul, y, g.Weights({8, 1, 1})), g.Weights({8, 1, 1}));
  y = ConvolvePlanes(g, g.Binary(kMax, y, g.b.Scalar(0)), 1, 8);
  g.Unary(kExp, y);  // Dead.
  const Graph graph = g.Finish({g.Unary(kSigmoid, g.Binary(kAdd, y, x))});
  EXPECT_EQ(OptimizedOps(graph), "Transpose Conv Elementwise Conv Elementwise Transpose");
  ExpectMatchesHost(graph,
                    {.shapes = {{{1, 8, 5, 7}}, {{2, 8, 19, 3}}, {{0, 8, 4, 4}}, {{1, 8, 5, 7}}}});
}

TEST(Optimizer, KeepsAChannelShuffleChannelsLast) {
  TestGraph g;
  const ValueId y =
      ConvolvePlanes(g, Shuffle(g, ConvolvePlanes(g, g.In({kOpen, 4, 5, 6}), 1, 12)), 1, 4);
  EXPECT_EQ(OptimizedOps(g.Finish({y})), "Transpose Conv Reshape Transpose Reshape Conv Transpose");
}

TEST(Optimizer, FindsASpelledOutHardSwish) {
  TestGraph g;
  const ValueId x = g.Unary(kAffine, g.In({50}), 5, 1);
  const ValueId gate = g.Binary(
      kMin, g.Binary(kMax, g.Binary(kAdd, x, g.b.Scalar(3)), g.b.Scalar(0)), g.b.Scalar(6));
  const Graph graph = g.Finish({g.Binary(kDiv, g.Binary(kMul, x, gate), g.b.Scalar(6))});
  const Graph optimized = Take(Optimize(graph, AllKernels()));
  ASSERT_EQ(optimized.nodes.size(), 1);
  ASSERT_EQ(optimized.nodes[0].As<Elementwise>()->program.size(), 2);
  EXPECT_EQ(optimized.nodes[0].As<Elementwise>()->program[1].function, kHardSwish);
  ExpectMatchesHost(graph);
}

ValueId RandomLayer(TestGraph& g, ValueId x, ValueId earlier) {
  const Shape shape = g.ShapeOf(x);
  const int64_t channels = shape[1], axis = g.Between(1, 3);
  switch (g.Between(0, 12)) {
    case 0: return ConvolvePlanes(g, x, g.OneOf({1, 3}), g.Between(1, 20));
    case 1: return ConvolvePlanes(g, x, g.OneOf({1, 3}), channels, g.OneOf<int64_t>({1, channels}));
    case 2:
      return g.Binary(g.OneOf({kAdd, kSub, kMul}), x,
                      g.Weights(g.OneOf<Shape>({{channels, 1, 1}, {}, {shape[3]}, shape})));
    case 3:
      return g.Binary(g.OneOf({kAdd, kSub, kMul, kMin, kMax}),
                      g.Weights(g.OneOf<Shape>({{channels, 1, 1}, {}})), x);
    case 4: return g.ShapeOf(earlier) == shape ? g.Binary(g.OneOf({kAdd, kMul}), x, earlier) : x;
    case 5:
      return g.Binary(
          kMul, x,
          g.Unary(kSigmoid,
                  ConvolvePlanes(g, g.Add(Reduce(Reduce::Kind::kMean, {2, 3}), {x}), 1, channels)));
    case 6: return channels % 2 == 0 ? Shuffle(g, x) : g.Add(Concat(1), {x, x});
    case 7: return g.Add(Transpose(g.OneOf<Dims>({{0, 1, 3, 2}, {0, 2, 3, 1}, {0, 3, 1, 2}})), {x});
    case 8: return g.Add(Softmax(axis, false), {x});
    case 9:
      return g.Add(Slice({axis}), {x, g.b.Integers({shape[axis] / 2}), g.b.Integers({INT64_MAX}),
                                   g.b.Integers({1})});
    case 10: return Take(g.b.ReshapeTo(x, g.Coin() ? Dims{0, 0, -1, 1} : Dims{0, -1, 1, shape[3]}));
    case 11:
      return g.Add(Pad({axis}, Pad::Mode::kConstant),
                   {x, g.b.Integers({1}), g.b.Integers({2}), g.b.Scalar(0)});
    default: return g.Unary(g.OneOf({kClamp, kHardSwish, kTanh, kAffine}), x, -0.3f, 0.6f);
  }
}

TEST(Optimizer, RandomGraphsKeepTheirResults) {
  ForSeeds(300, [](TestGraph& g) {
    std::vector<ValueId> values{
        g.In({g.Between(1, 2), g.Between(1, 12), g.Between(1, 9), g.Between(1, 9)})};
    const auto any = [&] {
      return values[g.Between(std::max<int64_t>(std::ssize(values) - 4, 0),
                              std::ssize(values) - 1)];
    };
    for (int64_t layers = g.Between(2, 14); layers > 0; --layers) {
      values.push_back(RandomLayer(g, values.back(), any()));
    }
    ExpectMatchesHost(g.Finish({values.back(), any()}));
  });
}

TEST(SelfCheck, RefusesAGraphThatComputesSomethingElse) {
  const auto scaled = [](float scale) {
    TestGraph g;
    return g.Finish({g.Unary(kAffine, g.In({kOpen, 10}), scale, 0)});
  };
  const Graph original = scaled(2);
  const Backends backends = Take(OpenBackends("cpu"));
  EXPECT_TRUE(TryOut(&original, scaled(2), backends).ok());
  const Result<Trial> wrong = TryOut(&original, scaled(2.01f), backends);
  ASSERT_FALSE(wrong.ok());
  EXPECT_NE(wrong.message().find("self-check failed"), std::string::npos);
}

TEST(SelfCheck, SaysWhenItCannotRun) {
  TestGraph g;
  const Graph graph = g.Finish({Take(g.b.ReshapeTo(g.In({1, kOpen}), {1001}))});
  EXPECT_NE(Take(TryOut(&graph, graph, Take(OpenBackends("cpu")))).skipped.find("cannot reshape"),
            std::string::npos);
}

}  // namespace
}  // namespace skiff::lite
