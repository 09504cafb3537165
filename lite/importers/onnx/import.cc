#include "lite/importers/formats.h"
#include "lite/importers/onnx/frame.h"
#include "lite/importers/onnx/halves.h"
#include "lite/importers/onnx/tensors.h"

namespace skiff::lite::onnx {
namespace {

Expr AddInput(Conversion& conversion, const ValueInfoProto& input) {
  try {
    return conversion.AddInput(input.name(), StoredType(input.type().tensor_type().elem_type()),
                               DeclaredShape(input));
  } catch (const UnsupportedNode& failure) {
    Unsupported("input '", input.name(), "': ", failure.what());
  }
}

// The graph has computed any 16-bit float in float32.
Expr AsDeclared(const Item& result, const ValueInfoProto& output, bool half) {
  try {
    const int code = output.type().tensor_type().elem_type();
    const Expr& x = result.tensor();
    if (code != 0) half = StoredType(code) == DataType::kFloat16;
    return half ? Cast(x, DataType::kFloat16) : x;
  } catch (const UnsupportedNode& failure) {
    Unsupported("output '", output.name(), "': ", failure.what());
  }
}

}  // namespace

Imported ImportModel(const std::filesystem::path& path, std::string_view bytes,
                     const ImportOptions& options) {
  ModelProto proto;
  Require(proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) && proto.has_graph() &&
              !proto.opset_import().empty(),
          "the file is cut off, damaged or not an ONNX model; download or export it again");
  const GraphProto& graph = proto.graph();
  Model model{proto, path, Conversion(options)};
  Frame frame(model, proto.opset_import());
  model.conversion.ExpectNodes(frame.CountNodes(graph.node()));
  frame.AddInitializers(graph);
  for (const ValueInfoProto& input : graph.input()) {
    if (!frame.scope.Has(input.name())) {
      frame.scope.Set(input.name(), AddInput(model.conversion, input));
    }
  }
  model.conversion.CheckInputNames();
  Builder& builder = model.conversion.builder;
  Imported imported = std::move(model.conversion).Finish(graph.node_size(), [&] {
    const Items results = frame.Run({graph.node(), NamesOf(graph.output())});
    const std::set<std::string> halves = FindHalves(graph, frame.scope);
    for (int i = 0; i < graph.output_size(); ++i) {
      const std::string& name = graph.output(i).name();
      builder.SetName(name);
      builder.AddOutput(name, AsDeclared(results[i], graph.output(i), halves.contains(name)).id());
    }
  });
  imported.whole_ranges = imported.dynamic;
  return imported;
}

}  // namespace skiff::lite::onnx
