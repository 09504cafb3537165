#include "lite/optimizer/grid.h"

namespace skiff::lite {

std::optional<uint8_t> LevelOf(float value, const Quantization& grid) {
  constexpr float kSlack = 1e-3f;  // Of a step; each float32 product on the way adds under 2e-5.
  const float steps = value / grid.scale, whole = std::rint(steps);
  const float level = whole + static_cast<float>(grid.zero);
  if (std::abs(steps - whole) < kSlack && level >= 0 && level <= 255) {
    return static_cast<uint8_t>(level);
  }
  return {};
}

std::optional<Quantization> FindGrid(std::span<const float> values) {
  float low = 0, high = 0;
  for (const float value : values) {
    if (!std::isfinite(value)) return {};
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const float peak = std::max(-low, high);
  if (IsNothing(peak)) return Quantization{1, 128};
  // The largest value lies a whole number of steps from zero.
  for (const bool centred : {true, false}) {
    for (int steps = centred ? 128 : 255; steps >= (centred ? 1 : 128); --steps) {
      const float scale = peak / static_cast<float>(steps);
      const float least = std::rint(-low / scale), most = 255 - std::rint(high / scale);
      if (least > most || (centred && most < 128)) continue;
      const Quantization grid{scale, static_cast<uint8_t>(std::clamp(128.0f, least, most))};
      if (std::ranges::all_of(values, [&](float v) { return LevelOf(v, grid).has_value(); })) {
        return grid;
      }
    }
  }
  return {};
}

std::optional<std::vector<Quantization>> FindColumnGrids(const Tensor& weights) {
  if (weights.rank() == 0 || weights.count() <= 0) return {};
  const int64_t columns = weights.shape.back(), rows = weights.count() / columns;
  std::vector<Quantization> grids;
  std::vector<float> strip(rows * kPanel);  // Several columns at once use whole cache lines.
  for (int64_t first = 0; first < columns; first += kPanel) {
    const int64_t width = std::min(kPanel, columns - first);
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < width; ++i) {
        strip[i * rows + row] = weights.as()[row * columns + first + i];
      }
    }
    for (int64_t i = 0; i < width; ++i) {
      const std::optional<Quantization> grid = FindGrid(std::span(strip).subspan(i * rows, rows));
      if (!grid) return {};
      grids.push_back(*grid);
    }
  }
  return grids;
}

}  // namespace skiff::lite
