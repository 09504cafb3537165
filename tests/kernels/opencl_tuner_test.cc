// The ways to run a layer on OpenCL, and the choice among them. Nothing here depends on who wins.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "harness/harness.h"
#include "harness/opencl_turn.h"
#include "lite/kernels/opencl/tiles.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/samples.h"

namespace skiff::lite {
namespace {

using enum opencl::Family;
using testing::HasSubstr;
using testing::Not;

class OpenClTuner : public testing::Test {
 protected:
  void SetUp() override {
    const std::optional<OpenClTurn> turn = CurrentOpenClTurn();
    if (!turn) GTEST_SKIP() << "SKIFF_OPENCL_SEEDS is 0";
    options_ = turn->options;
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  // Gives the names of its kernels, having checked two runs against the host.
  Result<std::string> Run(const Graph& graph) {
    Backends backends = Take(OpenBackends("opencl", {}, options_));
    backends.fp16 = fp16_;
    gpu_ = std::static_pointer_cast<opencl::Gpu>(backends.devices[0]);
    const auto executor = Take(Executor::Create(
        std::make_shared<Graph>(Take(Optimize(graph, AllKernels()))), {std::move(backends)}));
    const auto host = OpenExecutor(graph, "host");
    for (int run = 0; run < 2; ++run) {
      std::vector<Value> samples;
      samples.reserve(graph.inputs.size());
      for (ValueId id : graph.inputs) samples.push_back(SampleInput(graph.values[id], 1, id + run));
      const std::vector<Tensor> inputs(samples.begin(), samples.end());
      Take(host->Run(inputs));
      SKIFF_TRY(executor->Run(inputs));
      const std::vector<float> want = ElementsOf(host->output(0));
      const float tolerance = (fp16_ ? 5e-3f : 5e-5f) * std::ranges::max(want);
      EXPECT_THAT(ElementsOf(executor->output(0)),
                  testing::Pointwise(testing::FloatNear(tolerance), want));
    }
    std::string kernels;
    for (const Executor::StepReport& step : executor->Reports()) kernels += step.kernel + " ";
    return kernels;
  }

  // The kernels of each candidate in turn.
  std::vector<std::string> RunEach(const Graph& graph) {
    std::vector<std::string> all;
    for (options_.candidate = 0;; options_.candidate = all.size()) {
      SCOPED_TRACE(all.size());
      Result<std::string> kernels = Run(graph);
      if (!kernels.ok()) {
        EXPECT_THAT(kernels.message(), HasSubstr("no such candidate"));
        return all;
      }
      all.push_back(std::move(kernels).value());
    }
  }

  // As if tuning had found that the first candidate with this method wins.
  void Store(const Graph& graph, const char* method) {
    options_.cache_dir = folder_;
    options_.tune = true;
    for (options_.candidate = 0; Take(Run(graph)).find(method) == std::string::npos;) {
      std::filesystem::remove(ChoiceFile());
      options_.candidate = options_.candidate.value_or(0) + 1;
    }
    options_.tune = false;
    options_.candidate = {};
  }

  static std::string Contents(const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
  }
  std::filesystem::path ChoiceFile() const {
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      if (Contents(entry).contains("}\ntile ")) return entry;
    }
    throw std::runtime_error("no choice was stored");
  }

