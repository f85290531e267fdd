"""Draws every ratio on a log axis, with a row for each kernel and the worst at the bottom."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from report import Score, by_row

MARKERS = {"tiny": ".", "cached": "^", "large": "s", "view": "x"}
WIN, LOSS = "#0b62a4", "#d1390f"
STYLE = {"font.size": 8, "svg.fonttype": "none", "svg.hashsalt": "kiln"}


def label_of(score: Score) -> str:
    plain = re.sub(r"\[(.*)\]\(.*\)", r"\1", score.workload.row)
    return plain if score.workload.group == "core" else f"{plain} ({score.workload.group})"


def draw(scores: Sequence[Score], file: Path) -> None:
    rows = [list(cases.values()) for cases in by_row(s for s in scores if s.ratio).values()]
    rows.sort(key=lambda row: geometric_mean(score.ratio or 1 for score in row))
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(8, 1.2 + 0.14 * len(rows)), layout="constrained")
        axes = figure.subplots()
        for y, row in enumerate(rows):
            for score in row:
                marker, colour = MARKERS[score.workload.case], LOSS if score.is_loss else WIN
                axes.plot([score.ratio or 1], [y], marker, color=colour, markersize=4)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}x")
        axes.tick_params(top=True, labeltop=True)
        axes.set_yticks(range(len(rows)), [label_of(row[0]) for row in rows])
        axes.set_ylim(-1, len(rows))
        axes.axvline(1, color="black", linewidth=1)
        axes.grid(color="0.9", linewidth=0.5)
        axes.set_xlabel("The fastest peer's time over Kiln's. Left of 1x, in red, Kiln loses.")
        keys = [Line2D([], [], marker=m, color="0.3", linestyle="") for m in MARKERS.values()]
        figure.legend(
            keys, list(MARKERS), loc="outside upper right", ncols=len(keys), frameon=False
        )
        figure.savefig(file, metadata={"Date": None, "Creator": None})
