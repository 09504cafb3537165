"""Branches, loops, sequences and functions, against ONNX Runtime."""

import numpy as np
import pytest

from onnx_models import Written, assert_matches_reference, draw_at, reference
from operands import fed, integers, stored
from programs import assert_computes, assert_refused, convert, inputs_flag

X = fed("n", "w")
SIZES = [dict(n=3, w=4), dict(n=1, w=7), dict(n=6, w=1), dict(n=2, w=2)]
NUMBERS = dict(zero=0, one=1, zeros=[0], ones=[1], half=0.5, nothing=0.0, yes=True)
ROWS = "shape = Shape(x)  rows = Gather(shape, zero)"


def squeeze_if_one(source, result):
    """What PyTorch writes for x.squeeze(1) when that dimension is open."""
    return f"""
        {result}_shape = Shape({source})
        {result}_size = Gather({result}_shape, one)
        {result}_single = Equal({result}_size, one)
        {result} = If({result}_single) <
            then_branch = g () => (squeezed) {{ squeezed = Squeeze({source}, ones) }},
            else_branch = g () => (same) {{ same = Identity({source}) }}>"""


# Each has the outputs y and z.
MODELS = {
    "if_on_data_with_branches_of_different_size": """
        total = ReduceSum<keepdims = 0>(x)
        positive = Greater(total, nothing)
        y, z = If(positive) <
            then_branch = g () => (a, b) { a = Concat<axis = 0>(x, x)  b = Mul(total, half) },
            else_branch = g () => (c, d) <float own = {3}> { c = Tanh(x)  d = Identity(own) }>""",
    "if_with_a_branch_that_cannot_run": f"""{ROWS}
        never = Less(rows, zero)
        y = If(never) <
            then_branch = g () => (a) {{ a = Reshape(shape, ones) }},
            else_branch = g () => (b) {{ b = Neg(shape) }}>
        z = Relu(x)""",
    "loop_that_collects": f"""{ROWS}
        first = Gather(x, zero)
        y, z = Loop(rows, yes, first) <body = g (int64 i, bool go, float[?] h)
                => (bool more, float[?] next, float[?] out) {{
            more = Identity(go)  row = Gather(x, i)  sum = Add(h, row)  next = Tanh(sum)  out = Mul(next, half)
        }}>""",
    "loop_that_passes_a_state_on_and_repeats_work": f"""{ROWS}
        trips = Sub(rows, one)
        z, y = Loop(trips, yes, x, x) <body = g (int64 i, bool go, float[?,?] w, float[?,?] h)
                => (bool more, float[?,?] same, float[?,?] next) {{
            more = Identity(go)  same = Identity(w)
            turned = Transpose(w)  square = MatMul(turned, w)  product = MatMul(h, square)  next = Tanh(product)
        }}>""",
    "loop_until_a_condition": """
        y, z = Loop("", yes, x, zero) <body = g (int64 i, bool go, float[?,?] h, int64 n)
                => (bool more, float[?,?] next, int64 m) {
            next = Mul(h, half)  m = Add(n, i)
            size = ReduceL1<keepdims = 0>(next)  more = Greater(size, half)
        }>""",
    "loop_whose_state_grows_and_may_not_start": f"""{ROWS}
        several = Greater(rows, one)
        y = Loop(rows, several, x) <body = g (int64 i, bool go, float[?,?] h) => (bool more, float[?,?] next) {{
            more = Identity(go)  other = Neg(h)  next = Concat<axis = 1>(other, x)
        }}>
        z = Shape(y)""",
    "tensor_only_appended_to_perhaps_never": f"""{ROWS}
        trips = Sub(rows, one)
        y, last, z = Loop(trips, yes, x, x) <body = g (int64 i, bool go, float[?,?] all, float[?,?] h)
                => (bool more, float[?,?] longer, float[?,?] next, float total) {{
            more = Identity(go)  next = Sin(h)  end = Unsqueeze(i, zeros)  part = Slice(next, zeros, end, ones)
            long = Concat<axis = 1>(all, part, h)  longer = Concat<axis = -1>(long, x)
            total = ReduceSum<keepdims = 0>(h)
        }}>""",
    "tensors_appended_to_and_read": f"""{ROWS}
        y, z = Loop(rows, yes, x, x) <body = g (int64 i, bool go, float[?,?] a, float[?,?] b)
                => (bool more, float[?,?] c, float[?,?] d) {{
            more = Identity(go)  c = Concat<axis = 0>(a, x)  d = Concat<axis = 0>(b, c)
        }}>""",
    "tensor_appended_to_along_two_axes": f"""{ROWS}
        y = Loop(one, yes, x) <body = g (int64 i, bool go, float[?,?] a) => (bool more, float[?,?] c) {{
            more = Identity(go)  other = Neg(x)  wide = Concat<axis = 1>(other, other)
            b = Concat<axis = 1>(a, x)  c = Concat<axis = 0>(b, wide)
        }}>
        z = Shape(y)""",
    "ragged_list_appended_to_in_two_loops": f"""{ROWS}
        first = SequenceConstruct(x)
        list = Loop(rows, yes, first) <body = g (int64 i, bool go, seq(float[?,?]) a)
                => (bool more, seq(float[?,?]) b) {{
            more = Identity(go)
            b = Loop(i, yes, a) <body = g (int64 j, bool on, seq(float[?,?]) c) => (bool again, seq(float[?,?]) d) {{
                again = Identity(on)  end = Unsqueeze(j, zeros)  part = Slice(x, zeros, end)
                d = SequenceInsert(c, part)
            }}>
        }}>
        y = ConcatFromSequence<axis = 0>(list)
        z = SequenceLength(list)""",
    "branch_in_a_loop_in_a_loop": f"""{ROWS}
        columns = Gather(shape, one)
        y, z = Loop(rows, yes, nothing) <body = g (int64 i, bool go, float a) => (bool more, float b, float[?] line) {{
            more = Identity(go)  row = Gather(x, i)
            b, line = Loop(columns, yes, a) <body = g (int64 j, bool on, float c) => (bool again, float d, float e) {{
                again = Identity(on)  entry = Gather(row, j)  positive = Greater(entry, nothing)
                d = If(positive) <
                    then_branch = g () => (float p) {{ p = Add(c, entry) }},
                    else_branch = g () => (float q) {{ q = Mul(c, half) }}>
                e = Neg(d)
            }}>
        }}>""",
    "scan_backward_along_columns": """
        first = Gather<axis = 1>(x, zero)
        y, z = Scan(first, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
            scan_output_axes = [-1], scan_output_directions = [1],
            body = g (float[?] h, float[?] column) => (float[?] next, float[?] out) {
                scaled = Mul(h, half)  next = Add(scaled, column)  out = Tanh(next)
            }>""",
    "list_appended_to_in_a_loop": f"""{ROWS}
        empty = SequenceEmpty()
        list = Loop(rows, yes, empty) <body = g (int64 i, bool go, seq(float[?]) old)
                => (bool more, seq(float[?]) new) {{
            more = Identity(go)  row = Gather(x, i)  new = SequenceInsert(old, row, zero)
        }}>
        y = ConcatFromSequence<axis = -1, new_axis = 1>(list)
        z = ConcatFromSequence<axis = 0>(list)""",
    "ragged_list": """
        pair = Add(one, one)  last = Neg(one)
        parts = SplitToSequence<axis = 1>(x, pair)
        longer = SequenceInsert(parts, x)
        rest = SequenceErase(longer, zero)
        y = ConcatFromSequence<axis = 1>(rest)
        z = SequenceAt(parts, last)""",
    "unbind_as_pytorch_writes_it": """
        columns = SplitToSequence<axis = 1, keepdims = 0>(x, one)
        y = SequenceAt(columns, zero)
        z = SequenceLength(columns)""",
    "map_over_a_list_of_open_length": """
        rows = SplitToSequence(x)
        mapped = SequenceMap(rows, x) <
            body = g (float[?,?] row, float[?,?] all) => (float[?,?] out) { out = Sub(all, row) }>
        y = ConcatFromSequence<axis = 0>(mapped)
        z = SequenceLength(mapped)""",
    "list_chosen_by_a_branch": f"""{ROWS}
        several = Greater(rows, one)
        list = If(several) <
            then_branch = g () => (a) {{ other = Neg(x)  a = SequenceConstruct(x, other) }},
            else_branch = g () => (b) {{ b = SequenceConstruct(x) }}>
        y = ConcatFromSequence<axis = 1>(list)
        z = SequenceLength(list)""",
    "slice_by_lists_of_open_length": f"""{ROWS}
        at = Range(zero, rows, one)
        last = Slice(shape, zeros, ones)  before = Sub(last, ones)
        start = Slice(at, before, last)
        y = Slice(x, start, last)
        z = Slice(x, zeros, start, ones)""",
    "ranks_that_agree_again": f"""{squeeze_if_one("x", "a")}
        b = Softmax<axis = -1>(a)
        y = Flatten(b)
        z = Shape(a)""",
    "ranks_that_agree_again_many_times": "a0 = Identity(x)"
    + "".join(f"{squeeze_if_one(f'a{i}', f'b{i}')} c{i} = Sin(b{i})  a{i + 1} = Flatten(c{i})" for i in range(40))
    + "y = Identity(a40)  z = Shape(y)",
    "squeeze_of_every_open_axis": """
        a = Squeeze(x)  shape = Shape(x)
        y = Reshape(a, shape)
        z = Shape(a)""",
}


