"""Tensor kernels that Kiln once got wrong."""

import numpy as np
import pytest
from random_programs.paths import assert_same_bits, build, each_path

HELPERS = """
fn column_sum(i: i64, a: f64[m, k]) -> f64 { return sum(a, axis=0)[i] }
fn heads(i: i64, a: f64[n]) -> f64 {
    var s = 0.0
    for j in 0..5 { s += sum(a[j:1]) }
    return s
}
"""

# A name, the rest of the kernel, its arguments, and what NumPy makes of them. A tuple is the shape
# of an array of small whole numbers. A kernel with no result is held to its first argument.
CASES = {
    "lifted_read_of_a_fold": (
        "(a: f64[m, k]) -> f64[k] { return column_sum(arange(k), a) }",
        [(5, 19)],
        lambda a: a.sum(0),
    ),
    "if_of_equal_slices": (
        "(a: f64[m], b: f64[m], c: bool, p: i64) -> f64 { return sum(if (c) a[p:] else b[p:]) }",
        [(9,), (9,), False, 2],
        lambda a, b, c, p: b[p:].sum(),
    ),
    "unrolled_loop_of_slices": (
        "(a: f64[n]) -> f64[n] { return heads(arange(n), a) }",
        [(3,)],
        lambda a: np.full(3, a[0]),
    ),
    "trees_across_lanes": (
        """(x: f64[n, m], w: f64[t, 3]) -> f64[n - t + 1, m - 2] {
            return sum(windows(x, [t, 3]) * w, axis=[2, 3])
        }""",
        [(12, 21), (9, 3)],
        lambda x, w: (np.lib.stride_tricks.sliding_window_view(x, w.shape) * w).sum((2, 3)),
    ),
    "stencil_whose_reach_is_zero": (
        "(u: mut f64[n, m], steps: i64) { for t in 0..steps { u[2:-2, 2:-2] += u[4:, :-4] } }",
        [(5, 1), 3],
        lambda u, steps: u,
    ),
    "inner_loop_that_checks_and_stores": (
        """(x: mut f64[16, m], w: f64[16, m]) {
            for t in 0..3 { for j in 0..m { x[:, j] += w[:, (j + 1) % m] } }
        }""",
        [(16, 2), (16, 2)],
        lambda x, w: x + 3 * np.roll(w, -1, 1),
    ),
    "inner_loop_that_checks_and_alternates": (
        """(x: mut f64[n], y: f64[m], q: i64) {
            for t in 0..3 {
                for j in 0..q {
                    require(sum(pad(y[1:-1], [1, 1])) > 0.0, "positive")
                    x += roll(x, 1)
                }
            }
        }""",
        [(2,), (7,), 2],
        lambda x, y, q: np.full(2, 32 * x.sum()),
    ),
    "bounds_at_the_ends_of_i64": (
        """(x: f64[n]) -> f64 {
            var s = 0.0
            for i in 0..-9223372036854775808 { s += 1.0 }
            for i in 0..n { s += f64(where(x[i] > 0.0, i, -9223372036854775808)) }
            return s + sum(x[-9223372036854775808:9223372036854775807][9223372036854775807::-1])
        }""",
        [(4,)],
        lambda x: 6 + x.sum(),
    ),
    "invariant_of_a_loop_that_never_runs": (
        """(x: mut f64[1, 4], a: f64[4, 5]) {
            for j in 1..1 { x[0 - j, 1:] = sum(a[1:], axis=1) }
        }""",
        [(1, 4), (4, 5)],
        lambda x, a: x,
    ),
    "factor_that_only_looks_like_panels": (
        """(a: f64[1, k, 1], b: f64[m, 1, 1]) -> f64[m, k] {
            return reshape(a @ b, [m, k]) + flip(reshape(a @ b, [m, k]))
        }""",
        [(1, 9, 1), (7, 1, 1)],
        lambda a, b: (a @ b)[..., 0] + np.flip((a @ b)[..., 0]),
    ),
    "every_axis_of_seven_padded": (
        f"(x: f64[a, b, c, d, e, f, g]) -> f64 {{ return sum(pad(x, {[0, 1] * 7})) }}",
        [(1, 2, 1, 2, 1, 1, 3)],
        lambda x: x.sum(),
    ),
}

# Kernels whose call must fail, their arguments, and the message.
FAILURES = {
    "index_that_wraps_below_its_clamp": (
        "(x: f64[8], n: i64) -> f64[n] { return x[min(arange(n) * 4611686018427387904, 7)] }",
        [(8,), 3],
        "index -9223372036854775808 is out of range",
    ),
    "range_past_i64": (
        "(n: u64) -> i64 { for i in 0..n { return 1 }  return 0 }",
        [2**63],
        "the bound of a range does not fit in i64",
    ),
    "shift_past_i64": (
        "(x: f64[n], s: u64) -> f64[n] { return roll(x, s) }",
        [(3,), 2**64 - 1],
        "a shift does not fit in i64",
    ),
}


@pytest.fixture(scope="module", params=[None, "gcc"])
def module(request, tmp_path_factory):
    kernels = "".join(f"kernel {name}{rest}\n" for name, (rest, *_) in (CASES | FAILURES).items())
    return build(HELPERS + kernels, tmp_path_factory.mktemp("regressions"), request.param)


def argument(given, seed):
    if not isinstance(given, tuple):
        return given
    return np.random.default_rng(seed).integers(1, 100, given).astype("f8")


@pytest.mark.parametrize("name", CASES)
def test_every_path_gives_what_numpy_does(module, name):
    _, given, numpy = CASES[name]
    # Each path has other numbers, so none finds its answer in memory that the one before left.
    for turn, path in enumerate(each_path()):
        arguments = [argument(each, [turn, seed]) for seed, each in enumerate(given)]
        expected = np.array(numpy(*arguments))
        result = getattr(module, name)(*arguments)
        assert_same_bits(arguments[0] if result is None else result, expected, path)


@pytest.mark.parametrize("name", FAILURES)
def test_every_path_fails(module, name):
    _, given, message = FAILURES[name]
    for _ in each_path():
        with pytest.raises((IndexError, ValueError), match=message):
            getattr(module, name)(*(argument(each, 0) for each in given))
