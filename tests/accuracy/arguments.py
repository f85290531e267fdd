"""Pairs of arguments for the math functions. A function of one argument takes the first."""

import numpy as np

# Where implementations change their method, or results stop changing.
THRESHOLDS = [2**-53, 2**-27, 2**-24, 2**-13, 0.5, 0.5**0.5, 0.75, 1, 1.1, 2**0.5, 1.5, 2, 2.2, 2.4]
THRESHOLDS += [3.7, 4, 4.2, 4.3, 6, 8.664339742, 9.1, 10, 10.05, 15, 16.635532, 18.714973875]
THRESHOLDS += [26.55, 27.22, 36.7368005696771, 125, 39000, 1e9, 1e14]
# Arguments at which SLEEF 3.5 by itself is more than 1 ULP off.
MISSES = [
    26.532956326021186,
    0.7499968163228486,
    2444.483842329979,
    1.1468868247476716e-16,
    3.8985779612301243e-38,
]
# The worst that denser searches have found.
RECORDS = [708.7496073141465, 1022.4801756238489, 1.891725880732367e-308, 1.806913657642571e-308]
# The double that is nearest to a multiple of pi / 2.
HARDEST_ANGLE = 6381956970095103 * 2.0**797
HALF_PI = np.arccos(np.longdouble(0))


def extremes(dtype):
    """Where a result overflows, becomes subnormal, and vanishes."""
    limits = np.finfo(dtype)
    low, high = np.longdouble(limits.smallest_subnormal), np.longdouble(limits.max)
    return np.array([2 * high, high, limits.tiny, low, low / 2])


def landmarks(dtype):
    sizes = extremes(dtype)
    return np.concatenate([THRESHOLDS, sizes, np.sqrt(sizes), np.log(sizes), np.log2(sizes)])


@np.errstate(all="ignore")
def special(dtype):
    """Every pair of special values, landmarks, and their neighbours."""
    whole = 2.0 ** np.finfo(dtype).nmant
    integers = [0, 3, 2**31, 2**32 + 1, whole - 0.5, whole + 1, 2 * whole - 1, 2 * whole, 2**63]
    others = [*integers, *MISSES, *RECORDS, HARDEST_ANGLE, np.inf, np.nan]
    sizes = np.append(landmarks(dtype), others).astype(dtype)
    sizes = np.concatenate([sizes, np.nextafter(sizes, 0), np.nextafter(sizes, np.inf)])
    values = np.unique(abs(sizes))
    return [grid.ravel() for grid in np.meshgrid(*[np.append(values, -values)] * 2)]


def near(rng, centres, count, dtype):
    """At every distance from some of the centres, down to the last place."""
    distances = 2.0 ** rng.uniform(-np.finfo(dtype).nmant - 2, -2, count)
    return rng.choice(centres, count) * (1 + np.longdouble(with_any_sign(rng, distances)))


def with_any_sign(rng, values):
    return values * rng.choice([-1, 1], len(values))


def numbers(rng, count, dtype):
    """Shuffled, so that huge arguments share vectors with small ones."""
    each, width = count // 8, np.dtype(dtype).itemsize
    families = [
        np.frombuffer(rng.bytes(2 * each * width), dtype),
        2.0 ** rng.uniform(-30, 11, each),
        rng.uniform(0, 1, each),
        rng.uniform(0, 30, each),
        near(rng, landmarks(dtype), 2 * each, dtype),
        np.rint(2.0 ** rng.uniform(0, np.finfo(dtype).nmant, each)) * HALF_PI,
    ]
    values = np.concatenate([family.astype(dtype) for family in families])
    return with_any_sign(rng, rng.permutation(values)).astype(dtype)


@np.errstate(all="ignore")
def sampled(seed, count, dtype):
    rng = np.random.default_rng(seed)
    x, logarithms = numbers(rng, count, dtype), np.log(extremes(dtype))
    # Exponents that take a power of x anywhere in the range, or to one of its ends.
    anywhere = rng.uniform(logarithms.min(), logarithms.max(), count) / np.log(abs(x))
    partners = [
        numbers(rng, count, dtype),
        with_any_sign(rng, x * 2.0 ** rng.uniform(-3, 3, count)),
        with_any_sign(rng, x * 2.0 ** rng.uniform(-60, 60, count)),
        anywhere,
        np.rint(anywhere),
        near(rng, logarithms, count, dtype) / np.log(np.longdouble(abs(x))),
    ]
    return x, np.choose(rng.integers(len(partners), size=count), partners).astype(dtype)


def floats(stride, least=0.0, most=np.inf):
    """Every so many of the floats between two sizes, in pieces that stay in cache."""
    piece = 1 << 15
    steps = np.arange(piece, dtype=np.uint32) * np.uint32(stride)
    for first in range(*np.float32([least, most]).view(np.uint32).tolist(), piece * stride):
        sizes = (steps + np.uint32(first)).view(np.float32)
        yield from (sizes, -sizes)
