#include "lite/importers/lower/control.h"

#include <ranges>
#include <unordered_set>

#include "lite/importers/lower/appends.h"
#include "lite/importers/lower/shapes.h"

namespace skiff::lite::lower {
namespace {

Expr AsCondition(const Expr& x) {
  const Expr truth = Cast(x, DataType::kBool);
  return truth.count() == 1 ? truth : Reshaped(truth, {});
}

std::vector<ValueId> IdsOf(std::span<const Expr> tensors) {
  return {std::from_range, tensors | std::views::transform(&Expr::id)};
}

// Items as control flow carries them: a sequence is two tensors.
struct Flat {
  struct Form {
    bool sequence;
    std::optional<Shape> common;
    friend bool operator==(const Form&, const Form&) = default;
  };

  explicit Flat(const Items& items = {}) {
    for (const Item& item : items) {
      if (item.is_tensor()) {
        tensors.push_back(item.tensor());
        forms.push_back({false, {}});
      } else {
        const Sequence::Packed packed = item.sequence().Pack();
        tensors.insert(tensors.end(), {packed.elements, packed.shapes});
        forms.push_back({true, packed.common});
      }
    }
  }

  // Tensors past the last form stay tensors.
  Items With(const Exprs& values) const {
    Items items;
    for (size_t i = 0; i < values.size(); ++i) {
      if (items.size() >= forms.size() || !forms[items.size()].sequence) {
        items.emplace_back(values[i]);
      } else {
        items.emplace_back(Sequence({values[i], values[i + 1], forms[items.size()].common}));
        ++i;
      }
    }
    return items;
  }

  // Makes the forms cover the other's too, and gives whether that changed them.
  bool Widen(const Flat& other) {
    Require(std::ranges::equal(forms, other.forms, {}, &Form::sequence, &Form::sequence),
            "its bodies' inputs and results do not match; export the model again");
    const std::vector<Form> before = forms;
    for (size_t i = 0; i < forms.size(); ++i) {
      forms[i].common = Common(forms[i].common, other.forms[i].common);
    }
    return forms != before;
  }

  Exprs tensors;
  std::vector<Form> forms;
};

// The nodes that a body added, taken out of the graph again.
struct Body {
  Body(Builder& builder, FunctionRef<Items()> build) {
    const size_t first = builder.node_count();
    try {
      results = Flat(build());
    } catch (const InvalidNode& invalid) {
      failure = invalid.what();
    } catch (...) {
      builder.Cut(first);
      throw;
    }
    nodes = builder.Cut(first);
  }

  std::vector<ValueId> Outputs() const { return IdsOf(results.tensors); }

