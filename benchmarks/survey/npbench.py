"""The peers and the sizes of npbench.k."""

from typing import Any

import numpy as np
from ways import Array

from survey.inputs import cropped, integers, one_column, reals, several, transposed
from survey.kernel import Kernel, prange, tasks_for


def atax(xp: Any, a: Any, x: Any) -> Any:
    return (a @ x) @ a


def atax_loops(a: Array, x: Array) -> Any:
    (m, n), tasks = a.shape, tasks_for(a.size)
    y = np.zeros((tasks, n))
    for task in prange(tasks):
        for i in range(task * m // tasks, (task + 1) * m // tasks):
            dot = 0.0
            for j in range(n):
                dot += a[i, j] * x[j]
            for j in range(n):
                y[task, j] += dot * a[i, j]
    return y[0] if tasks == 1 else y.sum(axis=0)


def gemver(xp: Any, a: Any, u: Any, v: Any, y: Any, z: Any) -> Any:
    a += xp.outer(u[0], v[0]) + xp.outer(u[1], v[1])
    return a, 1.5 * (a @ (1.2 * (y @ a) + z))


def gemver_loops(a: Array, u: Array, v: Array, y: Array, z: Array) -> Any:
    n, tasks = len(a), tasks_for(a.size)
    parts, x, w = np.zeros((tasks, n)), z.copy(), np.empty(n)
    for task in prange(tasks):
        for i in range(task * n // tasks, (task + 1) * n // tasks):
            first, second, weight = u[0, i], u[1, i], y[i]
            for j in range(n):
                a[i, j] += first * v[0, j] + second * v[1, j]
                parts[task, j] += weight * a[i, j]
    for task in range(tasks):
        for j in range(n):
            x[j] += 1.2 * parts[task, j]
    for i in prange(n):
        dot = 0.0
        for j in range(n):
            dot += a[i, j] * x[j]
        w[i] = 1.5 * dot
    return w


def covariance(xp: Any, data: Any) -> Any:
    centred = data - xp.mean(data, axis=0)
    return centred.T @ centred / (len(data) - 1)


def covariance_loops(data: Array) -> Any:
    m, n = data.shape
    centre, centred = np.zeros(n), np.empty((m, n))
    for i in range(m):
        for j in range(n):
            centre[j] += data[i, j] / m
    for i in prange(m):
        for j in range(n):
            centred[i, j] = data[i, j] - centre[j]
    return centred.T @ centred / (m - 1)


def floyd_warshall(xp: Any, edges: Any) -> Any:
    def through(k: Any, path: Any) -> Any:
        return xp.minimum(path, path[:, k][:, None] + path[k])

    return xp.fori_loop(0, len(edges), through, edges)


def floyd_warshall_loops(edges: Array) -> Any:
    path, n = edges.copy(), len(edges)
    for k in range(n):
        onward = path[k].copy()
        for i in prange(n):
            row, first = path[i], path[i, k]
            for j in range(n):
                row[j] = min(row[j], np.int32(first + onward[j]))
    return path


def arc_distance(xp: Any, theta1: Any, phi1: Any, theta2: Any, phi2: Any) -> Any:
    t = xp.sin((theta2 - theta1) / 2) ** 2
    t += xp.cos(theta1) * xp.cos(theta2) * xp.sin((phi2 - phi1) / 2) ** 2
    return 2 * xp.arctan2(xp.sqrt(t), xp.sqrt(1 - t))


def arc_distance_loops(theta1: Array, phi1: Array, theta2: Array, phi2: Array) -> Any:
    out = np.empty(len(theta1))
    for i in prange(len(out)):
        t = np.sin((theta2[i] - theta1[i]) / 2) ** 2
        t += np.cos(theta1[i]) * np.cos(theta2[i]) * np.sin((phi2[i] - phi1[i]) / 2) ** 2
        out[i] = 2 * np.arctan2(np.sqrt(t), np.sqrt(1 - t))
    return out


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


KERNELS = [
    Kernel(
        atax,
        atax_loops,
        lambda m, n: (reals(m, n), reals(n)),
        [(11, 9), (211, 173), (3301, 2999), (901, 803)],
        cropped,
    ),
    Kernel(
        gemver,
        gemver_loops,
        lambda n: (reals(n, n), *several(2, 2, n), *several(2, n)),
        [(11,), (191,), (3001,), (851,)],
        transposed,
        updates=1,
        rereads=True,
    ),
    Kernel(
        covariance,
        covariance_loops,
        lambda m, n: (reals(m, n),),
        [(21, 5), (701, 51), (80_001, 101), (9001, 75)],
        transposed,
        rereads=True,
        flops=lambda m, n: m * n * (n + 1),
        idioms=[lambda data: np.cov(data, rowvar=False)],
    ),
    Kernel(
        floyd_warshall,
        floyd_warshall_loops,
        lambda n: (integers(n, n, below=100_000, dtype="i4"),),
        [(11,), (191,), (851,), (601,)],
        cropped,
        without=["torch"],
    ),
    Kernel(
        arc_distance,
        arc_distance_loops,
        lambda n: several(4, n),
        [(101,), (7501,), (1_700_001,), (120_001,)],
        one_column,
    ),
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
]
