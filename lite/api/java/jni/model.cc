// The native side of Model, ThreadPool and Tensor.
#include <bit>

#include "bridge.h"
#include "skiff/picture.h"

using namespace skiff::jni;  // NOLINT(google-build-using-namespace)

extern "C" {

JNIEXPORT jbyteArray Java_skiff_Native_version(JNIEnv* env, jclass) {
  return NewText(env, skiff_version());
}

JNIEXPORT jlong Java_skiff_Native_addressOf(JNIEnv* env, jclass, jobject buffer) {
  return Handle(env->GetDirectBufferAddress(buffer));
}

JNIEXPORT jlong Java_skiff_Native_loadPath(JNIEnv* env, jclass native, jbyteArray path,
                                           jboolean copy) {
  const auto load = copy ? skiff_model_load_file_copy : skiff_model_load;
  return Guard(env,
               [&] { return Create<skiff_model>(env, native, load, ReadText(env, path).c_str()); });
}

JNIEXPORT jlong Java_skiff_Native_loadDescriptor(JNIEnv* env, jclass native, jint descriptor,
                                                 jlong offset, jlong bytes) {
  return Create<skiff_model>(env, native, skiff_model_load_descriptor, descriptor, offset, bytes);
}

JNIEXPORT jlong Java_skiff_Native_loadBuffer(JNIEnv* env, jclass native, jobject buffer,
                                             jboolean in_place) {
  const Memory file = MemoryOf(env, buffer);
  const auto load = in_place ? skiff_model_load_in_place : skiff_model_load_copy;
  return Create<skiff_model>(env, native, load, file.data, file.bytes);
}

JNIEXPORT void Java_skiff_Native_freeModel(JNIEnv*, jclass, jlong model) {
  skiff_model_free(Pointer<skiff_model>(model));
}

JNIEXPORT jbyteArray Java_skiff_Native_port(JNIEnv* env, jclass, jlong handle, jboolean input,
                                            jint index, jlongArray description) {
  const auto* model = Pointer<skiff_model>(handle);
  skiff_tensor tensor;
  const char* name = (input ? skiff_model_input : skiff_model_output)(model, index, &tensor);
  if (name == nullptr) return nullptr;
  const skiff_quantization quantization =
      (input ? skiff_model_input_quantization : skiff_model_output_quantization)(model, index);
  Describe(env, description, tensor,
           {std::bit_cast<jint>(quantization.scale), quantization.zero_point,
            input && skiff_model_recipe(model, index) != nullptr});
  return NewText(env, name);
}

JNIEXPORT jint Java_skiff_Native_requiredInputs(JNIEnv*, jclass, jlong model) {
  return static_cast<jint>(skiff_model_required_inputs(Pointer<skiff_model>(model)));
}

JNIEXPORT jlong Java_skiff_Native_createPool(JNIEnv* env, jclass native, jint threads,
                                             jbyteArray cores) {
  return Guard(env, [&] {
    return Create<skiff_pool>(env, native, skiff_pool_create, threads,
                              ReadText(env, cores).c_str());
  });
}

JNIEXPORT void Java_skiff_Native_freePool(JNIEnv*, jclass, jlong pool) {
  skiff_pool_free(Pointer<skiff_pool>(pool));
}

}  // extern "C"
