"""tools/python_env keeps an environment that still works, whatever path leads to it."""

import shutil
from pathlib import Path

from programs import ROOT, output_of

# Stands in for python3 and the environment's own, and counts the environments that it makes.
PYTHON = """#!/bin/sh
if [ "$2" = venv ]; then mkdir -p "$4/bin" && cp "$0" "$4/bin/python" && echo >>made; fi
"""


def test_only_a_move_makes_it_again(monkeypatch):
    Path("python3").write_text(PYTHON)
    Path("python3").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    for checkout in ["first", "second"]:
        shutil.copytree(ROOT / "tools/requirements", f"{checkout}/tools/requirements")
        shutil.copy(ROOT / "tools/python_env", f"{checkout}/tools")

    def count_after(checkout):
        assert Path(output_of(f"{checkout}/tools/python_env", "lint").strip(), "python").exists()
        return len(Path("made").read_text())

    assert count_after("first") == 1
    Path("second/build").symlink_to("../first/build")
    assert [count_after("second"), count_after("first")] == [1, 1]
    assert count_after(Path("first").rename("moved")) == 2
