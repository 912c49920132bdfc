"""Figures, and Markdown tables that compare them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

INDIUM = "Indium"


@dataclass(frozen=True)
class Figure:
    value: float
    unit: str

    @property
    def is_rate(self) -> bool:
        """More of a rate is better; less of anything else is."""
        return self.unit in ("GFLOPS", "GIOPS", "GB/s", "MH/s")

    def advantage_over(self, other: "Figure") -> float:
        return self.value / other.value if self.is_rate else other.value / self.value


Figures = dict[str, Figure]


def parse_figures(output: str) -> Figures:
    rows = [line.split("\t") for line in output.splitlines()]
    return {row[0]: Figure(float(row[1]), row[2]) for row in rows if len(row) == 3}


def keep_best(best: Figures, figures: Figures) -> None:
    for name, figure in figures.items():
        if figure.value > 0 and (name not in best or figure.advantage_over(best[name]) > 1):
            best[name] = figure


def rounded(value: float) -> str:
    """At least three significant digits, and never an exponent."""
    if value == round(value):
        return f"{value:,.0f}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(value)))}f}"


def markdown(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first two columns hold text and the others numbers."""
    widths = [max(4, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if i < 2 else ":") for i, width in enumerate(widths)]

    def line(cells: Sequence[str]) -> str:
        padded = (c.ljust(widths[i]) if i < 2 else c.rjust(widths[i]) for i, c in enumerate(cells))
        return "| " + " | ".join(padded) + " |"

    return "\n".join([f"## {title}", "", *map(line, [header, rule, *rows]), ""])


def listing(title: str, figures: Figures) -> str:
    rows = [[name, figure.unit, rounded(figure.value)] for name, figure in figures.items()]
    return markdown(title, ["figure", "unit", "value"], rows)


def lead_of_indium(name: str, results: Mapping[str, Figures]) -> float | None:
    """How many times better Indium is than the best of its peers."""
    ours = results[INDIUM].get(name)
    peers = [theirs[name] for who, theirs in results.items() if who != INDIUM and name in theirs]
    return min(map(ours.advantage_over, peers)) if ours and peers else None


def comparison(
    title: str,
    results: Mapping[str, Figures],
    ceiling_of: Callable[[str], Figure | None] = lambda _: None,
    with_mean: bool = False,
) -> str:
    """A row for each figure and a column for each implementation. A dash marks a missing figure."""
    units = {name: figure.unit for figures in results.values() for name, figure in figures.items()}
    leads = {name: lead_of_indium(name, results) for name in units}

    def share_of_ceiling(name: str) -> str:
        ours, ceiling = results[INDIUM].get(name), ceiling_of(name)
        return f"{ours.advantage_over(ceiling):.0%}" if ours and ceiling else ""

    columns = {"figure": list(units), "unit": list(units.values())}
    for who, figures in results.items():
        columns[who] = [rounded(figures[name].value) if name in figures else "-" for name in units]
    if any(map(share_of_ceiling, units)):
        columns["of the ceiling"] = list(map(share_of_ceiling, units))
    if any(leads.values()):
        columns["against the best peer"] = [f"{x:.2f}x" if x else "-" for x in leads.values()]

    rows: list[Sequence[str]] = list(zip(*columns.values(), strict=True))
    if with_mean and any(leads.values()):
        mean = geometric_mean(lead for lead in leads.values() if lead)
        rows.append(["geometric mean", *[""] * (len(columns) - 2), f"{mean:.2f}x"])
    return markdown(title, list(columns), rows)
