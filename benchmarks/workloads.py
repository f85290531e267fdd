"""What is timed: each workload names a kernel and makes its arguments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arguments = tuple[Any, ...]
#: Ways for a peer to run a kernel, of which the fastest counts. Each returns what to check.
Runs = list[Callable[[], Any]]

BODY_FIELDS = ("x", "y", "z", "vx", "vy", "vz", "mass")
ATOM = np.dtype([("pos", "f8", 3), ("vel", "f8", 3), ("force", "f8", 3), ("energy", "f8")])
LARGE = 8_000_000


@dataclass(frozen=True)
class Workload:
    name: str
    kernel: str
    #: Takes a cap on the steps, since peers that round differently drift apart over many.
    arguments: Callable[[int], Arguments]
    #: The loop in limits.c that only moves the same bytes, where memory sets the limit.
    limit: str = ""


def uniform(count: int, dtype: str = "f8", seed: int = 0) -> Array:
    return np.random.default_rng(seed).uniform(-3, 3, count).astype(dtype)


def records(count: int, fields: tuple[str, ...], dtype: str = "f8") -> Array:
    values = np.random.default_rng(0).uniform(0.5, 1.5, (count, len(fields))).astype(dtype)
    return values.view([(field, dtype) for field in fields]).reshape(count)


def bodies(count: int, dtype: str) -> Array:
    cloud = records(count, BODY_FIELDS, dtype)
    for axis in "xyz":
        cloud[axis] *= 10 * count ** (1 / 3)
    return cloud


def liquid(side: int) -> Arguments:
    spacing = 1.08
    rng = np.random.default_rng(0)
    atoms = np.zeros(side**3, ATOM)
    lattice = np.indices((side,) * 3).reshape(3, -1).T
    atoms["pos"] = rng.permutation(lattice + rng.uniform(0.4, 0.6, lattice.shape)) * spacing
    return atoms, side * spacing


def arrays(name: str, kernel: str, make: Callable[[], Arguments], limit: str = "") -> Workload:
    return Workload(name, kernel, lambda _: make(), limit)


def grow(name: str, count: int, steps: int, limit: str = "") -> Workload:
    return Workload(
        name, "grow", lambda cap: (records(count, ("x", "mass")), min(steps, cap)), limit
    )


def advance(count: int, steps: int, dtype: str = "f8") -> Workload:
    suffix = "_f32" if dtype == "f4" else ""
    return Workload(
        f"advance{suffix} {count:,} x {steps:,}",
        "advance" + suffix,
        lambda cap: (bodies(count, dtype), 0.01, min(steps, cap)),
    )


def two(count: int, dtype: str = "f8") -> Arguments:
    return uniform(count, dtype), uniform(count, dtype, seed=1)


WORKLOADS = [
    arrays("empty call", "empty", tuple),
    arrays("normalize 1,024", "normalize", lambda: (uniform(1024),)),
    arrays("normalize 100,003", "normalize", lambda: (uniform(100_003),)),
    arrays("normalize 8M", "normalize", lambda: (uniform(LARGE),), "read_then_copy"),
    arrays("normalize 8M transposed", "normalize", lambda: (uniform(LARGE).reshape(2000, -1).T,)),
    arrays("normalize 8M every other", "normalize", lambda: (uniform(2 * LARGE)[::2],)),
    arrays("normalize 8M from f32", "normalize", lambda: (uniform(LARGE, "f4"),)),
    arrays("blend 1,001", "blend", lambda: two(1001)),
    arrays("blend 8M", "blend", lambda: two(LARGE)),
    arrays("blend 8M fastmath", "blend_fastmath", lambda: two(LARGE)),
    arrays("axpy f32 8M", "axpy", lambda: (np.float32(0.5), *two(LARGE, "f4"))),
    arrays("standardize f32 1M", "standardize", lambda: (uniform(1_000_003, "f4"),)),
    arrays("logistic f32 1M", "logistic", lambda: (uniform(1_000_003, "f4"),)),
    arrays("peak 1M", "peak", lambda: (uniform(1_000_003),)),
    arrays("histogram 8M", "histogram", lambda: (np.random.default_rng(0).random(LARGE),)),
    grow("grow 64 x 1M", 64, 1_000_000),
    grow("grow 16M x 1", 2 * LARGE, 1, "update"),
    grow("grow 16M x 8", 2 * LARGE, 8, "update"),
    advance(5, 2_000_000),
    advance(16, 100_000),
    advance(100, 2000),
    advance(1000, 20),
    advance(4096, 1),
    advance(100, 2000, "f4"),
    advance(4096, 1, "f4"),
    arrays("Lennard-Jones 216", "forces", lambda: liquid(6)),
    arrays("Lennard-Jones 4,096", "forces", lambda: liquid(16)),
]
