// The C API's errors, types and models.
#include "skiff/abi.h"

#include "handles.h"
#include "lite/core/float_mode.h"
#include "lite/core/model_file.h"
#include "lite/core/port_notes.h"

using namespace skiff::lite;  // NOLINT(google-build-using-namespace)

namespace {

static_assert(SKIFF_MAX_RANK == kMaxRank && SKIFF_FLOAT16 == static_cast<int>(DataType::kLast));

// These need no memory to report.
const skiff_error kNoMemory{"out of memory; use smaller inputs, or free some and try again"};
const skiff_error kNoResource{"the system refused a thread or other resource; try fewer threads"};

skiff_error* Load(skiff_model** model, FunctionRef<Result<Graph>()> read) {
  const KernelFloatMode float_mode(false);  // Compact weights are decoded.
  return Catch([&]() -> Status {
    Graph graph = SKIFF_TRY(read());
    *model = new skiff_model{std::make_shared<Graph>(std::move(graph))};
    return {};
  });
}

}  // namespace

namespace skiff::lite {

skiff_error* Catch(FunctionRef<Status()> body) {
  try {
    Status status;
    try {
      status = body();
    } catch (Status& thrown) {
      status = std::move(thrown);
    }
    return status.ok() ? nullptr : new skiff_error{status.message().c_str(), std::move(status)};
  } catch (const std::system_error&) {
    return const_cast<skiff_error*>(&kNoResource);
  } catch (const std::exception&) {
    return skiff_error_no_memory();
  }
}

Status CallApp(FunctionRef<Status()> call) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& exception) {
    return Error(exception.what());
  }
}

skiff_tensor Export(const Tensor& tensor, const void* data) {
  skiff_tensor exported{data, static_cast<int32_t>(tensor.type), tensor.rank(), {}};
  std::ranges::copy(tensor.shape, exported.dims);
  return exported;
}

Tensor Import(const skiff_tensor& tensor) {
  return {.type = ImportType(tensor.type),
          .shape = {tensor.dims, tensor.dims + tensor.rank},
          .data = const_cast<void*>(tensor.data)};
}

int FindInput(const Graph& graph, std::string_view name) {
  for (int i = 0; i < std::ssize(graph.inputs); ++i) {
    if (graph.values[graph.inputs[i]].name == name) return i;
  }
  return -1;
}

}  // namespace skiff::lite

const char* skiff_version() { return SKIFF_VERSION; }

int32_t skiff_error_cancelled(const skiff_error* error) { return error && error->cancelled; }

const char* skiff_error_message(const skiff_error* error) {
  return error != nullptr ? error->message : "";
}

skiff_error* skiff_error_no_memory() { return const_cast<skiff_error*>(&kNoMemory); }

void skiff_error_free(skiff_error* error) {
  if (error != &kNoMemory && error != &kNoResource) delete error;
}

const char* skiff_type_name(int32_t type) { return NameOf(ImportType(type)); }
int64_t skiff_type_size(int32_t type) { return SizeOf(ImportType(type)); }

skiff_error* skiff_model_load(const char* path, skiff_model** model) {
  return Load(model, [&] { return LoadModel(path); });
}

skiff_error* skiff_model_load_file_copy(const char* path, skiff_model** model) {
  return Load(model, [&] { return LoadModel(path, CopyFile); });
}

skiff_error* skiff_model_load_descriptor(int descriptor, int64_t offset, int64_t bytes,
                                         skiff_model** model) {
  return Load(model, [&]() -> Result<Graph> {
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

skiff_quantization skiff_model_input_quantization(const skiff_model* model, size_t index) {
  if (model == nullptr || index >= model->graph->inputs.size()) return {};
  const PortNote& note = NoteOf(*model->graph, index);
  return {note.scale, note.zero_point};
}

skiff_quantization skiff_model_output_quantization(const skiff_model* model, size_t index) {
  if (model == nullptr || index >= model->graph->outputs.size()) return {};
  const PortNote& note = NoteOf(*model->graph, model->graph->inputs.size() + index);
  return {note.scale, note.zero_point};
}

size_t skiff_model_required_inputs(const skiff_model* model) {
  return model != nullptr ? model->graph->inputs.size() - model->graph->optional_inputs : 0;
}

const char* skiff_model_output(const skiff_model* model, size_t index, skiff_tensor* tensor) {
  if (model == nullptr || index >= model->graph->outputs.size()) return nullptr;
  *tensor = Export(model->graph->values[model->graph->outputs[index]], nullptr);
  return model->graph->output_names[index].c_str();
}

int32_t skiff_model_find_input(const skiff_model* model, const char* name) {
  return model != nullptr && name != nullptr ? FindInput(*model->graph, name) : -1;
}

int32_t skiff_model_find_output(const skiff_model* model, const char* name) {
  for (int i = 0; model && name && i < std::ssize(model->graph->outputs); ++i) {
    if (model->graph->output_names[i] == name) return i;
  }
  return -1;
}
