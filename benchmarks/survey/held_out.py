"""The peers and the sizes of held_out.k."""

from typing import Any

import numpy as np
from ways import Arguments, Array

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

PROP = """id:i8 x:f8 y:f8 z:f8 radius:f4 scale:f4 triangles:i4 mesh:u4 material:u2 layers:u1
    is_active:? is_visible:?"""
#: The short rows that are taken together, one to a lane.
BLOCK = 128


def doitgen(xp: Any, a: Any, c: Any) -> Any:
    return xp.at(a)[:].set(a @ c)


def doitgen_by_one_product(a: Array, c: Array) -> Any:
    a[:] = (a.reshape(-1, len(c)) @ c).reshape(a.shape)
    return a


def doitgen_loops(a: Array, c: Array) -> None:
    for r in prange(len(a)):
        product = np.ascontiguousarray(a[r]) @ c
        for q in range(len(product)):
            for p in range(len(c)):
                a[r, q, p] = product[q, p]


def orbitals(r: int, q: int, p: int) -> Arguments:
    """The matrix is a reflection, so that no number of calls overflows."""
    c, normal = reals(p, p), reals(p, seed=1)
    c[:] = np.eye(p) - 2 * np.outer(normal, normal) / np.sum(normal**2)
    return reals(r, q, p), c


def pressure_source(xp: Any, u: Any, v: Any, h: float, dt: float) -> Any:
    ux, uy = (u[1:-1, 2:] - u[1:-1, :-2]) / (2 * h), (u[2:, 1:-1] - u[:-2, 1:-1]) / (2 * h)
    vx, vy = (v[1:-1, 2:] - v[1:-1, :-2]) / (2 * h), (v[2:, 1:-1] - v[:-2, 1:-1]) / (2 * h)
    return (ux + vy) / dt - ux**2 - 2 * uy * vx - vy**2


def pressure_source_loops(u: Array, v: Array, h: float, dt: float) -> Any:
    (m, n), scale, rate = u.shape, 0.5 / h, 1 / dt
    out = np.empty((m - 2, n - 2))
    for i in prange(1, m - 1):
        for j in range(n - 2):
            ux, uy = (u[i, j + 2] - u[i, j]) * scale, (u[i + 1, j + 1] - u[i - 1, j + 1]) * scale
            vx, vy = (v[i, j + 2] - v[i, j]) * scale, (v[i + 1, j + 1] - v[i - 1, j + 1]) * scale
            out[i - 1, j] = (ux + vy) * rate - ux * ux - 2 * uy * vx - vy * vy
    return out


def binarize(xp: Any, image: Any, offset: int) -> Any:
    p = xp.astype(image, xp.int16)
    rows = p[:-4] + p[1:-3] + p[2:-2] + p[3:-1] + p[4:]
    box = rows[:, :-4] + rows[:, 1:-3] + rows[:, 2:-2] + rows[:, 3:-1] + rows[:, 4:]
    return xp.astype(25 * (p[2:-2, 2:-2] + offset) > box, xp.uint8) * 255


