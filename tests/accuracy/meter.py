"""Keeps the worst error of each math function, with and without fastmath."""

import ctypes
from collections import defaultdict
from pathlib import Path

import numpy as np
from random_programs.paths import KILN, build, output_of

UNARY = ["cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan"]
UNARY += ["asin", "acos", "atan", "sinh", "cosh", "tanh", "erf", "erfc"]
BINARY = ["pow", "atan2", "hypot", "fmod"]
CONTRACTS = ["exact", "fastmath"]


def kernels_for(name):
    call = "abs(x) % abs(y)" if name == "fmod" else f"{name}({'x' if name in UNARY else 'x, y'})"
    rest = f"{name}<T: f32 | f64>(x: T[n], y: T[n]) -> T[n] {{ return {call} }}\n"
    return f"kernel exact_{rest}fastmath kernel fastmath_{rest}"


class Worst(ctypes.Structure):
    _fields_ = [(name, ctypes.c_double) for name in ("error", "x", "y")]

    def __str__(self):
        return f"{self.error} ULP at {self.x!r}, {self.y!r}"


class Meter:
    def __init__(self, folder):
        self.module = build("".join(map(kernels_for, UNARY + BINARY)), folder)
        flags = ["-std=c++23", "-O3", "-march=native", "-shared", "-fPIC"]
        flags += output_of(KILN, "config", "--cflags").split()
        source = Path(__file__).with_name("judge.cpp")
        output_of("g++", *flags, source, "-lmpfr", "-o", folder / "judge.so")
        self.judge = ctypes.CDLL(folder / "judge.so")
        self.worst = defaultdict(Worst)  # by function, type and contract

    def kernel(self, name, contract):
        return getattr(self.module, f"{contract}_{name}")

    def ask(self, question, name, *arrays, more=()):
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in arrays]
        self.judge[question](name.encode(), ctypes.c_int64(len(arrays[0])), *pointers, *more)

    def estimate(self, name, x, y):
        """With Kiln's f64, which is measured too, or with the C library's long double."""
        if x.dtype == np.float32:
            wide = x.astype(np.float64)
            return self.kernel(name, "exact")(wide, wide if y is x else y.astype(np.float64))
        estimates = np.empty(len(x), np.longdouble)
        self.ask("estimate", name, x, y, estimates)
        return estimates

    @np.errstate(all="ignore")
    def measure(self, name, x, y):
        if name == "fmod":  # which `%` is, for positive numbers
            x, y = abs(x), abs(y)
        estimates = self.estimate(name, x, y)
        for contract in CONTRACTS:
            results = self.kernel(name, contract)(x, y)
            self.search(name, x, y, results, estimates, self.worst[name, x.dtype.name, contract])

    def search(self, name, x, y, results, estimates, worst):
        question = f"search_{x.dtype.name}"
        self.ask(question, name, x, y, results, estimates, more=[ctypes.byref(worst)])

    def error_of(self, name, x, result):
        x, worst = np.float64([x]), Worst()
        self.search(name, x, x, np.float64([result]), self.estimate(name, x, x), worst)
        return worst.error
