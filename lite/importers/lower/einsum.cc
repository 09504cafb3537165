// Contracts the operands from left to right, each pair by one matrix product.
#include "lite/importers/lower/indexing.h"
#include "lite/importers/lower/linear.h"
#include "lite/importers/lower/shapes.h"
#include "lite/importers/lower/statistics.h"

namespace skiff::lite::lower {
namespace {

// A tensor with a letter for each axis. Digits name the axes under an ellipsis, 0 being the last.
struct Term {
  Expr x;
  std::string letters;

  Dims AxesOf(const std::string& some) const {
    Dims axes;
    for (char letter : some) axes.push_back(static_cast<int64_t>(letters.find(letter)));
    return axes;
  }
};

bool Has(const std::string& letters, char letter) { return letters.contains(letter); }

std::string Among(std::string letters, const std::string& others, bool wanted = true) {
  std::erase_if(letters, [&](char letter) { return Has(others, letter) != wanted; });
  return letters;
}

std::string Spelled(std::string letters, int dots) {
  const size_t at = letters.find("...");
  const std::string digits = "76543210";
  return at == letters.npos ? letters
                            : letters.replace(at, 3, digits.substr(8 - std::clamp(dots, 0, 8)));
}

Term Diagonals(Term term) {
  for (size_t i = 0; i < term.letters.size(); ++i) {
    const auto first = static_cast<int>(term.letters.find(term.letters[i]));
    if (std::cmp_equal(first, i)) continue;
    const Expr size = term.x.Dim(first);
    const Expr square = Merged(Moved(term.x, static_cast<int64_t>(i), first + 1), first, first + 2);
    term = {Gathered(square, Iota(size) * (size + 1), first), term.letters.erase(i--, 1)};
  }
  return term;
}

Term SummedTo(const Term& term, const std::string& needed) {
  return {Sum(term.x, term.AxesOf(Among(term.letters, needed, false))),
          Among(term.letters, needed)};
}

Term Contract(Term a, Term b, const std::string& needed) {
  a = SummedTo(a, needed + b.letters);
  b = SummedTo(b, needed + a.letters);
  const std::string shared = Among(a.letters, b.letters), batch = Among(shared, needed),
                    inner = Among(shared, needed, false), rows = Among(a.letters, shared, false),
                    columns = Among(b.letters, shared, false);
  const auto length = [](const std::string& letters) { return static_cast<int>(letters.size()); };
  const int lead = length(batch);
  Expr left = Transposed(a.x, a.AxesOf(batch + rows + inner));
  Expr right = Transposed(b.x, b.AxesOf(batch + inner + columns));
  const Expr row_dims = left.DimList(lead, lead + length(rows)),
             column_dims = right.DimList(lead + length(inner));
  left = Merged(Merged(left, lead, lead + length(rows)), lead + 1, lead + 1 + length(inner));
  right = Merged(Merged(right, lead, lead + length(inner)), lead + 1, lead + 1 + length(columns));
  const Expr product = inner.empty() ? left * right : MatrixProduct(left, right);
  return {Reshaped(product, {product.DimList(0, lead), row_dims, column_dims}),
          batch + rows + columns};
}

}  // namespace

Expr Einsum(const std::string& equation, const Exprs& operands) {
  const std::string text = Among(equation, " ", false);
  const size_t arrow = text.find("->");
  std::string rest = text.substr(0, arrow) + ",", all;
  std::vector<Term> terms;
  int most_dots = 0;
  for (const Expr& operand : operands) {
    const std::string given = rest.substr(0, rest.find(','));
    rest.erase(0, given.size() + 1);
    const int dots = operand.rank() - static_cast<int>(Spelled(given, 0).size());
    const std::string letters = Spelled(given, dots);
    Require(std::ssize(letters) == operand.rank(), "'", given, "' does not fit shape ",
            operand.shape());
    most_dots = std::max(most_dots, dots);
    all += letters;
    terms.push_back(Diagonals({operand, letters}));
  }
  Require(rest.empty() && !terms.empty(), "equation '", equation, "' does not fit its inputs");
  std::string wanted = "...";
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::ranges::count(all, letter) == 1) wanted += letter;
  }
  wanted = Spelled(arrow == text.npos ? wanted : text.substr(arrow + 2), most_dots);
  Require(Among(wanted, all) == wanted, "equation '", equation, "' names an unknown axis");

  Term result = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    std::string needed = wanted;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].letters;
    result = Contract(result, terms[i], needed);
  }
  result = SummedTo(result, wanted);
  return Transposed(result.x, result.AxesOf(wanted));
}

}  // namespace skiff::lite::lower
