// Operators on sequences that lie end to end.
#include <cmath>

#include "lite/importers/paddle/spans.h"

namespace skiff::lite::paddle {
namespace {

using enum Scatter::Kind;

Expr Pooled(const Spans& spans, const Expr& x, const std::string& kind) {
  const Expr lengths = spans.Lengths(), count = AsRowsOf(Cast(lengths, x.type()), x);
  if (kind == "FIRST") return RowsOr(x, spans.Starts(), lengths > 0, 0);
  if (kind == "LAST") return RowsOr(x, spans.Starts() + lengths - 1, lengths > 0, 0);
  if (kind == "MAX") return spans.Combine(x, kMax, -INFINITY);
  if (kind == "MIN") return spans.Combine(x, kMin, INFINITY);
  const Expr sum = spans.Combine(x, kAdd, 0);
  if (kind == "SUM") return sum;
  if (kind == "SQRT") return sum / Sqrt(count);
  if (kind == "AVERAGE" || kind == "MEAN") return sum / Max(count, 1);
  Unsupported("pooltype '", kind, "' is not supported; export the model with another");
}

Results PoolNode(N n, const Spans& spans) {
  const Expr pooled = Pooled(spans, n[0], n.Text("pooltype", "AVERAGE"));
  return Results(Where(AsRowsOf(spans.Lengths() > 0, pooled), pooled, n.Real("pad_value", 0)))
      .With(List{}.In(n.b));
}

Results SegmentPool(N n) {
  const Expr ids = List{n[1]}.In(n.b),
             sorted = SlicedAlong(ids, 0, 1) >= SlicedAlong(ids, 0, 0, -1);
  const Expr zeros = Expanded(ids.Like(0), {Picked(List{-1, ids}.In(n.b), 0, -1) + 1});
  const Expr checked = Guarded(ids, sorted, "its segment ids must be sorted");
  return PoolNode(n, Spans::OfLengths(Scattered(zeros, checked, ids.Like(1), 0, kAdd)));
}

Results SoftmaxNode(N n) {
  const Spans spans = Spans::Of(n, 0);
  const Expr owners = spans.Owners();
  const Expr powers = Exp(n[0] - Gathered(Pooled(spans, n[0], "MAX"), owners, 0));
  return powers / Gathered(Pooled(spans, powers, "SUM"), owners, 0);
}

// For each row, `count` rows of its sequence from `start` places later, or zeros: [rows, count,
// ...].
Expr Context(N n, int64_t start, const Expr& count) {
  const Spans spans = Spans::Of(n, 0);
  const auto column = [&](const Expr& list) {
    return Widened(Gathered(list, spans.Owners(), 0), 0, 1);
  };
  const Expr place = Widened(spans.Places(), 0, 1) + Iota(count) + start;
  return RowsOr(n[0], column(spans.Starts()) + place,
                (place >= 0) & (place < column(spans.Lengths())), 0);
}

Results Convolve(N n) {
  if (n.Flag("padding_trainable") || n.Integer("context_stride", 1) != 1) {
    Unsupported("it has trained padding or a stride; export the model without them");
  }
  const Expr count = n[0].Index(n.Integer("context_length", 1));
  return MatrixProduct(AsMatrix(Context(n, n.Integer("context_start", 0), count), 1), n[2]);
}

Results RowConv(N n) {
  if (n[0].rank() == 2) return Sum(Context(n, 0, n[1].Dim(0)) * n[1], {1});
  const auto op = std::make_shared<Conv>();
  op->window = Window::Dense(1);
  op->window.pad_end = {n[1].KnownSize(0) - 1};
  op->groups = n[1].KnownSize(1);
  return Spatial(op, {n[0], Unsqueezed(n[1], {1})}, false);
}

// Repeats x's sequences, or its rows if it has no offsets, by the lengths of y's.
Results ExpandNode(N n) {
  const Expr has_offsets = Min(n.Offsets(0).Dim(0), 1), rows = n[0].Dim(0);
  const Expr own = SlicedAlong(Spans::Of(n, 0).offsets, 0, 0, has_offsets * kEnd);
  const Spans source{Joined({own, Iota((rows + 1) * (1 - has_offsets))}, 0)},
      times = Spans::Of(n, 1);
  const Expr chosen = Guarded(times.Owners(), Equal(source.Count(), times.Count()),
                              "its inputs hold different numbers of sequences");
  const Spans result = Spans::OfLengths(Gathered(source.Lengths(), chosen, 0));
  const Expr starts = Gathered(Gathered(source.Starts(), chosen, 0), result.Owners(), 0);
  return Results(Gathered(n[0], starts + result.Places(), 0))
      .With(SlicedAlong(result.offsets, 0, 0, has_offsets * kEnd));
}

Results ExpandAs(N n) {
  const Spans spans = Spans::Of(n, 1);
  const Expr x =
      Guarded(n[0], Equal(n[0].Dim(0), spans.Count()), "it needs a row for each sequence");
  return Results(Gathered(x, spans.Owners(), 0)).With(spans.offsets);
}

Results Reverse(N n) {
  const Spans spans = Spans::Of(n, 0);
  return Gathered(n[0], Gathered(spans.offsets, spans.Owners() + 1, 0) - 1 - spans.Places(), 0);
}

Results Concatenate(N n) {
  Exprs owners, lengths;
  for (const std::string& name : n.inputs[0].names) {
    SourceNode one = n;
    one.inputs.front().names = {name};
    const Spans spans = Spans::Of(one, 0);
    owners.push_back(spans.Owners());
    lengths.push_back(spans.Lengths());
  }
  return Results(Gathered(Joined(n.Tensors(0), 0), Sorted(Joined(owners, 0), 0).indices, 0))
      .With(Spans::OfLengths(Sum(Stacked(lengths, 0), {0})).offsets);
}

Results ReshapeNode(N n) {
  const int64_t width = n.Integer("new_dim", 1);
  const Expr rows = Reshaped(n[0], {-1, width}), ends = Spans::Of(n, 0).offsets * n[0].Dim(1);
  return Results(Guarded(rows, Equal(ends % width, 0), "a sequence does not fill whole rows"))
      .With(ends / width);
}

Results PadNode(N n) {
  const Spans spans = Spans::Of(n, 0);
  const int64_t fixed = n.Integer("padded_length", -1);
  const Expr steps = fixed < 0 ? spans.Longest() : n[0].Index(fixed);
  const Expr x = Guarded(n[0], spans.Longest() <= steps, "a sequence is longer than padded_length");
  return Results{spans.Pad(x, steps, n[1].count() == 1 ? n.Number(1) : n[1]), spans.Lengths()}.With(
      List{}.In(n.b));
}

Results Unpad(N n) {
  const Spans spans = Spans::OfLengths(n[1]);
  return Results(Widened(spans.Unpad(n[0]), 0, n[0].rank() == 2)).With(spans.offsets);
}

Results Mask(N n) {
  const Expr given = n.Number(1, -1, DataType::kInt64);
  const bool fixed = given.constant() && given.AsInteger() >= 0;
  const Expr steps = fixed ? given : Where(given < 0, Spans::OfLengths(n[0]).Longest(), given);
  return Cast(Iota(steps) < Unsqueezed(ToInt64(n[0]), {-1}), n.Type(DataType::kInt64));
}

Results Reset(N n) {
  if (n.Flag("append")) Unsupported("it nests sequences; export the model with one level of them");
  if (!n.Given(1)) return Results(n[0]).With(List(n.Integers("target_lod")).In(n.b));
  const bool holds_offsets = n[1].type() == DataType::kInt32 && !n.Declared(1).has_offsets;
  return Results(n[0]).With(holds_offsets ? n.ListAt(1) : n.Offsets(1));
}

// Greedy CTC decoding: drops blanks, and labels that repeat the one before.
Results CtcAlign(N n) {
  const bool padded = n.Given(1);
  const Spans spans = padded ? Spans::OfLengths(n[1]) : Spans::Of(n, 0);
  const Expr labels = padded ? spans.Unpad(n[0]) : Flattened(n[0]);
  Expr keep = ~Equal(labels, n.Integer("blank", 0));
  if (n.Flag("merge_repeated", true)) {
    const Expr before = Gathered(labels, Iota(labels.Dim(0)) - 1, 0);
    keep = keep & (Equal(spans.Places(), 0) | ~Equal(labels, before));
  }
  const Expr kept = Gathered(labels, Positions(keep), 0);
  const Spans result = Spans::OfLengths(spans.Combine(ToInt64(keep), kAdd, 0));
  if (padded) {
    return {result.Pad(kept, n[0].Dim(1), n.Integer("padding_value", 0)),
            Cast(Widened(result.Lengths(), 0, 1), labels.type())};
  }
  // When nothing is left, Paddle gives one -1.
  const Expr or_none = Padded(kept, {0}, {0}, {1 - Min(kept.Dim(0), 1)}, PadMode::kConstant, -1);
  return Results(Widened(or_none, 0, 1)).With(result.offsets);
}

}  // namespace

Rules SequenceRules() {
  // clang-format off
  return {
      {"ctc_align", "Input InputLength > Output OutputLength", CtcAlign},
      {"lod_reset", "X Y", Reset},
      {"row_conv", "X Filter", RowConv},
      {"segment_pool", "X SegmentIds", SegmentPool},
      {"sequence_concat", "X", Concatenate},
      {"sequence_conv", "X PaddingData Filter", Convolve},
      {"sequence_expand", "X Y", ExpandNode},
      {"sequence_expand_as", "X Y", ExpandAs},
      {"sequence_mask", "X MaxLenTensor|maxlen > Y", Mask},
      {"sequence_pad", "X PadValue > Out Length", PadNode},
      {"sequence_pool", "X", SKIFF_RULE(PoolNode(n, Spans::Of(n, 0)))},
      {"sequence_reshape", "X", ReshapeNode},
      {"sequence_reverse", "X > Y", Reverse},
      {"sequence_softmax", "X", SoftmaxNode},
      {"sequence_unpad", "X Length", Unpad},
  };
  // clang-format on
}

}  // namespace skiff::lite::paddle
