#include "run_flags.h"

DEFINE_string(out_dir, "", "the folder for 0.npy, 1.npy, ... in output order; made if need be");

namespace skiff::tools {
namespace {

void Run(const std::string& file) {
  if (FLAGS_out_dir.empty()) Fail("give --out_dir=DIR, the folder for the outputs");
  Model model;
  Check(model.Load(file));
  Predictor predictor;
  Check(predictor.Open(model, OptionsFromFlags()));
  const std::vector<Array> inputs = InModelOrder(ReadInputs(), model.inputs());
  Check(predictor.Run(ViewsOf(inputs)));

  std::error_code error;
  std::filesystem::create_directories(FLAGS_out_dir, error);
  if (error) {
    Fail("cannot make folder {} ({}); choose another --out_dir", FLAGS_out_dir, error.message());
  }
  const std::vector<Port> outputs = model.outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto path = std::filesystem::path(FLAGS_out_dir) / fmt::format("{}.npy", i);
    const Tensor output = predictor.output(i);
    WriteNpy(path, output);
    fmt::print("{}  {}  {} {}\n", path.string(), Printable(outputs[i].name), NameOf(output.type()),
               ShapeText(output.shape()));
  }
}

}  // namespace
}  // namespace skiff::tools

int main(int argc, char** argv) {
  return skiff::tools::Main({"skiff_run",
                             "Runs a .skiff file on .npy inputs and saves its outputs.",
                             "FILE",
                             {"inputs", "out_dir", "targets", "threads", "max_isa"},
                             "model.skiff --inputs=x.npy --out_dir=out --threads=2",
                             skiff::tools::Run},
                            argc, argv);
}
