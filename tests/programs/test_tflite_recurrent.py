"""The fused recurrent layers, subgraphs and variables, against LiteRT."""

from pathlib import Path

import numpy as np
import pytest

import skiff
from operands import fed, integers, stored, weight
from programs import assert_computes, assert_refused, assert_same, convert
from tflite_models import (
    NONE,
    RELU,
    RELU6,
    TANH,
    Graph,
    Model,
    assert_matches_reference,
    op,
    reference,
    references,
    variable,
)

F32, I32 = np.float32, np.int32
BATCH, FEATURES, UNITS = 2, 3, 4


def gates(*shape, coupled=False, count=4):
    return [None if coupled and gate == 0 else stored(*shape) for gate in range(count)]


def lstm_weights(coupled=False, peepholes=False, outputs=UNITS, diagonal=False, features=FEATURES):
    return [
        *gates(UNITS, features, coupled=coupled),
        *gates(*([UNITS] if diagonal else [UNITS, outputs]), coupled=coupled),
        *(gates(UNITS, coupled=coupled, count=3) if peepholes else [None] * 3),
        *gates(UNITS, coupled=coupled),
        *([weight(outputs, UNITS), stored(outputs)] if outputs != UNITS else [None] * 2),
    ]


def lstm_states(outputs=UNITS, **_):
    return [variable(BATCH, outputs), variable(BATCH, UNITS)]


def lstm(name, x, normalized=False, options=None, **form):
    norms = gates(UNITS, coupled=form.get("coupled")) if normalized else [None] * 4
    options = {"fusedActivationFunction": TANH, **(options or {})}
    return op(name, x, *lstm_weights(**form), *lstm_states(**form), *norms, **options)


FORMS = [
    {},
    dict(coupled=True, peepholes=True),
    dict(peepholes=True, options=dict(cellClip=0.3, fusedActivationFunction=RELU)),
    dict(outputs=5, peepholes=True, options=dict(cellClip=0.5, projClip=0.6)),
    dict(normalized=True),
    dict(normalized=True, coupled=True, peepholes=True, outputs=2),
]


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_lstm(form):
    sequence = lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", fed(BATCH, "h", FEATURES), **form)
    # The layer leaves its last state in its variable, where later operators can read it.
    state = op("NEG", sequence.operands[19])
    assert_matches_reference(Model(sequence, state, lstm("LSTM", fed(BATCH, FEATURES), **form)))


def test_lstm_with_time_first_and_diagonal_weights():
    options = dict(timeMajor=True, diagonalRecurrentTensors=True)
    node = lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", fed("h", BATCH, FEATURES), diagonal=True, options=options)
    assert_matches_reference(Model(node))


@pytest.mark.parametrize("form", [{}, dict(outputs=5)], ids=str)
def test_lstm_takes_a_batch_that_its_variables_do_not_have(form):
    path = Model(lstm("UNIDIRECTIONAL_SEQUENCE_LSTM", fed("n", 5, FEATURES), **form)).save()
    x = fed(BATCH, 5, FEATURES).draw(np.random.default_rng(0))
    assert_computes(convert(path), [x[[0, 1, 0]]], [reference(path, [x])[0][[0, 1, 0]]])


def test_basic_lstm():
    operands = [fed(BATCH, FEATURES), fed(BATCH, UNITS), weight(4 * UNITS, FEATURES + UNITS), stored(4 * UNITS)]
    node = op("LSTM", *operands, fed(BATCH, UNITS), types=[F32] * 4, kernelType=1, fusedActivationFunction=TANH)
    assert_matches_reference(Model(*node.outputs()[:2]))


def rnn_operands():
    return [stored(UNITS, FEATURES), weight(UNITS, UNITS), stored(UNITS), variable(BATCH, UNITS)]


# With the batch first, LiteRT misplaces merged LSTM states and ignores an RNN's backward input.
@pytest.mark.parametrize(
    ("side", "time_major", "merged"),
    [("none", False, False), ("weighted", False, False), ("none", True, True), ("backward", True, False)],
)
def test_both_directions(side, time_major, merged):
    shape = ("h", BATCH, FEATURES) if time_major else (BATCH, "h", FEATURES)
    x, second = fed(*shape), None if side == "none" else fed(*shape)
    options = dict(types=[F32] * (2 - merged), timeMajor=time_major, mergeOutputs=merged, fusedActivationFunction=TANH)
    form = dict(outputs=5) if merged else dict(peepholes=True)

    def side_weights(count):
        return gates(UNITS, FEATURES, count=count) if side == "weighted" else [None] * count

    weights, states = lstm_weights(**form) + lstm_weights(**form), lstm_states(**form) + lstm_states(**form)
    nodes = [
        op("BIDIRECTIONAL_SEQUENCE_LSTM", x, *weights, *states, second, *side_weights(8), **options),
        op("BIDIRECTIONAL_SEQUENCE_RNN", x, *rnn_operands(), *rnn_operands(), second, *side_weights(2), **options),
    ]
    assert_matches_reference(Model(*nodes[0].outputs(), *nodes[1].outputs()))


@pytest.mark.parametrize("activation", [NONE, RELU6, TANH])
def test_rnn_and_svdf(activation):
    options = dict(fusedActivationFunction=activation)
    filters = [stored(6, FEATURES), stored(6, 5), stored(3), variable(BATCH, 30)]
    model = Model(
        op("UNIDIRECTIONAL_SEQUENCE_RNN", fed(BATCH, "h", FEATURES), *rnn_operands(), **options),
        op("RNN", fed(BATCH, FEATURES), *rnn_operands(), **options),
        # The second goes on from the state that the first leaves.
        *(op("SVDF", fed(BATCH, FEATURES), *filters, rank=2, **options) for _ in range(2)),
    )
    assert_matches_reference(model)


