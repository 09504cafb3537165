"""ONNX models whose numbers cannot match ONNX Runtime's to the last digits, since they are float16."""

import numpy as np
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
