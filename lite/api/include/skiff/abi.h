/* The functions that libskiff exports. They are plain C so that the library works with any C++
 * standard library. C++ apps include skiff/skiff.h, which wraps them and documents each. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum { SKIFF_MAX_RANK = 8 };
/* A tensor's `type`. */
enum {
  SKIFF_FLOAT32,
  SKIFF_FLOAT64,
  SKIFF_INT8,
  SKIFF_INT16,
  SKIFF_INT32,
  SKIFF_INT64,
  SKIFF_UINT8,
  SKIFF_UINT16,
  SKIFF_UINT32,
  SKIFF_UINT64,
  SKIFF_BOOL,
  SKIFF_FLOAT16
};

struct skiff_error; /* A null pointer to one means success. */
struct skiff_fpga_simulator;
struct skiff_model;
struct skiff_plugin;
struct skiff_pool;
struct skiff_predictor;

struct skiff_tensor {
  const void* data;
  int32_t type;
  int32_t rank;
  int64_t dims[SKIFF_MAX_RANK];
};

/* It grows only at its end. Fields past `size` count as 0. */
struct skiff_options {
  size_t size; /* sizeof(struct skiff_options) */
  const char* targets;
  const char* max_isa;
  int32_t threads;
  int32_t profile;
  int64_t fp16;
  const char* device;
  const char* cache_dir;
  int64_t tune;
  const char* cores;
  const struct skiff_fpga_simulator* fpga_simulator;
  const struct skiff_pool* pool; /* Instead of `threads` and `cores`. It may then be freed. */
  void (*log)(void* context, const char* message);
  void* log_context;
  const struct skiff_plugin* const* plugins; /* See skiff/plugin.h. */
  size_t plugin_count;
};

/* One call of a kernel in a run. */
struct skiff_step {
  const char* name;   /* Of its first node. */
  const char* kernel; /* The operators that it runs, and its method. */
  const char* target;
  int32_t nodes;              /* 0 for a conversion between memories, layouts or precisions. */
  struct skiff_tensor result; /* Without data. */
  int64_t multiply_adds;
  double seconds;     /* 0 unless profiling. */
  const char* detour; /* Why it is not on the device that was listed first, or null. */
  /* What the FPGA's core counted. Stalls are the cycles in which it computed nothing. */
  int64_t cycles, stalls, bytes_read, bytes_written;
};

const char* skiff_version(void);
const char* skiff_error_message(const struct skiff_error* error);
int32_t skiff_error_cancelled(const struct skiff_error* error);
/* What the library gives when it is out of memory, for wrappers that run out themselves. */
struct skiff_error* skiff_error_no_memory(void);
void skiff_error_free(struct skiff_error* error);
const char* skiff_type_name(int32_t type);
int64_t skiff_type_size(int32_t type);

struct skiff_error* skiff_model_load(const char* path, struct skiff_model** model);
struct skiff_error* skiff_model_load_file_copy(const char* path, struct skiff_model** model);
struct skiff_error* skiff_model_load_descriptor(int descriptor, int64_t offset, int64_t bytes,
                                                struct skiff_model** model);
struct skiff_error* skiff_model_load_copy(const void* data, size_t bytes,
                                          struct skiff_model** model);
struct skiff_error* skiff_model_load_in_place(const void* data, size_t bytes,
                                              struct skiff_model** model);
void skiff_model_free(struct skiff_model* model);
/* These give a name and fill in `tensor`, or give null past the last. */
const char* skiff_model_input(const struct skiff_model* model, size_t index,
                              struct skiff_tensor* tensor);
const char* skiff_model_output(const struct skiff_model* model, size_t index,
                               struct skiff_tensor* tensor);
/* The numbers of an integer port stand for (number - zero_point) * scale. */
struct skiff_quantization {
  float scale; /* 0 if the port is not quantized. */
  int32_t zero_point;
};
struct skiff_quantization skiff_model_input_quantization(const struct skiff_model* model,
                                                         size_t index);
struct skiff_quantization skiff_model_output_quantization(const struct skiff_model* model,
                                                          size_t index);
size_t skiff_model_required_inputs(const struct skiff_model* model);
/* These give an index, or -1. */
int32_t skiff_model_find_input(const struct skiff_model* model, const char* name);
int32_t skiff_model_find_output(const struct skiff_model* model, const char* name);

struct skiff_error* skiff_pool_create(int32_t threads, const char* cores, struct skiff_pool** pool);
void skiff_pool_free(struct skiff_pool* pool);

/* Fails if any of the comma-separated targets is absent. */
struct skiff_error* skiff_targets_check(const char* targets);

struct skiff_error* skiff_predictor_open(const struct skiff_model* model, const char* targets,
                                         const char* max_isa, int32_t threads, int32_t profile,
                                         struct skiff_predictor** predictor);
struct skiff_error* skiff_predictor_open_with(const struct skiff_model* model,
                                              const struct skiff_options* options,
                                              struct skiff_predictor** predictor);
void skiff_predictor_free(struct skiff_predictor* predictor);
/* An input of rank 0 without data counts as left out. */
struct skiff_error* skiff_predictor_run(struct skiff_predictor* predictor,
                                        const struct skiff_tensor* inputs, size_t count);
struct skiff_error* skiff_predictor_run_named(struct skiff_predictor* predictor,
                                              const char* const* names,
                                              const struct skiff_tensor* inputs, size_t count);
struct skiff_error* skiff_predictor_set_output(struct skiff_predictor* predictor, size_t index,
                                               void* data, size_t bytes);
/* In each run, `allocate` is asked once for each output that skiff_predictor_set_output has not
 * given a buffer. If it gives null, the predictor holds that output. */
void skiff_predictor_set_allocator(struct skiff_predictor* predictor,
                                   void* (*allocate)(void* context, size_t index, int64_t bytes),
                                   void* context);
struct skiff_error* skiff_predictor_bind_state(struct skiff_predictor* predictor, size_t output,
                                               size_t input);
void skiff_predictor_reset_state(struct skiff_predictor* predictor);
struct skiff_error* skiff_predictor_release_memory(struct skiff_predictor* predictor);
void skiff_predictor_cancel(struct skiff_predictor* predictor);
void skiff_predictor_suspend(struct skiff_predictor* predictor);
void skiff_predictor_resume(struct skiff_predictor* predictor);
struct skiff_tensor skiff_predictor_output(const struct skiff_predictor* predictor, size_t index);
/* The names of the OpenCL and FPGA devices in use, or an empty string. */
const char* skiff_predictor_device(const struct skiff_predictor* predictor);
int32_t skiff_predictor_threads(const struct skiff_predictor* predictor);
int64_t skiff_predictor_fpga_multipliers(const struct skiff_predictor* predictor);
int64_t skiff_predictor_launches(const struct skiff_predictor* predictor);
int64_t skiff_predictor_arena_bytes(const struct skiff_predictor* predictor);
int64_t skiff_predictor_live_bytes(const struct skiff_predictor* predictor);
/* Null past the last. Valid until the next call with this predictor. */
const struct skiff_step* skiff_predictor_step(struct skiff_predictor* predictor, size_t index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
