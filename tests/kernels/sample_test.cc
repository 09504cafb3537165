// Sampling in space and in frequency.
#include <complex>
#include <numbers>

#include "harness/harness.h"

namespace skiff::lite {
namespace {

// Near the image, absurdly far from it, or not a number.
ValueId Coordinates(TestGraph& g, const Shape& shape) {
  return g.Unary(Function::kAffine, g.Weights(shape), g.OneOf({3.0f, 12.0f, 1e30f, INFINITY, NAN}),
                 2);
}

TEST(Sample, AnyPointStaysInBounds) {
  ForSeeds(100, [](TestGraph& g) {
    const int64_t axes = g.Between(1, 3);
    const Shape shape = g.AnyShape(static_cast<int>(axes) + 2);
    const Sample op(static_cast<Sample::Mode>(g.Between(0, 2)),
                    static_cast<Sample::Border>(g.Between(0, 3)));
    ExpectMatchesHost(g.Finish({g.Add(op, {g.In(shape), Coordinates(g, {shape[0], 9, axes})})}),
                      {.allow_host = true});
  });
}

TEST(Sample, Bilinear) {
  ForSeeds(100, [](TestGraph& g) {
    const Sample op(Sample::Mode::kLinear,
                    g.Coin() ? Sample::Border::kZero : Sample::Border::kEdge);
    const ValueId images = g.In({2, g.Between(1, 6), g.Between(1, 6), g.Channels()});
    ExpectMatchesHost(
        g.Finish({g.Add(op, {images, Coordinates(g, {2, g.OneOf({1, 7, 3000}), 2})})}));
  });
}

TEST(Sample, AnyBoxStaysInBounds) {
  ForSeeds(40, [](TestGraph& g) {
    RoiAlign op;
    op.rows = g.Between(1, 3);
    op.samples = g.Between(1, 2);
    op.max = g.Coin();
    const ValueId images = g.In({2, g.Between(1, 6), g.Between(1, 6), g.Channels()});
    ExpectMatchesHost(
        g.Finish({g.Add(op, {images, Coordinates(g, {3, 4}), g.b.Integers({1, 0, 1})})}),
        {.allow_host = true});
  });
}

// It has no number of pixels to sample, and a million for each bin would stall the run.
TEST(Sample, AnInfiniteBoxTakesNoSamples) {
  TestGraph g;
  const ValueId pooled =
      g.Add(RoiAlign(), {g.Floats({1, 1, 1, 1}, {5}), g.Floats({1, 4}, {0, 0, INFINITY, INFINITY}),
                         g.b.Integers({0})});
  EXPECT_EQ(ElementsOf(g.b[pooled]), std::vector<float>{0});
}

TEST(Fourier, MatchesItsDefinitionAtEveryLength) {
  for (const int64_t length : {1, 2, 3, 8, 12, 17, 30, 49, 64, 67, 202, 400}) {
    TestGraph g;
    Fourier op;
    op.inverse = length % 2 == 0;
    const ValueId x = g.Weights({length, 2});
    const std::vector<float> in = ElementsOf(g.b[x]), out = ElementsOf(g.b[g.Add(op, {x})]);
    const double turn = (op.inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
    for (int64_t k = 0; k < length; ++k) {
      std::complex<double> sum;
      for (int64_t i = 0; i < length; ++i) {
        sum += std::complex<double>(in[2 * i], in[2 * i + 1]) *
               std::polar(1.0, turn * static_cast<double>(i * k));
      }
      ASSERT_LT(std::abs(sum - std::complex<double>(out[2 * k], out[2 * k + 1])), 1e-5) << length;
    }
    ExpectMatchesHost(g.Finish({g.Add(op, {g.In({3, length, 2})})}), {.allow_host = true});
  }
}

}  // namespace
}  // namespace skiff::lite
