"""Branches, loops and tensor arrays, against PaddlePaddle."""

import numpy as np
import pytest

from operands import fed, integers
from paddle_models import JSON, assert_file_matches_reference, exported, in_each_form, paddle, traced
from programs import assert_computes, assert_refused, convert

control, arrays = paddle.static.nn, paddle.tensor
ROWS, MANY = fed("n", 4), fed("one_then_many", 4)


def rows(x):
    return paddle.shape(x)[0].astype("int64")


def count_from_zero(limit, body, *states):
    """Runs body(i, *states) for each i below the limit."""
    start = paddle.zeros([], "int64")
    return control.while_loop(lambda i, *_: i < limit, lambda i, *now: [i + 1, *body(i, *now)], [start, *states])


def branch(x):
    return control.cond(rows(x) > 2, lambda: [x * 2, x[:1]], lambda: [x - 1, paddle.concat([x, x])])


def from_nothing(x):
    """Empty tensors, which must not be taken for variables that have no value."""
    nothing = paddle.assign(np.zeros(0, np.int64))
    chosen = control.cond(rows(x) > 2, lambda: paddle.ones([3], "int64"), lambda: nothing * 1)
    return chosen, count_from_zero(rows(x), lambda i, y: [paddle.concat([y, i.reshape([1])])], nothing)


def nested(x):
    def body(i, y):
        y = control.cond(i > 1, lambda: y * 0.5, lambda: y + x)
        return count_from_zero(i, lambda _, z: [z + 1], y)[1:]

    return count_from_zero(rows(x), body, x * 1)


def collected(x):
    def body(i, array):
        arrays.array_write(arrays.array_read(array, i) * 0.5 + x[i], i + 1, array)
        return [array]

    _, array = count_from_zero(rows(x) - 1, body, arrays.array_write(x[0], paddle.zeros([], "int64")))
    joined = [arrays.manipulation.tensor_array_to_tensor(array, 0, stack)[0] for stack in [True, False]]
    return joined, arrays.array_length(array)


class Lists(paddle.nn.Layer):
    def forward(self, x):
        found = [x[0]]
        for i in range(x.shape[0]):
            if x[i].sum() > 0:
                found.append(found[-1] + x[i])
            found.append(x[i])
        last = found.pop()
        return paddle.stack(found), paddle.concat(found[:1]), last


class Decoder(paddle.nn.Layer):
    """Like a table recognizer's head: it attends, writes each step into place, and may stop early."""

    def __init__(self):
        super().__init__()
        self.cell, self.score, self.choose = paddle.nn.GRUCell(9, 4), paddle.nn.Linear(4, 1), paddle.nn.Linear(4, 5)

    def forward(self, x):
        batch = x.shape[0]
        hidden, symbol = paddle.zeros([batch, 4]), paddle.zeros([batch], "int64")
        steps, symbols = paddle.zeros([batch, 7, 5]), paddle.zeros([batch, 7], "int64")
        for i in range(paddle.to_tensor(6)):
            weights = paddle.nn.functional.softmax(self.score(paddle.tanh(x + hidden.unsqueeze(1))), 1)
            seen = paddle.concat([(weights * x).sum(1), paddle.nn.functional.one_hot(symbol, 5)], 1)
            hidden, _ = self.cell(seen, hidden)
            step = self.choose(hidden)
            symbol = step.argmax(1)
            steps[:, i, :] = step
            symbols[:, i] = symbol
            if (symbols == 4).any(-1).all():
                break
        return steps[:, : i + 1], symbols


@in_each_form(
    [
        exported("branch", branch, ROWS),
        exported("growing", lambda x: count_from_zero(rows(x) - 1, lambda _, y: [paddle.concat([y, x])], x * 1), MANY),
        exported(
            "swapping",
            lambda x, n: count_from_zero(n, lambda _, a, b: [b * 1, a + b], x * 1, x * 2),
            ROWS,
            integers(low=3, high=5),
        ),
        exported("from_nothing", from_nothing, ROWS, forms=["pdmodel"]),
        exported("nested", nested, MANY),
        exported("collected", collected, MANY),
        traced("lists", Lists, MANY, forms=JSON),
        traced("decoder", Decoder, fed("n", "h", 4), forms=JSON),
    ]
)
def test_control_flow_matches_paddle(case, form):
    assert_file_matches_reference(case.save(form), case.operands)


def repeated(x, count):
    def body(_, array):
        arrays.array_write(x, arrays.array_length(array), array)
        return [array]

    _, array = count_from_zero(count, body, arrays.array_write(x, paddle.zeros([], "int64")))
    return arrays.manipulation.tensor_array_to_tensor(array, 0, True)[0]


@in_each_form([exported("repeated", repeated, fed(4), integers())])
def test_appending_takes_no_more_work_in_later_trips(case, form):
    row = np.float32([1, 2, 3, 4])
    # Copying the array in each of so many trips would move a terabyte.
    assert_computes(convert(case.save(form)), [row, np.array(199_999)], [np.tile(row, (200_000, 1))])


def unsupported_in_body(x):
    return control.cond(rows(x) > 2, lambda: paddle.linalg.cholesky(x), lambda: paddle.bernoulli(x))


@in_each_form([exported("unsupported", unsupported_in_body, fed("n", "n"))])
@pytest.mark.parametrize("operator", ["cholesky", "bernoulli"])
def test_unsupported_operators_in_bodies_are_named(case, form, operator):
    assert_refused("skiff_opt", case.save(form), "--out=model.skiff", naming=f"({operator})")
