"""Files converted here, run by the builds that `tools/test_arm --full` makes. Only that runs these tests."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from onnx_models import Model, op, reference
from operands import draw_input_sets, fed, integers, stored, weight
from programs import assert_same, convert, inputs_flag, run

ROOT = Path(__file__).parents[2]
TAILORED = ROOT / "build/test-arm64"
CAST = Model(op("Cast", fed(2), to=6))
PROCESSORS = [
    ("arm64", "cortex-a53"),
    ("arm64", "cortex-a76"),
    ("arm64", "max"),
    ("armv7", "cortex-a7"),
    ("clang", "cortex-a53"),
    ("clang", "max"),
]


def conv(x, inputs, outputs, size=1, stride=1, group=1):
    parameters = weight(outputs, inputs // group, size, size), stored(outputs)
    return op("Conv", x, *parameters, strides=[stride] * 2, pads=[size // 2] * 4, group=group)


def mobile_network():
    """MobileNetV2's layers, but fewer and narrower."""

    def relu6(x):
        return op("Clip", x, 0.0, 6.0)

    x, channels = relu6(conv(fed(1, 3, 64, 64), 3, 16, size=3, stride=2)), 16
    for outputs, stride in [(24, 2), (24, 1), (40, 2), (40, 1)]:
        wide = 6 * channels
        y = relu6(conv(relu6(conv(x, channels, wide)), wide, wide, size=3, stride=stride, group=wide))
        y = conv(y, wide, outputs)
        x, channels = op("Add", x, y) if stride == 1 else y, outputs
    pooled = op("Flatten", op("GlobalAveragePool", relu6(conv(x, channels, 160))))
    return Model(op("Gemm", pooled, weight(100, 160), stored(100), transB=1))


def emulate(build, processor, file, *flags):
    command = [
        ROOT / "tools/emulate",
        processor,
        ROOT / f"build/test-{build}/bin/skiff_run",
        file,
        "--out_dir=out",
        *flags,
    ]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def output_of(*arguments):
    result = emulate(*arguments)
    assert result.returncode == 0, result.stderr
    return np.load("out/0.npy")


@pytest.fixture
def inputs():
    model = mobile_network()
    model.save()
    return draw_input_sets(model.inputs)[0]


@pytest.mark.parametrize(("build", "processor"), PROCESSORS)
def test_floats_are_right(inputs, build, processor):
    output = output_of(build, processor, convert("model.onnx"), *inputs_flag(inputs), "--threads=2")
    assert_same([output], reference("model.onnx", inputs))


@pytest.mark.parametrize(("build", "processor"), PROCESSORS)
def test_int8_has_the_same_bits_as_here(inputs, build, processor):
    Path("samples").mkdir()
    np.save("samples/0.npy", inputs[0])
    file = convert("model.onnx", "--precision=int8", "--calibration=samples", "--max_error=1")
    [here] = run(file, *inputs_flag(inputs))
    assert len(np.unique(here)) > 20
    assert output_of(build, processor, file, *inputs_flag(inputs), "--threads=2").tobytes() == here.tobytes()


def configure(*models, targets="cpu"):
    listed = ";".join(str(Path(model).resolve()) for model in models)
    flags = ["-DSKIFF_BUILD_TESTS=OFF", f"-DSKIFF_MODELS={listed}", f"-DSKIFF_TARGETS={targets}"]
    result = subprocess.run(["cmake", TAILORED, *flags], capture_output=True, text=True)
    return result.returncode, " ".join(result.stderr.split())


def tailor(*models):
    status, errors = configure(*models)
    assert status == 0, errors
    targets = ["--target", "skiff_shared", "skiff_run"]
    subprocess.run(["cmake", "--build", TAILORED, *targets], check=True, stdout=subprocess.DEVNULL)


# These come last, since they change the arm64 build until tools/test_arm next runs.
def test_tailoring_refuses_bad_requests(inputs):
    file = convert("model.onnx")
    Path("cut.skiff").write_bytes(Path(file).read_bytes()[:200])
    for (status, errors), naming in [
        (configure("absent.skiff"), "not a file"),
        (configure("model.onnx"), "not a whole .skiff file"),
        (configure("cut.skiff"), "not a whole .skiff file"),
        (configure(file, targets="cpu,gpu"), "'gpu'"),
    ]:
        assert status != 0
        assert naming in errors


