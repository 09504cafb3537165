#include "harness/harness.h"
#include "lite/kernels/cpu/device.h"

namespace skiff::lite {
namespace {

TEST(MatMul, BatchedAndBroadcast) {
  ForSeeds(150, [](TestGraph& g) {
    const int64_t rows = g.OneOf({1, 2, 3, 7, 13, 49, 101}), depth = g.Channels(),
                  columns = g.Channels() + g.OneOf({0, 0, 100});
    const Shape a = g.OneOf<Shape>({{}, {3}, {2, 1}, {2, 3}}) + Dims{rows, depth};
    const Shape b = g.OneOf<Shape>({{}, {}, {1}, {3}, {2, 1}}) + Dims{depth, columns};
    std::vector<ValueId> inputs{g.In(a), g.Coin() ? g.In(b) : g.Weights(b)};
    if (g.Coin()) inputs.push_back(g.Weights({columns}));
    ExpectMatchesHost(g.Finish({g.Epilogue(g.Add(MatMul(), inputs))}));
  });
}

TEST(MatMul, Attention) {
  ForSeeds(60, [](TestGraph& g) {
    const Shape batch = g.OneOf<Shape>({{}, {3}, {2, 3}});
    const int64_t queries = g.OneOf({1, 5, 37, 70}), keys = g.OneOf({1, 9, 48, 131}),
                  depth = g.Channels(), width = g.Channels();
    const auto shared = [&] { return g.Between(0, 3) == 0 ? Shape{} : batch; };
    ValueId x =
        g.Add(MatMul(), {g.In(batch + Dims{queries, depth}), g.In(shared() + Dims{depth, keys})});
    if (g.Coin()) x = g.Unary(Function::kAffine, x, 0.25f);
    if (g.Coin()) {
      x = g.Binary(Function::kAdd, x,
                   g.In(shared() + Dims{g.Coin() ? 1 : queries, g.Coin() ? 1 : keys}));
    }
    x = g.Add(Softmax(batch.size() + 1, false), {x});
    const ValueId values = g.Unary(Function::kAbs, g.In(shared() + Dims{keys, width}));
    ExpectMatchesHost(g.Finish({g.Add(MatMul(), {x, values})}), {.kernel = "attention"});
  });
}

TEST(MatMul, AnEmptySumIsTheBias) {
  TestGraph g;
  ExpectMatchesHost(g.Finish({g.Add(MatMul(), {g.In({3, 0}), g.In({0, 5}), g.Weights({5})})}));
}

// Sums far past float16's range, of terms that all have one sign, in columns of very unlike sizes.
TEST(MatMul, Float16NeitherOverflowsNorDriftsOverLongRows) {
  constexpr int64_t kRows = 6, kDepth = 5003, kColumns = 37;
  std::vector<float> x(kRows * kDepth), weights(kDepth * kColumns);
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    x[i] = std::ldexp(65504.0f - static_cast<float>(i * 7919 % 9001),
                      -4 * static_cast<int>(i / kDepth));
  }
  for (int64_t i = 0; i < std::ssize(weights); ++i) {
    weights[i] =
        std::ldexp(static_cast<float>(900 + i * 31 % 199), static_cast<int>(i % kColumns) - 31);
  }
  TestGraph g;
  const auto graph = std::make_shared<Graph>(
      g.Finish({g.Add(MatMul(), {g.In({kRows, kDepth}), g.Floats({kDepth, kColumns}, weights)})}));
  const Tensor input{.shape = {kRows, kDepth}, .data = x.data()};
  const auto host = OpenExecutor(*graph, "host");
  Take(host->Run({&input, 1}));
  const std::vector<float> want = ElementsOf(host->output(0));
  for (const bool fp16 : {false, true}) {
    Backends backends = Take(OpenBackends("cpu"));
    backends.fp16 = fp16;
    const bool rounds =
        fp16 && static_cast<cpu::CpuDevice&>(*backends.devices[0]).set.half_routines != nullptr;
    const auto executor = Take(Executor::Create(graph, {backends}));
    Take(executor->Run({&input, 1}));
    EXPECT_EQ(executor->Reports().back().kernel.contains("fp16"), rounds);
    for (size_t i = 0; i < want.size(); ++i) {
      ASSERT_NEAR(executor->output(0).as()[i] / want[i], 1, rounds ? 2e-3 : 1e-5) << i;
    }
  }
}

}  // namespace
}  // namespace skiff::lite
