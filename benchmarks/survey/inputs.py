"""Random arrays, which are the same in every process, and views of them."""

import math
from typing import Any

import numpy as np
from ways import Array

LINE = 64
#: Records repeat after this many, which is more than a branch predictor can learn.
POOL = 100_003


def blank(shape: tuple[int, ...], dtype: Any) -> Array:
    """It starts on a cache line, so that no peer is luckier than another."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % LINE)


def reals(*shape: int, dtype: str = "f8", seed: int = 0) -> Array:
    """From 0 to 1."""
    out = blank(shape, dtype)
    np.random.default_rng(seed).random(dtype=out.dtype, out=out)
    return out


def several(count: int, *shape: int, dtype: str = "f8") -> tuple[Array, ...]:
    return tuple(reals(*shape, dtype=dtype, seed=seed) for seed in range(count))


def integers(*shape: int, below: int = 256, dtype: str = "u1", seed: int = 0) -> Array:
    out = blank(shape, dtype)
    out[...] = np.random.default_rng(seed).integers(0, below, shape, out.dtype)
    return out


def cropped(x: Array) -> Array:
    """The interior of a larger grid."""
    return np.pad(x, [(3, 3)] * 2 + [(0, 0)] * (x.ndim - 2))[3:-3, 3:-3]


def every_other(x: Array) -> Array:
    return np.repeat(x, 2, axis=-1)[..., ::2]


def every_other_row(x: Array) -> Array:
    return np.repeat(x, 2, axis=0)[::2]


def transposed(x: Array) -> Array:
    return np.asfortranarray(x)


def first_columns(x: Array) -> Array:
    """Of a wider table, such as the RGB of an RGBA image."""
    width = x.shape[-1]
    return np.concatenate([x, x[..., : 1 + width // 4]], axis=-1)[..., :width]


def one_column(x: Array) -> Array:
    return np.stack([x] * 3, axis=-1)[..., 1]


def records(count: int, fields: str) -> Array:
    """`fields` is like "x:f8 kind:u1". Floats are from -1 to 1, integers are below 8, and seven
    bools of eight are true."""
    dtype = np.dtype([tuple(field.split(":")) for field in fields.split()], align=True)
    generator, pool = np.random.default_rng(0), np.zeros(min(count, POOL), dtype)
    for name in dtype.names or ():
        if dtype[name].kind == "f":
            pool[name] = generator.uniform(-1, 1, len(pool))
        else:
            pool[name] = generator.integers(0, 8, len(pool))
    out = blank((count,), dtype)
    out.view(np.uint8)[:] = np.resize(pool.view(np.uint8), out.nbytes)
    return out
