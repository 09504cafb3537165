// How each Paddle operator is written in Skiff's. Each family of operators has a file and a table.
#pragma once

#include "lite/importers/lower/lower.h"
#include "lite/importers/paddle/program.h"
#include "lite/importers/scope.h"

namespace skiff::lite::paddle {

// A rule may serve several signatures, so a slot past the end is an empty one.
template <typename T>
struct ByPlace : std::vector<T> {
  const T& operator[](size_t i) const {
    static const T kEmpty{};
    return i < this->size() ? this->at(i) : kEmpty;
  }
};

// Inputs and outputs go by their places in the rule's signature.
struct SourceNode : Attributes {
  struct Input {
    Names names;
    MaybeExpr attribute = {};  // As a list of int64 or float64.
  };

  Builder& b;
  const Scope& scope;
  const Program& program;
  ByPlace<Input> inputs = {};
  ByPlace<Names> outputs = {};   // A name is empty if nothing reads it.
  std::optional<int> part = {};  // Which part of a complex input is being lowered.

  bool Given(int i) const { return !inputs[i].names.empty() || inputs[i].attribute; }
  // These two require the input.
  Item ItemAt(int i) const;
  Expr operator[](int i) const { return ItemAt(i).tensor(); }
  MaybeExpr Optional(int i) const { return Given(i) ? MaybeExpr((*this)[i]) : std::nullopt; }
  Exprs Tensors(int i) const;
  // All the input's elements as one list of int64, which is empty if it is absent.
  Expr ListAt(int i) const { return List(Tensors(i)).In(b); }
  Expr Number(int i) const { return Reshaped((*this)[i], {}); }
  Expr Number(int i, const Operand& otherwise, DataType type) const;
  int64_t IntegerAt(int i, int64_t otherwise) const;
  Variable Declared(int i) const;
  // Where the input's sequences start and end. Empty if it has no offsets.
  Expr Offsets(int i) const;

  bool Wants(int output) const;
  int64_t OutputCount() const { return std::ssize(outputs[0]); }
  // What the "dtype" attribute names.
  DataType Type(DataType otherwise = DataType::kFloat32) const;
  bool channels_first() const { return Text("data_format", "NCHW").back() != 'C'; }
};

// The name under which a Scope keeps a variable's offsets.
inline std::string OffsetsName(const std::string& variable) { return variable + '\0'; }

// A rule's outputs. It may leave out the last ones.
struct Results : Items {
  Results(const Expr& only) : Items{only} {}
  Results(const Sequence& only) : Items{only} {}
  Results(const Item& only) : Items{only} {}
  Results(std::initializer_list<Item> items) : Items(items) {}
  Results(const Exprs& tensors) : Items(ItemsOf(tensors)) {}

  Results With(const Expr& own_offsets) && {
    offsets = own_offsets;
    return std::move(*this);
  }

  MaybeExpr offsets;  // If absent, those of the first input.
};

using N = const SourceNode&;

struct Rule {
  const char* names;  // Separated by spaces.
  // The inputs in the order of the JSON form, under the names of the older form's slots. Then '>'
  // and the outputs, unless there is only "Out". An input written "A|B|c" is the first of those
  // that the node has, as a slot or as an attribute.
  const char* signature;
  Results (*lower)(N);
};
using Rules = std::vector<Rule>;

// A rule that is one expression in `n`.
#define SKIFF_RULE(...) (+[](N n) -> Results { return __VA_ARGS__; })

const std::map<std::string, Rule>& AllRules();
Names Words(std::string_view text, char separator = ' ');

Rules ActivationRules();
Rules BoxRules();
Rules IndexingRules();
Rules LossRules();
Rules MathRules();
Rules QuantizedRules();
Rules RecurrentRules();
Rules SequenceRules();
Rules ShapeRules();
Rules SignalRules();
Rules SpatialRules();
Rules StatisticsRules();
Rules SuppressionRules();
Rules TensorRules();

// Of a layer whose weights alone are quantized.
Expr RealWeights(N n, const std::string& name);
// In the widest of their types.
Exprs Promoted(Exprs tensors);
// All in one shape.
Exprs Broadcasted(const Exprs& tensors);
// x with as many axes after it as it needs to line up with the first axes of `wide`.
inline Expr AsRowsOf(const Expr& x, const Expr& wide) { return Along(x, wide, 0); }
// Where Python would end a slice. A `single` one is an index, whose axis is dropped.
Expr SliceEnd(N n, const Expr& start, const Expr& end, const Expr& step, bool single);
// What stands for a variable that has no value yet, in a type that Paddle does not have.
inline Expr Unset(Builder& b) { return Constant(b, DataType::kUInt16, {0}, {}); }
// Whether it is that, or the number that Paddle gives such a variable.
bool IsUnset(const Item& item);

}  // namespace skiff::lite::paddle