  Flat results;
  std::vector<Node> nodes;
  std::optional<std::string> failure;
};

// Adds `op`, with `inputs` and then whatever else its bodies read besides `parameters`.
Exprs RunBodies(std::shared_ptr<Op> op, Exprs inputs, const Exprs& parameters,
                std::initializer_list<const Body*> bodies) {
  Builder& b = inputs[0].builder();
  std::vector<ValueId> read = IdsOf(parameters);
  for (const Body* body : bodies) AddFreeValues(b.values(), body->nodes, body->Outputs(), read);
  for (const Body* body : bodies) {
    op->bodies.push_back(
        std::make_shared<Graph>(Extract(b.values(), body->nodes, read, body->Outputs())));
  }
  for (size_t i = parameters.size(); i < read.size(); ++i) inputs.emplace_back(b, read[i]);
  return op->output_count() > 0 ? RunAll(std::move(op), inputs) : Exprs{};
}

// Makes a loop's first state fit what its body gives back, and gives whether it had to.
bool Adapt(Expr& first, Shape& assumed, const Expr& result) {
  const bool ranks_differ = first.rank() != result.rank();
  if (first.count() == 0 && (ranks_differ || first.type() != result.type())) {
    first =
        Constant(first.builder(), result.type(), Shape::Filled(std::max(result.rank(), 1), 0), {});
    assumed = first.shape();
    return true;
  }
  if (ranks_differ && first.count() == 1 && first.rank() < result.rank()) {
    first = Reshaped(first, Dims::Filled(result.rank(), 1));
    assumed = first.shape();
    return true;
  }
  if (ranks_differ) {
    Unsupported("a loop's state changes shape from ", assumed, " to ", result.shape(),
                "; give it one rank");
  }
  return std::exchange(assumed, lite::Common(assumed, result.shape())) != assumed;
}

// Moves what is the same in every trip ahead of the loop. It then runs even if there are no trips,
// so this takes only nodes that no values can make fail.
void Hoist(Builder& builder, Body& body, const Exprs& parameters) {
  std::unordered_set<ValueId> varying;
  for (const Expr& parameter : parameters) varying.insert(parameter.id());
  std::erase_if(body.nodes, [&](const Node& node) {
    const bool safe = node.As<MatMul>() || node.As<Elementwise>() || node.As<Transpose>() ||
                      node.As<Regroup>() || node.As<Reduce>() || node.As<Concat>();
    const bool moves =
        safe && std::ranges::none_of(node.inputs, [&](ValueId id) { return varying.contains(id); });
    if (moves) builder.Paste({&node, 1});
    if (!moves) varying.insert(node.outputs.begin(), node.outputs.end());
    return moves;
  });
}

// `first`, followed along `axis` by the rows that a loop has joined.
Expr Extended(const Expr& first, int64_t axis, Expr rows) {
  if (rows.shape().Sub(1, rows.rank()).Contains(kOpen)) {  // With no trips, open sizes come out 0.
    const Expr own = Moved(first, axis, 0).DimList(1);
    rows = Reshaped(rows, {rows.Dim(0), Where(Equal(rows.Dim(0), 0), own, rows.DimList(1))});
  }
  return Joined({first, Moved(rows, 0, axis)}, axis);
}

// Adds a Loop, and gives its last states and collected values. `inputs` are its first two, and the
// `parameters` are the trip's number and the states.
Exprs RunLoop(Exprs inputs, const Exprs& firsts, const Exprs& parameters, Body body) {
  Builder& b = inputs[0].builder();
  const std::vector<Append> appends =
      FindAppends(b.values(), body.nodes, IdsOf(std::span(parameters).subspan(1)), body.Outputs());
  Exprs kept{parameters[0]};
  int joined = 0;
  const Body ending(b, [&] {
    const Exprs& given = body.results.tensors;
    Items results{given[0]}, rows;
    for (const auto& [i, append] : std::views::enumerate(appends)) {
      Exprs pieces;
      for (ValueId id : append.pieces) pieces.emplace_back(b, id);
      if (pieces.empty()) {
        inputs.push_back(firsts[i]);
        kept.push_back(parameters[i + 1]);
        results.emplace_back(given[i + 1]);
      } else {
        rows.emplace_back(Moved(Joined(pieces, append.axis), append.axis, 0));
        ++joined;
      }
    }
    results.append_range(given | std::views::drop(firsts.size() + 1));
    results.append_range(rows);
    return results;
  });
  if (ending.failure) Invalid(*ending.failure);
  body.nodes.append_range(ending.nodes);
  body.results = ending.results;

  Exprs results = RunBodies(std::make_shared<Loop>(kept.size() - 1, joined), inputs, kept, {&body});
  const Exprs rows(results.end() - joined, results.end());
  results.erase(results.end() - joined, results.end());
  auto next = rows.begin();
  for (const auto& [i, append] : std::views::enumerate(appends)) {
    if (append.pieces.empty()) continue;
    results.insert(results.begin() + i, Extended(firsts[i], append.axis, *next++));
  }
  return results;
}

// The loop without the states that it only passes on. Some exporters carry weights that way, and
// they must be constants to be folded and packed.
Items RepeatWithout(const std::vector<bool>& passed_on, const Expr& most_trips, const Items& states,
                    FunctionRef<Trip(const Expr&, const Items&)> body, const MaybeExpr& start) {
  const auto without = [&](const Items& all) {
    Items some;
    for (size_t i = 0; i < all.size(); ++i) {
      if (i >= states.size() || !passed_on[i]) some.push_back(all[i]);
    }
    return some;
  };
  const auto with = [&](Items some) {
    for (int i = 0; i < std::ssize(states); ++i) {
      if (passed_on[i]) some.insert(some.begin() + i, states[i]);
    }
    return some;
  };
  const auto shorter = [&](const Expr& number, const Items& now) {
    Trip trip = body(number, with(now));
    trip.states = without(trip.states);
    return trip;
  };
  return with(Repeat(most_trips, without(states), shorter, start));
}

}  // namespace

Expr Guarded(const Expr& x, const Expr& condition, const std::string& message) {
  Guard op;
  op.message = message;
  if (!condition.constant()) return Run(op, {x, condition});
  Require(!std::ranges::contains(condition.AsIntegers(), 0), message);
  return x;
}

Items Guarded(const Items& items, const Expr& condition, const std::string& message) {
  Flat flat(items);
  for (Expr& tensor : flat.tensors) tensor = Guarded(tensor, condition, message);
  return flat.With(flat.tensors);
}

Items Branch(const Expr& condition, FunctionRef<Items()> yes, FunctionRef<Items()> no) {
  const Expr truth = AsCondition(condition);
  if (truth.constant()) return truth.AsInteger() != 0 ? yes() : no();
  Builder& b = truth.builder();
  const std::string name = b.name();
  Body first(b, yes);
  const Body second(b, no);
  b.SetName(name);
  if (first.failure && second.failure) Invalid(*first.failure);
  if (first.failure || second.failure) {
    const Body& valid = first.failure ? second : first;
    b.Paste(valid.nodes);
    return Guarded(valid.results.With(valid.results.tensors), first.failure ? ~truth : truth,
                   Cat("these inputs lead to a branch that is not valid: ",
                       first.failure.value_or(second.failure.value_or(""))));
  }
  first.results.Widen(second.results);
  for (size_t i = 0; i < first.results.tensors.size(); ++i) {
    const Shape one = first.results.tensors[i].shape(), other = second.results.tensors[i].shape();
    if (one.size() == other.size()) continue;
    throw RanksDiffer(Cat("its branches give shapes ", one, " and ", other,
                          "; fix the inputs' shapes with --input_shape"));
  }
  return first.results.With(RunBodies(std::make_shared<If>(), {truth}, {}, {&first, &second}));
}

Items Repeat(const Expr& most_trips, const Items& states,
             FunctionRef<Trip(const Expr& trip, const Items& states)> body,
             const MaybeExpr& start) {
  Builder& b = most_trips.builder();
  const std::string name = b.name();
  const Expr always = Scalar(b, 1, DataType::kBool);
  Flat first(states);
  const size_t count = first.tensors.size();
  std::vector<Shape> assumed(count);
  std::ranges::transform(first.tensors, assumed.begin(), &Expr::shape);
  // Dimensions that a trip changes are opened, until the body gives what it was promised.
  for (int attempt = 0;; ++attempt) {
    if (attempt > 2 * kMaxRank) Unsupported("its states' shapes do not settle; give each one rank");
    Exprs parameters{{b, b.AddParameter(DataType::kInt64, {})}};
    for (size_t i = 0; i < count; ++i) {
      parameters.emplace_back(b, b.AddParameter(first.tensors[i].type(), assumed[i]));
    }
    Flat next;
    std::vector<bool> passed_on(states.size());
    Body built(b, [&] {
      const Items given = first.With({parameters.begin() + 1, parameters.end()});
      const Trip trip = body(parameters[0], given);
      for (size_t i = 0; i < std::min(given.size(), trip.states.size()); ++i) {
        passed_on[i] = given[i].is_tensor() && trip.states[i].is_tensor() &&
                       given[i].tensor().id() == trip.states[i].tensor().id();
      }
      next = Flat(trip.states);
      Items results{AsCondition(trip.go_on.value_or(always))};
      for (size_t i = 0; i < std::min(count, next.tensors.size()); ++i) {
        Expr& state = next.tensors[i];
        // Frameworks mix scalars and lists of one freely.
        if (state.count() == 1 && state.rank() < assumed[i].size()) {
          state = Reshaped(state, Dims::Filled(assumed[i].size(), 1));
        }
        results.emplace_back(state);
      }
      results.insert(results.end(), trip.collected.begin(), trip.collected.end());
      return results;
    });
    b.SetName(name);
    bool changed = !built.failure && first.Widen(next);
    for (size_t i = 0; i < count; ++i) {
      if (!built.failure) changed |= Adapt(first.tensors[i], assumed[i], next.tensors[i]);
      // The body may not be valid for the first states, if it does not read them until later.
      const Shape open = Shape::Filled(assumed[i].size(), kOpen);
      if (built.failure) changed |= std::exchange(assumed[i], open) != open;
    }
    if (changed) continue;
    if (built.failure) Invalid(*built.failure);
    if (std::count(passed_on.begin(), passed_on.end(), true) > 0) {
      return RepeatWithout(passed_on, most_trips, states, body, start);
    }
    Hoist(b, built, parameters);
    const Exprs limits{Reshaped(ToInt64(most_trips), {}), AsCondition(start.value_or(always))};
    return first.With(RunLoop(limits, first.tensors, parameters, std::move(built)));
  }
}

Items While(Builder& builder, const Items& states, FunctionRef<Expr(const Items&)> condition,
            FunctionRef<Items(const Items&)> body) {
  const auto trip = [&](const Expr&, const Items& now) {
    const Items next = body(now);
    return Trip{next, {}, condition(next)};
  };
  return Repeat(Scalar(builder, INT64_MAX, DataType::kInt64), states, trip, condition(states));
}

}  // namespace skiff::lite::lower
