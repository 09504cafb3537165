#include <chrono>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "run_flags.h"

DEFINE_string(input_shape, "", "shapes for random inputs, as x:1x3x224x224,y:1x4");
DEFINE_string(after_shape, "",
              "as --input_shape; also times runs that each follow one of these shapes");
DEFINE_uint32(warmup, 3, "untimed runs after the first");
DEFINE_uint32(runs, 0, "timed runs; without it, about half a second of them");
DEFINE_bool(profile, false, "also list each node's kernel, time, share and GFLOP/s");
DEFINE_bool(json, false, "print one JSON object");

namespace skiff::tools {
namespace {

using Json = nlohmann::ordered_json;

template <typename Work>
double Milliseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

int64_t MemoryBytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stoll(line.substr(field.size())) * 1024;
  }
  Fail("/proc/self/status has no {}; mount /proc", field);
}

// Floats are uniform in [-1, 1); integers are 0, which is a valid index.
std::vector<Array> RandomInputs(const std::vector<Port>& ports, const std::string& given_shapes) {
  auto shapes = ParseShapes(given_shapes);
  std::vector<Array> arrays;
  for (const Port& port : ports) {
    Array array{port.type, port.shape};
    if (!array.shape.empty() && array.shape[0] < 0) array.shape[0] = 1;
    if (const auto given = shapes.extract(port.name)) array.shape = given.mapped();
    arrays.push_back(array);
  }
  if (!shapes.empty()) {
    Fail("--input_shape names '{}', but the model's inputs are {}", shapes.begin()->first,
         NamesOf(ports));
  }
  std::minstd_rand random;
  std::uniform_real_distribution<float> uniform(-1, 1);
  for (size_t i = 0; i < ports.size(); ++i) {
    Array& array = arrays[i];
    const double count =
        std::accumulate(array.shape.begin(), array.shape.end(), 1.0, std::multiplies());
    if (std::ranges::count(array.shape, -1) > 0 || count > INT32_MAX) {
      Fail("input '{}' is {}, which is open or too large; give --input_shape or --inputs",
           ports[i].name, ShapeText(array.shape));
    }
    array.Allocate(count * static_cast<double>(SizeOf(array.type)));
    if (array.type != DataType::kFloat32) continue;
    std::generate_n(reinterpret_cast<float*>(array.bytes.data()), static_cast<size_t>(count),
                    [&] { return uniform(random); });
  }
  return arrays;
}

// Made beforehand, so that it does not count as the model's memory.
std::vector<double> RoomForTimes() {
  constexpr size_t kMostRuns = 20'000;
  std::vector<double> times(FLAGS_runs > 0 ? FLAGS_runs : kMostRuns, -1);
  return times;
}

// Leaves the sorted times of --runs calls, or of about half a second's.
template <typename Work>
void Time(const Work& work, std::vector<double>& times) {
  constexpr size_t kFewestRuns = 5;
  for (uint32_t i = 0; i < FLAGS_warmup; ++i) work();
  size_t runs = 0;
  for (double total = 0;
       runs < times.size() && (FLAGS_runs > 0 || runs < kFewestRuns || total < 500);) {
    total += times[runs++] = Milliseconds(work);
  }
  times.resize(runs);
  std::ranges::sort(times);
}

Json FpgaCounts(std::span<const skiff_step> steps, int64_t multipliers) {
  const auto total = [&](int64_t skiff_step::* field) {
    int64_t sum = 0;
    for (const skiff_step& step : steps) sum += step.cycles > 0 ? step.*field : 0;
    return sum;
  };
  return {{"cycles", total(&skiff_step::cycles)},
          {"macs", total(&skiff_step::multiply_adds)},
          {"peak_macs_per_cycle", multipliers},
          {"stalls", total(&skiff_step::stalls)},
          {"bytes_read", total(&skiff_step::bytes_read)},
          {"bytes_written", total(&skiff_step::bytes_written)}};
}

