"""What the survey's array forms need beyond the names that NumPy, JAX and PyTorch share.

`at` and `fori_loop` follow JAX. `scan` calls `step(*state, *row)` for each row, and stacks each
part of the states that it returns.
"""

from collections.abc import Callable, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np


def extended(library: ModuleType, **extras: Any) -> SimpleNamespace:
    return SimpleNamespace(**vars(library) | extras)


class InPlace:
    """`InPlace(x)[where].set(value)` assigns, and returns `x`."""

    def __init__(self, array: Any, where: Any = None) -> None:
        self.array, self.where = array, where

    def __getitem__(self, where: Any) -> "InPlace":
        return InPlace(self.array, where)

    def set(self, value: Any) -> Any:
        self.array[self.where] = value
        return self.array

    def add(self, value: Any) -> Any:
        self.array[self.where] += value
        return self.array


def fori_loop(first: int, end: int, body: Callable[[int, Any], Any], state: Any) -> Any:
    for i in range(first, end):
        state = body(i, state)
    return state


def scan(step: Callable[..., Any], state: Any, rows: Sequence[Any], reverse: bool = False) -> Any:
    count = len(rows[0])
    stacks = [np.empty((count, *part.shape), part.dtype) for part in state]
    for i in reversed(range(count)) if reverse else range(count):
        state = step(*state, *(row[i] for row in rows))
        for stack, part in zip(stacks, state, strict=True):
            stack[i] = part
    return stacks
