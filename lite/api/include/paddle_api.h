// Paddle-Lite's MobileConfig interface over Skiff's C functions, for programs that are moving over.
// It needs only C++11. A failure throws std::runtime_error, or without exceptions prints and
// aborts.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "skiff/abi.h"

// The names are Paddle-Lite's.
// NOLINTBEGIN(readability-identifier-naming,performance-enum-size,modernize-*)
namespace paddle {
namespace lite_api {

using shape_t = std::vector<int64_t>;

enum PowerMode {
  LITE_POWER_HIGH,
  LITE_POWER_LOW,
  LITE_POWER_FULL,
  LITE_POWER_NO_BIND,
  LITE_POWER_RAND_HIGH,
  LITE_POWER_RAND_LOW
};
enum CLTuneMode { CL_TUNE_NONE, CL_TUNE_RAPID, CL_TUNE_NORMAL, CL_TUNE_EXHAUSTIVE };
enum CLPrecisionType { CL_PRECISION_AUTO, CL_PRECISION_FP32, CL_PRECISION_FP16 };

namespace detail {

inline void Require(bool condition, const std::string& message) {
  if (condition) return;
#if __cpp_exceptions
  throw std::runtime_error(message);
#else
  std::fprintf(stderr, "%s\n", message.c_str());
  std::abort();
#endif
}

inline void Check(skiff_error* error) {
  const std::unique_ptr<skiff_error, void (*)(skiff_error*)> owned(error, skiff_error_free);
  if (owned) Require(false, skiff_error_message(error));
}

inline int32_t TypeOf(const float*) { return SKIFF_FLOAT32; }
inline int32_t TypeOf(const double*) { return SKIFF_FLOAT64; }
inline int32_t TypeOf(const int8_t*) { return SKIFF_INT8; }
inline int32_t TypeOf(const int16_t*) { return SKIFF_INT16; }
inline int32_t TypeOf(const int32_t*) { return SKIFF_INT32; }
inline int32_t TypeOf(const int64_t*) { return SKIFF_INT64; }
inline int32_t TypeOf(const uint8_t*) { return SKIFF_UINT8; }
inline int32_t TypeOf(const bool*) { return SKIFF_BOOL; }

struct Slot {
  std::string name;
  skiff_tensor tensor;
  std::vector<char> storage;  // Of an input.
};

}  // namespace detail

// A view of a predictor's input or output. It stays valid from one run to the next.
class Tensor {
 public:
  explicit Tensor(detail::Slot& slot) : slot_(&slot) {}

  void Resize(const shape_t& shape) {
    detail::Require(shape.size() <= SKIFF_MAX_RANK,
                    "'" + slot_->name + "' was given too many axes");
    skiff_tensor& tensor = slot_->tensor;
    tensor.rank = static_cast<int32_t>(shape.size());
    std::copy(shape.begin(), shape.end(), tensor.dims);
    if (Bytes() > slot_->storage.size()) tensor.data = nullptr;
  }
  shape_t shape() const { return {slot_->tensor.dims, slot_->tensor.dims + slot_->tensor.rank}; }

  template <typename T>
  T* mutable_data() const {
    RequireType<T>();
    slot_->storage.resize(std::max(Bytes(), slot_->storage.size()));
    slot_->tensor.data = slot_->storage.data();
    return reinterpret_cast<T*>(slot_->storage.data());
  }
  template <typename T>
  const T* data() const {
    RequireType<T>();
    return static_cast<const T*>(slot_->tensor.data);
  }
  template <typename T>
  void CopyFromCpu(const T* from) {
    std::copy_n(from, Bytes() / sizeof(T), mutable_data<T>());
  }
  template <typename T>
  void CopyToCpu(T* to) const {
    detail::Require(data<T>() != nullptr || Bytes() == 0,
                    "'" + slot_->name + "' has no data; call Run first");
    std::copy_n(data<T>(), Bytes() / sizeof(T), to);
  }

 private:
  template <typename T>
  void RequireType() const {
    const int32_t given = detail::TypeOf(static_cast<const T*>(nullptr));
    if (given == slot_->tensor.type) return;
    detail::Require(false, "'" + slot_->name + "' is " + skiff_type_name(slot_->tensor.type) +
                               ", not " + skiff_type_name(given));
  }
  size_t Bytes() const {
    auto bytes = static_cast<size_t>(skiff_type_size(slot_->tensor.type));
    for (const int64_t size : shape()) {
      detail::Require(size >= 0 && (size == 0 || bytes <= SIZE_MAX / static_cast<uint64_t>(size)),
                      "a size of '" + slot_->name + "' is open or too large; call Resize");
      bytes *= static_cast<size_t>(size);
    }
    return bytes;
  }

  detail::Slot* slot_;
};

inline bool IsOpenCLBackendValid(bool /*check_fp16_valid*/ = false) {
  skiff_error* const error = skiff_targets_check("opencl");
  skiff_error_free(error);
  return error == nullptr;
}

class MobileConfig {
 public:
  void set_model_from_file(const std::string& path) { path_ = path, buffer_.clear(); }
  void set_model_from_buffer(std::string bytes) { buffer_ = std::move(bytes); }
  void set_model_from_buffer(const char* bytes, size_t size) { buffer_.assign(bytes, size); }
  // Not in Paddle-Lite. Reads the file instead of mapping it, so that others may overwrite it.
  void set_copy_model_file(bool copy) { copy_ = copy; }
  void set_threads(int threads) { threads_ = threads; }
  int threads() const { return threads_; }
  void set_power_mode(PowerMode mode) { mode_ = mode; }
  PowerMode power_mode() const { return mode_; }

