#include "harness/harness.h"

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

TEST(MatMul, AnEmptySumIsTheBias) {
  TestGraph g;
  ExpectMatchesHost(g.Finish({g.Add(MatMul(), {g.In({3, 0}), g.In({0, 5}), g.Weights({5})})}));
}

}  // namespace
}  // namespace skiff::lite
