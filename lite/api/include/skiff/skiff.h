// Skiff's C++ API. The library never throws, aborts or prints: each failure is a Status.
#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <vector>

#include "skiff/abi.h"

namespace skiff {

class [[nodiscard]] Status {
 public:
  Status() = default;
  explicit Status(skiff_error* error) : error_(error) {}

  bool ok() const { return !error_; }
  // The cause and the remedy, or "" if all went well.
  const char* message() const { return skiff_error_message(error_.get()); }
  bool cancelled() const { return skiff_error_cancelled(error_.get()) != 0; }

 private:
  struct Free {
    void operator()(skiff_error* error) const { skiff_error_free(error); }
  };
  std::unique_ptr<skiff_error, Free> error_;
};

namespace detail {

// For the calls below that allocate in the app's own C++ library.
template <typename Body>
Status CatchNoMemory(const Body& body) {
#if __cpp_exceptions
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return Status(skiff_error_no_memory());
  }
#else
  return body();
#endif
}

// Calls `make`, and shares what that made in `shared` unless it fails.
template <typename T, typename Make, typename... Arguments>
Status Share(std::shared_ptr<T>& shared, void (*free)(T*), Make make, Arguments... arguments) {
  return CatchNoMemory([&] {
    T* made = nullptr;
    Status status(make(arguments..., &made));
    if (status.ok()) shared.reset(made, free);
    return status;
  });
}

}  // namespace detail

enum class DataType : int32_t {
  kFloat32,
  kFloat64,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kBool,
  kFloat16
};

inline const char* NameOf(DataType type) { return skiff_type_name(static_cast<int32_t>(type)); }
inline int64_t SizeOf(DataType type) { return skiff_type_size(static_cast<int32_t>(type)); }

// A view of elements in row-major order. It owns nothing.
class Tensor {
 public:
  Tensor() = default;
  Tensor(const void* data, DataType type, std::span<const int64_t> shape)
      : raw_{data, static_cast<int32_t>(type), static_cast<int32_t>(shape.size()), {}} {
    std::copy_n(shape.begin(), std::min<size_t>(shape.size(), SKIFF_MAX_RANK), raw_.dims);
  }
  Tensor(const float* data, std::initializer_list<int64_t> shape)
      : Tensor(data, DataType::kFloat32, {shape.begin(), shape.size()}) {}
  explicit Tensor(const skiff_tensor& raw) : raw_(raw) {}

  DataType type() const { return DataType{raw_.type}; }
  std::vector<int64_t> shape() const { return {raw_.dims, raw_.dims + rank()}; }
  int rank() const { return std::min<int>(raw_.rank, SKIFF_MAX_RANK); }
  int64_t dim(int axis) const { return raw_.dims[axis]; }
  const void* data() const { return raw_.data; }
  // How many elements there are at data().
  size_t size() const {
    size_t count = data() != nullptr ? 1 : 0;
    for (int axis = 0; axis < rank(); ++axis) count *= static_cast<size_t>(dim(axis));
    return count;
  }
  size_t bytes() const { return size() * static_cast<size_t>(SizeOf(type())); }
  // For a plug-in, to fill in an output.
  template <typename T = float>
  T* writable() const {
    return static_cast<T*>(const_cast<void*>(data()));
  }
  // Empty unless the type is float32.
  std::span<const float> floats() const {
    return {static_cast<const float*>(data()), type() == DataType::kFloat32 ? size() : 0};
  }

 private:
  skiff_tensor raw_ = {};
};

// An input or output as the model declares it. A dimension of -1 is known only at run time.
struct Port {
  std::string name;
  DataType type;
  std::vector<int64_t> shape;
  // If the scale is not 0, the port's integers stand for (integer - zero_point) * scale.
  float scale = 0;
  int32_t zero_point = 0;
};

// A mapped .skiff file. It never changes, so any number of Predictors and threads may share it.
class Model {
 public:
  // On failure the model is as it was.
  Status Load(const std::string& path) { return LoadBy(skiff_model_load, path.c_str()); }
  // Reads the whole file into memory instead, for one that others may overwrite.
  Status LoadFileCopy(const std::string& path) {
    return LoadBy(skiff_model_load_file_copy, path.c_str());
  }
  // Maps part of an open file, such as an asset in an APK. A length of -1 means to its end. The
  // descriptor may be closed afterwards.
  Status Load(int descriptor, int64_t offset = 0, int64_t bytes = -1) {
    return LoadBy(skiff_model_load_descriptor, descriptor, offset, bytes);
  }
  Status LoadCopy(const void* data, size_t bytes) {
    return LoadBy(skiff_model_load_copy, data, bytes);
  }
  // The memory must stay, unchanged, until the Model and all its Predictors are gone.
  Status LoadInPlace(const void* data, size_t bytes) {
    return LoadBy(skiff_model_load_in_place, data, bytes);
  }

