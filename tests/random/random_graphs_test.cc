// Random graphs, optimized and run on each target, against the host's run of them as they were
// built.
#include <gmock/gmock.h>

#include <set>

#include "harness/checks.h"
#include "harness/harness.h"
#include "harness/simulated_fpga.h"
#include "lite/core/model_file.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/samples.h"
#include "random/random_graph.h"

namespace skiff::lite {
namespace {

// A level may be either neighbour of a value that is within a quarter of a step of their middle.
constexpr float kMostSteps = 0.75f;

class Trial {
 public:
  Trial(TestGraph& g, bool quantized)
      : case_(MakeRandomCase(g, quantized)),
        saved_(std::make_shared<Graph>(
            Take(ReadModel(WriteModel(Take(Optimize(case_.graph, AllKernels()))))))) {}

  std::unique_ptr<Executor> Open(const ExecutorOptions& options) const {
    return Take(Executor::Create(saved_, options));
  }
  int outputs() const { return static_cast<int>(saved_->outputs.size()); }

  // Runs `judged` on each set of shapes in turn, and calls `also` after each.
  void Judge(Executor& judged, FunctionRef<void(const std::vector<Tensor>&)> also) const {
    const auto host = Take(Executor::Create(
        std::make_shared<Graph>(case_.graph),
        {.backends = Take(OpenBackends("host")),
         .observer = [&](const Call& call) { return FollowRounding(call, judged); }}));
    unsigned seed = CurrentSeed();
    for (const std::vector<Shape>& shapes : case_.shapes) {
      std::vector<Value> samples;
      for (const Shape& shape : shapes) {
        Value input = saved_->values[saved_->inputs[samples.size()]];
        input.shape = shape;
        samples.push_back(SampleInput(input, 1, ++seed));
      }
      const std::vector<Tensor> inputs(samples.begin(), samples.end());
      const Status ran = judged.Run(inputs);
      ASSERT_TRUE(ran.ok()) << ran.message() << "\n" << Describe(judged, inputs);
      const Status agreed = host->Run(inputs);
      EXPECT_TRUE(agreed.ok()) << agreed.message();
      for (int i = 0; agreed.ok() && i < outputs(); ++i) {
        ExpectClose(judged.output(i), host->output(i),
                    kTolerance * static_cast<float>(case_.layers));
      }
      also(inputs);
      ASSERT_FALSE(testing::Test::HasFailure()) << Describe(judged, inputs);
    }
  }
  void Judge(Executor& judged) const {
    Judge(judged, [](const std::vector<Tensor>&) {});
  }

 private:
  // Near a tie either level is right, and the layers after it would spread the difference. So the
  // host checks the levels that were chosen, and goes on from those.
  static Status FollowRounding(const Call& call, const Executor& judged) {
    const auto* op = call.nodes[0].As<Quantize>();
    const std::vector<ValueId>& outputs = call.graph.outputs;
    const auto output = std::ranges::find(outputs, call.nodes[0].outputs[0]);
    if (op == nullptr || output == outputs.end()) return {};
    const Tensor& chosen = judged.output(static_cast<int>(output - outputs.begin()));
    SKIFF_REQUIRE(chosen.shape == call.out().shape, "the levels have shape ", chosen.shape);
    const auto [scale, zero] = op->quantization;
    for (int64_t i = 0; i < chosen.count(); ++i) {
      const float exact =
          std::clamp(call.in()[0].as()[i] / scale + static_cast<float>(zero), 0.0f, 255.0f);
      const uint8_t level = call.out().as<uint8_t>()[i] = chosen.as<uint8_t>()[i];
      SKIFF_REQUIRE(std::abs(exact - static_cast<float>(level)) <= kMostSteps, "level ", i,
                    " of value ", *output, " is ", level, ", not ", std::to_string(exact));
    }
    return {};
  }

