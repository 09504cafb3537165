// Times what odd floats and surplus threads cost, and what an idle predictor uses. It fails if any
// is past its limit. Usage: skiff_stress_bench [MODEL.skiff...]
#include <chrono>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <thread>

#include "lite/core/cores.h"
#include "reliability/networks.h"

namespace skiff {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono_literals::operator""ms;

constexpr int64_t kSide = 160;  // For open dimensions.
constexpr double kOddLimit = 2, kThreadLimit = 1.5, kIdleLimitMs = 1;

void Check(const Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "skiff_stress_bench: %s\n", status.message());
  std::exit(1);
}

Predictor Opened(const Model& model, const Options& options) {
  Predictor predictor;
  Check(predictor.Open(model, options));
  return predictor;
}

double MedianMs(Predictor& predictor, const Inputs& inputs) {
  std::vector<double> times;
  for (const auto end = Clock::now() + 30ms; times.size() < 3 || Clock::now() < end;) {
    const Clock::time_point start = Clock::now();
    Check(predictor.Run(inputs.tensors));
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// The two take turns, so that a busy moment does not count against one of them.
double Ratio(const std::function<double()>& tried, const std::function<double()>& usual) {
  std::array<double, 3> ratios{};
  for (double& ratio : ratios) ratio = tried() / usual();
  std::ranges::sort(ratios);
  return ratios[1];
}

// The worse of all the elements being odd, and every seventh.
double OddRatio(Predictor& predictor, const Model& model, float odd) {
  const Inputs usual(model, kSide);
  Inputs inputs(model, kSide);
  double worst = 0;
  for (const int step : {7, 1}) {
    inputs.Scatter(odd, step);
    worst = std::max(worst, Ratio([&] { return MedianMs(predictor, inputs); },
                                  [&] { return MedianMs(predictor, usual); }));
  }
  return worst;
}

// The process's processor time in half a second, starting shortly after a run.
double IdleMs(Predictor& predictor, const Inputs& inputs) {
  Check(predictor.Run(inputs.tensors));
  std::this_thread::sleep_for(10ms);
  const std::clock_t start = std::clock();
  std::this_thread::sleep_for(500ms);
  return 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

// Prints a row, and gives whether it is within the limits.
bool Measure(const std::string& name, const std::string& path) {
  Model model;
  Check(model.Load(path));
  const Inputs inputs(model, kSide);
  Predictor lone = Opened(model, {});
  std::printf("| %s | %.3g |", name.c_str(), MedianMs(lone, inputs));
  bool within = true;
  const auto print = [&](double figure, double limit) {
    std::printf(" %.2f%s |", figure, figure <= limit ? "" : " (over)");
    within &= figure <= limit;
  };
  for (const float odd : {NAN, INFINITY, 1e-40f}) print(OddRatio(lone, model, odd), kOddLimit);

  const int cores = static_cast<int>(lite::AllowedCores().count());
  Predictor fitting = Opened(model, {.threads = std::min(cores, 256)});
  for (const char* choice : {"big", "unpinned"}) {
    Predictor crowded = Opened(model, {.threads = 256, .cores = choice});
    print(
        Ratio([&] { return MedianMs(crowded, inputs); }, [&] { return MedianMs(fitting, inputs); }),
        kThreadLimit);
  }
  print(IdleMs(fitting, inputs), kIdleLimitMs);
  std::puts("");
  return within;
}

}  // namespace
}  // namespace skiff

int main(int argc, char** argv) {
  std::puts(
      "| Model | 1 thread, ms | NaN | Infinity | Denormal | 256 threads | 256, unpinned "
      "| Idle, ms |\n|---|---|---|---|---|---|---|---|");
  bool within = true;
  for (const char* path : std::span(argv, argc).subspan(1)) {
    within &= skiff::Measure(std::filesystem::path(path).stem(), path);
  }
  for (const auto make : skiff::kNetworks) {
    if (argc > 1) break;
    const skiff::Network network = make();
    within &= skiff::Measure(network.name, network.path);
  }
  return within ? 0 : 1;
}
