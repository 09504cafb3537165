// Runs a graph. Shapes, kernels' tilings and memory are planned when the inputs' shapes change, so
// a repeated run only calls kernels.
#pragma once

#include <functional>

#include "lite/core/arena.h"
#include "lite/core/control_flow.h"
#include "lite/core/placement.h"
#include "lite/core/sharing_trial.h"

namespace skiff::lite {

struct ExecutorOptions {
  Backends backends;
  int threads = 1;
  bool profile = false;
  // Gives each tensor an allocation of its own, so that a Device can guard or inspect it.
  bool separate_tensors = false;
  // Called after each kernel. A failure ends the run.
  std::function<Status(const Call&)> observer = {};
  std::string cores = "unpinned";         // As ChooseSeats takes it.
  std::shared_ptr<ThreadPool> pool = {};  // Instead of `threads` and `cores`.
  Carried* carried = nullptr;
};

inline bool IsLeftOut(const Tensor& input) { return input.rank() == 0 && input.data == nullptr; }

// Whether any of the bytes lie in the tensor.
bool Overlaps(const Tensor& tensor, const void* data, int64_t bytes);

Result<std::shared_ptr<ThreadPool>> MakePool(int threads, std::string_view cores);

class Executor {
 public:
  // One kernel call of the latest run.
  struct StepReport {
    std::string name;  // Of its first node.
    std::string kernel;
    Target target;
    int nodes;  // 0 for a conversion.
    Tensor result;
    int64_t multiply_adds;
    double seconds;  // If profiling.
    const char* detour;
    Counts counts = {};
  };

  static Result<std::unique_ptr<Executor>> Create(std::shared_ptr<const Graph> graph,
                                                  ExecutorOptions options);
  // For a body of control flow. It shares this executor's options and threads.
  Result<std::unique_ptr<Executor>> CreateInner(std::shared_ptr<const Graph> body) const;

  // The inputs are read in place, and only during the call. Optional ones may be left out.
  Status Run(std::span<const Tensor> inputs, const OutputMemory* memory = nullptr);
  // From any thread. Cancel ends the run in progress, if there is one, before its next step.
  // Suspend also ends every later one, until Resume.
  void Cancel() { stops_ |= kCancel; }
  void Suspend() { stops_ |= kCancel | kSuspend; }
  void Resume() { stops_ &= ~kSuspend; }
  // Whether a run has been ended so since the last call.
  bool TakeCancelled() { return std::exchange(cancelled_, false); }
  // Frees all that runs have allocated or derived.
  Status ReleaseMemory();
  // Valid from a successful run until the next run, unless it was written to other memory.
  const Tensor& output(int index) const { return graph_.values[graph_.outputs[index]]; }

  // Control flow is reported as the steps of the bodies that ran, each summed over its runs.
  std::vector<StepReport> Reports() const;
  int threads() const { return options_.pool->threads(); }
  bool replanned() const { return replanned_; }  // In the latest run.
  int64_t runs() const { return runs_; }
  int64_t arena_bytes() const;
  // The largest set of tensors that is alive at once.
  int64_t live_bytes() const;

 private:
  static constexpr int kCancel = 1, kSuspend = 2;

  struct Step : Placement::Step {
    std::unique_ptr<Kernel> runner = {};
    std::unique_ptr<ControlFlow> control = {};  // Instead of a runner.
    Needs needs = {};
    bool idle = false;  // Its outputs are empty.
    double seconds = 0;
  };

  // Steps that can be planned together. A new stage starts where a shape depends on computed data,
  // and after control flow.
  struct Stage {
    int first = 0, end = 0;
    std::vector<ValueId> deciders = {};  // The values whose elements its shapes depend on...
    std::string decided = {};            // ...and those elements, when it was planned.
    std::vector<ValueId> passing = {};   // Computed while planning, and of no use after it.
    Arena arena = {};
  };

  Executor(std::shared_ptr<const Graph> graph, ExecutorOptions options);

  std::span<const Node> NodesOf(const Step& step) const;
  Call CallOf(const Step& step);
  Device& DeviceOf(Target target) const;

  Status Build();
  void FindStages();
  void FindPassingValues();
  // True if a shape changed.
  bool Bind(std::span<const Tensor> inputs);
  bool DecidersChanged(const Stage& stage) const;
  Status InferShapes(const Step& step);
  // Clears built_ if a kernel declines its shapes.
  Status Plan(Stage& stage);
  Status Evaluate(Step& step);
  Status GrowScratch(int64_t bytes);
  bool stopped() const { return outermost_->stops_.load(std::memory_order_relaxed) != 0; }
  Status EndAsCancelled();
  Status RunStages(bool stale, const OutputMemory* memory);
  Status RunKernel(Step& step);
  // Waits for the device that has work queued, if one has.
  Status Settle() { return busy_ != nullptr ? std::exchange(busy_, nullptr)->Wait() : Status(); }
  // Sets `stale` if control flow changes a shape.
  Status Execute(const Stage& stage, bool& stale);
  Status ExecuteOnTrial(const Stage& stage);
  StepReport Report(const Step& step, std::span<const Node> nodes) const;
  void ReportParts(const Step& step, std::vector<StepReport>& reports) const;
  void ForInner(FunctionRef<void(Executor&)> visit) const;
  void ResetCounts();

  const std::shared_ptr<const Graph> source_;
  const ExecutorOptions options_;
  ClaimLimits limits_;
  Graph graph_;
  std::vector<int> last_reader_;
  std::vector<Step> steps_;
  std::vector<Stage> stages_;
  std::vector<std::shared_ptr<void>> scratches_;
  int64_t scratch_bytes_ = 0;
  std::vector<std::vector<std::byte>> input_copies_;
  Device* busy_ = nullptr;
  SharingTrial trial_;
  ThreadPool lone_pool_{1};
  int64_t runs_ = 0;  // Within the outermost executor's latest run.
  bool inner_ = false, built_ = false, planned_ = false, replanned_ = false, cancelled_ = false;
  std::atomic<int> stops_ = 0;
  Executor* outermost_ = this;  // Whose stops_ and cancelled_ count.
};

}  // namespace skiff::lite