std::string FpgaText(const Json& counts) {
  const auto number = [&](const char* key) { return counts[key].get<double>(); };
  const double peak = number("cycles") * number("peak_macs_per_cycle");
  return fmt::format("{} cycles, {} stalled, {:.1f}% of the multipliers; {} bytes in, {} out",
                     counts["cycles"].dump(), counts["stalls"].dump(),
                     peak > 0 ? 100 * number("macs") / peak : 0, counts["bytes_read"].dump(),
                     counts["bytes_written"].dump());
}

// Each step's median time, from runs of its own, since reading the clock slows a run.
Json Profile(const Model& model, const std::vector<Tensor>& inputs, size_t runs) {
  Options options = OptionsFromFlags();
  options.profile = true;
  Predictor predictor;
  Check(predictor.Open(model, options));
  std::map<size_t, std::vector<double>> seconds;
  for (size_t run = 0; run < (IsSimulated(predictor) ? 1 : std::clamp<size_t>(runs, 3, 500));
       ++run) {
    Check(predictor.Run(inputs));
    for (size_t i = 0; const skiff_step* step = predictor.step(i); ++i) {
      seconds[i].push_back(step->seconds);
    }
  }
  Json rows = Json::array();
  for (auto& [i, times] : seconds) {
    std::ranges::sort(times);
    const skiff_step& step = *predictor.step(i);
    const double median = times[times.size() / 2];
    rows.push_back(
        {{"name", step.name},
         {"kernel", step.kernel},
         {"target", step.target},
         {"detour", step.detour != nullptr ? step.detour : ""},
         {"shape", Tensor(step.result).shape()},
         {"ms", median * 1e3},
         {"gflops", median > 0 ? 2e-9 * static_cast<double>(step.multiply_adds) / median : 0}});
    if (step.cycles > 0) rows.back()["fpga"] = FpgaCounts({&step, 1}, predictor.fpga_multipliers());
  }
  return rows;
}

void PrintProfile(const Json& rows) {
  double total = 0;
  for (const Json& row : rows) total += row["ms"].get<double>();
  fmt::print("{:<7}{:<40}{:<18}{:>9}{:>7}{:>9}  {}\n", "target", "kernel", "result", "ms", "share",
             "GFLOP/s", "node");
  for (const Json& row : rows) {
    const double ms = row["ms"], gflops = row["gflops"];
    fmt::print("{:<7}{:<40}{:<18}{:>9.4f}{:>6.1f}%{:>9}  {}\n", row["target"].get<std::string>(),
               row["kernel"].get<std::string>(), ShapeText(row["shape"]), ms,
               total > 0 ? 100 * ms / total : 0, gflops > 0 ? fmt::format("{:.1f}", gflops) : "",
               Printable(row["name"]));
    if (row.contains("fpga")) fmt::print("{:<7}{}\n", "", FpgaText(row["fpga"]));
    const std::string detour = row["detour"];
    if (!detour.empty()) fmt::print("{:<7}not on the device: {}\n", "", detour);
  }
  fmt::print("\n");
}

void PrintReport(const Json& report) {
  const auto number = [&](const char* key) { return report[key].get<double>(); };
  if (report.contains("profile")) PrintProfile(report["profile"]);
  fmt::print("run        {:.4g} ms median, {:.4g} min, {:.4g} p90 ({} runs, {} thread(s))\n",
             number("median_ms"), number("min_ms"), number("p90_ms"), report["runs"].dump(),
             report["threads"].dump());
  if (report.contains("after_shape_ms")) {
    fmt::print("reshaped   {:.4g} ms median, after a run of other shapes\n",
               number("after_shape_ms"));
  }
  fmt::print("start      {:.3g} ms to load, {:.4g} ms for the first run\n", number("load_ms"),
             number("first_run_ms"));
  fmt::print("memory     {:.2f} MB of arena, {:.2f} MB resident at peak\n",
             number("arena_bytes") / 1e6, number("peak_rss_bytes") / 1e6);
  fmt::print("placement  {}\n", report["placement"].dump());
  if (report.contains("device")) {
    const bool launched = report["launches"] > 0;
    fmt::print("device     {}{}\n", Printable(report["device"]),
               launched ? fmt::format(", {} launches", report["launches"].dump()) : "");
  }
  if (report.contains("fpga")) fmt::print("fpga       {}\n", FpgaText(report["fpga"]));
}

