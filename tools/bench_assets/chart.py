"""Draws docs/speed.svg from the one-thread ratios in the tables of docs/performance.md."""

import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
LABELS, PER_RATIO, ROW = 270, 100, 16  # Pixels.
COLOURS = {"Float32": "#2b6cb0", "Int8": "#c05621"}


def ratios_under(heading: str, page: str) -> list[tuple[float, str]]:
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| ([^|]+) \| [\d.]+ \| ([\d.]+)x ", section, re.MULTILINE)
    return sorted(((float(ratio), name) for name, ratio in rows), reverse=True)


def draw(page: str) -> str:
    marks = ['<text x="8" y="18" font-weight="bold">Speed on one thread, with the fastest other engine as 1</text>']
    y, right = 24, LABELS
    for heading, colour in COLOURS.items():
        y += ROW + 6
        marks.append(f'<text x="8" y="{y}" font-weight="bold" fill="{colour}">{heading}</text>')
        for ratio, name in ratios_under(heading, page):
            y += ROW
            length = round(ratio * PER_RATIO)
            right = max(right, LABELS + length + 40)
            marks.append(
                f'<text x="{LABELS - 6}" y="{y}" text-anchor="end">{escape(name)}</text>'
                f'<rect x="{LABELS}" y="{y - 10}" width="{length}" height="12" fill="{colour}"/>'
                f'<text x="{LABELS + length + 4}" y="{y}">{ratio:.2f}</text>'
            )
    marks.append(f'<path d="M{LABELS + PER_RATIO} 44V{y + 6}" stroke="black" stroke-dasharray="3"/>')
    size = f'width="{right}" height="{y + 12}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *marks, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw((DOCS / "performance.md").read_text()))
