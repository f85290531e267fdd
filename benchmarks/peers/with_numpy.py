"""NumPy on OpenBLAS, with SciPy for sparse matrices."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from scipy import sparse
from survey.kernel import Form, Kernel
from ways import Arguments, Array, Runs, Way

from peers.expressions import conjugate_gradients, diffuse_in_place, tensors_with, written_with
from peers.libraries import InPlace, extended, fori_loop, scan

SHARED = tensors_with(np)
LIBRARY = extended(np, at=InPlace, fori_loop=fori_loop, scan=scan)


def surveyed(kernel: Kernel, arguments: Arguments) -> list[Way]:
    forms: list[Form] = [partial(kernel.arrays, LIBRARY), *kernel.idioms]
    return [kernel.eagerly(form, arguments) for form in forms]


def histogram(values: Array) -> Runs:
    return [lambda: np.bincount((values * 64).astype(np.intp), minlength=64)]


def conv3(x: Array, w: Array) -> Runs:
    return [partial(np.correlate, x, w, "same")]


def conv1d(x: Array, w: Array) -> Runs:
    return [partial(np.correlate, x, w, "valid")]


def gemm(a: Array, b: Array) -> Runs:
    # The method costs less to call.
    return [partial(a.dot, b)]


def column_sums(x: Array) -> Runs:
    return [partial(np.matmul, np.ones(len(x)), x), partial(SHARED.column_sums, x)]


def row_sums(x: Array) -> Runs:
    return [partial(np.matmul, x, np.ones(x.shape[1])), partial(SHARED.row_sums, x)]


def diffuse(u: Array, steps: int) -> Runs:
    return [partial(diffuse_in_place, np, u, steps)]


def kmeans(points: Array, centres: Array) -> Runs:
    def step() -> Any:
        n, k, labels = len(points), len(centres), SHARED.nearest(points, centres)
        members = sparse.csc_array((np.ones(n), labels, np.arange(n + 1)), (k, n))
        counts = np.bincount(labels, minlength=k)[:, None]
        return np.where(counts > 0, members @ points / counts, centres)

    return [step]


def cg(starts: Array, columns: Array, values: Array, *rest: Any) -> Runs:
    return [partial(conjugate_gradients, sparse.csr_array((values, columns, starts)).dot, *rest)]


def asian(*arguments: Any) -> Runs:
    *option, paths, dates, seed = arguments
    generator = np.random.default_rng(seed)
    return [lambda: SHARED.call_price(option, generator.standard_normal((dates, paths)))]


def european(*arguments: Any) -> Runs:
    return asian(*arguments[:-1], 1, arguments[-1])


def mandelbrot(*arguments: Any) -> Runs:
    return [partial(SHARED.escape_by_dropping, *arguments)]


def chain(factors: Array, x: Array) -> Runs:
    return [partial(reduce(np.matmul, factors).dot, x)]


def lazy_chain(factors: Array, x: Array) -> Runs:
    backwards = list(factors[::-1])
    return [lambda: reduce(lambda y, factor: factor.dot(y), backwards, x)]


def blocks(parts: Array, x: Array) -> Runs:
    pieces = x.reshape(len(parts), -1)
    return [partial(np.matmul, parts, pieces[:, :, None]), partial(np.matvec, parts, pieces)]


def blocks_adjoint(parts: Array, y: Array) -> Runs:
    pieces = y.reshape(len(parts), -1)
    return [partial(np.matmul, pieces[:, None, :], parts), partial(np.vecmat, pieces, parts)]


def __getattr__(kernel: str) -> Callable[..., Runs]:
    function = written_with(np).get(kernel) or getattr(SHARED, kernel)
    return lambda *arguments: [partial(function, *arguments)]
