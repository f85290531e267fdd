"""Extents and data for the calls of a program."""

from functools import cache

import numpy as np

from .model import DTYPES
from .syntax import GENERIC, columns_of

# Around one vector, several vectors, NumPy's leaves of 128, blocks of 1,024, and threads' shares.
TINY = (0, 1, 2, 3, 4, 5, 7, 8, 9)
SMALL = (15, 16, 17, 31, 32, 33, 47, 63, 64, 65)
MEDIUM = (127, 128, 129, 136, 255, 257, 300)
PAIRED = (257, 384, 515)
LARGE = (1023, 1024, 1025, 2047, 2049, 3073)
HUGE = (8191, 8192, 16385, 20011, 33000)


@cache
def special_values(dtype):
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        sizes = [0, 0, 0.5, 1, 2.5, 2.0**31, 2.0**63, 2.0**64, np.inf, np.nan]
        sizes += [limits.max, limits.tiny, limits.smallest_subnormal]
        return np.array(sizes + [-size for size in map(float, sizes)], dtype)
    limits = np.iinfo(dtype)
    edges = [limits.min, limits.min + 1, limits.max, limits.max // 2 + 1, limits.bits, 0, 1]
    return np.array(edges + [-1] * (dtype.kind == "i"), dtype)


def data(rng, dtype, shape, is_wild):
    """Tame data keeps sums finite, so that a wrong order shows. Wild data has every edge case."""
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < rng.choice([0.02, 0.5, 0.5, 0.98]))
    if dtype.kind == "f":
        values = rng.standard_normal(shape) * 10.0 ** rng.integers(-1, 3, shape)
    elif is_wild and rng.random() < 0.5:
        values = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    else:
        values = rng.integers(-40 if dtype.kind == "i" else 0, 100, shape)
    is_special = rng.random(shape) < is_wild * rng.choice([0.01, 0.3])
    return np.where(is_special, rng.choice(special_values(dtype), shape), np.asarray(values, dtype))


def afforded(rng, small, large, effort):
    """With less than the full effort of 1, some calls are left out, the large ones most often."""
    kept = [call for call in small if rng.random() < effort] or [small[-2]]
    return kept + [call for call in large if rng.random() < effort**2]


def calls(rng, program, effort):
    """For each call: its sizes in words, its columns, and the type variable."""
    large = [PAIRED] if program.has_pairs else [LARGE, HUGE]
    groups = afforded(rng, [TINY, TINY, SMALL, SMALL, MEDIUM], large, effort)
    for n in [int(rng.choice(group)) for group in groups]:
        yield f"n = {n}", *any_columns(rng, program, n)


def any_columns(rng, program, n):
    """One array for each scalar, array and field of the parameters, and the type variable."""
    generic = rng.choice(["f32", "f64"])
    is_wild = rng.random() < 0.4
    batch = (n,) if rng.random() < 0.5 else (int(rng.integers(1, 4)), 1 + n // 3)
    extents = {"n": n, "m": int(rng.choice([0, 1, 2, 3, 3, 5, 5, 8, 9, 17]))}
    columns = []
    for column in columns_of(program.parameters):
        shape = batch if "..." in column.shape else [extents.get(e, e) for e in column.shape]
        if program.broadcasts:
            shape = [e if rng.random() < 0.7 else 1 for e in shape][int(rng.random() < 0.2) :]
        dtype = DTYPES[generic if column.dtype == GENERIC else column.dtype]
        columns.append(data(rng, dtype, tuple(shape), is_wild)[()])
    return columns, generic
