"""Skiff inside another CMake project. subproject_builds.py also compiles it."""

import json
from pathlib import Path

import pytest

from programs import configure_app

WAYS = {
    "add_subdirectory": "add_subdirectory(skiff)\ntarget_link_libraries(app PRIVATE skiff::skiff)",
    "FetchContent": """include(FetchContent)
        FetchContent_Declare(skiff GIT_REPOSITORY skiff)
        FetchContent_MakeAvailable(skiff)
        target_link_libraries(app PRIVATE skiff::shared)""",
}


@pytest.mark.parametrize("way", WAYS)
def test_it_adds_only_the_runtime_and_leaves_the_apps_flags_alone(way):
    # CMake's scan for modules would add flags of its own.
    configure_app("my app", WAYS[way], "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF")
    entries = json.loads(Path("my app/build/compile_commands.json").read_text())
    commands = {Path(entry["file"]).name: entry["command"].split() for entry in entries}
    assert "abi.cc" in commands
    assert not {"import.cc", "skiff_run.cc", "harness.cc"} & commands.keys()
    assert [flag for flag in commands["app.cc"] if flag.startswith(("-W", "-O", "-f", "-m", "-D"))] == []
