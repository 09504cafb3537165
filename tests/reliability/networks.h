// Small models that between them take the runtime's main paths.
#pragma once

#include "api/public_model.h"

namespace skiff {

// A .skiff file, which is removed with this.
class Network {
 public:
  // `kernels` are parts of names that its runs on the cpu target must include.
  Network(const std::string& name, const lite::Graph& graph, std::vector<std::string> kernels);
  ~Network();
  Network(const Network&) = delete;

  const std::string name, path;
  const std::vector<std::string> kernels;
};

Network Convolutions();
Network Sequences();
Network Detector();  // Its shapes depend on its data.
Network Branches();
Network Quantized();
constexpr Network (*kNetworks[])() = {Convolutions, Sequences, Detector, Branches, Quantized};

// Seeded inputs whose open sizes are `side`.
struct Inputs {
  Inputs(const Model& model, int64_t side, unsigned seed = 0);
  // Sets every `step`th float.
  void Scatter(float value, int step);

  std::vector<lite::Value> values;
  std::vector<Tensor> tensors;
};

// The shapes and bytes of the latest outputs.
std::string ResultOf(const Predictor& predictor);
// The same from a new predictor with one thread.
std::string ResultOf(const Model& model, const Inputs& inputs);

}  // namespace skiff
