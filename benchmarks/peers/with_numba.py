"""Numba with fastmath, both serial and parallel."""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any

import native
import numba
import numpy as np
from survey.kernel import Kernel, tasks_for
from ways import Arguments, Array, Runs, Way, is_view
from workloads import BODY_FIELDS

from peers import numba_tensors as tensors
from peers.expressions import written_with

EXPRESSIONS = written_with(np)
numba.extending.register_jitable(tasks_for)


@cache
def kept_copy(file: str) -> str:
    """Numba's cache goes by a file's path and time, and these change only with its text."""
    text = Path(file).read_bytes()
    copy = native.cache_folder() / "numba" / f"{hashlib.sha256(text).hexdigest()[:16]}.py"
    if not copy.exists():
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(text)
    return str(copy)


@cache
def compiled(function: Callable[..., Any], parallel: bool) -> Any:
    code = function.__code__.replace(co_filename=kept_copy(function.__code__.co_filename))
    names = function.__globals__ | {"prange": numba.prange}
    twin = FunctionType(code, names, closure=function.__closure__)
    # The cache would not tell the serial form from the parallel one.
    twin.__qualname__ += "_parallel" if parallel else "_serial"
    return numba.njit(twin, parallel=parallel, fastmath=True, error_model="numpy", cache=True)


def surveyed(kernel: Kernel, arguments: Arguments) -> list[Way]:
    """Strided loops do not vectorise, so it also tries a dense copy of a view."""

    def way(parallel: bool, given: Arguments) -> Way:
        return kernel.way(partial(compiled(kernel.loops, parallel), *given), given)

    ways = [way(parallel, arguments) for parallel in (True, False)]
    if is_view(arguments[0]):
        ways.append(kernel.through_copy(partial(way, True), arguments))
    return ways


def both_ways(function: Callable[..., Any], *arguments: Any, threads: bool = True) -> Runs:
    """Waking the threads for a few records, a million times over, would take seconds."""
    ways = (True, False) if threads else (False,)
    return [partial(compiled(function, parallel), *arguments) for parallel in ways]


def nothing() -> None:
    pass


def normalize_into(x: Array, out: Array) -> Array:
    total = 0.0
    for i in numba.prange(x.size):
        total += x[i] * x[i]
    scale = np.sqrt(total)
    for i in numba.prange(x.size):
        out[i] = x[i] / scale
    return out


