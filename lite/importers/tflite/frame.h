// Lowers the operators of one subgraph, in place. Their rules see quantized tensors as the real
// numbers that they stand for, and each quantized result is then rounded to its levels.
#pragma once

#include "lite/importers/conversion.h"
#include "lite/importers/tflite/rules.h"
#include "lite/importers/tflite/tensors.h"
#include "lite/importers/tflite/variables.h"

namespace skiff::lite::tflite {

struct Resource {
  std::string name;
  MaybeExpr value = {};
  // Whether it is as the run found it, and whether it has been read so.
  bool fresh = false, read_fresh = false;
};

// What all the subgraphs share.
struct Model {
  File file;
  Conversion conversion;
  // The resources that are read and then assigned, so that a run depends on the one before.
  std::set<std::string>& streamed;
  std::vector<Resource> resources = {};  // A handle is a position in this list.
  Variables variables = {};
  bool effect_lost = false;  // An operator without outputs could not be lowered.
  std::set<int64_t> surveyed = {};
};

class Frame {
 public:
  // `in_body` says that it may run any number of times.
  Frame(Model& model, int64_t subgraph, bool in_body)
      : model(model), graph(model.file.subgraph(subgraph)), in_body(in_body) {}

  // From the subgraph's inputs to its outputs.
  Exprs Run(const Exprs& arguments);
  Exprs Call(int64_t subgraph, const Exprs& arguments, bool as_body) const;

  const stored::Tensor& Declared(int tensor) const { return At(graph.tensors(), tensor); }
  std::string TypeOf(const stored::Operator& op) const;

  Model& model;
  const stored::Subgraph& graph;
  const bool in_body;

 private:
  friend SourceNode;

  Expr Get(int tensor, bool signed_bytes = false);
  std::string NameOf(const stored::Operator& op) const;
  SourceNode Read(const stored::Operator& op);
  void Lower(const stored::Operator& op);
  // Notes the operator if it has no rule, and likewise those in the subgraphs that it calls.
  void Survey(const stored::Operator& op);

  Scope real_, imaginary_;  // By the tensors' numbers.
};

}  // namespace skiff::lite::tflite
