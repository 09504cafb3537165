// Constants, casts and tensor arrays.
#include "lite/importers/paddle/rules.h"

namespace skiff::lite::paddle {
namespace {

// The text has more digits than the float attribute.
Expr Filler(N n, int i) {
  const std::string text = n.Text("str_value");
  if (text.empty() || !n.inputs[i].names.empty()) return n.Number(i, 0, n.Type());
  char* end = nullptr;
  const int64_t whole = std::strtoll(text.c_str(), &end, 10);
  const bool is_whole = *end == 0 && !IsFloat(n.Type());
  return Scalar(n.b, is_whole ? Operand(whole) : std::strtod(text.c_str(), nullptr), n.Type());
}

Results FullBatch(N n) {
  Expr size = n[0].Dim(n.Integer("input_dim_idx", 0));
  if (n.Declared(0).has_offsets && n.Integer("input_dim_idx", 0) == 0) {
    size = Max(n.Offsets(0).Dim(0) - 1, 1);
  }
  Exprs shape = Unstacked(List(n.Integers("shape")).In(n.b), 0);
  const int64_t place = n.Integer("output_dim_idx", 0);
  Require(place >= 0 && place < std::ssize(shape), "its batch axis is outside its shape");
  shape[place] = size;
  return Results(Expanded(Filler(n, 1), shape)).With(List{}.In(n.b));
}

Expr Filled(const Expr& like, const Expr& value) { return Expanded(value, like.DimList()); }

Results Casted(N n) {
  const bool half = n.Integer("dtype", -1) == kFloat16Code;
  return Cast(half ? Cast(n[0], DataType::kFloat16) : n[0], n.Type());
}

Results Arange(N n) {
  const Exprs bounds = Promoted({n.Number(0), n.Number(1), n.Number(2)});
  return Cast(Range(bounds[0], bounds[1], bounds[2]), n.Type(bounds[0].type()));
}

Results Linspace(N n) {
  const auto real = [&](const Expr& x) { return Cast(x, DataType::kFloat64); };
  const Expr first = real(Cast(n.Number(0), n.Type())), last = real(Cast(n.Number(1), n.Type()));
  const Expr count = ToInt64(n.Number(2));
  return Cast(real(Iota(count)) * (last - first) / real(Max(count - 1, 1)) + first, n.Type());
}

Results Eye(N n) {
  const Expr rows = ToInt64(n.Number(0)), columns = n.Number(1, -1, DataType::kInt64);
  return Cast(OneHot(Iota(rows), Where(columns < 0, rows, columns)), n.Type());
}

Seed SeedOf(N n) { return n.Integer("seed", 0) != 0 ? Seed(n.Integer("seed", 0)) : Seed(); }

Results UniformNoise(N n) {
  Require(n.Integer("diag_num", 0) == 0, "it sets a diagonal; export the model without diag_num");
  constexpr DataType kFloat = DataType::kFloat32;
  return Cast(Uniform(n.ListAt(0), SeedOf(n), n.Number(1, -1, kFloat), n.Number(2, 1, kFloat)),
              n.Type());
}

Results Write(const Sequence& array, const Expr& x, const Expr& index) {
  if (array.IsLength(index)) return array.Appended(x);
  const Expr at =
      Guarded(index, ToInt64(index) <= array.Length(), "it writes past the end of a tensor array");
  return array.Spliced(at, at + 1, x);
}

// The older form names the array only as its output.
Results WriteToArray(N n) { return Write(n.scope.Get(n.outputs[0][0]).sequence(), n[0], n[1]); }

Results Pop(N n) {
  const Sequence array = n.ItemAt(0).sequence();
  const Expr at = array.Length().Index(n.Integer("index", -1)) % Max(array.Length(), 1);
  return {array.Spliced(at, at + 1, {}), array.At(at)};
}

// Of two conditional blocks' results, only one has been computed.
Results SelectInput(N n) {
  const Names& names = n.inputs[0].names;
  Require(names.size() == 2, "it chooses among ", std::ssize(names), " inputs, not 2");
  Items both{n.scope.Get(names[0]), n.scope.Get(names[1])};
  for (int i : {0, 1}) {
    if (IsUnset(both[i])) return both[1 - i];
  }
  if (both[0].is_tensor() && both[1].is_tensor()) {
    const Exprs pair = Promoted(TensorsOf(both));
    const bool single = pair[0].count() == 1 && pair[1].count() == 1;
    both = {pair[0], single ? Reshaped(pair[1], pair[0].shape()) : pair[1]};
  }
  return Branch(n[1], [&] { return Items{both[1]}; }, [&] { return Items{both[0]}; })[0];
}

}  // namespace

Rules TensorRules() {
  // clang-format off
  return {
      {"arange range range_v2", "Start End Step", Arange},
      {"array_length lod_array_length", "X", SKIFF_RULE(Widened(n.ItemAt(0).sequence().Length(), 1, 0))},
      {"array_pop", "X > Array Out", Pop},
      {"array_read read_from_array slice_array_dense", "X I", SKIFF_RULE(n.ItemAt(0).sequence().At(n[1]))},
      {"array_to_tensor tensor_array_to_tensor", "X", SKIFF_RULE(n.ItemAt(0).sequence().Join(n.Integer("axis", 0), n.Flag("use_stack")))},
      {"array_write", "Array X I", SKIFF_RULE(Write(n.ItemAt(0).sequence(), n[1], n[2]))},
      {"assign assign_out depend memcpy memcpy_d2h memcpy_h2d print share_data", "X|In Dep", SKIFF_RULE(n.ItemAt(0))},
      {"assign_value", "Old values|fp32_values|fp64_values|int32_values|int64_values|bool_values", SKIFF_RULE(Reshaped(Cast(n.Optional(1).value_or(Floats(n.b, {})), n.Type()), n.Integers("shape")))},
      {"cast", "X", Casted},
      {"create_array", "", SKIFF_RULE(Sequence(n.b, n.Type()))},
      {"empty", "ShapeTensor|ShapeTensorList|shape", SKIFF_RULE(Expanded(Scalar(n.b, 0, n.Type()), n.ListAt(0)))},
      {"empty_like fill_any_like fill_zeros_like full_like fill", "X value", SKIFF_RULE(Filled(n[0], n.Number(1, 0, n.Type(n[0].type()))))},
      {"eye", "num_rows num_columns", Eye},
      {"fill_constant full", "Old ValueTensor|value ShapeTensor|ShapeTensorList|shape", SKIFF_RULE(Expanded(Filler(n, 1), n.ListAt(2)))},
      {"fill_constant_batch_size_like full_batch_size_like", "Input value", FullBatch},
      {"full_int_array", "", SKIFF_RULE(Cast(List(n.Integers("value")).In(n.b), n.Type()))},
      {"full_with_tensor", "Value Shape", SKIFF_RULE(Expanded(Filler(n, 0), n.ListAt(1)))},
      {"gaussian gaussian_random", "ShapeTensor|ShapeTensorList|shape", SKIFF_RULE(Cast(Normal(n.ListAt(0), SeedOf(n), n.Real("mean", 0), n.Real("std", 1)), n.Type()))},
      {"is_empty", "X", SKIFF_RULE(Equal(Flattened(n[0]).Dim(0), 0))},
      {"linspace", "Start Stop Num", Linspace},
      {"numel size", "Input", SKIFF_RULE(Flattened(n[0]).Dim(0))},
      {"select_input", "X Mask", SelectInput},
      {"shape", "Input", SKIFF_RULE(Cast(n[0].DimList(), DataType::kInt32))},
      {"shape64", "Input", SKIFF_RULE(n[0].DimList())},
      {"uniform uniform_random", "ShapeTensor|ShapeTensorList|shape min max", UniformNoise},
      {"write_to_array", "X I", WriteToArray},
  };
  // clang-format on
}

}  // namespace skiff::lite::paddle
