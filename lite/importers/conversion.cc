#include "lite/importers/conversion.h"

#include "lite/core/graph_limits.h"

namespace skiff::lite::lower {

Expr Conversion::AddInput(const std::string& name, DataType type, std::optional<Shape> shape) {
  input_names_ += Cat(input_names_.empty() ? "'" : ", '", name, "'");
  if (const auto given = unused_shapes_.extract(name)) {
    if (shape && shape->size() != given.mapped().size()) {
      Invalid("input '", name, "' is ", *shape, ", so --input_shape must give it ", shape->size(),
              " dimensions");
    }
    shape = given.mapped();
  }
  if (!shape) Invalid("input '", name, "' has no declared shape; give one with --input_shape");
  builder.SetName(name);
  const Expr input(builder, Must(builder.AddInput(name, type, *shape)));
  return type == DataType::kFloat16 ? ToFloat(input) : input;
}

void Conversion::CheckInputNames() const {
  if (unused_shapes_.empty()) return;
  Invalid("--input_shape names '", unused_shapes_.begin()->first, "', but the model's inputs are ",
          input_names_);
}

bool Conversion::Try(const std::string& name, const std::string& type, FunctionRef<void()> lower) {
  constexpr int kMostDepth = 24;  // A file can hold 31.
  ExpectNodes(1);
  ++nodes_tried_;
  const int depth = depth_++;
  if (depth > kMostDepth) {
    PastLimit("node '", name, "' (", type, ") is nested more than ", kMostDepth,
              " deep; flatten the model");
  }
  try {
    builder.SetName(name);
    lower();
    depth_ = depth;
    return true;
  } catch (const Failure& failure) {
    depth_ = depth;
    if (depth > 0 && dynamic_cast<const InvalidNode*>(&failure) != nullptr) {
      Invalid("node '", name, "' (", type, "): ", failure.what());
    }
    if (dynamic_cast<const Skipped*>(&failure) == nullptr) Note(name, type, failure.what());
    return false;
  }
}

void Conversion::ExpectNodes(int64_t count) const {
  if (nodes_tried_ + count <= kMaxNodes) return;
  PastLimit("with its functions and bodies written out, the model is past the limit of ", kMaxNodes,
            " nodes; split it up");
}

void Conversion::Note(const std::string& name, const std::string& type,
                      const std::string& problem) {
  problems_[{type, problem}].insert(name);
}

void Conversion::NoteUnknown(const std::string& name, const std::string& type) {
  Note(name, type,
       "the operator is not supported; export the model without it, or with it written in those "
       "that 'skiff_opt --list_ops' prints, or name it in --custom_ops and supply it in the app");
}

Exprs Conversion::AddCustom(const std::string& type, const Exprs& inputs,
                            const Attributes& attributes, const std::vector<Declared>& results) {
  custom_seen_.insert(type);
  const auto op = std::make_shared<Custom>();
  op->name = type;
  for (const auto& [name, given] : attributes.all()) {
    Custom::Attribute& attribute = op->attributes.emplace_back(Custom::Attribute{name});
    const std::vector<double> numbers(given.integers.begin(), given.integers.end());
    for (double number : numbers.empty() ? given.reals : numbers) {
      attribute.numbers.push_back({number});
    }
    for (const std::string& text : given.texts) {
      attribute.text += Cat(&text == given.texts.data() ? "" : "\n", text);
    }
  }
  for (auto [declared_type, shape] : results) {
    // The declared sizes were for the model's own input shapes.
    if (shape && !options_.input_shapes.empty()) std::ranges::fill(*shape, kOpen);
    if (const std::optional<Shape>& given = options_.custom_ops.at(type)) shape = given;
    Require(shape || !inputs.empty(), "its shape is unknown; give --custom_ops=", type, ":1x-1x4");
    const DataType first = inputs.empty() ? DataType::kFloat32 : inputs[0].type();
    const DataType result = declared_type.value_or(first);
    op->outputs.push_back({!shape && result == first, result,
                           shape ? *shape : Shape::Filled(inputs[0].rank(), kOpen)});
  }
  std::vector<ValueId> ids(inputs.size());
  std::ranges::transform(inputs, ids.begin(), &Expr::id);
  Exprs outputs;
  for (ValueId id : Must(builder.AddNode(op, ids))) outputs.emplace_back(builder, id);
  return outputs;
}

Imported Conversion::Finish(int source_nodes, FunctionRef<void()> add_outputs) && {
  try {
    add_outputs();
  } catch (const Skipped&) {
    std::string report = "Skiff cannot convert these nodes:";
    for (const auto& [problem, names] : problems_) {
      std::string list;
      for (const std::string& name : names) list += Cat(list.empty() ? "'" : ", '", name, "'");
      report += Cat("\n  ", names.size() > 1 ? "nodes " : "node ", list, " (", problem.first,
                    "): ", problem.second);
    }
    throw Failure(report);
  }
  for (const auto& [type, shape] : options_.custom_ops) {
    Require(custom_seen_.contains(type), "--custom_ops names '", type,
            "', which the model does not use; leave it out");
  }
  Imported imported{std::move(builder).Finish(), source_nodes, dynamic};
  Require(!imported.graph.outputs.empty(),
          "the model has no outputs; export it again for inference");
  return imported;
}

}  // namespace skiff::lite::lower
