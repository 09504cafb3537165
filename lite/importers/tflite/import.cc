#include "lite/core/port_notes.h"
#include "lite/importers/formats.h"
#include "lite/importers/tflite/frame.h"

namespace skiff::lite::tflite {
namespace {

using Ports = flatbuffers::Vector<flatbuffers::Offset<stored::Port>>;

// With no name, the first subgraph's, if it has one.
const stored::Signature* FindSignature(const stored::Model& model, const std::string& wanted) {
  std::string names;
  for (int64_t i = 0; i < SizeOf(model.signatures()); ++i) {
    const stored::Signature& signature = At(model.signatures(), i);
    const std::string name = TextOf(signature.name());
    if (wanted.empty() ? signature.subgraph() == 0 : name == wanted) return &signature;
    names += Cat(names.empty() ? "'" : ", '", name, "'");
  }
  Require(wanted.empty(), "the model has no signature '", wanted, "'; ",
          names.empty() ? "leave out --signature" : "give --signature one of " + names);
  return nullptr;
}

// The signature's name for each of these tensors, or else its own.
std::vector<std::string> PortNames(const Frame& frame, const std::vector<int>& tensors,
                                   const Ports* ports) {
  std::multimap<int64_t, std::string> given;
  for (int64_t i = 0; i < SizeOf(ports); ++i) {
    given.emplace(At(ports, i).tensor(), TextOf(At(ports, i).name()));
  }
  std::vector<std::string> names;
  for (int tensor : tensors) {
    std::string name = TextOf(frame.Declared(tensor).name());
    if (given.contains(tensor)) name = given.extract(given.lower_bound(tensor)).mapped();
    names.push_back(name.empty() ? Cat("tensor", tensor) : name);
  }
  return names;
}

// A port with a scale for each channel gets none.
void NoteQuantization(Graph& graph, size_t port, const stored::Tensor& tensor) {
  if (!IsQuantized(tensor)) return;
  const std::vector<float> scales = ListOf(tensor.quantization()->scales());
  const std::vector<int64_t> zeros = ListOf(tensor.quantization()->zero_points());
  if (scales.size() != 1 || !(scales[0] > 0 && scales[0] <= 0x1p120f)) return;
  SetNote(graph, port, {scales[0], zeros.empty() ? 0 : static_cast<int32_t>(zeros[0])});
}

Imported Lower(std::string_view bytes, const ImportOptions& options,
               std::set<std::string>& streamed) {
  Model model{File(bytes), Conversion(options), streamed};
  const stored::Signature* signature = FindSignature(model.file.model(), options.signature);
  Frame frame(model, signature ? signature->subgraph() : 0, false);
  const std::vector<int> inputs = ListOf(frame.graph.inputs());
  const std::vector<int> outputs = ListOf(frame.graph.outputs());
  const auto input_names = PortNames(frame, inputs, signature ? signature->inputs() : nullptr);
  const auto output_names = PortNames(frame, outputs, signature ? signature->outputs() : nullptr);

  Exprs arguments;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const stored::Tensor& tensor = frame.Declared(inputs[i]);
    std::optional<Shape> shape = OpenShape(tensor);
    // An unknown rank is stored as a scalar is.
    if (shape->empty() && !tensor.has_rank() && options.input_shapes.contains(input_names[i])) {
      shape.reset();
    }
    const Expr input = model.conversion.AddInput(input_names[i], PortType(tensor), shape);
    arguments.push_back(FromStored(input, tensor));
  }
  model.conversion.CheckInputNames();
  Builder& builder = model.conversion.builder;
  Imported imported =
      std::move(model.conversion).Finish(static_cast<int>(SizeOf(frame.graph.operators())), [&] {
        const Exprs results = frame.Run(arguments);
        if (model.effect_lost) throw Skipped("");
        for (size_t i = 0; i < outputs.size(); ++i) {
          builder.SetName(output_names[i]);
          const Expr output = ToStored(results[i], frame.Declared(outputs[i]));
          builder.AddOutput(output_names[i],
                            (i == 0 ? model.variables.KeptWith(output) : output).id());
        }
      });
  size_t port = 0;
  for (const auto& tensors : {inputs, outputs}) {
    for (int tensor : tensors) NoteQuantization(imported.graph, port++, frame.Declared(tensor));
  }
  return imported;
}

}  // namespace

Imported ImportModel(const std::filesystem::path&, std::string_view bytes,
                     const ImportOptions& options) {
  // Which resources must last between runs is known only after a first reading.
  std::set<std::string> streamed;
  Imported imported = Lower(bytes, options, streamed);
  if (!streamed.empty()) imported = Lower(bytes, options, streamed);
  return imported;
}

}  // namespace skiff::lite::tflite
