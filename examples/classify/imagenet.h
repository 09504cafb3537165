// The steps before and after an ImageNet classifier, none of which is particular to Skiff.
#pragma once

#include <stb/stb_image.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <span>
#include <string>
#include <vector>

// The middle of the photo as normalized planes of 224x224, or nothing if it cannot be read.
inline std::vector<float> ReadPhoto(const char* path) {
  constexpr int kSide = 224;
  constexpr float kMean[] = {123.675f, 116.28f, 103.53f}, kDeviation[] = {58.395f, 57.12f, 57.375f};
  int width = 0, height = 0;
  stbi_uc* rgb = stbi_load(path, &width, &height, nullptr, 3);
  if (rgb == nullptr) return {};
  const int crop = std::max(std::min(width, height) * 7 / 8, 1);
  std::vector<float> planes;
  for (int i = 0; i < 3 * kSide * kSide; ++i) {
    const int x = i % kSide, y = i / kSide % kSide, c = i / kSide / kSide;
    // The mean of the photo's pixels that this one covers.
    const int left = x * crop / kSide, right = std::max((x + 1) * crop / kSide, left + 1);
    const int top = y * crop / kSide, bottom = std::max((y + 1) * crop / kSide, top + 1);
    float sum = 0;
    for (long row = top + (height - crop) / 2; row < bottom + (height - crop) / 2; ++row) {
      for (long column = left + (width - crop) / 2; column < right + (width - crop) / 2; ++column) {
        sum += static_cast<float>(rgb[(row * width + column) * 3 + c]);
      }
    }
    planes.push_back((sum / static_cast<float>((right - left) * (bottom - top)) - kMean[c]) /
                     kDeviation[c]);
  }
  stbi_image_free(rgb);
  return planes;
}

// Without blank lines, line endings or a byte-order mark.
inline std::vector<std::string> ReadLines(const char* path) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

// The largest probabilities, with their classes.
inline std::vector<std::pair<double, size_t>> TopFive(std::span<const float> logits) {
  std::vector<std::pair<double, size_t>> ranked;
  double total = 0;
  for (const double logit : logits) {
    total += ranked.emplace_back(std::exp(logit), ranked.size()).first;
  }
  std::ranges::sort(ranked, std::greater());
  ranked.resize(std::min<size_t>(ranked.size(), 5));
  for (auto& entry : ranked) entry.first /= total;
  return ranked;
}
