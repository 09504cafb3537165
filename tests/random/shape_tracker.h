// Follows a graph with open sizes as it is built, and knows each value's shape in two runs.
#pragma once

#include <map>

#include "harness/test_graph.h"

namespace skiff::lite {

class ShapeTracker {
 public:
  using Shapes = std::array<Shape, 2>;

  ShapeTracker(TestGraph& g, int64_t most_elements) : g_(g), most_elements_(most_elements) {}

  // A size that differs between the runs is open.
  ValueId In(const Shapes& shapes, DataType type = DataType::kFloat32) {
    const ValueId id = g_.In(Common(shapes[0], shapes[1]), type);
    inputs_[id] = shapes;
    return id;
  }

  // Throws if a node that was added since the last call is invalid or too large in either run.
  Shapes ShapesOf(ValueId id) {
    const ValueId first = std::exchange(followed_, static_cast<ValueId>(g_.b.values().size()));
    for (int run : {0, 1}) {
      runs_[run].values.resize(followed_);
      for (ValueId fresh = first; fresh < followed_; ++fresh) Follow(run, fresh);
    }
    return {runs_[0].values[id].shape, runs_[1].values[id].shape};
  }

  // Passes over the values that were added since then. They must not be used.
  void Skip() { followed_ = static_cast<ValueId>(g_.b.values().size()); }

  std::vector<Shape> InputShapes(int run) const {
    std::vector<Shape> shapes;
    shapes.reserve(inputs_.size());
    for (const auto& [id, both] : inputs_) shapes.push_back(both[run]);
    return shapes;
  }

 private:
  void Follow(int run, ValueId id) {
    Graph& graph = runs_[run];
    Value& value = graph.values[id] = g_.b[id];
    if (inputs_.contains(id)) value.shape = inputs_[id][run];
    const Node* node = g_.b.Producer(id);
    if (node == nullptr) return;
    Take(graph.Infer(*node));
    if (node->As<ShapeOf>()) {
      value.Own(AllocateHost(value.bytes()));
      std::ranges::copy(graph.In(*node)[0].shape, value.as<int64_t>());
    }
    if (value.count() > most_elements_ || graph.MultiplyAdds(*node) > 256 * most_elements_) {
      throw std::runtime_error("too large");
    }
  }

  TestGraph& g_;
  const int64_t most_elements_;
  std::array<Graph, 2> runs_;
  std::map<ValueId, Shapes> inputs_;
  ValueId followed_ = 0;
};

}  // namespace skiff::lite