  std::vector<Port> inputs() const {
    return Ports(skiff_model_input, skiff_model_input_quantization);
  }
  // Run may be given only this many of the inputs. Any others are lists of offsets that cut an
  // input into several sequences.
  size_t required_inputs() const { return skiff_model_required_inputs(model_.get()); }
  std::vector<Port> outputs() const {
    return Ports(skiff_model_output, skiff_model_output_quantization);
  }
  // These give an index, or -1.
  int FindInput(const std::string& name) const {
    return skiff_model_find_input(model_.get(), name.c_str());
  }
  int FindOutput(const std::string& name) const {
    return skiff_model_find_output(model_.get(), name.c_str());
  }

  // For the C functions. Null until one is loaded.
  const skiff_model* get() const { return model_.get(); }

 private:
  friend class Predictor;

  template <typename Function, typename... Source>
  Status LoadBy(Function load, Source... source) {
    return detail::Share(model_, skiff_model_free, load, source...);
  }

  std::vector<Port> Ports(decltype(&skiff_model_input) get,
                          decltype(&skiff_model_input_quantization) quantization) const {
    std::vector<Port> ports;
    for (skiff_tensor raw; const char* name = get(model_.get(), ports.size(), &raw);) {
      const auto [scale, zero_point] = quantization(model_.get(), ports.size());
      ports.push_back({name, Tensor(raw).type(), Tensor(raw).shape(), scale, zero_point});
    }
    return ports;
  }

  std::shared_ptr<skiff_model> model_;
};

// Threads for several Predictors, which keep it alive. If two run at once, the workers help with
// one layer at a time, and the other Predictor goes on by itself.
class ThreadPool {
 public:
  // The arguments are as in Options.
  Status Create(int threads, const std::string& cores = "big") {
    return detail::Share(pool_, skiff_pool_free, skiff_pool_create, threads, cores.c_str());
  }

 private:
  friend class Predictor;
  std::shared_ptr<skiff_pool> pool_;
};

// An operator or engine of the app's own: see skiff/plugin.h.
using Plugin = std::shared_ptr<const skiff_plugin>;

struct Options {
  int threads = 1;              // Counting the caller's. Results do not depend on it.
  std::string targets = "cpu";  // Comma-separated, best first: fpga, opencl, cpu, host.
  // Caps the instruction set: avx512vnni, avx512, avxvnni, avx2 or ssse3 on x86, and i8mm, dotprod,
  // fp16 or neon on ARM. If empty, $SKIFF_MAX_ISA does.
  std::string max_isa = {};
  bool profile = false;  // Times each step.
  // Allows float16 arithmetic on OpenCL and arm64. Sums and normalizations stay in float32.
  bool fp16 = false;
  // The OpenCL device: its number, or part of its name. If empty, a GPU is preferred.
  std::string device = {};
  // A folder to keep compiled OpenCL programs in, which makes later starts quick.
  std::string cache_dir = {};
  // Times several ways to run each OpenCL layer when its shape is first seen, which is slow. With a
  // cache_dir, later starts use the winners, whether or not they tune.
  bool tune = false;
  // Where the threads run if the cores are of two kinds: big, little, all or unpinned. The first
  // two use no more threads than there are such cores.
  std::string cores = "big";
  // What the fpga target uses where there is no board: see skiff/fpga_simulator.h.
  const skiff_fpga_simulator* fpga_simulator = nullptr;
  ThreadPool pool = {};  // Once created, it replaces `threads` and `cores`.
  // Is told, during Open and Run, what was opened and planned, and why a node left its target. It
  // must not throw, or call the Predictor.
  std::function<void(const char* message)> log = {};
  // Each node is offered to these, in order, before the targets.
  std::vector<Plugin> plugins = {};
};

// Runs a Model, which it keeps alive. Use each from one thread at a time.
class Predictor {
 public:
  // On failure the predictor is as it was.
  Status Open(const Model& model, const Options& options = {}) {
    return detail::CatchNoMemory([&] { return OpenOrThrow(model, options); });
  }

  // Takes the inputs in the model's order, and reads them in place, only during the call. A run
  // in which every tensor has the same shape as in the one before allocates nothing.
  Status Run(std::span<const Tensor> inputs) {
    static_assert(sizeof(Tensor) == sizeof(skiff_tensor));
    return Status(skiff_predictor_run(
        predictor_.get(), reinterpret_cast<const skiff_tensor*>(inputs.data()), inputs.size()));
  }
  Status Run(std::initializer_list<Tensor> inputs) {
    return Run(std::span(inputs.begin(), inputs.size()));
  }

