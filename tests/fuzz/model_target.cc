// A .skiff file is refused, or it runs safely on any inputs.
#include "fuzz/graph_mutations.h"
#include "fuzz/mutations.h"
#include "fuzz/target.h"
#include "harness/guarded.h"
#include "lite/core/executor.h"
#include "lite/core/model_file.h"
#include "lite/kernels/cpu/device.h"
#include "lite/kernels/registry.h"

namespace skiff::fuzz {
namespace {

using namespace lite;  // NOLINT(google-build-using-namespace)

// These bound a run's time.
constexpr int64_t kLargestTensor = 1 << 19, kMostWork = 1 << 18;

// The sanitizers do not see into the SIMD routines, so each block ends at a page that faults.
struct GuardedHost final : Device {
  GuardedHost() : Device(Target::kHost) {}

  Result<std::shared_ptr<void>> Allocate(int64_t bytes) override {
    SKIFF_REQUIRE(bytes <= kLargestTensor, "out of memory");
    return AllocateGuarded(bytes);
  }
};

Result<Value> MakeInput(Value input, Device& host, Dice& dice) {
  const int64_t side = dice.Below(12);
  for (int64_t& dim : input.shape) dim = dim != kOpen ? dim : dice.Below(4) == 0 ? 1 : side;
  SKIFF_TRY(CheckShape(input.shape));
  input.Own(SKIFF_TRY(host.Allocate(input.bytes())));
  const bool odd = dice.Below(4) == 0;
  const int64_t count = input.count(), levels = dice.OneOf({1, 2, 4});
  VisitType(input.type, [&]<typename T>(T) {
    for (T& element : std::span(input.as<T>(), count)) {
      if constexpr (std::is_integral_v<T>) {
        element = static_cast<T>(odd ? dice.Near(0) : dice.Below(levels));
      } else {
        element = static_cast<T>(odd ? dice.OddFloat() : static_cast<float>(dice.Below(9) - 3) / 4);
      }
    }
  });
  return input;
}

Status RunTwice(const std::shared_ptr<Graph>& graph, Dice& dice) {
  const std::vector<const char*> sets = cpu::AvailableInstructionSets();
  const bool on_host = dice.Below(4) == 0;
  Backends backends = SKIFF_TRY(OpenBackends(on_host ? "host" : "cpu", dice.Among(sets)));
  const auto host = backends.devices.back() = std::make_shared<GuardedHost>();
  for (Value& value : graph->values) {
    if (!value.constant) continue;
    const std::shared_ptr<void> guarded = SKIFF_TRY(host->Allocate(value.bytes()));
    std::copy_n(value.as<char>(), value.bytes(), static_cast<char*>(guarded.get()));
    value.Own(guarded);
  }
  int64_t work = 0;
  const auto count_work = [&](const Call& call) -> Status {
    work += call.out().count() + 100;
    SKIFF_REQUIRE(work < kMostWork, "enough");
    return {};
  };
  Carried carried;
  const auto executor = SKIFF_TRY(Executor::Create(graph, {.backends = backends,
                                                           .separate_tensors = dice.Below(4) > 0,
                                                           .observer = count_work,
                                                           .carried = &carried}));
  Status status;
  for (int run = 0; run < 2; ++run) {
    std::vector<Value> inputs;
    for (const ValueId id : graph->inputs) {
      inputs.push_back(SKIFF_TRY(MakeInput(graph->values[id], *host, dice)));
    }
    status = executor->Run(std::vector<Tensor>(inputs.begin(), inputs.end()));
    carried.variables.swap(carried.next_variables);
    for (int i = 0; status.ok() && i < std::ssize(graph->outputs); ++i) {
      const Tensor& output = executor->output(i);
      const Tensor& declared = graph->values[graph->outputs[i]];
      Ensure(output.type == declared.type && MayEqual(output.shape, declared.shape) &&
                 output.count() >= 0 && (output.data != nullptr || output.count() == 0),
             Cat("an output that the file declares as ", declared, " is ", output));
    }
  }
  return status;
}

}  // namespace

bool Feed(std::string_view input) {
  Result<Graph> read = ReadModel({input, nullptr});
  if (!read.ok()) return false;
  Dice dice(std::hash<std::string_view>()(input));
  return RunTwice(std::make_shared<Graph>(std::move(read).value()), dice).ok();
}

bool Reshape(std::string& input, Dice& dice) {
  if (dice.Below(8) == 0) return MutateWords(input, dice);
  Result<Graph> read = ReadModel({input, nullptr});
  if (!read.ok()) return false;
  Graph graph = std::move(read).value();
  MutateGraph(graph, dice);
  input = std::string(WriteModel(graph).view);
  return true;
}

}  // namespace skiff::fuzz
