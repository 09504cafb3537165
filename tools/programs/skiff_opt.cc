#include "command_line.h"
#include "error_table.h"
#include "lite/core/model_file.h"
#include "lite/importers/import.h"
#include "lite/kernels/registry.h"
#include "lite/optimizer/check.h"
#include "lite/optimizer/compact.h"
#include "lite/optimizer/graphviz.h"
#include "lite/optimizer/passes.h"
#include "lite/optimizer/quantizer/errors.h"
#include "lite/optimizer/round_weights.h"
#include "output_files.h"
#include "paddle_lite_flags.h"
#include "picture_flags.h"
#include "progress_bar.h"
#include "sample_folder.h"

DEFINE_string(out, "", "the .skiff file to write");
DEFINE_string(input_shape, "",
              "replace inputs' shapes, as x:1x3x224x224,y:1x4; -1 leaves a size open");
DEFINE_string(precision, "fp32", "of the weights: fp32, fp16 or int8");
DEFINE_string(calibration, "",
              "a folder of .npy sample inputs or photos, to make activations int8 too");
DEFINE_double(max_error, skiff::lite::kDefaultMaxError,
              "with --calibration, the outputs' relative error beyond which layers stay in float");
DEFINE_string(signature, "", "which of a TFLite model's signatures to convert");
DEFINE_string(custom_ops, "",
              "operators that the app supplies, each as NAME, or as NAME:1x-1x4 with its shape");
DEFINE_bool(check, true, "compare the optimized model with the original on random inputs");
DEFINE_string(graphviz, "", "also draw the optimized graph in this .dot file");
DEFINE_bool(list_ops, false, "print the operators that can be converted, and do nothing else");

