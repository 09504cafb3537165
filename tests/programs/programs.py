"""Runs Skiff's built programs and judges what they give."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("SKIFF_BIN", ROOT / "build/bin")).resolve()
os.environ["SKIFF_BIN"] = str(BIN)  # For the scripts that tests start from other folders.
PLACEMENTS = [["--targets=host"], ["--targets=cpu", "--threads=2"]]


def output_of(*command, **options):
    """Runs any other program, which must succeed."""
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def configure_app(folder, commands, *flags, source="int main() {}"):
    """An outside project with a program `app`, into FOLDER/build. This checkout is its skiff/, and what it fetches."""
    Path(folder).mkdir()
    Path(folder, "skiff").symlink_to(ROOT)
    Path(folder, "app.cc").write_text(source)
    start = "cmake_minimum_required(VERSION 4.4)\nproject(app CXX)\nadd_executable(app app.cc)\n"
    Path(folder, "CMakeLists.txt").write_text(start + commands)
    output_of(
        "cmake", "-S", folder, "-B", f"{folder}/build", "-GNinja", f"-DFETCHCONTENT_SOURCE_DIR_SKIFF={ROOT}", *flags
    )


def call(program, *arguments):
    return subprocess.run(
        [BIN / program, *arguments], capture_output=True, encoding="utf-8", errors="replace", timeout=120
    )


def succeed(program, *arguments):
    result = call(program, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def assert_refused(program, *arguments, naming):
    result = call(program, *arguments)
    assert result.returncode == 1, result.stderr
    assert naming in result.stderr
    assert "Sanitizer" not in result.stderr  # A sanitizer's report also ends with exit code 1.


def convert(model, *flags, out="model.skiff"):
    succeed("skiff_opt", model, f"--out={out}", *flags)
    return out


def inputs_flag(arrays):
    """Saves the arrays and gives the flag that names their files."""
    files = [f"input{index}.npy" for index in range(len(arrays))]
    for file, array in zip(files, arrays, strict=True):
        np.save(file, array)
    return [f"--inputs={','.join(files)}"] if files else []


def run(file, *flags):
    with tempfile.TemporaryDirectory() as parent:
        folder = Path(parent, "not/made/yet")
        succeed("skiff_run", file, f"--out_dir={folder}", *flags)
        return [np.load(folder / f"{index}.npy") for index in range(len(list(folder.iterdir())))]


def assert_same(actual, expected, note=""):
    assert [(a.dtype, a.shape) for a in actual] == [(e.dtype, e.shape) for e in expected], note
    for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        message = f"output {index} {note}"
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=5e-5, equal_nan=False, err_msg=message)
        else:
            np.testing.assert_array_equal(ours, theirs, err_msg=message)


def assert_within_steps(file, inputs, expected, step=1, most=1, share=0.05):
    """Engines round differently, so a few elements may be `most` steps of the output's scale apart."""
    flag = inputs_flag(inputs)
    for placement in PLACEMENTS:
        actual = run(file, *flag, *placement)
        assert [(a.dtype, a.shape) for a in actual] == [(e.dtype, e.shape) for e in expected], placement
        for index, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
            assert len(np.unique(theirs)) > 2, f"output {index} is saturated, and shows nothing"
            steps = np.abs(ours.astype(np.float64) - theirs) / step
            assert steps.max() < most + 0.01, f"output {index} {placement}"
            assert np.mean(steps > 0.5) <= share, f"output {index} {placement}"


def assert_near(file, inputs, expected, error):
    """For products that quantize their inputs at run time. `error` is relative, in the L2 norm."""
    flag = inputs_flag(inputs)
    for placement in PLACEMENTS:
        for ours, theirs in zip(run(file, *flag, *placement), expected, strict=True):
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), placement
            assert np.linalg.norm(ours - theirs) < error * np.linalg.norm(theirs), placement


def assert_computes(file, inputs, expected):
    flag = inputs_flag(inputs)
    for placement in PLACEMENTS:
        assert_same(run(file, *flag, *placement), expected, " ".join(placement))
