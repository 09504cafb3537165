// What the three programs share: flags, help, failure and text.
#pragma once

#include <fmt/format.h>
#include <gflags/gflags.h>

#include <filesystem>
#include <initializer_list>
#include <map>
#include <stdexcept>
#include <vector>

namespace skiff::tools {

struct Program {
  const char* name;
  const char* summary;
  const char* argument;  // What its one positional argument is called.
  std::initializer_list<const char*> flags;
  const char* example;
  void (*run)(const std::string& argument);
  // Does what a flag asks that needs no argument, and gives whether there was one.
  bool (*run_alone)() = nullptr;
  // The argument, if flags give it instead.
  std::string (*flagged_argument)() = nullptr;
};

// Gives the exit code: 1, with the reason on stderr, if `run` throws.
int Main(const Program& program, int argc, char** argv);

template <typename... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> format, Args&&... args) {
  throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

// Throws the failure in a Status or Result.
template <typename Outcome>
void Check(const Outcome& outcome) {
  if (!outcome.ok()) Fail("{}", outcome.message());
}

template <typename Result>
auto Take(Result result) {
  Check(result);
  return std::move(result).value();
}

// Whether the command line has the flag, even at its default.
bool IsGiven(const char* flag);

std::vector<std::string> SplitAt(const std::string& text, char separator);
// From "x:1x3x224x224,y:1x4". A dimension of -1 stays open.
std::map<std::string, std::vector<int64_t>> ParseShapes(const std::string& flag,
                                                        const char* name = "input_shape");
// As "1x3x?x?".
std::string ShapeText(const std::vector<int64_t>& shape);
// With control characters replaced, so that a name from a model cannot drive the terminal.
std::string Printable(std::string text);
// The same for each line, and with a newline after the last.
std::string PrintableLines(const std::string& text);

std::string ReadFile(const std::filesystem::path& path);

}  // namespace skiff::tools
