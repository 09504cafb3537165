// The graph being imported, and the nodes that could not be lowered.
#pragma once

#include <set>

#include "lite/importers/attributes.h"
#include "lite/importers/import.h"
#include "lite/importers/scope.h"

namespace skiff::lite::lower {

class Conversion {
 public:
  explicit Conversion(const ImportOptions& options)
      : builder(options.kernels), unused_shapes_(options.input_shapes), options_(options) {}

  // `shape` is absent if the model does not even give the rank. Float16 comes back as float32.
  Expr AddInput(const std::string& name, DataType type, std::optional<Shape> shape);
  // Fails if a shape was given for an input that the model does not have.
  void CheckInputNames() const;

  // Lowers one node, and gives whether that worked. If not, the caller marks the node's results in
  // its Scope and goes on, so that one message can list every such node. A failure matters only if
  // an output depends on it.
  bool Try(const std::string& name, const std::string& type, FunctionRef<void()> lower);
  // Ends the conversion if that many more nodes would be too many.
  void ExpectNodes(int64_t count) const;
  void Note(const std::string& name, const std::string& type, const std::string& problem);
  // For a node whose operator has no rule.
  void NoteUnknown(const std::string& name, const std::string& type);

  // What a model says of one of a node's results.
  struct Declared {
    std::optional<DataType> type = {};
    std::optional<Shape> shape = {};
  };
  bool IsCustom(const std::string& type) const { return options_.custom_ops.contains(type); }
  Exprs AddCustom(const std::string& type, const Exprs& inputs, const Attributes& attributes,
                  const std::vector<Declared>& results);

  // `add_outputs` reads the outputs from their Scope and gives them to the builder. If one is
  // missing, this fails with the list of nodes.
  Imported Finish(int source_nodes, FunctionRef<void()> add_outputs) &&;

  Builder builder;
  bool dynamic = false;  // As in Imported.

 private:
  std::map<std::string, Shape> unused_shapes_;
  const ImportOptions& options_;
  std::set<std::string> custom_seen_;
  std::string input_names_;
  // The nodes' names, by their type and the reason.
  std::map<std::pair<std::string, std::string>, std::set<std::string>> problems_;
  int depth_ = 0;
  int64_t nodes_tried_ = 0;
};

}  // namespace skiff::lite::lower
