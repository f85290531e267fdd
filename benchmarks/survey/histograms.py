"""The peers and the sizes of histograms.k."""

from typing import Any

import numpy as np
from ways import Array

from survey.inputs import cropped, every_other_row, integers, one_column, reals, several
from survey.kernel import Kernel, prange, tasks_for


def byte_counts(xp: Any, image: Any) -> Any:
    return xp.bincount(image.ravel(), minlength=256)


def byte_counts_loops(image: Array) -> Any:
    (h, w), tasks = image.shape, tasks_for(image.size)
    counts = np.zeros((tasks, 256), np.int64)
    for task in prange(tasks):
        for i in range(task * h // tasks, (task + 1) * h // tasks):
            for j in range(w):
                counts[task, image[i, j]] += 1
    return counts[0] if tasks == 1 else counts.sum(axis=0)


def density(xp: Any, x: Any, y: Any, weights: Any, bins: int) -> Any:
    row = xp.clip(xp.astype(x * bins, xp.int64), 0, bins - 1)
    column = xp.clip(xp.astype(y * bins, xp.int64), 0, bins - 1)
    return xp.bincount(row * bins + column, weights, minlength=bins * bins).reshape(bins, bins)


def density_loops(x: Array, y: Array, weights: Array, bins: int) -> Any:
    n, tasks = len(x), tasks_for(len(x))
    cells = np.zeros((tasks, bins, bins))
    for task in prange(tasks):
        for i in range(task * n // tasks, (task + 1) * n // tasks):
            row = min(max(int(x[i] * bins), 0), bins - 1)
            column = min(max(int(y[i] * bins), 0), bins - 1)
            cells[task, row, column] += weights[i]
    return cells[0] if tasks == 1 else cells.sum(axis=0)


def interpolate(xp: Any, x: Any, table: Any) -> Any:
    at = x * (len(table) - 1)
    i = xp.clip(xp.astype(at, xp.int64), 0, len(table) - 2)
    return table[i] + (at - i) * (table[i + 1] - table[i])


def interpolate_loops(x: Array, table: Array) -> Any:
    out, last = np.empty(len(x)), len(table) - 1
    for k in prange(len(x)):
        at = x[k] * last
        i = max(min(int(at), last - 1), 0)
        out[k] = table[i] + (at - i) * (table[i + 1] - table[i])
    return out


def feature_counts(xp: Any, x: Any, bins: int) -> Any:
    n = x.shape[1]
    cells = xp.arange(n) * bins + xp.clip(xp.astype(x * bins, xp.int64), 0, bins - 1)
    return xp.bincount(cells.ravel(), minlength=n * bins).reshape(n, bins)


def feature_counts_loops(x: Array, bins: int) -> Any:
    (m, n), tasks, scale = x.shape, tasks_for(x.size), np.float32(bins)
    counts = np.zeros((tasks, n, bins), np.int64)
    for task in prange(tasks):
        for i in range(task * m // tasks, (task + 1) * m // tasks):
            for j in range(n):
                counts[task, j, min(max(int(x[i, j] * scale), 0), bins - 1)] += 1
    return counts[0] if tasks == 1 else counts.sum(axis=0)


KERNELS = [
    Kernel(
        byte_counts,
        byte_counts_loops,
        lambda h, w: (integers(h, w),),
        [(9, 11), (481, 641), (7501, 8601), (2001, 2501)],
        cropped,
    ),
    Kernel(
        density,
        density_loops,
        lambda n, bins: (*several(3, n), bins),
        [(101, 5), (12_001, 31), (2_800_001, 101), (250_001, 51)],
        one_column,
    ),
    Kernel(
        interpolate,
        interpolate_loops,
        lambda n, m: (reals(n), reals(m, seed=1)),
        [(101, 11), (18_001, 501), (4_200_001, 1001), (350_001, 1001)],
        one_column,
    ),
    Kernel(
        feature_counts,
        feature_counts_loops,
        lambda m, n, bins: (reals(m, n, dtype="f4"), bins),
        [(21, 5, 5), (2501, 29, 31), (600_001, 29, 63), (45_001, 29, 63)],
        every_other_row,
    ),
]
