"""The peers and the sizes of distances.k."""

from typing import Any

import numpy as np
from ways import Array

from survey.inputs import first_columns, reals
from survey.kernel import Kernel, prange

#: The points that are taken together, one to a lane.
BLOCK = 128


def all_distances(xp: Any, a: Any, b: Any) -> Any:
    return xp.sqrt(xp.sum((a[:, None] - b) ** 2, axis=-1))


def cdist(a: Array, b: Array) -> Any:
    from scipy.spatial import distance

    return distance.cdist(a, b)


def all_distances_loops(a: Array, b: Array) -> Any:
    columns, out = b.T.copy(), np.empty((len(a), len(b)))
    for i in prange(len(a)):
        row = out[i]
        row[:] = 0.0
        for k in range(a.shape[1]):
            here = a[i, k]
            for j in range(len(b)):
                row[j] += (here - columns[k, j]) ** 2
        for j in range(len(b)):
            row[j] = np.sqrt(row[j])
    return out


def nearest_site(xp: Any, points: Any, sites: Any) -> Any:
    return xp.argmin(xp.sum((points[:, None] - sites) ** 2, axis=-1), axis=1)


def nearest_site_loops(points: Array, sites: Array) -> Any:
    out = np.empty(len(points), np.int64)
    for block in prange((len(points) + BLOCK - 1) // BLOCK):
        p = points[block * BLOCK : (block + 1) * BLOCK].T.copy()
        count = p.shape[1]
        least, nearest = np.full(count, np.float32(1e30)), np.zeros(count, np.int32)
        for j in range(len(sites)):
            x, y, z = sites[j, 0], sites[j, 1], sites[j, 2]
            for i in range(count):
                dx, dy, dz = p[0, i] - x, p[1, i] - y, p[2, i] - z
                square = dx * dx + dy * dy + dz * dz
                nearest[i] = np.int32(j) if square < least[i] else nearest[i]
                least[i] = min(square, least[i])
        for i in range(count):
            out[block * BLOCK + i] = nearest[i]
    return out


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


KERNELS = [
    Kernel(
        all_distances,
        all_distances_loops,
        lambda m, n: (reals(m, 7), reals(n, 7, seed=1)),
        [(11, 9), (201, 171), (3001, 2801), (15_001, 41)],
        first_columns,
        idioms=[cdist],
    ),
    Kernel(
        nearest_site,
        nearest_site_loops,
        lambda m, n: (reals(m, 3, dtype="f4"), reals(n, 3, dtype="f4", seed=1)),
        [(21, 13), (10_001, 101), (6001, 4003), (200_001, 31)],
        first_columns,
        idioms=[lambda points, sites: cdist(points, sites).argmin(axis=1)],
    ),
    Kernel(
        cosines,
        cosines_loops,
        lambda m, n: (reals(m, n, dtype="f4"), reals(n, dtype="f4", seed=1)),
        [(5, 21), (751, 101), (55_001, 301), (15_001, 101)],
        first_columns,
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
]
