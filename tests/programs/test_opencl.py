"""The programs on an OpenCL device, and without one."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from onnx_models import Model, op, reference
from operands import draw_input_sets, fed, stored, weight
from programs import assert_refused, assert_same, convert, inputs_flag, run, succeed

pytestmark = pytest.mark.skipif(os.environ.get("SKIFF_OPENCL_SEEDS") == "0", reason="SKIFF_OPENCL_SEEDS is 0")

DEVICE = ["--targets=opencl,cpu", f"--device={os.environ.get('SKIFF_OPENCL_DEVICE', '')}"]


def prepare(*outputs):
    """Gives the file with the flag for its inputs, and ONNX Runtime's results."""
    model = Model(*outputs)
    inputs = draw_input_sets(model.inputs)[0]
    return [convert(model.save()), *inputs_flag(inputs)], reference("model.onnx", inputs)


def layer():
    """It has enough work to stay on the device, though its neighbour runs on the CPU."""
    return op("Relu", op("MatMul", fed(128, 128), weight(128, 256)))


def test_a_model_split_between_the_device_and_the_cpu():
    arguments, expected = prepare(op("CumSum", layer(), np.array(1)))
    assert_same(run(*arguments, *DEVICE, "--cache_dir=new/cache"), expected)
    assert list(Path("new/cache").iterdir())
    report = json.loads(succeed("skiff_bench", *arguments, *DEVICE, "--runs=1", "--profile", "--json"))
    assert report["device"]
    assert report["placement"]["opencl"] > 0
    assert [row["detour"] for row in report["profile"] if row["detour"]] == [
        "the device has no kernel for its operator"
    ]


def test_names_reach_neither_kernel_source_nor_the_cache():
    name = '../marker*/ "\n#error marker\n'
    model = Model(op("Relu", op("MatMul", fed(128, 128, name=name), weight(128, 256))))
    for index, node in enumerate(model.proto.graph.node):
        node.name = f"{name}{index}"
    inputs = draw_input_sets(model.inputs)[0]
    outputs = run(convert(model.save()), *inputs_flag(inputs), *DEVICE, "--cache_dir=cache")
    assert_same(outputs, reference("model.onnx", inputs))
    assert {b"marker" in bytes(path) + path.read_bytes() for path in Path("cache").iterdir()} == {False}


def test_float16_rounds_and_compares():
    arguments, expected = prepare(op("Softmax", layer()))
    error = np.abs(run(*arguments, *DEVICE, "--fp16")[0] / expected[0] - 1).max()
    assert 1e-5 < error < 1e-2
    for flags in ([], ["--fp16"]):
        report = succeed("skiff_run", *arguments, *DEVICE, *flags, "--out_dir=out", "--compare")
        assert "compared 2 kernel calls" in report
        assert "first difference: none" in report


def test_compare_finds_an_overflow_of_float16():
    arguments, _ = prepare(op("MatMul", fed(4, 8, low=200, high=300), stored(8, 4, low=200, high=300)))
    arguments += [*DEVICE, "--out_dir=out", "--compare"]
    succeed("skiff_run", *arguments)
    assert_refused("skiff_run", *arguments, "--fp16", naming="on opencl, by inf")


def test_a_device_is_chosen_by_number_or_name_and_others_are_listed():
    arguments, _ = prepare(layer())

    def chosen(device):
        report = succeed("skiff_bench", *arguments, "--targets=opencl", f"--device={device}", "--runs=1", "--json")
        return json.loads(report)["device"]

    name = chosen(0)
    assert chosen(name[1:].upper()) == name
    for device in ("no such", "99"):
        flags = ["--targets=opencl,cpu", f"--device={device}"]
        assert_refused("skiff_bench", *arguments, *flags, naming=f"'{device}'; choose one of 0 ({name})")


def test_a_cache_folder_that_cannot_be_made():
    arguments, _ = prepare(layer())
    assert_refused("skiff_bench", *arguments, *DEVICE, "--cache_dir=model.skiff/cache", naming="cannot be made")


@pytest.mark.parametrize(
    ("variable", "naming"), [("OCL_ICD_VENDORS", "finds no driver"), ("LD_LIBRARY_PATH", "no OpenCL library")]
)
def test_without_a_driver_only_the_cpu_runs(variable, naming, monkeypatch):
    arguments, expected = prepare(layer())
    # The search for a library ends at a file of its name that does not load.
    for name in ("libOpenCL.so", "libOpenCL.so.1"):
        Path(name).touch()
    monkeypatch.setenv(variable, str(Path.cwd()))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    assert_refused("skiff_run", *arguments, *DEVICE, "--out_dir=out", naming=naming)
    assert not Path("out").exists()
    assert_same(run(*arguments), expected)
