// What the library leaves alone in an app that runs for weeks.
#include <cfenv>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "harness/allocations.h"
#include "reliability/networks.h"
#include "skiff/picture.h"

namespace skiff {
namespace {

namespace fs = std::filesystem;

TEST(Networks, TakeThePathsThatTheyClaim) {
  for (const auto make : kNetworks) {
    const Network network = make();
    Model model;
    Predictor predictor;
    ASSERT_OK(model.Load(network.path));
    ASSERT_OK(predictor.Open(model));
    ASSERT_OK(predictor.Run(Inputs(model, 12).tensors));
    std::string kernels;
    for (size_t i = 0; const skiff_step* step = predictor.step(i); ++i) {
      kernels += lite::Cat(step->kernel, "; ");
    }
    for (const std::string& kernel : network.kernels) {
      EXPECT_THAT(kernels, testing::HasSubstr(kernel));
    }
  }
}

// Once every shape has been seen, memory must not grow. The allocator rounds sizes a little.
TEST(Guest, ChangingShapesLeaveMemoryFlat) {
  constexpr int kShapes = 10, kRunsEach = 20'000, kRounding = 4096;
  for (const auto make : kNetworks) {
    const Network network = make();
    Model model;
    Predictor predictor;
    ASSERT_OK(model.Load(network.path));
    ASSERT_OK(predictor.Open(model, {.threads = 2}));
    std::vector<Inputs> inputs;
    inputs.reserve(kShapes);
    for (int i = 0; i < kShapes; ++i) inputs.emplace_back(model, 2 + i, i);
    lite::TestGraph random;
    const auto run = [&](int count) {
      for (int i = 0, shape = 0; i < count; ++i) {
        shape = static_cast<int>(shape + random.Between(1, kShapes - 1)) % kShapes;
        ASSERT_OK(predictor.Run(inputs[shape].tensors));
      }
      ASSERT_OK(predictor.Run(inputs[0].tensors));
    };
    run(200);
    const int64_t blocks = lite::LiveBlocks(), bytes = lite::LiveBytes();
    run(kRunsEach);
    EXPECT_EQ(lite::LiveBlocks(), blocks) << network.name;
    EXPECT_LE(lite::LiveBytes(), bytes + kRounding) << network.name;
    EXPECT_TRUE(ResultOf(predictor) == ResultOf(model, inputs[0])) << network.name;
  }
}

TEST(Guest, OddFloatsRunAndLeaveNoTrace) {
  for (const auto make : kNetworks) {
    const Network network = make();
    Model model;
    ASSERT_OK(model.Load(network.path));
    const Inputs usual(model, 12);
    for (const char* targets : {"cpu", "host"}) {
      Predictor predictor;
      ASSERT_OK(predictor.Open(model, {.threads = 2, .targets = targets}));
      ASSERT_OK(predictor.Run(usual.tensors));
      const std::string expected = ResultOf(predictor);
      for (const float odd : {NAN, INFINITY, -INFINITY, 1e-40f, 3e38f}) {
        for (const int step : {1, 7}) {
          Inputs inputs(model, 12);
          inputs.Scatter(odd, step);
          ASSERT_OK(predictor.Run(inputs.tensors)) << network.name << " on " << odd;
          ASSERT_OK(predictor.Run(usual.tensors));
          ASSERT_TRUE(ResultOf(predictor) == expected) << network.name << " after " << odd;
        }
      }
    }
  }
}

// Loads, converts a picture and runs. It does no arithmetic of its own.
std::string UseEverything(const std::string& path, const Inputs& inputs,
                          const std::string& pictures) {
  Model model, pictured;
  Predictor predictor;
  Converter converter;
  static constexpr Recipe kRecipe{.mean = {1, 2, 3}, .deviation = {3, 7, 11}};
  const std::vector<uint8_t> pixels(size_t{10} * 10 * 3, 200);
  for (const Status& status :
       {model.Load(path), predictor.Open(model, {.threads = 2, .profile = true}),
        predictor.Run(inputs.tensors), predictor.ReleaseMemory(), predictor.Run(inputs.tensors),
        pictured.Load(pictures), converter.Open(pictured, 0, &kRecipe),
        converter.Convert({SKIFF_NV21, 10, 10, 0, pixels.data(), pixels.size()},
                          {.tensor_width = 7})}) {
    EXPECT_STREQ(status.message(), "");
  }
  const Tensor picture = converter.tensor();
  return ResultOf(predictor).append(
      std::string_view(static_cast<const char*>(picture.data()), picture.bytes()));
}

TEST(Guest, TheFloatingPointModeNeitherMattersNorChanges) {
  const Network pictures = Convolutions();
  for (const std::string& path :
       {pictures.path, std::string(SKIFF_TESTS_DIR "/core/format_2.skiff")}) {
    Model model;
    ASSERT_OK(model.Load(path));
    const Inputs inputs(model, 40);
    const std::string expected = UseEverything(path, inputs, pictures.path);
    std::fesetround(FE_UPWARD);
    std::feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);  // Most ARM cores cannot trap, but their flags still tell.
    const std::string result = UseEverything(path, inputs, pictures.path);
    fedisableexcept(FE_ALL_EXCEPT);
    const int flags = std::fetestexcept(FE_ALL_EXCEPT);
    const volatile float one = 1, tiny = 1e-38f;
    const volatile float rounded_up = one + tiny, denormal = tiny / 64;
    std::fesetround(FE_TONEAREST);
    EXPECT_TRUE(result == expected) << path;
    EXPECT_EQ(flags, 0);
    EXPECT_GT(rounded_up, 1);
    EXPECT_GT(denormal, 0);
  }
}

// For each signal, its handler and whether this thread blocks it.
std::vector<std::pair<sighandler_t, int>> Signals() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  std::vector<std::pair<sighandler_t, int>> signals;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action = {};
    if (sigaction(number, nullptr, &action) != 0) continue;  // The C library keeps some.
    signals.emplace_back(action.sa_handler, sigismember(&blocked, number));
  }
  return signals;
}

