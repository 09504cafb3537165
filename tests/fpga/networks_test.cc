// What the shared cases do not reach: long runs of nodes, tensors and weights too large for the
// chip, and the corners of the rounding rule.
#include "fpga/byte_layers.h"
#include "harness/harness.h"
#include "harness/simulated_fpga.h"
#include "lite/fpga/commands.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/samples.h"

namespace skiff::lite {
namespace {

// Runs a graph on the simulator and on the cpu target, which must give the same bytes.
class Trial {
 public:
  Trial(const Graph& graph, SimulatedFpga::Kind kind, int stall_percent = 0)
      : graph_(std::make_shared<Graph>(Take(Optimize(graph, AllKernels())))),
        fpga_(kind, stall_percent, CurrentSeed() + 1),
        executor_(Take(Executor::Create(
            graph_, {.backends = fpga_.backends, .observer = [this](const Call& call) {
                       submissions += call.device.target() == Target::kFpga &&
                                      call.out().type == DataType::kUInt8 &&
                                      call.nodes[0].op->info().name != std::string_view("io_copy");
                       return Status();
                     }}))) {
    std::vector<Value> samples;
    for (const ValueId id : graph_->inputs) {
      samples.push_back(SampleInput(graph_->values[id], 1, id));
    }
    const std::vector<Tensor> inputs(samples.begin(), samples.end());
    const auto cpu = OpenExecutor(*graph_);
    Take(cpu->Run(inputs));
    Take(executor_->Run(inputs));
    for (int i = 0; i < std::ssize(graph_->outputs); ++i) {
      const Tensor &got = executor_->output(i), &want = cpu->output(i);
      EXPECT_TRUE(std::ranges::equal(std::span(got.as<char>(), got.bytes()),
                                     std::span(want.as<char>(), want.bytes())))
          << "output " << i;
    }
    for (const Executor::StepReport& step : executor_->Reports()) {
      counts.cycles += step.counts.cycles;
      counts.bytes_read += step.counts.bytes_read;
      counts.bytes_written += step.counts.bytes_written;
      multiply_adds += step.multiply_adds;
      kernels += Cat(step.kernel, ";");
      if (step.target != Target::kFpga) elsewhere += Cat(step.kernel, ";");
    }
  }

  double Utilization() const {
    return static_cast<double>(multiply_adds) /
           static_cast<double>(counts.cycles * fpga_.core->multipliers());
  }

  int submissions = 0;
  Counts counts;
  int64_t multiply_adds = 0;
  std::string kernels, elsewhere;

