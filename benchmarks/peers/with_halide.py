"""Halide with schedules written by hand, compiled for the sizes at hand.

Each pipeline writes to a buffer that it reuses. Halide lists axes from the innermost outwards.
"""

import ctypes
import math
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

import halide as hl
import native
import numpy as np
from ways import Array, Runs

TARGET = hl.get_host_target()
LANES = TARGET.natural_vector_size(hl.Float(32))
#: A tile of a matrix product, in rows and vectors, that fills the registers.
ROWS, VECTORS = (6, 4) if LANES == 16 else (6, 2)

x, y, z, n, xi, yi, xo, yo = (hl.Var() for _ in range(8))


def fix_layout(image: Any, shape: tuple[int, ...]) -> None:
    for axis, extent in enumerate(reversed(shape)):
        image.dim(axis).set_bounds(0, extent).set_stride(math.prod(shape[len(shape) - axis :]))


class Image(hl.ImageParam):  # type: ignore[misc, unused-ignore]
    """A parameter for arrays like this one."""

    def __init__(self, array: Array) -> None:
        super().__init__(hl.Float(8 * array.itemsize), array.ndim)
        self.extents = array.shape[::-1]
        fix_layout(self, array.shape)


def built(define: Callable[..., Any], shape: tuple[int, ...], *arguments: Any) -> Any:
    """Compiles `define`, which takes an image for each array, and any other argument as it is."""
    given = [Image(a) if isinstance(a, np.ndarray) else a for a in arguments]
    result = define(*given)
    fix_layout(result.output_buffer(), shape)
    key = [(a.shape, a.dtype) if isinstance(a, np.ndarray) else a for a in arguments]
    name = native.cache_folder() / f"halide-{define.__name__}.o"
    code = native.keyed(name, [Path(__file__), str(TARGET), metadata.version("halide"), str(key)])
    if not code.exists():
        images = [image for image in given if isinstance(image, Image)]
        result.compile_to_object(str(name), images, "pipeline", TARGET)
        name.replace(code)
    library = native.built(name.with_suffix(".so"), ["gcc", "-shared", code, "-lm"])
    return ctypes.CDLL(str(library)).pipeline, result.type()


def pointers(*buffers: Any) -> list[Any]:
    """Each keeps its buffer alive, as `owner`."""
    raw = [ctypes.c_void_p(buffer._get_raw_halide_buffer_t()) for buffer in buffers]
    for pointer, buffer in zip(raw, buffers, strict=True):
        vars(pointer)["owner"] = buffer
    return raw


def runs(define: Callable[..., Any], shape: tuple[int, ...], *arguments: Any) -> Runs:
    pipeline, element = built(define, shape, *arguments)
    # A copy has Halide's own alignment.
    inputs = [hl.Buffer(a).copy() for a in arguments if isinstance(a, np.ndarray)]
    out = hl.Buffer(element, shape[::-1])
    given = pointers(*inputs, out)
    return [lambda: pipeline(*given) or out]


def correlation(signal: Any, w: Any, padding: int) -> Any:
    out = hl.Func()
    source = hl.BoundaryConditions.constant_exterior(signal, hl.f32(0)) if padding else signal
    first, *others = (source[x + tap - padding] * w[tap] for tap in range(w.extents[0]))
    out[x] = sum(others, first)
    return out.split(x, xo, x, 1 << 16).parallel(xo).vectorize(x, 2 * LANES)


def row_softmax(image: Any) -> Any:
    width = image.extents[0]
    top, e, total, out = (hl.Func() for _ in range(4))
    r = hl.RDom([(0, width)])
    top[y] = hl.f32(-math.inf)
    top[y] = hl.max(top[y], image[r.x, y])
    e[x, y] = hl.exp(image[x, y] - top[y])
    total[y] = hl.f32(0)
    total[y] += e[r.x, y]
    out[x, y] = e[x, y] * (1 / total[y])
    if width % (4 * LANES) == 0:
        out.split(y, yo, y, 32).parallel(yo).vectorize(x, LANES)
        e.compute_at(out, y).store_in(hl.MemoryType.Stack).vectorize(x, LANES)
        for fold in (top, total):
            fold_by_lanes(fold, r, out)
    else:  # Short rows: one to a lane.
        out.split(y, yo, y, 64 * LANES).split(y, y, yi, LANES).parallel(yo)
        out.reorder(yi, x, y).vectorize(yi).unroll(x)
        e.compute_at(out, y).reorder_storage(y, x).vectorize(y).unroll(x)
        for fold in (top, total):
            fold.compute_at(out, y).vectorize(y).update().vectorize(y).unroll(r.x)
    return out


def fold_by_lanes(fold: Any, r: Any, consumer: Any) -> None:
    outer, lane = hl.RVar("outer"), hl.RVar("lane")
    fold.compute_at(consumer, y)
    partial = fold.update().split(r.x, outer, lane, 4 * LANES).rfactor(lane, xi)
    partial.compute_at(consumer, y).vectorize(xi).update().vectorize(xi)
    fold.update().atomic().vectorize(lane)


def normalized_rows(image: Any, gain: Any, bias: Any) -> Any:
    width = image.extents[0]
    total, squares, out = (hl.Func() for _ in range(3))
    r = hl.RDom([(0, width)])
    total[y] = squares[y] = hl.f32(0)
    total[y] += image[r.x, y]
    centred = image[r.x, y] - total[y] / width
    squares[y] += centred * centred
    scale = 1 / hl.sqrt(squares[y] / width + hl.f32(1e-5))
    out[x, y] = (image[x, y] - total[y] / width) * scale * gain[x] + bias[x]
    for fold in (total, squares):
        fold_by_lanes(fold, r, out)
    return out.split(y, yo, y, 32).parallel(yo).vectorize(x, LANES)


