"""One small network in each of the forms that Paddle saves, whole and damaged."""

import shutil
from pathlib import Path

import pytest

from damage import DAMAGES
from operands import draw_input_sets, fed, stored, weight
from paddle_models import Model, op, reference
from programs import assert_computes, assert_refused, convert


def conv_norm(x, inputs, outputs):
    y = op("conv2d", Input=x, Filter=weight(outputs, inputs, 3, 3), paddings=[1, 1], strides=[2, 2])
    y = op("elementwise_add", X=y, Y=stored(outputs), axis=1)
    statistics = dict(Scale=stored(outputs), Bias=stored(outputs), Mean=stored(outputs))
    return op("hard_swish", X=op("batch_norm", X=y, Variance=stored(outputs, low=0.25), is_test=True, **statistics))


@pytest.fixture
def model():
    """Saves the network as combined/net.*, separate/ and params/. Its inputs are not in alphabetical order."""
    features = conv_norm(conv_norm(fed("n", 3, "h", "w", name="photo"), 3, 10), 10, 19)
    pooled = op("pool2d", X=features, pooling_type="avg", ksize=[1, 1], adaptive=True)
    batch = op("slice", Input=op("shape", Input=pooled), axes=[0], starts=[0], ends=[1])
    sizes = (batch, op("fill_constant", shape=[1], dtype=2, value=19.0))
    rows = op("reshape2", X=pooled, ShapeTensor=sizes, shape=[-1, 19])
    logits = op("elementwise_add", X=op("matmul_v2", X=rows, Y=stored(19, 7)), Y=fed(7, name="offset"))
    model = Model(op("softmax", X=logits), features)

    model.save("combined/net")
    model.save_one_file_per_weight("separate")
    shutil.copy("combined/net.pdmodel", "separate/__model__")
    Path("params").mkdir()
    shutil.copy("combined/net.pdmodel", "params/__model__")
    shutil.copy("combined/net.pdiparams", "params/__params__")
    return model


@pytest.mark.parametrize(
    "path", ["combined/net.pdmodel", "combined", "separate/__model__", "separate", "params/__model__", "params/"]
)
def test_each_form_matches_paddle(model, path):
    file = convert(path)
    for inputs in draw_input_sets(model.inputs):
        assert_computes(file, inputs, reference("combined/net.pdmodel", inputs))


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize(
    ("path", "damaged"),
    [
        ("combined/net.pdmodel", "combined/net.pdmodel"),
        ("combined/net.pdmodel", "combined/net.pdiparams"),
        ("separate", "separate/c_6"),
    ],
)
def test_damaged_file_is_named(path, damaged, damage):
    DAMAGES[damage](Path(damaged))
    assert_refused("skiff_opt", path, "--out=model.skiff", naming=Path(damaged).name)


def test_unsupported_operator_is_named():
    path = Model(op("cholesky", X=fed(3, 3))).save()
    assert_refused("skiff_opt", path, "--out=model.skiff", naming="cholesky")
