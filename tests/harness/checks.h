// The parts of the harness, for tests that put them together in another way.
#pragma once

#include "lite/core/executor.h"

namespace skiff::lite {

inline constexpr float kTolerance = 5e-5f;

// Element by element, against the largest, so that one wrong edge cannot hide in a large tensor.
void ExpectClose(const Tensor& got, const Tensor& want, float tolerance = kTolerance);
void ExpectSameBits(const Executor& executor, const Executor& expected, int outputs);
// Runs `executor` into memory that is aligned only to its elements.
void ExpectSameInCallersMemory(Executor& executor, const std::vector<Tensor>& inputs,
                               const Executor& expected, int outputs);

// Every instruction set that this machine can run, each with a guarded host behind it.
std::vector<std::pair<std::string, Backends>> AllBackends();
Backends WithSmallCaches(Backends backends);

}  // namespace skiff::lite
