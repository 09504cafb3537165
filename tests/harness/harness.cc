#include "harness/harness.h"

#include <cstring>

#include "harness/checks.h"
#include "harness/guarded.h"
#include "harness/simulated_fpga.h"
#include "lite/core/model_file.h"
#include "lite/kernels/cpu/device.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/samples.h"

namespace skiff::lite {
namespace {

constexpr float kHalfTolerance = 5e-3f;  // Ten roundings to float16.

struct GuardedHost final : Device {
  GuardedHost() : Device(Target::kHost) {}
  Result<std::shared_ptr<void>> Allocate(int64_t bytes) override { return AllocateGuarded(bytes); }
};

void MoveBehindGuard(Value& value) {
  const Value before = value;
  // In a file inside an APK, weights are aligned only to 4.
  const bool shifted = value.constant && CurrentSeed() % 3 == 2 && SizeOf(value.type) <= 4;
  value.Own(AllocateGuarded(value.bytes() + (shifted ? 4 : 0)));
  std::copy_n(before.as<char>(), value.bytes(), value.as<char>());
}

std::string_view BytesOf(const Tensor& tensor) {
  return {tensor.as<char>(), static_cast<size_t>(tensor.bytes())};
}

void RunTwice(Executor& executor, const std::vector<Tensor>& inputs) {
  Take(executor.Run(inputs));
  const int64_t before = AllocationCount();
  Take(executor.Run(inputs));
  EXPECT_EQ(AllocationCount(), before) << "a repeated run allocated";
}

void ExpectKernels(const Executor& executor, const Expectation& expectation) {
  std::string kernels;
  for (const Executor::StepReport& step : executor.Reports()) {
    kernels += step.kernel + " ";
    const bool on_host =
        step.target == Target::kHost && step.nodes > 0 && !step.kernel.ends_with("(planned)");
    EXPECT_TRUE(!on_host || expectation.allow_host) << step.kernel << " ran on the host";
  }
  EXPECT_NE(kernels.find(expectation.kernel), std::string::npos) << kernels;
}

// Next to a step between bytes, any rounding changes the result.
bool SuitsHalves(const Graph& graph, const Expectation& expectation) {
  return !expectation.float32_only && std::ranges::none_of(graph.nodes, [](const Node& node) {
    return node.As<Quantize>() != nullptr;
  });
}

// The one device runs each family's code in turn. A node that has a kernel there must use it.
void ExpectOnOpenCl(const std::shared_ptr<Graph>& graph, const Expectation& expectation,
                    std::span<const std::vector<Value>> samples,
                    std::span<const std::unique_ptr<Executor>> references) {
  const std::optional<OpenClTurn> turn = expectation.turn ? expectation.turn : CurrentOpenClTurn();
  if (!turn || expectation.cpu_only) return;
  Backends backends = Take(OpenBackends("opencl", {}, turn->options));
  backends.fp16 = turn->fp16 && SuitsHalves(*graph, expectation);
  SCOPED_TRACE(Cat("opencl, family ",
                   static_cast<int>(turn->options.family.value_or(opencl::Family{})),
                   backends.fp16 ? ", float16" : ""));
  for (const bool separate_tensors : {true, false}) {
    const auto executor =
        Take(Executor::Create(graph, {.backends = backends, .separate_tensors = separate_tensors}));
    for (size_t run = 0; run < 2 * samples.size(); ++run) {
      Take(executor->Run(std::vector<Tensor>(samples[run / 2].begin(), samples[run / 2].end())));
      for (int i = 0; i < std::ssize(graph->outputs); ++i) {
        ExpectClose(executor->output(i), references[run / 2]->output(i),
                    backends.fp16 ? kHalfTolerance : kTolerance);
      }
    }
    for (const Executor::StepReport& step : executor->Reports()) {
      const bool refused =
          step.detour != nullptr && std::strstr(step.detour, "does not take") != nullptr;
      EXPECT_TRUE(!refused || expectation.allow_host) << step.kernel << " ran on the host";
    }
  }
}

#ifdef SKIFF_FPGA_SIMULATOR
// A graph with bytes in it runs on each core in turn, every other time with a stalling bus.
void ExpectOnFpga(const std::shared_ptr<Graph>& graph, const Expectation& expectation,
                  std::span<const std::vector<Value>> samples,
                  std::span<const std::unique_ptr<Executor>> references) {
  if (std::ranges::none_of(graph->values, IsByte, &Value::type)) return;
  const unsigned seed = CurrentSeed();
  const auto kind = static_cast<SimulatedFpga::Kind>(seed % 3);
  SCOPED_TRACE(Cat("fpga ", kind));
  const SimulatedFpga fpga(kind, seed % 2 == 1 ? 40 : 0, seed + 1);
  const auto executor =
      Take(Executor::Create(graph, {.backends = fpga.backends, .separate_tensors = seed % 4 < 2}));
  for (size_t run = 0; run < samples.size(); ++run) {
    const std::vector<Tensor> inputs(samples[run].begin(), samples[run].end());
    seed < 6 ? RunTwice(*executor, inputs) : Take(executor->Run(inputs));  // Simulation is slow.
    for (int i = 0; i < std::ssize(graph->outputs); ++i) {
      ExpectClose(executor->output(i), references[run]->output(i));
    }
  }
  for (const Executor::StepReport& step : executor->Reports()) {
    const bool refused = IsByte(step.result.type) && step.detour != nullptr &&
                         std::strstr(step.detour, "does not take") != nullptr;
    EXPECT_TRUE(!refused || expectation.allow_host || kind == SimulatedFpga::kCramped)
        << step.kernel << " ran on the host";
  }
}
#endif

}  // namespace

void ExpectClose(const Tensor& got, const Tensor& want, float tolerance) {
  ASSERT_EQ(Cat(got), Cat(want));
  if (want.type != DataType::kFloat32) {
    EXPECT_TRUE(BytesOf(got) == BytesOf(want));
    return;
  }
  float largest = 1;
  for (const float value : ElementsOf(want)) {
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  }
  for (int64_t i = 0; i < want.count(); ++i) {
    const float a = got.as()[i], b = want.as()[i];
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    ASSERT_NEAR(a, b, tolerance * largest) << "element " << i << " of " << Cat(want);
  }
}

void ExpectSameBits(const Executor& executor, const Executor& expected, int outputs) {
  for (int i = 0; i < outputs; ++i) {
    EXPECT_TRUE(BytesOf(executor.output(i)) == BytesOf(expected.output(i)))
        << "threads, caches or the arena changed output " << i;
  }
}

void ExpectSameInCallersMemory(Executor& executor, const std::vector<Tensor>& inputs,
                               const Executor& expected, int outputs) {
  std::vector<std::vector<std::byte>> buffers(outputs);
  const auto give = [&](int index, const Tensor& output) -> Result<void*> {
    buffers[index].resize(output.bytes() + SizeOf(output.type));
    return buffers[index].data() + SizeOf(output.type);
  };
  const OutputMemory memory = give;
  Take(executor.Run(inputs, &memory));
  for (int i = 0; i < outputs; ++i) {
    Tensor output = executor.output(i);
    if (!buffers[i].empty()) output.data = buffers[i].data() + SizeOf(output.type);
    EXPECT_TRUE(BytesOf(output) == BytesOf(expected.output(i))) << "moving changed output " << i;
  }
}

std::vector<std::pair<std::string, Backends>> AllBackends() {
  std::vector<std::pair<std::string, Backends>> all;
  for (const char* name : cpu::AvailableInstructionSets()) {
    all.emplace_back(name, Take(OpenBackends("cpu", name)));
  }
  for (auto& [name, backends] : all) backends.devices.back() = std::make_shared<GuardedHost>();
  return all;
}

Backends WithSmallCaches(Backends backends) {
  const auto& device = static_cast<const cpu::CpuDevice&>(*backends.devices[0]);
  backends.devices[0] = std::make_shared<cpu::CpuDevice>(device.set, cpu::Caches{12288, 24576});
  return backends;
}

std::unique_ptr<Executor> OpenExecutor(const Graph& graph, std::string_view targets) {
  return Take(Executor::Create(std::make_shared<Graph>(graph), {Take(OpenBackends(targets))}));
}

std::vector<float> ElementsOf(const Tensor& tensor) {
  return {tensor.as(), tensor.as() + tensor.count()};
}

void ExpectMatchesHost(const Graph& graph, const Expectation& expectation) {
  const auto saved =
      std::make_shared<Graph>(Take(ReadModel(WriteModel(Take(Optimize(graph, AllKernels()))))));
  for (Value& value : saved->values) {
    if (value.constant) MoveBehindGuard(value);
  }
  std::vector<std::vector<Value>> samples(std::max<size_t>(expectation.shapes.size(), 1));
  std::vector<std::unique_ptr<Executor>> references;
  for (size_t run = 0; run < samples.size(); ++run) {
    for (size_t i = 0; i < graph.inputs.size(); ++i) {
      Value declared = graph.values[graph.inputs[i]];
      if (!expectation.shapes.empty()) declared.shape = expectation.shapes[run].at(i);
      MoveBehindGuard(samples[run].emplace_back(SampleInput(declared, 1, 100 * run + i)));
    }
    references.push_back(OpenExecutor(graph, "host"));
    RunTwice(*references.back(), {samples[run].begin(), samples[run].end()});
  }

  ExpectOnOpenCl(saved, expectation, samples, references);
#ifdef SKIFF_FPGA_SIMULATOR
  ExpectOnFpga(saved, expectation, samples, references);
#endif
  auto all = AllBackends();
  ASSERT_FALSE(all.empty());
  for (auto& [name, backends] : all) {
    SCOPED_TRACE(name);
    backends.fp16 = name == "fp16" && SuitsHalves(*saved, expectation);
    const auto guarded =
        Take(Executor::Create(saved, {.backends = backends, .separate_tensors = true}));
    // Three threads, however few cores there are.
    const auto threaded = Take(Executor::Create(
        saved, {.backends = WithSmallCaches(backends), .pool = std::make_shared<ThreadPool>(3)}));
    for (size_t run = 0; run < samples.size(); ++run) {
      RunTwice(*guarded, {samples[run].begin(), samples[run].end()});
      const std::vector<Tensor> inputs(samples[run].begin(), samples[run].end());
      // Before the others, so that a stale pointer would show.
      if (CurrentSeed() % 4 == 0) {
        ExpectSameInCallersMemory(*threaded, inputs, *guarded, std::ssize(graph.outputs));
      }
      RunTwice(*threaded, inputs);
      ExpectKernels(*guarded, expectation);
      for (int i = 0; i < std::ssize(graph.outputs); ++i) {
        ExpectClose(guarded->output(i), references[run]->output(i),
                    backends.fp16 ? kHalfTolerance : kTolerance);
      }
      ExpectSameBits(*threaded, *guarded, std::ssize(graph.outputs));
    }
  }
}

}  // namespace skiff::lite
