"""Turns times into ratios, geometric means and the table of the manual."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from typing import TypedDict

import numpy as np
from ways import CASES
from workloads import Workload

KILN, FROM_CPP, BY_GCC, ON_V3 = OWN = ("Kiln", "Kiln from C++", "Kiln by g++", "Kiln on v3")
GROUPS = ("survey", "held-out", "core")
#: The share of the machine's limit that counts as reaching it.
NEAR = 0.85
#: With fewer bytes than this, much of the data may stay in a cache, and memory sets no limit.
UNCACHED = 60_000_000


class Result(TypedDict):
    #: The seconds of each peer, and of Kiln.
    times: dict[str, float]
    #: The bytes that are only read, only written, and updated in place.
    traffic: dict[str, int]


def limit_seconds(
    workload: Workload, traffic: Mapping[str, int], rates: Mapping[str, float]
) -> float:
    """The least time that arithmetic or memory allows, or 0 if neither is known to bind."""
    # The rate is measured in f64, and a vector holds twice as many f32.
    arithmetic = workload.flops * np.dtype(workload.flops_type).itemsize / 8 / rates["flops"]
    if sum(traffic.values()) < UNCACHED:
        return arithmetic
    copied = min(traffic["read"], traffic["written"])
    moved = {**traffic, "copied": copied}
    moved["read"] -= copied
    moved["written"] -= copied
    return max(arithmetic, sum(size / rates[kind] for kind, size in moved.items()))


@dataclass(frozen=True)
class Score:
    workload: Workload
    times: Mapping[str, float]
    limit: float = 0

    @property
    def peer(self) -> str | None:
        """The fastest."""
        peers = [label for label in self.times if label not in OWN]
        return min(peers, key=self.times.__getitem__, default=None)

    @property
    def ratio(self) -> float | None:
        return (
            self.times[self.peer] / self.times[KILN] if self.peer and KILN in self.times else None
        )

    @property
    def is_loss(self) -> bool:
        return self.ratio is not None and round(self.ratio, 2) < 1

    @property
    def share_of_limit(self) -> float:
        return self.limit / self.times.get(KILN, np.inf)


def duration(seconds: float) -> str:
    units = (("ns", 1e9), ("µs", 1e6), ("ms", 1e3))
    unit, scale = next((u for u in units if seconds * u[1] < 999.5), ("s", 1))
    return f"{seconds * scale:.3g} {unit}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def cell(score: Score) -> str:
    if KILN not in score.times:
        return "**failed**"
    parts = [duration(score.times[KILN])]
    if score.ratio:
        ratio = f"{score.ratio:.2f}x {score.peer}"
        parts.append(f"**loss, {ratio}**" if score.is_loss else ratio)
    if score.share_of_limit >= NEAR:
        parts.append("at the limit")
    return ", ".join(parts)


def by_group(scores: Iterable[Score]) -> dict[str, list[Score]]:
    groups: dict[str, list[Score]] = {group: [] for group in GROUPS}
    for score in scores:
        groups[score.workload.group].append(score)
    return {group: members for group, members in groups.items() if members}


def by_row(scores: Iterable[Score]) -> dict[str, dict[str, Score]]:
    rows: dict[str, dict[str, Score]] = {}
    for score in scores:
        rows.setdefault(score.workload.row, {})[score.workload.case] = score
    return rows


def table(scores: Sequence[Score]) -> str:
    rows = []
    for group, members in by_group(scores).items():
        rows.append([f"**{group.capitalize()}**", *[""] * len(CASES)])
        for label, cases in by_row(members).items():
            rows.append([label, *(cell(cases[case]) if case in cases else "" for case in CASES)])
    return markdown(["Kernel", *map(str.capitalize, CASES)], rows)


def mean_ratio(scores: Iterable[Score]) -> str:
    ratios = [score.ratio for score in scores if score.ratio]
    return f"{geometric_mean(ratios):.2f}x" if ratios else ""


def means(scores: Sequence[Score]) -> str:
    def row(group: str, members: list[Score]) -> list[str]:
        cases = [mean_ratio(s for s in members if s.workload.case == case) for case in CASES]
        losses = f"{sum(s.is_loss or KILN not in s.times for s in members)} of {len(members)}"
        return [group.capitalize(), *cases, mean_ratio(members), losses]

    header = ["Geometric mean", *map(str.capitalize, CASES), "All", "Losses"]
    return markdown(header, [row(*pair) for pair in by_group(scores).items()])


def ranking(scores: Sequence[Score]) -> str:
    """A line for each workload, with the worst first."""

    def line(score: Score) -> str:
        if not score.ratio or not score.peer:
            return f"{'':8} {score.workload.name:40} {cell(score)}"
        kiln, peer = duration(score.times[KILN]), duration(score.times[score.peer])
        limit = f"{score.share_of_limit:4.0%} of the limit" if score.limit else ""
        times = f"{kiln:>8} {peer:>8} {score.peer:9}"
        return f"{score.ratio:7.2f}x {score.workload.name:40} {times} {limit}"

    return "\n".join(line(s).rstrip() for s in sorted(scores, key=lambda s: s.ratio or 0))


def slowdowns(scores: Iterable[Score], label: str, base: str) -> dict[str, float]:
    both = [score for score in scores if {label, base} <= score.times.keys()]
    return {score.workload.name: score.times[label] / score.times[base] for score in both}


def comparisons(scores: Sequence[Score]) -> dict[str, dict[str, float]]:
    """Kiln against itself: for each question, a ratio of times on each workload."""
    tiny = [score for score in scores if score.workload.case == "tiny"]
    others = [score for score in scores if score.workload.case != "tiny"]
    ratios = {
        "From C++ over from Python, tiny": slowdowns(tiny, FROM_CPP, KILN),
        "From C++ over from Python, other cases": slowdowns(others, FROM_CPP, KILN),
        "Emitted C++ built by `g++ -O2` over Kiln's own build": slowdowns(scores, BY_GCC, FROM_CPP),
        "v3 over v4": slowdowns(scores, ON_V3, FROM_CPP),
    }
    return {question: values for question, values in ratios.items() if values}


def other_times(
    scores: Sequence[Score], builds: Mapping[str, float], tools: Mapping[str, float]
) -> str:
    def spread(values: Mapping[str, float], show: Callable[[float], str]) -> list[str]:
        worst = max(values, key=values.__getitem__)
        return [show(geometric_mean(values.values())), f"{show(values[worst])}, {worst}"]

    rows = [
        [name, *spread(values, "{:.2f}x".format)] for name, values in comparisons(scores).items()
    ]
    if builds:
        rows.append(["`kiln build` of a kernel of the survey", *spread(builds, duration)])
    rows += [[name, duration(seconds), ""] for name, seconds in tools.items()]
    return markdown(["Kiln alone", "Time, or geometric mean", "Worst"], rows) if rows else ""


def between_markers(page: str, text: str) -> str:
    """The page with `text` in place of its results."""
    start, end = "<!-- results -->", "<!-- end of results -->"
    return f"{page[: page.index(start)]}{start}\n\n{text}\n\n{page[page.index(end) :]}"
