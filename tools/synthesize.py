"""Maps the FPGA core's default build to a KV260, and places and routes its small build on an ECP5.

Usage: tools/synthesize [kv260|ecp5]

Fails if a figure is out of bounds. The logs and netlists are left in build/synthesis.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

# Relative, because the tools run in a WebAssembly sandbox that has a /tmp of its own.
RTL = Path("lite/fpga/rtl")
WORK = Path("build/synthesis")

LEAST_MEGAHERTZ = 75

# For each resource of the KV260: how much there is, and how much each kind of cell takes.
KV260: dict[str, tuple[int, dict[str, float]]] = {
    "LUTs": (117_000, {"LUT[1-6]|INV|SRL16E|SRLC32E": 1, "RAM32M16|RAM64M8|RAM32X16DR8|RAM64X8SW": 8}),
    "Flip-flops": (234_000, {"FD[RSCP]E": 1}),
    "DSPs": (1248, {"DSP48E2": 1}),
    "Block RAMs": (144, {"RAMB36E2": 1, "RAMB18E2": 0.5}),
    "UltraRAMs": (64, {"URAM288": 1}),
}
UNCOUNTED = r"CARRY[48]|MUXF[789]|\$scopeinfo|skiff_lane.*"  # What sits beside a LUT, and what is only a name.
ECP5 = {"LUTs": "TRELLIS_COMB", "Flip-flops": "TRELLIS_FF", "Multipliers": "MULT18X18D", "Block RAMs": "DP16KD"}
ECP5_DSP_COLUMNS = [4, 13, 22, 31, 40, 49, 58, 69, 78, 87, 96, 105, 114]  # Of an LFE5U-85F.


class Figure(NamedTuple):
    name: str
    value: float
    bound: float
    is_least: bool = False

    def holds(self) -> bool:
        return self.value >= self.bound if self.is_least else self.value <= self.bound


def run(tool: str, log: str, *arguments: object) -> None:
    program = Path(sys.executable).with_name(f"yowasp-{tool}")
    if subprocess.run([program, "-q", "-l", WORK / log, *map(str, arguments)]).returncode != 0:
        sys.exit(f"{tool} failed; see {WORK / log}")


def read_core(options: str) -> str:
    sources = " ".join(map(str, sorted(RTL.glob("*.sv"))))
    return f"read_slang -j1 -Wno-shift-count-overflow --top skiff_core {options} {sources}"


def read_json(name: str) -> Any:
    return json.loads((WORK / name).read_text())


def map_to_kv260() -> list[Figure]:
    # The front end makes a module of each instance. The lanes are alike, so all become the first.
    lane = "skiff_lane$skiff_core.g_lane[0].lane"
    script = [
        read_core("--keep-hierarchy"),
        f"chtype -set {lane} t:skiff_lane$*",
        "setattr -mod -set keep_hierarchy 1 skiff_lane$*",
        "synth_xilinx -top skiff_core -family xcup -uram -flatten -noiopad -noclkbuf",
        "check -assert",
        f"tee -q -o {WORK}/kv260.json stat -json",
    ]
    run("yosys", "kv260.log", "-p", "; ".join(script))
    cells: dict[str, int] = read_json("kv260.json")["design"]["num_cells_by_type"]
    known = "|".join([UNCOUNTED, *(kind for _, kinds in KV260.values() for kind in kinds)])
    if unknown := [cell for cell in cells if not re.fullmatch(known, cell)]:
        sys.exit(f"Add what these cells take to KV260 in {__file__}: {', '.join(unknown)}")

    def used(kinds: dict[str, float]) -> float:
        return sum(cells[cell] * each for kind, each in kinds.items() for cell in cells if re.fullmatch(kind, cell))

    return [Figure(name, used(kinds), bound) for name, (bound, kinds) in KV260.items()]


def scan_wrapper() -> str:
    """The core has more ports than the chip has pins, so each ends in a shift register and is timed from there."""
    ports = re.findall(r"(input|output) +logic +(?:\[(\d+):0\] +)?(\w+)", (RTL / "skiff_core.sv").read_text())
    bits = dict(input=0, output=0)
    connections = [".aclk(clock)"]
    for way, top_bit, name in ports:
        if name != "aclk":
            width = int(top_bit or 0) + 1
            connections.append(f".{name}({way}s[{bits[way]}+:{width}])")
            bits[way] += width
    return f"""
        module scan(input clock, input serial_in, input captures, output serial_out);
          reg [{bits["input"] - 1}:0] inputs;
          wire [{bits["output"] - 1}:0] outputs;
          reg [{bits["output"] - 1}:0] captured;
          always @(posedge clock) inputs <= {{inputs, serial_in}};
          always @(posedge clock) captured <= captures ? outputs : captured >> 1;
          assign serial_out = captured[0];
          skiff_core core({", ".join(connections)});
        endmodule"""


def fix_multipliers(netlist: str) -> None:
    """Gives each lane neighbouring multipliers. The lanes take most of the chip's, and the placer scatters some."""
    design = read_json(netlist)
    cells = design["modules"]["skiff_core"]["cells"]
    # A cell's name begins with its lane's. The row at the chip's edge is filled last.
    multipliers = sorted(name for name, cell in cells.items() if cell["type"] == "MULT18X18D")
    blocks = [(x, y) for y in (34, 58) for x in ECP5_DSP_COLUMNS[:-1]] + [(x, 10) for x in ECP5_DSP_COLUMNS[2:]]
    sites = [f"X{x + i}/Y{y}/MULT18_{i}" for x, y in blocks for i in (0, 1, 4, 5)]
    for name, site in zip(multipliers, sites, strict=False):
        cells[name]["attributes"]["BEL"] = site
    (WORK / netlist).write_text(json.dumps(design))


