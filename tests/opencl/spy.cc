// It hands out its functions as a Pixel's library does, which tests that way of loading too.
#include "opencl/spy.h"

#include <dlfcn.h>

#include <cstring>
#include <mutex>
#include <tuple>

#include "lite/opencl/driver.h"

namespace skiff::lite {
namespace {

std::mutex mutex;
void* loader = nullptr;
int pending_copies = 0, live_objects = 0;
thread_local bool inside = false;

struct Inside {
  Inside() { inside = true; }
  ~Inside() { inside = false; }
};

cl_int Enter(std::string_view name) {
  const std::lock_guard lock(mutex);
  ++TheSpy().calls[std::string(name)];
  return TheSpy().fault ? TheSpy().fault(name) : CL_SUCCESS;
}

// Notes a call that succeeded.
template <typename... Arguments>
void Leave(std::string_view name, Arguments... arguments) {
  const std::lock_guard lock(mutex);
  live_objects +=
      name.starts_with("Create") - (name.starts_with("Release") && name != "ReleaseEvent");
  if (name == "Finish") pending_copies = 0;
  if constexpr (sizeof...(arguments) > 2) {
    const auto third = std::get<2>(std::tuple(arguments...));
    if constexpr (std::is_same_v<decltype(third), const cl_bool>) {
      if (name.ends_with("Buffer")) ++(third ? TheSpy().blocking_copies : pending_copies);
    } else if constexpr (std::is_same_v<decltype(third), const char** const>) {
      TheSpy().split_programs += std::strstr(*third, "#define SPLITS 1") != nullptr;
    }
  }
}

template <typename Function>
struct Forwarder;

// `Tag` gives each function a name and a real function of its own.
template <typename Result, typename... Arguments>
struct Forwarder<Result(Arguments...)> {
  template <typename Tag>
  static Result Call(Arguments... arguments) {
    const Inside until_it_returns;
    const std::string_view name = Tag()() + std::strlen("cl");
    static const auto real = reinterpret_cast<Result (*)(Arguments...)>(dlsym(loader, Tag()()));
    const cl_int fault = Enter(name);
    if constexpr (std::is_pointer_v<Result>) {
      *std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)) = fault;
      const Result made = fault == CL_SUCCESS ? real(arguments...) : nullptr;
      if (made != nullptr) Leave(name, arguments...);
      return made;
    } else {
      const cl_int code = fault == CL_SUCCESS ? real(arguments...) : fault;
      if (code == CL_SUCCESS) Leave(name, arguments...);
      return code;
    }
  }
};

cl_int GetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void* value,
                     size_t* needed) {
  const Spy& spy = TheSpy();
  const auto answer = [&](const void* bytes, size_t count) {
    if (needed != nullptr) *needed = count;
    if (value != nullptr) std::memcpy(value, bytes, std::min(size, count));
    return CL_SUCCESS;
  };
  if (what == CL_DRIVER_VERSION && !spy.driver_version.empty()) {
    return answer(spy.driver_version.c_str(), spy.driver_version.size() + 1);
  }
  if (what == CL_DEVICE_IMAGE_MAX_BUFFER_SIZE && spy.most_texels > 0) {
    return answer(&spy.most_texels, sizeof spy.most_texels);
  }
  const auto name = [] { return "clGetDeviceInfo"; };
  return Forwarder<decltype(clGetDeviceInfo)>::Call<decltype(name)>(device, what, size, value,
                                                                    needed);
}

}  // namespace

Spy& TheSpy() {
  static Spy spy;
  return spy;
}
int PendingCopies() { return pending_copies; }
int LiveObjects() { return live_objects; }
bool InsideDriver() { return inside; }

extern "C" [[gnu::visibility("default")]] void enableOpenCL() {
  for (const char* path :
       {SKIFF_MULTIARCH_LOADER, "/usr/lib64/libOpenCL.so.1", "/usr/lib/libOpenCL.so.1"}) {
    if (loader == nullptr) loader = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  }
}

extern "C" [[gnu::visibility("default")]] void* loadOpenCLPointer(const char* given) {
  const std::string_view wanted = given;
  if (loader == nullptr) return nullptr;
  if (wanted == "clGetDeviceInfo") return reinterpret_cast<void*>(GetDeviceInfo);
#define SKIFF_FORWARD(function)                                                              \
  if (const auto name = [] { return "cl" #function; }; wanted == name()) {                   \
    return reinterpret_cast<void*>(Forwarder<decltype(cl##function)>::Call<decltype(name)>); \
  }
  SKIFF_OPENCL_FUNCTIONS(SKIFF_FORWARD)
#undef SKIFF_FORWARD
  return nullptr;
}

}  // namespace skiff::lite
