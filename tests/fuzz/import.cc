#include "fuzz/import.h"

#include "fuzz/target.h"
#include "lite/core/model_file.h"
#include "lite/importers/port_quantization.h"
#include "lite/kernels/registry.h"
#include "lite/optimizer/passes.h"

namespace skiff::fuzz {

using namespace lite;  // NOLINT(google-build-using-namespace)

// It bypasses Import, whose mapping would hide a read past the file's end from the sanitizers.
bool Convert(Importer* importer, std::string_view model, const std::string& name) {
  Graph graph;
  try {
    graph = importer(TemporaryFolder() + "/" + name, model, {AllKernels()}).graph;
  } catch (const std::runtime_error&) {
    return false;
  }
  NoteQuantizedPorts(graph);
  Result<Graph> optimized = Optimize(graph, AllKernels());
  return optimized.ok() && ReadModel(WriteModel(std::move(optimized).value())).ok();
}

}  // namespace skiff::fuzz