def count_bins(values: Array) -> Array:
    parts = 8
    counts = np.zeros((parts, 64), np.int64)
    for part in numba.prange(parts):
        for i in range(part * values.size // parts, (part + 1) * values.size // parts):
            counts[part, min(max(int(values[i] * 64.0), 0), 63)] += 1
    total: Array = counts.sum(axis=0)
    return total


def grow_masses(points: Array, steps: int) -> float:
    total = 0.0
    for _ in range(steps):
        for i in numba.prange(points.shape[0]):
            points[i, 1] += points[i, 1] * 1.0e-12
        for i in numba.prange(points.shape[0]):
            total += points[i, 1]
    return total


def advance_each_pair_once(b: Array, dt: float, steps: int) -> Array:
    for _ in range(steps):
        for i in range(b.shape[0]):
            for j in range(i + 1, b.shape[0]):
                dx, dy, dz = b[i, 0] - b[j, 0], b[i, 1] - b[j, 1], b[i, 2] - b[j, 2]
                r2 = dx * dx + dy * dy + dz * dz
                pull = dt / (r2 * np.sqrt(r2))
                for axis, d in enumerate((dx, dy, dz)):
                    b[i, 3 + axis] -= d * b[j, 6] * pull
                    b[j, 3 + axis] += d * b[i, 6] * pull
        for i in range(b.shape[0]):
            for axis in range(3):
                b[i, axis] += dt * b[i, 3 + axis]
    return b[:, 3]


def advance_all_pairs(columns: tuple[Array, ...], dt: float, steps: int) -> Array:
    x, y, z, vx, vy, vz, mass = columns
    zero = dt - dt
    for _ in range(steps):
        for i in numba.prange(x.size):
            ax = ay = az = zero
            for j in range(x.size):
                dx, dy, dz = x[i] - x[j], y[i] - y[j], z[i] - z[j]
                r2 = dx * dx + dy * dy + dz * dz
                pull = mass[j] / (r2 * np.sqrt(r2)) if r2 > zero else zero
                ax, ay, az = ax + dx * pull, ay + dy * pull, az + dz * pull
            vx[i], vy[i], vz[i] = vx[i] - dt * ax, vy[i] - dt * ay, vz[i] - dt * az
        for i in range(x.size):
            x[i], y[i], z[i] = x[i] + dt * vx[i], y[i] + dt * vy[i], z[i] + dt * vz[i]
    return vx


def forces_all_pairs(pos: Array, force: Array, energy: Array, box: float) -> Array:
    x, y, z = pos[0], pos[1], pos[2]
    shift = 4.0 * (2.5**-12 - 2.5**-6)
    for i in numba.prange(x.size):
        fx = fy = fz = e = 0.0
        for j in range(x.size):
            dx, dy, dz = x[i] - x[j], y[i] - y[j], z[i] - z[j]
            dx -= box * np.rint(dx / box)
            dy -= box * np.rint(dy / box)
            dz -= box * np.rint(dz / box)
            r2 = dx * dx + dy * dy + dz * dz
            near = (r2 > 0.0) & (r2 < 6.25)
            inv2 = 1.0 / r2 if near else 0.0
            inv6 = inv2 * inv2 * inv2
            push = inv2 * inv6 * (48.0 * inv6 - 24.0)
            fx, fy, fz = fx + dx * push, fy + dy * push, fz + dz * push
            e += 4.0 * inv6 * (inv6 - 1.0) - (shift if near else 0.0)
        force[i, 0], force[i, 1], force[i, 2], energy[i] = fx, fy, fz, 0.5 * e
    return force


def empty() -> Runs:
    return [compiled(nothing, False)]


def normalize(x: Array) -> Runs:
    """Its own allocations have no huge pages, so it also gets a result from NumPy."""
    runs = both_ways(EXPRESSIONS["normalize"], x)
    if x.ndim == 1:
        loops = [compiled(normalize_into, parallel) for parallel in (False, True)]
        runs += [partial(lambda loop: loop(x, np.empty(x.size)), loop) for loop in loops]
    return runs


def histogram(values: Array) -> Runs:
    return both_ways(count_bins, values)


def grow(points: Array, steps: int) -> Runs:
    return both_ways(
        grow_masses, points.view("f8").reshape(-1, 2), steps, threads=points.size > 1000
    )


def advance(bodies: Array, dt: float, steps: int) -> Runs:
    real = bodies.dtype[0].type
    columns = tuple(bodies[field].copy() for field in BODY_FIELDS)
    all_pairs = both_ways(advance_all_pairs, columns, real(dt), steps, threads=bodies.size >= 100)
    rows = bodies.view(real).reshape(-1, len(BODY_FIELDS))
    return [partial(compiled(advance_each_pair_once, False), rows, real(dt), steps), *all_pairs]


def forces(atoms: Array, box: float) -> Runs:
    return both_ways(
        forces_all_pairs, atoms["pos"].T.copy(), atoms["force"].copy(), atoms["energy"].copy(), box
    )


def into(function: Callable[..., Any], like: Array, *arguments: Any, threads: bool = True) -> Runs:
    """Gives `function` one more argument on each call: a new array for its result."""
    runs: list[Any] = both_ways(function, *arguments, threads=threads)
    return [partial(lambda run: run(np.empty_like(like)), run) for run in runs]


def softmax(x: Array) -> Runs:
    return into(tensors.softmax, x, x)


def conv3(x: Array, w: Array) -> Runs:
    return into(tensors.conv3, x, x, w)


def conv1d(x: Array, w: Array) -> Runs:
    return into(tensors.conv1d, x[len(w) - 1 :], x, tuple(w))


def layer_norm(x: Array, gain: Array, bias: Array) -> Runs:
    return into(tensors.layer_norm, x, x, gain, bias)


def diffuse(u: Array, steps: int) -> Runs:
    return into(tensors.diffuse, u, u, steps)


def conv2d(x: Array, filters: Array) -> Runs:
    sides = [(x.shape[axis] - filters.shape[axis]) // 2 + 1 for axis in (2, 3)]
    maps = np.empty((len(x), len(filters), *sides), x.dtype)
    return into(tensors.conv2d, maps, x, filters, threads=False)


def cnn(x: Array, filters: Array, *rest: Array) -> Runs:
    (convolve,) = conv2d(x, filters)
    return [lambda: compiled(tensors.classify, False)(convolve(), *rest)]


def attention(q: Array, k: Array, v: Array) -> Runs:
    def run(parallel: bool) -> Any:
        scores = q / q.shape[-1] ** 0.5 @ k.mT
        rows = scores.reshape(-1, scores.shape[-1])
        compiled(tensors.softmax, parallel)(rows, rows)
        return scores @ v

    return [partial(run, False), partial(run, True)]


def cg(starts: Array, columns: Array, *rest: Any) -> Runs:
    return both_ways(tensors.cg, starts.view("u4"), columns.view("u4"), *rest)


def asian(*arguments: Any) -> Runs:
    *option, paths, dates, seed = arguments
    generators = numba.typed.List(np.random.default_rng(seed).spawn(numba.get_num_threads()))
    return both_ways(tensors.asian, tuple(option), paths, dates, generators)


def european(*arguments: Any) -> Runs:
    return asian(*arguments[:-1], 1, arguments[-1])


def mandelbrot(xs: Array, ys: Array, limit: int) -> Runs:
    return into(tensors.mandelbrot, np.empty((len(ys), len(xs)), "i4"), xs, ys, limit)


advance_f32 = advance
# BLAS has threads of its own.
gemm = matmul = partial(both_ways, tensors.blas_product, threads=False)
layer = partial(both_ways, tensors.layer, threads=False)
column_sums = partial(both_ways, tensors.column_sums)
row_sums = partial(both_ways, tensors.row_sums)
matvec = partial(both_ways, tensors.matvec)
kmeans = partial(both_ways, tensors.kmeans)


def __getattr__(kernel: str) -> Callable[..., Runs]:
    return partial(both_ways, EXPRESSIONS[kernel]) if kernel in EXPRESSIONS else lambda *_: []
