"""libskiff.so as a binary, and the example that links it."""

import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from programs import BIN, ROOT, convert, output_of, succeed

LIBRARY = BIN.parent / "lib" / "libskiff.so"


def check_symbols(library):
    """As the build does after it links."""
    script = ROOT / "lite/api/check_symbols.cmake"
    command = ["cmake", "-DREADELF=readelf", f"-DLIBRARY={library}", "-P", script]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, re.findall(r"It (.*)\.\n", result.stderr)


def test_exports_only_the_api_and_needs_only_the_runtimes():
    assert check_symbols(LIBRARY) == (0, [])


def test_the_symbol_check_names_each_fault():
    source = "int stray; __attribute__((weak)) void weakling(void) {} void skiff_other(void) {}"
    output_of("cc", "-shared", "-xc", "-", "-o", "bad.so", "-xnone", "-Wl,--no-as-needed", "-lm", LIBRARY, input=source)
    status, faults = check_symbols("bad.so")
    assert status != 0
    assert sorted(faults) == ["does not export the API", "exports stray", "exports weakling", "needs libskiff.so"]


def test_simd_objects_define_nothing_that_other_code_could_link_to():
    """A shared inline function compiled for AVX-512 would crash any processor without it."""
    objects = list(BIN.parent.glob("lite/kernels/CMakeFiles/skiff_simd_*/**/*.o"))
    assert objects
    for path in objects:
        instruction_set = next(part for part in path.parts if part.startswith("skiff_simd_"))[11:-4]
        symbols = output_of("nm", "--defined-only", "--extern-only", "--demangle", path).splitlines()
        code = [symbol for symbol in symbols if symbol.split()[1] in "TW"]
        assert [symbol for symbol in code if f"cpu::{instruction_set}::" not in symbol] == []


def test_the_example_names_a_photos_colour():
    nodes = [
        helper.make_node("ReduceMean", ["x"], ["colour"], axes=[2, 3], keepdims=0),
        helper.make_node("Mul", ["colour", "gain"], ["y"]),
    ]
    ports = [helper.make_tensor_value_info(n, 1, shape) for n, shape in [("x", [1, 3, 224, 224]), ("y", [1, 3])]]
    gain = numpy_helper.from_array(np.float32(3), "gain")
    graph = helper.make_graph(nodes, "colour", ports[:1], ports[1:], [gain])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), "colour.onnx")
    Path("green.ppm").write_bytes(b"P6 300 200 255\n" + bytes([10, 240, 60]) * 300 * 200)
    Path("labels.txt").write_bytes(b"\xef\xbb\xbfred\r\ngreen\r\nblue\r\n\r\n")

    model = convert("colour.onnx", "--picture=rgb", "--mean=120", "--deviation=58")
    lines = succeed("classify", model, "green.ppm", "labels.txt").splitlines()
    assert [line.split() for line in lines[:3]] == [["100.0%", "green"], ["0.0%", "blue"], ["0.0%", "red"]]


def test_a_tailored_table_of_kernels_compiles():
    """Only `tools/test --full` builds and runs a whole tailored library."""
    flags = [f"-DSKIFF_BUILD_{part}=OFF" for part in ["IMPORTERS", "TESTS", "TOOLS"]]
    models = f"-DSKIFF_MODELS={ROOT}/tests/core/format_1.skiff"
    output_of("cmake", "-S", ROOT, "-B", "tailored", "-GNinja", *flags, models, "-DSKIFF_TARGETS=cpu")
    output_of("cmake", "--build", "tailored", "--target", "lite/kernels/CMakeFiles/skiff_kernels.dir/registry.cc.o")
    assert list(Path("tailored").rglob("registry.cc.o"))
