// Finds the 8-bit grid that floats lie on. Importers and the quantizer leave quantized weights as
// floats, so that every rewrite can move and scale them, and their bytes are recovered from that.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "lite/core/quantization.h"
#include "lite/core/tensor.h"

namespace skiff::lite {

// Whether any step of a grid that reached it would be denormal.
inline bool IsNothing(float value) { return std::abs(value) < 1e-34f; }

// The byte that stands for `value`, if one does to within rounding.
std::optional<uint8_t> LevelOf(float value, const Quantization& grid);

// The finest grid with a zero of 128 that holds all of `values`, or else one with another zero.
std::optional<Quantization> FindGrid(std::span<const float> values);

// A grid for each column of a plain float32 tensor, whose columns are its last axis.
std::optional<std::vector<Quantization>> FindColumnGrids(const Tensor& weights);

}  // namespace skiff::lite
