// Branches, loops and sequences.
#include "lite/importers/onnx/rules.h"
#include "lite/importers/onnx/tensors.h"

namespace skiff::lite::onnx {
namespace {

Items Part(const Items& items, size_t first, size_t last) {
  Require(first <= last && last <= items.size(), "its body has too few inputs or outputs");
  return {items.begin() + static_cast<ptrdiff_t>(first),
          items.begin() + static_cast<ptrdiff_t>(last)};
}

Results IfNode(N n) {
  const auto take = [&](bool yes) { return n.Call(yes ? "then_branch" : "else_branch", {}); };
  if (!n.answers.empty()) return take(n.Decide(n[0]));
  try {
    return Branch(n[0], [&] { return take(true); }, [&] { return take(false); });
  } catch (const RanksDiffer&) {
    throw Undecided(n[0]);
  }
}

Results LoopNode(N n) {
  const Expr most = n.Optional(0).value_or(Scalar(n.b, INT64_MAX, DataType::kInt64));
  const auto body = [&](const Expr& trip, const Items& states) {
    Items arguments{trip, Scalar(n.b, 1, DataType::kBool)};
    arguments.insert(arguments.end(), states.begin(), states.end());
    const Items results = n.Call("body", arguments);
    return Trip{Part(results, 1, states.size() + 1),
                TensorsOf(Part(results, states.size() + 1, results.size())),
                n.Optional(1) || !n.Optional(0) ? MaybeExpr(results.at(0).tensor()) : std::nullopt};
  };
  return Repeat(most, n.Rest(2), body, n.Optional(1));
}

Items Scanned(N n, const Items& all) {
  const char* directions = n.opset < 9 ? "directions" : "scan_input_directions";
  const auto entry = [&](const char* list, size_t i) {
    return i < n.Integers(list).size() ? n.Integers(list)[i] : 0;
  };
  const size_t count = all.size() - n.Integer("num_scan_inputs", 1);
  const Exprs scanned = TensorsOf(Part(all, count, all.size()));
  Require(!scanned.empty(), "it has nothing to scan; export the model again");
  const auto body = [&](const Expr& trip, const Items& states) {
    Items arguments = states;
    for (size_t i = 0; i < scanned.size(); ++i) {
      const Expr index = entry(directions, i) != 0 ? -1 - trip : trip;
      arguments.emplace_back(Gathered(scanned[i], index, entry("scan_input_axes", i)));
    }
    const Items results = n.Call("body", arguments);
    return Trip{Part(results, 0, count), TensorsOf(Part(results, count, results.size()))};
  };
  Items results = Repeat(scanned[0].Dim(entry("scan_input_axes", 0)), Part(all, 0, count), body);
  for (size_t i = count; i < results.size(); ++i) {
    const Expr& stack = results[i].tensor();
    results[i] = Moved(entry("scan_output_directions", i - count) != 0 ? Flipped(stack, 0) : stack,
                       0, entry("scan_output_axes", i - count));
  }
  return results;
}

// In opset 8 every input and output has a batch axis in front.
Results Scan(N n) {
  if (n.opset > 8) return Scanned(n, n.Rest());
  if (n.Optional(0)) {
    Unsupported("sequence_lens is not supported; export the model with opset 9 or later");
  }
  return Repeat(n[1].Dim(0), {}, [&](const Expr& trip, const Items&) {
    Items one;
    for (const Expr& x : n.Tensors(1)) one.emplace_back(Gathered(x, trip, 0));
    return Trip{{}, TensorsOf(Scanned(n, one))};
  });
}

Results SplitToSequence(N n) {
  const int64_t axis = n.Integer("axis", 0);
  const Expr length = n[0].Dim(axis), size = ToInt64(n.Optional(1).value_or(length.Index(1)));
  if (size.rank() > 0) return Sequence::Cut(n[0], axis, size, false);
  // The standard ignores keepdims next to a size, but PyTorch's unbind gives both.
  const bool drop_axis = !n.Flag("keepdims", true) && size.constant() && size.AsInteger() == 1;
  return Sequence::Cut(n[0], axis, Min(length - Range(length.Index(0), length, size), size),
                       drop_axis);
}

Results SequenceMap(N n) {
  const Expr length = n.ItemAt(0).sequence().Length();
  const auto append = [&](const Expr& i, Items results) {
    Items arguments = n.Rest();
    for (Item& item : arguments) item = item.is_tensor() ? item : item.sequence().At(i);
    const Items mapped = n.Call("body", arguments);
    for (size_t k = 0; k < results.size(); ++k) {
      results[k] = results[k].sequence().Appended(mapped.at(k).tensor());
    }
    return results;
  };
  Items results(n.wanted.size(), Sequence(n.b, DataType::kFloat32));
  if (!length.constant()) {
    return Repeat(length, results,
                  [&](const Expr& i, const Items& states) { return Trip{append(i, states)}; });
  }
  for (int64_t i = 0; i < length.AsInteger(); ++i) results = append(length.Index(i), results);
  return results;
}

const Sequence& First(N n) { return n.ItemAt(0).sequence(); }

Results SequenceInsert(N n) {
  const bool at_end = !n.Optional(2) || First(n).IsLength(n[2]);
  return at_end ? First(n).Appended(n[1]) : First(n).Spliced(n[2], n[2], n[1]);
}

Results SequenceErase(N n) {
  const Expr at = ToInt64(n.Optional(1).value_or(First(n).Length() - 1));
  const Expr first = Where(at < 0, at + First(n).Length(), at);
  return First(n).Spliced(first, first + 1, {});
}

}  // namespace

Rules ControlRules() {
  // clang-format off
  return {
      {"ConcatFromSequence", SKIFF_RULE(First(n).Join(n.Integer("axis", 0), n.Flag("new_axis")))},
      {"If", IfNode},
      {"Loop", LoopNode},
      {"Scan", Scan},
      {"SequenceAt", SKIFF_RULE(First(n).At(n[1]))},
      {"SequenceConstruct", SKIFF_RULE(Sequence(n.b, n[0].type(), n.Tensors()))},
      {"SequenceEmpty", SKIFF_RULE(Sequence(n.b, WorkingType(n.Integer("dtype", 1))))},
      {"SequenceErase", SequenceErase},
      {"SequenceInsert", SequenceInsert},
      {"SequenceLength", SKIFF_RULE(First(n).Length())},
      {"SequenceMap", SequenceMap},
      {"SplitToSequence", SplitToSequence},
  };
  // clang-format on
}

}  // namespace skiff::lite::onnx
