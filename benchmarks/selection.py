"""Every workload, and those that a filter keeps."""

from collections.abc import Sequence

import survey.workloads
import workloads
from ways import CASES
from workloads import Workload

WORKLOADS = {w.name: w for w in [*survey.workloads.WORKLOADS, *workloads.WORKLOADS]}


def is_named(workload: Workload, word: str) -> bool:
    if workload.group == "held-out":
        return word in (workload.group, workload.kernel)
    return word in (workload.group, workload.family) or word in workload.name


def select(words: Sequence[str]) -> list[Workload]:
    """Those that one word names, in one of the cases among the words."""
    cases = [word for word in words if word in CASES] or CASES
    names = [word for word in words if word not in CASES] or ["core", "survey"]
    return [
        workload
        for workload in WORKLOADS.values()
        if not words or (workload.case in cases and any(is_named(workload, n) for n in names))
    ]
