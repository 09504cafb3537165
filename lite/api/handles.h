// What the C API's opaque types hold, and what its functions share.
#pragma once

#include "lite/core/executor.h"
#include "skiff/abi.h"

struct skiff_error {
  const char* message;
  skiff::lite::Status status = {};
  bool cancelled = false;
};

struct skiff_model {
  std::shared_ptr<const skiff::lite::Graph> graph;
};

struct skiff_pool {
  std::shared_ptr<skiff::lite::ThreadPool> pool;
};

namespace skiff::lite {

// Turns a Status, given or thrown, or an exception from the standard library, into an error.
skiff_error* Catch(FunctionRef<Status()> body);

// Calls a function of the app's. What that throws, other than for memory, becomes a Status.
Status CallApp(FunctionRef<Status()> call);

skiff_tensor Export(const Tensor& tensor, const void* data);
inline DataType ImportType(int32_t type) {
  return static_cast<DataType>(std::min<uint32_t>(type, UINT8_MAX));
}
// Its rank must have been checked.
Tensor Import(const skiff_tensor& tensor);

// Its index, or -1.
int FindInput(const Graph& graph, std::string_view name);

}  // namespace skiff::lite
