"""Samples of results, small enough to pass between processes, and whether two agree."""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np
from ways import Array
from workloads import Workload

#: A result of up to this many values is checked in full.
SAMPLED = 256
#: Peers sum in other orders, and may use FMA and reciprocals.
TOLERANCES = {"float32": 1e-4, "float64": 1e-10}


class Sample(TypedDict):
    type: str
    shape: list[int]
    values: list[float]


#: A sample of each array that a call updated or returned.
Answer = list[Sample]


def arrays_in(outcome: Any) -> Iterator[Array]:
    if isinstance(outcome, tuple | list):
        for part in outcome:
            yield from arrays_in(part)
    elif outcome is not None:
        array = np.asarray(outcome)
        yield from [array[field] for field in array.dtype.names or ()] or [array]


def sample(array: Array) -> Sample:
    places = np.arange(min(array.size, SAMPLED))
    if array.size > SAMPLED:
        places[1:] = np.random.default_rng(0).integers(0, array.size, SAMPLED - 1)
        places[-1] = array.size - 1
    values = array.flat[places].astype(float).tolist()
    return {"type": array.dtype.name, "shape": list(array.shape), "values": values}


def answer_of(outcome: Any) -> Answer:
    return [sample(array) for array in arrays_in(outcome)]


def is_close(workload: Workload, given: Sample, expected: Sample) -> bool:
    scale = max(map(abs, expected["values"]))
    if workload.tolerance is not None:
        relative, absolute = workload.tolerance, 1e-4 * scale
    elif (given["type"], given["shape"]) == (expected["type"], expected["shape"]):
        relative = TOLERANCES.get(expected["type"], 0)
        absolute = relative * scale + workload.slack
    else:
        return False
    values = given["values"], expected["values"]
    return len(values[0]) == len(values[1]) and np.allclose(*values, relative, absolute)


def agree(workload: Workload, given: Answer, expected: Answer) -> bool:
    return len(given) == len(expected) and all(
        is_close(workload, *pair) for pair in zip(given, expected, strict=True)
    )
