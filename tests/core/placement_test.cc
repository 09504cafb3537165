// Placement, with a stand-in device that has memory, a layout and a precision of its own.
#include <gmock/gmock.h>

#include <cstring>

#include "harness/harness.h"
#include "lite/core/ops/convert.h"
#include "lite/kernels/host/kernels.h"

namespace skiff::lite {
namespace {

Status CopyBytes(const Call& call) {
  std::memcpy(call.out().data, call.in()[0].data, call.out().bytes());
  return {};
}

// The device holds small whole numbers as int8, and only negates them.
Status Calibrate(const Call& call) {
  const Tensor& in = call.in()[0];
  if (in.place.precision == Precision::kInt8) {
    std::copy_n(in.as<int8_t>(), in.count(), call.out().as());
  } else {
    std::copy_n(in.as(), in.count(), call.out().as<int8_t>());
  }
  return {};
}

Status Negate(const Call& call) {
  const Tensor& in = call.in()[0];
  std::transform(in.as<int8_t>(), in.as<int8_t>() + in.count(), call.out().as<int8_t>(),
                 std::negate());
  return {};
}

int ClaimNegation(const Site& site) { return site.nodes[0].As<Elementwise>()->program[0].p == -1; }

struct Placing : testing::Test {
  Placing() : kernels(AllKernels().begin(), AllKernels().end()) {
    std::erase_if(kernels, [](const KernelDef& real) { return real.target == Target::kFpga; });
    kernels.push_back({&IoCopy::kInfo, Target::kFpga, host::Stateless<CopyBytes>});
    kernels.push_back({&Calib::kInfo, Target::kFpga, host::Stateless<Calibrate>});
    kernels.push_back({&Elementwise::kInfo, Target::kFpga, host::Stateless<Negate>, ClaimNegation,
                       -1, Precision::kInt8});
  }

  Backends WithDevice(std::string_view rest = "host") const {
    Backends backends = Take(OpenBackends(rest));
    backends.kernels = kernels;
    backends.devices.insert(backends.devices.begin(), std::make_shared<Device>(Target::kFpga));
    return backends;
  }

  std::vector<std::string> Steps(const Graph& graph, std::string_view rest = "host") const {
    std::vector<std::string> steps;
    for (const Placement::Step& step : Take(PlaceGraph(graph, WithDevice(rest))).steps) {
      steps.push_back(Cat(NameOf(step.kernel->target), " ", step.kernel->op->name));
    }
    return steps;
  }

  ValueId Negated(ValueId x) { return g.Unary(Function::kAffine, x, -1, 0); }

  std::vector<KernelDef> kernels;
  TestGraph g;
};

TEST_F(Placing, ConvertsOnlyAtTheEdgesOfARunAndOnlyOnce) {
  const ValueId y = Negated(Negated(Negated(g.In({3}))));
  const Graph graph = g.Finish({g.Binary(Function::kAdd, y, y), y});
  EXPECT_THAT(Steps(graph), testing::ElementsAre("fpga io_copy", "fpga calib", "fpga Elementwise",
                                                 "fpga Elementwise", "fpga Elementwise",
                                                 "fpga calib", "fpga io_copy", "host Elementwise"));
  const auto executor = Take(Executor::Create(std::make_shared<Graph>(graph), {WithDevice()}));
  float elements[] = {1, -2, 30};
  const Tensor input{.shape = {3}, .data = elements};
  Take(executor->Run({&input, 1}));
  EXPECT_THAT(ElementsOf(executor->output(0)), testing::ElementsAre(-2, 4, -60));
  EXPECT_THAT(ElementsOf(executor->output(1)), testing::ElementsAre(-1, 2, -30));
}

TEST_F(Placing, PacksComputedWeightsIntoPanels) {
  EXPECT_THAT(Steps(g.Finish({g.Add(MatMul(), {g.In({2, 3}), g.In({3, 4})})}), "cpu"),
              testing::ElementsAre("host layout", "cpu MatMul"));
}

TEST_F(Placing, TakesTheCheapestKernelOfATarget) {
  kernels.back().cost = 5;
  kernels.push_back({.op = &Elementwise::kInfo,
                     .target = Target::kFpga,
                     .create = host::Stateless<CopyBytes>,
                     .cost = 4});
  EXPECT_THAT(Steps(g.Finish({Negated(g.In({3}))})),
              testing::ElementsAre("fpga io_copy", "fpga Elementwise", "fpga io_copy"));
}

TEST_F(Placing, HandsSmallIslandsBackToTheCpu) {
  kernels.push_back({&MatMul::kInfo, Target::kFpga, host::Stateless<CopyBytes>});
  const auto product = [&](ValueId x, int64_t columns) {
    return g.Add(MatMul(), {x, g.In({g.ShapeOf(x).back(), columns})});
  };
  const ValueId large = product(g.In({200, 200}), 200);
  const ValueId small = product(g.Unary(Function::kAbs, large), 2);
  const Graph graph = g.Finish({g.Unary(Function::kAbs, small), product(g.In({2, 2}), 2)});
  std::vector<std::string> products;
  for (const Placement::Step& step : Take(PlaceGraph(graph, WithDevice("cpu"))).steps) {
    if (step.kernel->op != &MatMul::kInfo) continue;
    products.push_back(Cat(NameOf(step.kernel->target), step.detour ? step.detour : ""));
  }
  // The last one meets no other node, so the app gets the device that it asked for.
  EXPECT_THAT(products, testing::ElementsAre(
                            "fpga", testing::MatchesRegex("cpu.*too little work.*"), "fpga"));
}

TEST_F(Placing, NamesAMissingConversion) {
  std::erase_if(kernels, [](const KernelDef& kernel) { return kernel.op == &Calib::kInfo; });
  const Result<Placement> placed = PlaceGraph(g.Finish({Negated(g.In({3}))}), WithDevice());
  ASSERT_FALSE(placed.ok());
  EXPECT_THAT(placed.message(), testing::HasSubstr("(calib): target fpga has no such kernel"));
}

// The device also offers to run everything in float16, a convolution with the node after it.
struct PlacingHalves : Placing {
  PlacingHalves() {
    for (const OpInfo* op : {&Conv::kInfo, &Cumulate::kInfo, &Elementwise::kInfo, &MatMul::kInfo,
                             &Reduce::kInfo, &Softmax::kInfo}) {
      kernels.push_back({op, Target::kFpga, host::Stateless<CopyBytes>,
                         op == &Conv::kInfo ? ClaimPair : nullptr, -1, Precision::kFloat16});
    }
  }

