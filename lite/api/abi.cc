#include "skiff/abi.h"

#include <cerrno>
#include <cstring>

#include "lite/core/executor.h"
#include "lite/core/model_file.h"
#include "lite/core/ops/integer_conv.h"
#include "lite/core/tailoring.h"
#include "lite/kernels/registry.h"
#include "lite/opencl/gpu.h"

using namespace skiff::lite;  // NOLINT(google-build-using-namespace)

struct skiff_error {
  const char* message;
  Status status = {};
};

struct skiff_model {
  std::shared_ptr<const Graph> graph;
};

struct skiff_predictor {
  std::shared_ptr<const Graph> graph;
  std::unique_ptr<Executor> executor;
  std::string device;
  const opencl::Gpu* gpu;  // The executor's, if it has one.
  int64_t fpga_multipliers;
  int64_t earlier_launches = 0;
  std::vector<Tensor> inputs = {};
  bool has_outputs = false;
  std::vector<Executor::StepReport> reports = {};  // Made when first asked for.
  skiff_step step = {};
};

namespace {

static_assert(SKIFF_MAX_RANK == kMaxRank && SKIFF_FLOAT16 == static_cast<int>(DataType::kLast));

// These need no memory to report.
const skiff_error kNoMemory{"out of memory; use smaller inputs, or free some and try again"};
const skiff_error kNoResource{"the system refused a thread or other resource; try fewer threads"};

// Turns a Status, or an exception from the standard library, into an error.
skiff_error* Catch(FunctionRef<Status()> body) {
  try {
    Status status = body();
    return status.ok() ? nullptr : new skiff_error{status.message().c_str(), std::move(status)};
  } catch (const std::system_error&) {
    return const_cast<skiff_error*>(&kNoResource);
  } catch (const std::exception&) {
    return const_cast<skiff_error*>(&kNoMemory);
  }
}

skiff_error* Load(skiff_model** model, FunctionRef<Result<Graph>()> read) {
  return Catch([&]() -> Status {
    Graph graph = SKIFF_TRY(read());
    *model = new skiff_model{std::make_shared<Graph>(std::move(graph))};
    return {};
  });
}

skiff_tensor Export(const Tensor& tensor, const void* data) {
  skiff_tensor exported{data, static_cast<int32_t>(tensor.type), tensor.rank(), {}};
  std::ranges::copy(tensor.shape, exported.dims);
  return exported;
}

DataType ImportType(int32_t type) {
  return static_cast<DataType>(std::min<uint32_t>(type, UINT8_MAX));
}

// With only the host behind the FPGA, a float model would run, but many times too slowly.
Status RequireWorkForFpga(const Graph& graph, const Backends& backends) {
  const Device& first = *backends.devices[0];
  constexpr bool kHasFpga = KeepsTarget("fpga");
  if (!kHasFpga || first.target() != Target::kFpga || backends.devices.size() > 2) return {};
  const char* refusal = nullptr;
  for (const Node& node : graph.nodes) {
    if (node.As<IntegerConv>()) return {};
    if (refusal == nullptr) refusal = first.Refusal(node);
  }
  SKIFF_REQUIRE(refusal == nullptr, refusal, ", or use the cpu target");
  return {};
}

}  // namespace

const char* skiff_error_message(const skiff_error* error) {
  return error != nullptr ? error->message : "";
}

void skiff_error_free(skiff_error* error) {
  if (error != &kNoMemory && error != &kNoResource) delete error;
}

const char* skiff_type_name(int32_t type) { return NameOf(ImportType(type)); }
int64_t skiff_type_size(int32_t type) { return SizeOf(ImportType(type)); }

skiff_error* skiff_model_load(const char* path, skiff_model** model) {
  return Load(model, [&] { return LoadModel(path); });
}

skiff_error* skiff_model_load_descriptor(int descriptor, int64_t offset, int64_t bytes,
                                         skiff_model** model) {
  return Load(model, [&]() -> Result<Graph> {
    errno = EBADF;  // If it is negative.
    return ReadModel(SKIFF_TRY(MapPart(descriptor, offset, bytes)));
  });
}

skiff_error* skiff_model_load_copy(const void* data, size_t bytes, skiff_model** model) {
  return Load(model, [&] { return ReadModel(CopyOf({static_cast<const char*>(data), bytes})); });
}

skiff_error* skiff_model_load_in_place(const void* data, size_t bytes, skiff_model** model) {
  return Load(model, [&] { return ReadModel({{static_cast<const char*>(data), bytes}, {}}); });
}

void skiff_model_free(skiff_model* model) { delete model; }

const char* skiff_model_input(const skiff_model* model, size_t index, skiff_tensor* tensor) {
  if (model == nullptr || index >= model->graph->inputs.size()) return nullptr;
  const Value& value = model->graph->values[model->graph->inputs[index]];
  *tensor = Export(value, nullptr);
  return value.name.c_str();
}

size_t skiff_model_required_inputs(const skiff_model* model) {
  return model != nullptr ? model->graph->inputs.size() - model->graph->optional_inputs : 0;
}

const char* skiff_model_output(const skiff_model* model, size_t index, skiff_tensor* tensor) {
  if (model == nullptr || index >= model->graph->outputs.size()) return nullptr;
  *tensor = Export(model->graph->values[model->graph->outputs[index]], nullptr);
  return model->graph->output_names[index].c_str();
}

skiff_error* skiff_targets_check(const char* targets) {
  return Catch([&] { return OpenBackends(targets != nullptr ? targets : "").status(); });
}

