"""Kiln called from C++: its own build, or with KILN_BENCH_GCC its emitted C++ as g++ builds it."""

import ctypes
import math
import os
import shlex
import weakref
from functools import cache, partial
from typing import Any

import native
import numpy as np
from answers import arrays_in
from survey import builds
from survey.kernel import Kernel
from ways import Arguments, Array, Way

#: In the order of `kiln_dtype`.
DTYPES = [
    np.dtype(name)
    for name in ["V", "?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
]
#: `kiln_array`, and `kiln_scalar` with its value as an integer.
HEAD = [("data", "u8"), ("dtype", "i4"), ("rank", "u2"), ("flags", "u2")]
ARRAY = np.dtype([*HEAD, ("extents", "i8", 8), ("strides", "i8", 8)])
SCALAR = np.dtype([("dtype", "i4"), ("flags", "u4"), ("value", "i8")])


@cache
def repeater() -> Any:
    flags = [
        "-std=c++23",
        "-O2",
        "-fPIC",
        "-shared",
        *shlex.split(native.kiln("config", "--cflags")),
    ]
    library = native.built(
        native.cache_folder() / "repeat.so", ["g++", *flags, native.HERE / "repeat.cpp"]
    )
    return ctypes.CDLL(str(library))


def described(array: Array) -> Array:
    slot = np.zeros((), ARRAY)
    slot["data"], slot["rank"] = array.ctypes.data, array.ndim
    slot["dtype"] = DTYPES.index(array.dtype)
    slot["extents"][: array.ndim], slot["strides"][: array.ndim] = array.shape, array.strides
    return slot


def value_of(scalar: Array, element: str) -> Array:
    return scalar.reshape(1)["value"].view("f8" if element[0] == "f" else "i8")


def slots_of(parameter: Any, argument: Any) -> list[Array]:
    if parameter["kind"] != "scalar":
        return [described(column) for column in arrays_in(argument)]
    slot = np.zeros((), SCALAR)
    slot["dtype"] = DTYPES.index(builds.dtype_of(parameter["element"]))
    value_of(slot, parameter["element"])[0] = argument
    return [slot]


def result_in(slot: Array, element: str) -> Array:
    dtype = builds.dtype_of(element)
    if slot.dtype == SCALAR:
        return value_of(slot, element).astype(dtype).reshape(())
    shape = slot["extents"][: slot["rank"]].tolist()
    memory = (ctypes.c_byte * (math.prod(shape) * dtype.itemsize)).from_address(int(slot["data"]))
    return np.ndarray(shape, dtype, memoryview(memory))


def surveyed(kernel: Kernel, arguments: Arguments) -> list[Way]:
    build = builds.library_by_gcc if os.environ.get("KILN_BENCH_GCC") else builds.library
    accessor = ctypes.CDLL(str(build(kernel))).kiln_get_module
    accessor.restype = ctypes.c_void_p
    (signature,) = builds.manifest(kernel)["kernels"]
    pairs = zip(signature["parameters"], arguments, strict=True)
    given = [slot for pair in pairs for slot in slots_of(*pair)]
    kinds = [(result["kind"], result["element"]) for result in signature["results"]]
    arrays = np.zeros(len(kinds), ARRAY)
    results = [
        np.zeros((), SCALAR) if kind == "scalar" else arrays[i, ...]
        for i, (kind, _) in enumerate(kinds)
    ]
    module, caller = ctypes.c_void_p(accessor()), repeater()

    def call(count: int) -> None:
        table = np.array([slot.ctypes.data for slot in given + results], np.uintp)
        if status := caller.repeat(module, table.ctypes, arrays.ctypes, len(kinds), count):
            raise RuntimeError(f"{kernel.name} failed with status {status}")

    def outcome(_: None) -> Any:
        values = [
            result_in(slot, element) for slot, (_, element) in zip(results, kinds, strict=True)
        ]
        return arguments[: kernel.updates], values

    weakref.finalize(call, caller.release, module, arrays.ctypes, len(kinds))
    return [Way(partial(call, 1), outcome, call)]
