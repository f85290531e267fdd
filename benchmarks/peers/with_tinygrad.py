"""tinygrad's CPU backend under TinyJit, without the minutes of a BEAM search.

It has no sparse matrices, and draws its normals in f32, so it leaves out CG and Monte Carlo.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from tinygrad import Device, Tensor, TinyJit
from ways import Array, Runs

from peers import expressions

#: The most steps of a loop that one call of the JIT takes.
UNROLLED = 10


class Result:
    """Waits for a tensor, and copies it to NumPy only when it is checked."""

    def __init__(self, tensor: Any) -> None:
        Device[Device.DEFAULT].synchronize()
        self.tensor = tensor

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self.tensor.numpy(), dtype)


def own(*arrays: Array) -> list[Any]:
    return [Tensor(array).contiguous().realize() for array in arrays]


def replayed(run: Callable[[], Result]) -> Runs:
    """TinyJit runs its function plainly once, and records it on the second call."""
    run()
    run()
    return [run]


def jitted(function: Callable[..., Any]) -> Callable[..., Runs]:
    def prepare(*arrays: Array) -> Runs:
        tensors, jit = own(*arrays), TinyJit(lambda *tensors: function(*tensors).realize())
        return replayed(lambda: Result(jit(*tensors)))

    return prepare


def looped(step: Callable[..., Any], start: list[Any], count: int) -> Runs:
    """Repeats `step`, from a list of tensors to the next. The last tensor is the result."""
    unrolled, state = math.gcd(count, UNROLLED), [tensor.clone().realize() for tensor in start]

    def replace(values: Any) -> None:
        Tensor.realize(*(old.assign(new) for old, new in zip(state, values, strict=True)))

    def advance() -> None:
        values = state
        for _ in range(unrolled):
            values = [value.contiguous() for value in step(*values)]
            Tensor.realize(*values)
        replace(values)

    reset, several_steps = TinyJit(lambda: replace(start)), TinyJit(advance)

    def run() -> Result:
        reset()
        for _ in range(count // unrolled):
            several_steps()
        return Result(state[-1])

    return replayed(run)


def diffuse(u: Array, steps: int) -> Runs:
    (inside,) = own(np.pad(np.ones_like(u[1:-1, 1:-1], bool), 1))

    def step(u: Any) -> list[Any]:
        return [inside.where(expressions.neighbour_mean(u).pad((1, 1, 1, 1)), u)]

    return looped(step, own(u), steps)


def mandelbrot(xs: Array, ys: Array, limit: int) -> Runs:
    zero, (cx, cy) = np.zeros((len(ys), len(xs))), own(xs, ys[:, None])
    start = own(zero, zero, zero.astype("i4"))
    return looped(lambda x, y, steps: expressions.escape_step(x, y, steps, cx, cy), start, limit)


def network(x: Any, filters: Any, filter_bias: Any, weights: Any, bias: Any) -> Any:
    return x.conv2d(filters, filter_bias, stride=2).relu().max_pool2d().flatten(1) @ weights + bias


def moved_centres(points: Any, centres: Any) -> Any:
    labels = (points[:, None] - centres).square().sum(-1).argmin(1).contiguous()
    members = labels.one_hot(centres.shape[0]).T.cast(points.dtype)
    counts = members.sum(1, keepdim=True)
    return (counts > 0).where(members @ points / counts, centres)


softmax = jitted(Tensor.softmax)
conv3 = jitted(lambda x, w: expressions.conv1d(x.pad((1, 1)), w))
conv1d = jitted(expressions.conv1d)
gemm = matmul = matvec = jitted(operator.matmul)
layer = jitted(lambda x, w, bias: x.linear(w, bias).relu())
layer_norm = jitted(lambda x, gain, bias: x.layernorm() * gain + bias)
column_sums = jitted(lambda x: x.sum(0))
row_sums = jitted(lambda x: x.sum(1))
conv2d = jitted(lambda x, filters: x.conv2d(filters, stride=2))
cnn = jitted(network)
attention = jitted(Tensor.scaled_dot_product_attention)
kmeans = jitted(moved_centres)
