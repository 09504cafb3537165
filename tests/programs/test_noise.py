"""Random operators, whose numbers can be judged only by their statistics."""

from math import erf

import numpy as np
import pytest

import onnx_models
import skiff
import tflite_models
from operands import fed, integers
from paddle_models import exported, paddle
from programs import convert, inputs_flag, run

SHAPE = [4, 25_000]


def uniform(low, high):
    return lambda x: (x - low) / (high - low)


def normal(mean, deviation):
    return lambda x: (1 + erf((x - mean) / deviation / 2**0.5)) / 2


def onnx_pair(operator, **attributes):
    x = onnx_models.op("Expand", fed(1), SHAPE)
    return onnx_models.Model(*(onnx_models.op(operator, x, **attributes) for _ in range(2))).save()


def paddle_pair(form, draw):
    return exported("noise", lambda x: [draw() + x * 0, draw() + x * 0], fed(1)).save(form)


def tflite_pair(operator):
    op = tflite_models.op
    draws = [op(operator, SHAPE, types=np.float32) for _ in range(2)]
    return tflite_models.Model(*draws, op("NEG", fed(1))).save()


CASES = {
    "onnx_uniform": (lambda: onnx_pair("RandomUniformLike", low=-1.0, high=3.0), uniform(-1, 3)),
    "onnx_normal": (lambda: onnx_pair("RandomNormalLike", mean=2.0, scale=3.0), normal(2, 3)),
    "pdmodel_uniform": (lambda: paddle_pair("pdmodel", lambda: paddle.uniform(SHAPE, min=2, max=3)), uniform(2, 3)),
    "pdmodel_normal": (lambda: paddle_pair("pdmodel", lambda: paddle.normal(1.0, 2.0, SHAPE)), normal(1, 2)),
    "json_uniform": (lambda: paddle_pair("json", lambda: paddle.uniform(SHAPE, min=2, max=3)), uniform(2, 3)),
    "json_normal": (lambda: paddle_pair("json", lambda: paddle.normal(1.0, 2.0, SHAPE)), normal(1, 2)),
    "tflite_uniform": (lambda: tflite_pair("RANDOM_UNIFORM"), uniform(0, 1)),
    "tflite_normal": (lambda: tflite_pair("RANDOM_STANDARD_NORMAL"), normal(0, 1)),
}


# The default bounds, in standard errors, are wide enough for unseeded noise never to fail by chance.
def assert_independent(draws, bound=8):
    draws = np.reshape(draws, (len(draws), -1))
    assert np.abs(np.corrcoef(draws) - np.eye(len(draws))).max() < bound * draws.shape[1] ** -0.5


def assert_distributed(drawn, distribution, share_bound=4, lag_bound=12):
    assert list(drawn.shape) == SHAPE
    unit = drawn.size**-0.5
    shares = np.array([distribution(value) for value in np.sort(drawn, axis=None)])
    assert np.abs(shares - np.linspace(0, 1, drawn.size)).max() < share_bound * unit
    by_lag = np.fft.irfft(np.abs(np.fft.rfft(drawn.ravel() - drawn.mean())) ** 2)
    assert np.abs(by_lag[1:] / by_lag[0]).max() < lag_bound * unit


@pytest.mark.parametrize("name", CASES)
def test_noise_is_well_distributed_and_new_in_each_node_and_each_start(name):
    save, distribution = CASES[name]
    file, flag = convert(save()), inputs_flag([np.zeros(1, np.float32)])
    draws = run(file, *flag)[:2] + run(file, *flag)[:2]
    assert_independent(draws)
    assert_distributed(draws[0], distribution)


@pytest.mark.parametrize(
    ("operator", "attributes", "distribution"),
    [
        ("RandomUniformLike", dict(low=-1.0, high=3.0), uniform(-1, 3)),
        ("RandomNormalLike", dict(mean=2.0, scale=3.0), normal(2, 3)),
    ],
)
def test_seeded_noise_of_open_shape_meets_tight_bounds_and_repeats(operator, attributes, distribution):
    x = fed("n", "w")
    model = onnx_models.Model(*(onnx_models.op(operator, x, seed=seed, **attributes) for seed in [1.0, 2.0]))
    file, flag = convert(model.save()), inputs_flag([np.zeros(SHAPE, np.float32)])
    first, second = run(file, *flag)
    np.testing.assert_array_equal(first, run(file, *flag)[0])
    assert_independent([first, second], bound=5)
    assert_distributed(first, distribution, share_bound=2, lag_bound=6)


def test_noise_is_new_in_each_trip_run_and_predictor():
    nodes = """y = Loop(trips, yes) <body = g (int64 i, bool go) => (bool more, float[10000] drawn) {
        more = Identity(go)  drawn = RandomNormal<shape = [10000]>() }>"""
    model = skiff.load(convert(onnx_models.Written("y", nodes, trips=integers(), yes=True).save()))
    draws = [*model.run(3)[0], *model.run(3)[0], *model.clone().run(3)[0]]
    model.release_memory()
    assert_independent([*draws, *model.run(3)[0]])


def test_a_seed_decides_the_noise():
    nodes = (onnx_models.op("RandomNormal", shape=[3, 5], seed=seed) for seed in [1.0, 1.0, 2.0])
    model = skiff.load(convert(onnx_models.Model(*nodes).save()))
    first, same, other = model.run()
    assert first.shape == (3, 5)
    assert (first == same).all()
    assert (first != other).all()
    np.testing.assert_array_equal([model.run()[0], model.clone().run()[0]], [first, first])
