#include "harness/harness.h"

namespace skiff::lite {
namespace {

Shape SometimesLong(TestGraph& g) {
  Shape shape = g.AnyShape(static_cast<int>(g.Between(1, 4)));
  if (g.Between(0, 4) == 0) shape[g.Between(0, shape.size() - 1)] = 40'000 / shape.Product() + 1;
  return shape;
}

TEST(Reduce, AnyAxes) {
  ForSeeds(200, [](TestGraph& g) {
    const Shape shape = SometimesLong(g);
    Dims axes{g.Between(0, shape.size() - 1)};
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (!axes.Contains(axis) && g.Coin()) axes.push_back(axis);
    }
    const auto kind =
        static_cast<Reduce::Kind>(g.Between(0, static_cast<int>(Reduce::Kind::kLast)));
    ExpectMatchesHost(g.Finish({g.Add(Reduce(kind, axes), {g.In(shape)})}));
  });
}

TEST(Reduce, Normalization) {
  using enum Function;
  ForSeeds(80, [](TestGraph& g) {
    const bool long_axis = g.Between(0, 4) == 0, by_rows = g.Coin();
    const int64_t channels = long_axis && by_rows ? 17'000 : g.Channels() + 2;
    const Shape shape{g.Between(1, 3), long_axis && !by_rows ? 9'000 / channels + 9 : 2,
                      long_axis && by_rows ? 1 : g.Between(5, 30), channels};
    const Reduce mean(Reduce::Kind::kMean, by_rows ? Dims{3} : Dims{1, 2});
    const ValueId in = g.In(shape), x = g.Unary(kAffine, in, 3, g.OneOf({0.0f, 5.0f}));
    const ValueId centred = g.Coin() ? x : g.Binary(kSub, x, g.Add(mean, {x}));
    const ValueId deviation =
        g.Unary(kSqrt, g.Unary(kAffine, g.Add(mean, {g.Binary(kMul, centred, centred)}), 1, 1e-5f));
    ValueId y = g.Coin() ? g.Binary(kDiv, centred, deviation)
                         : g.Binary(kMul, g.Binary(kDiv, g.b.Scalar(1), deviation), centred);
    if (g.Coin()) y = g.Binary(kMul, y, g.Weights({channels}));
    if (g.Coin()) y = g.Binary(kAdd, g.Weights({channels}), y);
    if (g.Coin()) y = g.Unary(kLeakyRelu, y, 0.1f);
    if (g.Coin()) y = g.Binary(kAdd, y, in);
    ExpectMatchesHost(g.Finish({y}), {.kernel = "normalization", .float32_only = true});
  });
}

TEST(Softmax, AnyAxis) {
  ForSeeds(100, [](TestGraph& g) {
    const Shape shape = SometimesLong(g);
    const float offset = g.OneOf({0.0f, -120.0f, 120.0f});
    const ValueId x = g.Unary(Function::kAffine, g.In(shape), g.OneOf({1.0f, 8.0f}), offset);
    const int64_t axis = g.Between(0, shape.size() - 1);
    ExpectMatchesHost(g.Finish({g.Add(Softmax(axis, g.Coin()), {x})}),
                      {.float32_only = offset != 0});
  });
}

}  // namespace
}  // namespace skiff::lite
