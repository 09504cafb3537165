// The kernels on quantized bytes. The harness asks for the host's very bits on each instruction
// set.
#include <numeric>

#include "harness/harness.h"
#include "harness/quantized_graph.h"
#include "lite/kernels/cpu/device.h"
#include "lite/optimizer/passes.h"

namespace skiff::lite {
namespace {

using enum Function;

void ExpectSameBits(const Graph& graph, const Expectation& expectation) {
  ExpectMatchesHost(Take(LowerToIntegers(graph, AllKernels())), expectation);
}

Shape AnyImage(TestGraph& g, int64_t channels) {
  const Shape rest{g.Between(1, 19), channels};
  return g.Between(0, 4) == 0 ? Shape{g.Between(1, 2)} + rest
                              : Shape{g.Between(1, 2), g.Between(1, 15)} + rest;
}

TEST(Bytes, TheRoundingRuleRoundsOnceWithHalvesToEven) {
  EXPECT_EQ(Requantize(5, 0.5f, {}), 2);
  EXPECT_EQ(Requantize(7, 0.5f, {}), 4);
  EXPECT_EQ(Requantize(5, 0.5f, {.zero = 1}), 4);
  EXPECT_EQ(Requantize(-5, 0.5f, {.zero = 128}), 126);
  // Just over 2.5, which a product in float32 would first round to 2.5 and then to 2.
  EXPECT_EQ(Requantize(3 * 5, 0x1.555556p-3f, {}), 3);
  EXPECT_EQ(Requantize(INT32_MAX, 1e30f, {.high = 200}), 200);
  EXPECT_EQ(Requantize(INT32_MIN, 1, {.zero = 9, .low = 7}), 7);
}

// Products that are ties, and those that only rounding them to float32 would make ties.
TEST(Bytes, EveryInstructionSetKeepsTheRuleAtTies) {
  for (const char* name : cpu::AvailableInstructionSets()) {
    const auto device = Take(cpu::OpenDevice(name));
    const cpu::ByteRoutines& routines = static_cast<cpu::CpuDevice&>(*device).set.byte_routines;
    std::array<uint8_t, 61> levels{}, out{};
    std::iota(levels.begin(), levels.end(), 0);
    for (const float multiplier : {0.5f, 0x1.555556p-3f, 0x1.555554p-3f, 0.1f, 0.3f, 1e30f}) {
      for (const int32_t start : {-300, -30, 0, 333, INT32_MIN, INT32_MAX - 60}) {
        const ByteRange range{.zero = 101, .low = 2, .high = 250};
        routines.average({levels.data(), 1, 0, 1, 0, 61, nullptr, start, multiplier, range},
                         out.data());
        for (const uint8_t level : levels) {
          ASSERT_EQ(out[level], Requantize(start + level, multiplier, range)) << name;
        }
      }
    }
  }
}

TEST(Bytes, Convolutions) {
  ForSeeds(120, [](TestGraph& g) {
    QuantizedGraph q(g);
    const int64_t groups = g.OneOf({1, 1, 1, 2, 3});
    const ValueId x = q.In(AnyImage(g, groups * g.Channels()));
    ValueId y = q.Convolve(
        x,
        groups * g.OneOf<int64_t>({g.Channels() + 1, std::max<int64_t>(g.Channels(), 2), 90, 150}),
        groups);
    const int64_t ending = g.Between(0, 3);
    if (ending == 0) return ExpectSameBits(g.Finish({g.Epilogue(y)}), {.kernel = "IntegerConv"});
    if (ending == 1) return ExpectSameBits(g.Finish({q.Bytes(y)}), {.kernel = "IntegerConv"});
    const ValueId other = q.In(g.ShapeOf(y));
    y = q.Rounded(y);
    y = ending == 2 ? g.Binary(kAdd, y, other) : g.Binary(kSub, other, y);
    ExpectSameBits(g.Finish({q.Bytes(y)}), {.kernel = "IntegerConv+IntegerBinary"});
  });
}

TEST(Bytes, DepthwiseConvolutions) {
  ForSeeds(120, [](TestGraph& g) {
    QuantizedGraph q(g);
    const int64_t channels = g.Channels();
    const ValueId y =
        q.Convolve(q.In(AnyImage(g, channels)), channels, channels, g.OneOf({0, 3, 5}));
    ExpectSameBits(g.Finish({g.Between(0, 2) > 0 ? q.Bytes(y) : g.Epilogue(y)}),
                   {.kernel = "depthwise"});
  });
}

TEST(Bytes, LargeLayersAreCutIntoBandsAndFollowNewShapes) {
  ForSeeds(6, [](TestGraph& g) {
    QuantizedGraph q(g);
    const ValueId wide = q.Rounded(q.Convolve(q.In({kOpen, kOpen, kOpen, 3}), 72, 1, 3));
    const ValueId narrow = q.Rounded(q.Convolve(q.Rounded(q.Convolve(wide, 72, 72, 3)), 24, 1, 1));
    ExpectSameBits(
        g.Finish({q.Bytes(q.Convolve(narrow, 40, 1, 3))}),
        {.shapes = {{{1, 70, 61, 3}}, {{2, 5, 9, 3}}, {{0, 8, 8, 3}}}, .kernel = "IntegerConv"});
  });
}

TEST(Bytes, TheLargestProductsDoNotSaturate) {
  for (const float weight : {-128.0f, 127.0f}) {
    TestGraph g;
    // Each level becomes 0 or 255.
    std::string table(128, '\0');
    table.resize(256, '\xff');
    const ValueId levels = g.Add(Lookup(), {g.In({9, 64}, DataType::kUInt8),
                                            Take(g.b.Constant(DataType::kUInt8, {256}, table))});
    const ValueId x = g.Add(Dequantize(), {levels});
    std::vector<float> weights(size_t{64} * 40, weight);
    std::fill_n(weights.begin(), 40, 1.0f);
    const Graph graph = g.Finish({g.Add(MatMul(), {x, g.Floats({64, 40}, weights)})});
    ExpectMatchesHost(graph, {.kernel = "IntegerConv"});
  }
}

TEST(Bytes, MatrixProducts) {
  ForSeeds(40, [](TestGraph& g) {
    QuantizedGraph q(g);
    // Depths of whole squares go to i8mm.
    const int64_t depth = RoundUp(g.Between(1, 200), g.OneOf({1, 8}));
    const Shape x = g.AnyShape(static_cast<int>(g.Between(1, 2))) + Shape{depth};
    const ValueId y =
        g.Add(MatMul(), {q.In(x), q.Weights({x.back(), g.Between(1, 200)}, g.Coin())});
    ExpectSameBits(g.Finish({g.Coin() ? q.Bytes(y) : y}), {.kernel = "IntegerConv"});
  });
}

TEST(Bytes, DynamicProducts) {
  ForSeeds(40, [](TestGraph& g) {
    QuantizedGraph q(g);
    const int64_t depth = RoundUp(g.Between(91, 200), g.OneOf({1, 8}));
    const Shape x = g.AnyShape(static_cast<int>(g.Between(1, 2))) + Shape{depth};
    const int64_t columns = g.Between(91, 200);
    const ValueId y =
        g.Add(MatMul(), {g.In(x), q.Weights({x.back(), columns}, g.Coin()), g.Weights({columns})});
    const bool whole_range = g.Coin();
    ExpectSameBits(MarkDynamic(g.Finish({g.Epilogue(y)}), whole_range),
                   {.kernel = "DynamicMatMul", .cpu_only = true});
  });
}

TEST(Bytes, SumsProductsAndTables) {
  ForSeeds(80, [](TestGraph& g) {
    QuantizedGraph q(g);
    const Shape shape = g.AnyShape(4);
    Shape other = shape;
    for (int64_t& size : other) size = g.Between(0, 2) == 0 ? 1 : size;
    ValueId a = q.In(shape), b = q.In(other);
    if (g.Coin()) std::swap(a, b);
    const ValueId y = q.Rounded(g.Binary(g.OneOf({kAdd, kSub, kMul}), a, b));
    ExpectSameBits(g.Finish({q.Flipped(q.Bytes(g.Unary(kTanh, y)))}), {.kernel = "IntegerBinary"});
  });
}

TEST(Bytes, QuantizingRoundsHalvesToEvenAndClamps) {
  std::vector<float> xs{0.25f, 0.75f, -0.25f, -0.75f, 0.26f, -2, -1e30f, 126, INFINITY, NAN};
  const std::vector<uint8_t> want{3, 5, 3, 1, 4, 0, 0, 255, 255, 0};
  TestGraph g;
  const Graph graph = g.Finish({g.Add(Quantize({0.5f, 3}), {g.In({10})})});
  const Tensor input{.shape = {10}, .data = xs.data()};
  for (const char* targets : {"cpu", "host"}) {
    const auto executor = OpenExecutor(graph, targets);
    Take(executor->Run({&input, 1}));
    EXPECT_TRUE(std::equal(want.begin(), want.end(), executor->output(0).as<uint8_t>())) << targets;
  }
  ForSeeds(20, [](TestGraph& random) {
    const ValueId rounded = QuantizedGraph(random).Rounded(random.In(random.AnyShape(3)));
    ExpectSameBits(random.Finish({rounded}), {.kernel = "Dequantize"});
  });
}

TEST(Bytes, PoolsAndResizes) {
  ForSeeds(120, [](TestGraph& g) {
    QuantizedGraph q(g);
    const Shape shape = AnyImage(g, g.Channels());
    const int axes = shape.size() - 2;
    if (g.Coin()) {
      return ExpectSameBits(g.Finish({q.Bytes(g.Add(q.AnyPool(axes), {q.In(shape)}))}),
                            {.kernel = "Pool"});
    }
    Resize resize;
    resize.axes = Dims::Iota(axes, 1);
    resize.mode = g.OneOf({Resize::Mode::kLinear, Resize::Mode::kFloor});
    resize.coordinates =
        g.OneOf({Resize::Coordinates::kHalfPixel, Resize::Coordinates::kAlignCorners});
    const ValueId sizes = g.b.Integers(Dims{g.Between(1, 20), g.Between(1, 20)}.Sub(0, axes));
    ExpectSameBits(g.Finish({q.Bytes(g.Add(resize, {q.In(shape), sizes}))}), {.kernel = "Resize"});
  });
}

TEST(Bytes, Copies) {
  ForSeeds(80, [](TestGraph& g) {
    const Shape shape{g.Between(1, 3), g.Channels(), g.Between(1, 4), g.Channels()};
    const ValueId x = g.In(shape, DataType::kUInt8);
    const Dims order = g.OneOf<Dims>({{0, 2, 3, 1}, {0, 3, 1, 2}, {0, 1, 3, 2}, {1, 0, 2, 3}});
    const ValueId joined = g.Add(Concat(g.Between(0, 3)), {x, g.In(shape, DataType::kUInt8)});
    const ValueId padded =
        g.Add(Pad({1, 3}, Pad::Mode::kConstant),
              {x, g.b.Integers({1, 5}), g.b.Integers({2, 0}), g.b.Scalar(7, DataType::kUInt8)});
    ExpectMatchesHost(g.Finish({g.Add(Transpose(order), {x}), joined, padded}));
  });
}

}  // namespace
}  // namespace skiff::lite
