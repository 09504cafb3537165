"""Installs the Python package as users do. Each build is of all Skiff, so only tools/test --full runs this file."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

from onnx_models import Model, op
from operands import fed
from programs import ROOT, output_of

# With the folder where the presets have it, ccache may know the objects already.
BUILD_DIR = "--config-settings=build-dir=build"
APP = """
import skiff
skiff.optimize("model.onnx", "python.skiff")
print(skiff.load("python.skiff").run([1, -2])[0].tolist(), skiff.__file__)
"""


@pytest.fixture(autouse=True)
def fresh_venv(work_in_own_folder, monkeypatch):
    output_of(sys.executable, "-m", "venv", "venv")
    monkeypatch.setenv("PATH", f"{Path('venv/bin').resolve()}:{os.environ['PATH']}")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if shutil.which("ccache"):
        monkeypatch.setenv("CMAKE_CXX_COMPILER_LAUNCHER", "ccache")
        monkeypatch.setenv("CXX", os.environ.get("CXX", "c++"))  # CMake's own choice.


def assert_converts_and_runs():
    Model(op("Neg", fed(2))).save()
    values, package = output_of("python", "-c", APP).rsplit(maxsplit=1)
    assert values == "[-1.0, 2.0]"
    assert Path(package).is_relative_to(Path("venv").resolve())
    assert {"py.typed", "_native.pyi"} <= {file.name for file in Path(package).parent.iterdir()}
    (licences,) = Path(package).parents[1].glob("skiff-*.dist-info/licenses")
    assert "Protocol Buffers" in (licences / "NOTICE").read_text()

    np.save("x.npy", np.float32([1, -2]))
    output_of("skiff_opt", "model.onnx", "--out=m.skiff")
    output_of("skiff_run", "m.skiff", "--inputs=x.npy", "--out_dir=out")
    assert np.load("out/0.npy").tolist() == [-1, 2]
    assert "median_ms" in output_of("skiff_bench", "m.skiff", "--runs=1", "--json")

    binaries = [*Path(package).parent.glob("bin/*"), *Path(package).parent.glob("*.so")]
    needed = set(re.findall(r"NEEDED.*\[([a-z_]+)", output_of("readelf", "--dynamic", *binaries)))
    assert len(binaries) == 4
    assert needed <= {"ld", "libc", "libdl", "libgcc_s", "libm", "libpthread"}


def test_a_wheel_from_the_source_archive():
    output_of("pip", "install", "build")
    output_of("python", "-m", "build", "--sdist", "--outdir=dist", ROOT)
    (archive,) = Path("dist").iterdir()
    with tarfile.open(archive) as files:
        assert [name for name in files.getnames() if Path(name).parts[1] == "build"] == []
    output_of("pip", "wheel", "--no-deps", "--wheel-dir=dist", BUILD_DIR, archive)
    output_of("pip", "install", *Path("dist").glob("*.whl"))
    assert_converts_and_runs()


def test_a_git_url():
    output_of("pip", "install", BUILD_DIR, f"git+{ROOT.as_uri()}")
    assert_converts_and_runs()


def test_a_missing_dependency_gives_the_command_that_installs_it():
    hidden = "--config-settings=cmake.define.CMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON"
    result = subprocess.run(["pip", "install", hidden, ROOT], capture_output=True, text=True)
    assert result.returncode != 0
    assert "Building Skiff needs nlohmann-json." in result.stderr
    (line,) = re.findall("sudo apt-get install.*", result.stderr)
    assert line in (ROOT / "docs/python.md").read_text()
