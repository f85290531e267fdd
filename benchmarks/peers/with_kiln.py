"""Kiln from Python, with its result allocated on every call."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import kiln
from workloads import Array, Runs

ROOT = Path(__file__).resolve().parents[2]


@cache
def kernel(file: str, name: str) -> Any:
    return getattr(kiln.load(ROOT / file), name)


def called(file: str, name: str) -> Callable[..., Runs]:
    return lambda *arguments: [partial(kernel(file, name), *arguments)]


def in_place(file: str, name: str, checked_field: str) -> Callable[..., Runs]:
    def prepare(records: Array, *arguments: Any) -> Runs:
        update, checked = kernel(file, name), records[checked_field]
        return [lambda: update(records, *arguments) or checked]

    return prepare


def empty() -> Runs:
    return [kernel("benchmarks/kernels.k", "empty")]


def histogram(values: Array) -> Runs:
    return [partial(kernel("benchmarks/kernels.k", "histogram"), {"value": values})]


normalize = called("examples/kernels/arrays.k", "normalize")
blend = called("examples/kernels/arrays.k", "blend")
grow = called("examples/kernels/particles.k", "grow")
blend_fastmath = called("benchmarks/kernels.k", "blend_fastmath")
axpy = called("benchmarks/kernels.k", "axpy")
standardize = called("benchmarks/kernels.k", "standardize")
logistic = called("benchmarks/kernels.k", "logistic")
peak = called("benchmarks/kernels.k", "peak")
advance = in_place("examples/kernels/nbody.k", "advance", "vx")
advance_f32 = in_place("benchmarks/kernels.k", "advance_f32", "vx")
forces = in_place("examples/lennard_jones.k", "forces", "force")
