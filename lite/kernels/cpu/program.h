// Runs an elementwise program on a block, one instruction at a time over pieces that stay in cache.
#pragma once

#include "lite/core/ops/elementwise.h"
#include "lite/kernels/cpu/routines.h"

namespace skiff::lite::cpu {

using ProgramInputs = std::array<Rows, Elementwise::kMaxInputs>;

// Whether the routines have every instruction, for these inputs.
bool IsVectorized(const Elementwise& op, const Operands& in);

// Whether an instruction from `first` on reads the operand.
bool IsReadLater(std::span<const Instruction> program, int operand, int first);
// Whether instruction i is this function of the one before, which nothing else reads.
bool Follows(std::span<const Instruction> program, int i, Function function);

// Runs the instructions from `first` on. If first > 0, `out` holds the result of the one before.
void RunProgram(const Routines& routines, std::span<const Instruction> program, int first,
                std::span<const Rows> inputs, float* out, int64_t out_step, int64_t rows,
                int64_t columns);

}  // namespace skiff::lite::cpu
