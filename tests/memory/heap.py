"""The controls of heap.cpp, in a library that is linked with it."""

import ctypes
import weakref
from contextlib import contextmanager

import numpy as np

ALL_LATER = 2**62


class State(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_int64)
        for name in ("guards_start", "first_refused", "end_refused", "requests", "live")
    ]


def shortages(requests, most):
    """Each request alone, and with all later ones. Of too many, the first and an even spread."""
    spread = np.linspace(0, requests - 1, min(requests, most // 2)).astype(int).tolist()
    for first in sorted({*range(min(requests, most // 2)), *spread}):
        yield from (range(first, first + 1), range(first, ALL_LATER))


class Heap:
    def __init__(self, path):
        self.library = ctypes.CDLL(path)
        self.library.kiln_allocate.restype = ctypes.c_void_p
        self.state = State.in_dll(self.library, "kiln_test_heap")

    def copy(self, array):
        data = self.library.kiln_allocate(ctypes.c_int64(array.nbytes))
        memory = (ctypes.c_char * array.nbytes).from_address(data)
        weakref.finalize(memory, self.library.kiln_free, ctypes.c_void_p(data))
        copy = np.ndarray(array.shape, array.dtype, memory)
        copy[...] = array
        return copy

    @contextmanager
    def watched(self, refused):
        """Counts the requests from 0, refuses some, and wants all that it gave back."""
        state, live = self.state, self.state.live
        state.requests, state.first_refused, state.end_refused = 0, refused.start, refused.stop
        yield
        state.end_refused = 0
        assert state.live == live, f"{state.live - live} buffers have leaked"
