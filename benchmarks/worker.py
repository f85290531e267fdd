"""Times one peer: reads a request in JSON on each line, and answers with a line of JSON.

Usage: worker.py PEER
"""

import ctypes
import importlib
import json
import math
import os
import sys
import timeit
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from answers import answer_of, arrays_in
from selection import WORKLOADS
from survey.workloads import KERNELS
from ways import Arguments, Runs, Way
from workloads import Workload

BATCH_SECONDS = 0.002
TOTAL_SECONDS = float(os.environ.get("KILN_BENCH_SECONDS", "0.15"))
TURNS_PER_TOTAL = 10
#: A way whose first batch is this many times slower than the fastest peer's best gets no other.
HOPELESS = 3
#: Peers that round differently drift apart over many steps.
CHECKED_STEPS = 2

Prepare = Callable[[Arguments], list[Way]]
Timed = tuple[Way, Mapping[str, Any]]


def batch_seconds(way: Way, calls: int) -> float:
    if way.repeat:
        return timeit.timeit(partial(way.repeat, calls), number=1)
    return timeit.timeit(way.run, number=calls)


def best_seconds(way: Way, to_beat: float) -> float:
    """The time of one call in the fastest batch."""
    batch = partial(batch_seconds, way)

    def confirmed(calls: int) -> float:
        """An interruption must not pass for a full batch, or make a way look hopeless."""
        seconds = batch(calls)
        return min(seconds, batch(calls)) if BATCH_SECONDS <= seconds < TOTAL_SECONDS else seconds

    calls = 1
    while (seconds := confirmed(calls)) < BATCH_SECONDS:
        calls *= 4
    batches = 0 if seconds / calls > HOPELESS * to_beat else round(TOTAL_SECONDS / seconds)
    return min([seconds, *(batch(calls) for _ in range(batches))]) / calls


def preparer(peer: Any, workload: Workload) -> Prepare:
    if workload.group != "core":
        return lambda arguments: list(peer.surveyed(KERNELS[workload.kernel], arguments))
    form: Callable[..., Runs] = getattr(peer, workload.kernel, lambda *_: [])
    return lambda arguments: [Way(run) for run in form(*arguments)]


def traffic(workload: Workload, arguments: Arguments, outcome: Any) -> dict[str, int]:
    """The bytes that any form must move, if none of them stays in a cache."""
    sizes = [a.nbytes if isinstance(a, np.ndarray) else 0 for a in arguments]
    updated = sum(sizes[: workload.updates])
    return {
        "read": sum(sizes) - updated + (sizes[0] if workload.rereads else 0),
        "written": max(0, sum(array.nbytes for array in arrays_in(outcome)) - updated),
        "updated": updated,
    }


def timed_ways(prepare: Prepare, workload: Workload, to_beat: float) -> Iterator[Timed]:
    """The call that is checked also warms a way up, unless it took fewer steps."""
    arguments = workload.arguments(CHECKED_STEPS)
    ways = prepare(arguments)
    whole = prepare(workload.arguments(sys.maxsize)) if ways and workload.is_capped else []
    for i, way in enumerate(ways):
        if i > 0 and workload.updates:
            way = prepare(workload.arguments(CHECKED_STEPS))[i]
        outcome = way.outcome(way.run())
        report = {"answer": answer_of(outcome), "traffic": traffic(workload, arguments, outcome)}
        del outcome
        if whole:
            way = whole[i]
            way.run()
        seconds = best_seconds(way, to_beat)
        to_beat = min(to_beat, seconds)
        yield way, {"seconds": seconds, **report}


def seconds_again(way: Way, before: float) -> float:
    """A short turn, whose first batch only wakes the threads."""
    calls = math.ceil(BATCH_SECONDS / before)
    batches = 1 + math.ceil(TOTAL_SECONDS / TURNS_PER_TOTAL / (calls * before))
    return min(batch_seconds(way, calls) for _ in range(batches)) / calls


def serve(peer: Any) -> None:
    """A request names a workload, or the position of one of the last one's ways, or nothing."""
    timed: list[Timed] = []
    for line in sys.stdin:
        match json.loads(line):
            case [name, to_beat]:
                timed = list(timed_ways(preparer(peer, WORKLOADS[name]), WORKLOADS[name], to_beat))
                reports = [report for _, report in timed]
            case [position]:
                reports = [
                    {"seconds": seconds_again(timed[position][0], timed[position][1]["seconds"])}
                ]
            case _:
                timed, reports = [], []
                ctypes.CDLL(None).malloc_trim(0)  # The other workers need the memory.
        print("\n" + json.dumps({"ways": reports}), flush=True)


if __name__ == "__main__":
    serve(importlib.import_module(f"peers.with_{sys.argv[1]}"))
