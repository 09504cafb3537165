#include "lite/optimizer/check.h"

#include <random>

#include "lite/core/ops/list.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/rewrite.h"
#include "lite/optimizer/samples.h"

namespace skiff::lite {
namespace {

using Observer = decltype(ExecutorOptions::observer);

// A graph that is ready to run on made-up inputs.
class Runner {
 public:
  Runner(const Graph& graph, const Backends& backends, Observer observer = {})
      : graph_(std::make_shared<Graph>(graph)),
        backends_(backends),
        observer_(std::move(observer)) {}

  // Noise may ask a loop for endless trips, or a tensor for an absurd size.
  Status Run(const std::vector<Value>& inputs) try {
    const int threads = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 8);
    const auto observe = [this](const Call& call) -> Status {
      SKIFF_REQUIRE(++calls_ < kMostCalls, "a loop runs for too long");
      return observer_ ? observer_(call) : Status();
    };
    calls_ = 0;
    if (!executor_) {
      executor_ = SKIFF_TRY(Executor::Create(
          graph_, {.backends = backends_, .threads = threads, .observer = observe}));
    }
    return executor_->Run(std::vector<Tensor>(inputs.begin(), inputs.end()));
  } catch (const std::bad_alloc&) {
    return Error("there is too little memory");
  }

  bool gave_up() const { return calls_ >= kMostCalls; }
  const Executor* operator->() const { return executor_.get(); }

 private:
  static constexpr int64_t kMostCalls = 1'000'000;

  std::shared_ptr<const Graph> graph_;
  Backends backends_;
  Observer observer_;
  std::unique_ptr<Executor> executor_;
  int64_t calls_ = 0;
};

Backends HostOf(const Backends& backends) { return {backends.kernels, {backends.devices.back()}}; }

std::vector<Value> SampleInputs(const Graph& graph, int64_t side, Fill fill) {
  // Beside a batch, an open list most likely has an entry for each of its items.
  const bool batched =
      std::ranges::any_of(graph.inputs, [&](ValueId id) { return graph.values[id].rank() > 1; });
  std::vector<Value> inputs;
  for (ValueId id : std::span(graph.inputs).first(graph.inputs.size() - graph.optional_inputs)) {
    const Value& input = graph.values[id];
    inputs.push_back(
        SampleInput(input, batched && input.rank() == 1 ? 1 : side, inputs.size(), fill));
  }
  return inputs;
}

// Tries common sizes for the open dimensions, and several kinds of value, until the graph runs.
Result<std::vector<Value>> FindInputs(const Graph& graph, Runner& runner) {
  const bool open = std::ranges::any_of(
      graph.inputs, [&](ValueId id) { return graph.values[id].count() == kOpen; });
  Status failure;
  for (const Fill fill : {Fill::kMixed, Fill::kPositive, Fill::kZeros}) {
    for (const int64_t side : {64, 224, 256, 3, 1, 1024}) {
      std::vector<Value> inputs = SampleInputs(graph, side, fill);
      Status status = runner.Run(inputs);
      if (status.ok()) return inputs;
      if (runner.gave_up()) return status;
      if (failure.ok()) failure = std::move(status);
      if (!open) break;
    }
  }
  return failure;
}

// Whether the last bit of a float that the node reads can change its result altogether.
bool Jumps(const Graph& graph, const Node& node) {
  const auto within = [](const auto& body) {
    return std::ranges::any_of(body->nodes, [&](const Node& inner) { return Jumps(*body, inner); });
  };
  if (node.IsControlFlow()) return std::ranges::any_of(node.op->bodies, within);
  if (!IsFloat(graph.In(node)[0].type)) return false;
  if (const auto* op = node.As<Elementwise>()) {
    return std::ranges::any_of(op->program, [](const Instruction& step) {
      using enum Function;
      return IsBetween(step.function, kFloor, kLessEqual) ||
             IsBetween(step.function, kRemainder, kRound) ||
             (step.function == kCast && step.cast_to > DataType::kFloat64);
    });
  }
  return node.As<TopK>() || node.As<Nms>() || node.As<RoiAlign>() ||
         (node.As<Sample>() && node.As<Sample>()->mode == Sample::Mode::kNearest);
}

// Which values depend on such a node's reading of computed floats, and the floats that get read.
struct Thresholds {
  explicit Thresholds(const Graph& graph) : after(graph.values.size()) {
    std::vector<bool> rounded(graph.values.size());
    for (const Node& node : graph.nodes) {
      const auto any_input = [&](const std::vector<bool>& marks) {
        return std::ranges::any_of(node.inputs, [&](ValueId id) { return marks[id]; });
      };
      const bool past =
          any_input(after) || (Jumps(graph, node) && (any_input(rounded) || node.IsControlFlow()));
      for (ValueId id : node.inputs) {
        if (past && rounded[id] && !after[id]) before.push_back(id);
      }
      for (ValueId id : node.outputs) {
        after[id] = past;
        rounded[id] =
            IsFloat(graph.values[id].type) &&
            (any_input(rounded) || !IsSizes(graph.values[id]) || !IsSizes(graph.In(node)[0]));
      }
    }
  }

