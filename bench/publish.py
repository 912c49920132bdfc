#!/usr/bin/env python3
"""Puts the output of run.py into docs/benchmarks.md as one table, and draws docs/speed.svg."""

import argparse
import math
from pathlib import Path
from xml.sax.saxutils import escape

from report import INDIUM, markdown

DOCS = Path(__file__).resolve().parent.parent / "docs"
START, END = "<!-- bench/publish.py writes from here -->\n", "<!-- to here -->\n"
LEAD = "against the best peer"
CHARTED = ("Kernels", "Clients")
# These calls copy nothing on a CPU, so clpeak's rates for them mean nothing.
LEFT_OUT = ("enqueuemapbuffer", "enqueueunmap")
# The narrowest and widest vectors, and the blocking transfers, stand for these of clpeak's figures.
SIMILAR = ("2", "4", "8", "nonblocking")

Row = dict[str, str]

WIDTH, LEFT, TOP, ROW_HEIGHT, PER_DOUBLING = 720, 250, 50, 16, 66
SMALLEST, LARGEST = 0.5, 64


def read_tables(text: str) -> dict[str, list[Row]]:
    """Those that compare Indium with peers, by title."""
    tables = {}
    for section in text.split("## ")[1:]:
        title, *lines = section.splitlines()
        cells = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "|" in line]
        if LEAD in cells[0]:
            tables[title] = [dict(zip(cells[0], row, strict=True)) for row in cells[2:]]
    return tables


def is_listed(title: str, figure: str) -> bool:
    if title == "Kernels":
        return figure == "geometric mean"  # The chart has each.
    return title != "clpeak" or not figure.endswith(LEFT_OUT + SIMILAR)


def one_table(tables: dict[str, list[Row]]) -> str:
    header = max((list(rows[0]) for rows in tables.values()), key=len)
    rows = []
    for title, figures in tables.items():
        rows.append([f"**{title}**", *[""] * (len(header) - 1)])
        shown = [figure for figure in figures if is_listed(title, figure["figure"])]
        rows += [[figure.get(column, "") for column in header] for figure in shown]
    return markdown("", header, rows).partition("\n\n")[2]


def x_of(ratio: float) -> float:
    return LEFT + PER_DOUBLING * math.log2(min(max(ratio, SMALLEST), LARGEST) / SMALLEST)


def label(x: float, y: float, anchor: str, text: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def chart(tables: dict[str, list[Row]]) -> str:
    rows = [row for title in CHARTED for row in tables.get(title, []) if row[INDIUM]]
    leads = sorted(
        ((float(row[LEAD][:-1]), row["figure"]) for row in rows if row[LEAD] != "-"), reverse=True
    )
    bottom = TOP + ROW_HEIGHT * len(leads)
    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        label(WIDTH / 2, 18, "middle", "Indium's speed, as a multiple of the faster peer's"),
    ]
    for ratio in (0.5, 1, 2, 4, 8, 16, 32):
        colour = "black" if ratio == 1 else "#ddd"
        parts.append(f'<path d="M{x_of(ratio):.0f} {TOP - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(label(x_of(ratio), TOP - 10, "middle", f"{ratio}x"))
    for index, (lead, name) in enumerate(leads):
        y = TOP + ROW_HEIGHT * index
        colour = "#36c" if lead >= 1 else "#c33"
        bar = f"M{x_of(1):.0f} {y + 7}H{x_of(lead):.1f}"
        parts.append(f'<path d="{bar}" stroke="{colour}" stroke-width="11"/>')
        parts.append(label(LEFT - 8, y + 11, "end", name))
        parts.append(label(x_of(max(lead, 1)) + 4, y + 11, "start", f"{lead:.1f}"))
    size = f'width="{WIDTH}" height="{bottom + 10}" font-family="sans-serif" font-size="12"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=argparse.FileType(), help="a run beside peers, or -")
    tables = read_tables(parser.parse_args().results.read())
    if not tables:
        parser.error("the results compare Indium with no peer")
    page = DOCS / "benchmarks.md"
    before, _, rest = page.read_text().partition(START)
    page.write_text(before + START + one_table(tables) + END + rest.partition(END)[2])
    (DOCS / "speed.svg").write_text(chart(tables))


if __name__ == "__main__":
    main()
