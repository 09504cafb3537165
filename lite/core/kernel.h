// What a back end provides: a Device, and kernels listed as KernelDefs.
#pragma once

#include <optional>

#include "lite/core/graph.h"
#include "lite/core/thread_pool.h"

namespace skiff::lite {

class Device {
 public:
  explicit Device(Target target) : target_(target) {}
  virtual ~Device() = default;

  Target target() const { return target_; }
  // Memory aligned to kAlignment, in the address space of MemoryOf(target()).
  virtual Result<std::shared_ptr<void>> Allocate(int64_t bytes) { return AllocateHost(bytes); }

  // The rest is for a device with memory of its own.
  virtual std::string Description() const { return {}; }
  // Whether tensors that are alive together must lie in different allocations.
  virtual bool keeps_tensors_apart() const { return false; }
  // Its kernels may only queue their work. The executor waits before anything else reads or writes.
  virtual Status Wait() { return {}; }
  // When profiling, its own measure of the work waited for since the last call, or else negative.
  virtual double TakeSeconds() { return -1; }
  // Copies to host memory, by the next Wait.
  virtual Status Download(const void* /*from*/, void* /*to*/, int64_t /*bytes*/) {
    return Error("its memory cannot be read");
  }
  // Whether the node stays on it however little work surrounds it.
  virtual bool Keeps(const Node&) const { return false; }
  // Why it does not run the node, if it can say more than that it has no kernel.
  virtual const char* Refusal(const Node&) const { return nullptr; }
  virtual int64_t multipliers() const { return 0; }  // If it counts cycles.

 private:
  Target target_;
};

constexpr Target MemoryOf(Target target) {
  return target == Target::kCpu || target == Target::kPlugin ? Target::kHost : target;
}

// What a predictor carries from run to run. Without it every run is like the first, so that the
// optimizer can compare them.
struct Carried {
  uint64_t entropy = 0;                             // For Noise. It differs in each run.
  std::string variables = {}, next_variables = {};  // For Carry.
};

// The nodes that a kernel has claimed, and what it may use to run them.
struct Call {
  const Graph& graph;
  std::span<const Node> nodes;
  Device& device;
  ThreadPool& pool;
  std::span<const std::shared_ptr<void>> scratches;
  std::span<const int> last_readers = {};  // A step for each value, if the executor made the call.
  int step = 0;
  Carried* carried = nullptr;
  int64_t trip = 0;  // How many times the graph has run within the outermost graph's run.

  template <typename T>
  const T& op(int node = 0) const {
    return static_cast<const T&>(*nodes[node].op);
  }
  Operands in(int node = 0) const { return graph.In(nodes[node]); }
  // A call of some of the nodes.
  Call Within(int first, int count) const {
    return {graph, nodes.subspan(first, count), device, pool, scratches};
  }
  // Whether a claimed node's result has memory. The others have only shapes.
  bool Writes(ValueId id) const {
    return (!last_readers.empty() && last_readers[id] > step) ||
           std::ranges::count(nodes.back().outputs, id) > 0;
  }
  // The last node's result.
  const Value& out(int i = 0) const { return graph.values[nodes.back().outputs[i]]; }
  template <typename T = float>
  T* scratch(int thread) const {
    return static_cast<T*>(scratches[thread].get());
  }
};

// A kernel's answer to a set of shapes.
struct Needs {
  int64_t scratch_bytes = 0;  // For each thread.
  // The output is the first input from this byte on, so there may be nothing to run.
  std::optional<int64_t> view_offset = {};
  // Inputs that the output may overwrite, element for element, if nothing later reads them.
  std::vector<ValueId> overwritable = {};
  // The kernel cannot take these shapes. From then on placement offers it one node fewer, or the
  // number `accepted`.
  bool declined = false;
  int accepted = INT32_MAX;
  const char* method = nullptr;  // For profiles, if the kernel has several.
  // Only for plug-ins: why the run cannot go on, and the outputs' shapes if the operator left them
  // open.
  const char* failure = nullptr;
  const Shape* shapes = nullptr;
};

// What a device counted for itself.
struct Counts {
  int64_t cycles = 0, stalls = 0, bytes_read = 0, bytes_written = 0;
};

class Kernel {
 public:
  // Some of the claimed nodes, in the latest run.
  struct Part {
    int first, count;
    Counts counts;
  };

  virtual ~Kernel() = default;
  // Called whenever shapes change, before any memory is assigned, unless the outputs are empty.
  virtual Needs Plan(const Call&) { return {}; }
  // Must not allocate. Tensors may move between runs.
  virtual Status Run(const Call& call) = 0;
  // If there are any, they cover the nodes, and profiles list them instead of the whole.
  virtual std::span<const Part> Parts() const { return {}; }
};

// A place in a graph where a kernel might start. Shapes may be open.
struct Site {
  const Graph& graph;
  std::span<const Node> nodes;  // The most that it may claim.
  std::span<const int> readers;
  const Device* device = nullptr;

  Operands in(int node = 0) const { return graph.In(nodes[node]); }
  // Whether the next node is the only reader of this one's result.
  bool FeedsOnlyNext(int node) const {
    const ValueId result = nodes[node].outputs[0];
    return node + 1 < std::ssize(nodes) && readers[result] == 1 &&
           std::ranges::count(nodes[node + 1].inputs, result) > 0;
  }
};

struct KernelDef {
  const OpInfo* op;
  Target target;
  std::unique_ptr<Kernel> (*create)();  // Null for control flow, which the executor runs itself.
  // How many consecutive nodes it takes, or 0. Null takes any one node.
  int (*claim)(const Site&) = nullptr;
  // An input that it reads as panels in host memory, in all but elementwise nodes, or -1.
  int panel_input = -1;
  // How it holds every other input and its outputs. A product in float16 must not let its own sums
  // overflow.
  Precision precision = Precision::kDeclared;
  Layout layout = Layout::kPlain;
  int cost = 0;  // The cheapest of a target's willing kernels wins.
  // It takes constants as the file holds them, and values on its device in either precision.
  bool adapts = false;
  int host_input = -1;  // An input of its `op` node that stays on the host.
};

template <typename T>
std::unique_ptr<Kernel> Create() {
  return std::make_unique<T>();
}

// The kernels in a build, and the devices to run them on, best first. The host comes last.
struct Backends {
  std::span<const KernelDef> kernels;
  std::vector<std::shared_ptr<Device>> devices;
  bool fp16 = false;  // Lets placement choose kernels that compute in float16.
};

}  // namespace skiff::lite
