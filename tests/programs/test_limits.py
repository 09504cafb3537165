"""Models past a limit are refused by name."""

import pytest

from onnx_models import Model, Written, op
from operands import fed, stored
from programs import assert_refused, convert

X = fed(4)


def doubling(levels, last):
    """Each function calls the next twice."""
    calls = [f"F{i} (x) => (y) {{ h = local.F{i + 1}(x)  y = local.F{i + 1}(h) }}" for i in range(levels)]
    return Written("y", "y = local.F0(x)", [*calls, f"F{levels} (x) => (y) {{ y = {last}(x) }}"], x=X)


@pytest.mark.parametrize(
    ("model", "naming"),
    [
        pytest.param(lambda: Model(op("Relu", fed(*[1] * 9))), "more than 8 dimensions", id="rank"),
        pytest.param(lambda: Model(op("Expand", X, [2**20, 2**20, 4])), "2147483647 elements", id="elements"),
        pytest.param(lambda: doubling(22, "Relu"), "limit of 1000000 nodes", id="nodes"),
        pytest.param(lambda: doubling(1, "local.F0"), "nested more than 24 deep", id="nesting"),
        pytest.param(
            lambda: Model(op("ConvTranspose", fed(1, 1, 2), stored(1, 1, 2), output_padding=[2**63 - 1])),
            "an attribute is too large",
            id="attribute",
        ),
    ],
)
def test_model_past_a_limit(model, naming):
    assert_refused("skiff_opt", model().save(), "--out=model.skiff", naming=naming)


def test_functions_within_the_limits():
    convert(doubling(8, "Neg").save())
