"""What the survey knows of a kernel, and the names that its forms may use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from ways import Arguments, Array, Way, is_view

Extents = tuple[int, ...]
Form = Callable[..., Any]

#: Numba's worker puts its own in place of this, so that no other has to import Numba.
prange = range


def tasks_for(elements: int) -> int:
    """How many private totals a parallel loop is worth."""
    return min(8, 1 + elements // 32_768)


@dataclass(frozen=True)
class Kernel:
    #: The array form, which has the kernel's name. It takes a library from peers/libraries.py
    #: and the arguments, and returns the arrays that it updated and then its results.
    arrays: Form
    #: The loops for Numba, with the kernel's own signature.
    loops: Form
    #: Makes the arguments from some extents.
    make: Callable[..., Arguments]
    #: Those extents for the tiny, the cached and the large case, and for the view.
    extents: Sequence[Extents]
    #: Turns the first argument, and any other of its shape, into a view with the same values.
    view: Callable[[Array], Array]
    #: How many of the first arguments are updated in place.
    updates: int = 0
    #: If not 0 it is the last argument, and the array form takes only one step.
    steps: int = 0
    #: Whether the first argument must be read again once all of it has been seen.
    rereads: bool = False
    #: The operations for some extents, where the FMA rate may set the limit.
    flops: Callable[..., int] | None = None
    flops_type: str = "f8"
    #: How far an integer result may be off, where it is a rounded float.
    slack: int = 0
    #: Other spellings that a user of NumPy and SciPy would try.
    idioms: Sequence[Form] = ()
    #: The libraries that cannot run the array form as their users would.
    without: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.arrays.__name__

    def file(self, suffix: str) -> Path:
        return Path(self.arrays.__code__.co_filename).with_suffix(suffix)

    def way(self, run: Callable[[], Any], arguments: Arguments) -> Way:
        """For a form that does not return the arrays that it updates."""
        return Way(run, lambda result: (arguments[: self.updates], result))

    def through_copy(self, prepare: Callable[[Arguments], Way], arguments: Arguments) -> Way:
        """Runs dense code on views, copying them in and out on each call."""
        dense = tuple(a.copy() if is_view(a) else a for a in arguments)
        pairs = [(copy, a) for copy, a in zip(dense, arguments, strict=True) if copy is not a]
        inner = prepare(dense)

        def run() -> Any:
            for copy, view in pairs:
                np.copyto(copy, view)
            result = inner.run()
            for copy, view in pairs[: self.updates]:
                np.copyto(view, copy)
            return result

        return Way(run, inner.outcome)

    def eagerly(self, form: Form, arguments: Sequence[Any]) -> Way:
        """For a library that updates its arrays in place, and so takes steps in Python."""
        if not self.steps:
            return Way(partial(form, *arguments))
        *state, steps = arguments
        return Way(lambda: [form(*state) for _ in range(steps)][-1])