const auto kSignalsAtStart = Signals();

TEST(Guest, InstallsNoSignalHandler) {
  const Network network = Convolutions();
  Model model;
  Predictor predictor;
  ASSERT_OK(model.Load(network.path));
  const Inputs inputs(model, 40);
  UseEverything(network.path, inputs, network.path);
  ASSERT_OK(predictor.Open(model, {.threads = 2}));
  ASSERT_OK(predictor.Run(inputs.tensors));
  EXPECT_EQ(Signals(), kSignalsAtStart);
}

// For each other thread, its state and how often it has left a core.
std::string OtherThreads() {
  std::string lines;
  for (const auto& task : fs::directory_iterator("/proc/self/task")) {
    if (task.path().filename() == std::to_string(gettid())) continue;
    std::ifstream status(task.path() / "status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("State") || line.contains("ctxt_switches")) lines += line;
    }
  }
  return lines;
}

TEST(Guest, IdleWorkersSleepAndStayAsleep) {
  Model model;
  Predictor predictor;
  ASSERT_OK(model.Load(Convolutions().path));
  ASSERT_OK(predictor.Open(model, {.threads = 4, .cores = "unpinned"}));
  ASSERT_OK(predictor.Run(Inputs(model, 96).tensors));
  bool asleep = false;
  for (int look = 0; look < 300 && !asleep; ++look) {
    const std::string before = OtherThreads();
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    asleep = OtherThreads() == before && !before.contains("running");
  }
  EXPECT_TRUE(asleep);
  EXPECT_THAT(OtherThreads(), testing::HasSubstr("sleeping"));
}

// The replacement is shorter than the model, so a mapping that saw it would raise SIGBUS.
void ExpectSurvives(Status (*load)(Model&, const std::string&),
                    void (*replace)(const fs::path&, const fs::path&)) {
  const Network network = Convolutions(), other = Branches();
  Model model, fresh;
  Predictor predictor;
  ASSERT_OK(load(model, network.path));
  ASSERT_OK(predictor.Open(model));
  const Inputs inputs(model, 12);
  const std::string expected = ResultOf(model, inputs);
  replace(other.path, network.path);
  ASSERT_OK(predictor.Run(inputs.tensors));
  EXPECT_TRUE(ResultOf(predictor) == expected);
  EXPECT_TRUE(ResultOf(model, inputs) == expected);
  ASSERT_OK(load(fresh, network.path));
  EXPECT_EQ(fresh.inputs().at(0).shape.size(), 1);
}

TEST(Guest, AMappedModelSurvivesARename) {
  ExpectSurvives([](Model& model, const std::string& path) { return model.Load(path); },
                 fs::rename);
}

TEST(Guest, ACopiedModelSurvivesBeingOverwritten) {
  ExpectSurvives([](Model& model, const std::string& path) { return model.LoadFileCopy(path); },
                 [](const fs::path& from, const fs::path& to) {
                   std::ofstream(to, std::ios::binary)
                       << std::ifstream(from, std::ios::binary).rdbuf();
                 });
  EXPECT_THAT(Model().LoadFileCopy("/no/such").message(),
              testing::HasSubstr("/no/such: cannot open"));
  EXPECT_THAT(Model().LoadFileCopy("/").message(), testing::HasSubstr("not a regular file"));
}

}  // namespace
}  // namespace skiff
