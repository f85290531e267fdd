"""The tensor kernels as loops for Numba. Results come from NumPy, which has huge pages."""

import math
from typing import Any

import numpy as np
from numba import prange
from ways import Array

#: The points that one task of k-means takes, and the pixels that Mandelbrot advances together.
BLOCK, LANES = 2048, 32


def softmax(x: Array, out: Array) -> Array:
    for i in prange(len(x)):
        top, total = x[i, 0], np.float32(0)
        for j in range(x.shape[1]):
            top = max(top, x[i, j])
        for j in range(x.shape[1]):
            out[i, j] = np.exp(x[i, j] - top)
            total += out[i, j]
        for j in range(x.shape[1]):
            out[i, j] /= total
    return out


def conv1d(x: Array, w: tuple[Any, ...], out: Array) -> Array:
    """The length of a tuple is known when compiling, so the taps unroll."""
    for i in prange(len(out)):
        total = np.float32(0)
        for tap in range(len(w)):
            total += x[np.uint64(i + tap)] * w[tap]
        out[i] = total
    return out


def conv3(x: Array, w: Array, out: Array) -> Array:
    (left, centre, right), (w0, w1, w2) = (x[:-2], x[1:-1], x[2:]), w
    for i in prange(len(centre)):
        out[np.uint64(i + 1)] = left[i] * w0 + centre[i] * w1 + right[i] * w2
    out[0], out[-1] = x[0] * w1 + x[1] * w2, x[-2] * w0 + x[-1] * w1
    return out


def blas_product(a: Array, b: Array) -> Any:
    return a @ b


def layer(x: Array, w: Array, bias: Array) -> Any:
    out = x @ w
    for i in range(len(out)):
        for j in range(len(bias)):
            out[i, j] = max(out[i, j] + bias[j], np.float32(0))
    return out


def layer_norm(x: Array, gain: Array, bias: Array, out: Array) -> Array:
    n = x.shape[1]
    for i in prange(len(x)):
        total = squares = np.float32(0)
        for j in range(n):
            total += x[i, j]
        mean = total / np.float32(n)
        for j in range(n):
            squares += (x[i, j] - mean) * (x[i, j] - mean)
        scale = np.float32(1 / math.sqrt(squares / n + 1e-5))
        for j in range(n):
            out[i, j] = (x[i, j] - mean) * scale * gain[j] + bias[j]
    return out


def column_sums(x: Array) -> Any:
    totals = np.zeros(x.shape[1])
    for i in prange(len(x)):
        totals += x[i]
    return totals


def row_sums(x: Array) -> Array:
    out = np.empty(len(x))
    for i in prange(len(x)):
        total = 0.0
        for j in range(x.shape[1]):
            total += x[i, j]
        out[i] = total
    return out


def matvec(a: Array, x: Array) -> Array:
    out = np.empty(len(a))
    for i in prange(len(a)):
        total = 0.0
        for j in range(len(x)):
            total += a[i, j] * x[j]
        out[i] = total
    return out


def diffuse(u: Array, steps: int, spare: Array) -> Array:
    spare[0], spare[-1], spare[:, 0], spare[:, -1] = u[0], u[-1], u[:, 0], u[:, -1]
    for t in range(steps):
        old, new = (spare, u) if t % 2 else (u, spare)
        for i in prange(len(u) - 2):
            above, row, below, out = old[i], old[i + 1], old[i + 2], new[i + 1]
            for j in range(len(row) - 2):
                out[j + 1] = 0.25 * (above[j + 1] + below[j + 1] + row[j] + row[j + 2])
    return spare if steps % 2 else u


def conv2d(x: Array, filters: Array, out: Array) -> Array:
    """Copies one image's patches, and multiplies by BLAS."""
    (f, c, kh, kw), (oh, ow) = filters.shape, out.shape[2:]
    columns = np.empty((c * kh * kw, oh * ow), x.dtype)
    for image in range(len(x)):
        for row, (channel, i, j) in enumerate(np.ndindex(c, kh, kw)):
            for y in range(oh):
                source, target = x[image, channel, 2 * y + i, j:], columns[row, y * ow :]
                for z in range(ow):
                    target[z] = source[2 * z]
        np.dot(filters.reshape(f, -1), columns, out[image].reshape(f, -1))
    return out


