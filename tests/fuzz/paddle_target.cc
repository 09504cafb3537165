// An input is a program in either form, then kDivider, then its weights.
#include "fuzz/import.h"
#include "fuzz/mutations.h"
#include "fuzz/target.h"

namespace skiff::fuzz {
namespace {

constexpr std::string_view kDivider = "\n--weights--\n";  // As in seeds.py.

}  // namespace

bool Feed(std::string_view input) {
  const std::string_view program = input.substr(0, input.find(kDivider));
  PutFile("model.pdiparams",
          input.substr(std::min(program.size() + kDivider.size(), input.size())));
  return Convert(lite::paddle::ImportProgram, program, "model.pdmodel");
}

bool Reshape(std::string& input, Dice& dice) {
  std::string program = input.substr(0, input.find(kDivider));
  const size_t size = program.size();
  if (!(program.starts_with('{') ? MutateJson : MutateProtobuf)(program, dice)) return false;
  input.replace(0, size, program);
  return true;
}

}  // namespace skiff::fuzz
