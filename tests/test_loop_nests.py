"""Loop nests that passes rearrange, at sizes that take their blocks, strips, shares and streams."""

from fractions import Fraction

import numpy as np
import pytest
from random_programs.inputs import special_values
from random_programs.paths import KILN, assert_same_bits, build, each_path, output_of

RNG = np.random.default_rng(0)


def reals(*shape):
    return RNG.standard_normal(shape)


def image(*shape):
    return RNG.integers(0, 256, shape, np.uint8)


def smoothed(x):
    y = x.copy()
    for t in range(1, len(x)):
        y[t] = x[t] + 0.5 * y[t - 1]
    return y


def filtered(x):
    y, state = np.empty_like(x), np.zeros(len(x))
    for t in range(x.shape[1]):
        y[:, t] = 0.25 * x[:, t] + state
        state = x[:, t] - 0.5 * y[:, t]
    return y


def shares(x):
    lifted = x - x.min(axis=1, keepdims=True)
    return lifted / (lifted * lifted).sum(axis=1, keepdims=True)


def staggered(e, h):
    e, h = e.copy(), h.copy()
    for _ in range(9):
        e[1:] -= 0.5 * (h[1:] - h[:-1])
        h[:-1, :-1] -= 0.5 * (e[1:, :-1] - e[:-1, 1:])
    return h


def skews(x):
    centred = x - x.mean(axis=0)
    scores = centred / np.sqrt((centred**2).mean(axis=0))
    return (scores * scores * scores).mean(axis=0)


