"""docs/numerics.md in NumPy, wherever NumPy's own operator is not already the definition.

Scalars are NumPy scalars, literals are Python numbers, and no array is changed once it is shared.
"""

import ctypes
import ctypes.util
import operator

import numpy as np

DTYPES = {"bool": np.dtype(bool)} | {
    f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}")
    for kind, widths in {"i": (8, 16, 32, 64), "u": (8, 16, 32, 64), "f": (32, 64)}.items()
    for bits in widths
}


class CallFailed(Exception):
    """A check failed. Kiln's message must end with this one."""


def cast(x, dtype):
    x = np.asarray(x)
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype)[()]
    limits = np.iinfo(dtype)
    x = np.where(np.isnan(x), 0, x).astype(np.float64)
    low, high = x <= float(limits.min), x >= float(limits.max)
    inside = np.where(low | high, 0, x).astype(dtype)
    return where(low, dtype.type(limits.min), where(high, dtype.type(limits.max), inside))


def where(condition, a, b):
    return np.where(condition, a, b)[()]


def minimum(a, b):
    result = np.minimum(a, b)
    return _settle_zeros(result, a, b, np.signbit(a) | np.signbit(b))


def maximum(a, b):
    result = np.maximum(a, b)
    return _settle_zeros(result, a, b, np.signbit(a) & np.signbit(b))


def _settle_zeros(result, a, b, negative):
    if result.dtype.kind != "f":
        return result
    zero = result.dtype.type(0)
    return where((a == 0) & (b == 0), where(negative, -zero, zero), result)


def clip(x, low, high):
    return minimum(maximum(x, low), high)


def sqrt(x):
    return np.sqrt(cast(x, np.result_type(x, np.float32)))


def integer_power(base, exponent):
    of_units = where(exponent % 2 == 0, base * base, base)
    negative = where((base == 1) | (base == -1), of_units, 0)
    return where(exponent < 0, negative, np.power(base, np.maximum(exponent, 0)))


def _c_fma(name, real):
    function = getattr(ctypes.CDLL(ctypes.util.find_library("m")), name)
    function.argtypes, function.restype = [real] * 3, real
    return np.vectorize(function, otypes=[real])


_FMA = {4: _c_fma("fmaf", ctypes.c_float), 8: _c_fma("fma", ctypes.c_double)}


def fma(a, b, c):
    return _FMA[np.result_type(a, b, c).itemsize](a, b, c)[()]


def uniform(seed, place):
    """Philox4x32-10."""
    low, half = np.uint64(0xFFFFFFFF), np.uint64(32)
    seed, place = cast(seed, DTYPES["u64"]), cast(place, DTYPES["u64"])
    key, words = [seed & low, seed >> half], [place & low, place >> half, place * 0, place * 0]
    for _ in range(10):
        a, b = words[0] * np.uint64(0xD2511F53), words[2] * np.uint64(0xCD9E8D57)
        words = [(b >> half) ^ words[1] ^ key[0], b & low, (a >> half) ^ words[3] ^ key[1], a & low]
        key = [(key[0] + np.uint64(0x9E3779B9)) & low, (key[1] + np.uint64(0xBB67AE85)) & low]
    return ((words[0] | words[1] << half) >> np.uint64(11)) / 2.0**53


def full(value, shape):
    return np.array(np.broadcast_to(value, shape))[()]


def require(condition, message):
    if not condition:
        raise CallFailed(message)


def at(array, *indices):
    for index, extent in zip(indices, array.shape, strict=False):
        require(0 <= index < extent, f"index {index} is out of range for {extent} element")
    return array[indices].copy()


def gather(array, indices):
    for index in indices[(indices < 0) | (indices >= len(array))][:1]:
        at(array, index)
    return array[indices]


def put(array, value, *indices):
    at(array, *indices)
    array = array.copy()
    array[indices] = value
    return array


def lift(function, dtype, shape, *arguments, trailing=()):
    """Calls `function` once per element; an argument in a list of one passes whole."""
    result = np.empty(shape + trailing, dtype)
    for index in np.ndindex(shape):
        own = [a[0] if isinstance(a, list) else np.broadcast_to(a, shape)[index] for a in arguments]
        (result[index],) = function(*own)
    return result


def reduce(name, x):
    x = np.ascontiguousarray(x).ravel()
    is_float = x.dtype.kind == "f"
    if name in ("min", "max", "argmin", "argmax"):
        require(x.size > 0, f"{name} of an empty array")
    if name in ("min", "max") and is_float:
        return blocked(name, x)
    if name == "prod" and is_float:
        return np.cumprod(np.insert(x, 0, 1))[-1]
    if name == "mean":
        total = np.sum(x if is_float else x.astype(np.float64))
        return total.dtype.type(np.float64(total) / x.size)
    return getattr(np, name)(x)


COMBINERS = {
    "+": operator.add,
    "*": operator.mul,
    "min": minimum,
    "max": maximum,
    "and": operator.and_,
    "or": operator.or_,
}


def identity(combiner, dtype):
    if combiner not in ("min", "max"):
        return dtype.type({"+": -0.0, "*": 1, "and": 1, "or": 0}[combiner])
    if dtype.kind == "f":
        return dtype.type(np.inf if combiner == "min" else -np.inf)
    return dtype.type(np.iinfo(dtype).max if combiner == "min" else np.iinfo(dtype).min)


def default_start(combiner, dtype):
    return dtype.type(0) if combiner == "+" else identity(combiner, dtype)


def blocked(combiner, terms):
    """Folds the first axis in the blocked order."""
    combine = COMBINERS[combiner]
    if len(terms) > 1024:
        half = 1 << ((len(terms) - 1).bit_length() - 1)
        return combine(blocked(combiner, terms[:half]), blocked(combiner, terms[half:]))
    lanes = full(identity(combiner, terms.dtype), (32, *terms.shape[1:]))
    for first in range(0, len(terms), 32):
        group = terms[first : first + 32]
        lanes[: len(group)] = combine(lanes[: len(group)], group)
    while len(lanes) > 1:
        lanes = combine(*np.split(lanes, 2))
    return lanes[0]
