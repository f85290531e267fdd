"""The matrices that the factorisations are timed on, and how their factors are compared."""

from collections.abc import Callable
from typing import Any

import numpy as np
from ways import Array


def symmetric(n: int, batch: tuple[int, ...] = ()) -> Array:
    a = np.random.default_rng(0).uniform(-1, 1, (*batch, n, n))
    return np.asarray(np.tril(a) + np.tril(a, -1).mT, order="C")


def definite(n: int, batch: tuple[int, ...] = ()) -> Array:
    return np.asarray(symmetric(n, batch) + n * np.eye(n))


def badly_scaled(n: int) -> Array:
    """Most of its columns fail in their blocks, and are left to the last stage."""
    scales = np.where(np.arange(n) % 8 == 0, 1000.0, 1.0)
    return np.asarray(symmetric(n) * np.outer(scales, scales))


class Checked:
    """A result that takes a comparable form only when it is sampled, outside the timing."""

    def __init__(self, compute: Callable[[], Any]) -> None:
        self.compute = compute

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.compute(), dtype)


def log_determinant(diagonal: Array, below: Array) -> float:
    """Pivots differ between libraries, but the determinant of D does not."""
    first = np.flatnonzero(below)
    pairs = diagonal[first] * diagonal[first + 1] - below[first] ** 2
    singles = np.delete(diagonal, np.r_[first, first + 1])
    return float(np.log(abs(np.r_[pairs, singles])).sum())