def edges(x):
    p = x.astype(np.int64)
    across = abs(p[:, 2:] - p[:, :-2]) * 3 + p[:, 1:-1]
    return ((across[:-2] + 2 * across[1:-1] + across[2:]) // 9).astype(np.uint8)


# The rest of the kernel, what `kiln explain` says of it, its arguments, and its twin.
CASES = {
    "down_columns": (
        """(x: f64[m, n]) -> f64[m, n] {
            var y = x
            for t in 1..m { y[t] = x[t] + 0.5 * y[t - 1] }
            return y
        }""",
        "a strip of columns",
        lambda: [reals(41, 1501)],
        smoothed,
    ),
    "along_rows": (
        """(x: f64[m, n]) -> f64[m, n] {
            var y = zeros(f64, [m, n])
            y[:, 0] = x[:, 0]
            for t in 1..n { y[:, t] = x[:, t] + 0.5 * y[:, t - 1] }
            return y
        }""",
        "a few rows at a time",
        lambda: [reals(301, 203)],
        lambda x: smoothed(x.T).T,
    ),
    "filter_with_state": (
        """(x: f64[m, n]) -> f64[m, n] {
            var y = zeros(f64, [m, n])
            var state = zeros(f64, [m])
            for t in 0..n {
                y[:, t] = 0.25 * x[:, t] + state
                state = x[:, t] - 0.5 * y[:, t]
            }
            return y
        }""",
        "a few rows at a time",
        lambda: [reals(37, 203)],
        filtered,
    ),
    "short_rows": (
        """(x: f32[m, n]) -> f32[m, n] {
            const lifted = x - min(x, axis=1, keepdims=true)
            return lifted / sum(lifted * lifted, axis=1, keepdims=true)
        }""",
        "across the rows where those are short",
        lambda: [np.float32(reals(3001, 14))[:, 3:]],
        shares,
    ),
    "column_sums": (
        "(x: f64[m, n]) -> f64[n] { return sum(x, axis=0) }",
        "a strip of columns",
        lambda: [reals(101, 1201)],
        lambda x: x.sum(axis=0),
    ),
    "column_skews": (
        """(x: f64[m, n]) -> f64[n] {
            const centred = x - mean(x, axis=0)
            const scores = centred / sqrt(mean(centred ** 2, axis=0))
            return mean(scores * scores * scores, axis=0)
        }""",
        "a strip of columns",
        lambda: [reals(101, 1201)],
        skews,
    ),
    "column_sums_in_place": (
        """(x: f64[m, n], y: f64[n]) -> f64[n] {
            var s = y
            for t in 0..2 { s = 2.0 * s + sum(x * s, axis=0) }
            return s
        }""",
        "a strip of columns",
        lambda: [reals(41, 301), reals(301)],
        lambda x, y: 2 * (s := 2 * y + (x * y).sum(axis=0)) + (x * s).sum(axis=0),
    ),
    "staggered": (
        """(e0: f64[m, n], h0: f64[m, n]) -> f64[m, n] {
            var e = e0
            var h = h0
            for t in 0..9 {
                e[1:] -= 0.5 * (h[1:] - h[:-1])
                h[:-1, :-1] -= 0.5 * (e[1:, :-1] - e[:-1, 1:])
            }
            return h
        }""",
        "tiled in time",
        lambda: [reals(301, 401), reals(301, 401)],
        staggered,
    ),
    "edges": (
        """(x: u8[m, n]) -> u8[m - 2, n - 2] {
            const p = i64(x)
            const across = abs(p[:, 2:] - p[:, :-2]) * 3 + p[:, 1:-1]
            return u8(div(across[:-2] + 2 * across[1:-1] + across[2:], 9))
        }""",
        "1 loop\n",
        lambda: [image(203, 1001)],
        edges,
    ),
    "streamed_odd_rows": (
        "(a: f32[m], b: f32[n]) -> f32[m, n] { return a[:, None] + b }",
        "1 loop, no temporaries",
        lambda: [np.float32(reals(2101)), np.float32(reals(3001))],
        np.add.outer,
    ),
    "distances": (
        """(a: f64[m, d], b: f64[n, d]) -> f64[m, n] {
            return sum(abs(a[:, None] - b), axis=-1)
        }""",
        "b_transposed",
        lambda: [reals(101, 19), reals(53, 19)],
        lambda a, b: abs(a[:, None] - b).sum(axis=-1),
    ),
    "row_statistics": (
        """(x: f32[m, n], w: f32[n]) -> f32[m] {
            return sum(x * w, axis=1) / max(x, axis=1) + f32(argmin(x, axis=1))
        }""",
        "1 loop, no temporaries",
        lambda: [np.float32(reals(203, 301)), np.float32(reals(301))],
        lambda x, w: (x * w).sum(axis=1) / x.max(axis=1) + np.float32(x.argmin(axis=1)),
    ),
    "two_column_sums": (
        "(x: f64[m, n]) -> f64[n] { return sum(x, axis=0) / sum(x * x, axis=0) }",
        "1 loop",
        lambda: [reals(101, 37)],
        lambda x: x.sum(axis=0) / (x * x).sum(axis=0),
    ),
    "channels": (
        """(x: u8[m, n, 3], a: u8[m, n], dark: u8[3]) -> u8[m, n, 3] {
            return u8(div(i32(x) * a[:, :, None] + i32(dark), 255))
        }""",
        "lanes x 3 vectors",
        lambda: [image(101, 203, 3), image(101, 203), image(3)],
        lambda x, a, dark: np.uint8((np.int32(x) * a[:, :, None] + dark) // 255),
    ),
    "clipped_lookup": (
        """(x: i64[n], table: f64[m]) -> f64[n] {
            const i = clip(x, 0, m - 2)
            return table[i + 1] - table[i]
        }""",
        "1 loop, no temporaries",
        lambda: [RNG.integers(-20, 70, 10_001), reals(50)],
        lambda x, table: np.diff(table)[x.clip(0, 48)],
    ),
    "computed_lookup": (
        "(x: i64[n], table: f64[m]) -> f64[n] { return table[2 * x + 1] }",
        "2 loops, no temporaries",
        lambda: [RNG.integers(0, 25, 10_001), reals(50)],
        lambda x, table: table[2 * x + 1],
    ),
    "long_steps": (
        """(pts: Pt[n], steps: i64) -> f64[2] {
            init(pts) | kernel p |> step(t in 0..steps) {
                reduce { total[f64]  top[f64]  total += p.x * t  top = max(top, p.x - t) }
            }
            | reduce r |> return [r.total, r.top]
        }""",
        "few records take many steps",
        lambda: [{"x": np.arange(70.0)}, 40_000],
        lambda pts, steps: np.array([pts["x"].sum() * np.arange(steps).sum(), pts["x"].max()]),
    ),
    "counts": (
        "(x: u8[m, n]) -> i64[256] { return scatter_add(full(5, [256]), x, 1) }",
        "bins of its own",
        lambda: [image(301, 203)],
        lambda x: np.bincount(x.ravel(), minlength=256) + 5,
    ),
    "computed_counts": (
        """(x: f32[m, n]) -> i64[90] {
            return scatter_add(zeros(i64, [90]), i64(abs(x) * 7.0) + arange(n), 1)
        }""",
        "bins of its own",
        lambda: [np.float32(reals(1001, 31))],
        lambda x: np.bincount((np.int64(abs(x) * 7) + np.arange(31)).ravel(), minlength=90),
    ),
    "computed_weights": (
        """(x: f64[n]) -> f64[40] {
            return scatter_add(zeros(f64, [40]), clip(i64(x * 9.0) + 20, 0, 39), x * x)
        }""",
        "no temporaries",
        lambda: [reals(1001)],
        lambda x: np.bincount((np.int64(x * 9) + 20).clip(0, 39), x * x, minlength=40),
    ),
}
SHAPES = "shape(Pt) { x: f64 }\n"
EXPONENTS = (3, 4, 12)
POWERS = "".join(
    f"kernel power{n}<T: f32 | f64>(x: T[n]) -> T[n] {{ return x ** {n} }}\n" for n in EXPONENTS
)


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    kernels = "".join(f"kernel {name}{case[0]}\n" for name, case in CASES.items())
    return build(SHAPES + kernels + POWERS, tmp_path_factory.mktemp("nests"))


@pytest.mark.parametrize("name", CASES)
def test_every_path_gives_the_bits_of_numpy(module, name):
    *_, make, twin = CASES[name]
    arguments = make()
    expected = np.ascontiguousarray(twin(*arguments))
    for path in each_path():
        assert_same_bits(getattr(module, name)(*arguments), expected, path)


@pytest.mark.parametrize("name", CASES)
def test_explain_shows_the_rearrangement(name, tmp_path):
    source, phrase, *_ = CASES[name]
    (tmp_path / "k.k").write_text(f"{SHAPES}kernel k{source}\n")
    assert phrase in output_of(KILN, "explain", tmp_path / "k.k")


@pytest.mark.parametrize(("length", "index"), [(0, -1), (1, -1)])
def test_a_table_too_short_for_its_clip_is_an_error(module, length, index):
    for path in each_path():
        with pytest.raises(IndexError, match=f"index {index} is out of range for {length} "):
            module.clipped_lookup(np.arange(200), reals(length))
        assert module.clipped_lookup(np.arange(0), reals(length)).size == 0, path


def test_a_scatter_reports_its_first_index_out_of_range(module):
    x = np.zeros((1001, 31), np.float32)
    x[700, 2], x[900, 0] = 20, 30
    for path in each_path():
        with pytest.raises(IndexError, match="index 142 is out of range for 90 "):
            module.computed_counts(x)
        assert module.computed_counts(x[:700]).sum() == 700 * 31, path


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("exponent", EXPONENTS)
@np.errstate(all="ignore")
def test_whole_powers_are_within_one_ulp(module, exponent, dtype):
    power, limits = getattr(module, f"power{exponent}"), np.finfo(dtype)
    sizes = RNG.uniform(limits.minexp - limits.nmant - 2, limits.maxexp - 0.01, 2000) / exponent
    x = (2.0**sizes * RNG.choice([-1, 1], len(sizes))).astype(dtype)
    for base, result in zip(x.tolist(), power(x), strict=True):
        error = abs(Fraction(float(result)) - Fraction(base) ** exponent)
        assert error <= Fraction(float(np.spacing(abs(result)))), base
    special = np.append(special_values(np.dtype(dtype)), dtype(limits.max ** (1.01 / exponent)))
    for path in each_path():
        assert_same_bits(power(special), special**exponent, path)