 private:
  std::shared_ptr<Graph> graph_;
  SimulatedFpga fpga_;
  std::unique_ptr<Executor> executor_;
};

// One more layer of the same height and width, on any earlier ones.
ValueId AnyLayer(TestGraph& g, const std::vector<ValueId>& earlier) {
  const ValueId x = earlier.back(), other = earlier[g.Between(0, std::ssize(earlier) - 1)];
  const int64_t channels = g.ShapeOf(x).back();
  switch (g.Between(0, 8)) {
    case 0: return Convolve(g, x, g.OneOf({1, 3, 5}), channels, channels);
    case 1: return Combine(g, other, Convolve(g, x, 1, g.ShapeOf(other).back()), g.Coin());
    case 2: return Combine(g, x, LookUp(g, Convolve(g, Average(g, x), 1, channels)), true);
    case 3: return LookUp(g, x);
    case 4: return Convolve(g, g.Add(Concat(3), {x, other}), 1, g.Channels());
    case 5: return channels % 2 == 0 ? Shuffle(g, x) : Combine(g, x, x);
    case 6:
      return g.Add(Slice({1, 3}), {x, g.b.Integers({-1, channels / 2}),
                                   g.b.Integers({-999, channels}), g.b.Integers({-1, 1})});
    default: return Convolve(g, x, g.OneOf({1, 3}), g.Channels());
  }
}

TEST(Fpga, RandomNetworksRunInOneSubmission) {
  ForSeeds(45, [](TestGraph& g) {
    std::vector layers{g.In({g.Between(1, 2), g.Between(1, 14), g.Between(1, 12), g.Channels()},
                            DataType::kUInt8)};
    for (int i = 0; i < 10; ++i) layers.push_back(AnyLayer(g, layers));
    const Trial trial(g.Finish({layers[g.Between(1, 9)], layers.back()}),
                      static_cast<SimulatedFpga::Kind>(CurrentSeed() % 3), g.OneOf({0, 30, 70}));
    EXPECT_EQ(trial.elsewhere, "");
    EXPECT_EQ(trial.submissions, 1);
  });
}

TEST(Fpga, TensorsStayOnChipWhereTheyFit) {
  for (const auto kind : {SimulatedFpga::kSmall, SimulatedFpga::kCramped}) {
    TestGraph g;
    const ValueId wide = Convolve(g, g.In({1, 32, 32, 4}, DataType::kUInt8), 1, 32);
    const Trial trial(g.Finish({Convolve(g, Convolve(g, wide, 3, 32, 32), 1, 4)}), kind);
    const int64_t stamps = 3 * fpga::kBeat, pixels = 32 * 32;
    EXPECT_EQ(trial.counts.bytes_written,
              stamps + pixels * (kind == SimulatedFpga::kSmall ? 4 : 68));
  }
}

TEST(Fpga, WeightsThatOverfillTheRingAreSummedInParts) {
  TestGraph g;
  const ValueId deep = Convolve(g, g.In({1, 3, 70, 1000}, DataType::kUInt8), 3, 40);
  const ValueId wide = Convolve(g, g.In({2, 1, 1, 20000}, DataType::kUInt8), 1, 70);
  EXPECT_EQ(Trial(g.Finish({deep, wide}), SimulatedFpga::kDefault).elsewhere, "");
}

TEST(Fpga, RowsLongerThanTheChipAreCut) {
  TestGraph g;
  const ValueId sound = Convolve(g, g.In({2, 3000, 8}, DataType::kUInt8), 5, 8, 1, 2);
  const ValueId x = g.In({2, 3, 1500, 16}, DataType::kUInt8);
  const ValueId scaled = Combine(g, Convolve(g, x, 1, 16), g.In({2, 1, 1, 16}, DataType::kUInt8));
  const Trial trial(g.Finish({sound, g.Add(Concat(3), {scaled, x})}), SimulatedFpga::kCramped, 20);
  EXPECT_EQ(trial.elsewhere, "");
}

TEST(Fpga, AWindowThatCannotFitRunsElsewhere) {
  TestGraph g;
  const ValueId x = Convolve(g, g.In({1, 40, 40, 4}, DataType::kUInt8), 1, 16);
  const Trial trial(g.Finish({Convolve(g, Average(g, x), 1, 8)}), SimulatedFpga::kCramped);
  EXPECT_EQ(trial.elsewhere, "Pool;");
  EXPECT_EQ(trial.submissions, 2);
}

TEST(Fpga, LoadsOverlapWithArithmetic) {
  TestGraph g;
  ValueId x = g.In({1, 14, 14, 128}, DataType::kUInt8);
  for (int i = 0; i < 3; ++i) x = Convolve(g, x, 3, 128);
  EXPECT_GT(Trial(g.Finish({x}), SimulatedFpga::kDefault).Utilization(), 0.85);
}

TEST(Fpga, DepthwiseAndFirstLayersKeepManyMultipliersBusy) {
  TestGraph g;
  const Trial first(
      g.Finish({Average(g, Convolve(g, g.In({1, 96, 96, 3}, DataType::kUInt8), 7, 64, 1, 2))}),
      SimulatedFpga::kDefault);
  EXPECT_GT(first.Utilization(), 0.5);
  TestGraph h;
  ValueId x = h.In({1, 28, 28, 64}, DataType::kUInt8);
  for (int i = 0; i < 10; ++i) x = Convolve(h, x, 3, 64, 64);
  EXPECT_GT(Trial(h.Finish({x}), SimulatedFpga::kDefault).Utilization(), 2.0 / 16);
}

// Each channel's sums are the 256 numbers from its term on.
TEST(Fpga, ScaleAndBiasRoundAsTheCpuDoes) {
  ForSeeds(12, [](TestGraph& g) {
    constexpr int64_t kChannels = 512;
    std::vector<int32_t> terms;
    std::vector<float> multipliers;
    for (int64_t i = 0; i < kChannels; ++i) {
      const int bits = static_cast<int>(g.Between(0, 31));
      const auto sign = g.OneOf<int64_t>({1, -1});
      const auto level = static_cast<double>(g.Between(0, 130)) + 0.5;
      // Sums that straddle a half, a power of two, or the ends of 32 bits.
      const int64_t sum = g.Coin() ? int64_t{1} << bits : g.Between(1, int64_t{1} << bits);
      const auto near_half = static_cast<float>(level / static_cast<double>(sum));
      const float exact = std::ldexp(static_cast<float>(g.Between(1, 255)), -bits - 1);
      const float extreme = std::ldexp(1.3f, static_cast<int>(g.Between(-149, 127)));
      terms.push_back(static_cast<int32_t>(sign * sum - 128));
      multipliers.push_back(g.OneOf({near_half, near_half, -near_half, exact, extreme, 0.0f}));
    }
    IntegerConv conv;
    conv.groups = kChannels;
    conv.window = Window::Dense(1);
    conv.range = {static_cast<uint8_t>(g.Between(0, 255)), g.OneOf<uint8_t>({0, 0, 9}),
                  g.OneOf<uint8_t>({255, 255, 200})};
    std::vector<uint8_t> ramp;
    for (int i = 0; i < 256; ++i) ramp.insert(ramp.end(), kChannels, i);
    IntegerBinary first;  // Hides the ramp from constant folding.
    first.b_weight = 0;
    const ValueId x = g.Add(first, {Constant(g, DataType::kUInt8, {1, 256, kChannels}, ramp),
                                    g.In({1}, DataType::kUInt8)});
    const ValueId y = g.Add(
        conv,
        {x, Constant(g, DataType::kInt8, {1, 1, kChannels}, std::vector<int8_t>(kChannels, 1)),
         g.Floats({kChannels}, multipliers), Constant(g, DataType::kInt32, {kChannels}, terms),
         Constant(g, DataType::kInt8, {0}, std::vector<int8_t>())});
    EXPECT_EQ(Trial(g.Finish({y}), SimulatedFpga::kSmall).elsewhere, "");
  });
}

TEST(Fpga, AnyResultOfARunMayBeReadLaterOrOnlyMeasured) {
  TestGraph g;
  const ValueId twice = Convolve(g, g.In({1, kOpen, 4, 8}, DataType::kUInt8), 1, 8);
  const ValueId measured = Combine(g, twice, twice);
  const ValueId last = Convolve(g, measured, 3, 4);
  const ValueId nothing =
      g.Add(Slice({3}), {last, g.b.Integers({0}), g.b.Integers({0}), g.b.Integers({1})});
  ExpectMatchesHost(g.Finish({twice, last, nothing, g.Add(ShapeOf(), {measured})}),
                    {.shapes = {{{1, 5, 4, 8}}, {{1, 2, 4, 8}}}, .allow_host = true});
}

TEST(Fpga, FloatsGoStraightIntoAndOutOfDeviceMemory) {
  TestGraph g;
  const ValueId bytes = g.Add(Quantize({0.01f, 128}), {g.In({1, 3, 40, 40})});
  const ValueId scores = Average(g, Convolve(g, g.Add(Transpose({0, 2, 3, 1}), {bytes}), 3, 10));
  const Graph graph =
      g.Finish({g.Add(Softmax(3, false), {g.Add(Dequantize({0.1f, 128}), {scores})})});
  const Trial trial(graph, SimulatedFpga::kDefault);
  EXPECT_EQ(trial.kernels,
            "Quantize (by cpu);io_copy (view);Transpose (by cpu);IntegerConv;Pool;io_copy (view);"
            "Dequantize (by cpu);io_copy (view);Softmax (by cpu);io_copy (view);");
  ExpectMatchesHost(graph);
}

}  // namespace
}  // namespace skiff::lite
