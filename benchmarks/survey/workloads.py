"""The four workloads of each kernel."""

import importlib
from collections.abc import Iterator

import numpy as np
from ways import CASES, Arguments
from workloads import Workload

from survey.kernel import Extents, Kernel

FAMILIES = "npbench stencils images distances statistics histograms recurrences products records"
#: The group of each family.
GROUPS = dict.fromkeys(FAMILIES.split(), "survey") | {"held_out": "held-out"}


def kernels_of(family: str) -> list[Kernel]:
    return list(importlib.import_module(f"survey.{family}").KERNELS)


def workload(family: str, kernel: Kernel, case: str, extents: Extents) -> Workload:
    def arguments(_: int) -> Arguments:
        made = kernel.make(*extents)
        if case == "view":
            made = tuple(kernel.view(a) if np.shape(a) == made[0].shape else a for a in made)
        return (*made, kernel.steps) if kernel.steps else made

    return Workload(
        f"{kernel.name} {case}",
        kernel.name,
        arguments,
        row=f"[{kernel.name}](../benchmarks/survey/{family}.k)",
        case=case,
        group=GROUPS[family],
        family=family,
        updates=kernel.updates,
        rereads=kernel.rereads,
        flops=kernel.flops(*extents) if kernel.flops else 0,
        flops_type=kernel.flops_type,
        tolerance=None,
        slack=kernel.slack,
    )


def workloads_of(family: str) -> Iterator[Workload]:
    for kernel in kernels_of(family):
        for case, extents in zip(CASES, kernel.extents, strict=True):
            yield workload(family, kernel, case, extents)


KERNELS = {kernel.name: kernel for family in GROUPS for kernel in kernels_of(family)}
WORKLOADS = [workload for family in GROUPS for workload in workloads_of(family)]
