#include "paddle_lite_flags.h"

#include "command_line.h"

DEFINE_string(model_dir, "", "a Paddle model's folder");
DEFINE_string(model_file, "", "a Paddle model's program");
DEFINE_string(param_file, "", "a Paddle model's weights");
DEFINE_string(optimize_out, "", "the file to write, without .skiff");
DEFINE_string(optimize_out_type, "", "ignored");
DEFINE_string(valid_targets, "", "ignored");

namespace skiff::tools {

// As in Paddle-Lite, the two files win over the folder.
std::string ModelFromPaddleLiteFlags() {
  if (FLAGS_model_file.empty() != FLAGS_param_file.empty()) {
    Fail("--model_file and --param_file go together; give both, or the model's path alone");
  }
  return FLAGS_model_file.empty() ? FLAGS_model_dir : FLAGS_model_file;
}

std::string WeightsFromPaddleLiteFlags() { return FLAGS_param_file; }

std::string OutputFromPaddleLiteFlags() {
  const bool whole = FLAGS_optimize_out.empty() || FLAGS_optimize_out.ends_with(".skiff");
  return FLAGS_optimize_out + (whole ? "" : ".skiff");
}

void NoteValidTargets() {
  if (FLAGS_valid_targets.empty()) return;
  fmt::print("{:<15}all, whatever --valid_targets says; the app chooses when it opens the file\n",
             "targets");
}

}  // namespace skiff::tools