@pytest.mark.parametrize(
    ("model", "kept"),
    [
        (CAST, True),
        (Model(op("Add", integers(3), integers(3))), True),
        (Model(op("ArgMax", fed(2, 3))), True),
        (Model(op("Reshape", op("Relu", fed(2, 3)), [3, 2])), False),
    ],
)
def test_tailoring_keeps_the_integer_loops_only_if_needed(model, kept):
    assert configure(convert(model.save()))[0] == 0
    assert (" integers " in (TAILORED / "tailoring/kept.h").read_text()) == kept


@pytest.mark.parametrize(("function", "kept"), [("Sigmoid", True), ("Erf", True), ("Relu", False)])
def test_tailoring_keeps_the_gates_only_if_needed(function, kept):
    assert configure(convert(Model(op(function, fed(2, 3))).save()))[0] == 0
    assert (" gates " in (TAILORED / "tailoring/kept.h").read_text()) == kept


@pytest.mark.parametrize(
    ("pattern", "model"),
    [
        ("winograd", Model(op("Conv", fed(1, 8, 20), weight(8, 8, 5)))),
        ("normalization", Model(op("LayerNormalization", fed(2, 9), weight(9)))),
        ("attention", Model(op("MatMul", op("Softmax", op("MatMul", fed(3, 4), fed(4, 5))), fed(5, 2)))),
    ],
)
def test_tailoring_keeps_a_fusion_only_if_needed(pattern, model):
    for given, kept in [(model, True), (Model(op("Conv", fed(1, 8, 5, 5), weight(8, 8, 1, 1))), False)]:
        assert configure(convert(given.save()))[0] == 0
        assert (f" {pattern} " in (TAILORED / "tailoring/kept.h").read_text()) == kept


def test_tailoring(inputs):
    tailor(convert("model.onnx"))
    subprocess.run([ROOT / "tools/check_library", TAILORED / "lib/libskiff.so", "300000"], check=True)
    flag = inputs_flag(inputs)
    assert_same([output_of("arm64", "max", "model.skiff", *flag)], reference("model.onnx", inputs))
    result = emulate("arm64", "max", "model.skiff", *flag, "--targets=opencl")
    assert result.returncode == 1
    assert "SKIFF_TARGETS" in result.stderr

    other = Model(op("Softmax", op("CumSum", fed(2, 5), 1)))
    result = emulate("arm64", "max", convert(other.save("other.onnx"), out="other one.skiff"))
    assert result.returncode == 1
    assert "Cumulate, Softmax" in result.stderr
    assert "SKIFF_MODELS" in result.stderr

    # The host stands in for the integer loops that were left out.
    cast = convert(CAST.save("cast.onnx"), out="cast.skiff")
    assert_same([output_of("arm64", "max", cast, *inputs_flag([np.float32([1.5, -2.5])]))], [np.int32([1, -2])])

    Image.new("RGB", (9, 7), (10, 20, 30)).save("photo.png")
    echo = Model(op("Identity", fed(1, 2, 2, 3))).save("echo.onnx")
    convert(echo, "--picture=bgr", "--mean=0", "--deviation=1", out="echo.skiff")
    result = emulate("arm64", "max", "echo.skiff", "--inputs=photo.png")
    assert result.returncode == 1
    assert "left out pictures" in result.stderr

    tailor("model.skiff", "other one.skiff", "echo.skiff")
    pixel = output_of("arm64", "max", "echo.skiff", "--inputs=photo.png")[0, 0, 0]
    np.testing.assert_allclose(pixel, [30, 20, 10], atol=0.05)
    [other_inputs] = draw_input_sets(other.inputs)
    output = output_of("arm64", "max", "other one.skiff", *inputs_flag(other_inputs))
    assert_same([output], reference("other.onnx", other_inputs))
