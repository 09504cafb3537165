#include "lite/core/model_file.h"
#include "lite/kernels/registry.h"
#include "lite/optimizer/compare.h"
#include "run_flags.h"
#include "top_classes.h"

DEFINE_string(out_dir, "", "the folder for 0.npy, 1.npy, ... in output order; made if need be");
DEFINE_string(labels, "", "a file with a label on each line, to print the five likeliest classes");
DEFINE_bool(compare, false,
            "name the first node that differs from the host kernels or is not finite");

namespace skiff::tools {
namespace {

void Compare(const std::string& file, const std::vector<Array>& inputs) {
  std::vector<lite::Tensor> tensors;
  tensors.reserve(inputs.size());
  for (const Array& input : inputs) {
    tensors.push_back({.type = static_cast<lite::DataType>(input.type),
                       .shape = {input.shape.begin(), input.shape.end()},
                       .data = const_cast<char*>(input.bytes.data())});
  }
  const Options options = OptionsFromFlags();
  lite::Backends backends = Take(lite::OpenBackends(
      options.targets, options.max_isa, {.device = options.device, .cache_dir = options.cache_dir},
      options.fpga_simulator));
  backends.fp16 = options.fp16;
  const lite::Comparison found =
      Take(lite::CompareWithHost(std::make_shared<lite::Graph>(Take(lite::LoadModel(file))),
                                 backends, options.threads, tensors));
  std::string report = fmt::format("compared {} kernel calls with the host's", found.kernel_calls);
  for (const auto& [what, where] :
       {std::pair("difference", found.differs), std::pair("infinity", found.infinite),
        std::pair("NaN", found.nan)}) {
    report += fmt::format("\n  first {}: {}", what, where.empty() ? "none" : where);
  }
  if (!found.differs.empty()) {
    Fail("{}\nRun with --targets=host, and please report this fault in Skiff", report);
  }
  if (!found.outputs_finite) Fail("{}\nAn output is not finite; check the inputs' values", report);
  fmt::print("{}", PrintableLines(report));
}

void WriteOutputs(const Model& model, const Predictor& predictor) {
  std::error_code error;
  std::filesystem::create_directories(FLAGS_out_dir, error);
  if (error) {
    Fail("cannot make folder {} ({}); choose another --out_dir", FLAGS_out_dir, error.message());
  }
  const std::vector<Port> outputs = model.outputs();
  OutputFiles files;
  std::string listing;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto path = std::filesystem::path(FLAGS_out_dir) / fmt::format("{}.npy", i);
    const Tensor output = predictor.output(i);
    AddNpy(files, path, output);
    listing += fmt::format("{}  {}  {} {}\n", path.string(), Printable(outputs[i].name),
                           NameOf(output.type()), ShapeText(output.shape()));
  }
  files.Commit();
  fmt::print("{}", listing);
}

void Run(const std::string& file) {
  if (FLAGS_out_dir.empty() && FLAGS_labels.empty()) {
    Fail("give --out_dir=DIR, the folder for the outputs, or --labels=FILE");
  }
  const auto labels = FLAGS_labels.empty() ? std::vector<std::string>() : ReadLabels(FLAGS_labels);
  Model model;
  Check(model.Load(file));
  Predictor predictor;
  Check(predictor.Open(model, OptionsFromFlags()));
  std::vector<NamedArray> files = ReadInputs();
  const std::vector<Array> inputs = InModelOrder(files, model);
  Check(predictor.Run(ViewsOf(inputs)));
  PrintFpgaNotes(predictor);
  if (!FLAGS_out_dir.empty()) WriteOutputs(model, predictor);
  if (FLAGS_compare) Compare(file, inputs);
  if (!labels.empty()) PrintTopClasses(labels, model, predictor);
}

}  // namespace
}  // namespace skiff::tools

int main(int argc, char** argv) {
  return skiff::tools::Main(
      {"skiff_run",
       "Runs a .skiff file on arrays or photos, and saves its outputs or names the classes.",
       "FILE",
       {"inputs", "out_dir", "labels", "targets", "threads", "cores", "max_isa", "fp16", "device",
        "cache_dir", "tune", "fpga_build", "onnxruntime", "onnxruntime_options",
        "onnxruntime_library", "onnxruntime_skip", "compare"},
       "model.skiff --inputs=x.npy --out_dir=out --threads=2",
       skiff::tools::Run},
      argc, argv);
}
