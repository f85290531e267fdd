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

READING = """time:i8 raw:i4 gain:f4 offset:f4 sensor:u4 value:f8 latitude:f8 longitude:f8
    status:u1 is_valid:?"""


def go_fast(xp: Any, a: Any) -> Any:
    return a + xp.sum(xp.tanh(xp.diagonal(a)))


def go_fast_loops(a: Array) -> Any:
    trace, out = 0.0, np.empty(a.shape)
    for i in range(len(a)):
        trace += np.tanh(a[i, i])
    for i in prange(len(a)):
        for j in range(len(a)):
            out[i, j] = a[i, j] + trace
    return out


def gesummv(xp: Any, a: Any, b: Any, x: Any) -> Any:
    return 1.5 * (a @ x) + 1.2 * (b @ x)


def gesummv_loops(a: Array, b: Array, x: Array) -> Any:
    out = np.empty(len(a))
    for i in prange(len(a)):
        first = second = 0.0
        for j in range(len(x)):
            first += a[i, j] * x[j]
            second += b[i, j] * x[j]
        out[i] = 1.5 * first + 1.2 * second
    return out


def wave(xp: Any, u: Any, before: Any, speed: Any) -> Any:
    c = u[2:-2, 2:-2]
    near = u[1:-3, 2:-2] + u[3:-1, 2:-2] + u[2:-2, 1:-3] + u[2:-2, 3:-1]
    far = u[:-4, 2:-2] + u[4:, 2:-2] + u[2:-2, :-4] + u[2:-2, 4:]
    lap = 1.33333 * near - 0.08333 * far - 5.0 * c
    return 2.0 * c - before[2:-2, 2:-2] + speed[2:-2, 2:-2] ** 2 * lap


def wave_loops(u: Array, before: Array, speed: Array) -> Any:
    m, n = u.shape
    out = np.empty((m - 4, n - 4), np.float32)
    for i in prange(2, m - 2):
        for j in range(n - 4):
            c, v = u[i, j + 2], speed[i, j + 2]
            near = u[i - 1, j + 2] + u[i + 1, j + 2] + u[i, j + 1] + u[i, j + 3]
            far = u[i - 2, j + 2] + u[i + 2, j + 2] + u[i, j] + u[i, j + 4]
            lap = np.float32(1.33333) * near - np.float32(0.08333) * far - np.float32(5) * c
            out[i - 2, j] = c + c - before[i, j + 2] + v * v * lap
    return out


def erode(xp: Any, image: Any) -> Any:
    rows = xp.minimum(xp.minimum(image[:-2], image[1:-1]), image[2:])
    return xp.minimum(xp.minimum(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])


def erode_loops(p: Array) -> Any:
    h, w = p.shape
    out = np.empty((h - 2, w - 2), np.uint8)
    for i in prange(h - 2):
        a, b, c = p[i], p[i + 1], p[i + 2]
        for j in range(w - 2):
            left, middle = min(a[j], b[j], c[j]), min(a[j + 1], b[j + 1], c[j + 1])
            out[i, j] = min(left, middle, a[j + 2], b[j + 2], c[j + 2])
    return out


def composite(xp: Any, top: Any, bottom: Any, opacity: Any) -> Any:
    a = xp.astype(opacity[:, :, None], xp.int32)
    return xp.astype((a * top + (255 - a) * bottom + 127) // 255, xp.uint8)


def composite_loops(top: Array, bottom: Array, opacity: Array) -> Any:
    h, w = opacity.shape
    out = np.empty((h, 3 * w), np.uint8)
    for i in prange(h):
        over, under = top[i].ravel(), bottom[i].ravel()  # The stride of 3 becomes a constant.
        for j in range(w):
            a = opacity[i, j]
            for k in range(3):
                mixed = np.uint16(a * over[3 * j + k] + (255 - a) * under[3 * j + k] + 127)
                out[i, 3 * j + k] = mixed // np.uint16(255)
    return out.reshape(h, w, 3)


def cosines(xp: Any, vectors: Any, query: Any) -> Any:
    return vectors @ query / xp.sqrt(xp.sum(vectors**2, axis=1) * xp.sum(query**2))


def cosines_loops(vectors: Array, query: Array) -> Any:
    out, scale = np.empty(len(vectors), np.float32), np.float32(0)
    for j in range(len(query)):
        scale += query[j] * query[j]
    for i in prange(len(vectors)):
        dot = square = np.float32(0)
        for j in range(len(query)):
            dot += vectors[i, j] * query[j]
            square += vectors[i, j] * vectors[i, j]
        out[i] = dot / np.sqrt(square * scale)
    return out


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


def calibrate(xp: Any, r: Any, bound: float) -> Any:
    value = r["value"] = r["raw"] * r["gain"] + r["offset"]
    valid = r["is_valid"] = (r["status"] != 0) & (abs(value) < bound)
    return r, xp.sum(value * valid), xp.sum(valid)


def calibrate_loops(readings: Array, bound: float) -> Any:
    total, count = 0.0, 0
    for i in prange(len(readings)):
        r = readings[i]
        value = np.float64(r["raw"]) * r["gain"] + r["offset"]
        valid = (r["status"] != 0) & (abs(value) < bound)
        r["value"], r["is_valid"] = value, valid
        total += value * valid
        count += valid
    return total, count


KERNELS = [
    Kernel(
        go_fast, go_fast_loops, lambda n: (reals(n, n),), [(11,), (141,), (2101,), (651,)], cropped
    ),
    Kernel(
        gesummv,
        gesummv_loops,
        lambda m, n: (*several(2, m, n), reals(n)),
        [(11, 9), (121, 151), (1901, 2201), (551, 701)],
        transposed,
    ),
    Kernel(
        wave,
        wave_loops,
        lambda m, n: several(3, m, n, dtype="f4"),
        [(11, 13), (131, 151), (1901, 2201), (551, 701)],
        cropped,
    ),
    Kernel(
        erode,
        erode_loops,
        lambda h, w: (integers(h, w),),
        [(9, 13), (361, 421), (5501, 6101), (1501, 1901)],
        every_other_row,
    ),
    Kernel(
        composite,
        composite_loops,
        lambda h, w: (integers(h, w, 3), integers(h, w, 3, seed=1), integers(h, w, seed=2)),
        [(5, 7), (151, 201), (2201, 3001), (601, 901)],
        cropped,
    ),
    Kernel(
        cosines,
        cosines_loops,
        lambda m, n: (reals(m, n, dtype="f4"), reals(n, dtype="f4", seed=1)),
        [(5, 21), (751, 101), (55_001, 301), (15_001, 101)],
        first_columns,
    ),
    Kernel(
        interpolate,
        interpolate_loops,
        lambda n, m: (reals(n), reals(m, seed=1)),
        [(101, 11), (18_001, 501), (4_200_001, 1001), (350_001, 1001)],
        one_column,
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
        drawdowns,
        drawdowns_loops,
        lambda m, n: (reals(m, n),),
        [(5, 21), (151, 251), (33_001, 251), (3001, 251)],
        every_other,
        without=["torch"],
    ),
    Kernel(
        calibrate,
        calibrate_loops,
        lambda n: (records(n, READING), 4.0),
        [(101,), (5001,), (1_200_001,), (100_001,)],
        every_other,
        updates=1,
        without=["jax", "torch"],
    ),
]
