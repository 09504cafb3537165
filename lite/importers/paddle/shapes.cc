// Operators that reshape, reorder, cut, join and pad.
#include "lite/importers/paddle/rules.h"

namespace skiff::lite::paddle {
namespace {

// Paddle leaves a named axis alone if its size is not 1.
Results Squeeze(N n) {
  const Dims named = n.ListAt(1).AsDims();
  if (named.empty() || n[0].rank() == 0) return SqueezedAll(n[0]);
  Dims axes;
  for (int64_t axis : named) {
    if (MayEqual(n[0].size(axis), 1) && !axes.Contains(n[0].Axis(axis))) {
      axes.push_back(n[0].Axis(axis));
    }
  }
  return Squeezed(n[0], axes);
}

Results Unsqueeze(N n) {
  Expr x = n[0];
  for (int64_t axis : n.ListAt(1).AsDims()) x = Unsqueezed(x, {axis});
  return x;
}

Results FlattenRange(N n) {
  if (n[0].rank() == 0) return Flattened(n[0]);
  return Merged(n[0], n[0].Axis(n.Integer("start_axis", 1)),
                n[0].Axis(n.Integer("stop_axis", 1)) + 1);
}

Results Concatenate(N n) {
  const int64_t axis = n.IntegerAt(1, 0);
  if (!n.ItemAt(0).is_tensor()) return n.ItemAt(0).sequence().Join(axis, false);
  return Joined(Promoted(n.Tensors(0)), axis);
}

Results Split(N n) {
  const int64_t axis = n.IntegerAt(2, 0);
  if (n.Integer("num", 0) > 0 || !n.Given(1)) return SplitEvenly(n[0], axis, n.OutputCount());
  return SplitInto(n[0], axis, n.ListAt(1));
}

Results Unstack(N n) {
  const int64_t axis = n.Integer("axis", 0);
  const Expr x = Guarded(n[0], Equal(n[0].Dim(axis), n.OutputCount()),
                         "its input does not have a slice for each output");
  Exprs slices;
  for (int64_t i = 0; i < n.OutputCount(); ++i) slices.push_back(Picked(x, axis, i));
  return slices;
}

Results SliceArray(N n) {
  const Sequence array = n.ItemAt(0).sequence();
  if (!n.Integers("decrease_axis").empty()) return array.At(n.ListAt(1));
  const Expr length = array.Length();
  return array.Spliced(n.ListAt(2), length, {}).Spliced(length.Index(0), n.ListAt(1), {});
}

Results SliceNode(N n) {
  if (!n.ItemAt(0).is_tensor()) return SliceArray(n);
  const Dims axes = n[0].Axes(n.Short("axes")), dropped = n[0].Axes(n.Short("decrease_axis"));
  const Expr starts = n.ListAt(1);
  const Expr steps = n.Given(3) ? n.ListAt(3) : List(Dims::Filled(axes.size(), 1)).In(n.b);
  Exprs ends = Unstacked(n.ListAt(2), 0);
  for (int i = 0; i < std::min<int64_t>(axes.size(), std::ssize(ends)); ++i) {
    ends[i] =
        SliceEnd(n, Picked(starts, 0, i), ends[i], Picked(steps, 0, i), dropped.Contains(axes[i]));
  }
  return Squeezed(Sliced(n[0], axes, starts, ends, steps), dropped);
}

Results Crop(N n) {
  const Expr offsets = n.Given(2) ? n.ListAt(2) : n[0].DimList() * 0, sizes = n.ListAt(1);
  return Sliced(n[0], n[0].AxesFrom(0), offsets, Where(sizes < 0, kEnd, offsets + sizes),
                Dims::Filled(n[0].rank(), 1));
}

Results Tile(N n) {
  const Expr counts = n.ListAt(1);
  const int spare = static_cast<int>(counts.KnownSize(0)) - n[0].rank();
  return Tiled(Widened(n[0], spare, 0), {List(Dims::Filled(-spare, 1)).In(n.b), counts});
}

Results Meshgrid(N n) {
  Exprs lines = n.Tensors(0);
  for (int after = static_cast<int>(lines.size()); Expr& line : lines) {
    line = Widened(Flattened(line), 0, --after);
  }
  return Broadcasted(lines);
}

Results Flip(N n) {
  Expr x = n[0];
  for (int64_t axis : n.ListAt(1).AsDims()) x = Flipped(x, axis);
  return x;
}

Results Roll(N n) {
  const bool flat = n.Integers("axis").empty();
  Expr x = flat ? Flattened(n[0]) : n[0];
  for (int i = 0; int64_t axis : n.Short("axis", {0})) {
    const Expr cut = -Picked(n.ListAt(1), 0, i++) % Max(x.Dim(axis), 1);
    x = Joined({SlicedAlong(x, axis, cut), SlicedAlong(x, axis, 0, cut)}, axis);
  }
  return Reshaped(x, n[0].DimList());
}

// `pads` has a pair for each axis.
Results PadNode(N n, const Dims& axes, const Expr& pads, const Operand& filler) {
  using enum PadMode;
  const auto mode = n.Choice<PadMode>("mode", {{"constant", kConstant},
                                               {"reflect", kReflect},
                                               {"edge", kEdge},
                                               {"replicate", kEdge},
                                               {"circular", kWrap}});
  return Padded(n[0], axes, SlicedAlong(pads, 0, 0, kEnd, 2), SlicedAlong(pads, 0, 1, kEnd, 2),
                mode, filler);
}

// `shuffle` works on a channels-last image.
Expr Shuffled(N n, Expr (*shuffle)(const Expr&, int64_t, bool), const char* factor) {
  const Expr y =
      shuffle(n.channels_first() ? ChannelsLast(n[0]) : n[0], n.Integer(factor, 1), false);
  return n.channels_first() ? ChannelsFirst(y) : y;
}

Results ChannelShuffle(N n) {
  const int axis = n[0].Axis(n.channels_first() ? 1 : -1);
  const Expr cut = Unflattened(n[0], axis, {n.Integer("groups", n.Integer("group", 1)), -1});
  return Merged(Swapped(cut, axis, axis + 1), axis, axis + 2);
}

// The first channels come from the frame before, and the next from the frame after.
Results TemporalShift(N n) {
  const Expr clips = Unflattened(n[0], 0, {-1, n.Integer("seg_num", 1)});
  const int axis = n.channels_first() ? 2 : -1;
  const auto bound = [&](int i) {
    return ToInt64(ToFloat(clips.Dim(axis) * i) * n.Real("shift_ratio", 0.25));
  };
  const auto moved = [&](int i, int by) {
    return Padded(SlicedAlong(clips, axis, bound(i), bound(i + 1)), {1}, {by}, {-by});
  };
  return Merged(Joined({moved(0, 1), moved(1, -1), SlicedAlong(clips, axis, bound(2))}, axis), 0,
                2);
}

}  // namespace

Rules ShapeRules() {
  // clang-format off
  return {
      {"broadcast_tensors", "X", SKIFF_RULE(Broadcasted(n.Tensors(0)))},
      {"channel_shuffle shuffle_channel", "X", ChannelShuffle},
      {"concat", "X AxisTensor|axis", Concatenate},
      {"crop crop_tensor", "X ShapeTensor|Shape|shape OffsetsTensor|Offsets|offsets", Crop},
      // A size of -1 keeps the dimension, as broadcasting against 1 does.
      {"expand expand_v2", "X Shape|expand_shapes_tensor|shape", SKIFF_RULE(Expanded(n[0], Abs(n.ListAt(1))))},
      {"expand_as expand_as_v2", "X Y|target_tensor target_shape", SKIFF_RULE(Expanded(n[0], n.Given(1) ? n[1].DimList() : Abs(n.ListAt(2))))},
      {"flatten flatten_contiguous_range", "X", FlattenRange},
      {"flatten2", "X", SKIFF_RULE(AsMatrix(n[0], n.Integer("axis", 1)))},
      {"flip reverse", "X axis", Flip},
      {"legacy_expand_as", "X target_tensor", SKIFF_RULE(Tiled(n[0], n[1].DimList() / n[0].DimList()))},
      {"meshgrid", "X", Meshgrid},
      {"pad", "X pad_value paddings", SKIFF_RULE(PadNode(n, n[0].AxesFrom(0), n.ListAt(2), n.Number(1, 0, n[0].type())))},
      {"pad2d", "X Paddings|paddings", SKIFF_RULE(PadNode(n, Dims::Iota(2, 1 + n.channels_first()), n.ListAt(1), n.Real("pad_value", 0)))},
      {"pad3d", "X Paddings|paddings", SKIFF_RULE(PadNode(n, n.channels_first() ? Dims{4, 3, 2} : Dims{3, 2, 1}, n.ListAt(1), n.Real("value", n.Real("pad_value", 0))))},
      {"pixel_shuffle", "X", SKIFF_RULE(Shuffled(n, DepthToSpace, "upscale_factor"))},
      {"pixel_unshuffle", "X", SKIFF_RULE(Shuffled(n, SpaceToDepth, "downscale_factor"))},
      {"reshape reshape2", "X ShapeTensor|Shape|shape", SKIFF_RULE(Reshaped(n[0], n.ListAt(1), true))},
      {"roll", "X ShiftsTensor|shifts", Roll},
      {"slice slice_array strided_slice", "Input StartsTensor|StartsTensorList|starts EndsTensor|EndsTensorList|ends StridesTensor|StridesTensorList|strides", SliceNode},
      {"split", "X SectionsTensorList|sections AxisTensor|axis", Split},
      {"split_with_num", "X axis", SKIFF_RULE(SplitEvenly(n[0], n.IntegerAt(1, 0), n.OutputCount()))},
      {"squeeze squeeze2", "X axes", Squeeze},
      {"stack", "X > Y", SKIFF_RULE(Stacked(Promoted(n.Tensors(0)), n.Integer("axis", 0)))},
      {"temporal_shift", "X", TemporalShift},
      {"tile", "X RepeatTimes|repeat_times_tensor|repeat_times|ExpandTimes|expand_times_tensor|expand_times", Tile},
      {"transpose transpose2", "X", SKIFF_RULE(Transposed(n[0], n.Short("axis", n.Short("perm"))))},
      {"unbind unstack", "X > Out|Y", Unstack},
      {"unsqueeze unsqueeze2", "X AxesTensorList|AxesTensor|axes", Unsqueeze},
  };
  // clang-format on
}

}  // namespace skiff::lite::paddle
