// The OpenCL library, opened at run time so that the same binary starts without one.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "lite/core/status.h"

namespace skiff::lite::opencl {

// clang-format off
#define SKIFF_OPENCL_FUNCTIONS(F)                                                                  \
  F(BuildProgram) F(CreateBuffer) F(CreateCommandQueue) F(CreateContext) F(CreateImage)            \
  F(CreateKernel) F(CreateProgramWithBinary) F(CreateProgramWithSource)                            \
  F(EnqueueNDRangeKernel) F(EnqueueReadBuffer) F(EnqueueWriteBuffer) F(Finish) F(Flush)            \
  F(GetDeviceIDs) F(GetDeviceInfo) F(GetEventProfilingInfo) F(GetPlatformIDs)                      \
  F(GetProgramBuildInfo) F(GetProgramInfo) F(ReleaseCommandQueue) F(ReleaseContext)                \
  F(ReleaseEvent) F(ReleaseKernel) F(ReleaseMemObject) F(ReleaseProgram) F(SetKernelArg)
// clang-format on

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares that name.
#define SKIFF_DECLARE(name) decltype(&cl##name) name = nullptr;
  SKIFF_OPENCL_FUNCTIONS(SKIFF_DECLARE)
#undef SKIFF_DECLARE

  // The first library that has a platform. It stays loaded: drivers do not survive unloading.
  static Result<Driver> Open();
};

// Names the cause and remedy of a failure of `doing`.
Status Check(cl_int code, const char* doing);

// Owns an OpenCL object.
template <typename Object>
using Handle = std::unique_ptr<std::remove_pointer_t<Object>, cl_int(CL_API_CALL*)(Object)>;

// Calls `create` with `arguments` and a place for its error code.
template <typename Object, typename... Arguments>
Result<Handle<Object>> Make(const char* doing, cl_int(CL_API_CALL* release)(Object), auto create,
                            Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  Handle<Object> made(create(arguments..., &code), release);
  SKIFF_TRY(Check(code, doing));
  return made;
}

// The text that `get` gives for `arguments`, or none.
std::string TextOf(auto get, auto... arguments) {
  size_t size = 0;
  if (get(arguments..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  get(arguments..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

}  // namespace skiff::lite::opencl
