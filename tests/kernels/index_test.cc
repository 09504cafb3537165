#include <gmock/gmock.h>

#include "harness/harness.h"

namespace skiff::lite {
namespace {

using enum Function;

// Constant indices in [-length, length).
ValueId Indices(TestGraph& g, const Shape& shape, int64_t length) {
  const ValueId spread = g.Unary(kAffine, g.Weights(shape), static_cast<float>(length) - 0.01f);
  return Take(g.b.Cast(g.Unary(kFloor, spread), g.Coin() ? DataType::kInt32 : DataType::kInt64));
}

TEST(Index, GathersAndScattersStayInBounds) {
  ForSeeds(100, [](TestGraph& g) {
    const Shape shape = g.AnyShape(static_cast<int>(g.Between(1, 4)));
    const int64_t axis = g.Between(0, shape.size() - 1);
    Shape box = shape;
    for (int64_t& dim : box) dim = g.Between(1, dim);
    box[axis] = g.Between(0, 7);
    const ValueId x = g.In(shape), indices = Indices(g, box, shape[axis]);
    const Scatter scatter(static_cast<Scatter::Kind>(g.Between(0, 4)), axis);
    ExpectMatchesHost(
        g.Finish({g.Add(Gather(axis), {x, Indices(g, {2, g.Between(0, 5)}, shape[axis])}),
                  g.Add(GatherElements(axis), {x, indices}),
                  g.Add(scatter, {g.Unary(kAbs, x), indices, g.In(g.Coin() ? box : Shape{})})}),
        {.allow_host = true});
  });
}

TEST(Index, ScattersWholeRows) {
  ForSeeds(60, [](TestGraph& g) {
    const int64_t rows = g.Between(1, 5), columns = g.Channels(), updates = g.Between(0, 9);
    const Scatter op(static_cast<Scatter::Kind>(g.Between(0, 4)), 1);
    ExpectMatchesHost(g.Finish(
        {g.Add(op, {g.In({2, rows, columns}), Indices(g, {g.Between(1, 2), updates, 1}, rows),
                    g.In({2, updates, g.Between(0, 3) == 0 ? columns / 2 : columns})})}));
  });
}

// Each reads or writes one of three rows.
ValueId Indexed(TestGraph& g, int which, ValueId at) {
  const ValueId x = g.Weights({3, 4}), column = Take(g.b.Widen(at, 0, 1));
  switch (which) {
    case 0: return g.Add(Gather(0), {x, at});
    case 1: return g.Add(GatherElements(0), {x, column});
    case 2: return g.Add(Scatter(), {x, column, g.b.Scalar(1)});
    default: return g.Add(Scatter(), {x, column, g.Weights({1, 4})});
  }
}

TEST(Index, AnIndexOutsideItsAxisIsAnError) {
  using enum DataType;
  constexpr std::pair<DataType, int64_t> kOutside[] = {
      {kInt64, 3}, {kInt64, -4}, {kInt64, INT64_MIN}, {kInt64, int64_t{1} << 32},
      {kInt32, 3}, {kUInt64, -1}};
  std::vector<Backends> all{Take(OpenBackends("host")), Take(OpenBackends("cpu"))};
  if (const auto turn = CurrentOpenClTurn()) {
    all.push_back(Take(OpenBackends("opencl", "", turn->options)));
  }
  for (const Backends& backends : all) {
    for (int which = 0; which < 4; ++which) {
      for (auto [type, index] : kOutside) {
        TestGraph g;
        const auto graph = std::make_shared<Graph>(g.Finish({Indexed(g, which, g.In({1}, type))}));
        const Tensor input{.type = type, .shape = {1}, .data = &index};
        const Status status = Take(Executor::Create(graph, {backends}))->Run({&input, 1});
        ASSERT_FALSE(status.ok()) << which << " " << index;
        EXPECT_THAT(status.message(), testing::HasSubstr("outside an axis"));
      }
    }
  }
}

TEST(Index, ArgMaxTakesTheFirstOfEqualsAndAnyNaN) {
  ForSeeds(150, [](TestGraph& g) {
    Shape shape = g.AnyShape(static_cast<int>(g.Between(1, 4)));
    if (g.Coin()) shape[g.Between(0, shape.size() - 1)] = 301;
    ValueId x = g.Unary(kFloor, g.Unary(kAffine, g.In(shape), g.OneOf({2.0f, 64.0f}), 0));
    if (g.Coin()) x = g.Binary(kMul, g.Binary(kDiv, x, x), x);  // NaN where it was zero.
    const auto op = std::make_shared<TopK>(g.Between(0, shape.size() - 1), true);
    const std::vector<ValueId> out = Take(g.b.AddNode(op, {x, g.b.Integers({1})}));
    ExpectMatchesHost(g.Finish({out[0], out[1]}));
  });
}

TEST(Index, TopKIsStableAndPutsNaNHighest) {
  const auto order = [](bool largest) {
    TestGraph g;
    const ValueId x = g.b.Floats(std::vector<float>{0, -INFINITY, NAN, -0.0f, 2, -3, 2});
    return Take(
        g.b[Take(g.b.AddNode(std::make_shared<TopK>(0, largest), {x, g.b.Integers({7})}))[1]]
            .Integers());
  };
  EXPECT_EQ(order(true), (Dims{2, 4, 6, 0, 3, 5, 1}));
  EXPECT_EQ(order(false), (Dims{1, 5, 0, 3, 4, 6, 2}));
}

TEST(Index, TopKOfAMaskKeepsItsOrder) {
  TestGraph g;
  const ValueId mask = Take(g.b.Cast(g.b.Integers({0, 1, 0, 0, 1, 1}), DataType::kBool));
  const auto order = [&](int64_t k) {
    return Take(
        g.b[Take(g.b.AddNode(std::make_shared<TopK>(0, true), {mask, g.b.Integers({k})}))[1]]
            .Integers());
  };
  EXPECT_EQ(order(3), (Dims{1, 4, 5}));
  EXPECT_EQ(order(5), (Dims{1, 4, 5, 0, 2}));
}

TEST(Index, Nms) {
  ForSeeds(40, [](TestGraph& g) {
    Nms op;
    op.sigma = g.Coin() ? 0.5f : 0;
    op.size_offset = g.Coin() ? 1 : 0;
    op.candidates = g.Between(1, 60);
    const int64_t images = g.Between(1, 2), boxes = g.Between(0, 50);
    const std::vector<ValueId> out =
        Take(g.b.AddNode(std::make_shared<Nms>(op),
                         {g.In({images, boxes, 4}), g.In({images, 3, boxes}), g.b.Scalar(0.3),
                          g.b.Scalar(-0.5), g.b.Integers({g.Between(0, 70)})}));
    ExpectMatchesHost(g.Finish({out[0], out[1]}));
  });
}

}  // namespace
}  // namespace skiff::lite
