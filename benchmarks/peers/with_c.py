"""Plain C, built by GCC and by Clang for this CPU, writing into memory that is already mapped."""

import ctypes
import operator
import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import native
import numpy as np
from survey import builds
from survey.inputs import blank
from survey.kernel import Kernel
from ways import Arguments, Array, Runs, Way, is_view
from workloads import BODY_FIELDS

MODE = os.environ.get("KILN_BENCH_C", "strict")
FLAGS = {
    "strict": ["-ffp-contract=off", "-fno-math-errno"],
    "fast": ["-ffast-math", "-fopenmp-simd"],
    "openmp": ["-ffast-math", "-fopenmp"],
}[MODE]
#: Two OpenMP runtimes in one process would spin against each other.
COMPILERS = ["gcc"] if MODE == "openmp" else ["gcc", "clang-22"]


@cache
def library(compiler: str, source: Path, real: str = "double") -> ctypes.CDLL:
    options = ["-std=gnu23", "-O3", "-march=native", "-mprefer-vector-width=512", *FLAGS]
    command = [compiler, *options, "-fPIC", "-shared", f"-DREAL={real}"]
    output = native.cache_folder() / f"{source.stem}-{compiler}-{MODE}.so"
    return ctypes.CDLL(str(native.built(output, [*command, source, "-lm"])))


def extents_of(parameters: list[Any], arguments: Arguments) -> dict[str, int]:
    """The named extents, in the order in which a signature first uses them."""
    return {
        name: extent
        for parameter, argument in zip(parameters, arguments, strict=True)
        for name, extent in zip(parameter["shape"], np.shape(argument), strict=True)
        if name.isidentifier()
    }


def dense_way(kernel: Kernel, arguments: Arguments) -> Way:
    """The C function takes the Kiln kernel's extents, its parameters, and then its results."""
    (signature,) = builds.manifest(kernel)["kernels"]
    extents = extents_of(signature["parameters"], arguments)
    given: list[Any] = [ctypes.c_long(extent) for extent in extents.values()]
    for parameter, argument in zip(signature["parameters"], arguments, strict=True):
        if parameter["kind"] == "scalar":
            extents[parameter["name"]] = argument
            scalar = np.ctypeslib.as_ctypes_type(builds.dtype_of(parameter["element"]))
            given.append(scalar(argument))
        else:
            given.append(argument.ctypes.data_as(ctypes.c_void_p))
    results = [
        blank(
            tuple(eval(extent, {"div": operator.floordiv}, extents) for extent in result["shape"]),
            builds.dtype_of(result["element"]),
        )
        for result in signature["results"]
    ]
    given += [result.ctypes.data_as(ctypes.c_void_p) for result in results]
    function = getattr(library("gcc", kernel.file(".c")), kernel.name)
    function.restype = None
    return Way(partial(function, *given), lambda _: (arguments[: kernel.updates], results))


def surveyed(kernel: Kernel, arguments: Arguments) -> list[Way]:
    """The loops take no strides, so a view is copied on each call."""
    prepare = partial(dense_way, kernel)
    return [
        kernel.through_copy(prepare, arguments) if is_view(arguments[0]) else prepare(arguments)
    ]


def calls(name: str, result: Array, *arguments: Any, real: str = "double") -> Runs:
    def convert(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value.ctypes.data_as(ctypes.c_void_p)
        return ctypes.c_long(value) if isinstance(value, int) else ctypes.c_double(value)

    def with_compiler(compiler: str) -> Callable[[], Array]:
        function, converted = (
            getattr(library(compiler, Path(__file__).with_name("kernels.c"), real), name),
            [convert(a) for a in arguments],
        )
        function.restype = None
        return lambda: function(*converted) or result

    return [with_compiler(compiler) for compiler in COMPILERS]


def mapped(name: str, real: str, *inputs: Array) -> Runs:
    """Calling through ctypes costs too much to time small arrays."""
    x = inputs[-1]
    if (
        x.size < 10_000
        or not x.flags.c_contiguous
        or x.itemsize != ctypes.sizeof(getattr(ctypes, f"c_{real}"))
    ):
        return []
    out = np.ones_like(x)
    return calls(name, out, out, *inputs, x.size, real=real)


def normalize(x: Array) -> Runs:
    return mapped("normalize", "double", x)


def blend(a: Array, b: Array) -> Runs:
    return mapped("blend", "double", a, b)


def grow(points: Array, steps: int) -> Runs:
    total = np.zeros(1)
    return calls("grow", total, total, points, points.size, steps)


def advance(bodies: Array, dt: float, steps: int) -> Runs:
    real = "double" if bodies.dtype[0] == np.float64 else "float"
    if MODE != "openmp":
        return calls("advance", bodies["vx"], bodies, bodies.size, dt, steps, real=real)
    columns = np.array([bodies[field] for field in BODY_FIELDS])
    return calls("advance_all_pairs", columns[3], columns, bodies.size, dt, steps, real=real)


def forces(atoms: Array, box: float) -> Runs:
    if MODE != "openmp":
        return calls("forces", atoms["force"], atoms, atoms.size, box)
    return calls("forces_all_pairs", atoms["force"], atoms, atoms["pos"].T.copy(), atoms.size, box)


blend_fastmath = blend
advance_f32 = advance
