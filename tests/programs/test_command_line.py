"""What the programs accept, print and refuse. Only names and exit codes are fixed, not wording."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from damage import DAMAGES
from onnx_models import Model, op, reference
from operands import draw_input_sets, fed, stored, weight
from programs import assert_refused, assert_same, convert, run, succeed

INPUTS = "--inputs=first.npy,second.npy"
SHAPES = "--input_shape=photo:2x3x9x8,offset:5x1x1"
FLAGS = {
    "skiff_opt": ["out", "input_shape", "signature", "graphviz", "list_ops"],
    "skiff_run": ["inputs", "out_dir", "targets", "threads", "cores", "compare"],
    "skiff_bench": ["inputs", "input_shape", "targets", "threads", "warmup", "runs", "profile", "json"],
}
TIMES = ["load_ms", "first_run_ms", "min_ms", "median_ms", "p90_ms"]


def network():
    y = op("Conv", fed("n", 3, 9, 8, name="photo"), weight(5, 3, 3, 3), stored(5))
    return Model(op("Softmax", op("Add", y, fed(5, 1, 1, name="offset")), axis=1))


@pytest.fixture
def expected():
    """Writes net.onnx and its two inputs, and gives the outputs that they should lead to."""
    model = network()
    inputs = draw_input_sets(model.inputs)[-1]
    np.save("first.npy", inputs[0])
    np.save("second.npy", inputs[1])
    return reference(model.save("net.onnx"), inputs)


@pytest.fixture
def file(expected):
    return convert("net.onnx", out="net.skiff")


@pytest.mark.parametrize("program", FLAGS)
def test_help_shows_own_flags_and_an_example(program):
    text = succeed(program, "--help")
    assert [flag for flag in FLAGS[program] if f"-{flag}" not in text] == []
    assert "Example" in text
    assert "flagfile" not in text
    rows = [line for line in text.splitlines() if line.startswith("  --")]
    assert [row for row in rows if not re.match(r"  --\w+  +\S", row) or re.search(r"\.\d{9}", row)] == []


def test_summary():
    text = succeed("skiff_opt", network().save("net.onnx"), "--out=net.skiff", SHAPES).lower()
    words = ["input", "output", "nodes", "multiply-adds", "file", "arena", "photo", "offset"]
    assert [word for word in words if word not in text] == []


def test_input_shape(expected):
    file = convert("net.onnx", "--input_shape=photo:3x3x9x8,offset:5x1x1")
    assert_same(run(file, INPUTS), expected)


def test_the_page_of_operators_is_current():
    page = Path(__file__).parents[2] / "docs/operators.md"
    assert succeed("skiff_opt", "--list_ops") == page.read_text(), "skiff_opt --list_ops >docs/operators.md"


def test_graphviz_keeps_names_as_text():
    convert(Model(op("Relu", fed(2, 30, name='a"]; evil [\\\n&lt;'))).save(), "--graphviz=net.dot")
    drawing = Path("net.dot").read_text()
    assert r'label="a\"]; evil [\\?&amp;lt;"' in drawing
    assert "input0 -> node0" in drawing
    assert "node0 -> output0" in drawing


def test_compare_passes_a_sound_run(file):
    assert "difference: none" in succeed("skiff_run", file, INPUTS, "--out_dir=out", "--compare")


def test_compare_names_where_nan_starts():
    file = convert(Model(op("Softmax", op("Sqrt", op("Transpose", fed(4, 4))))).save())
    np.save("x.npy", -np.ones((4, 4), np.float32))
    assert_refused("skiff_run", file, "--inputs=x.npy", "--out_dir=out", "--compare", naming="(Elementwise)")


def test_inputs_by_name(file, expected):
    assert_same(run(file, "--inputs=offset=second.npy,photo=first.npy"), expected)


def test_folder_as_model(expected):
    Path("folder").mkdir()
    shutil.move("net.onnx", "folder")
    assert_same(run(convert("folder"), INPUTS), expected)


def test_paths_with_spaces_and_chinese(expected):
    folder = Path("我的 模型")
    folder.mkdir()
    file = convert(shutil.move("net.onnx", folder / "网络 1.onnx"), out=folder / "网络 1.skiff")
    photo = shutil.move("first.npy", folder / "照片 1.npy")
    succeed("skiff_run", file, f"--inputs={photo},second.npy", f"--out_dir={folder}/结果 1")
    assert_same([np.load(folder / "结果 1/0.npy")], expected)


@pytest.mark.parametrize(
    "restate", [np.asfortranarray, lambda array: array.astype(">f4")], ids=["fortran_order", "big_endian"]
)
def test_other_npy_layouts_give_the_same_result(file, restate):
    clean = run(file, INPUTS)
    np.save("first.npy", restate(np.load("first.npy")))
    np.testing.assert_array_equal(run(file, INPUTS), clean)


def test_npy_shape_may_end_in_a_comma_and_a_space(file):
    clean = run(file, INPUTS)
    Path("second.npy").write_bytes(Path("second.npy").read_bytes().replace(b"(5, 1, 1)", b"(5,1,1, )"))
    np.testing.assert_array_equal(run(file, INPUTS), clean)


@pytest.mark.parametrize("dtype", ["complex64", "<U3"])
def test_npy_of_a_type_that_no_model_takes_is_named(file, dtype):
    np.save("second.npy", np.zeros((5, 1, 1), dtype))
    assert_refused("skiff_run", file, INPUTS, "--out_dir=out", naming=np.dtype(dtype).str)


@pytest.mark.parametrize("source", [INPUTS, SHAPES])
def test_bench_json(file, source):
    report = json.loads(succeed("skiff_bench", file, source, "--warmup=1", "--runs=3", "--json"))
    assert report.keys() >= {*TIMES, "arena_bytes", "peak_rss_bytes", "placement"}
    assert report["min_ms"] <= report["median_ms"] <= report["p90_ms"]
    assert report["placement"]["cpu"] > 0


def test_bench_times_a_run_after_other_shapes(file):
    after = SHAPES.replace("--input_shape", "--after_shape")
    assert json.loads(succeed("skiff_bench", file, SHAPES, after, "--runs=3", "--json"))["after_shape_ms"] > 0


def test_host_target_places_nothing_on_cpu(file):
    placement = json.loads(succeed("skiff_bench", file, SHAPES, "--runs=1", "--targets=host", "--json"))["placement"]
    assert [target for target, nodes in placement.items() if nodes] == ["host"]


def test_bench_profile(file):
    assert "GFLOP/s" in succeed("skiff_bench", file, SHAPES, "--runs=3", "--profile")


@pytest.mark.parametrize("target", ["npu", "abacus"])
def test_absent_target_is_refused(file, target):
    assert_refused("skiff_run", file, INPUTS, "--out_dir=out", f"--targets={target}", naming=target)
    assert_refused("skiff_bench", file, INPUTS, f"--targets={target}", naming=target)


@pytest.mark.usefixtures("file")
@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize(
    ("damaged", "command"),
    [
        ("net.onnx", ["skiff_opt", "net.onnx", "--out=new.skiff"]),
        ("net.skiff", ["skiff_run", "net.skiff", INPUTS, "--out_dir=out"]),
        ("net.skiff", ["skiff_bench", "net.skiff", INPUTS]),
        ("first.npy", ["skiff_run", "net.skiff", INPUTS, "--out_dir=out"]),
    ],
    ids=["skiff_opt", "skiff_run", "skiff_bench", "npy"],
)
def test_damaged_file_is_named(damaged, command, damage):
    DAMAGES[damage](Path(damaged))
    assert_refused(*command, naming=damaged)


@pytest.mark.parametrize("damage", ["missing", "cut_in_half"])
def test_damaged_external_data_is_named(damage):
    path = network().save(save_as_external_data=True, size_threshold=0, location="tensors.bin")
    DAMAGES[damage](Path("tensors.bin"))
    assert_refused("skiff_opt", path, "--out=net.skiff", naming="tensors.bin")


def test_file_meant_for_the_other_program_is_refused(file):
    assert_refused("skiff_run", "net.onnx", INPUTS, "--out_dir=out", naming="net.onnx")
    assert_refused("skiff_opt", file, "--out=new.skiff", naming=file)


def test_folder_without_a_model_is_refused():
    Path("holiday").mkdir()
    assert_refused("skiff_opt", "holiday", "--out=net.skiff", naming="holiday")


def test_unsupported_operator_is_named_and_earlier_output_is_kept(file):
    path = Model(op("StringLength", fed(3, 3))).save()
    contents, listing = Path(file).read_bytes(), set(Path().iterdir())
    assert_refused("skiff_opt", path, f"--out={file}", naming="StringLength")
    assert Path(file).read_bytes() == contents
    assert set(Path().iterdir()) == listing


@pytest.mark.parametrize(("shapes", "name"), [("picture:1x3x9x8", "picture"), ("photo:1x3xninex8", "photo")])
def test_wrong_input_shape_flag_is_refused(shapes, name):
    assert_refused("skiff_opt", network().save(), "--out=net.skiff", f"--input_shape={shapes}", naming=name)


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((1, 4, 9, 8), np.float32),
        ((3, 9, 8), np.float32),
        ((1, 3, 9, 8), np.int64),
        ((1, 3, 9, 8), np.float64),
    ],
    ids=["channels", "rank", "int64", "float64"],
)
def test_wrong_input_is_named(file, shape, dtype):
    np.save("photo.npy", np.zeros(shape, dtype))  # The message may name either the input or its file.
    assert_refused("skiff_run", file, "--inputs=photo.npy,second.npy", "--out_dir=out", naming="photo")


@pytest.mark.parametrize(
    ("inputs", "name"),
    [
        ("first.npy", "offset"),
        ("first.npy,second.npy,second.npy", "offset"),
        ("photo=first.npy,shift=second.npy", "shift"),
    ],
    ids=["too_few", "too_many", "unknown_name"],
)
def test_wrong_list_of_inputs_is_refused(file, inputs, name):
    assert_refused("skiff_run", file, f"--inputs={inputs}", "--out_dir=out", naming=name)
