"""The peers and the sizes of recurrences.k."""

from typing import Any

import numpy as np
from ways import Array

from survey.inputs import cropped, every_other, every_other_row, reals, several, transposed
from survey.kernel import Kernel, prange

#: The rows that are taken together, since one alone waits for each result.
GROUP = 4


def ema(xp: Any, x: Any, alpha: Any) -> Any:
    (y,) = xp.scan(lambda y, row: (alpha * row + (1 - alpha) * y,), (x[0],), (x,))
    return y


def ema_loops(x: Array, alpha: Any) -> Any:
    (m, n), tasks = x.shape, 1 + x.shape[1] // 1024
    y, kept = np.empty((m, n), np.float32), np.float32(1) - alpha
    for task in prange(tasks):
        first, end = task * n // tasks, (task + 1) * n // tasks
        level = x[0, first:end].copy()
        for t in range(m):
            row, out = x[t, first:end], y[t, first:end]
            for j in range(len(row)):
                out[j] = level[j] = alpha * row[j] + kept * level[j]
    return y


def running_totals(xp: Any, x: Any) -> Any:
    return xp.cumsum(x, axis=1)


def running_totals_loops(x: Array) -> Any:
    out = np.empty(x.shape)
    for i in prange(len(x)):
        total = 0.0
        for j in range(x.shape[1]):
            total += x[i, j]
            out[i, j] = total
    return out


def tridiagonal(xp: Any, lower: Any, diagonal: Any, upper: Any, b: Any) -> Any:
    def eliminate(c: Any, x: Any, lower: Any, diagonal: Any, upper: Any, b: Any) -> Any:
        pivot = diagonal - lower * c
        return upper / pivot, (b - lower * x) / pivot

    zero = xp.zeros_like(b[:, 0])
    rows = xp.scan(eliminate, (zero, zero), (lower.T, diagonal.T, upper.T, b.T))
    (x,) = xp.scan(lambda after, c, x: (x - c * after,), (zero,), rows, reverse=True)
    return x.T


def tridiagonal_loops(lower: Array, diagonal: Array, upper: Array, b: Array) -> Any:
    m, n = b.shape
    x = np.empty((m, n))
    for group in prange((m + GROUP - 1) // GROUP):
        first, c = group * GROUP, np.empty((n, GROUP))
        end = min(first + GROUP, m)
        for s in range(first, end):
            c[0, s - first], x[s, 0] = upper[s, 0] / diagonal[s, 0], b[s, 0] / diagonal[s, 0]
        for i in range(1, n):
            for s in range(first, end):
                scale = 1 / (diagonal[s, i] - lower[s, i] * c[i - 1, s - first])
                c[i, s - first] = upper[s, i] * scale
                x[s, i] = (b[s, i] - lower[s, i] * x[s, i - 1]) * scale
        for i in range(n - 2, -1, -1):
            for s in range(first, end):
                x[s, i] -= c[i, s - first] * x[s, i + 1]
    return x


def dominant_systems(m: int, n: int) -> tuple[Array, ...]:
    lower, diagonal, upper, b = several(4, m, n)
    diagonal += 2
    return lower, diagonal, upper, b


def drawdowns(xp: Any, prices: Any) -> Any:
    return xp.max(xp.maximum.accumulate(prices, axis=1) - prices, axis=1)


def drawdowns_loops(prices: Array) -> Any:
    out = np.empty(len(prices))
    for i in prange(len(prices)):
        peak, fall = prices[i, 0], 0.0
        for t in range(prices.shape[1]):
            peak = max(peak, prices[i, t])
            fall = max(fall, peak - prices[i, t])
        out[i] = fall
    return out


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


KERNELS = [
    Kernel(
        ema,
        ema_loops,
        lambda m, n: (reals(m, n, dtype="f4"), np.float32(0.1)),
        [(21, 5), (301, 125), (4001, 2101), (1501, 501)],
        transposed,
        without=["torch"],
    ),
    Kernel(
        running_totals,
        running_totals_loops,
        lambda m, n: (reals(m, n),),
        [(5, 21), (61, 301), (2001, 2101), (401, 901)],
        every_other_row,
    ),
    Kernel(
        tridiagonal,
        tridiagonal_loops,
        dominant_systems,
        [(5, 21), (125, 61), (16_001, 101), (2001, 75)],
        cropped,
        without=["torch"],
    ),
    Kernel(
        drawdowns,
        drawdowns_loops,
        lambda m, n: (reals(m, n),),
        [(5, 21), (151, 251), (33_001, 251), (3001, 251)],
        every_other,
        without=["torch"],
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
]