  static int ClaimPair(const Site& site) { return site.FeedsOnlyNext(0) ? 2 : 1; }

  // For each node, 'h' if it runs in float16, or else 'f'.
  std::string Precisions(const Graph& graph, bool fp16 = true) const {
    Backends backends = WithDevice();
    backends.fp16 = fp16;
    std::string letters;
    for (const Placement::Step& step : Take(PlaceGraph(graph, backends)).steps) {
      if (step.origin < 0) continue;
      letters.append(step.count, step.kernel->precision == Precision::kFloat16 ? 'h' : 'f');
    }
    return letters;
  }

  ValueId Product(ValueId x) { return g.Add(MatMul(), {x, g.Weights({16, 16})}); }
  ValueId Mean(ValueId x) { return g.Add(Reduce(Reduce::Kind::kMean, {1}), {x}); }
};

TEST_F(PlacingHalves, UsesFloat16OnlyWhenAllowed) {
  const Graph graph = g.Finish({g.Unary(Function::kTanh, Product(g.In({2, 16})))});
  EXPECT_EQ(Precisions(graph, false), "ff");
  EXPECT_EQ(Precisions(graph), "hh");
}

TEST_F(PlacingHalves, KeepsANormalizationInFloat32) {
  using enum Function;
  const ValueId x = Product(g.In({2, 16})), centred = g.Binary(kSub, x, Mean(x));
  const ValueId variance = g.Unary(kAffine, Mean(g.Binary(kMul, centred, centred)), 1, 1e-12f);
  const ValueId y = g.Binary(kDiv, centred, g.Unary(kSqrt, variance));
  EXPECT_EQ(Precisions(g.Finish({Product(g.Unary(kAbs, y))})), "hfhfffffhh");
}

TEST_F(PlacingHalves, KeepsMasksAndSumsInFloat32) {
  const ValueId scores = Product(g.In({2, 16})),
                mask = g.Unary(Function::kAffine, g.In({2, 16}), -1e9f);
  const ValueId y = Product(g.Add(Softmax(1, false), {g.Binary(Function::kAdd, scores, mask)}));
  const ValueId masked = g.Binary(Function::kMul, y, g.b.Scalar(-1e30));
  const ValueId total = g.Unary(Function::kAbs, g.Add(Cumulate(), {y}));
  EXPECT_EQ(Precisions(g.Finish({g.Unary(Function::kAbs, masked), total})), "hfffhffff");
}

TEST_F(PlacingHalves, KeepsSizesInFloat32) {
  const ValueId size = Take(g.b.Cast(g.In({2}, DataType::kInt64), DataType::kFloat32));
  EXPECT_EQ(Precisions(g.Finish(
                {Take(g.b.Cast(g.Unary(Function::kAffine, size, 0.5f), DataType::kInt64))})),
            "fff");
}

TEST_F(PlacingHalves, EndsAClaimBeforeANodeThatCouldOverflow) {
  const ValueId y = g.Unary(Function::kTanh, g.Convolve(g.In({1, 4, 4, 2}), 1, 2));
  EXPECT_EQ(Precisions(g.Finish({g.Unary(Function::kExp, g.Convolve(y, 1, 2))})), "hhhf");
}

}  // namespace
}  // namespace skiff::lite
