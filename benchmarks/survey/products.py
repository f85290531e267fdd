"""The peers and the sizes of products.k."""

from typing import Any

import numpy as np
from ways import Array

from survey.inputs import first_columns, reals, transposed
from survey.kernel import Kernel, prange, tasks_for

#: The short rows that are taken together, one to a lane.
BLOCK = 128


def cross_products(xp: Any, a: Any, b: Any) -> Any:
    return a.T @ b


def cross_products_loops(a: Array, b: Array) -> Any:
    (n, p), q, tasks = a.shape, b.shape[1], tasks_for(a.size)
    parts = np.empty((tasks, p, q))
    for task in prange(tasks):
        total = np.zeros((p, q))
        for i in range(task * n // tasks, (task + 1) * n // tasks):
            for j in range(p):
                here = a[i, j]
                for k in range(q):
                    total[j, k] += here * b[i, k]
        parts[task] = total
    return parts[0] if tasks == 1 else parts.sum(axis=0)


def project(xp: Any, points: Any, basis: Any) -> Any:
    return points @ basis


def project_loops(points: Array, basis: Array) -> Any:
    (n, d), columns = points.shape, basis.T.copy()
    out = np.empty((n, len(columns)), np.float32)
    for i in prange(n):
        for j in range(len(columns)):
            total = np.float32(0)
            for k in range(d):
                total += points[i, k] * columns[j, k]
            out[i, j] = total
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


KERNELS = [
    Kernel(
        cross_products,
        cross_products_loops,
        lambda n: (reals(n, 7), reals(n, 5, seed=1)),
        [(9,), (3001,), (700_001,), (60_001,)],
        first_columns,
        flops=lambda n: 2 * n * 7 * 5,
    ),
    Kernel(
        project,
        project_loops,
        lambda n: (reals(n, 13, dtype="f4"), reals(13, 3, dtype="f4", seed=1)),
        [(7,), (4701,), (1_100_001,), (90_001,)],
        transposed,
        flops=lambda n: 2 * n * 13 * 3,
        flops_type="f4",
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
]
