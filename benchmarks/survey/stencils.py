"""The peers and the sizes of stencils.k."""

from typing import Any

import numpy as np
from ways import Array

from survey.inputs import cropped, every_other, first_columns, reals, several
from survey.kernel import Kernel, prange


def jacobi_1d(xp: Any, a: Any, b: Any) -> Any:
    b = xp.at(b)[1:-1].set(0.33333 * (a[:-2] + a[1:-1] + a[2:]))
    a = xp.at(a)[1:-1].set(0.33333 * (b[:-2] + b[1:-1] + b[2:]))
    return a, b


def jacobi_1d_loops(a: Array, b: Array, steps: int) -> None:
    def average(left: Array, middle: Array, right: Array, out: Array) -> None:
        for i in prange(len(out)):
            out[i] = 0.33333 * (left[i] + middle[i] + right[i])

    for _ in range(steps):
        average(a[:-2], a[1:-1], a[2:], b[1:-1])
        average(b[:-2], b[1:-1], b[2:], a[1:-1])


def fdtd_2d(xp: Any, ex: Any, ey: Any, hz: Any) -> Any:
    ey = xp.at(ey)[1:].add(-0.5 * (hz[1:] - hz[:-1]))
    ex = xp.at(ex)[:, 1:].add(-0.5 * (hz[:, 1:] - hz[:, :-1]))
    curl = ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1]
    return ex, ey, xp.at(hz)[:-1, :-1].add(-0.7 * curl)


def fdtd_2d_loops(ex: Array, ey: Array, hz: Array, steps: int) -> None:
    m, n = hz.shape
    for _ in range(steps):
        for i in prange(m):
            if i > 0:
                for j in range(n):
                    ey[i, j] -= 0.5 * (hz[i, j] - hz[i - 1, j])
            for j in range(n - 1):
                ex[i, j + 1] -= 0.5 * (hz[i, j + 1] - hz[i, j])
        for i in prange(m - 1):
            for j in range(n - 1):
                hz[i, j] -= 0.7 * (ex[i, j + 1] - ex[i, j] + ey[i + 1, j] - ey[i, j])


def heated(u: Any) -> Any:
    c = u[1:-1, 1:-1, 1:-1]
    return (
        0.125 * (u[2:, 1:-1, 1:-1] - 2.0 * c + u[:-2, 1:-1, 1:-1])
        + 0.125 * (u[1:-1, 2:, 1:-1] - 2.0 * c + u[1:-1, :-2, 1:-1])
        + 0.125 * (u[1:-1, 1:-1, 2:] - 2.0 * c + u[1:-1, 1:-1, :-2])
        + c
    )


def heat_3d(xp: Any, a: Any, b: Any) -> Any:
    b = xp.at(b)[1:-1, 1:-1, 1:-1].set(heated(a))
    return xp.at(a)[1:-1, 1:-1, 1:-1].set(heated(b)), b


def heat_3d_loops(a: Array, b: Array, steps: int) -> None:
    for _ in range(2 * steps):
        for i in prange(1, len(a) - 1):
            for j in range(1, a.shape[1] - 1):
                for k in range(a.shape[2] - 2):
                    c = a[i, j, k + 1]
                    b[i, j, k + 1] = (
                        0.125 * (a[i + 1, j, k + 1] - 2.0 * c + a[i - 1, j, k + 1])
                        + 0.125 * (a[i, j + 1, k + 1] - 2.0 * c + a[i, j - 1, k + 1])
                        + 0.125 * (a[i, j, k + 2] - 2.0 * c + a[i, j, k])
                        + c
                    )
        a, b = b, a


def hdiff(xp: Any, u: Any, coeff: Any) -> Any:
    lap = 4.0 * u[1:-1, 1:-1] - (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    dx = lap[1:, 1:-1] - lap[:-1, 1:-1]
    fx = xp.where(dx * (u[2:-1, 2:-2] - u[1:-2, 2:-2]) > 0, 0.0, dx)
    dy = lap[1:-1, 1:] - lap[1:-1, :-1]
    fy = xp.where(dy * (u[2:-2, 2:-1] - u[2:-2, 1:-2]) > 0, 0.0, dy)
    return u[2:-2, 2:-2] - coeff * (fx[1:] - fx[:-1] + fy[:, 1:] - fy[:, :-1])


def hdiff_loops(u: Array, coeff: Array) -> Any:
    def laplacian(i: int, j: int, k: int) -> Any:
        around = u[i + 1, j, k] + u[i - 1, j, k] + u[i, j + 1, k] + u[i, j - 1, k]
        return 4.0 * u[i, j, k] - around

    def limited(flux: float, slope: float) -> float:
        return 0.0 if flux * slope > 0 else flux

    out = np.empty(coeff.shape)
    for i in prange(2, len(u) - 2):
        for j in range(2, u.shape[1] - 2):
            for k in range(u.shape[2]):
                c, lap = u[i, j, k], laplacian(i, j, k)
                total = limited(laplacian(i + 1, j, k) - lap, u[i + 1, j, k] - c)
                total -= limited(lap - laplacian(i - 1, j, k), c - u[i - 1, j, k])
                total += limited(laplacian(i, j + 1, k) - lap, u[i, j + 1, k] - c)
                total -= limited(lap - laplacian(i, j - 1, k), c - u[i, j - 1, k])
                out[i - 2, j - 2, k] = c - coeff[i - 2, j - 2, k] * total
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


KERNELS = [
    Kernel(
        jacobi_1d,
        jacobi_1d_loops,
        lambda n: several(2, n),
        [(101,), (18_001,), (4_200_001,), (350_001,)],
        every_other,
        updates=2,
        steps=5,
    ),
    Kernel(
        fdtd_2d,
        fdtd_2d_loops,
        lambda m, n: several(3, m, n),
        [(9, 11), (101, 121), (1601, 1801), (451, 551)],
        cropped,
        updates=3,
        steps=5,
    ),
    Kernel(
        heat_3d,
        heat_3d_loops,
        lambda *shape: several(2, *shape),
        [(5, 5, 5), (25, 27, 29), (161, 163, 165), (69, 71, 73)],
        cropped,
        updates=2,
        steps=3,
    ),
    Kernel(
        hdiff,
        hdiff_loops,
        lambda m, n, depth: (reals(m, n, depth), reals(m - 4, n - 4, depth, seed=1)),
        [(7, 7, 3), (25, 27, 21), (215, 217, 61), (75, 77, 45)],
        first_columns,
    ),
    Kernel(
        wave,
        wave_loops,
        lambda m, n: several(3, m, n, dtype="f4"),
        [(11, 13), (131, 151), (1901, 2201), (551, 701)],
        cropped,
    ),
    Kernel(
        vorticity,
        vorticity_loops,
        lambda *shape: (*several(3, *shape, dtype="f4"), 0.1),
        [(5, 5, 5), (25, 27, 29), (161, 163, 165), (69, 71, 73)],
        cropped,
    ),
]