@pytest.mark.parametrize("name", MODELS)
def test_control_flow_matches_onnxruntime(name):
    model = Written("y, z", MODELS[name], x=X, **NUMBERS)
    assert_matches_reference(model, draw_at(model, *SIZES))


@pytest.mark.parametrize(
    ("kind", "first", "append", "result"),
    [
        ("seq(float[1,4])", "SequenceEmpty()", "SequenceInsert(old, x)", "ConcatFromSequence<axis = 0>(all)"),
        ("seq(float[1,4])", "SequenceEmpty()", "SequenceInsert(old, x, end)", "ConcatFromSequence<axis = 0>(all)"),
        ("float[?,4]", "Slice(x, zeros, zeros)", "Concat<axis = 0>(old, x)", "Identity(all)"),
    ],
)
def test_appending_takes_no_more_work_in_later_trips(kind, first, append, result):
    length = "end = SequenceLength(old)" if "end" in append else ""
    nodes = f"""first = {first}
        all = Loop(trips, yes, first) <body = g (int64 i, bool go, {kind} old) => (bool more, {kind} new) {{
            more = Identity(go)  {length}  new = {append} }}>
        y = {result}"""
    file = convert(Written("y", nodes, x=fed(1, 4), trips=integers(), zeros=[0], yes=True).save())
    row = np.float32([[1, 2, 3, 4]])
    # Copying the list in each of so many trips would move a terabyte.
    assert_computes(file, [row, np.array(200_000)], [np.repeat(row, 200_000, 0)])


