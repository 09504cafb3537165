#include <csignal>
#include <set>

#include "harness/allocations.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/samples.h"
#include "opencl/spied.h"

namespace skiff::lite {
namespace {

using Faults = Spied;
using testing::HasSubstr;

TEST_F(Faults, NameTheirCauseAndLeaveTheExecutorUsable) {
  const Graph graph = OneConvolution();
  for (const auto& [function, code, cause] :
       {std::tuple("BuildProgram", CL_BUILD_PROGRAM_FAILURE, "could not compile"),
        {"CreateBuffer", CL_MEM_OBJECT_ALLOCATION_FAILURE, "out of memory"},
        {"EnqueueWriteBuffer", CL_OUT_OF_HOST_MEMORY, "failed to copy"},
        {"CreateImage", CL_INVALID_IMAGE_SIZE, "make an image"},
        {"EnqueueNDRangeKernel", CL_OUT_OF_RESOURCES, "out of memory or resources"}}) {
    const auto executor = Take(Open(graph));
    FailEvery(function, code);
    for (int run = 0; run < 2; ++run) {
      EXPECT_THAT(RunChecked(*executor, graph).message(), HasSubstr(cause));
    }
    spy = {};
    Take(RunChecked(*executor, graph));
  }
}

// It copies weights, a table, indices and tensors, and makes buffers and images.
Graph GatherAndPool() {
  TestGraph g;
  Pool pool;
  pool.window = Window::Dense(2);
  pool.kernel = {2, 2};
  const ValueId rows = g.Add(Gather(0), {g.Weights({3, 4, 4, 4}), g.In({kOpen}, DataType::kInt64)});
  return Take(
      Optimize(g.Finish({g.Add(pool, {g.Binary(Function::kAdd, rows, g.In({4}))})}), AllKernels()));
}

// Through opening, a run and a larger run, with profiling. The cache starts full or empty.
TEST_F(Faults, EachCallFailsInTurn) {
  const Graph graph = GatherAndPool();
  options.cache_dir = folder;
  options.profile = true;
  std::set<std::string> reported, tried;
  for (const bool cached : {false, true}) {
    int doomed = 0;
    for (std::string failed = "none yet"; !failed.empty() && !HasFailure(); ++doomed) {
      if (!cached) std::filesystem::remove_all(folder);
      failed.clear();
      spy.fault = [&, calls = 0](std::string_view name) mutable {
        // A full cache changes only how programs are made, and building them is slow.
        const bool counts = cached || name.contains("Program");
        if (!counts || name.starts_with("Release") || calls++ != doomed) return CL_SUCCESS;
        tried.insert(failed = name);
        return CL_OUT_OF_RESOURCES;
      };
      Result<std::unique_ptr<Executor>> opened = Open(graph);
      if (!opened.ok()) {
        EXPECT_THAT(opened.message(), HasSubstr("leave opencl out")) << failed;
        reported.insert(failed);
        continue;
      }
      const auto executor = Take(std::move(opened));
      for (const int64_t side : {2, 5}) {
        const Status status = RunChecked(*executor, graph, side);
        if (status.ok()) continue;
        EXPECT_THAT(status.message(), HasSubstr("out of memory or resources")) << failed;
        reported.insert(failed);
        EXPECT_TRUE(RunChecked(*executor, graph, side).ok()) << "after " << failed;
      }
    }
    spy.fault = nullptr;
    std::cout << doomed - 1 << " OpenCL calls failed in turn, of " << tried.size()
              << " functions\n";
  }
  // Only a program that does not compile has a log to ask for.
#define SKIFF_NAME(function) #function,
  for (const std::string name : {SKIFF_OPENCL_FUNCTIONS(SKIFF_NAME)}) {
    EXPECT_TRUE(tried.contains(name) || name.starts_with("Release") ||
                name == "GetProgramBuildInfo")
        << name;
  }
#undef SKIFF_NAME
  EXPECT_THAT(reported, testing::IsSupersetOf(
                            {"CreateContext", "CreateCommandQueue", "CreateBuffer", "CreateImage",
                             "CreateProgramWithSource", "BuildProgram", "CreateKernel",
                             "SetKernelArg", "EnqueueWriteBuffer", "EnqueueNDRangeKernel",
                             "EnqueueReadBuffer", "Flush", "Finish"}));
}

// Of the host's memory, on a device that stays open, since building its programs is slow.
TEST_F(Faults, EachAllocationFailsInTurn) {
  for (const Graph& graph : {GatherAndPool(), OneConvolution()}) {
    std::vector<Value> samples;
    samples.reserve(graph.inputs.size());
    for (const ValueId id : graph.inputs) samples.push_back(SampleInput(graph.values[id], 6, id));
    const std::vector<Tensor> inputs(samples.begin(), samples.end());
    const auto executor = Take(Open(graph));
    Take(RunChecked(*executor, graph));
    const int objects = LiveObjects();
    int64_t granted = 0;
    for (bool struck = true; struck && !HasFailure(); ++granted) {
      SCOPED_TRACE(granted);
      Take(executor->ReleaseMemory());
      Shortage shortage(granted, true);
      shortage.exempt = InsideDriver;
      try {
        Take(shortage.During([&] { return executor->Run(inputs); }));
      } catch (const std::bad_alloc&) {  // Which the API turns into a Status.
        EXPECT_EQ(PendingCopies(), 0);
      }
      struck = shortage.struck();
      Take(RunChecked(*executor, graph));
      EXPECT_EQ(LiveObjects(), objects);
    }
    std::cout << granted - 1 << " allocations failed in turn\n";
  }
}

TEST_F(Faults, TheAppKeepsAHandlerThatTheDriverReplaces) {
  const sighandler_t apps = [](int) {};
  const sighandler_t before = std::signal(SIGUSR2, apps);
  const Graph graph = OneConvolution();
  for (const cl_int outcome : {CL_SUCCESS, CL_OUT_OF_HOST_MEMORY}) {
    spy.fault = [=](std::string_view name) {
      if (name != "CreateContext") return CL_SUCCESS;
      std::signal(SIGUSR2, SIG_IGN);
      return outcome;
    };
    EXPECT_EQ(Open(graph).ok(), outcome == CL_SUCCESS);
    EXPECT_EQ(std::signal(SIGUSR2, apps), apps);
  }
  std::signal(SIGUSR2, before);
}

TEST_F(Faults, ALostDeviceCanBeClosed) {
  const Graph graph = OneConvolution();
  const auto executor = Take(Open(graph));
  Take(RunChecked(*executor, graph));
  spy.fault = [](std::string_view name) {
    return name.starts_with("Release") ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
  };
  for (const int64_t side : {6, 9}) {
    EXPECT_THAT(RunChecked(*executor, graph, side).message(), HasSubstr("(error -36)"));
  }
}

TEST_F(Faults, AnImageTooLargeBecomesABufferUnlessImagesAreForced) {
  const Graph graph = OneConvolution();
  spy.most_texels = 36;
  const auto free = Take(Open(graph));
  Take(RunChecked(*free, graph, 6));
  const int fitting = Calls("CreateImage");
  spy.calls.clear();
  Take(RunChecked(*free, graph, 7));
  EXPECT_EQ(Calls("CreateImage"), fitting - 1);

  options.images = true;
  const auto forced = Take(Open(graph));
  EXPECT_THAT(RunChecked(*forced, graph, 7).message(),
              HasSubstr("49 texels is past the device's limit of 36"));
  Take(RunChecked(*forced, graph, 6));
}

TEST_F(Faults, ATensorTooLargeForABufferIsRefused) {
  TestGraph g;
  const ValueId square = g.Binary(Function::kAdd, g.In({1 << 15, 1}), g.In({1 << 15}));
  const Graph graph = g.Finish({g.Add(Reduce(Reduce::Kind::kMax, {1}), {square})});
  EXPECT_THAT(RunChecked(*Take(Open(graph)), graph).message(), HasSubstr("cannot hold"));
}

TEST_F(Faults, IndicesOutOfRangeAreRefused) {
  TestGraph g;
  const Graph graph =
      g.Finish({g.Add(Gather(0), {g.Weights({3, 4}), g.In({1}, DataType::kInt64)})});
  const auto executor = Take(Open(graph));
  for (int64_t index : {int64_t{3}, int64_t{2}, int64_t{-4}, int64_t{-3}, int64_t{1} << 32}) {
    spy.calls.clear();
    const Tensor indices{.type = DataType::kInt64, .shape = {1}, .data = &index};
    const bool valid = index >= -3 && index < 3;
    EXPECT_EQ(executor->Run({&indices, 1}).ok(), valid) << index;
    EXPECT_EQ(Calls("EnqueueNDRangeKernel"), valid);
  }
}

}  // namespace
}  // namespace skiff::lite
