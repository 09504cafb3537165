"""The programs on the simulated FPGA."""

import json

import numpy as np
import pytest

from onnx_models import Model, op
from operands import draw_input_sets, fed, stored, weight
from programs import assert_refused, call, convert, inputs_flag, run, succeed

FPGA = "--targets=fpga,cpu"


def conv(x, outputs, inputs, side, **attributes):
    return op("Conv", x, weight(outputs, inputs, side, side), stored(outputs), pads=[side // 2] * 4, **attributes)


def prepare(quantized):
    """A stem, an inverted residual block and a head. Gives the file and the flag for its input."""
    x = op("MaxPool", op("Relu", conv(fed(1, 3, 32, 32), 16, 3, 3)), kernel_shape=[2, 2], strides=[2, 2])
    y = op("Relu", conv(op("Relu", conv(x, 48, 16, 1)), 48, 1, 3, group=48))
    pooled = op("GlobalAveragePool", op("Add", x, conv(y, 16, 48, 1)))
    model = Model(op("Softmax", op("Flatten", conv(pooled, 10, 16, 1))))
    flag = inputs_flag(draw_input_sets(model.inputs)[0])
    flags = ["--precision=int8", "--calibration=.", "--max_error=1"] if quantized else []
    return [convert(model.save(), *flags), *flag]


@pytest.mark.parametrize(("build", "multipliers"), [("default", 1024), ("small", 64)])
def test_one_file_gives_the_cpus_bits_on_each_build(build, multipliers):
    arguments = prepare(quantized=True)
    flags = [FPGA, f"--fpga_build={build}"]
    np.testing.assert_array_equal(run(*arguments, *flags)[0], run(*arguments)[0])
    assert "first difference: none" in succeed("skiff_run", *arguments, *flags, "--out_dir=out", "--compare")

    result = call("skiff_bench", *arguments, *flags, "--profile", "--json")
    assert "RTL was simulated" in result.stderr
    report = json.loads(result.stdout)
    total = report["fpga"]
    assert (total["simulated"], total["peak_macs_per_cycle"]) == (True, multipliers)
    assert total["macs"] == 32 * 32 * 16 * 27 + 16 * 16 * 48 * (16 + 9 + 16)
    assert total["macs"] / multipliers <= total["cycles"] - total["stalls"]
    layers = [row for row in report["profile"] if "fpga" in row]
    assert [row["kernel"] for row in layers] == ["IntegerConv", "Pool", *["IntegerConv"] * 3, "IntegerBinary", "Pool"]
    for count in ("cycles", "macs", "bytes_read", "bytes_written"):
        assert sum(row["fpga"][count] for row in layers) == total[count]
    assert f"{total['cycles']} cycles" in succeed("skiff_bench", *arguments, *flags)


def test_a_float_model_is_told_how_to_quantize_it():
    arguments = prepare(quantized=False)
    remedy = "skiff_opt --precision=int8 --calibration=DIR"
    assert_refused("skiff_bench", *arguments, "--targets=fpga", naming=remedy)
    result = call("skiff_run", *arguments, FPGA, "--out_dir=out")
    assert result.returncode == 0
    assert remedy in result.stderr
    np.testing.assert_array_equal(np.load("out/0.npy"), run(*arguments)[0])


def test_an_unknown_build_is_refused():
    assert_refused("skiff_bench", *prepare(quantized=False), FPGA, "--fpga_build=huge", naming="default or small")
