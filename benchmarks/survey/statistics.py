"""The peers and the sizes of statistics.k."""

from typing import Any

import numpy as np
from ways import Array

from survey.inputs import first_columns, reals, transposed
from survey.kernel import Kernel, prange, tasks_for


def column_scores(xp: Any, x: Any) -> Any:
    centred = x - xp.mean(x, axis=0)
    return centred / xp.sqrt(xp.mean(centred**2, axis=0))


def column_scores_loops(x: Array) -> Any:
    (m, n), tasks = x.shape, tasks_for(x.size)
    parts, out = np.empty((tasks, n)), np.empty((m, n))
    centre, scale = np.zeros(n), np.zeros(n)
    for task in prange(tasks):
        total = np.zeros(n)
        for i in range(task * m // tasks, (task + 1) * m // tasks):
            for j in range(n):
                total[j] += x[i, j]
        parts[task] = total
    for j in range(n):
        centre[j] = parts[:, j].sum() / m
    for task in prange(tasks):
        squares = np.zeros(n)
        for i in range(task * m // tasks, (task + 1) * m // tasks):
            for j in range(n):
                squares[j] += (x[i, j] - centre[j]) ** 2
        parts[task] = squares
    for j in range(n):
        scale[j] = np.sqrt(m / parts[:, j].sum())
    for i in prange(m):
        for j in range(n):
            out[i, j] = (x[i, j] - centre[j]) * scale[j]
    return out


def row_summary(xp: Any, x: Any) -> Any:
    centre = xp.mean(x, axis=1)
    variance = xp.mean((x - centre[:, None]) ** 2, axis=1)
    return xp.amin(x, axis=1), xp.amax(x, axis=1), centre, variance


def row_summary_loops(x: Array) -> Any:
    m, n = x.shape
    lows, highs = np.empty(m, np.float32), np.empty(m, np.float32)
    centres, variances = np.empty(m, np.float32), np.empty(m, np.float32)
    for i in prange(m):
        low = high = x[i, 0]
        total = squares = np.float32(0)
        for j in range(n):
            low, high = min(low, x[i, j]), max(high, x[i, j])
            total += x[i, j]
        centre = total / np.float32(n)
        for j in range(n):
            squares += (x[i, j] - centre) * (x[i, j] - centre)
        lows[i], highs[i], centres[i], variances[i] = low, high, centre, squares / n
    return lows, highs, centres, variances


def correlations(xp: Any, x: Any, y: Any) -> Any:
    dx, dy = x - xp.mean(x, axis=0), y - xp.mean(y)
    return dy @ dx / xp.sqrt(xp.sum(dx**2, axis=0) * xp.sum(dy**2))


def correlations_loops(x: Array, y: Array) -> Any:
    (m, n), tasks, level = x.shape, tasks_for(x.size), y.mean()
    parts, centre, out, spread = np.empty((3, tasks, n)), np.empty(n), np.empty(n), 0.0
    for task in prange(tasks):
        total = np.zeros(n)
        for i in range(task * m // tasks, (task + 1) * m // tasks):
            for j in range(n):
                total[j] += x[i, j]
        parts[0, task] = total
    for j in range(n):
        centre[j] = parts[0, :, j].sum() / m
    for task in prange(tasks):
        products, squares = np.zeros(n), np.zeros(n)
        for i in range(task * m // tasks, (task + 1) * m // tasks):
            dy = y[i] - level
            spread += dy * dy
            for j in range(n):
                dx = x[i, j] - centre[j]
                products[j] += dx * dy
                squares[j] += dx * dx
        parts[1, task], parts[2, task] = products, squares
    for j in range(n):
        out[j] = parts[1, :, j].sum() / np.sqrt(parts[2, :, j].sum() * spread)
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


KERNELS = [
    Kernel(
        column_scores,
        column_scores_loops,
        lambda m, n: (reals(m, n),),
        [(21, 5), (501, 39), (210_001, 39), (10_001, 39)],
        first_columns,
        rereads=True,
    ),
    Kernel(
        row_summary,
        row_summary_loops,
        lambda m, n: (reals(m, n, dtype="f4"),),
        [(5, 21), (251, 301), (17_001, 1001), (3001, 501)],
        transposed,
    ),
    Kernel(
        correlations,
        correlations_loops,
        lambda m, n: (reals(m, n), reals(m, seed=1)),
        [(21, 5), (1501, 25), (330_001, 25), (30_001, 25)],
        transposed,
        rereads=True,
    ),
    Kernel(
        chi_square,
        chi_square_loops,
        lambda m, n: (reals(m, n),),
        [(11, 9), (301, 121), (12_001, 701), (2001, 301)],
        transposed,
        rereads=True,
    ),
]