def test_scan_of_opset_8_has_a_batch_axis():
    nodes = """y, z = Scan("", first, x) <num_scan_inputs = 1, directions = [1],
        body = g (float[3] h, float[3] step)
                => (float[3] next, float[3] out) { next = Sub(step, h)  out = Tanh(next) }>"""
    assert_matches_reference(Written("y, z", nodes, opset=8, first=fed("n", 3), x=fed("n", "w", 3)))


@pytest.mark.parametrize(("declared", "good", "bad"), [("float[n,4]", 3, 1), ("float[4]", 1, 3)])
def test_output_of_either_rank_keeps_the_declared_one(declared, good, bad):
    model = Written(f"{declared} y", "a = Squeeze(x)  y = Relu(a)", x=fed("n", 4))
    file = convert(model.save())
    inputs, others = draw_at(model, dict(n=good), dict(n=bad))
    assert_computes(file, inputs, reference("model.onnx", inputs))
    assert_refused("skiff_run", file, *inputs_flag(others), "--out_dir=out", naming="these")


def test_index_past_a_sequence_ends_the_run():
    model = Written("y", "rows = SplitToSequence(x)  y = SequenceAt(rows, i)", x=X, i=integers())
    inputs = [np.ones((3, 2), np.float32), np.array(3)]
    assert_refused("skiff_run", convert(model.save()), *inputs_flag(inputs), "--out_dir=out", naming="'y'")


FUNCTIONS = [
    "Leak <slope: float = 0.25> (x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }",
    "Bound (x, low, high) => (y) { y = Clip(x, low, high) }",
    """Block <leak, shift> (x, w) => (y, inner) {
        product = MatMul(x, w)
        inner = local.Leak<slope: float = @leak>(product)
        limit = Constant<value_float: float = @shift>()
        total = ReduceSum<keepdims = 0>(inner)
        above = Greater(total, limit)
        y = If(above) <
            then_branch = g () => (a) { a = Elu<alpha: float = @leak>(inner) },
            else_branch = g () => (b) { b = local.Bound(inner, "", limit) }>
    }""",
]


def test_functions_nest_and_pass_attributes_on():
    nodes = """
        a, inner = local.Block<leak = 0.5, shift = 0.1>(x, w)
        b, unused = local.Block<leak = -2.0, shift = 99.0>(a, w)
        y = local.Leak(b)"""
    assert_matches_reference(Written("y, inner", nodes, FUNCTIONS, x=fed("n", 4), w=stored(4, 4)))
