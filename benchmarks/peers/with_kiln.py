"""Kiln from Python, with its result allocated on every call."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import kiln
from factorizations import Checked, log_determinant
from survey import builds
from survey.kernel import Kernel
from ways import Arguments, Array, Runs, Way

ROOT = Path(__file__).resolve().parents[2]


@cache
def kernel(file: str, name: str) -> Any:
    return getattr(kiln.load(ROOT / file), name)


def called(file: str, name: str) -> Callable[..., Runs]:
    return lambda *arguments: [partial(kernel(file, name), *arguments)]


def planned(file: str, name: str) -> Callable[..., Runs]:
    """The first argument is `fixed`."""
    return lambda fixed, *rest: [partial(kernel(file, name).prepare(fixed), *rest)]


def first_result(file: str, name: str) -> Callable[..., Runs]:
    return lambda *arguments: [lambda: kernel(file, name)(*arguments)[0]]


def in_place(file: str, name: str, checked_field: str) -> Callable[..., Runs]:
    def prepare(records: Array, *arguments: Any) -> Runs:
        update, checked = kernel(file, name), records[checked_field]
        return [lambda: update(records, *arguments) or checked]

    return prepare


def surveyed(form: Kernel, arguments: Arguments) -> list[Way]:
    function = getattr(kiln.load(builds.library(form)), form.name)
    return [form.way(partial(function, *arguments), arguments)]


def empty() -> Runs:
    return [kernel("benchmarks/kernels.k", "empty")]


def histogram(values: Array) -> Runs:
    return [partial(kernel("benchmarks/kernels.k", "histogram"), {"value": values})]


def diffuse(u: Array, steps: int) -> Runs:
    return [lambda: kernel("examples/kernels/tensors.k", "diffuse")(u, steps) or u]


def factor_symmetric(a: Array) -> Runs:
    ldlt = kernel("benchmarks/factorizations.k", "factor_symmetric")

    def run() -> Checked:
        _, diagonal, below, _ = ldlt(a)
        return Checked(lambda: log_determinant(diagonal, below))

    return [run]


factor = called("benchmarks/factorizations.k", "factor")
normalize = called("examples/kernels/arrays.k", "normalize")
blend = called("examples/kernels/arrays.k", "blend")
grow = called("examples/kernels/particles.k", "grow")
blend_fastmath = called("benchmarks/kernels.k", "blend_fastmath")
axpy = called("benchmarks/kernels.k", "axpy")
standardize = called("benchmarks/kernels.k", "standardize")
logistic = called("benchmarks/kernels.k", "logistic")
peak = called("benchmarks/kernels.k", "peak")
advance = in_place("examples/kernels/nbody.k", "advance", "vx")
advance_f32 = in_place("benchmarks/kernels.k", "advance_f32", "vx")
forces = in_place("examples/lennard_jones.k", "forces", "force")
softmax = called("examples/kernels/tensors.k", "softmax")
conv3 = called("examples/kernels/tensors.k", "conv3")
conv1d = called("examples/kernels/tensors.k", "conv1d")
gemm = called("examples/kernels/tensors.k", "gemm")
layer = called("examples/kernels/tensors.k", "layer")
matmul = called("benchmarks/tensor_kernels.k", "matmul")
matvec = called("benchmarks/tensor_kernels.k", "matvec")
layer_norm = called("benchmarks/tensor_kernels.k", "layer_norm")
column_sums = called("benchmarks/tensor_kernels.k", "column_sums")
row_sums = called("benchmarks/tensor_kernels.k", "row_sums")
conv2d = called("examples/tensors/cnn.k", "conv2d")
cnn = called("examples/tensors/cnn.k", "cnn")
attention = called("examples/tensors/attention.k", "attention")
kmeans = first_result("examples/tensors/kmeans.k", "kmeans")
cg = first_result("examples/tensors/cg.k", "cg")
european = called("examples/tensors/monte_carlo.k", "european")
asian = called("examples/tensors/monte_carlo.k", "asian")
mandelbrot = called("examples/tensors/mandelbrot.k", "mandelbrot")
chain = planned("examples/kernels/operators.k", "chain")
blocks = planned("examples/kernels/operators.k", "blocks")
lazy_chain = planned("benchmarks/operator_kernels.k", "lazy_chain")
blocks_adjoint = planned("benchmarks/operator_kernels.k", "blocks_adjoint")
