#include "command_line.h"

#include <algorithm>
#include <charconv>
#include <csignal>
#include <fstream>
#include <sstream>

DECLARE_bool(help);

namespace skiff::tools {
namespace {

void PrintHelp(const Program& program) {
  fmt::print("{}\n\nUsage: {} {} [flags]\n\n", program.summary, program.name, program.argument);
  size_t width = 0;
  for (const std::string_view name : program.flags) width = std::max(width, name.size());
  for (const char* name : program.flags) {
    gflags::CommandLineFlagInfo flag = gflags::GetCommandLineFlagInfoOrDie(name);
    // gflags spells 0.06 with seventeen digits.
    if (flag.type == "double") flag.default_value = fmt::to_string(std::stod(flag.default_value));
    const bool has_default =
        !flag.default_value.empty() && flag.default_value != "false" && flag.default_value != "0";
    fmt::print("  --{:<{}}  {}{}\n", name, width, flag.description,
               has_default ? " (default: " + flag.default_value + ")" : "");
  }
  fmt::print("\nExample:\n  {} {}\n", program.name, program.example);
}

}  // namespace

int Main(const Program& program, int argc, char** argv) {
  // A closed pipe or a file size limit should be an error, not a signal.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  try {
    gflags::ParseCommandLineNonHelpFlags(&argc, &argv, true);
    if (FLAGS_help) {
      PrintHelp(program);
    } else if (program.run_alone == nullptr || !program.run_alone()) {
      const std::string flagged = program.flagged_argument ? program.flagged_argument() : "";
      if (argc != (flagged.empty() ? 2 : 1)) {
        Fail("give exactly one {}; see {} --help", program.argument, program.name);
      }
      program.run(flagged.empty() ? argv[1] : flagged);
    }
    if (std::fflush(stdout) != 0 && errno != EPIPE) {  // A reader may stop early, as head does.
      Fail("cannot write to standard output ({})", std::generic_category().message(errno));
    }
    return 0;
  } catch (const std::bad_alloc&) {
    std::fprintf(stderr, "%s: out of memory; free some, or use smaller shapes\n", program.name);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s", program.name, PrintableLines(error.what()).c_str());
  }
  return 1;
}

bool IsGiven(const char* flag) { return !gflags::GetCommandLineFlagInfoOrDie(flag).is_default; }

std::vector<std::string> SplitAt(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::map<std::string, std::vector<int64_t>> ParseShapes(const std::string& flag, const char* name) {
  std::map<std::string, std::vector<int64_t>> shapes;
  for (const std::string& item : SplitAt(flag, ',')) {
    const size_t colon = item.rfind(':');  // Names such as "input:0" have their own.
    bool valid = colon != std::string::npos && !item.ends_with('x');
    for (const std::string& text : SplitAt(item.substr(colon + 1), 'x')) {
      int32_t dim = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), dim);
      valid = valid && error == std::errc() && *end == '\0' && dim >= -1;
      shapes[item.substr(0, colon)].push_back(dim);
    }
    if (!valid) {
      Fail("--{} has '{}'; write each as name:1x3x224x224, with commas between them", name, item);
    }
    shapes.try_emplace(item.substr(0, colon));
  }
  return shapes;
}

std::string ShapeText(const std::vector<int64_t>& shape) {
  std::string text;
  for (const int64_t dim : shape) {
    text += (text.empty() ? "" : "x") + (dim < 0 ? "?" : std::to_string(dim));
  }
  return shape.empty() ? "scalar" : text;
}

std::string Printable(std::string text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const auto at = [&](size_t place) { return static_cast<unsigned char>(text[place]); };
    if (std::iscntrl(at(i)) != 0) text[i] = '?';
    // In UTF-8, the controls from U+0080 to U+009F.
    if (at(i) == 0xC2 && at(i + 1) >= 0x80 && at(i + 1) <= 0x9F) text[i] = text[i + 1] = '?';
  }
  return text;
}

std::string PrintableLines(const std::string& text) {
  std::string lines;
  for (const std::string& line : SplitAt(text, '\n')) lines += Printable(line) + '\n';
  return lines;
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::ostringstream bytes;
  file.peek();  // Fails on a folder.
  if (!file) {
    Fail("{}: cannot read it ({}); check the path", path.string(),
         std::generic_category().message(errno));
  }
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

}  // namespace skiff::tools
