#include "lite/importers/onnx/attention.h"

#include <cmath>

namespace skiff::lite::onnx {
namespace {

Expr ScaleFor(const Expr& q, double scale) {
  return scale != 0 ? q.Like(scale) : 1 / Sqrt(Cast(q.Dim(-1), q.type()));
}

// What the masks add to the scores, if there are any. `past` is the number of cached keys.
MaybeExpr MaskBias(N n, const Expr& scores, const Expr& past) {
  MaybeExpr bias;
  const auto add = [&](const Expr& term) { bias = bias ? *bias + term : term; };
  const auto as_bias = [&](const Expr& allowed) {
    return Where(allowed, scores.Like(0), -INFINITY);
  };
  const Expr key = Iota(scores.Dim(3));
  Expr offset = past;
  if (n.Optional(3)) {
    const Expr mask = n[3].type() == DataType::kBool ? as_bias(n[3]) : Cast(n[3], scores.type());
    add(Padded(mask, {-1}, {0}, {scores.Dim(3) - mask.Dim(-1)}, PadMode::kConstant, -INFINITY));
  }
  if (n.Optional(6)) {
    add(as_bias(key < Along(n[6], scores, 0)));
    offset = Along(n[6], scores, 0) - scores.Dim(2);
  }
  const Expr ahead = key - (Widened(Iota(scores.Dim(2)), 0, 1) + offset);
  const int64_t left = n.Integer("left_window_size", -1),
                right = n.Flag("is_causal") ? 0 : n.Integer("right_window_size", -1);
  if (left >= 0) add(as_bias(ahead >= -left));
  if (right >= 0) add(as_bias(ahead <= right));
  return bias;
}

Results Attention(N n) {
  const int64_t shared_heads = n.Integer("kv_num_heads", 1);
  const Expr q = SplitHeads(n[0], n.Integer("q_num_heads", 1));
  Expr k = SplitHeads(n[1], shared_heads), v = SplitHeads(n[2], shared_heads);
  if (n.Optional(4)) k = Joined({n[4], k}, 2);
  if (n.Optional(5)) v = Joined({n[5], v}, 2);
  const Expr raw = Scores(q, k, n.Real("scale", 0));
  const double cap = n.Real("softcap", 0);
  const Expr capped = cap > 0 ? Tanh(raw / cap) * cap : raw;
  const MaybeExpr bias = MaskBias(n, raw, n.Optional(4) ? n[4].Dim(2) : q.Index(0));
  const Expr masked = bias ? capped + *bias : capped;
  Expr weights = Softmaxed(masked, -1);
  if (bias) {  // A query that sees no key gives zeros.
    const Expr sees = Reduced(Reduce::Kind::kMax, *bias, {-1}, true) > -INFINITY;
    if (!sees.constant() || std::ranges::contains(sees.AsIntegers(), 0)) {
      weights = Where(sees, weights, 0);
    }
  }
  const Expr y = MatrixProduct(Cast(weights, v.type()), SharedHeads(v, q));
  const Exprs stages{raw, capped, masked, weights};
  return {n[0].rank() == 3 ? JoinHeads(y) : y, k, v,
          stages[n.Integer("qk_matmul_output_mode", 0) & 3]};
}

Results FlexAttention(N n) {
  const auto modified = [&](const char* body, const Expr& x) {
    return n.graphs.contains(body) ? n.Call(body, {x}).at(0).tensor() : x;
  };
  const Expr scores = modified("score_mod", Scores(n[0], n[1], n.Real("scale", 0)));
  return MatrixProduct(modified("prob_mod", Softmaxed(scores, -1)), SharedHeads(n[2], n[0]));
}

Results LinearAttention(N n) {
  const int64_t key_heads = n.Integer("kv_num_heads", 1);
  const int64_t heads = n.Integer("v_num_heads", 0) > 0 ? n.Integer("v_num_heads", 0) : key_heads;
  const Expr v = SplitHeads(n[2], heads), k = SharedHeads(SplitHeads(n[1], key_heads), v);
  Expr q = SplitHeads(n[0], n.Integer("q_num_heads", 1));
  if (heads != key_heads) q = SharedHeads(q, v);
  const Expr first =
      n.Optional(3) ? n[3] : Expanded(v.Like(0), {v.DimList(0, 2), k.Dim(3), v.Dim(3)});
  const auto body = [&](const Expr& trip, const Items& states) {
    // One step, as [batch, heads, 1, size].
    const auto now = [&](const Expr& x) { return Gathered(x, List{trip}.In(n.b), 2); };
    Expr state = states[0].tensor(), update = now(v);
    if (n.Optional(4)) state = state * Exp(Swapped(now(SplitHeads(n[4], heads)), 2, 3));
    if (n.Optional(5)) {
      update = (update - MatrixProduct(now(k), state)) * now(Moved(Widened(n[5], 0, 1), 2, 1));
    }
    state = state + Swapped(now(k), 2, 3) * update;
    const Expr y = Merged(MatrixProduct(now(q), SharedHeads(state, q)), 1, 4) *
                   ScaleFor(q, n.Real("scale", 0));
    return Trip{{state}, n.Wants(2) ? Exprs{y, state} : Exprs{y}};
  };
  const Exprs results = TensorsOf(Repeat(v.Dim(2), {first}, body));
  return {Swapped(results[1], 0, 1), results[0], Swapped(results.back(), 0, 1)};
}

Results RotaryEmbedding(N n) {
  const auto angles = [&](int i) { return n.Optional(3) ? Gathered(n[i], n[3], 0) : n[i]; };
  return Rotated(n, n[0], angles(1), angles(2), n.Integer("num_heads", 1));
}

}  // namespace

Expr SplitHeads(const Expr& x, int64_t heads) {
  return x.rank() == 4 ? x : Swapped(Unflattened(x, 2, {heads, -1}), 1, 2);
}

Expr SharedHeads(const Expr& x, const Expr& like, int64_t axis) {
  if (x.size(axis) != kOpen && x.size(axis) == like.size(axis)) return x;
  return Gathered(x, Iota(like.Dim(axis)) / (like.Dim(axis) / x.Dim(axis)), axis);
}

Expr Scores(const Expr& q, const Expr& k, double scale) {
  return MatrixProduct(q, SharedHeads(k, q), false, true) * ScaleFor(q, scale);
}

Expr Rotated(N n, const Expr& x, const Expr& cosines, const Expr& sines, int64_t heads) {
  const Expr all = SplitHeads(x, heads);
  const int64_t given = n.Integer("rotary_embedding_dim", 0);
  const Expr size = given > 0 ? x.Index(given) : cosines.Dim(-1) * 2;
  const auto angles = [&](const Expr& y) {
    return Unsqueezed(SlicedAlong(y, -1, 0, size / 2), {-3});
  };
  const bool interleaved = n.Flag("interleaved") || n.Flag("rotary_interleaved");
  const int pair_axis = interleaved ? 4 : 3;
  const Exprs parts = Unstacked(
      Unflattened(SlicedAlong(all, 3, 0, size), 3, interleaved ? Dims{-1, 2} : Dims{2, -1}),
      pair_axis);
  const Expr cos = angles(cosines), sin = angles(sines);
  const Expr turned =
      Stacked({parts[0] * cos - parts[1] * sin, parts[0] * sin + parts[1] * cos}, pair_axis);
  const Expr y = Joined({Merged(turned, 3, 5), SlicedAlong(all, 3, size)}, 3);
  return x.rank() == 3 ? JoinHeads(y) : y;
}

Rules AttentionRules() {
  return {{"Attention", Attention},
          {"LinearAttention", LinearAttention},
          {"RotaryEmbedding", RotaryEmbedding},
          {"ai.onnx.preview.FlexAttention", FlexAttention}};
}

}  // namespace skiff::lite::onnx
