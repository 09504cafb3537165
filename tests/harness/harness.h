// The one harness that judges every back end against the host kernels.
#pragma once

#include "harness/opencl_turn.h"
#include "harness/test_graph.h"
#include "lite/core/executor.h"

namespace skiff::lite {

struct Expectation {
  // The inputs' shapes for each run in turn. Empty runs once on the declared shapes.
  std::vector<std::vector<Shape>> shapes = {};
  // Whether some nodes may stay on the host. Otherwise a silent fallback fails the test.
  bool allow_host = false;
  std::string kernel = {};    // Part of the name of a kernel that must run on the cpu target.
  bool cpu_only = false;      // For what OpenCL does not take, or is not meant to round alike.
  bool float32_only = false;  // For what turns one rounding to float16 into a large error.
  std::optional<OpenClTurn> turn = {};  // Instead of the seed's.
};

// Runs the graph as it is on the host kernels. Then optimizes it, saves and loads it, and runs it
// twice on each target and instruction set: on one thread with every tensor against a guard page,
// and on three with a shared arena. The results must match the host's, must not depend on the
// threads, and the second run must allocate nothing. Some cases also run on OpenCL: see
// opencl_turn.h. Those with bytes also run on the simulated FPGA, in builds that have it.
void ExpectMatchesHost(const Graph& graph, const Expectation& expectation = {});

std::unique_ptr<Executor> OpenExecutor(const Graph& graph, std::string_view targets = "cpu");
std::vector<float> ElementsOf(const Tensor& tensor);

// How many times operator new has been called, on any thread.
int64_t AllocationCount();

}  // namespace skiff::lite