  // The same by name, in any order.
  Status Run(std::span<const char* const> names, std::span<const Tensor> inputs) {
    return Status(skiff_predictor_run_named(predictor_.get(), names.data(),
                                            reinterpret_cast<const skiff_tensor*>(inputs.data()),
                                            std::min(names.size(), inputs.size())));
  }
  Status Run(std::initializer_list<const char*> names, std::initializer_list<Tensor> inputs) {
    return Run(std::span(names.begin(), names.size()), std::span(inputs.begin(), inputs.size()));
  }

  // Later runs write an output into `data`, until it is set to null. A run fails if it is too
  // small, and one that fails may leave anything there.
  Status SetOutput(size_t index, void* data, size_t bytes) {
    return Status(skiff_predictor_set_output(predictor_.get(), index, data, bytes));
  }

  // Makes each run's `output` the next run's `input`, without a copy. That input may then be left
  // out, or be Tensor(). It starts as zeros, and giving it sets the state.
  Status BindState(size_t output, size_t input) {
    return Status(skiff_predictor_bind_state(predictor_.get(), output, input));
  }
  Status BindState(const std::string& output, const std::string& input) {
    return BindState(model_.FindOutput(output), model_.FindInput(input));
  }
  // Also gives a TFLite model's own variables their first values.
  void ResetState() { skiff_predictor_reset_state(predictor_.get()); }

  // Frees the outputs and all working memory, but keeps the state. The next run is as slow as a
  // first one.
  Status ReleaseMemory() { return Status(skiff_predictor_release_memory(predictor_.get())); }
  // The three calls that any thread may make. Cancel fails a run in progress before its next
  // kernel. Suspend also fails every later run until Resume, so it cannot miss one that is
  // starting.
  void Cancel() { skiff_predictor_cancel(predictor_.get()); }
  void Suspend() { skiff_predictor_suspend(predictor_.get()); }
  void Resume() { skiff_predictor_resume(predictor_.get()); }

  // Valid until the next Run, to which it may be an input. It has no data if the last run failed
  // or there is no such output.
  Tensor output(size_t index) const {
    return Tensor(skiff_predictor_output(predictor_.get(), index));
  }
  Tensor output(const std::string& name) const { return output(model_.FindOutput(name)); }

  // How many threads it uses, counting the caller's.
  int threads() const { return skiff_predictor_threads(predictor_.get()); }
  // The names of the OpenCL and FPGA devices in use, if there are any.
  std::string device() const { return skiff_predictor_device(predictor_.get()); }
  // The most multiply-adds that the FPGA's core does in a cycle, or 0 without that target.
  int64_t fpga_multipliers() const { return skiff_predictor_fpga_multipliers(predictor_.get()); }
  // How many OpenCL kernels the last run launched.
  int64_t launches() const { return skiff_predictor_launches(predictor_.get()); }
  // The memory that the last run's tensors shared, and the most of them alive at once.
  int64_t arena_bytes() const { return skiff_predictor_arena_bytes(predictor_.get()); }
  int64_t live_bytes() const { return skiff_predictor_live_bytes(predictor_.get()); }
  // A step of the last run, or null past the last. Valid until the next call of step or Run.
  const skiff_step* step(size_t index) { return skiff_predictor_step(predictor_.get(), index); }

 private:
  using Log = decltype(Options::log);
  struct Free {
    void operator()(skiff_predictor* predictor) const { skiff_predictor_free(predictor); }
    // What the predictor calls, which must outlive it.
    std::unique_ptr<Log> log;
    std::vector<Plugin> plugins;
  };

  Status OpenOrThrow(const Model& model, const Options& options) {
    skiff_predictor* opened = nullptr;
    Free free{options.log ? std::make_unique<Log>(options.log) : nullptr, options.plugins};
    const auto tell = [](void* to, const char* message) { (*static_cast<Log*>(to))(message); };
    std::vector<const skiff_plugin*> plugins(options.plugins.size());
    for (size_t i = 0; i < plugins.size(); ++i) plugins[i] = options.plugins[i].get();
    const skiff_options raw{sizeof raw,
                            options.targets.c_str(),
                            options.max_isa.c_str(),
                            options.threads,
                            options.profile,
                            options.fp16,
                            options.device.c_str(),
                            options.cache_dir.c_str(),
                            options.tune,
                            options.cores.c_str(),
                            options.fpga_simulator,
                            options.pool.pool_.get(),
                            free.log ? +tell : nullptr,
                            free.log.get(),
                            plugins.data(),
                            plugins.size()};
    Status status(skiff_predictor_open_with(model.model_.get(), &raw, &opened));
    if (!status.ok()) return status;
    predictor_ = {opened, std::move(free)};
    model_ = model;
    return status;
  }

  Model model_;
  std::unique_ptr<skiff_predictor, Free> predictor_ = {nullptr, Free()};
};

}  // namespace skiff