namespace skiff::tools {
namespace {

std::string Text(const lite::Shape& shape) { return ShapeText({shape.begin(), shape.end()}); }

// As "3.41 M".
std::string WithPrefix(int64_t count) {
  auto value = static_cast<double>(count);
  for (const char* prefix : {"", "k", "M", "G"}) {
    if (value < 999.5) return fmt::format("{:.3g} {}", value, prefix);
    value /= 1000;
  }
  return fmt::format("{:.3g} T", value);
}

void PrintSummary(const lite::Graph& graph, int source_nodes, const lite::Trial& trial,
                  int64_t file_bytes) {
  const auto line = [](const char* label, const std::string& text) {
    fmt::print("{:<15}{}\n", label, Printable(text));
  };
  size_t ports = 0;
  const auto port = [&](const char* label, const std::string& name, lite::ValueId id) {
    const lite::PortNote& note = lite::NoteOf(graph, ports++);
    line(label,
         fmt::format(
             "{}  {} {}{}", name, lite::NameOf(graph.values[id].type), Text(graph.values[id].shape),
             note.scale != 0 ? fmt::format(", scale {}, zero point {}", note.scale, note.zero_point)
                             : ""));
    if (note.picture) line("picture", RecipeText(*note.picture));
  };
  std::string sizes;  // Of the inputs that were open.
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const lite::Value& input = graph.values[graph.inputs[i]];
    port(i + graph.optional_inputs < graph.inputs.size() ? "input" : "optional input", input.name,
         graph.inputs[i]);
    if (i >= trial.input_shapes.size() || input.shape == trial.input_shapes[i]) continue;
    sizes += fmt::format("{}{}:{}", sizes.empty() ? " at " : ",", input.name,
                         Text(trial.input_shapes[i]));
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    port("output", graph.output_names[i], graph.outputs[i]);
  }
  line("nodes", fmt::format("{} before, {} after", source_nodes, graph.nodes.size()));
  const bool ran = trial.skipped.empty();
  line("multiply-adds", ran ? WithPrefix(trial.multiply_adds) + sizes : "unknown");
  line("arena", ran ? WithPrefix(trial.arena_bytes) + "B" + sizes : "unknown");
  line("self-check", !ran           ? "could not run on made-up inputs: " + trial.skipped
                     : !FLAGS_check ? "off"
                     : trial.caveat.empty()
                         ? fmt::format("passed, with a relative error of {:.1e}", trial.error)
                         : trial.caveat);
  line("file", fmt::format("{}, {}B", FLAGS_out, WithPrefix(file_bytes)));
}

// As Markdown, which is docs/operators.md.
bool ListOperators() {
  if (!FLAGS_list_ops) return false;
  fmt::print(
      "# Operators\n\nThis is what `skiff_opt --list_ops` prints. [models.md](models.md) has the "
      "limits.\n");
  for (const auto& [format, names] : lite::SupportedOperators()) {
    fmt::print("\n## {} ({})\n\n", format, names.size());
    for (size_t width = 0; const std::string& name : names) {
      if (width > 0 && width + name.size() > 116) {
        fmt::print("\n");
        width = 0;
      }
      fmt::print("{}`{}`", width > 0 ? " " : "", name);
      width += name.size() + 3;
    }
    fmt::print("\n");
  }
  return true;
}

lite::Precision PrecisionFromFlag() {
  if (FLAGS_precision == "fp16") return lite::Precision::kFloat16;
  if (FLAGS_precision == "int8") return lite::Precision::kInt8;
  if (FLAGS_precision != "fp32") {
    Fail("--precision={} is unknown; use fp32, fp16 or int8", FLAGS_precision);
  }
  return lite::Precision::kDeclared;
}

void PrintRounding(lite::Result<double> error) {
  fmt::print("{:<15}{}\n", "rounding",
             error.ok() ? fmt::format("moves the outputs by up to {:.2g}% on made-up inputs",
                                      std::move(error).value() * 100)
                        : Printable(error.message()));
}

bool CalibratesByFlags(lite::Precision precision) {
  if (!IsGiven("calibration")) {
    if (IsGiven("max_error")) {
      Fail("--max_error needs --calibration=DIR; give that, or leave it out");
    }
    return false;
  }
  if (precision != lite::Precision::kInt8) {
    Fail("--calibration is only for int8; add --precision=int8, or leave it out");
  }
  if (FLAGS_calibration.empty()) {
    Fail("--calibration is empty; give a folder of .npy files or photos");
  }
  if (!(FLAGS_max_error > 0)) Fail("--max_error must be above 0; 0.05 means 5%");
  return true;
}

lite::QuantizedGraph Calibrate(const std::string& model, const lite::Graph& graph,
                               lite::Samples samples, const lite::Backends& backends) {
  const ProgressBar bar;
  samples.progress = std::bind_front(&ProgressBar::Show, &bar);
  return Take(lite::QuantizeGraph(graph, samples, backends, FLAGS_max_error).In(model));
}

void Run(const std::string& model) {
  if (FLAGS_out.empty()) FLAGS_out = OutputFromPaddleLiteFlags();
  if (FLAGS_out.empty()) Fail("give --out=FILE, the .skiff file to write");
  const lite::Precision precision = PrecisionFromFlag();
  const bool calibrates = CalibratesByFlags(precision);
  for (const std::string& path : {FLAGS_out, FLAGS_graphviz}) {
    std::error_code absent;
    if (std::filesystem::equivalent(model, path, absent)) {
      Fail("{} is the model itself; write to another name", path);
    }
  }
  if (FLAGS_graphviz == FLAGS_out) Fail("--graphviz is the same as --out; choose another name");
  const lite::Backends backends = Take(lite::OpenBackends("cpu"));
  lite::ImportOptions options{.kernels = backends.kernels,
                              .signature = FLAGS_signature,
                              .paddle_weights = WeightsFromPaddleLiteFlags()};
  for (const auto& [name, shape] : ParseShapes(FLAGS_input_shape)) {
    options.input_shapes[name] = {shape.begin(), shape.end()};
  }
  for (const std::string& item : SplitAt(FLAGS_custom_ops, ',')) {
    const size_t colon = item.rfind(':');
    // Names from PyTorch have colons of their own.
    const bool shaped = colon != std::string::npos &&
                        item.find_first_not_of("0123456789x-", colon + 1) == std::string::npos;
    std::optional<lite::Shape>& shape = options.custom_ops[shaped ? item.substr(0, colon) : item];
    if (!shaped) continue;
    const std::vector<int64_t> sizes = ParseShapes(item, "custom_ops").begin()->second;
    shape = {sizes.begin(), sizes.end()};
  }

  lite::Imported imported = Take(lite::Import(model, options));
  AddRecipeFromFlags(imported.graph);
  const auto notes = imported.graph.notes;  // Passes drop them.
  if (imported.dynamic) {
    imported.graph = lite::MarkDynamic(std::move(imported.graph), imported.whole_ranges);
    imported.graph.notes = notes;
  }
  const bool rounds = precision != lite::Precision::kDeclared;
  lite::Samples samples;
  lite::QuantizedGraph quantized{imported.graph, {}};
  if (calibrates) {
    samples = OpenSampleFolder(FLAGS_calibration, imported.graph);
    quantized = Calibrate(model, imported.graph, samples, backends);
  } else if (rounds) {
    quantized.graph =
        Take(lite::RoundWeights(imported.graph, precision, backends.kernels).In(model));
  }
  const lite::Graph& source = quantized.graph;
  lite::Graph optimized = Take(lite::Optimize(source, backends.kernels).In(model));
  optimized.notes = notes;
  const lite::Bytes file =
      rounds || imported.dynamic || lite::IsQuantized(source)
          ? Take(lite::WriteCompactModel(optimized, backends.kernels).In(model))
          : lite::WriteModel(optimized);
  // What is checked is the file itself, read back.
  const lite::Graph saved = Take(lite::ReadModel(file).In(model));
  const lite::Trial trial =
      Take(lite::TryOut(FLAGS_check ? &source : nullptr, saved, backends).In(model));
  std::vector<double> errors;
  if (calibrates) {
    const lite::Samples few = samples.Few(lite::kMostJudgedSamples);
    errors = Take(Take(lite::Reference::Create(imported.graph, few, backends)).Errors(saved));
  }
  OutputFiles files;
  if (!FLAGS_graphviz.empty()) files.Add(FLAGS_graphviz, {lite::AsGraphviz(saved)});
  files.Add(FLAGS_out, {file.view});
  files.Commit();
  PrintSummary(saved, imported.source_nodes, trial, std::ssize(file.view));
  NoteValidTargets();
  if (calibrates) {
    PrintErrorTable(quantized, errors, samples.count());
  } else if (rounds && FLAGS_check && trial.skipped.empty()) {
    PrintRounding(lite::MeasureRounding(imported.graph, saved, trial.input_shapes, backends));
  }
}

}  // namespace
}  // namespace skiff::tools

int main(int argc, char** argv) {
  return skiff::tools::Main(
      {"skiff_opt",
       "Converts an ONNX, Paddle or TFLite model to a .skiff file.\n"
       "MODEL is a .onnx, .tflite, .pdmodel, Paddle .json or __model__ file, "
       "or a folder that holds one.\nThe flags of Paddle-Lite's opt work too.",
       "MODEL",
       {"out",         "input_shape", "signature",     "custom_ops",    "precision",
        "calibration", "max_error",   "check",         "picture",       "mean",
        "deviation",   "pixel_range", "fit",           "crop_fraction", "padding",
        "filter",      "layout",      "picture_input", "graphviz",      "list_ops"},
       "mobilenet.onnx --out=mobilenet.skiff",
       skiff::tools::Run,
       skiff::tools::ListOperators,
       skiff::tools::ModelFromPaddleLiteFlags},
      argc, argv);
}