def product(a: Any, b: Any, bias: Any = None) -> Any:
    (depth, height), (width, _) = a.extents, b.extents
    lanes = TARGET.natural_vector_size(a.type())
    columns, rows = min(width, VECTORS * lanes), ROWS if height > 64 else 4
    total, out, r = hl.Func(), hl.Func(), hl.RDom([(0, depth)])
    total[x, y] = hl.cast(a.type(), 0)
    total[x, y] += a[r.x, y] * b[x, r.x]
    out[x, y] = total[x, y] if bias is None else hl.max(total[x, y] + bias[x], 0)
    out.tile(x, y, xo, yo, x, y, columns, rows).reorder(x, y, yo, xo).vectorize(x).unroll(y)
    total.compute_at(out, yo).vectorize(x).unroll(y)
    total.update().reorder(x, y, r.x).vectorize(x).unroll(y)
    if width > columns:  # Each task packs one panel of b.
        out.parallel(xo)
        panel = b.in_(total)
        panel.compute_at(out, xo).vectorize(panel.args()[0])
    return out


def strided_convolution(images: Any, filters: Any) -> Any:
    kw, kh, channels, _ = filters.extents
    phases, total, out = (hl.Func() for _ in range(3))
    r = hl.RDom([(0, kw), (0, kh), (0, channels)])
    # One copy of the image for each column of the filter makes the inner loop's loads dense.
    phases[x, xi, y, z, n] = images[2 * x + xi, y, z, n]
    total[x, y, z, n] = hl.f32(0)
    total[x, y, z, n] += phases[x, r.x, 2 * y + r.y, r.z, n] * filters[r.x, r.y, r.z, z]
    out[x, y, z, n] = total[x, y, z, n]
    out.tile(x, z, xo, yo, x, z, LANES, 16).reorder(x, z, xo, y, yo, n)
    out.vectorize(x).unroll(z).parallel(n)
    total.compute_at(out, xo).vectorize(x).unroll(z)
    total.update().reorder(x, z, r.x, r.y, r.z).vectorize(x).unroll(z).unroll(r.x)
    phases.compute_at(out, n).vectorize(x, LANES).unroll(xi)
    return out


def diffusion(grid: Any, steps: int) -> Any:
    """Takes several steps on a strip of rows, keeping only the last few rows of each."""
    width, height = grid.extents
    stages = [hl.BoundaryConditions.repeat_edge(grid, [(hl.Expr(), hl.Expr()), (0, height)])]
    for _ in range(steps):
        u, new = stages[-1], hl.Func()
        left, right = (hl.clamp(hl.likely(x) + by, 0, width - 1) for by in (-1, 1))
        mean = hl.f64(0.25) * (u[x, y - 1] + u[x, y + 1] + u[left, y] + u[right, y])
        edge = (x < 1) | (x > width - 2) | (y < 1) | (y > height - 2)
        new[x, y] = hl.select(edge, u[x, y], hl.likely(mean))
        stages.append(new.split(x, x, xi, LANES // 2).vectorize(xi))
    out = stages[-1]
    if height < 512:  # It is all in cache, and a step is shorter than waking a thread.
        for stage in stages[1:-1]:
            stage.compute_root()
        return out
    for stage in stages[1:-1]:
        stage.store_at(out, yo).compute_at(out, y).fold_storage(y, 4)
    return out.split(y, yo, y, 256).parallel(yo)


def escape_times(xs: Any, ys: Any, limit: int) -> Any:
    """A loop cannot end early for a whole vector, so each pixel takes every step."""
    state, out, r = hl.Func(), hl.Func(), hl.RDom([(0, limit)])
    state[x, y] = (hl.f64(0), hl.f64(0), hl.i64(0))
    a, b, steps = (state[x, y][i] for i in range(3))
    inside = (a * a + b * b <= 4) & (r.x < limit)  # An update must name its domain.
    state[x, y] = (a * a - b * b + xs[x], 2 * a * b + ys[y], hl.select(inside, steps + 1, steps))
    out[x, y] = hl.i32(state[x, y][2])
    out.split(x, xo, x, 2 * LANES).vectorize(x).parallel(y, 8)
    state.compute_at(out, xo).vectorize(x).update().reorder(x, r.x).vectorize(x)
    return out


def conv3(signal: Array, w: Array) -> Runs:
    return runs(correlation, signal.shape, signal, w, 1)


def conv1d(signal: Array, w: Array) -> Runs:
    return runs(correlation, (len(signal) - len(w) + 1,), signal, w, 0)


def softmax(image: Array) -> Runs:
    return runs(row_softmax, image.shape, image)


def layer_norm(image: Array, gain: Array, bias: Array) -> Runs:
    return runs(normalized_rows, image.shape, image, gain, bias)


def gemm(a: Array, b: Array, *bias: Array) -> Runs:
    return runs(product, (len(a), b.shape[1]), a, b, *bias)


def conv2d(images: Array, filters: Array) -> Runs:
    sides = [(images.shape[axis] - filters.shape[axis]) // 2 + 1 for axis in (2, 3)]
    return runs(strided_convolution, (len(images), len(filters), *sides), images, filters)


def diffuse(u: Array, steps: int) -> Runs:
    fused = math.gcd(steps, 10)
    pipeline, _ = built(diffusion, u.shape, u, fused)
    grids = pointers(hl.Buffer(u).copy(), hl.Buffer(u).copy())

    def run() -> Any:
        for _ in range(steps // fused):
            pipeline(*grids)
            grids.reverse()
        return grids[0].owner

    return [run]


def mandelbrot(xs: Array, ys: Array, limit: int) -> Runs:
    return runs(escape_times, (len(ys), len(xs)), xs, ys, limit)


matmul = layer = gemm
