// Work that grew with the square of a graph's size would not end, or would run out of memory.
#include <gmock/gmock.h>

#include <numeric>

#include "harness/harness.h"
#include "lite/core/memory_plan.h"
#include "lite/optimizer/passes.h"

namespace skiff::lite {
namespace {

TEST(LargeGraphs, ManyLiveBlocksArePackedSoundly) {
  TestGraph g;
  std::vector<Block> blocks(100'000);
  for (int step = 0; Block& block : blocks) {
    block = {g.Between(0, 5000), step, step + g.OneOf({0, 1, 7, 30'000})};
    ++step;
  }
  const int64_t size = PackBlocks(blocks);
  EXPECT_TRUE(VerifyBlocks(blocks, size).ok());
  EXPECT_LE(size, 2 * PeakLiveBytes(blocks));
  const std::vector<int64_t> sizes = ShareBuffers(blocks);
  EXPECT_TRUE(VerifyBlocks(blocks, std::accumulate(sizes.begin(), sizes.end(), int64_t{0})).ok());
}

TEST(LargeGraphs, DeclinedClaimsArePlacedAgainTogether) {
  constexpr int kLayers = 200;
  TestGraph g;
  ValueId x = g.In({kOpen, 2});
  const ValueId column = g.In({kOpen, 1}), swap = g.Floats({2, 2}, {0, 1, 1, 0});
  // The cpu target's product claims the sum, and then finds that it cannot broadcast a column.
  for (int i = 0; i < kLayers; ++i) {
    x = g.Binary(Function::kAdd, g.Add(MatMul(), {x, swap}), column);
  }

  Backends backends = Take(OpenBackends("cpu"));
  std::vector<KernelDef> kernels(backends.kernels.begin(), backends.kernels.end());
  static int offers = 0;
  offers = 0;
  kernels.push_back({&MatMul::kInfo, Target::kCpu, nullptr, [](const Site&) {
                       ++offers;
                       return 0;
                     }});
  backends.kernels = kernels;
  const auto executor = Take(Executor::Create(std::make_shared<Graph>(g.Finish({x})), {backends}));
  float elements[] = {1, 2, 3, 4, 5, 6};
  const Tensor inputs[] = {{.shape = {3, 2}, .data = elements},
                           {.shape = {3, 1}, .data = elements}};
  Take(executor->Run(inputs));
  EXPECT_THAT(ElementsOf(executor->output(0)), testing::ElementsAre(201, 202, 403, 404, 605, 606));
  EXPECT_EQ(offers, 2 * kLayers);
}

TEST(LargeGraphs, ALongRunOfMovesBeforeAQuantizeIsOptimized) {
  TestGraph g;
  ValueId x = g.In({2});
  for (int i = 0; i < 20'000; ++i) x = g.Add(Concat(0), {x});
  const Graph graph = g.Finish({g.Add(Quantize(Quantization{0.5f, 10}), {x})});
  const auto executor = OpenExecutor(Take(LowerToIntegers(graph, AllKernels())));
  float elements[] = {1, -2};
  const Tensor input{.shape = {2}, .data = elements};
  Take(executor->Run({&input, 1}));
  EXPECT_THAT(std::vector(executor->output(0).as<uint8_t>(), executor->output(0).as<uint8_t>() + 2),
              testing::ElementsAre(12, 6));
}

}  // namespace
}  // namespace skiff::lite
