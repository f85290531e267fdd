"""Fails each of Python's allocations during a call. Usage: python -m memory.interpreter LIBRARY"""

import _testcapi
import gc
import json
import sys
from collections import Counter

import kiln
import numpy as np

from .heap import Heap

MOST_REQUESTS = 200


def outcome_of(call, refused):
    gc.collect()  # which empties the lists of spare objects
    _testcapi.set_nomemory(refused, refused + 1)
    try:
        return type(call()).__name__
    except (MemoryError, TypeError) as error:  # NumPy takes some failures for a wrong type
        return type(error).__name__
    finally:
        _testcapi.remove_mem_hooks()


def main(path):
    kernel, heap, counts = kiln.load(path).f, Heap(path), Counter()
    x, structs = np.ones(3), np.zeros(3, [("x", "f8"), ("y", "f8")])
    calls = [
        lambda: kernel(x, structs, 2.0),
        lambda: kernel(memoryview(x), {"x": x, "y": [1, 2, 3]}, np.float64(2)),
        lambda: kernel.prepare(x)(structs, s=2),
    ]
    gc.freeze()
    for call in calls:
        counts.update(outcome_of(call, refused) for refused in range(MOST_REQUESTS))
    gc.collect()
    assert heap.state.live == 0
    print(json.dumps(counts))


if __name__ == "__main__":
    main(sys.argv[1])
