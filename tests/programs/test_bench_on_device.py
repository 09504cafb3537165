"""tools/bench_on_device, with stand-ins for adb and ssh that run their commands on this machine."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from onnx_models import Model, op
from operands import fed
from programs import BIN, convert

SCRIPT = Path(__file__).parents[2] / "tools/bench_on_device"
ODD = """it's a "$name" `x`; *"""
# Like the real programs, they join their words with spaces and give them to a shell.
STAND_INS = {
    "ssh": '[ "$1 $2" = "-- pi@board" ] || exit 255; shift 2; cd "$DEVICE" && exec sh -c "$*"',
    "adb": """if [ "$1" = -s ]; then [ "$2" = "host:5555" ] || exit 1; shift 2; fi
              verb=$1; shift
              if [ "$verb" = push ]; then cp -- "$1" "$2"; else cd / && exec sh -c "$*"; fi""",
    "getprop": 'echo "$PROCESSOR"',
    "uname": 'echo "$PROCESSOR"',
    "getconf": 'echo "$BITS"',
}
DEVICES = ["adb", "adb:host:5555", "ssh:pi@board"]


def write_program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def bench(tmp_path):
    """Runs the script on a model of two inputs, and checks that it leaves nothing on the device."""
    for name, text in STAND_INS.items():
        write_program(tmp_path / "path" / name, text)
    device = tmp_path / f"device {ODD}"
    device.mkdir()
    convert(Model(op("Add", fed(4, name="a"), fed(4, name=f"b {ODD}"))).save("net.onnx"), out=f"net {ODD}.skiff")
    np.save(f"x {ODD}.npy", np.ones(4, np.float32))
    environment = os.environ | {
        "PATH": f"{tmp_path / 'path'}:{os.environ['PATH']}",
        "DEVICE": str(device),
        "SKIFF_DEVICE_DIR": str(device),
        "SKIFF_BENCH": str(BIN / "skiff_bench"),
    }

    def run(target, *flags, script=SCRIPT, **variables):
        command = [script, target, f"net {ODD}.skiff", "--runs=2", *flags]
        result = subprocess.run(command, env=environment | variables, capture_output=True, text=True, timeout=60)
        assert list(device.iterdir()) == []
        return result

    return run


@pytest.mark.parametrize("device", DEVICES)
def test_runs_with_odd_names(bench, device):
    result = bench(device, "--inputs", f"b {ODD}=x {ODD}.npy,x {ODD}.npy", "--json")
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["runs"] == 2


@pytest.mark.parametrize(
    ("device", "flags", "naming"),
    [
        ("adb", [f"--cores={ODD}"], f"cores '{ODD}' is unknown"),
        ("ssh:pi@board", [f"--cores={ODD}"], f"cores '{ODD}' is unknown"),
        ("ssh:pi@board", ["--inputs=absent.npy"], "absent.npy is not a file"),
        ("ssh:absent", [], "check its connection"),
        ("adb:absent", [], "check its connection"),
        ("phone", [], "give adb"),
    ],
)
def test_failures(bench, device, flags, naming):
    result = bench(device, *flags)
    assert result.returncode == 1
    assert naming in result.stderr


@pytest.mark.parametrize(
    ("device", "processor", "bits", "preset"),
    [
        ("adb", "arm64-v8a", "", "android-arm64"),
        ("adb", "armeabi-v7a", "", "android-armv7"),
        ("ssh:pi@board", "aarch64", "64", "linux-arm64"),
        ("ssh:pi@board", "aarch64", "32", "linux-armv7"),
        ("ssh:pi@board", "armv7l", "32", "linux-armv7"),
    ],
)
def test_builds_the_preset_for_the_device(bench, tmp_path, device, processor, bits, preset):
    write_program(tmp_path / "tools/cross_build", 'echo "building $*"')
    write_program(tmp_path / f"build/{preset}/bin/skiff_bench", "echo ran")
    script = shutil.copy(SCRIPT, tmp_path / "tools")
    result = bench(device, script=script, SKIFF_BENCH="", PROCESSOR=processor, BITS=bits)
    assert (result.returncode, result.stdout, result.stderr) == (0, "ran\n", f"building {preset} skiff_bench\n")