def loop(step, trips, x, constant):
    """Repeats x = step(x, constant)."""
    states = [integers(dtype=I32), integers(dtype=I32), fed(*x.shape), fed(*constant.shape)]
    count, limit, inner_x, inner_constant = states
    condition = Graph(states, [op("LESS", count, limit, types=bool)])
    body = Graph(states, [op("ADD", count, 1), limit, step(inner_x, inner_constant), inner_constant])
    types = [I32, I32, F32, F32]
    return op("WHILE", 0, trips, x, constant, types=types, condSubgraphIndex=condition, bodySubgraphIndex=body)


@pytest.mark.parametrize(
    "step",
    [
        lambda x, weights: op("TANH", op("FULLY_CONNECTED", x, weights, None)),
        lambda x, weights: op("CONCATENATION", x, weights, axis=0),
    ],
    ids=["same_shape", "growing"],
)
def test_while(step):
    model = Model(*loop(step, integers(dtype=I32), fed("n", 4), weight(4, 4)).outputs())
    x = fed(3, 4).draw(np.random.default_rng(0))
    assert_matches_reference(model, [[I32(3), x], [I32(0), x[:1]]])


def of_two(name, **options):
    a, b = fed("n", 3), fed("n", 3)
    return Graph([a, b], [op(name, a, b, **options)])


INDEX, PAIR = integers(dtype=I32), [fed("n", 3), fed("n", 3)]
BRANCHES = dict(thenSubgraphIndex=of_two("SUB"), elseSubgraphIndex=of_two("CONCATENATION", axis=1))


@pytest.mark.parametrize(
    "node",
    [
        op("IF", op("LESS", INDEX, 1, types=bool), *PAIR, types=F32, **BRANCHES),
        op("STABLEHLO_CASE", INDEX, *PAIR, types=F32, branchSubgraphIndices=[of_two("MUL"), of_two("SUB")]),
    ],
    ids=["if", "case"],
)
def test_branches(node):
    pair = fed(2, 4, 3).draw(np.random.default_rng(0))
    assert_matches_reference(Model(node), [[I32(index), *pair] for index in [-1, 0, 1]])


def test_a_composite_is_its_decomposition():
    options = dict(name="difference", decompositionSubgraphIndex=of_two("SUB"), compositeAttributes=[0])
    assert_matches_reference(Model(op("STABLEHLO_COMPOSITE", *PAIR, **options)))


def handle():
    return op("VAR_HANDLE", types="RESOURCE", container="", sharedName="total")


def read():
    return op("READ_VARIABLE", handle(), types=F32)


def assign(value):
    return op("ASSIGN_VARIABLE", handle(), value, types=[])


START = op("CALL_ONCE", types=[], initSubgraphIndex=Graph([], [], [assign(stored(3))]))


def test_a_resource_variable_starts_as_call_once_sets_it():
    assert_matches_reference(Model(read(), effects=[START, assign(op("ADD", read(), fed(3)))]))


def svdf():
    return op("SVDF", fed(BATCH, FEATURES), stored(6, FEATURES), stored(6, 5), stored(3), variable(BATCH, 30), rank=2)


STREAMS = {
    "resource": lambda: Model(op("TANH", read()), effects=[START, assign(op("ADD", read(), fed(3)))]),
    "one_step_layers": lambda: Model(
        op("RNN", fed(BATCH, FEATURES), *rnn_operands(), fusedActivationFunction=TANH),
        lstm("LSTM", fed(BATCH, FEATURES)),
        svdf(),
    ),
}


@pytest.mark.parametrize("name", STREAMS)
def test_a_streaming_model_goes_on_from_its_last_run(name):
    model = STREAMS[name]()
    path, rng = model.save(), np.random.default_rng(0)
    stream = [[operand.draw(rng) for operand in model.inputs] for _ in range(6)]
    expected = list(references(path, stream))
    assert not np.allclose(expected[-1][0], reference(path, stream[-1])[0])
    loaded = skiff.load(convert(path))
    for _ in range(2):
        for inputs, outputs in zip(stream, expected, strict=True):
            assert_same(loaded.run(*inputs), outputs)
            assert_same(loaded.clone().run(*stream[0]), expected[0])
            with pytest.raises(skiff.Error):
                loaded.run()
            loaded.release_memory()
        loaded.reset_state()


def test_a_streaming_model_is_not_calibrated_as_if_it_had_no_past():
    Path("samples").mkdir()
    np.save("samples/x.npy", np.ones((BATCH, FEATURES), np.float32))
    flags = "--out=m.skiff", "--precision=int8", "--calibration=samples"
    assert_refused("skiff_opt", Model(svdf()).save(), *flags, naming="keeps variables between runs")


def test_an_assignment_that_cannot_be_lowered_is_never_passed_over():
    unknown = Model(read(), effects=[START, assign(op("Mystery", fed(3)))])
    assert_refused("skiff_opt", unknown.save(), "--out=m.skiff", naming="Mystery")
    x = fed(3)
    body = Graph([x], [], [assign(x)])
    branch = op("IF", fed(dtype=bool), fed(3), types=[], thenSubgraphIndex=body, elseSubgraphIndex=body)
    inside = Model(read(), effects=[START, branch])
    assert_refused("skiff_opt", inside.save(), "--out=m.skiff", naming="sets a variable inside a loop or branch")