def classify(maps: Array, filter_bias: Array, weights: Array, bias: Array) -> Any:
    b, f, h, w = maps.shape
    pooled = np.empty((b, f, h // 2, w // 2), maps.dtype)
    for image, channel, y in np.ndindex(b, f, h // 2):
        upper, lower = maps[image, channel, 2 * y], maps[image, channel, 2 * y + 1]
        for z in range(w // 2):
            top = max(upper[2 * z], upper[2 * z + 1], lower[2 * z], lower[2 * z + 1])
            pooled[image, channel, y, z] = max(top + filter_bias[channel], np.float32(0))
    return pooled.reshape(b, -1) @ weights + bias


def kmeans(points: Array, centres: Array) -> Any:
    (n, d), k, across = points.shape, len(centres), centres.T.copy()
    blocks = -(-n // BLOCK)
    totals = np.zeros((blocks, k, d + 1))  # The last column counts.
    for block in prange(blocks):
        distances = np.empty(k)
        for i in range(block * BLOCK, min(n, (block + 1) * BLOCK)):
            for c in range(k):
                distances[c] = 0.0
            for j in range(d):
                for c in range(k):
                    distances[c] += (points[i, j] - across[j, c]) ** 2
            label = 0
            for c in range(k):
                label = c if distances[c] < distances[label] else label
            for j in range(d):
                totals[block, label, j] += points[i, j]
            totals[block, label, d] += 1.0
    moved = centres.copy()
    for c, total in enumerate(totals.sum(axis=0)):
        for j in range(d if total[d] else 0):
            moved[c, j] = total[j] / total[d]
    return moved


def cg(starts: Array, columns: Array, values: Array, b: Array, tolerance: float, limit: int) -> Any:
    """Takes unsigned indices, which need no test for a negative one."""
    x, r, p, ap, rr = np.zeros_like(b), b.copy(), b.copy(), np.empty_like(b), np.sum(b * b)
    enough = tolerance * tolerance * rr
    for _ in range(limit):
        if rr <= enough:
            break
        pap = smaller = 0.0
        for i in prange(len(b)):
            total = 0.0
            for j in range(starts[i], starts[i + 1]):
                total += values[j] * p[columns[j]]
            ap[i] = total
            pap += p[i] * total
        alpha = rr / pap
        for i in prange(len(b)):
            x[i] += alpha * p[i]
            r[i] -= alpha * ap[i]
            smaller += r[i] * r[i]
        beta, rr = smaller / rr, smaller
        for i in prange(len(b)):
            p[i] = r[i] + beta * p[i]
    return x


def asian(option: tuple[float, ...], paths: int, dates: int, generators: Any) -> float:
    """Each generator takes an equal share of the paths."""
    spot, strike, rate, sigma, years = option
    drift, shock = (rate - 0.5 * sigma * sigma) * years / dates, sigma * math.sqrt(years / dates)
    payoffs, share = 0.0, paths // len(generators)
    for task in prange(len(generators)):
        generator = generators[np.int64(task)]
        for _ in range(share):
            log_growth = total = 0.0
            for _ in range(dates):
                log_growth += drift + shock * generator.standard_normal()
                total += math.exp(log_growth)
            payoffs += max(spot * total / dates - strike, 0.0)
    return math.exp(-rate * years) * payoffs / (share * len(generators))


def mandelbrot(xs: Array, ys: Array, limit: int, out: Array) -> Array:
    """Advances a run of pixels together, since a loop with an early exit does not vectorise."""
    for i in prange(len(ys)):
        x, y, cy = np.empty(LANES), np.empty(LANES), ys[i]
        for first in range(0, len(xs), LANES):
            cx, steps = xs[first : first + LANES], out[i, first : first + LANES]
            for j in range(len(cx)):
                x[j], y[j], steps[j] = 0.0, 0.0, 0
            for _ in range(limit):
                running = 0
                for j in range(len(cx)):
                    a, b = x[j], y[j]
                    inside = a * a + b * b <= 4.0
                    x[j] = a * a - b * b + cx[j] if inside else a
                    y[j] = 2.0 * a * b + cy if inside else b
                    steps[j] += inside
                    running += inside
                if running == 0:
                    break
    return out
