// Each allocation, mapping and thread start fails in turn.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "harness/allocations.h"
#include "reliability/networks.h"
#include "skiff/picture.h"
#include "skiff/plugin.h"

#ifdef SKIFF_FPGA_SIMULATOR
#include "lite/fpga/sim/simulator.h"
#endif

namespace {
int live_mappings = 0, refused_mappings = 0, refused_threads = 0;
}  // namespace

// The linker sends Skiff's calls of mmap and munmap here. Threads start in the C++ library.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
decltype(mmap) __real_mmap;
decltype(munmap) __real_munmap;

void* __wrap_mmap(void* at, size_t bytes, int protection, int flags, int file, off_t offset) {
  if (skiff::lite::Shortage::Refuses()) {
    ++refused_mappings;
    errno = ENOMEM;
    return MAP_FAILED;
  }
  ++live_mappings;
  return __real_mmap(at, bytes, protection, flags, file, offset);
}

int __wrap_munmap(void* at, size_t bytes) {
  --live_mappings;
  return __real_munmap(at, bytes);
}

[[gnu::visibility("default")]] int pthread_create(pthread_t* thread,
                                                  const pthread_attr_t* attributes,
                                                  void* (*start)(void*), void* argument) {
  static const auto real =
      reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  if (!skiff::lite::Shortage::Refuses()) return real(thread, attributes, start, argument);
  ++refused_threads;
  return EAGAIN;
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace skiff {
namespace {

using testing::AnyOf;
using testing::HasSubstr;

struct App {
  std::string Results() const {
    const Tensor picture = converter.tensor();
    return ResultOf(predictor).append(
        std::string_view(static_cast<const char*>(picture.data()), picture.bytes()));
  }

  Model model;
  ThreadPool pool;
  Predictor predictor;
  Converter converter;
};

using Script = std::vector<std::function<Status(App&)>>;

std::tuple<int64_t, int, int> Holdings() {
  const int lowest_free = open("/", O_RDONLY | O_CLOEXEC);
  close(lowest_free);
  return {lite::LiveBlocks(), live_mappings, lowest_free};
}

// After the call that fails, the app either makes it again and goes on, or closes everything.
void Play(const Script& script, std::span<const std::string> expected, lite::Shortage& shortage,
          bool gives_up) {
  App app;
  for (size_t i = 0; i < script.size(); ++i) {
    if (const Status status = shortage.During([&] { return script[i](app); }); !status.ok()) {
      ASSERT_TRUE(shortage.struck()) << status.message();
      ASSERT_THAT(status.message(), AnyOf(HasSubstr("memory"), HasSubstr("fewer threads")));
      ASSERT_GE(app.predictor.arena_bytes(), 0);
      if (gives_up) break;
      ASSERT_OK(script[i](app)) << "call " << i;
    }
    ASSERT_TRUE(app.Results() == expected[i]) << "call " << i;
  }
  lite::Shortage closing(0, true);
  closing.During([&] { app = {}; });
  ASSERT_FALSE(closing.struck());
}

void FailEachRequest(const std::string& name, const Script& script) {
  std::vector<std::string> expected;
  for (App app; const auto& call : script) {
    ASSERT_OK(call(app));
    expected.push_back(app.Results());
  }
  refused_mappings = refused_threads = 0;
  int64_t granted = -1;
  for (bool struck = true; struck && !testing::Test::HasFailure();) {
    SCOPED_TRACE(lite::Cat(name, ", request ", ++granted));
    for (const bool lasting : {false, true}) {
      const auto before = Holdings();
      lite::Shortage shortage(granted, lasting);
      Play(script, expected, shortage, lasting);
      ASSERT_EQ(Holdings(), before);
      struck = shortage.struck();
    }
  }
  std::cout << name << ": " << granted << " requests failed in turn\n";
}

// The second shape needs more memory than the first.
void FailEachRequest(const std::string& name, const std::string& path, const Options& options,
                     int64_t side) {
  Model model;
  ASSERT_OK(model.Load(path));
  const Inputs small(model, 2), large(model, side);
  FailEachRequest(name, {[&](App& app) { return app.model.Load(path); },
                         [&](App& app) { return app.predictor.Open(app.model, options); },
                         [&](App& app) { return app.predictor.Run(small.tensors); },
                         [&](App& app) { return app.predictor.Run(large.tensors); },
                         [&](App& app) { return app.predictor.ReleaseMemory(); },
                         [&](App& app) { return app.predictor.Run(small.tensors); }});
  EXPECT_GT(refused_mappings, 0);
}

TEST(Shortage, OnTheCpu) {
  for (const auto make : kNetworks) {
    const Network network = make();
    FailEachRequest(network.name, network.path, {}, 12);
  }
}

// A failure there would have no caller to go to.
TEST(Shortage, WorkersNeverAllocate) {
  constexpr int64_t kPlenty = INT64_MAX;
  for (const auto make : kNetworks) {
    const Network network = make();
    Model model;
    Predictor predictor;
    ASSERT_OK(model.Load(network.path));
    const Inputs inputs(model, 200);
    const int64_t before = lite::AllocationCount();
    lite::Shortage mine(kPlenty, false);
    const int threads = mine.During([&] {
      const bool ran = predictor.Open(model, {.threads = 2, .cores = "unpinned"}).ok() &&
                       predictor.Run(inputs.tensors).ok();
      return ran ? predictor.threads() : 0;
    });
    ASSERT_EQ(threads, 2);
    // The one other request was for the worker itself.
    EXPECT_EQ(lite::AllocationCount() - before, kPlenty - mine.left() - 1) << network.name;
  }
}

TEST(Shortage, WithCompactWeightsAndEveryOperatorOnBytes) {
  FailEachRequest("format 2", SKIFF_TESTS_DIR "/core/format_2.skiff", {}, 2);
}

TEST(Shortage, OnTheHost) {
  FailEachRequest("format 1", SKIFF_TESTS_DIR "/core/format_1.skiff", {.targets = "host"}, 2);
}

#ifdef SKIFF_FPGA_SIMULATOR
TEST(Shortage, OnTheFpga) {
  // Verilator's own code is not under test, so the core is made beforehand.
  static std::shared_ptr<lite::fpga::Driver> core;
  core = lite::fpga::OpenSimulator(lite::fpga::SimulatedBuild::kSmall);
  const skiff_fpga_simulator simulator{[] { return core; }};
  FailEachRequest("fpga", Quantized().path, {.targets = "fpga", .fpga_simulator = &simulator}, 3);
  core.reset();
}
#endif

TEST(Shortage, WithThreadsStateALogAPluginAndPictures) {
  using enum lite::Function;
  lite::TestGraph g;
  lite::Custom same;
  same.name = "Same";
  same.outputs = {{.shape = {1, 4, 4, 3}}};
  const lite::ValueId x = g.Add(same, {g.In({1, 4, 4, 3})}), total = g.In({1, 4, 4, 3});
  const Network network("sum", g.Finish({g.Binary(kAdd, x, total), g.Unary(kAbs, total)}), {});
  const auto compile = [](const skiff_graph&, std::span<skiff_tensor>, Kernel& kernel) {
    kernel = [](std::span<const Tensor> in, std::span<const Tensor> out) {
      std::ranges::copy(in[0].floats(), out[0].writable());
      return nullptr;
    };
    return nullptr;
  };
  const Options options{.threads = 3,
                        .cores = "unpinned",
                        .log = [](const char*) {},
                        .plugins = {MakeOperator("Same", compile)}};
  const Recipe recipe{.deviation = {1, 1, 1}};
  const std::vector<uint8_t> pixels(size_t{90} * 90 * 3, 7);
  const auto convert = [&](int side) {
    return [&, side](App& app) {
      return app.converter.Convert({SKIFF_RGB, side, side, 0, pixels.data(), pixels.size()});
    };
  };
  const auto run = [](App& app) { return app.predictor.Run({app.converter.tensor()}); };
  float buffer[4 * 4 * 3];
  FailEachRequest(
      "the rest of the API",
      {[&](App& app) { return app.model.LoadFileCopy(network.path); },
       [&](App& app) { return app.pool.Create(3, "unpinned"); },
       [&](App& app) { return app.predictor.Open(app.model, options); },
       [&](App& app) { return app.predictor.BindState(0, 1); },
       [&](App& app) { return app.predictor.SetOutput(1, buffer, sizeof buffer); },
       [&](App& app) { return app.converter.Open(app.model, 0, &recipe); }, convert(8), run,
       convert(90), run, [&](App& app) { return app.predictor.ReleaseMemory(); }, run});
  EXPECT_GT(refused_threads, 0);
}

}  // namespace
}  // namespace skiff