def binarize_loops(p: Array, offset: int) -> Any:
    (h, w), tasks = p.shape, tasks_for(p.size)
    out = np.empty((h - 4, w - 4), np.uint8)
    for task in prange(tasks):
        rows = np.empty(w, np.int16)
        for i in range(task * (h - 4) // tasks, (task + 1) * (h - 4) // tasks):
            a, b, c, d, e = p[i], p[i + 1], p[i + 2], p[i + 3], p[i + 4]
            for j in range(w):
                rows[j] = a[j] + b[j] + c[j] + d[j] + e[j]
            for j in range(w - 4):
                box = np.int16(rows[j] + rows[j + 1] + rows[j + 2] + rows[j + 3] + rows[j + 4])
                out[i, j] = 255 if np.int16(25 * (c[j + 2] + offset)) > box else 0
    return out


def coordination(xp: Any, a: Any, b: Any, side: float, reach: float) -> Any:
    apart = a[:, None] - b
    nearest = apart - side * xp.round(apart / side)
    return xp.sum(xp.sum(nearest**2, axis=-1) < reach**2, axis=1)


def coordination_loops(a: Array, b: Array, side: float, reach: float) -> Any:
    out, scale, limit = np.zeros(len(a), np.int64), 1 / side, (reach / side) ** 2
    for block in prange((len(a) + BLOCK - 1) // BLOCK):
        p, near = a[block * BLOCK : (block + 1) * BLOCK].T.copy(), out[block * BLOCK :]
        for j in range(len(b)):
            x, y, z = b[j, 0] * scale, b[j, 1] * scale, b[j, 2] * scale
            for i in range(p.shape[1]):
                dx, dy, dz = p[0, i] * scale - x, p[1, i] * scale - y, p[2, i] * scale - z
                dx, dy, dz = dx - np.rint(dx), dy - np.rint(dy), dz - np.rint(dz)
                near[i] += dx * dx + dy * dy + dz * dz < limit
    return out


def higher_moments(xp: Any, x: Any) -> Any:
    centred = x - xp.mean(x, axis=1)[:, None]
    square = centred**2
    variance = xp.mean(square, axis=1)
    skewness = xp.mean(square * centred, axis=1) / variance**1.5
    return skewness, xp.mean(square**2, axis=1) / variance**2 - 3


def higher_moments_loops(x: Array) -> Any:
    (m, n), skewness, kurtosis = x.shape, np.empty(len(x)), np.empty(len(x))
    for i in prange(m):
        total = second = third = fourth = 0.0
        for j in range(n):
            total += x[i, j]
        centre = total / n
        for j in range(n):
            centred = x[i, j] - centre
            square = centred * centred
            second += square
            third += square * centred
            fourth += square * square
        variance = second / n
        skewness[i] = third / (second * np.sqrt(variance))
        kurtosis[i] = fourth / (second * variance) - 3
    return skewness, kurtosis


def radial_profile(xp: Any, image: Any, y: float, x: float, rings: int) -> Any:
    down, across = (xp.arange(extent, dtype=xp.float64) for extent in image.shape)
    radius = xp.sqrt((down[:, None] - y) ** 2 + (across - x) ** 2)
    ring = xp.clip(xp.astype(radius, xp.int64), 0, rings - 1).ravel()
    return xp.bincount(ring, image.ravel(), minlength=rings) / xp.bincount(ring, minlength=rings)


def radial_profile_loops(image: Array, y: float, x: float, rings: int) -> Any:
    (h, w), tasks = image.shape, tasks_for(image.size)
    totals, counts = np.zeros((tasks, rings)), np.zeros((tasks, rings), np.int64)
    across = (np.arange(w) - x) ** 2
    for task in prange(tasks):
        ring = np.empty(w, np.uint32)
        for i in range(task * h // tasks, (task + 1) * h // tasks):
            for j in range(w):  # The rings of a whole row come first, since that vectorises.
                ring[j] = min(np.int32(np.sqrt((i - y) ** 2 + across[j])), np.int32(rings - 1))
            for j in range(w):
                totals[task, ring[j]] += image[i, j]
                counts[task, ring[j]] += 1
    return totals.sum(axis=0) / counts.sum(axis=0)


def garch(xp: Any, returns: Any, omega: float, alpha: float, beta: float) -> Any:
    def day(t: Any, state: Any) -> Any:
        (variance, total), square = state, returns[t] ** 2
        total = total + xp.log(variance) + square / variance
        return omega + alpha * square + beta * variance, total

    zero = xp.zeros_like(returns[0])
    return -0.5 * xp.fori_loop(0, len(returns), day, (zero + omega / (1 - alpha - beta), zero))[1]


def garch_by_filter(returns: Array, omega: float, alpha: float, beta: float) -> Any:
    from scipy import signal

    square, usual = returns**2, omega / (1 - alpha - beta)
    variance = usual + signal.lfilter([0, alpha], [1, -beta], square - usual, axis=0)
    return -0.5 * np.sum(np.log(variance) + square / variance, axis=0)


def garch_loops(returns: Array, omega: float, alpha: float, beta: float) -> Any:
    (m, n), tasks, out = returns.shape, tasks_for(returns.size), np.empty(returns.shape[1])
    for task in prange(tasks):
        first, end = task * n // tasks, (task + 1) * n // tasks
        variance, total = np.full(end - first, omega / (1 - alpha - beta)), np.zeros(end - first)
        for t in range(m):
            row = returns[t, first:end]
            for j in range(len(row)):
                square = row[j] * row[j]
                total[j] += np.log(variance[j]) + square / variance[j]
                variance[j] = omega + alpha * square + beta * variance[j]
        out[first:end] = -0.5 * total
    return out


def gray_scott(xp: Any, u: Any, v: Any, feed: float, kill: float) -> Any:
    def laplacian(x: Any) -> Any:
        return sum((xp.roll(x, shift, axis) for axis in range(3) for shift in (1, -1)), -6 * x)

    reacted = u * v * v
    next_u = u + 0.16 * laplacian(u) - reacted + feed * (1 - u)
    return next_u, v + 0.08 * laplacian(v) + reacted - (feed + kill) * v


def gray_scott_loops(u: Array, v: Array, feed: float, kill: float) -> Any:
    (depth, m, n), f4 = u.shape, np.float32
    next_u, next_v = np.empty(u.shape, f4), np.empty(u.shape, f4)

    def react(i: int, j: int, k: int, around: tuple[int, ...]) -> None:
        down, up, back, front, left, right = around
        a, b = u[i, j, k], v[i, j, k]
        su = u[down, j, k] + u[up, j, k] + u[i, back, k] + u[i, front, k] - f4(6) * a
        sv = v[down, j, k] + v[up, j, k] + v[i, back, k] + v[i, front, k] - f4(6) * b
        su, sv = su + u[i, j, left] + u[i, j, right], sv + v[i, j, left] + v[i, j, right]
        next_u[i, j, k] = a + f4(0.16) * su - a * b * b + f4(feed) * (f4(1) - a)
        next_v[i, j, k] = b + f4(0.08) * sv + a * b * b - f4(feed + kill) * b

    for i in prange(depth):
        down, up = (i + depth - 1) % depth, (i + 1) % depth
        for j in range(m):
            back, front = j - 1 if j > 0 else m - 1, j + 1 if j < m - 1 else 0
            react(i, j, 0, (down, up, back, front, n - 1, min(1, n - 1)))
            for k in range(n - 2):
                react(i, j, k + 1, (down, up, back, front, k, k + 2))
            react(i, j, n - 1, (down, up, back, front, n - 2, 0))
    return next_u, next_v


def normal_equations(xp: Any, x: Any, weights: Any, y: Any) -> Any:
    weighted = x.T * weights
    return weighted @ x, weighted @ y


def normal_equations_loops(x: Array, weights: Array, y: Array) -> Any:
    (n, d), tasks = x.shape, tasks_for(x.size)
    parts = np.zeros((tasks, d, d + 1))
    for task in prange(tasks):
        end, p = (task + 1) * n // tasks, np.empty((d + 1, BLOCK))
        for first in range(task * n // tasks, end, BLOCK):
            count, rows, w, last = min(BLOCK, end - first), x[first:], weights[first:], y[first:]
            for i in range(count):
                for k in range(d):
                    p[k, i] = rows[i, k]
                p[d, i] = last[i]
            for j in range(d):
                for k in range(j, d + 1):
                    dot = 0.0
                    for i in range(count):
                        dot += w[i] * p[j, i] * p[k, i]
                    parts[task, j, k] += dot
    upper = parts[0] if tasks == 1 else parts.sum(axis=0)
    for j in range(d):
        for k in range(j):
            upper[j, k] = upper[k, j]
    return upper[:, :d].copy(), upper[:, d].copy()


def cull(xp: Any, p: Any, planes: Any, layers: int) -> Any:
    depths = planes[:, :3] @ xp.stack([p["x"], p["y"], p["z"]]) + planes[:, 3:]
    is_inside = xp.all(depths > -p["radius"] * p["scale"], axis=0)
    visible = p["is_visible"] = p["is_active"] & (p["layers"] & layers != 0) & is_inside
    return p, xp.sum(p["triangles"] * visible), xp.sum(visible)


def cull_loops(props: Array, planes: Array, layers: int) -> Any:
    triangles, count = 0, 0
    for i in prange(len(props)):
        p = props[i]
        x, y, z, bound = p["x"], p["y"], p["z"], -p["radius"] * p["scale"]
        visible = p["is_active"] & (p["layers"] & layers != 0)
        for k in range(6):  # It tests every plane, since a branch on one is often mispredicted.
            visible &= planes[k, 0] * x + planes[k, 1] * y + planes[k, 2] * z + planes[k, 3] > bound
        p["is_visible"] = visible
        triangles += p["triangles"] * visible
        count += visible
    return triangles, count


def scene(n: int) -> Arguments:
    """The camera looks along z, from the middle of one face of the cube."""
    props = records(n, PROP)
    props["radius"], props["scale"] = 0.05 * abs(props["radius"]), 1 + 0.5 * props["scale"]
    sides = [[x, y, 0.6, 0.6] for x, y in [(0.8, 0), (-0.8, 0), (0, 0.8), (0, -0.8)]]
    return props, np.array([*sides, [0, 0, 1, 0.9], [0, 0, -1, 0.9]]), 5


KERNELS = [
    Kernel(
        doitgen,
        doitgen_loops,
        orbitals,
        [(3, 5, 7), (29, 31, 45), (2001, 95, 45), (161, 81, 45)],
        cropped,
        updates=1,
        flops=lambda r, q, p: 2 * r * q * p * p,
        idioms=[doitgen_by_one_product],
    ),
    Kernel(
        pressure_source,
        pressure_source_loops,
        lambda m, n: (*several(2, m, n), 0.05, 0.001),
        [(9, 11), (101, 121), (1601, 1801), (451, 551)],
        cropped,
    ),
    Kernel(
        binarize,
        binarize_loops,
        lambda h, w: (integers(h, w), 3),
        [(9, 13), (361, 421), (5501, 6101), (1501, 1901)],
        one_column,
    ),
    Kernel(
        coordination,
        coordination_loops,
        lambda m, n: (reals(m, 3), reals(n, 3, seed=1), 1.0, 0.3),
        [(21, 13), (9001, 51), (4001, 3001), (150_001, 21)],
        first_columns,
    ),
    Kernel(
        higher_moments,
        higher_moments_loops,
        lambda m, n: (reals(m, n),),
        [(5, 21), (151, 251), (12_001, 701), (1501, 401)],
        every_other_row,
    ),
    Kernel(
        radial_profile,
        radial_profile_loops,
        lambda h, w: (reals(h, w), h / 2 - 0.3, w / 2 + 0.2, h // 2 | 1),
        [(9, 11), (181, 201), (2801, 3101), (751, 851)],
        cropped,
    ),
    Kernel(
        garch,
        garch_loops,
        lambda m, n: (reals(m, n), 0.02, 0.08, 0.9),
        [(21, 5), (251, 151), (2521, 3301), (1261, 501)],
        transposed,
        idioms=[garch_by_filter],
        without=["torch"],
    ),
    Kernel(
        gray_scott,
        gray_scott_loops,
        lambda *shape: (*several(2, *shape, dtype="f4"), 0.035, 0.065),
        [(3, 5, 7), (25, 27, 29), (161, 163, 165), (75, 77, 79)],
        cropped,
    ),
    Kernel(
        normal_equations,
        normal_equations_loops,
        lambda n: (reals(n, 9), reals(n, seed=1), reals(n, seed=2)),
        [(11,), (3501,), (750_001,), (65_001,)],
        transposed,
        flops=lambda n: n * 9 * 13,
    ),
    Kernel(
        cull,
        cull_loops,
        scene,
        [(101,), (5001,), (1_200_001,), (100_001,)],
        every_other,
        updates=1,
        without=["jax", "torch"],
    ),
]
