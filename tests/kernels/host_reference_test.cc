// The host kernels against values that PyTorch computed. tests/programs holds hundreds more such
// cases, against ONNX Runtime and Paddle.
#include <gmock/gmock.h>

#include "harness/harness.h"

namespace skiff::lite {
namespace {

// The inputs are constants, so the builder evaluates each node with its host kernel.
struct HostReference : testing::Test {
  // Element i is i % period - period / 2.
  ValueId Ramp(const Shape& shape, int period) {
    std::vector<float> elements(shape.Product());
    for (int i = 0, middle = period / 2; i < std::ssize(elements); ++i) {
      elements[i] = static_cast<float>(i % period - middle);
    }
    return g.Floats(shape, elements);
  }

  void Expect(ValueId id, const Shape& shape, const std::vector<float>& want) const {
    ASSERT_EQ(Cat(g.ShapeOf(id)), Cat(shape));
    EXPECT_THAT(ElementsOf(g.b[id]), testing::Pointwise(testing::FloatNear(1e-6f), want));
  }

  TestGraph g;
  const ValueId x = Ramp({1, 3, 3, 2}, 7), weights = Ramp({2, 2, 2, 2}, 5),
                bias = g.Floats({2}, {1, -1});
  const Window strided{{2, 2}, {1, 1}, {1, 1}, {1, 1}};
};

TEST_F(HostReference, Convolutions) {
  Conv conv;
  ConvTranspose transposed;
  conv.window = transposed.window = strided;
  Expect(g.Add(conv, {x, weights, bias}), {1, 2, 2, 2}, {-3, 0, 4, -6, 16, -11, 5, -5});
  Expect(g.Add(transposed, {x, weights, bias}), {1, 4, 4, 2},
         {-3, 0, 0, -3, 1,  -2, -2, -1, 10, -7, 5, 0, -2, 3, 1, 0,
          -5, 8, 1, -4, -1, -1, -1, -2, 2,  -5, 7, 0, -3, 5, 3, 0});
}

TEST_F(HostReference, Pools) {
  Pool max;
  max.kernel = {2, 2};
  max.window = {{2, 2}, {1, 1}, {0, 0}, {0, 0}};
  max.rounding = Pool::Rounding::kUp;
  Expect(g.Add(max, {x}), {1, 2, 2, 2}, {3, 0, 1, 2, 2, 3, -1, 0});
  max.adaptive = true;
  Expect(g.Add(max, {x}), {1, 2, 2, 2}, {3, 0, 1, 2, 3, 3, 0, 1});
  Pool average;
  average.kind = Pool::Kind::kAverage;
  average.kernel = {3, 3};
  average.window = strided;
  Expect(g.Add(average, {x}), {1, 2, 2, 2}, {-0.75f, -1.5f, -0.5f, 0.5f, 0, -0.75f, -1.5f, -0.5f});
}

TEST_F(HostReference, BilinearResize) {
  Resize resize;
  resize.axes = {1, 2};
  resize.coordinates = Resize::Coordinates::kHalfPixel;
  Expect(g.Add(resize, {x, g.b.Integers({2, 4})}), {1, 2, 4, 2},
         {-1.5f, -2.25f, -1.34375f, -1, -0.5f, 0.5f, 0.75f, 1.75f, 2.25f, 1.5f, -0.875f, -0.53125f,
          -2, -1, -0.75f, 0.25f});
}

TEST_F(HostReference, ReductionsAndProducts) {
  Expect(g.Add(Softmax(1, false), {Ramp({1, 6}, 7)}), {1, 6},
         {0.004269778f, 0.01160646f, 0.03154963f, 0.08576079f, 0.233122f, 0.6336913f});
  Expect(g.Add(Reduce(Reduce::Kind::kMean, {1, 3}), {x}), {1, 1, 3, 1}, {0, -1.5f, 0.5f});
  Expect(g.Add(MatMul(), {Ramp({3, 2}, 7), g.Floats({2, 2}, {-2, -1, 1, 2})}), {3, 2},
         {4, -1, 2, 1, 0, 3});
}

}  // namespace
}  // namespace skiff::lite
