"""SpaceCore's lazy operators on NumPy, built ahead of the timing and with their checks off."""

import operator
from functools import partial, reduce
from typing import Any

import numpy as np
import spacecore as sc
from ways import Array, Runs

sc.set_check_level("none")
CONTEXT = sc.Context(sc.NumpyOps(), dtype=np.float64)


def operators(matrices: Array) -> list[Any]:
    space = sc.DenseCoordinateSpace(matrices.shape[-1:], CONTEXT)
    return [sc.DenseLinOp(matrix, space, space, CONTEXT) for matrix in matrices]


def chain(factors: Array, x: Array) -> Runs:
    return [partial(reduce(operator.matmul, operators(factors)).fuse().apply, x)]


def lazy_chain(factors: Array, x: Array) -> Runs:
    return [partial(reduce(operator.matmul, operators(factors)).apply, x)]


def blocks(parts: Array, x: Array) -> Runs:
    whole = sc.BlockDiagonalLinOp(tuple(operators(parts))).fuse()
    return [partial(whole.apply, tuple(x.reshape(len(parts), -1)))]


def blocks_adjoint(parts: Array, y: Array) -> Runs:
    whole = sc.BlockDiagonalLinOp(tuple(operators(parts))).fuse()
    return [partial(whole.rapply, tuple(y.reshape(len(parts), -1)))]
