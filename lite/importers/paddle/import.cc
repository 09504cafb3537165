#include "lite/importers/formats.h"
#include "lite/importers/paddle/frame.h"
#include "lite/importers/paddle/weights.h"

namespace skiff::lite::paddle {
namespace {

// Runs `action`, and says in any refusal which input or output it was about.
void About(const char* kind, const std::string& name, FunctionRef<void()> action) {
  try {
    action();
  } catch (const UnsupportedNode& failure) {
    Unsupported(kind, " '", name, "': ", failure.what());
  }
}

}  // namespace

Imported ImportProgram(const std::filesystem::path& path, std::string_view bytes,
                       const ImportOptions& options) {
  const bool json = path.extension() == ".json" || bytes.starts_with('{');
  Program program = json ? ReadJson(bytes) : ReadProto(bytes);
  const int source_nodes = static_cast<int>(program.main.operations.size());
  const std::set<std::string> live = Prune(program);
  Conversion conversion(options);
  Builder& b = conversion.builder;
  Scope scope;
  AddWeights(program, path, options.paddle_weights, b, scope);
  for (const auto& [column, name] : program.inputs) {
    const Variable input = program.Declared(name);
    About("input", name,
          [&] { scope.Set(name, conversion.AddInput(name, StoredType(input.type), input.shape)); });
    scope.Set(OffsetsName(name), Expr(b, b.AddOptionalInput(name + ".offsets")));
  }
  conversion.CheckInputNames();
  Frame{program, live, conversion}.Run(program.main, scope);
  return std::move(conversion).Finish(source_nodes, [&] {
    for (const auto& [column, output] : program.outputs) {
      About("output", output.name, [&] {
        const bool half = StoredType(program.Declared(output.variable).type) == DataType::kFloat16;
        const Expr x = scope.Get(output.variable).tensor();
        b.SetName(output.name);
        b.AddOutput(output.name, (half ? Cast(x, DataType::kFloat16) : x).id());
      });
    }
  });
}

std::vector<std::string> OperatorNames() {
  std::set<std::string> names{"conditional_block", "if", "while"};
  for (const auto& [name, rule] : AllRules()) names.insert(name);
  return {names.begin(), names.end()};
}

}  // namespace skiff::lite::paddle