void Run(const std::string& file) {
  if (!FLAGS_inputs.empty() && !FLAGS_input_shape.empty()) {
    Fail("give --inputs or --input_shape, not both");
  }
  std::vector<NamedArray> files = ReadInputs();
  std::vector<double> times = RoomForTimes();
  std::ofstream("/proc/self/clear_refs") << 5;  // Forgets the peak of decoding a photo.
  const int64_t resident = MemoryBytes("VmRSS:");
  Model model;
  Predictor predictor;
  Json report;
  report["load_ms"] = Milliseconds([&] {
    Check(model.Load(file));
    Check(predictor.Open(model, OptionsFromFlags()));
  });
  const std::vector<Array> arrays = files.empty()
                                        ? RandomInputs(RequiredInputs(model), FLAGS_input_shape)
                                        : InModelOrder(files, model);
  const std::vector<Tensor> inputs = ViewsOf(arrays);
  std::vector<std::vector<char>> outputs(model.outputs().size());
  const auto run = [&] {
    Check(predictor.Run(inputs));
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor output = predictor.output(i);
      outputs[i].assign(static_cast<const char*>(output.data()),
                        static_cast<const char*>(output.data()) + output.bytes());
    }
  };
  report["first_run_ms"] = Milliseconds(run);
  PrintFpgaNotes(predictor);
  // A simulation is slow, and counts the same cycles every time.
  if (IsSimulated(predictor) && FLAGS_runs == 0) {
    times = {report["first_run_ms"].get<double>()};
  } else {
    Time(run, times);
  }
  report.update({{"threads", predictor.threads()},
                 {"runs", times.size()},
                 {"min_ms", times[0]},
                 {"median_ms", times[times.size() / 2]},
                 {"p90_ms", times[times.size() * 9 / 10]},
                 {"arena_bytes", predictor.arena_bytes()},
                 {"live_bytes", predictor.live_bytes()},
                 {"peak_rss_bytes", MemoryBytes("VmHWM:") - resident}});
  std::map<std::string, int> placement;
  std::vector<skiff_step> steps;
  for (size_t i = 0; const skiff_step* step = predictor.step(i); ++i) {
    if (step->nodes > 0) placement[step->target] += step->nodes;
    steps.push_back(*step);
  }
  report["placement"] = placement;
  if (!predictor.device().empty()) {
    report.update({{"device", predictor.device()}, {"launches", predictor.launches()}});
  }
  if (predictor.fpga_multipliers() > 0) {
    report["fpga"] = FpgaCounts(steps, predictor.fpga_multipliers());
    report["fpga"]["simulated"] = IsSimulated(predictor);
  }
  if (!FLAGS_after_shape.empty()) {
    const std::vector<Array> others = RandomInputs(RequiredInputs(model), FLAGS_after_shape);
    for (double& time : times) {
      Check(predictor.Run(ViewsOf(others)));
      time = Milliseconds(run);
    }
    std::ranges::sort(times);
    report["after_shape_ms"] = times[times.size() / 2];
  }
  if (FLAGS_profile) report["profile"] = Profile(model, inputs, times.size());
  if (!FLAGS_json) return PrintReport(report);
  fmt::print("{}\n", report.dump(-1, ' ', true, Json::error_handler_t::replace));
}

}  // namespace
}  // namespace skiff::tools

int main(int argc, char** argv) {
  return skiff::tools::Main({"skiff_bench",
                             "Times a .skiff file, and measures its start and its memory.",
                             "FILE",
                             {"inputs",
                              "input_shape",
                              "targets",
                              "threads",
                              "cores",
                              "max_isa",
                              "fp16",
                              "device",
                              "cache_dir",
                              "tune",
                              "fpga_build",
                              "onnxruntime",
                              "onnxruntime_options",
                              "onnxruntime_library",
                              "onnxruntime_skip",
                              "after_shape",
                              "warmup",
                              "runs",
                              "profile",
                              "json"},
                             "model.skiff --input_shape=x:1x3x224x224 --threads=2 --profile",
                             skiff::tools::Run},
                            argc, argv);
}
