#include "top_classes.h"

#include <cmath>
#include <numeric>

#include "command_line.h"
#include "lite/core/tensor.h"

namespace skiff::tools {
namespace {

std::vector<double> ScoresOf(const Tensor& output, const Port& port) {
  std::vector<double> scores(output.size());
  lite::VisitType(static_cast<lite::DataType>(output.type()), [&]<typename T>(T) {
    for (size_t i = 0; i < scores.size(); ++i) {
      scores[i] = static_cast<double>(static_cast<const T*>(output.data())[i]);
      if (port.scale != 0) scores[i] = (scores[i] - port.zero_point) * port.scale;
    }
  });
  return scores;
}

// Scores from 0 to 1 are probabilities already. Any others are taken for logits.
void MakeProbabilities(std::vector<double>& scores) {
  const auto [least, most] = std::ranges::minmax(scores);
  if (least >= 0 && most <= 1.001) return;
  double total = 0;
  for (double& score : scores) total += score = std::exp(score - most);
  for (double& score : scores) score /= total;
}

}  // namespace

std::vector<std::string> ReadLabels(const std::filesystem::path& path) {
  std::string text = ReadFile(path);
  if (text.contains('\0')) {
    Fail("{}: it is not UTF-8 text; save it as that, with one label a line", path.string());
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::ranges::replace(text, '\r', '\n');
  std::ranges::replace(text, '\t', ' ');
  std::vector<std::string> labels;
  for (std::string& line : SplitAt(text, '\n')) {
    line.erase(line.find_last_not_of(' ') + 1).erase(0, line.find_first_not_of(' '));
    if (!line.empty()) labels.push_back(line);
  }
  if (labels.empty()) Fail("{}: it has no labels; give one a line", path.string());
  return labels;
}

void PrintTopClasses(const std::vector<std::string>& labels, const Model& model,
                     const Predictor& predictor) {
  const std::vector<Port> ports = model.outputs();
  size_t index = 0;
  while (index < ports.size() && predictor.output(index).size() != labels.size()) ++index;
  if (index == ports.size()) {
    const size_t scores = predictor.output(0).size();
    Fail("--labels has {} labels, but the model gives {} scores; {}", labels.size(), scores,
         scores == labels.size() + 1 ? "if its first class is the background, add a line for that"
                                     : "give one label a line for each");
  }
  std::vector<double> scores = ScoresOf(predictor.output(index), ports[index]);
  MakeProbabilities(scores);
  if (!std::ranges::all_of(scores, [](double score) { return std::isfinite(score); })) {
    Fail("output '{}' is not finite; --compare finds where that begins", ports[index].name);
  }
  std::vector<size_t> ranked(scores.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::sort(ranked, {}, [&](size_t i) { return std::pair(-scores[i], i); });
  ranked.resize(std::min<size_t>(ranked.size(), 5));
  for (const size_t i : ranked) fmt::print("{:5.1f}%  {}\n", 100 * scores[i], Printable(labels[i]));
}

}  // namespace skiff::tools
