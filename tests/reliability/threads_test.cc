// These are also what the tsan preset builds.
#include <latch>
#include <thread>

#include "reliability/networks.h"

namespace skiff {
namespace {

constexpr int kCallers = 8;

// Starts them together.
void OnEachThread(const std::function<void(int)>& work) {
  std::latch ready(kCallers);
  std::array<std::jthread, kCallers> threads;
  for (int i = 0; i < kCallers; ++i) {
    threads[i] = std::jthread([&, i] {
      ready.arrive_and_wait();
      work(i);
    });
  }
}

// Half ask for 1 to 7 threads of their own, and half share a pool. The larger shape is worth
// sharing.
TEST(Threads, EightPredictorsShareAModel) {
  for (const auto make : kNetworks) {
    const Network network = make();
    Model model;
    ASSERT_OK(model.Load(network.path));
    const Inputs inputs[] = {{model, 9}, {model, 96}};
    const std::string expected[] = {ResultOf(model, inputs[0]), ResultOf(model, inputs[1])};
    ThreadPool pool;
    ASSERT_OK(pool.Create(3, "unpinned"));
    OnEachThread([&](int i) {
      Predictor predictor;
      ASSERT_OK(predictor.Open(
          model,
          {.threads = 1 + i, .cores = "unpinned", .pool = i % 2 == 1 ? pool : ThreadPool()}));
      for (int run = 0; run < 8; ++run) {
        const int which = (run / 2 + i) % 2;
        ASSERT_OK(predictor.Run(inputs[which].tensors));
        ASSERT_TRUE(ResultOf(predictor) == expected[which]) << network.name << ", caller " << i;
        if (run != i) continue;
        ASSERT_OK(predictor.ReleaseMemory());
      }
    });
  }
}

TEST(Threads, ModelsComeAndGo) {
  for (const auto make : kNetworks) {
    const Network network = make();
    Model shared;
    ASSERT_OK(shared.Load(network.path));
    const Inputs inputs(shared, 9);
    const std::string expected = ResultOf(shared, inputs);
    // Whichever thread ends last frees this one.
    std::vector<Model> models(kCallers, std::exchange(shared, {}));
    OnEachThread([&](int i) {
      for (int round = 0; round < 6; ++round) {
        Predictor predictor;
        ASSERT_OK(predictor.Open(std::exchange(models[i], {}), {.threads = 2}));
        ASSERT_OK(round % 2 == 0 ? models[i].Load(network.path)
                                 : models[i].LoadFileCopy(network.path));
        ASSERT_OK(predictor.Run(inputs.tensors));
        ASSERT_TRUE(ResultOf(predictor) == expected) << network.name;
      }
    });
  }
}

TEST(Threads, ARunIsCancelledOrRight) {
  Model model;
  ASSERT_OK(model.Load(Branches().path));
  const Inputs inputs[] = {{model, 9}, {model, 5000}};
  const std::string expected[] = {ResultOf(model, inputs[0]), ResultOf(model, inputs[1])};
  Predictor predictor;
  ASSERT_OK(predictor.Open(model, {.threads = 2}));
  const std::jthread canceller([&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      i % 2 == 0 ? predictor.Cancel() : predictor.Suspend();
      predictor.Resume();
    }
  });
  for (int run = 0, cancelled = 0; cancelled < 100 || cancelled == run; ++run) {
    const Status status = predictor.Run(inputs[run % 2].tensors);
    ASSERT_TRUE(status.ok() ? ResultOf(predictor) == expected[run % 2] : status.cancelled());
    cancelled += status.cancelled() ? 1 : 0;
  }
}

}  // namespace
}  // namespace skiff