skiff_error* skiff_predictor_open(const skiff_model* model, const char* targets,
                                  const char* max_isa, int32_t threads, int32_t profile,
                                  skiff_predictor** predictor) {
  const skiff_options options{sizeof options, targets, max_isa, threads, profile, 0,
                              nullptr,        nullptr, 0,       nullptr, nullptr};
  return skiff_predictor_open_with(model, &options, predictor);
}

skiff_error* skiff_predictor_open_with(const skiff_model* model, const skiff_options* options,
                                       skiff_predictor** predictor) {
  return Catch([&]() -> Status {
    SKIFF_REQUIRE(model != nullptr, "no model is loaded; call Model::Load first");
    skiff_options known{};
    SKIFF_REQUIRE(
        options != nullptr && options->size >= offsetof(skiff_options, fp16) &&
            options->size <= sizeof known,
        "the options' size is unknown to this library; use the headers that came with it");
    std::memcpy(&known, options, options->size);
    const auto text = [](const char* given) { return given != nullptr ? given : ""; };
    Backends backends = SKIFF_TRY(OpenBackends(
        text(known.targets), text(known.max_isa),
        {text(known.device), text(known.cache_dir), known.profile != 0, known.tune != 0},
        known.fpga_simulator));
    SKIFF_TRY(RequireWorkForFpga(*model->graph, backends));
    std::string device;
    const opencl::Gpu* gpu = nullptr;
    int64_t multipliers = 0;
    for (const auto& opened : backends.devices) {
      const std::string name = opened->Description();
      device += Cat(device.empty() || name.empty() ? "" : "; ", name);
      multipliers = std::max(multipliers, opened->multipliers());
      if (!gpu && opened->target() == Target::kOpenCl) {
        gpu = static_cast<opencl::Gpu*>(opened.get());
      }
    }
    backends.fp16 = known.fp16 != 0;
    auto executor = SKIFF_TRY(Executor::Create(
        model->graph, {.backends = std::move(backends),
                       .threads = known.threads,
                       .profile = known.profile != 0,
                       .cores = *text(known.cores) != '\0' ? known.cores : "big"}));
    *predictor =
        new skiff_predictor{model->graph, std::move(executor), std::move(device), gpu, multipliers};
    return {};
  });
}

void skiff_predictor_free(skiff_predictor* predictor) { delete predictor; }

skiff_error* skiff_predictor_run(skiff_predictor* predictor, const skiff_tensor* inputs,
                                 size_t count) {
  return Catch([&]() -> Status {
    SKIFF_REQUIRE(predictor != nullptr, "the predictor is not open; call Predictor::Open first");
    predictor->has_outputs = false;
    predictor->inputs.clear();
    predictor->reports.clear();
    for (const skiff_tensor& input : std::span(inputs, count)) {
      SKIFF_REQUIRE(input.rank >= 0 && input.rank <= kMaxRank, "input ",
                    std::ssize(predictor->inputs), " has ", input.rank,
                    " dimensions, but the limit is ", kMaxRank);
      predictor->inputs.push_back({.type = ImportType(input.type),
                                   .shape = {input.dims, input.dims + input.rank},
                                   .data = const_cast<void*>(input.data)});
    }
    predictor->earlier_launches += skiff_predictor_launches(predictor);
    SKIFF_TRY(predictor->executor->Run(predictor->inputs));
    predictor->has_outputs = true;
    return {};
  });
}

skiff_tensor skiff_predictor_output(const skiff_predictor* predictor, size_t index) {
  if (predictor == nullptr || !predictor->has_outputs ||
      index >= predictor->graph->outputs.size()) {
    return {};
  }
  const Tensor& output = predictor->executor->output(static_cast<int>(index));
  return Export(output, output.data);
}

const char* skiff_predictor_device(const skiff_predictor* predictor) {
  return predictor != nullptr ? predictor->device.c_str() : "";
}

int32_t skiff_predictor_threads(const skiff_predictor* predictor) {
  return predictor != nullptr ? predictor->executor->threads() : 0;
}

int64_t skiff_predictor_fpga_multipliers(const skiff_predictor* predictor) {
  return predictor != nullptr ? predictor->fpga_multipliers : 0;
}

int64_t skiff_predictor_launches(const skiff_predictor* predictor) {
  if (predictor == nullptr || predictor->gpu == nullptr) return 0;
  return predictor->gpu->launch_count() - predictor->earlier_launches;
}

int64_t skiff_predictor_arena_bytes(const skiff_predictor* predictor) {
  return predictor != nullptr ? predictor->executor->arena_bytes() : 0;
}

int64_t skiff_predictor_live_bytes(const skiff_predictor* predictor) {
  return predictor != nullptr ? predictor->executor->live_bytes() : 0;
}

const skiff_step* skiff_predictor_step(skiff_predictor* predictor, size_t index) {
  if (predictor == nullptr || !predictor->has_outputs) return nullptr;
  try {
    if (predictor->reports.empty()) predictor->reports = predictor->executor->Reports();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  if (index >= predictor->reports.size()) return nullptr;
  const Executor::StepReport& report = predictor->reports[index];
  predictor->step = {report.name.c_str(),
                     report.kernel.c_str(),
                     NameOf(report.target),
                     report.nodes,
                     Export(report.result, nullptr),
                     report.multiply_adds,
                     report.seconds,
                     report.detour,
                     report.counts.cycles,
                     report.counts.stalls,
                     report.counts.bytes_read,
                     report.counts.bytes_written};
  return &predictor->step;
}
