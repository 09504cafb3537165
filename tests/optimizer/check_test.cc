#include "lite/optimizer/check.h"

#include <gmock/gmock.h>

#include "harness/harness.h"
#include "lite/core/ops/convert.h"
#include "lite/kernels/host/kernels.h"
#include "lite/optimizer/compare.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/samples.h"

namespace skiff::lite {
namespace {

using enum Function;
using testing::HasSubstr;

Trial Checked(const Graph& graph) {
  return Take(TryOut(&graph, Take(Optimize(graph, AllKernels())), Take(OpenBackends("cpu"))));
}

TEST(SelfCheck, RefusesAGraphThatComputesSomethingElse) {
  const auto scaled = [](float scale) {
    TestGraph g;
    return g.Finish({g.Unary(kAffine, g.In({kOpen, 10}), scale, 0)});
  };
  const Graph original = scaled(2);
  const Backends backends = Take(OpenBackends("cpu"));
  EXPECT_TRUE(TryOut(&original, scaled(2), backends).ok());
  const Result<Trial> wrong = TryOut(&original, scaled(2.01f), backends);
  ASSERT_FALSE(wrong.ok());
  EXPECT_NE(wrong.message().find("self-check failed"), std::string::npos);
}

TEST(SelfCheck, SaysWhenItCannotRun) {
  TestGraph g;
  const Graph graph = g.Finish({Take(g.b.ReshapeTo(g.In({1, kOpen}), {1001}))});
  EXPECT_NE(Take(TryOut(&graph, graph, Take(OpenBackends("cpu")))).skipped.find("cannot reshape"),
            std::string::npos);
}

// Two routes to one number round differently, so which is larger is up to the kernels.
TEST(SelfCheck, AcceptsTiesAndThresholds) {
  TestGraph g;
  const ValueId y = g.Convolve(g.In({1, 16, 16, 8}), 3, 8);
  const ValueId again = g.Unary(kLog, g.Unary(kExp, y));
  const ValueId both = g.Add(Concat(0), {y, again});
  const ValueId best =
      Take(g.b.AddNode(std::make_shared<TopK>(0, true), {both, g.b.Integers({1})}))[1];
  const Trial trial = Checked(g.Finish({best, g.Binary(kLess, y, again)}));
  EXPECT_THAT(trial.caveat, HasSubstr("only up to the ties"));
  EXPECT_EQ(trial.skipped, "");
}

TEST(SelfCheck, AcceptsAnOutputThatIsOnlyRounding) {
  TestGraph g;
  const ValueId y = g.Convolve(g.In({1, 16, 16, 8}), 3, 8);
  const ValueId rest = g.Binary(kSub, y, g.Unary(kLog, g.Unary(kExp, y)));
  EXPECT_THAT(Checked(g.Finish({g.Unary(kAffine, rest, 1e7f, 0)})).caveat,
              HasSubstr("rounding alone"));
}

TEST(SelfCheck, FindsIndicesThatFit) {
  TestGraph g;
  const Trial trial = Checked(
      g.Finish({g.Add(Gather(0), {g.Weights({1, 4}), g.In({1, kOpen}, DataType::kInt64)})}));
  EXPECT_EQ(trial.skipped + trial.caveat, "");
}

TEST(SelfCheck, GivesUpOnAnEndlessLoop) {
  TestGraph body, g;
  body.In({}, DataType::kInt64);
  const ValueId next = body.Unary(kAbs, body.In({2}));
  Loop loop(1);
  loop.bodies = {std::make_shared<Graph>(body.Finish({body.b.Scalar(1, DataType::kBool), next}))};
  const Graph graph = g.Finish({g.Add(loop, {g.b.Scalar(Loop::kMaxTrips, DataType::kInt64),
                                             g.b.Scalar(1, DataType::kBool), g.In({2})})});
  EXPECT_THAT(Checked(graph).skipped, HasSubstr("too long"));
}

// Stands for a faulty tuned kernel.
struct WrongSoftmax final : Kernel {
  Status Run(const Call& call) override {
    std::fill_n(call.out().as(), call.out().count(), 0.5f);
    return {};
  }
};

TEST(Compare, NamesTheFirstNodeWithEachFault) {
  TestGraph g;
  const ValueId x = g.Convolve(g.In({1, 5, 5, 3}), 3, 4);
  g.b.SetName("faulty");
  const ValueId y = g.Add(Softmax(3, false), {x});
  g.b.SetName("root");
  const auto graph = std::make_shared<Graph>(g.Finish({g.Unary(kSqrt, g.Binary(kMul, x, y))}));
  const Value input = SampleInput(graph->values[graph->inputs[0]], 1, 0);
  const std::vector<Tensor> inputs{input};
  Backends backends = Take(OpenBackends("cpu"));
  const Comparison right = Take(CompareWithHost(graph, backends, 1, inputs));
  EXPECT_EQ(right.differs + right.infinite, "");
  EXPECT_THAT(right.nan, HasSubstr("'root'"));
  EXPECT_FALSE(right.outputs_finite);

  std::vector<KernelDef> kernels(backends.kernels.begin(), backends.kernels.end());
  kernels.push_back(
      {.op = &Softmax::kInfo, .target = Target::kCpu, .create = Create<WrongSoftmax>, .cost = -1});
  backends.kernels = kernels;
  EXPECT_THAT(Take(CompareWithHost(graph, backends, 1, inputs)).differs, HasSubstr("'faulty'"));
}

// It holds every number negated, which leaves sums right.
struct MirrorDevice : Device {
  MirrorDevice() : Device(Target::kOpenCl) {}
  Status Download(const void* from, void* to, int64_t bytes) override {
    const auto* numbers = static_cast<const float*>(from);
    std::transform(numbers, numbers + bytes / 4, static_cast<float*>(to), std::negate());
    return {};
  }
  static Status Copy(const Call& call) {
    return call.device.Download(call.in()[0].data, call.out().data, call.out().bytes());
  }
};

TEST(Compare, FetchesConstantsThatADeviceHolds) {
  TestGraph g;
  const auto graph = std::make_shared<Graph>(g.Finish({g.Binary(kAdd, g.In({5}), g.Weights({5}))}));
  const Value input = SampleInput(graph->values[graph->inputs[0]], 1, 0);
  const KernelDef kernels[] = {
      {&IoCopy::kInfo, Target::kOpenCl, host::Stateless<MirrorDevice::Copy>},
      {&Elementwise::kInfo, Target::kOpenCl, host::KernelOf<Elementwise>},
      {&Elementwise::kInfo, Target::kHost, host::KernelOf<Elementwise>}};
  const Backends backends{
      kernels, {std::make_shared<MirrorDevice>(), std::make_shared<Device>(Target::kHost)}};
  const Comparison found = Take(CompareWithHost(graph, backends, 1, std::vector<Tensor>{input}));
  EXPECT_EQ(found.kernel_calls, 1);
  EXPECT_EQ(found.differs, "");
}

}  // namespace
}  // namespace skiff::lite
