"""One small network in each of the forms that Paddle saves, whole and damaged."""

import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from damage import DAMAGES
from operands import draw_input_sets, fed, stored, weight
from paddle_models import (
    Model,
    assert_file_matches_reference,
    assert_matches_reference,
    exported,
    in_each_form,
    op,
    paddle,
    reference,
    traced,
)
from programs import assert_computes, assert_refused, convert, succeed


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


@pytest.mark.usefixtures("model")
def test_weights_linked_from_elsewhere_must_be_named():
    weights = Path("combined/net.pdiparams")
    weights.symlink_to(weights.rename("elsewhere").resolve())
    assert_refused("skiff_opt", "combined", "--out=model.skiff", naming="outside the model's folder")
    succeed("skiff_opt", "--model_file=combined/net.pdmodel", "--param_file=elsewhere", "--out=model.skiff")


def test_unsupported_operator_is_named():
    path = Model(op("cholesky", X=fed(3, 3))).save()
    assert_refused("skiff_opt", path, "--out=model.skiff", naming="cholesky")


def test_operators_that_no_output_needs_are_ignored():
    model = Model(op("cholesky", X=(x := fed(3, 3))), op("relu", X=x))
    program = load(model.save())
    program.blocks[0].ops.remove(next(item for item in program.blocks[0].ops if item.type == "fetch"))
    Path("model.pdmodel").write_bytes(program.SerializeToString())
    inputs = draw_input_sets(model.inputs)[0]
    assert_computes(convert("model.pdmodel"), inputs, [np.maximum(inputs[0], 0)])


def load(path):
    return paddle.base.proto.framework_pb2.ProgramDesc.FromString(Path(path).read_bytes())


def test_old_file_has_lists_of_one_for_scalars():
    model = Model(op("reduce_sum", X=fed(3, 4), reduce_all=True))
    program = load(model.save())
    for variable in program.blocks[0].vars:
        if variable.type.HasField("dense_tensor") and not variable.type.dense_tensor.tensor.dims:
            variable.type.dense_tensor.tensor.dims.append(1)
    Path("model.pdmodel").write_bytes(program.SerializeToString())
    inputs = draw_input_sets(model.inputs)[0]
    assert_computes(convert("model.pdmodel"), inputs, [inputs[0].sum().reshape(1)])


def test_float64_weights():
    assert_matches_reference(Model(op("matmul_v2", X=fed("n", 2, dtype=np.float64), Y=np.float64([[0.1], [-3]]))))


def test_float16_is_kept_at_the_edges():
    factors, x = np.float16([0.1, -3, 7]), np.float16([[1.5, 0.3, -2]])
    path = Model(op("elementwise_mul", X=fed("n", 3, dtype=np.float16), Y=factors)).save()
    assert_computes(convert(path), [x], [x * factors])


@in_each_form([exported("axis", lambda x: paddle.cumsum(x, paddle.full([1], 1, "int64")), fed("n", 4))])
def test_attribute_may_be_a_tensor(case, form):
    assert_file_matches_reference(case.save(form), case.operands)


def small_layers():
    nn = paddle.nn
    return nn.Sequential(nn.Conv2D(3, 4, 3), nn.BatchNorm2D(4), nn.AdaptiveAvgPool2D(1), nn.Flatten(), nn.Linear(4, 2))


LAYERS = traced("layers", small_layers, fed("n", 3, "h", "w"))


def test_json_is_found_in_its_folder():
    inputs = draw_input_sets(LAYERS.operands)[0]
    expected = reference(LAYERS.save("json"), inputs)
    assert_computes(convert("."), inputs, expected)


def test_json_as_an_editor_saves_it():
    inputs = draw_input_sets(LAYERS.operands)[0]
    expected = reference(LAYERS.save("json"), inputs)
    path = Path("model.json")
    path.write_text("\n" + json.dumps(json.loads(path.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert_computes(convert(path), inputs, expected)


@in_each_form([LAYERS])
def test_batch_may_be_empty(case, form):
    assert_computes(convert(case.save(form)), [np.zeros((0, 3, 5, 5), np.float32)], [np.zeros((0, 2), np.float32)])


def replaced(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new, 1))


JSON_DAMAGES = {
    "other_json": lambda path: path.write_text('{"architectures": ["BertModel"]}'),
    "unknown_value": replaced('"I":[{"%":', '"I":[{"%":99'),
    "text_for_a_list": replaced('"O":[', '"O":["x",'),
}


@pytest.mark.parametrize(
    ("damaged", "damage"),
    [*product(["model.json", "model.pdiparams"], DAMAGES), *product(["model.json"], JSON_DAMAGES)],
)
def test_damaged_file_of_the_json_form_is_named(damaged, damage):
    LAYERS.save("json")
    (DAMAGES | JSON_DAMAGES)[damage](Path(damaged))
    assert_refused("skiff_opt", "model.json", "--out=model.skiff", naming=damaged)


def test_paddle_lites_flags(model):
    expected = Path(convert("combined/net.pdmodel")).read_bytes()
    shutil.copy("combined/net.pdmodel", "model")
    shutil.copy("combined/net.pdiparams", "any name")
    for source in (["--model_file=model", "--param_file=any name"], ["--model_dir=separate"]):
        flags = ["--optimize_out=net", "--optimize_out_type=naive_buffer", "--valid_targets=opencl,arm"]
        assert "all, whatever --valid_targets says" in succeed("skiff_opt", *source, *flags)
        assert Path("net.skiff").read_bytes() == expected
        Path("net.skiff").unlink()
    assert_refused("skiff_opt", "--model_file=model", "--optimize_out=net", naming="go together")
    assert_refused("skiff_opt", "model", "--model_dir=separate", "--optimize_out=net", naming="exactly one MODEL")
    shutil.copy("model", "net.nb")
    assert_refused("skiff_opt", "net.nb", "--out=net.skiff", naming="the Paddle model that it was made from")
