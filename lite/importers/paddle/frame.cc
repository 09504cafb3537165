#include "lite/importers/paddle/frame.h"

namespace skiff::lite::paddle {
namespace {

MaybeExpr AsTensor(const Attributes& attributes, const std::string& name, Builder& b) {
  if (!attributes.Integers(name).empty()) return List(attributes.Integers(name)).In(b);
  const std::vector<double>& reals = attributes.Reals(name);
  if (reals.empty()) return {};
  return Constant(b, DataType::kFloat64, {std::ssize(reals)},
                  {reinterpret_cast<const char*>(reals.data()), reals.size() * sizeof(double)});
}

// Takes the slot at `place` of a signature out of `slots`.
SourceNode::Input Take(Slots& slots, size_t place, const std::string& choices, N n) {
  SourceNode::Input input;
  for (const std::string& choice : Words(Cat(place, "|", choices), '|')) {
    const auto slot = slots.extract(choice);
    if (!input.names.empty() || input.attribute) continue;
    if (slot) input.names = slot.mapped();
    if (input.names.empty()) input.attribute = AsTensor(n, choice, n.b);
  }
  return input;
}

SourceNode Bind(const Frame& frame, const Operation& op, const Rule& rule, const Scope& scope) {
  SourceNode n{op.attributes, frame.conversion.builder, scope, frame.program};
  const Names sides = Words(Cat(" ", rule.signature, "> Out"), '>');
  Slots inputs = op.inputs, outputs = op.outputs;
  for (const std::string& choices : Words(sides[0])) {
    n.inputs.push_back(Take(inputs, n.inputs.size(), choices, n));
  }
  for (const auto& [slot, names] : inputs) {
    if (names.empty()) continue;
    Unsupported("input ", slot, " is not supported; export the model without it");
  }
  for (const std::string& choices : Words(sides[1])) {
    Names names = Take(outputs, n.outputs.size(), choices, n).names;
    names.resize(std::max<size_t>(names.size(), 1));
    for (std::string& name : names) name = frame.live.contains(name) ? name : "";
    n.outputs.push_back(names);
  }
  return n;
}

// A complex tensor is a sequence of its two parts. Operators that only move elements get each.
Results Lower(const Operation& op, const Rule& rule, SourceNode& n) {
  const auto among = [&](const char* types) {
    return std::ranges::contains(Words(types), op.type);
  };
  const auto complex = [&](const std::string& name) { return n.program.Declared(name).complex(); };
  if (std::ranges::none_of(AllNames(op.inputs), complex) || op.type.starts_with("fft_c2") ||
      among("abs angle as_real assign conj imag real")) {
    return rule.lower(n);
  }
  if (!among("flip gather reshape reshape2 roll slice squeeze squeeze2 strided_slice transpose "
             "transpose2 unsqueeze unsqueeze2")) {
    Unsupported("it has a complex input; work on the real and imaginary parts instead");
  }
  Exprs parts;
  for (int part : {0, 1}) {
    n.part = part;
    parts.push_back(rule.lower(n)[0].tensor());
  }
  return Sequence(n.b, parts[0].type(), parts);
}

void Apply(const Frame& frame, const Operation& op, const Rule& rule, Scope& scope) {
  SourceNode n = Bind(frame, op, rule, scope);
  const Results results = Lower(op, rule, n);
  const Expr offsets = results.offsets ? *results.offsets : n.Offsets(0);
  Names given;
  for (const Names& slot : n.outputs) given.insert(given.end(), slot.begin(), slot.end());
  given.resize(std::min(given.size(), results.size()));
  for (size_t i = 0; i < given.size(); ++i) {
    // Before Paddle 2.5, a list of one stood for a scalar.
    const bool widen = results[i].is_tensor() && results[i].tensor().rank() == 0 &&
                       frame.program.Declared(given[i]).shape == Shape{1};
    scope.Set(given[i], widen ? Widened(results[i].tensor(), 1, 0) : results[i]);
    scope.Set(OffsetsName(given[i]), offsets);
  }
  // An input that is also an output, such as a running mean, changes only in training.
  const Names inputs = AllNames(op.inputs);
  for (const std::string& name : AllNames(op.outputs)) {
    if (!frame.live.contains(name) || std::ranges::contains(given, name) ||
        std::ranges::contains(inputs, name)) {
      continue;
    }
    frame.conversion.Note(
        op.name, op.type,
        Cat("its output '", name, "' is not supported; export the model without it"));
    scope.Set(name, std::nullopt);
  }
}

Items Values(const Scope& scope, const Names& names, Builder& b) {
  Items items;
  for (const std::string& name : names) {
    items.push_back(scope.Has(name) && !IsUnset(scope.Get(name)) ? scope.Get(name) : Unset(b));
  }
  return items;
}

// Gives `item` the type and rank of the other branch's result, where that changes no value.
Item Matched(const Item& item, const Item& other) {
  if (!item.is_tensor() || !other.is_tensor()) return item;
  const Expr &x = item.tensor(), &model = other.tensor();
  if (x.count() == 1 && model.count() == 1) return Reshaped(x, model.shape());
  if (!IsUnset(item)) return item;
  Shape shape = model.shape();
  std::ranges::replace(shape, kOpen, 0);
  return Expanded(model.Like(0), shape);
}

void ApplyControl(const Frame& frame, const Operation& op, Scope& scope) {
  Builder& b = frame.conversion.builder;
  const Names written = AllNames(op.outputs), conditions = AllNames(op.inputs);
  Require(conditions.size() == 1, "it needs one condition; export the model again");
  const Expr condition = scope.Get(conditions[0]).tensor();
  const auto trip = [&](const Expr&, const Items& states) {
    Scope inner(&scope);
    for (size_t i = 0; i < written.size(); ++i) inner.Set(written[i], states[i]);
    frame.Run(op.blocks[0], inner);
    return Trip{Values(inner, written, b), {}, inner.Get(conditions[0]).tensor()};
  };
  Items first;
  const auto branch = [&](size_t which) {
    Scope inner(&scope);
    if (which < op.blocks.size()) frame.Run(op.blocks[which], inner);
    Items items = Values(inner, written, b);
    for (size_t i = 0; i < first.size(); ++i) items[i] = Matched(items[i], first[i]);
    return first = items;
  };
  const Items results =
      op.type == "while"
          ? Repeat(condition.Index(INT64_MAX), Values(scope, written, b), trip, condition)
          : Branch(condition, [&] { return branch(0); }, [&] { return branch(1); });
  for (size_t i = 0; i < written.size(); ++i) scope.Set(written[i], results[i]);
}

// Its inputs and outputs are in the order of their slots' names.
void ApplyCustom(const Frame& frame, const Operation& op, Scope& scope) {
  Exprs inputs;
  for (const std::string& name : AllNames(op.inputs)) inputs.push_back(scope.Get(name).tensor());
  const Names written = AllNames(op.outputs);
  std::vector<Conversion::Declared> results;
  for (const std::string& name : written) {
    const Variable declared = frame.program.Declared(name);
    results.push_back({WorkingType(declared.type), declared.shape});
  }
  const Exprs outputs = frame.conversion.AddCustom(op.type, inputs, op.attributes, results);
  for (size_t i = 0; i < written.size(); ++i) scope.Set(written[i], outputs[i]);
}

bool IsKnown(const Operation& op, const Conversion& conversion) {
  return !op.blocks.empty() || AllRules().contains(op.type) || conversion.IsCustom(op.type);
}

// Also those in bodies that an earlier failure kept from being lowered.
void NoteUnknown(const Operation& op, Conversion& conversion) {
  if (!IsKnown(op, conversion)) conversion.NoteUnknown(op.name, op.type);
  for (const Block& block : op.blocks) {
    for (const Operation& inner : block.operations) NoteUnknown(inner, conversion);
  }
}

}  // namespace

void Frame::Run(const Block& block, Scope& scope) const {
  conversion.ExpectNodes(std::ssize(block.operations));
  for (const Operation& op : block.operations) {
    const auto lower = [&] {
      if (conversion.IsCustom(op.type)) return ApplyCustom(*this, op, scope);
      op.blocks.empty() ? Apply(*this, op, AllRules().at(op.type), scope)
                        : ApplyControl(*this, op, scope);
    };
    if (IsKnown(op, conversion) && conversion.Try(op.name, op.type, lower)) continue;
    NoteUnknown(op, conversion);
    for (const std::string& name : AllNames(op.outputs)) scope.Set(name, std::nullopt);
  }
}

}  // namespace skiff::lite::paddle