def route_on_ecp5() -> list[Figure]:
    (WORK / "scan.v").write_text(scan_wrapper())
    script = [
        read_core(" ".join(f"-G {setting}" for setting in (RTL / "small.parameters").read_text().split())),
        f"read_verilog {WORK}/scan.v",
        # The core is flat inside, but stays a module: nothing in it is simplified by what the wrapper does.
        "synth_ecp5 -top scan -noflatten -run :map_luts",
        "abc9 -W 1500",  # Picoseconds of routing to each LUT. With the usual 300, it builds long chains of them.
        f"synth_ecp5 -run map_cells: -json {WORK}/ecp5-netlist.json",
        "check -assert",
    ]
    run("yosys", "ecp5-map.log", "-p", "; ".join(script))
    fix_multipliers("ecp5-netlist.json")
    options = (
        f"--85k --package CABGA381 --speed 8 --placer static --seed 1 --freq {LEAST_MEGAHERTZ} --timing-allow-fail"
    )
    files = f"--json {WORK}/ecp5-netlist.json --report {WORK}/ecp5.json"
    run("nextpnr-ecp5", "ecp5-route.log", *options.split(), *files.split())
    report = read_json("ecp5.json")
    (clock,) = report["fmax"].values()
    cells = report["utilization"]
    return [
        *(Figure(name, cells[cell]["used"], cells[cell]["available"]) for name, cell in ECP5.items()),
        Figure("MHz", clock["achieved"], LEAST_MEGAHERTZ, is_least=True),
    ]


def main() -> None:
    flows = dict(kv260=map_to_kv260, ecp5=route_on_ecp5)
    chosen = sys.argv[1:] or list(flows)
    if not set(chosen) <= set(flows):
        sys.exit(__doc__)
    WORK.mkdir(parents=True, exist_ok=True)
    figures = [(device, figure) for device in chosen for figure in flows[device]()]
    for device, figure in figures:
        bound = f"{'at least' if figure.is_least else 'at most'} {figure.bound:,}"
        verdict = "ok" if figure.holds() else "FAILS"
        print(f"{device:7}{figure.name:12}{round(figure.value, 1):>10,g}  {bound:17}{verdict}")
    sys.exit(not all(figure.holds() for _, figure in figures))


if __name__ == "__main__":
    main()
