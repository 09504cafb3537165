"""ONNX models whose numbers cannot match ONNX Runtime's to the last digits: float16 and noise."""

from math import erf

import numpy as np
import pytest
from onnx import TensorProto

from onnx_models import Model, Written, assert_matches_reference, draw_at, op, reference
from operands import fed, weight
from programs import convert, inputs_flag, run


def halves(operand):
    return operand.draw(np.random.default_rng(0)).astype(np.float16)


def test_float16_weights_under_float32_arithmetic():
    weights = op("Cast", halves(weight(5, 3, 3, 3)), to=TensorProto.FLOAT)
    assert_matches_reference(Model(op("Conv", fed("n", 3, "h", "w"), weights)))


def test_float16_model_takes_and_gives_float16():
    x = op("Relu", op("Conv", fed("n", 3, "h", "w", dtype=np.float16), halves(weight(5, 3, 3, 3))))
    x = op("Softmax", op("MatMul", op("Flatten", op("GlobalAveragePool", x)), halves(weight(5, 4))))
    model = Model(x, op("Cast", x, to=TensorProto.FLOAT))
    file = convert(model.save())
    for inputs in draw_at(model, dict(n=1, h=5, w=6), dict(n=3, h=9, w=4)):
        for ours, theirs in zip(run(file, *inputs_flag(inputs)), reference("model.onnx", inputs), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=2 * np.finfo(np.float16).eps, strict=True)


@pytest.mark.parametrize(
    ("operator", "attributes", "distribution"),
    [
        ("RandomUniformLike", dict(low=-1.0, high=3.0), lambda x: (x + 1) / 4),
        ("RandomNormalLike", dict(mean=2.0, scale=3.0), lambda x: (1 + erf((x - 2) / 3 / 2**0.5)) / 2),
    ],
)
def test_noise_is_independent_well_distributed_and_the_same_in_every_run(operator, attributes, distribution):
    x = fed("n", "w")
    model = Model(op(operator, x, **attributes), op(operator, x, **attributes))
    file, flag = convert(model.save()), inputs_flag(*draw_at(model, dict(n=4, w=25_000)))
    first, second = run(file, *flag)
    assert first.shape == (4, 25_000)
    np.testing.assert_array_equal(first, run(file, *flag)[0])
    unit = first.size**-0.5  # The standard error of each statistic below.
    shares = np.array([distribution(value) for value in np.sort(first, axis=None)])
    assert np.abs(shares - np.linspace(0, 1, first.size)).max() < 2 * unit
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 5 * unit
    by_lag = np.fft.irfft(np.abs(np.fft.rfft(first.ravel() - first.mean())) ** 2)
    assert np.abs(by_lag[1:] / by_lag[0]).max() < 6 * unit


def test_a_seed_decides_the_noise():
    model = Model(*(op("RandomNormal", shape=[3, 5], seed=seed) for seed in [1.0, 1.0, 2.0]))
    first, same, other = run(convert(model.save()))
    assert first.shape == (3, 5)
    assert (first == same).all()
    assert (first != other).all()


def test_float16_outputs_need_not_declare_their_type():
    nodes = """
        cast = Cast<to = 10>(x)
        after = Relu(cast)
        like = CastLike(x, cast)
        chosen = Where(flag, cast, after)
        back = Cast<to = 1>(after)
        like_back = CastLike(cast, x)
        sizes = Shape(cast)"""
    outputs = "cast, after, like, chosen, back, like_back, sizes"
    model = Written(outputs, nodes, x=fed(4), flag=fed(4, dtype=bool))
    assert_matches_reference(model, [[np.float32([1.5, -2, 0.25, 300]), np.array([True, False, False, True])]])
