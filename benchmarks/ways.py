"""What a peer gives the harness: ways to run a workload, of which the fastest counts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arguments = tuple[Any, ...]
#: Ways that each return all that is to be checked.
Runs = list[Callable[[], Any]]

CASES = ("tiny", "cached", "large", "view")


@dataclass(frozen=True)
class Way:
    run: Callable[[], Any]
    #: Gives the arrays to check from what `run` returned, outside the timing.
    outcome: Callable[[Any], Any] = lambda result: result
    #: Makes so many calls with no Python between them. If there is one, it is what is timed.
    repeat: Callable[[int], Any] | None = None


def is_view(argument: Any) -> bool:
    return isinstance(argument, np.ndarray) and not argument.flags.c_contiguous
