"""Factorisations by OpenBLAS (SciPy's), MKL or Eigen, called from C++ on one thread and on all."""

import ctypes
import os
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import native
import numpy as np
from factorizations import Checked, log_determinant
from ways import Array, Runs

LIBRARY = os.environ.get("KILN_BENCH_LAPACK", "eigen")
THREADS = sorted({1, len(os.sched_getaffinity(0))})


@cache
def wrappers() -> ctypes.CDLL:
    options = ["-O3", "-march=native", "-DNDEBUG", "-fopenmp", "-shared", "-fPIC"]
    source = Path(__file__).with_name("factorizations.cpp")
    output = native.cache_folder() / "factorizations.so"
    path = native.built(output, ["g++", *options, "-I/usr/include/eigen3", source])
    return ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)


@cache
def lapack() -> ctypes.CDLL:
    wrappers()  # brings the OpenMP runtime that MKL is told to share
    os.environ["MKL_THREADING_LAYER"] = "GNU"
    package, name = ("mkl", "libmkl_rt.so") if LIBRARY == "mkl" else ("scipy", "libscipy_openblas")
    file = next(file for file in metadata.files(package) or [] if file.name.startswith(name))
    return ctypes.CDLL(str(file.locate()))


def routine(name: str) -> Any:
    return getattr(lapack(), f"{name}_" if LIBRARY == "mkl" else f"scipy_{name}_")


def way(name: str, arguments: list[Any], check: Callable[[], Any], threads: int = 1) -> Any:
    function, result = getattr(wrappers(), name), Checked(check)
    function.restype = None
    converted = [
        x.ctypes.data_as(ctypes.c_void_p) if isinstance(x, np.ndarray) else x for x in arguments
    ]
    if LIBRARY == "eigen":
        return lambda: function(*converted) or result
    setter = "MKL_Set_Num_Threads" if LIBRARY == "mkl" else "scipy_openblas_set_num_threads"
    set_threads = getattr(lapack(), setter)
    set_threads.restype = None
    return lambda: set_threads(threads) or function(*converted) or result


def factor(a: Array) -> Runs:
    out, n = np.ones_like(a), a.shape[-1]
    operands = [out, a, ctypes.c_long(a.size // n**2), ctypes.c_long(n)]
    checks = {b"L": lambda: np.tril(out.mT), b"U": lambda: np.tril(out)}
    if LIBRARY == "eigen":
        return [way("eigen_cholesky", operands, checks[b"L"])]
    ways = [
        way("lapack_cholesky", [routine("dpotrf"), triangle, *operands], check, threads)
        for triangle, check in checks.items()
        for threads in (THREADS if a.ndim == 2 else [1])
    ]
    if LIBRARY == "mkl" and a.ndim > 2:
        names = ("mkl_dgepack_compact", "mkl_dpotrf_compact", "mkl_dgeunpack_compact")
        routines = np.array([ctypes.cast(lapack()[x], ctypes.c_void_p).value for x in names])
        arguments = [routines, lapack().mkl_get_format_compact(), *operands]
        ways.append(way("compact_cholesky", arguments, checks[b"L"]))
    return ways


def factor_symmetric(a: Array) -> Runs:
    out, pivots, n = np.ones_like(a), np.zeros(len(a), np.intc), ctypes.c_long(len(a))

    def check() -> float:
        starts_pair = (pivots < 0) & (np.cumsum(pivots < 0) % 2 == 1)
        return log_determinant(out.diagonal(), out.diagonal(1) * starts_pair[:-1])

    if LIBRARY == "eigen":
        # It is not blocked, and takes many seconds on large matrices.
        return [way("eigen_ldlt", [out, a, n], check)] if len(a) <= 1000 else []
    arguments = [routine("dsytrf"), out, pivots, a, n]
    return [way("lapack_ldlt", arguments, check, threads) for threads in THREADS]
