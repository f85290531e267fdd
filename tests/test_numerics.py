"""docs/numerics.md on every path: the orders of folds, edge cases and fastmath."""

import ctypes
import ctypes.util
import math
import os
import subprocess
import sys

import kiln
import numpy as np
import pytest
from random_programs import model
from random_programs.inputs import special_values
from random_programs.paths import KILN, TOOLCHAINS, assert_same_bits, build, each_path, output_of
from volume import volume

SOURCE = """
shape(Cell) { v: f64 }

kernel total<T: f32 | f64>(x: T[...]) -> T { return sum(x) }
kernel average<T: f32 | f64>(x: T[...]) -> T { return mean(x) }
kernel product(x: f64[n]) -> f64 { return prod(x) }
kernel extremes(x: f64[n]) -> (f64, f64, i64, i64) { return min(x), max(x), argmin(x), argmax(x) }
kernel folded(cells: Cell[n], start: f64) -> f64 {
    init(cells) | kernel k |> reduce { s[f64] = start  s += k.v } | reduce r |> return r.s
}

fastmath kernel loose_total<T: f32 | f64>(x: T[n]) -> T { return sum(x) }
fastmath kernel loose_line(a: f64[n], b: f64[n], c: f64[n]) -> f64[n] { return a * b + c }
fastmath kernel loose_share(x: f64[n], by: f64) -> f64[n] { return x / by }
fastmath kernel loose_caller(x: f64[n]) -> f64 { return total(x) }
kernel exact_caller(x: f64[n]) -> f64 { return loose_total(x) }

kernel share(x: i8[n]) -> i8 { return div(x[0], n) }
kernel shrink(x: f64[n]) -> f64[n] { return x - x * 0.001 }
kernel truncate(x: f64[n]) -> (i8[n], u32[n], i64[n], u64[n]) {
    return i8(x), u32(x), i64(x), u64(x)
}
kernel floored(a: f64[n], b: f64[n]) -> (f64[n], f64[n]) { return div(a, b), a % b }

fn square_often(x: i64) -> i64 {
    var value = x
    for _ in 0..x % 4 { value *= value }
    return value
}
kernel squares(x: i64[n]) -> i64[n] { return square_often(x) }
"""
SIZES = [0, 1, 7, 8, 9, 31, 33, 127, 128, 129, 255, 1023, 1024, 1025, 2049, 5000, 8193, 70_001]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("numerics")


@pytest.fixture(scope="module")
def m(folder):
    return build(SOURCE, folder)


def noise(size, dtype=np.float64, seed=0):
    rng = np.random.default_rng([size, seed])
    return (rng.standard_normal(size) * 10.0 ** rng.integers(-3, 4, size)).astype(dtype)


def assert_gives(kernel, arguments, *expected):
    for path in each_path():
        results = kernel(*arguments)
        for pair in zip(results if len(expected) > 1 else [results], expected, strict=True):
            assert_same_bits(*pair, path)


