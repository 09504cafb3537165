"""What the programs write is there whole, or not at all."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np

from onnx_models import Model, op
from operands import fed, stored
from programs import BIN, convert, inputs_flag, succeed


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


def assert_fails_with_little_room(program, *arguments):
    """A write past the limit fails part of the way, as on a full disk."""
    result = subprocess.run(
        [BIN / program, *arguments],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert result.returncode == 1
    assert "free space" in result.stderr


def small_and_large_outputs(rows):
    x = fed(1, 64)
    return convert(Model(op("Neg", x), op("Expand", x, [rows, 64])).save(), "--check=false")


def test_full_disk_keeps_the_old_model_and_drawing():
    convert(Model(op("Neg", fed(3))).save(), "--graphviz=model.dot")
    path = Model(op("Add", fed(3000), stored(3000))).save()
    before = contents()
    assert_fails_with_little_room("skiff_opt", path, "--out=model.skiff", "--graphviz=model.dot")
    assert contents() == before


def test_full_disk_does_not_mix_two_runs_outputs():
    arguments = [small_and_large_outputs(100), "--out_dir=out"]
    succeed("skiff_run", *arguments, *inputs_flag([np.ones((1, 64), np.float32)]))
    before = contents("out")
    assert_fails_with_little_room("skiff_run", *arguments, *inputs_flag([np.zeros((1, 64), np.float32)]))
    assert contents("out") == before


def test_kill_while_writing_leaves_whole_files():
    arguments = [small_and_large_outputs(100_000), "--out_dir=out"]
    succeed("skiff_run", *arguments, *inputs_flag([np.ones((1, 64), np.float32)]))
    with subprocess.Popen([BIN / "skiff_run", *arguments, *inputs_flag([np.zeros((1, 64), np.float32)])]) as program:
        while program.poll() is None and len(list(Path("out").iterdir())) < 4:
            pass
        program.kill()
    large = np.load("out/1.npy")
    assert large.shape == (100_000, 64)
    assert large.min() == large.max()


def test_report_that_cannot_be_written_is_a_failure():
    file = convert(Model(op("Neg", fed(3))).save())
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([BIN / "skiff_bench", file, "--runs=1", "--json"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert b"standard output" in result.stderr


def test_replacing_keeps_links_permissions_and_open_copies():
    longest = Path("m" * (os.pathconf(".", "PC_NAME_MAX") - 6) + ".skiff")
    convert(Model(op("Neg", fed(3))).save(), out=longest)
    longest.chmod(0o600)
    Path("link.skiff").symlink_to(longest)
    old = longest.read_bytes()
    with longest.open("rb") as held:
        convert(Model(op("Abs", fed(4))).save(), out="link.skiff")
        assert held.read() == old
    assert longest.read_bytes() != old
    assert longest.stat().st_mode & 0o777 == 0o600
