"""The peers and the sizes of held_out.k."""

from typing import Any

import numpy as np
from ways import Array

from survey.inputs import (
    cropped,
    every_other,
    every_other_row,
    first_columns,
    integers,
    one_column,
    reals,
    records,
    several,
    transposed,
)
from survey.kernel import Kernel, prange, tasks_for

ITEM = """order:i8 part:i8 price:f8 discount:f4 tax:f4 quantity:i4 day:i4 supplier:u4 line:u2
    carrier:u1 is_shipped:?"""
#: The short rows that are taken together, one to a lane.
BLOCK = 128
#: The rows that are filtered together, since one alone waits for each result.
GROUP = 4


def bicg(xp: Any, a: Any, p: Any, r: Any) -> Any:
    return r @ a, a @ p


def bicg_loops(a: Array, p: Array, r: Array) -> Any:
    (m, n), tasks = a.shape, tasks_for(a.size)
    s, q = np.zeros((tasks, n)), np.empty(m)
    for task in prange(tasks):
        for i in range(task * m // tasks, (task + 1) * m // tasks):
            weight, dot = r[i], 0.0
            for j in range(n):
                s[task, j] += weight * a[i, j]
                dot += a[i, j] * p[j]
            q[i] = dot
    return s[0] if tasks == 1 else s.sum(axis=0), q


def compute(xp: Any, x: Any, y: Any, a: int, b: int, c: int) -> Any:
    return xp.clip(x, 2, 10) * a + y * b + c


def compute_loops(x: Array, y: Array, a: int, b: int, c: int) -> Any:
    out = np.empty(x.shape, np.int64)
    for i in prange(len(x)):
        for j in range(x.shape[1]):
            out[i, j] = min(max(x[i, j], 2), 10) * a + y[i, j] * b + c
    return out


def sharpen(xp: Any, rgb: Any) -> Any:
    p = xp.astype(rgb, xp.int16)
    around = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
    return xp.astype(xp.clip(5 * p[1:-1, 1:-1] - around, 0, 255), xp.uint8)


def sharpen_loops(rgb: Array) -> Any:
    h, w, _ = rgb.shape
    out = np.empty((h - 2, 3 * (w - 2)), np.uint8)
    for i in prange(h - 2):
        a, b, c = rgb[i].ravel(), rgb[i + 1].ravel(), rgb[i + 2].ravel()
        for j in range(3 * (w - 2)):
            level = np.int16(5 * b[j + 3] - np.int16(a[j + 3] + c[j + 3] + b[j] + b[j + 6]))
            out[i, j] = min(max(level, np.int16(0)), np.int16(255))
    return out.reshape(h - 2, w - 2, 3)


def rbf(xp: Any, points: Any, centres: Any, weights: Any, gamma: float) -> Any:
    return xp.exp(-gamma * xp.sum((points[:, None] - centres) ** 2, axis=-1)) @ weights


def rbf_by_product(points: Array, centres: Array, weights: Array, gamma: float) -> Any:
    """As scikit-learn does it."""
    lengths = np.einsum("ij,ij->i", points, points)[:, None] + (centres**2).sum(axis=1)
    return np.exp(-gamma * (lengths - 2 * (points @ centres.T))) @ weights


def rbf_loops(points: Array, centres: Array, weights: Array, gamma: float) -> Any:
    out, rate = np.empty(len(points), np.float32), np.float32(-gamma)
    for block in prange((len(points) + BLOCK - 1) // BLOCK):
        p = points[block * BLOCK : (block + 1) * BLOCK].T.copy()
        d, count = p.shape
        total, square = np.zeros(count, np.float32), np.empty(count, np.float32)
        for j in range(len(centres)):
            square[:] = 0
            for k in range(d):
                here = centres[j, k]
                for i in range(count):
                    square[i] += (p[k, i] - here) * (p[k, i] - here)
            for i in range(count):
                total[i] += weights[j] * np.exp(rate * square[i])
        for i in range(count):
            out[block * BLOCK + i] = total[i]
    return out


def chi_square(xp: Any, observed: Any) -> Any:
    rows = xp.sum(observed, axis=1)
    expected = rows[:, None] * xp.sum(observed, axis=0) / xp.sum(rows)
    return xp.sum((observed - expected) ** 2 / expected)


def chi_square_loops(observed: Array) -> Any:
    (m, n), tasks = observed.shape, tasks_for(observed.size)
    rows, parts = np.empty(m), np.zeros((tasks, n))
    for task in prange(tasks):
        for i in range(task * m // tasks, (task + 1) * m // tasks):
            row = 0.0
            for j in range(n):
                row += observed[i, j]
                parts[task, j] += observed[i, j]
            rows[i] = row
    columns, total, statistic = np.zeros(n), 0.0, 0.0
    for task in range(tasks):
        for j in range(n):
            columns[j] += parts[task, j]
            total += parts[task, j]
    for i in prange(m):
        share = rows[i] / total
        for j in range(n):
            expected = share * columns[j]
            statistic += (observed[i, j] - expected) ** 2 / expected
    return statistic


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


def biquad(xp: Any, x: Any, b: Any, a: Any) -> Any:
    def step(_: Any, first: Any, second: Any, x: Any) -> Any:
        y = b[0] * x + first
        return y, b[1] * x - a[1] * y + second, b[2] * x - a[2] * y

    zero = xp.zeros_like(x[:, 0])
    return xp.scan(step, (zero, zero, zero), (x.T,))[0].T


def lfilter(x: Array, b: Array, a: Array) -> Any:
    from scipy import signal

    return signal.lfilter(b, a, x)


def biquad_loops(x: Array, b: Array, a: Array) -> Any:
    (m, n), y = x.shape, np.empty(x.shape)
    b0, b1, b2, a1, a2 = b[0], b[1], b[2], a[1], a[2]
    for group in prange((m + GROUP - 1) // GROUP):
        rows, results = x[group * GROUP :], y[group * GROUP :]
        first, second = np.zeros(GROUP), np.zeros(GROUP)
        for t in range(n):
            for s in range(min(GROUP, len(rows))):
                given = rows[s, t]
                results[s, t] = out = b0 * given + first[s]
                first[s] = b1 * given - a1 * out + second[s]
                second[s] = b2 * given - a2 * out
    return y


def vorticity(xp: Any, u: Any, v: Any, w: Any, h: float) -> Any:
    x = w[1:-1, 2:, 1:-1] - w[1:-1, :-2, 1:-1] - (v[1:-1, 1:-1, 2:] - v[1:-1, 1:-1, :-2])
    y = u[1:-1, 1:-1, 2:] - u[1:-1, 1:-1, :-2] - (w[2:, 1:-1, 1:-1] - w[:-2, 1:-1, 1:-1])
    z = v[2:, 1:-1, 1:-1] - v[:-2, 1:-1, 1:-1] - (u[1:-1, 2:, 1:-1] - u[1:-1, :-2, 1:-1])
    return xp.sqrt(x * x + y * y + z * z) / (2 * h)


def vorticity_loops(u: Array, v: Array, w: Array, h: float) -> Any:
    (depth, m, n), scale = u.shape, np.float32(0.5 / h)
    out = np.empty((depth - 2, m - 2, n - 2), np.float32)
    for i in prange(1, depth - 1):
        for j in range(1, m - 1):
            for k in range(n - 2):
                x = w[i, j + 1, k + 1] - w[i, j - 1, k + 1] - (v[i, j, k + 2] - v[i, j, k])
                y = u[i, j, k + 2] - u[i, j, k] - (w[i + 1, j, k + 1] - w[i - 1, j, k + 1])
                z = v[i + 1, j, k + 1] - v[i - 1, j, k + 1]
                z -= u[i, j + 1, k + 1] - u[i, j - 1, k + 1]
                out[i - 1, j - 1, k] = np.sqrt(x * x + y * y + z * z) * scale
    return out


def leverages(xp: Any, x: Any, inverse: Any) -> Any:
    return xp.sum((x @ inverse) * x, axis=1)


def leverages_loops(x: Array, inverse: Array) -> Any:
    out = np.empty(len(x))
    for block in prange((len(x) + BLOCK - 1) // BLOCK):
        p = x[block * BLOCK : (block + 1) * BLOCK].T.copy()
        d, count = p.shape
        total = np.zeros(count)
        for j in range(d):
            for k in range(d):
                weight = inverse[j, k]
                for i in range(count):
                    total[i] += p[j, i] * weight * p[k, i]
        for i in range(count):
            out[block * BLOCK + i] = total[i]
    return out


def pricing(xp: Any, items: Any, last_day: int) -> Any:
    kept = items["is_shipped"] & (items["day"] <= last_day)
    carrier = items["carrier"][kept]
    charge = items["price"] * (1 - items["discount"]) * (1 + items["tax"])
    units = xp.astype(xp.bincount(carrier, items["quantity"][kept], 8), xp.int64)
    return xp.bincount(carrier, charge[kept], 8), units, xp.bincount(carrier, minlength=8)


def pricing_loops(items: Array, last_day: int) -> Any:
    n, tasks, one = len(items), tasks_for(len(items)), np.float32(1)
    charged = np.empty((tasks, 8))
    units, count = np.empty((tasks, 8), np.int64), np.empty((tasks, 8), np.int64)
    for task in prange(tasks):
        money, amount, lines = np.zeros(8), np.zeros(8, np.int64), np.zeros(8, np.int64)
        for i in range(task * n // tasks, (task + 1) * n // tasks):
            item = items[i]
            # It multiplies, since a branch on it is often mispredicted.
            kept, carrier = item["is_shipped"] & (item["day"] <= last_day), item["carrier"]
            money[carrier] += item["price"] * (one - item["discount"]) * (one + item["tax"]) * kept
            amount[carrier] += item["quantity"] * kept
            lines[carrier] += kept
        charged[task], units[task], count[task] = money, amount, lines
    return charged.sum(axis=0), units.sum(axis=0), count.sum(axis=0)


KERNELS = [
    Kernel(
        bicg,
        bicg_loops,
        lambda m, n: (reals(m, n), reals(n, seed=1), reals(m, seed=2)),
        [(11, 9), (181, 201), (2801, 3101), (751, 851)],
        transposed,
    ),
    Kernel(
        compute,
        compute_loops,
        lambda m, n: (*(integers(m, n, below=16, dtype="i8", seed=s) for s in (0, 1)), 4, 3, 9),
        [(9, 11), (101, 121), (1601, 1801), (451, 501)],
        one_column,
    ),
    Kernel(
        sharpen,
        sharpen_loops,
        lambda h, w: (integers(h, w, 3),),
        [(5, 7), (201, 251), (2901, 3901), (801, 1101)],
        cropped,
    ),
    Kernel(
        rbf,
        rbf_loops,
        lambda m, n: (
            reals(m, 17, dtype="f4"),
            reals(n, 17, dtype="f4", seed=1),
            reals(n, dtype="f4", seed=2),
            0.5,
        ),
        [(7, 3), (4001, 21), (950_001, 7), (70_001, 21)],
        first_columns,
        idioms=[rbf_by_product],
    ),
    Kernel(
        chi_square,
        chi_square_loops,
        lambda m, n: (reals(m, n),),
        [(11, 9), (301, 121), (12_001, 701), (2001, 301)],
        transposed,
        rereads=True,
    ),
    Kernel(
        feature_counts,
        feature_counts_loops,
        lambda m, n, bins: (reals(m, n, dtype="f4"), bins),
        [(21, 5, 5), (2501, 29, 31), (600_001, 29, 63), (45_001, 29, 63)],
        every_other_row,
    ),
    Kernel(
        biquad,
        biquad_loops,
        lambda m, n: (reals(m, n), np.array([0.067, 0.135, 0.067]), np.array([1, -1.143, 0.413])),
        [(5, 21), (33, 551), (257, 16_501), (65, 5001)],
        cropped,
        idioms=[lfilter],
        without=["torch"],
    ),
    Kernel(
        vorticity,
        vorticity_loops,
        lambda *shape: (*several(3, *shape, dtype="f4"), 0.1),
        [(5, 5, 5), (25, 27, 29), (161, 163, 165), (69, 71, 73)],
        cropped,
    ),
    Kernel(
        leverages,
        leverages_loops,
        lambda n: (reals(n, 11), reals(11, 11, seed=1)),
        [(9,), (3001,), (750_001,), (55_001,)],
        first_columns,
        flops=lambda n: 2 * n * 11 * 12,
        idioms=[lambda x, inverse: np.einsum("ij,ij->i", x @ inverse, x)],
    ),
    Kernel(
        pricing,
        pricing_loops,
        lambda n: (records(n, ITEM), 6),
        [(101,), (6001,), (1_400_001,), (110_001,)],
        every_other,
        without=["jax", "torch"],
    ),
]
