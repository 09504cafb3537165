#!/usr/bin/env python3
"""Prints llvm-mca's estimate of the inner loops of an arm64 build, and fails if one is too slow.

usage: tools/arm_loops.py [BUILD_DIR] [--show]

A figure is the share of a core's peak: the cycles that the loop's multiplications would take
alone, over the cycles of the whole loop. Every load is taken to hit the first cache. It also
fails if the linker could hand code built for a newer core to an older one.
"""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# The features of each core, and the share of its peak that a matrix product must reach.
CORES = {
    "cortex-a53": ({"neon"}, 0),
    "cortex-a55": ({"neon", "dotprod", "fp16"}, 70),
    "neoverse-n1": ({"neon", "dotprod", "fp16"}, 90),
    "neoverse-v2": ({"neon", "dotprod", "fp16", "i8mm"}, 90),
}


@dataclass(frozen=True)
class Subject:
    name: str
    isa: str
    source: str
    function: str  # A pattern, as is the next.
    product: str
    required: bool = False
    trips: int = 0  # If not 0, the whole function counts, with its one loop run so many times.


BYTES, FLOATS = "cpu/bytes/simd/", "cpu/simd/"
SUBJECTS = [
    Subject("Product, fp32", "neon", FLOATS + "gemm", "Tiles<5, 4>", "fmla", required=True),
    Subject("Product, fp16", "fp16", "cpu/arm/half_gemm", "AddRun<4>", "fmla", required=True),
    Subject("Product, fp16, with widening", "fp16", "cpu/arm/half_gemm", "AddRun<4>", r"fmla \w+\.8h", trips=8),
    Subject("Product, int8 dot", "dotprod", BYTES + "gemm", "Rows<4>|Tiles<5, 4>", "sdot", required=True),
    Subject("Product, int8 i8mm", "i8mm", BYTES + "gemm", "Rows<6>|Tiles<4, 6>", "usmmla", required=True),
    Subject("Product, int8 plain", "neon", BYTES + "gemm", "HoldTile<4, 4>", "smull|smlsl|sadalp"),
    Subject("Depthwise 3x3, fp32", "neon", FLOATS + "depthwise", "RunTile<3, 1", "fmla"),
    Subject(
        "Depthwise 3x3, int8 dot",
        "dotprod",
        BYTES + "depthwise",
        "RunSquare<3, 1, 2, false>",
        "sdot|scvtf|fmla|smax|smin",
    ),
    Subject(
        "Depthwise 3x3, int8 plain",
        "neon",
        BYTES + "depthwise",
        "RunSquare<3, 1, 1, false>",
        "smull|smlsl|sadalp|scvtf|fmla|smax|smin",
    ),
]

Function = dict[int, str]  # Instructions by address.
BRANCH = re.compile(r"(b|b\.\w+|cbn?z|tbn?z)\s.*?0x([0-9a-f]+)$")
SPILL = re.compile(r"(ld|st)\w+\s+\{?\s*[qvds]\d.*\[(sp|x29)\b")
VECTOR_FLOAT = r"f\w+\s+v\d"
SCALAR_FLOAT = re.compile(r"f(add|sub|mul|div|n?madd|n?msub|max|min|sqrt|rint\w)\w*\s+[sd]\d")


def disassemble(build: Path, isa: str, source: str) -> dict[str, Function]:
    path = build / f"lite/kernels/CMakeFiles/skiff_simd_{isa}.dir/{source}.cc.o"
    if not path.exists():
        sys.exit(f"{path} is missing; build the linux-arm64 preset first")
    command = ["llvm-objdump-19", "-d", "-C", "--no-show-raw-insn", str(path)]
    functions: dict[str, Function] = {}
    current: Function = {}
    for line in subprocess.check_output(command, text=True).splitlines():
        if label := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            current = functions.setdefault(label[1], {})
        elif code := re.match(r"\s+([0-9a-f]+):\s+([^<]*?)\s*(<|//|$)", line):
            current[int(code[1], 16)] = code[2].replace("\t", " ")
    return functions


def count(pattern: str | re.Pattern[str], code: list[str]) -> int:
    return sum(re.match(pattern, text) is not None for text in code)


def loops(function: Function, work: str) -> list[list[str]]:
    """For each backward branch, the shortest of the paths to it that do the most work."""
    found = []
    for end, last in function.items():
        back = BRANCH.match(last)
        if not back or (begin := int(back[2], 16)) >= end:
            continue
        paths: dict[int, tuple[tuple[int, int], list[str]]] = {begin: ((0, 0), [])}
        for at in range(begin, end, 4):
            if at not in paths:
                continue
            text, ((done, length), path) = function[at], paths[at]
            longer = (done + count(work, [text]), length - 1), [*path, text]
            targets = [] if re.match(r"(b|br|ret)\b(?!\.)", text) else [at + 4]
            if (branch := BRANCH.match(text)) and int(branch[2], 16) > at:
                targets.append(int(branch[2], 16))
            for target in targets:
                paths[target] = max(paths.get(target, longer), longer)
        if end in paths:
            found.append([*paths[end][1], last])
    return found


