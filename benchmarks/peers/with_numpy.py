"""NumPy."""

from collections.abc import Callable
from functools import partial

import numpy as np
from workloads import Array, Runs

from peers.expressions import written_with


def histogram(values: Array) -> Runs:
    return [lambda: np.bincount((values * 64).astype(np.intp), minlength=64)]


def __getattr__(kernel: str) -> Callable[..., Runs]:
    function = written_with(np).get(kernel)
    return lambda *arguments: [partial(function, *arguments)] if function else []
