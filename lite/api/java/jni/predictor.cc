// The native side of Predictor. It remembers the inputs and outputs, so that a steady run is one
// call that passes nothing and never calls back into Java.
#include <bit>
#include <cstring>
#include <deque>
#include <memory>
#include <vector>

#include "bridge.h"

using namespace skiff::jni;  // NOLINT(google-build-using-namespace)

namespace {

struct Output {
  Memory memory;
  skiff_tensor taken = {};  // As Java's Tensor has it.
  bool is_state = false;

  void Forget() { *this = {.memory = {}, .is_state = is_state}; }
};

struct Session {
  std::unique_ptr<skiff_predictor, decltype(&skiff_predictor_free)> predictor{nullptr,
                                                                              skiff_predictor_free};
  std::vector<skiff_tensor> inputs;
  std::vector<Output> outputs;
  std::deque<std::string> messages;
};

Session& SessionOf(jlong handle) { return *Pointer<Session>(handle); }
skiff_predictor* PredictorOf(jlong handle) { return SessionOf(handle).predictor.get(); }

// An output that does not fit stays in the engine, until Java takes it into a larger buffer.
void* Allocate(void* session, size_t index, int64_t bytes) {
  const Output& output = static_cast<Session*>(session)->outputs[index];
  const bool fits = static_cast<uint64_t>(bytes) <= output.memory.bytes;
  return fits && !output.is_state ? output.memory.data : nullptr;
}

// The engine catches a bad_alloc from here.
void Log(void* session, const char* message) {
  static_cast<Session*>(session)->messages.emplace_back(message);
}

size_t Count(decltype(&skiff_model_input) port, const skiff_model* model) {
  size_t count = 0;
  for (skiff_tensor unused; port(model, count, &unused) != nullptr;) ++count;
  return count;
}

bool AreAlike(const skiff_tensor& a, const skiff_tensor& b) {
  return a.data == b.data && std::equal(a.dims, a.dims + a.rank, b.dims, b.dims + b.rank);
}

}  // namespace