  opencl::Options options_;
  bool fp16_ = false;
  std::shared_ptr<opencl::Gpu> gpu_;
  const std::string folder_ = Cat(testing::TempDir(), "skiff-tuner-", getpid());
};

// With a bias, a residual and uneven padding.
Graph Convolution(const Shape& input, int64_t outputs, int64_t groups = 1) {
  TestGraph g;
  Conv conv;
  conv.groups = groups;
  conv.window = Window::Dense(2);
  conv.window.pad_begin = {2, 1};
  conv.window.pad_end = {0, 2};
  const ValueId y = g.Add(
      conv, {g.In(input), g.Weights({3, 3, input[3] / groups, outputs}), g.Weights({outputs})});
  return g.Finish({g.Binary(Function::kAdd, y, g.In(g.ShapeOf(y)))});
}

TEST_F(OpenClTuner, EveryCandidateOfAConvolutionMatchesTheHost) {
  options_.family = kAdreno;
  const std::vector<std::string> all = RunEach(Convolution({2, 7, 9, 32}, 20));
  EXPECT_THAT(all, testing::Contains(HasSubstr("split")));
  EXPECT_THAT(all, testing::Contains(HasSubstr("winograd")));
}

TEST_F(OpenClTuner, EveryCandidateOfAGroupedConvolutionMatchesTheHost) {
  options_.family = kMali;
  EXPECT_GE(RunEach(Convolution({1, 5, 6, 32}, 48, 2)).size(), 4);
}

TEST_F(OpenClTuner, EveryCandidateOfADepthwiseConvolutionMatchesTheHost) {
  options_.family = kAdreno;
  EXPECT_EQ(RunEach(Convolution({1, 5, 10, 8}, 8, 8)).size(), 5);
}

TEST_F(OpenClTuner, WinogradIsNoCandidateInFloat16) {
  options_.family = kCpu;
  const Graph graph = Convolution({1, 5, 6, 16}, 16);
  EXPECT_THAT(RunEach(graph), testing::Contains(HasSubstr("winograd")));
  fp16_ = true;
  EXPECT_THAT(RunEach(graph), testing::Each(Not(HasSubstr("winograd"))));
}

TEST(OpenClTiles, WinogradPaysOnlyWithEnoughWorkForItsWeightsAndLaunches) {
  const auto pays = [](int64_t units, int64_t side, int64_t channels) {
    const opencl::Traits device{nullptr, "", "", kMali, units};
    const int64_t tiles = DivideUp(side, 4) * DivideUp(side, 4);
    return opencl::WinogradPays(device, {1, side * side, channels, channels, channels, 4, 4},
                                {36, tiles, channels, channels, channels, 4, 4});
  };
  EXPECT_TRUE(pays(8, 56, 64));
  EXPECT_TRUE(pays(8, 28, 128));
  EXPECT_FALSE(pays(1, 14, 256));
  EXPECT_FALSE(pays(8, 56, 16));
  EXPECT_FALSE(pays(128, 56, 64));
}

TEST_F(OpenClTuner, StoresItsChoiceAndIgnoresABadOne) {
  options_.family = kCpu;
  const Graph graph = Convolution({1, 6, 6, 16}, 16);
  Store(graph, "winograd");
  EXPECT_THAT(Take(Run(graph)), HasSubstr("winograd"));
  EXPECT_THAT(Take(Run(Convolution({1, 6, 7, 16}, 16))), Not(HasSubstr("winograd")));

  // An entry is 16 digits, two lines that name the device, the key and the choice.
  const std::filesystem::path file = ChoiceFile();
  const std::string entry = Contents(file);
  const size_t begin = entry.find('\n', entry.find('\n') + 1) + 1, end = entry.rfind("tile ");
  gpu_->cache().Write(entry.substr(begin, end - begin), "tile 1 9999 0 3 -1 1");
  ASSERT_NE(Contents(file), entry);
  EXPECT_THAT(Take(Run(graph)), Not(HasSubstr("winograd")));
  std::ofstream(file) << entry.substr(0, entry.size() - 1);
  EXPECT_THAT(Take(Run(graph)), Not(HasSubstr("winograd")));
}

TEST_F(OpenClTuner, TimesOnlyWhenAskedAndOnlyOnce) {
  options_.family = kCpu;
  options_.cache_dir = folder_;
  TestGraph g;
  const ValueId x = g.In({1, 6, 6, 16});
  const Graph graph = g.Finish({g.Binary(Function::kAdd, g.Convolve(x, 3, 16, 16), x)});
  Take(Run(graph));
  const int64_t untuned = gpu_->launch_count();
  EXPECT_THROW(ChoiceFile(), std::runtime_error);
  options_.tune = true;
  Take(Run(graph));
  EXPECT_GT(gpu_->launch_count(), untuned);
  Take(Run(graph));
  EXPECT_EQ(gpu_->launch_count(), untuned);
}

TEST_F(OpenClTuner, ClblastMatchesTheHost) {
  options_.family = kCpu;
  for (const bool constant : {true, false}) {
    TestGraph g;
    const ValueId x = g.In({130, 129});
    const ValueId y = g.Add(MatMul(), {x, constant ? g.Weights({129, 132}) : g.In({129, 132})});
    const Graph graph = g.Finish({g.Binary(Function::kAdd, y, g.Weights({132}))});
    std::filesystem::remove_all(folder_);
    Store(graph, "clblast");
    EXPECT_THAT(Take(Run(graph)), HasSubstr("clblast"));
  }
}

}  // namespace
}  // namespace skiff::lite
