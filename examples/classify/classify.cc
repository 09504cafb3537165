// Prints a photo's five likeliest ImageNet labels. Usage: classify MODEL.skiff PHOTO LABELS.txt
#include <skiff/skiff.h>

#include <chrono>
#include <cstdio>

#include "imagenet.h"

int main(int argc, char** argv) {
  const auto fail = [](const char* why) { return std::fprintf(stderr, "classify: %s\n", why), 1; };
  if (argc != 4) return fail("give MODEL.skiff PHOTO LABELS.txt");
  const std::vector<float> pixels = ReadPhoto(argv[2]);
  if (pixels.empty()) return fail("cannot read the photo; give a PNG or JPEG file");
  const skiff::Tensor input(pixels.data(), {1, 3, 224, 224});

  skiff::Model model;
  skiff::Predictor predictor;
  skiff::Status status = model.Load(argv[1]);
  if (status.ok()) status = predictor.Open(model);
  if (status.ok()) status = predictor.Run({input});  // The first run also plans.
  const auto start = std::chrono::steady_clock::now();
  for (int run = 0; run < 20 && status.ok(); ++run) status = predictor.Run({input});
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  if (!status.ok()) return fail(status.message());

  const std::span<const float> logits = predictor.output(0).floats();
  const std::vector<std::string> labels = ReadLines(argv[3]);
  if (labels.size() != logits.size()) return fail("give a file with one label for each class");
  for (const auto& [share, i] : TopFive(logits)) {
    std::printf("%5.1f%%  %s\n", 100 * share, labels[i].c_str());
  }
  std::printf("%.2f ms per run, on one thread\n", time.count() / 20);
}
