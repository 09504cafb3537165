"""Sorts the small files that the tests have written into a folder of seeds for each fuzzer: seeds.py FROM... TO"""

import hashlib
import shutil
import sys
from pathlib import Path

LARGEST = 32_768
MOST_ARRAYS = 100  # They differ in little but their elements.
DIVIDER = b"\n--weights--\n"  # As in paddle_target.cc.
TARGETS = {".skiff": "model", ".onnx": "onnx", ".tflite": "tflite", ".pdmodel": "paddle", ".json": "paddle"}
TARGETS |= {".npy": "npy"}


def seed_in(path: Path) -> bytes:
    if TARGETS[path.suffix] != "paddle":
        return path.read_bytes()
    weights = path.with_suffix(".pdiparams")
    return path.read_bytes() + DIVIDER + (weights.read_bytes() if weights.is_file() else b"")


def main(sources: list[Path], folder: Path) -> None:
    seeds: dict[str, set[bytes]] = {target: set() for target in TARGETS.values()}
    for path in (path for source in sources for path in source.rglob("*")):
        if path.suffix in TARGETS and path.is_file() and path.stat().st_size <= LARGEST:
            seeds[TARGETS[path.suffix]].add(seed_in(path))
    seeds["npy"] = set(sorted({seed[:128]: seed for seed in sorted(seeds["npy"])}.values(), key=len)[:MOST_ARRAYS])
    seeds["cache"] = {bytes([start, 1, 1]) + b"a compiled program" for start in range(48)}
    shutil.rmtree(folder, ignore_errors=True)
    for target, found in seeds.items():
        (folder / target).mkdir(parents=True)
        for seed in found:
            if len(seed) <= LARGEST:
                (folder / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main([Path(source) for source in sys.argv[1:-1]], Path(sys.argv[-1]))
