#include "lite/kernels/cpu/program.h"

#include <numbers>
#include <optional>

#include "lite/core/tailoring.h"

namespace skiff::lite::cpu {
namespace {

constexpr int64_t kPiece = 512;
constexpr bool kHasGates = KeepsOperator("gates");

// If the instructions from `at` on are a gate or a GELU, makes `step` do them all. Gives the last.
int Fuse(std::span<const Instruction> program, int at, std::span<const Rows> inputs,
         Instruction& step) {
  using enum Function;
  const auto follows = [&](int i, Function function) { return Follows(program, i, function); };
  const auto factor = [&](int i) { return program[i].Other(i - 1); };
  if (step.function == kSigmoid && follows(at + 1, kMul)) {
    step = {kGated, step.a, factor(at + 1)};
    return at + 1;
  }
  if (!follows(at + 1, kErf) || !follows(at + 2, kAffine) || !follows(at + 3, kMul) ||
      program[at + 2].p != program[at + 2].q || factor(at + 3) != step.a) {
    return at;
  }
  const Rows* divisor =
      step.function == kDiv && IsInput(step.b) ? &inputs[InputIndex(step.b)] : nullptr;
  const bool divides = divisor != nullptr && divisor->step == 0 && divisor->column_step == 0;
  if (!divides && (step.function != kAffine || step.q != 0)) return at;
  const bool scaled = follows(at + 4, kAffine) && program[at + 4].q == 0;
  step = {kGelu, step.a, step.a, 2 * program[at + 2].p * (scaled ? program[at + 4].p : 1),
          std::numbers::sqrt2_v<float> * (divides ? 1 / *divisor->data : step.p)};
  return at + 3 + scaled;
}

}  // namespace

bool IsReadLater(std::span<const Instruction> program, int operand, int first) {
  for (int i = first; i < std::ssize(program); ++i) {
    if (program[i].Reads(operand)) return true;
  }
  return false;
}

bool Follows(std::span<const Instruction> program, int i, Function function) {
  return i < std::ssize(program) && program[i].function == function && program[i].Reads(i - 1) &&
         !(IsBinary(function) && program[i].a == program[i].b) &&
         !IsReadLater(program, i - 1, i + 1);
}

bool IsVectorized(const Elementwise& op, const Operands& in) {
  for (int i = 0; i < in.size(); ++i) {
    if (in[i].type != DataType::kFloat32) return false;
  }
  return std::ranges::none_of(op.program, [](const Instruction& step) {
    return IsRare(step.function) || step.cast_to != DataType::kFloat32;
  });
}

void RunProgram(const Routines& routines, std::span<const Instruction> program, int first,
                std::span<const Rows> inputs, float* out, int64_t out_step, int64_t rows,
                int64_t columns) {
  const int last = static_cast<int>(program.size()) - 1;
  const auto unbroken = [&](const Rows& in) { return in.step == columns * in.column_step; };
  if (out_step == columns && std::ranges::all_of(inputs, unbroken)) {
    columns *= std::exchange(rows, 1);
  }
  // Its instruction is `step`, and its result is that of the program's instruction `index`.
  struct Fused {
    int index;
    Instruction step;
  };
  std::optional<Fused> steps[Elementwise::kMaxInstructions];
  int count = 0;
  for (int i = first; i <= last; ++i) {
    Fused& fused = steps[count++].emplace(Fused{i, program[i]});
    if (kHasGates && i < last) i = fused.index = Fuse(program, i, inputs, fused.step);
  }
  // Many short rows are taken as one long one, so that no vector is left part empty.
  const bool joins = out_step == columns && columns < kPiece / 8 && rows * columns >= 2 * kPiece;
  const bool needs_buffers = count > 1 || joins || std::ranges::any_of(inputs, [](const Rows& in) {
                               return in.column_step == 0;
                             });
  const int64_t width = needs_buffers ? std::min(columns, kPiece) : columns;
  int64_t height = needs_buffers ? kPiece / width : rows;
  if (joins) height &= height >= kPanel ? -kPanel : -4;
  alignas(kAlignment) float results[Elementwise::kMaxInstructions][kPiece],
      spread[Elementwise::kMaxInputs][kPiece];

  uint32_t repeated = 0;  // A bit for each input that is the same in every piece, and is spread.
  for (int64_t row = 0; row < rows; row += height) {
    for (int64_t column = 0; column < columns; column += width) {
      const int64_t piece_rows = std::min(height, rows - row),
                    piece_columns = std::min(width, columns - column);
      float* piece = out + row * out_step + column;
      const auto fetch = [&](int operand) -> Rows {
        if (!IsInput(operand)) {
          return operand < first ? Rows{piece, out_step} : Rows{results[operand], width};
        }
        const int i = InputIndex(operand);
        Rows in = inputs[i];
        in.data += row * in.step + column * in.column_step;
        if (in.column_step == 1 && (!joins || in.step == columns)) return in;
        if ((repeated >> i & 1) == 0) {
          routines.map(Function::kCast, 0, 0, in, in, spread[i], width, piece_rows, piece_columns);
        }
        repeated |= static_cast<uint32_t>(in.step == 0) << i;
        return {spread[i], width};
      };
      for (const auto& fused : std::span(steps, count)) {
        const auto& [i, step] = *fused;
        const Rows a = fetch(step.a);
        const Rows b = IsBinary(step.function) || step.function == kGated ? fetch(step.b) : a;
        routines.map(step.function, step.p, step.q, a, b, i == last ? piece : results[i],
                     i == last ? out_step : width, joins ? 1 : piece_rows,
                     joins ? piece_rows * piece_columns : piece_columns);
      }
    }
  }
}

}  // namespace skiff::lite::cpu