  std::string Describe(const Executor& judged, const std::vector<Tensor>& inputs) const {
    std::string text;
    for (const Tensor& input : inputs) text += Cat("input ", input, "\n");
    for (const Node& node : case_.graph.nodes) {
      text += Cat(node.outputs[0], " ", case_.graph.Out(node)[0], " = ", node.op->info().name, "(");
      for (ValueId id : node.inputs) text += Cat(" ", id, ":", case_.graph.values[id].shape);
      text += " )";
      for (const int64_t word : AttributesOf(node)) text += Cat(" ", word);
      text += "\n";
    }
    for (ValueId id : case_.graph.outputs) text += Cat("output ", id, "\n");
    for (const Executor::StepReport& step : judged.Reports()) {
      text += Cat(NameOf(step.target), " ", step.kernel, " -> ", step.result, "\n");
    }
    return text;
  }

  const RandomCase case_;
  const std::shared_ptr<const Graph> saved_;
};

// Each graph takes one instruction set, on one thread and on three with small caches.
TEST(RandomGraphs, OnTheCpu) {
  const auto all = AllBackends();
  const auto pool = std::make_shared<ThreadPool>(3);
  ForSeeds(1000, [&](TestGraph& g) {
    const Trial trial(g, g.Between(0, 3) == 0);
    const auto& [name, guarded] = all[g.Between(0, std::ssize(all) - 1)];
    SCOPED_TRACE(name);
    const bool guards = g.Between(0, 3) == 0;  // They cost system calls.
    const Backends plain = Take(OpenBackends("cpu", name));
    const auto alone =
        trial.Open({.backends = guards ? guarded : plain, .separate_tensors = guards});
    const auto threaded = trial.Open({.backends = WithSmallCaches(plain), .pool = pool});
    trial.Judge(*alone, [&](const std::vector<Tensor>& inputs) {
      if (g.Coin()) return ExpectSameInCallersMemory(*threaded, inputs, *alone, trial.outputs());
      Take(threaded->Run(inputs));
      ExpectSameBits(*threaded, *alone, trial.outputs());
    });
  });
}

TEST(RandomGraphs, ReachTheFusedKernels) {
  std::set<std::string> unseen{"winograd",      "bands",          "attention",
                               "normalization", "Transpose+Conv", "IntegerConv+IntegerBinary"};
  for (unsigned seed = 0; seed < 1000 && !unseen.empty(); ++seed) {
    TestGraph g(seed);
    const Trial trial(g, g.Between(0, 3) == 0);
    const auto executor = trial.Open({Take(OpenBackends("cpu"))});
    trial.Judge(*executor);
    for (const Executor::StepReport& step : executor->Reports()) {
      std::erase_if(unseen, [&](const auto& name) { return step.kernel.contains(name); });
    }
  }
  EXPECT_THAT(unseen, testing::IsEmpty());
}

// In float32, on as many graphs as $SKIFF_OPENCL_SEEDS says. Some share their nodes with the cpu.
TEST(RandomGraphs, OnOpenCl) {
  ForSeeds(5000, [](TestGraph& g) {
    const std::optional<OpenClTurn> turn = CurrentOpenClTurn();
    if (!turn) return;
    const Trial trial(g, g.Between(0, 3) == 0);
    const char* targets = g.Between(0, 5) == 0 ? "opencl,cpu" : "opencl";
    trial.Judge(*trial.Open({Take(OpenBackends(targets, {}, turn->options))}));
  });
}

#ifdef SKIFF_FPGA_SIMULATOR
TEST(RandomGraphs, OnTheFpga) {
  ForSeeds(40, [](TestGraph& g) {
    const Trial trial(g, true);
    const SimulatedFpga fpga(static_cast<SimulatedFpga::Kind>(g.Between(0, 2)), g.Coin() ? 40 : 0,
                             CurrentSeed() + 1);
    trial.Judge(*trial.Open({fpga.backends}));
  });
}
#endif

}  // namespace
}  // namespace skiff::lite