  // A .skiff file names no target, so any of these asks for the GPU.
  void set_opencl_binary_path_name(const std::string& folder, const std::string& /*name*/) {
    opencl_ = true;
    cache_dir_ = folder;
  }
  void set_opencl_tune(CLTuneMode mode = CL_TUNE_NONE, const std::string& folder = "",
                       const std::string& /*name*/ = "", size_t /*repeats*/ = 0) {
    opencl_ = true;
    tune_ = mode != CL_TUNE_NONE;
    if (cache_dir_.empty()) cache_dir_ = folder;
  }
  void set_opencl_precision(CLPrecisionType precision = CL_PRECISION_AUTO) {
    opencl_ = true;
    fp16_ = precision != CL_PRECISION_FP32;
  }

 private:
  friend class PaddlePredictor;

  std::string path_, buffer_, cache_dir_;
  int threads_ = 1;
  PowerMode mode_ = LITE_POWER_NO_BIND;
  bool copy_ = false, opencl_ = false, tune_ = false, fp16_ = false;
};

class PaddlePredictor {
 public:
  explicit PaddlePredictor(const MobileConfig& config) : PaddlePredictor(Load(config), config) {}

  std::unique_ptr<Tensor> GetInput(int index) { return View(inputs_, index); }
  std::unique_ptr<const Tensor> GetOutput(int index) const { return View(outputs_, index); }
  std::unique_ptr<Tensor> GetInputByName(const std::string& name) { return View(inputs_, name); }
  // Only outputs can be read by name.
  std::unique_ptr<const Tensor> GetTensor(const std::string& name) const {
    return View(outputs_, name);
  }
  std::vector<std::string> GetInputNames() const { return Names(inputs_); }
  std::vector<std::string> GetOutputNames() const { return Names(outputs_); }

  void Run() {
    for (size_t i = 0; i < inputs_.size(); ++i) given_[i] = inputs_[i].tensor;
    skiff_error* const error = skiff_predictor_run(predictor_.get(), given_.data(), given_.size());
    for (size_t i = 0; i < outputs_.size(); ++i) {
      outputs_[i].tensor = skiff_predictor_output(predictor_.get(), i);
    }
    detail::Check(error);
  }

  // It shares the weights, and may run on another thread.
  std::shared_ptr<PaddlePredictor> Clone() const {
    return std::shared_ptr<PaddlePredictor>(new PaddlePredictor(model_, config_));
  }

 private:
  using Slots = std::vector<detail::Slot>;

  static std::shared_ptr<skiff_model> Load(const MobileConfig& config) {
    skiff_model* model = nullptr;
    const auto load = config.copy_ ? skiff_model_load_file_copy : skiff_model_load;
    detail::Check(config.buffer_.empty() ? load(config.path_.c_str(), &model)
                                         : skiff_model_load_copy(config.buffer_.data(),
                                                                 config.buffer_.size(), &model));
    return {model, skiff_model_free};
  }

  PaddlePredictor(std::shared_ptr<skiff_model> model, MobileConfig config)
      : model_(std::move(model)), config_(std::move(config)) {
    std::string().swap(config_.buffer_);
    const PowerMode mode = config_.mode_;
    skiff_options options{};
    options.size = sizeof options;
    options.targets = config_.opencl_ && IsOpenCLBackendValid() ? "opencl,cpu" : "cpu";
    options.threads = config_.threads_;
    options.fp16 = config_.fp16_;
    options.cache_dir = config_.cache_dir_.c_str();
    options.tune = config_.tune_;
    options.cores = mode == LITE_POWER_LOW || mode == LITE_POWER_RAND_LOW ? "little"
                    : mode == LITE_POWER_FULL                             ? "all"
                    : mode == LITE_POWER_NO_BIND                          ? "unpinned"
                                                                          : "big";
    skiff_predictor* predictor = nullptr;
    detail::Check(skiff_predictor_open_with(model_.get(), &options, &predictor));
    predictor_.reset(predictor, skiff_predictor_free);

    skiff_tensor tensor{};
    for (size_t i = 0; i < skiff_model_required_inputs(model_.get()); ++i) {
      const char* name = skiff_model_input(model_.get(), i, &tensor);
      inputs_.push_back({name, tensor, {}});
    }
    while (const char* name = skiff_model_output(model_.get(), outputs_.size(), &tensor)) {
      outputs_.push_back({name, tensor, {}});
    }
    given_.resize(inputs_.size());
  }

  static std::vector<std::string> Names(const Slots& slots) {
    std::vector<std::string> names;
    names.reserve(slots.size());
    for (const detail::Slot& slot : slots) names.push_back(slot.name);
    return names;
  }
  static std::unique_ptr<Tensor> View(Slots& slots, int index) {
    detail::Require(index >= 0 && static_cast<size_t>(index) < slots.size(),
                    "the model has no input or output " + std::to_string(index));
    return std::unique_ptr<Tensor>(new Tensor(slots[index]));
  }
  static std::unique_ptr<Tensor> View(Slots& slots, const std::string& name) {
    const auto found = std::find_if(slots.begin(), slots.end(),
                                    [&](const detail::Slot& slot) { return slot.name == name; });
    detail::Require(found != slots.end(), "the model has no input or output '" + name + "'");
    return std::unique_ptr<Tensor>(new Tensor(*found));
  }

  std::shared_ptr<skiff_model> model_;
  MobileConfig config_;
  std::shared_ptr<skiff_predictor> predictor_;
  Slots inputs_;
  mutable Slots outputs_;
  std::vector<skiff_tensor> given_;
};

template <typename Config>
std::shared_ptr<PaddlePredictor> CreatePaddlePredictor(const Config& config) {
  return std::make_shared<PaddlePredictor>(config);
}

}  // namespace lite_api
}  // namespace paddle
// NOLINTEND(readability-identifier-naming,performance-enum-size,modernize-*)