def blocked_sum(terms, zero=-0.0):
    """The three rules of the blocked order, as the manual words them."""
    if len(terms) > 1024:
        split = max(2**power for power in range(64) if 2**power < len(terms))
        return blocked_sum(terms[:split], zero) + blocked_sum(terms[split:], zero)
    lanes = [zero] * 32
    for i, term in enumerate(terms):
        lanes[i % 32] += term
    for distance in (16, 8, 4, 2, 1):
        for lane in range(distance):
            lanes[lane] += lanes[lane + distance]
    return lanes[0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", SIZES[1:])
def test_sum_and_mean_equal_numpy(m, dtype, size):
    for x in (noise(size, dtype), noise(3 * size, dtype).reshape(3, size).T):
        assert_gives(m.total, [x], np.sum(np.ascontiguousarray(x)))
        assert_gives(m.average, [x], np.mean(np.ascontiguousarray(x)))


@pytest.mark.parametrize("size", SIZES)
def test_reassociating_folds_take_the_blocked_order(m, size):
    x, narrow = noise(size), noise(size, np.float32)
    assert_gives(m.folded, [{"v": x}, 0.1], 0.1 + blocked_sum(x.tolist()))
    assert_gives(m.loose_total, [x], 0.0 + blocked_sum(x.tolist()))
    assert_gives(m.loose_total, [narrow], 0 + blocked_sum(narrow, np.float32(-0.0)))


def test_prod_goes_in_index_order(m):
    x = 1 + noise(20_000) * 1e-6
    assert_gives(m.product, [x], math.prod(x.tolist()))


def test_sums_of_negative_zeros(m):
    assert_gives(m.total, [np.full(40, -0.0)], 0.0)
    assert_gives(m.folded, [{"v": np.full(40, -0.0)}, -0.0], -0.0)


@pytest.mark.parametrize("size", [3, 70, 100_000])
def test_extremes_with_ties_zeros_and_nans(m, size):
    x = np.zeros(size)
    x[1] = -0.0
    assert_gives(m.extremes, [x], -0.0, 0.0, 0, 0)
    x[[size // 2, -1]] = 5.0
    assert_gives(m.extremes, [x + 1], 1.0, 6.0, 0, size // 2)
    x[[size // 3, -1]] = np.nan
    assert_gives(m.extremes, [x], np.nan, np.nan, size // 3, size // 3)
    assert_gives(m.extremes, [np.full(size, np.inf)], np.inf, np.inf, 0, 0)


def test_fastmath_contracts_and_multiplies_by_reciprocals(m):
    a, b, c = (noise(100, seed=seed) for seed in range(3))
    assert_gives(m.loose_line, [a, b, c], model.fma(a, b, c))
    assert_gives(m.loose_share, [a, 3.0], a * (1 / 3.0))


def test_a_called_kernel_keeps_its_own_contract(m):
    x = noise(5000, seed=1)
    assert np.sum(x) != blocked_sum(x.tolist())
    assert_gives(m.loose_caller, [x], np.sum(x))
    assert_gives(m.exact_caller, [x], blocked_sum(x.tolist()))


def test_floats_saturate_to_integers(m):
    x = np.append(special_values(np.dtype(float)), [127.9, 128.0, -128.9, 2.0**63 - 1024])

    def saturated(dtype):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([0 if v != v else int(min(max(v, low), high)) for v in x.tolist()], dtype)

    assert_gives(m.truncate, [x], *map(saturated, (np.int8, np.uint32, np.int64, np.uint64)))


def test_floor_division_of_floats_equals_numpy(m):
    values = np.append(special_values(np.dtype(float)), noise(40))
    a, b = (grid.ravel() for grid in np.meshgrid(values, values))
    with np.errstate(all="ignore"):
        assert_gives(m.floored, [a, b], a // b, a % b)


def test_an_extent_that_does_not_fit_the_type_it_meets_fails_the_call(m):
    assert_gives(m.share, [np.full(127, -128, np.int8)], np.int8(-2))
    for _ in each_path():
        with pytest.raises(ValueError, match="257 does not fit in i8"):
            m.share(np.full(257, 100, np.int8))


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_rounding_with_more_live_vectors_than_avx2_has_registers(toolchain, tmp_path):
    roundings = {"floor": np.floor, "ceil": np.ceil, "round": np.rint, "trunc": np.trunc}
    terms = [(name, factor) for factor in range(1, 7) for name in roundings]
    total = " + (".join(f"{name}(x * {factor})" for name, factor in terms) + ")" * (len(terms) - 1)
    module = build(f"kernel f(x: f64[n]) -> f64[n] {{ return {total} }}", tmp_path, toolchain)
    x = noise(100)
    expected = sum((roundings[name](x * factor) for name, factor in terms), -0.0)
    assert_gives(module.f, [x], expected)


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_comparisons_see_nans_with_every_compiler(toolchain, tmp_path):
    source = """kernel f(x: f32[n], s: f32) -> (bool[n], bool[n], f32[n], bool, bool) {
        return x < -7.0, x != x, 1.0 % x, s < -7.0, s == s
    }"""
    x = np.float32([np.nan, 0, -8] * 7)
    with np.errstate(all="ignore"):
        expected = x < -7, x != x, 1 % x, False, False
    assert_gives(build(source, tmp_path, toolchain).f, [x, np.nan], *expected)


@pytest.mark.parametrize("toolchain", volume(["gcc", "clang"], TOOLCHAINS))
def test_a_narrow_scalar_meets_a_vector_with_every_compiler(toolchain, tmp_path):
    # The body is long enough to take one vector at a time, where operators are the compiler's own.
    source = """shape(Pt) { x: f64, counts: i64[3] }
    kernel f(pts: Pt[n], table: f64[m], rounds: i64) {
        for round in 0..rounds {
            init(pts) | kernel k |> self {
                if (sign(i32(k.x)) > 0.5) {
                    for j in 0..pts[index(k)].counts[i64(k.x) % 3] % 4 {
                        require(f32(table[clip(abs(j), 0, m - 1)]) > 0.0, "not positive")
                        if (bool(round) < bool(k.x - 1.0)) { break }
                    }
                }
            } | computed c |> { }
        }
    }"""
    module = build(source, tmp_path, toolchain)
    pts = {"x": np.full(9, 2.0), "counts": np.full((9, 3), 2)}
    for _ in each_path():
        module.f(pts, [1.0, 0.0], 1)
        with pytest.raises(ValueError, match="not positive"):
            module.f(pts, [1.0, 0.0], 2)


@pytest.mark.parametrize("compiler", ["g++", "clang++-22"])
def test_flags_that_cannot_be_undone_are_refused(compiler, tmp_path):
    (tmp_path / "p.k").write_text("kernel f(x: f32) -> bool { return x < 1.0 }")
    output_of(KILN, "build", tmp_path / "p.k", "--emit=cpp", "-o", tmp_path / "p.cpp")
    command = [compiler, "-std=c++20", "-fsyntax-only", tmp_path / "p.cpp", "-ffast-math"]
    command += output_of(KILN, "config", "--cflags").split()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert "add -fno-fast-math" in done.stderr
    output_of(*command, "-fno-fast-math")


def test_the_callers_rounding_mode_is_ignored_and_restored(m):
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    toward_zero = 0xC00 if os.uname().machine == "x86_64" else 0xC00000
    x = noise(100_000)
    expected = x - x * 0.001
    assert libm.fesetround(toward_zero) == 0
    try:
        assert_gives(m.shrink, [x], expected)
        assert libm.fegetround() == toward_zero
    finally:
        libm.fesetround(0)


def in_new_process(folder, script, prefix=(), **variables):
    (library,) = folder.glob("*.so")
    start = f"import kiln, os, numpy as np; m = kiln.load({str(library)!r}); x = np.arange(1e6)\n"
    command = [*prefix, sys.executable, "-c", start + script]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables
    return subprocess.check_output(command, env=env, text=True, timeout=60).split()


@pytest.mark.usefixtures("m")
def test_a_small_call_starts_no_thread_even_if_its_loops_vary_in_length(folder):
    script = "print(m.squares(np.arange(64))[3], len(os.listdir('/proc/self/task')))"
    assert in_new_process(folder, script, KILN_THREADS="2") == ["6561", "1"]


def test_the_reference_path_of_a_kernel_with_many_loops_fuses_no_product():
    steps = "z = z * y + sum(z) * 0.001\n" * 40
    many = kiln.compile(
        f"kernel f(x: f64[n], y: f64[n]) -> f64[n] {{ var z = x {steps} return z }}"
    )
    x, y = noise(50), np.linspace(0.9, 1.1, 50)
    expected = x
    for _ in range(40):
        expected = expected * y + np.sum(expected) * 0.001
    assert_gives(many.f, [x, y], expected)
