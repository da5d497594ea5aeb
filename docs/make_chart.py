"""Draws images/performance.png from the tables of performance.md: python docs/make_chart.py"""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parent
COLOURS = ["#0072b2", "#e69f00", "#009e73"]


def table(heading):
    """The heading's cells, then each row's."""
    text = re.search(rf"^\| {heading} \|.*?\n\n", (DOCS / "performance.md").read_text(), re.S | re.M)[0]
    head, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.strip().splitlines())
    return head, rows


def lead(cell):
    found = re.search(r"([\d.]+)x", cell)
    return max(float(found[1]), 0.1) if found else None


def draw_pipelines(axes):
    _, rows = table("Pipeline, ms")
    colours = [COLOURS[0 if row[0].count("x") == 3 else 2 if "uint8" in row[0] else 1] for row in rows]
    bars = axes.barh([row[0] for row in rows], [lead(row[-1]) for row in rows], color=colours)
    axes.bar_label(bars, fmt="%.1fx", padding=2)
    axes.margins(x=0.12)
    axes.set_title("The pipeline")


def draw_transforms(axes):
    head, rows = table("Transform")
    rows = [row for row in rows if any(map(lead, row[1:]))]
    for column, colour in enumerate(COLOURS, 1):
        axes.scatter([lead(row[column]) for row in rows], [row[0] for row in rows], color=colour, label=head[column])
    axes.set_xscale("log")
    axes.set_xticks([0.1, 0.5, 1, 2, 10, 50], ["0.1x", "0.5x", "1x", "2x", "10x", "50x"])
    axes.grid(axis="y", alpha=0.3)
    axes.legend(loc="upper center", bbox_to_anchor=(0.4, -0.08), ncols=2, frameon=False)
    axes.set_title("Single transforms")


if __name__ == "__main__":
    figure = Figure((12, 8), layout="constrained")
    for axes, draw in zip(figure.subplots(1, 2), (draw_pipelines, draw_transforms), strict=True):
        draw(axes)
        axes.axvline(1, color="black", linewidth=1)
        axes.invert_yaxis()
        axes.set_xlabel("Lead over the fastest peer")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images/performance.png", dpi=80)