extern "C" {

JNIEXPORT jlong Java_skiff_Native_openPredictor(JNIEnv* env, jclass native, jlong model_handle,
                                                jlong pool, jbyteArray targets, jbyteArray max_isa,
                                                jbyteArray device, jbyteArray cache_dir,
                                                jbyteArray cores, jint threads, jboolean profile,
                                                jboolean fp16, jboolean tune, jboolean log) {
  return Guard(env, [&]() -> jlong {
    const auto* model = Pointer<skiff_model>(model_handle);
    auto session = std::make_unique<Session>();
    session->inputs.resize(Count(skiff_model_input, model));
    session->outputs.resize(Count(skiff_model_output, model));

    std::deque<std::string> texts;
    const auto text = [&](jbyteArray bytes) {
      return texts.emplace_back(ReadText(env, bytes)).c_str();
    };
    skiff_options options{};
    options.size = sizeof options;
    options.targets = text(targets);
    options.max_isa = text(max_isa);
    options.threads = threads;
    options.profile = profile;
    options.fp16 = fp16;
    options.device = text(device);
    options.cache_dir = text(cache_dir);
    options.tune = tune;
    options.cores = text(cores);
    options.pool = Pointer<skiff_pool>(pool);
    options.log = log ? Log : nullptr;
    options.log_context = session.get();

    skiff_predictor* predictor = nullptr;
    if (!Succeeds(env, native, skiff_predictor_open_with(model, &options, &predictor))) return 0;
    session->predictor.reset(predictor);
    skiff_predictor_set_allocator(predictor, Allocate, session.get());
    return Handle(session.release());
  });
}

JNIEXPORT void Java_skiff_Native_freePredictor(JNIEnv*, jclass, jlong handle) {
  delete &SessionOf(handle);
}

JNIEXPORT void Java_skiff_Native_setInput(JNIEnv* env, jclass, jlong handle, jint index,
                                          jobject data, jint type, jlongArray shape) {
  skiff_tensor& input = SessionOf(handle).inputs[index] = {};
  if (data == nullptr) return;
  input = {env->GetDirectBufferAddress(data), type, env->GetArrayLength(shape), {}};
  env->GetLongArrayRegion(shape, 0, input.rank, input.dims);
}

JNIEXPORT void Java_skiff_Native_setOutput(JNIEnv* env, jclass native, jlong handle, jint index,
                                           jobject buffer) {
  const auto [data, bytes] = MemoryOf(env, buffer);
  if (Succeeds(env, native, skiff_predictor_set_output(PredictorOf(handle), index, data, bytes))) {
    SessionOf(handle).outputs[index].Forget();
  }
}

JNIEXPORT jboolean Java_skiff_Native_run(JNIEnv* env, jclass native, jlong handle, jobject) {
  Session& session = SessionOf(handle);
  skiff_predictor* predictor = session.predictor.get();
  if (!Succeeds(env, native,
                skiff_predictor_run(predictor, session.inputs.data(), session.inputs.size()))) {
    return false;
  }
  for (size_t i = 0; i < session.outputs.size(); ++i) {
    const Output& output = session.outputs[i];
    if (output.is_state) continue;
    if (!output.taken.data || !AreAlike(skiff_predictor_output(predictor, i), output.taken)) {
      return false;
    }
  }
  return true;
}

JNIEXPORT void Java_skiff_Native_describeOutput(JNIEnv* env, jclass, jlong handle, jint index,
                                                jlongArray description) {
  SessionOf(handle).outputs[index].Forget();
  Describe(env, description, skiff_predictor_output(PredictorOf(handle), index));
}

JNIEXPORT void Java_skiff_Native_takeOutput(JNIEnv* env, jclass, jlong handle, jint index,
                                            jobject buffer) {
  Output& output = SessionOf(handle).outputs[index];
  output.memory = MemoryOf(env, buffer);
  skiff_tensor& tensor = output.taken = skiff_predictor_output(PredictorOf(handle), index);
  auto bytes = static_cast<size_t>(skiff_type_size(tensor.type));
  for (int axis = 0; axis < tensor.rank; ++axis) bytes *= static_cast<size_t>(tensor.dims[axis]);
  if (bytes > 0 && tensor.data != output.memory.data) {
    std::memmove(output.memory.data, tensor.data, bytes);
  }
  tensor.data = output.memory.data;
}

JNIEXPORT void Java_skiff_Native_bindState(JNIEnv* env, jclass native, jlong handle, jint output,
                                           jint input) {
  if (Succeeds(env, native, skiff_predictor_bind_state(PredictorOf(handle), output, input))) {
    SessionOf(handle).outputs[output].is_state = true;
  }
}

JNIEXPORT void Java_skiff_Native_resetState(JNIEnv*, jclass, jlong handle) {
  skiff_predictor_reset_state(PredictorOf(handle));
}

JNIEXPORT void Java_skiff_Native_releaseMemory(JNIEnv* env, jclass native, jlong handle) {
  for (Output& output : SessionOf(handle).outputs) output.Forget();
  Succeeds(env, native, skiff_predictor_release_memory(PredictorOf(handle)));
}

JNIEXPORT void Java_skiff_Native_cancel(JNIEnv*, jclass, jlong handle) {
  skiff_predictor_cancel(PredictorOf(handle));
}

JNIEXPORT void Java_skiff_Native_suspend(JNIEnv*, jclass, jlong handle) {
  skiff_predictor_suspend(PredictorOf(handle));
}

JNIEXPORT void Java_skiff_Native_resume(JNIEnv*, jclass, jlong handle) {
  skiff_predictor_resume(PredictorOf(handle));
}

JNIEXPORT jbyteArray Java_skiff_Native_takeMessage(JNIEnv* env, jclass, jlong handle) {
  std::deque<std::string>& messages = SessionOf(handle).messages;
  if (messages.empty()) return nullptr;
  jbyteArray message = NewText(env, messages.front());
  messages.pop_front();
  return message;
}

JNIEXPORT jbyteArray Java_skiff_Native_step(JNIEnv* env, jclass, jlong handle, jint index,
                                            jlongArray description) {
  const skiff_step* step = skiff_predictor_step(PredictorOf(handle), index);
  if (step == nullptr) return nullptr;
  Describe(env, description, step->result,
           {step->nodes, step->multiply_adds, std::bit_cast<jlong>(step->seconds)});
  return Guard(env, [&] {
    return NewText(env, std::string(step->name) + '\0' + step->kernel + '\0' + step->target + '\0' +
                            (step->detour ? step->detour : ""));
  });
}

JNIEXPORT jbyteArray Java_skiff_Native_device(JNIEnv* env, jclass, jlong handle) {
  return NewText(env, skiff_predictor_device(PredictorOf(handle)));
}

JNIEXPORT jint Java_skiff_Native_threads(JNIEnv*, jclass, jlong handle) {
  return skiff_predictor_threads(PredictorOf(handle));
}

JNIEXPORT jlong Java_skiff_Native_arenaBytes(JNIEnv*, jclass, jlong handle) {
  return skiff_predictor_arena_bytes(PredictorOf(handle));
}

}  // extern "C"
