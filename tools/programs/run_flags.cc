#include "run_flags.h"

#include "skiff/onnxruntime.h"

#ifdef SKIFF_FPGA_SIMULATOR
#include "skiff/fpga_simulator.h"
#endif

DEFINE_string(
    inputs, "",
    ".npy, .png or .jpg files, comma-separated: in the model's order, or each as name=file");
DEFINE_string(targets, "cpu", "where to run, best first: fpga, opencl, cpu, host");
DEFINE_int32(threads, 1, "how many threads to use");
DEFINE_string(cores, "big", "where the threads run: big, little, all or unpinned");
DEFINE_string(max_isa, "",
              "cap the instruction set: avx512vnni, avx512, avxvnni, avx2, ssse3; i8mm, dotprod, "
              "fp16 or neon");
DEFINE_bool(fp16, false, "allow float16 arithmetic on OpenCL and arm64");
DEFINE_string(device, "", "the OpenCL device: its number, or part of its name");
DEFINE_string(cache_dir, "", "a folder to keep compiled OpenCL programs and tuning in");
DEFINE_bool(tune, false, "time several ways to run each OpenCL layer, and keep the best");
DEFINE_string(fpga_build, "default",
              "the FPGA core to simulate if there is no board: default or small");
DEFINE_string(onnxruntime, "", "hand nodes to this provider of ONNX Runtime, such as TensorRT");
DEFINE_string(onnxruntime_options, "", "the provider's options, as key=value,key=value");
DEFINE_string(onnxruntime_library, "libonnxruntime.so", "the path of ONNX Runtime's library");
DEFINE_string(onnxruntime_skip, "", "Skiff's operators to keep from it, such as Pool,Softmax");

namespace skiff::tools {
namespace {

const skiff_fpga_simulator* Simulator() {
#ifdef SKIFF_FPGA_SIMULATOR
  const skiff_fpga_simulator* simulator = skiff_fpga_simulator_of(FLAGS_fpga_build.c_str());
  if (simulator == nullptr) {
    Fail("--fpga_build must be default or small, not '{}'", FLAGS_fpga_build);
  }
  return simulator;
#else
  return nullptr;
#endif
}

std::vector<Plugin> Plugins() {
  if (FLAGS_onnxruntime.empty()) return {};
  return {OnnxRuntime({FLAGS_onnxruntime.c_str(), FLAGS_onnxruntime_options.c_str(),
                       FLAGS_onnxruntime_library.c_str(), FLAGS_onnxruntime_skip.c_str(),
                       FLAGS_threads})};
}

}  // namespace

Options OptionsFromFlags() {
  return {.threads = FLAGS_threads,
          .targets = FLAGS_targets,
          .max_isa = FLAGS_max_isa,
          .fp16 = FLAGS_fp16,
          .device = FLAGS_device,
          .cache_dir = FLAGS_cache_dir,
          .tune = FLAGS_tune,
          .cores = FLAGS_cores,
          .fpga_simulator = Simulator(),
          .plugins = Plugins()};
}

bool IsSimulated(const Predictor& predictor) {
  return predictor.device().contains("simulated FPGA");
}

void PrintFpgaNotes(Predictor& predictor) {
  if (predictor.fpga_multipliers() == 0) return;
  if (IsSimulated(predictor)) {
    fmt::print(
        stderr,
        "note: there is no FPGA board, so its RTL was simulated; times are the simulator's\n");
  }
  std::string_view reason;
  int64_t most = 0;
  for (size_t i = 0; const skiff_step* step = predictor.step(i); ++i) {
    if (step->cycles > 0) return;
    if (step->detour != nullptr && step->multiply_adds > most) {
      reason = step->detour;
      most = step->multiply_adds;
    }
  }
  if (most > 0) {
    fmt::print(stderr, "note: nothing ran on the FPGA's core: {}\n", reason);
  }
}

std::vector<NamedArray> ReadInputs() {
  std::vector<NamedArray> inputs;
  for (const std::string& item : SplitAt(FLAGS_inputs, ',')) {
    const size_t equals = std::filesystem::exists(item) ? std::string::npos : item.find('=');
    const std::string path = item.substr(equals + 1);
    inputs.push_back({equals == std::string::npos ? "" : item.substr(0, equals)});
    if (IsPhoto(path)) {
      inputs.back().photo.emplace(path);
    } else {
      inputs.back().array = ReadNpy(path);
    }
  }
  return inputs;
}

std::vector<Port> RequiredInputs(const Model& model) {
  std::vector<Port> ports = model.inputs();
  ports.resize(model.required_inputs());
  return ports;
}

std::vector<Array> InModelOrder(std::vector<NamedArray>& inputs, const Model& model) {
  const std::vector<Port> ports = model.inputs(), required = RequiredInputs(model);
  if (inputs.size() < required.size() || inputs.size() > ports.size()) {
    Fail("--inputs has {} file(s), but the model takes {}; give {}", inputs.size(), required.size(),
         required.empty() ? "none" : NamesOf(required));
  }
  for (const NamedArray& input : inputs) {
    if (!input.name.empty() && std::ranges::count(inputs, input.name, &NamedArray::name) !=
                                   std::ranges::count(ports, input.name, &Port::name)) {
      Fail("--inputs names '{}' twice or wrongly; the model's inputs are {}", input.name,
           NamesOf(ports));
    }
  }
  std::vector<Array> arrays;
  std::vector<std::reference_wrapper<NamedArray>> left(inputs.begin(), inputs.end());
  for (const Port& port : ports) {
    auto input = std::ranges::find(left, port.name, &NamedArray::name);
    if (input == left.end()) input = std::ranges::find(left, "", &NamedArray::name);
    if (input == left.end()) {
      if (arrays.size() < required.size()) {
        Fail("--inputs lacks '{}'; give a file for it", port.name);
      }
      arrays.push_back({port.type, {0}});
      continue;
    }
    NamedArray& file = *input;
    arrays.push_back(file.photo ? file.photo->AsInput(model, arrays.size())
                                : std::move(file.array));
    left.erase(input);
  }
  return arrays;
}

std::vector<Tensor> ViewsOf(const std::vector<Array>& arrays) {
  std::vector<Tensor> views(arrays.size());
  std::ranges::transform(arrays, views.begin(), &Array::view);
  return views;
}

std::string NamesOf(const std::vector<Port>& ports) {
  std::string names;
  for (const Port& port : ports) {
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", port.name);
  }
  return names;
}

}  // namespace skiff::tools
