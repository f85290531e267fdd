"""Times Kiln beside its peers, and writes a table and a chart. See docs/benchmarks.md."""

import argparse
import importlib
import json
import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import native
import report
import tools
import worker
from contest import PEERS, Contest, Peer
from report import OWN, Result, Score
from selection import select
from survey.workloads import KERNELS
from workloads import Workload

PAGE = native.ROOT / "docs/benchmarks.md"
#: A run that only checks agreement replaces neither the stored times nor the manual's.
IS_TIMED = worker.TOTAL_SECONDS > 0


class Store:
    """The latest time of each peer on each workload, and the answers that they agreed on."""

    def __init__(self) -> None:
        self.measured = self.read("times.json") or {"workloads": {}}
        self.answers = self.read("answers.json")

    def read(self, name: str) -> Any:
        file = native.output_folder() / name
        return json.loads(file.read_text()) if file.exists() else {}

    def close(self) -> None:
        if not IS_TIMED:
            return
        (native.output_folder() / "times.json").write_text(json.dumps(self.measured, indent=1))
        (native.output_folder() / "answers.json").write_text(json.dumps(self.answers))

    def peer_times(self, workload: Workload) -> dict[str, float]:
        times = self.measured["workloads"].get(workload.name, {"times": {}})["times"]
        return {label: seconds for label, seconds in times.items() if label not in OWN}


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="names, families, groups or cases; or `tools`")
    keys = list(dict.fromkeys(peer.key for peer in PEERS))
    parser.add_argument("--peers", type=str.split, default=[], help=f"some of: {' '.join(keys)}")
    parser.add_argument("--kiln", action="store_true", help="time only Kiln, against stored times")
    parser.add_argument("--loop", type=float, metavar="SECONDS", help="only call Kiln, for perf")
    given = parser.parse_args()
    if unknown := [key for key in given.peers if key not in keys]:
        parser.error(f"no peer is called {unknown[0]}; there are {', '.join(keys)}")
    if unknown := [word for word in given.words if word != "tools" and not select([word])]:
        parser.error(f"no workload matches {unknown[0]}")
    return given


def chosen_peers(keys: Sequence[str], only_kiln: bool) -> list[Peer]:
    if keys or only_kiln:
        return [peer for peer in PEERS if peer.key in ("kiln", *keys)]
    return [peer for peer in PEERS if peer.is_default]


def loop(workload: Workload, seconds: float) -> None:
    prepare = worker.preparer(importlib.import_module("peers.with_kiln"), workload)
    (way,) = prepare(workload.arguments(sys.maxsize))
    calls, end = 0, time.perf_counter() + seconds
    while time.perf_counter() < end:
        way.run()
        calls += 1
    print(f"{workload.name}: {calls} calls of {report.duration(seconds / calls)}")


def time_all(workloads: Sequence[Workload], contest: Contest, store: Store) -> list[Result]:
    results = []
    for i, workload in enumerate(workloads, 1):
        print(f"[{i}/{len(workloads)}] {workload.name}:", end="", file=sys.stderr, flush=True)
        result, answer = contest.hold(workload, store.answers.get(workload.name))
        print(file=sys.stderr)
        store.answers[workload.name] = answer
        merged = store.peer_times(workload) | result["times"]
        store.measured["workloads"][workload.name] = result | {"times": merged}
        results.append(result)
    return results


def summary(scores: Sequence[Score], rates: dict[str, float], alone: str) -> str:
    machine = (
        f"On {len(os.sched_getaffinity(0))} cores of an {native.cpu_info('model name')}"
        f"{' with AVX-512' if native.has_avx512() else ''}, which reached"
        f" {rates['flops'] / 1e9:.0f} GFlop/s in f64, read {rates['read'] / 1e9:.0f} GB/s"
        f" and copied {rates['copied'] / 1e9:.0f} GB/s."
    )
    chart = "![The ratio of each kernel to its fastest peer](benchmarks.svg)"
    parts = [report.means(scores), chart, report.table(scores)] if scores else []
    return "\n\n".join([machine, *parts, alone]).strip()


def publish(text: str, scores: Sequence[Score], is_complete: bool) -> None:
    import chart  # Matplotlib takes a second to load.

    folder = native.output_folder()
    (folder / "benchmarks.md").write_text(text + "\n")
    chart.draw(scores, folder / "benchmarks.svg")
    if is_complete and IS_TIMED:
        PAGE.write_text(report.between_markers(PAGE.read_text(), text))
        PAGE.with_suffix(".svg").write_bytes((folder / "benchmarks.svg").read_bytes())
    print(f"\n{text}\n\nThe table, the chart and times.json are in {folder}")


def details(scores: Sequence[Score], builds: dict[str, float]) -> None:
    for question, ratios in report.comparisons(scores).items():
        print(f"\n{question}")
        for name in sorted(ratios, key=ratios.__getitem__, reverse=True):
            print(f"{ratios[name]:7.2f}x {name}")
    for name, seconds in builds.items():
        print(f"`kiln build` of {name}: {report.duration(seconds)}")


def main() -> None:
    given = options()
    is_complete = not (given.words or given.peers or given.kiln or given.loop)
    workloads = select(given.words or ([] if is_complete else ["survey", "core"]))
    if given.loop:
        for workload in workloads:
            loop(workload, given.loop)
        return

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stopped workers must be ended.
    rates, store = native.machine_limits(), Store()
    with closing(Contest(chosen_peers(given.peers, given.kiln))) as contest, closing(store):
        results = time_all(workloads, contest, store)
        # The limits are the better of those before and after.
        rates = {kind: max(rate, rates[kind]) for kind, rate in native.machine_limits().items()}
        alone: dict[str, dict[str, float]] = {"builds": {}, "tools": {}}
        if is_complete or "tools" in given.words:
            names = {w.kernel for w in workloads or select(["survey"]) if w.group != "core"}
            alone = tools.measure(kernel for name, kernel in KERNELS.items() if name in names)
            store.measured |= alone
        store.measured["limits"] = rates

    scores = [
        Score(
            workload,
            (store.peer_times(workload) if given.kiln else {}) | result["times"],
            report.limit_seconds(workload, result["traffic"], rates),
        )
        for workload, result in zip(workloads, results, strict=True)
    ]
    details(scores, alone["builds"])
    print(f"\n{report.ranking(scores)}")
    if given.kiln:
        print(f"\n{report.means(scores)}")
    else:
        publish(summary(scores, rates, report.other_times(scores, **alone)), scores, is_complete)
    if contest.faults:
        sys.exit("\n".join(["", *contest.faults]))


if __name__ == "__main__":
    main()