def hottest(build: Path, subject: Subject) -> list[str]:
    functions = [
        function
        for name, function in disassemble(build, subject.isa, subject.source).items()
        if re.search(subject.function, name)
    ]
    candidates = [loop for function in functions for loop in loops(function, subject.product)]
    if not any(count(subject.product, loop) for loop in candidates):
        sys.exit(f"{subject.name}: no loop with {subject.product} in {subject.function}")
    best = max(candidates, key=lambda loop: count(subject.product, loop) / len(loop))
    if not subject.trips:
        return best
    code = [text for text in functions[0].values() if not text.startswith(("ret", "nop"))]
    after = code.index(best[-1]) + 1
    return code[:after] + best * (subject.trips - 1) + code[after:]


def cycles(code: list[str], core: str) -> float:
    iterations = 20_000 // len(code)
    source = "\n".join(re.sub(r"0x[0-9a-f]+$", ".", t) if BRANCH.match(t) else t for t in code)
    command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", f"-iterations={iterations}"]
    report = subprocess.check_output(command, input=source, text=True)
    return int(re.findall(r"Total Cycles:\s+(\d+)", report)[0]) / iterations


def peak_cycles(loop: list[str], product: str, core: str) -> float:
    """The time of the loop's arithmetic alone, with no instruction waiting for another."""
    alone = [re.sub(r"\bv\d+", "v0", text) for text in loop if re.match(product, text)]
    copies = 1 + 120 // len(alone)
    renamed = [text.replace("v0", f"v{1 + i % 30}", 1) for i, text in enumerate(alone * copies)]
    return cycles(renamed, core) / copies


def check_elementwise(build: Path) -> list[str]:
    """Counts the loops of the elementwise program, and those that compute one lane at a time."""
    found = [
        loop
        for name, function in disassemble(build, "neon", FLOATS + "map").items()
        if "::MapBlock(" in name
        for loop in loops(function, VECTOR_FLOAT)
        if count(VECTOR_FLOAT, loop) or count(SCALAR_FLOAT, loop)
    ]
    scalar = sum(count(SCALAR_FLOAT, loop) > 0 for loop in found)
    print(f"\nThe elementwise program has {len(found)} loops, {scalar} with scalar arithmetic.")
    return ["The elementwise program is not all in vectors"] if scalar or not found else []


def check_isolation(build: Path) -> list[str]:
    """Finds code that could bring an instruction set to a core without it."""
    faults = []
    for path in build.glob("lite/kernels/CMakeFiles/skiff_simd_*.dir/**/*.o"):
        isa = re.findall(r"skiff_simd_(\w+)", str(path))[-1]
        listing = subprocess.check_output(["llvm-objdump-19", "-dtC", str(path)], text=True)
        weak = re.findall(r"^[0-9a-f]+ +w +F \S+\s+[0-9a-f]+ (.*)$", listing, re.MULTILINE)
        faults += [f"{path} shares {name}" for name in weak if f"cpu::{isa}::" not in name]
        if re.search(r"\t(aes|sha\d|pmull)|_GLOBAL__sub_I", listing):
            faults.append(f"{path} uses the crypto extension, or runs code at start-up")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=Path("build/linux-arm64"))
    parser.add_argument("--show", action="store_true", help="print the loops too")
    options = parser.parse_args()

    faults = []
    print("| Loop | Instructions | Spills |", " | ".join(CORES), "|")
    print("|---" * (3 + len(CORES)) + "|")
    for subject in SUBJECTS:
        loop = hottest(options.build, subject)
        cells = [subject.name, str(len(loop)), "" if subject.trips else str(count(SPILL, loop))]
        if subject.required and count(SPILL, loop):
            faults.append(f"{subject.name} spills")
        if count(SCALAR_FLOAT, loop):
            faults.append(f"{subject.name} has scalar arithmetic")
        for core, (features, least) in CORES.items():
            if subject.isa not in features:
                cells.append("")
                continue
            share = 100 * peak_cycles(loop, subject.product, core) / cycles(loop, core)
            cells.append(f"{share:.0f}%")
            if subject.required and share < least:
                faults.append(f"{subject.name} is at {share:.1f}% on {core}, under {least}%")
        print("|", " | ".join(cells), "|")
        if options.show:
            print("\n".join(loop))
    faults += check_elementwise(options.build) + check_isolation(options.build)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