  std::vector<bool> after;
  std::vector<ValueId> before;
};

// A quantized graph rounds to whole steps, so sums in another order move its results further. Past
// this, comparing them says little.
constexpr double kMostQuantizedError = 0.2;

void AddRoundingNoise(const Call& call, std::minstd_rand& random) {
  const Tensor& out = call.out();
  const int64_t count = out.count();
  if (IsSizes(out)) return;
  if (call.nodes[0].As<Quantize>()) {
    const uint8_t zero = call.op<Quantize>().quantization.zero;
    const bool few = count < 64;  // One in eight might be none of them.
    for (uint8_t& byte : std::span(out.as<uint8_t>(), count)) {
      if (!few && (byte == zero || random() % 8 != 0)) continue;
      byte = static_cast<uint8_t>(byte == 0 || (byte < 255 && random() % 2 == 0) ? byte + 1
                                                                                 : byte - 1);
    }
  }
  if (out.type != DataType::kFloat32) return;
  const bool dynamic = IsQuantized(call.nodes[0]) && !call.nodes[0].As<Dequantize>();
  const float most = dynamic ? 3e-2f : 1e-5f;
  std::uniform_real_distribution<float> factor(1 - most, 1 + most);
  for (float& value : std::span(out.as(), count)) value *= factor(random);
}

class Judge {
 public:
  Judge(const Backends& backends, const std::vector<Value>& inputs, Trial& trial)
      : backends_(backends), inputs_(inputs), trial_(trial) {}

  // `tuned` has run on the inputs.
  Status Compare(const Graph& original, const Runner& tuned) {
    bool saw_nan = false;
    Runner reference(original, HostOf(backends_), [&](const Call& call) {
      saw_nan = saw_nan || OdditiesIn(call.out()).nan;
      return Status();
    });
    if (const Status ran = reference.Run(inputs_); !ran.ok()) {
      trial_.skipped = ran.message();
      return {};
    }
    const Thresholds thresholds(original);
    bool jumped = false;
    for (int i = 0; i < std::ssize(original.outputs); ++i) {
      const double error = RelativeError(tuned->output(i), reference->output(i));
      const std::string output = Cat("output '", original.output_names[i], "'");
      if (error <= kMostRelativeError) {
        trial_.error = std::max(trial_.error, error);
      } else if (saw_nan) {
        trial_.caveat = Cat("could not check ", output, ": made-up inputs lead to NaN");
      } else if (thresholds.after[original.outputs[i]]) {
        jumped = true;
        trial_.caveat =
            Cat("checked ", output, " only up to the ties or thresholds that decide it");
      } else {
        SKIFF_REQUIRE(RoundingExplains(error, original, i, reference->output(i)),
                      "the self-check failed: on random inputs, ", output, " changes by ",
                      std::to_string(error * 100),
                      "% when optimized; please report this fault in Skiff, or skip the check with "
                      "--check=false");
        if (std::ranges::any_of(original.nodes, IsQuantized) && error < kMostQuantizedError) {
          trial_.error = std::max(trial_.error, error);
        } else {
          trial_.caveat = Cat("could not check ", output, ": rounding alone changes it");
        }
      }
    }
    return jumped && !thresholds.before.empty() ? CompareAt(original, thresholds.before) : Status();
  }

 private:
  Status CompareAt(const Graph& original, const std::vector<ValueId>& values) {
    Graph part = Extract(original.values, original.nodes, original.inputs, values);
    part.optional_inputs = original.optional_inputs;
    std::vector<const Node*> writers(part.values.size());
    for (const Node& node : part.nodes) {
      for (ValueId id : node.outputs) writers[id] = &node;
    }
    for (size_t i = 0; i < values.size(); ++i) {
      part.output_names[i] = writers[part.outputs[i]]->name;
    }
    Runner tuned(SKIFF_TRY(Optimize(part, backends_.kernels)), backends_);
    SKIFF_TRY(tuned.Run(inputs_));
    return Compare(part, tuned);
  }

  // Whether an output moves nearly as far if every kernel errs about as much as the least exact one
  // may. In a small output such errors can cancel, so it gets several tries.
  bool RoundingExplains(double error, const Graph& graph, int output, const Tensor& exact) const {
    std::minstd_rand random;
    Runner noisy(graph, HostOf(backends_), [&](const Call& call) {
      AddRoundingNoise(call, random);
      return Status();
    });
    for (int tries = exact.count() < 64 ? 8 : 1; tries > 0 && noisy.Run(inputs_).ok(); --tries) {
      if (error < 3 * RelativeError(noisy->output(output), exact)) return true;
    }
    return false;
  }

  const Backends& backends_;
  const std::vector<Value>& inputs_;
  Trial& trial_;
};

}  // namespace

Result<Trial> TryOut(const Graph* original, const Graph& optimized, const Backends& backends) {
  Runner tuned(optimized, backends);
  Result<std::vector<Value>> found = FindInputs(optimized, tuned);
  if (!found.ok()) {
    const bool original_runs =
        original != nullptr && !tuned.gave_up() &&
        Runner(*original, HostOf(backends)).Run(SampleInputs(*original, 64, Fill::kMixed)).ok();
    SKIFF_REQUIRE(!original_runs, "the self-check failed: the optimized graph does not run (",
                  found.message(), "); please report this fault in Skiff");
    return Trial{found.message()};
  }
  const std::vector<Value> inputs = std::move(found).value();
  Trial trial;
  for (const Value& input : inputs) trial.input_shapes.push_back(input.shape);
  for (const auto& step : tuned->Reports()) trial.multiply_adds += step.multiply_adds;
  trial.arena_bytes = tuned->arena_bytes();
  if (original != nullptr) SKIFF_TRY(Judge(backends, inputs, trial).Compare(*original, tuned));
  return trial;
}

}  // namespace skiff::lite
