"""Small inputs that compilers have got wrong. Each is a kind of fault, tried on every path."""

import ctypes
import itertools
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import kiln
import numpy as np
import pytest
from random_programs.inputs import special_values
from random_programs.layouts import fenced
from random_programs.paths import (
    KILN,
    PATHS,
    assert_same_bits,
    build,
    each_path,
    output_of,
)
from test_numerics import assert_gives, noise

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("f4"), np.dtype("f8")]
SOURCE = """
shape(Cell) { v: f64, w: f64 }

kernel cross<T: f32 | f64>(a: T[n], b: T[n], c: T[n], d: T[n]) -> (T[n], T, T) {
    return a * b - c * d, a[0] * b[0] - c[0] * d[0], sum(a * b - c * d)
}
fastmath kernel nans<T: f32 | f64>(x: T[n]) -> (bool[n], bool[n], bool[n], T[n], T[n], bool) {
    return isnan(x), x != x, isfinite(x), x - x, x * 0.0, x[1] == x[1]
}
kernel totals(x: f32[m, n]) -> (f32, f32, f32[m]) { return sum(x), mean(x), sum(x, axis=-1) }
fastmath kernel loose_total(x: f32[...]) -> f32 { return sum(x) }

kernel divide<T: INTEGER>(a: T[n], b: T[n]) -> (T[n], T[n], bool[n]) {
    return div(a, b), a % b, a + 1 > a
}
kernel divide_by<T: i32 | i64>(a: T[n], b: T) -> (T[n], T[n], T[n], T[n]) {
    return div(a, b), a % b, div(a, -1), a % -1
}
kernel previous(x: f64[n], i: i64) -> (f64, f64[n]) {
    return x[(i - 1) % n], x[(arange(n) - 1) % n]
}

kernel shrink(x: f64[n]) -> f64[n] { return x - x * 0.001 }
kernel halve(x: mut f64[n]) { x *= 0.5 }
kernel narrow(x: i32[n]) -> i32[n] { return x }

fn pick(i: i64, x: f64[n]) -> f64 { return x[i] }
kernel lifted(x: mut f64[n], at: i64[m]) -> f64[m] { return pick(at, x) }
kernel gather(x: mut f64[n], at: i64[m]) -> f64[m] { return x[at] }
kernel scatter(x: mut f64[n], at: i64[m]) { x = scatter_add(x, at, 1.0) }
kernel store(x: mut f64[n], at: i64[m]) { for i in 0..m { x[at[i]] += 1.0 } }

kernel tally<T: f32 | i64>(bins: T[4], at: i64[n]) -> T[4] { return scatter_add(bins, at, 1) }
kernel tally_records(cells: Cell[n]) -> i64[4] {
    init(cells) | kernel k |> reduce { bins[i64[4]]  bins[i64(k.v)] += 1 }
    | reduce r |> return r.bins
}

kernel busy(a: fixed f64[n, n], b: f64[n, n]) -> f64[n, n] {
    return solve(cholesky(a), a @ b) / sum(b)
}
""".replace("INTEGER", " | ".join(f"{dtype.kind}{8 * dtype.itemsize}" for dtype in INTEGERS))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pitfalls")


@pytest.fixture(scope="module")
def m(folder):
    return build(SOURCE, folder)


@pytest.fixture(scope="module")
def library(m, folder):
    return next(folder.glob("*.so"))


@pytest.mark.parametrize(("dtype", "factor"), [("f4", 2396747), ("f8", 2**53 // 7 + 3)])
def test_exact_code_is_not_contracted(m, dtype, factor):
    a, b = np.full(19, factor, dtype), np.full(19, 7, dtype)
    assert int(a[0] * b[0]) != factor * 7
    assert_gives(m.cross, [a, b, a, b], a * 0, a[0] * 0, a[0] * 0)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@np.errstate(all="ignore")
def test_fastmath_still_sees_nans_and_infinities(m, dtype):
    x = np.resize(np.array([-1.0, np.nan, np.inf], dtype), 19)
    assert_gives(m.nans, [x], np.isnan(x), np.isnan(x), np.isfinite(x), x - x, x * 0, False)


def test_a_long_f32_sum_stays_accurate(m):
    x = np.full((1, 10**6), 1 / 255, np.float32)
    for _ in each_path():
        total, average, (row,) = m.totals(x)
        for each in (total, average * 1e6, row, m.loose_total(x)):
            assert round(float(each), 2) == 3921.57


def floor_division(a, b):
    """In Python's integers, wrapped afterwards."""
    pairs = zip(a.tolist(), np.broadcast_to(b, a.shape).tolist(), strict=True)
    results = np.array([divmod(x, y) if y else (0, 0) for x, y in pairs], object).T % 2**64
    return results.astype(np.uint64).astype(a.dtype)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_wrap_and_never_trap(m, dtype):
    values = np.append(special_values(dtype), np.array([7, 2], dtype))
    a, b = (grid.ravel() for grid in np.meshgrid(values, values))
    assert_gives(m.divide, [a, b], *floor_division(a, b), a != np.iinfo(dtype).max)
    for by in values if dtype.name in ("int32", "int64") else []:
        assert_gives(m.divide_by, [a, by], *floor_division(a, by), *floor_division(a, -1))


@pytest.mark.parametrize("size", [1, 3, 17, 1000])
def test_the_index_before_the_first_is_the_last(m, size):
    x = fenced(noise(size))
    assert_gives(m.previous, [x, 0], x[-1], np.roll(x, 1))
    assert_gives(m.previous, [x, -(2**63)], x[(2**63 - 1) % size], np.roll(x, 1))


@pytest.mark.parametrize("size", [1, 17, 64, 333, 50_001])
def test_an_output_may_overlap_the_input(m, size):
    for path in each_path():
        x = np.ones(size)
        assert_same_bits(m.shrink(x, out=x), np.full(size, 0.999), path)
        for first, step in [(0, 1), (2, 1), (1, -1)]:
            memory = noise(size + 2)
            x, out = memory[1:-1], memory[first : first + size][::step]
            expected = x - x * 0.001
            assert_same_bits(m.shrink(x, out=out), expected, path)


@pytest.mark.parametrize(("size", "path"), [(0, None), (5, "reference"), (1000, "staged")])
def test_the_layout_does_not_change_the_result(m, size, path):
    x = noise(size)
    views = [x[::-1], noise(3 * size)[::3], np.broadcast_to(2.5, size)]
    for given in (*views, x.astype(">f8"), np.frombuffer(b"!" + x.tobytes(), offset=1)):
        dense = np.array(given, np.float64)
        assert_gives(m.shrink, [given], dense - dense * 0.001)
        assert path in (None, kiln.last_call().path)


@pytest.mark.parametrize("dispatch", [1, 2, 3], ids=["on", "off", "verify"])
def test_an_empty_array_may_have_a_null_pointer(library, dispatch):
    # A kiln_array is its data, then its dtype and rank in one word, and then its extents.
    empty, result = ((ctypes.c_int64 * 18)(0, word) for word in (12 | 1 << 32, 0))
    call = (ctypes.c_int32 * 200)(dispatch)
    functions = ctypes.CDLL(library)
    assert functions.module_halve(empty, call) == 0
    assert functions.module_shrink(empty, result, call) == 0
    assert result[1:3] == empty[1:3]
    functions.kiln_free(ctypes.c_void_p(result[0]))


@pytest.mark.parametrize("dtype", [*INTEGERS, np.dtype(bool), np.dtype("f2"), *FLOATS], ids=str)
@pytest.mark.parametrize("size", [5, 1000])
def test_another_dtype_is_converted_or_refused(m, dtype, size):
    x = np.resize(special_values(dtype) if dtype.kind in "iu" else [0, 1, 2.5], size).astype(dtype)
    wide, before = x.astype(np.float64), x.copy()
    assert_gives(m.shrink, [x], wide - wide * 0.001)
    refusals = [lambda: m.halve(x), lambda: m.shrink(wide, out=x)] * (dtype != np.float64)
    if np.can_cast(dtype, np.int32):
        assert_gives(m.narrow, [x], x.astype(np.int32))
    else:
        refusals.append(lambda: m.narrow(x))
    for _ in each_path():
        for refused in refusals:
            with pytest.raises(TypeError, match=r"must be (exactly f64|i32)"):
                refused()
    assert_same_bits(x, before)


@pytest.mark.parametrize("name", ["lifted", "gather", "scatter", "store"])
@pytest.mark.parametrize("index", [3, -4, 2**40, 2**61, -(2**63)])
def test_the_first_index_out_of_range_fails_the_call(m, name, index):
    at = np.zeros(100_000, np.int64)
    at[[30_001, 30_002, -1]] = index, 4, 5
    x = fenced(np.ones(3))
    for _ in each_path():
        with pytest.raises(IndexError, match=rf"k:\d+: index {index} is out of range for 3 elem"):
            getattr(m, name)(x, at)
        assert x.tolist() == [1, 1, 1]
        with pytest.raises(IndexError, match="index 0 is out of range for 0 elements"):
            getattr(m, name)(x[3:], at)


def test_a_million_updates_of_one_bin(m):
    at, expected = np.full(10**6, 2), np.array([0, 0, 10**6, 0])
    assert_gives(m.tally, [expected * 0, at], expected)
    assert_gives(m.tally, [np.zeros(4, np.float32), at], expected.astype(np.float32))
    assert_gives(m.tally_records, [{"v": at * 1.0, "w": at * 0.0}], expected)
    for _ in each_path():
        bins = np.zeros(4)
        m.store(bins, at)
        assert bins.tolist() == expected.tolist()


@pytest.mark.parametrize("path", PATHS[::3], ids=str)
def test_two_host_threads_call_one_kernel_and_one_plan(m, path):
    a = np.eye(100) + 0.5
    plan, others = m.busy.prepare(a), [noise(a.size, seed=i).reshape(a.shape) for i in range(8)]

    def results(b):
        with kiln.options(**path):
            return m.busy(a, b).tobytes(), plan(b).tobytes()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(results, others)) == list(map(results, others))


def in_new_process(library, script, prefix=(), **variables):
    """`work()` takes a fold, a map, a product and a factorisation, each with threads."""
    start = f"""
import kiln, os, numpy as np, zlib
m = kiln.load({str(library)!r})
work = lambda: zlib.crc32(m.busy(np.eye(400) + 0.5, np.tri(400)))
threads = lambda: len(os.listdir('/proc/self/task'))
"""
    command = [*prefix, sys.executable, "-c", start + script]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1", "KILN_THREADS": ""} | variables
    return subprocess.check_output(command, env=env, text=True, timeout=60).split()


def test_the_child_of_a_fork_gives_the_same_result(library):
    script = "a = work(); assert threads() == 2; os.fork() and os.wait(); print(work() == a)"
    assert in_new_process(library, script, KILN_THREADS="2") == ["True"] * 2


def test_there_are_no_more_threads_than_are_allowed(library):
    script, cpus = "work(); print(threads())", sorted(os.sched_getaffinity(0))
    assert in_new_process(library, script, KILN_THREADS="1") == ["1"]
    for count in (1, 2):
        pinned = ["taskset", "-c", ",".join(map(str, cpus[:count]))]
        assert int(*in_new_process(library, script, pinned)) <= count


def test_linked_modules_each_keep_their_own_private_names(tmp_path):
    for name, fields, factor in (("one", "v: f64, w: f64", 1), ("two", "w: f64, v: f64", 2)):
        (tmp_path / f"{name}.k").write_text(f"""
            shape(Cell) {{ {fields} }}
            fn f(x: f64) -> f64 {{ return x * {factor}.0 }}
            kernel get(cells: Cell[n]) -> f64 {{
                init(cells) | kernel k |> reduce {{ s[f64]  s += f(k.v) }} | reduce r |> return r.s
            }}""")
        output_of(KILN, "build", tmp_path / f"{name}.k", "-o", tmp_path / f"{name}.o")
    both, libraries = tmp_path / "both.so", output_of(KILN, "config", "--libs").split()
    output_of("g++", "-shared", *tmp_path.glob("*.o"), *libraries, "-o", both)
    cells = {"v": np.ones(50_000), "w": np.zeros(50_000)}
    assert_gives(kiln.load(both, module="one").get, [cells], 50_000.0)
    assert_gives(kiln.load(both, module="two").get, [cells], 100_000.0)


# Where a chain of shared values stands, with its last as LAST.
CHAINS = {
    "arrays": "kernel f(t0: f64[n]) -> f64[n] { CHAIN return LAST }",
    "scalars": "kernel f(t0: f64) -> f64 { CHAIN return LAST }",
    "a fold": "fastmath kernel f(t0: f32[m, n]) -> f32[m] { CHAIN return sum(LAST, axis=-1) }",
    "a lifted fn": """fn g(t0: f64) -> f64 { CHAIN return LAST }
        kernel f(x: f64[n]) -> f64[n] { return g(x) }""",
    "an index": "kernel f(x: f64[n]) -> f64[n] { const t0 = arange(n) CHAIN return x[LAST % n] }",
    "an extent": "kernel f(x: f64[n]) -> f64 { const t0 = n CHAIN return sum(x[:LAST % 5]) }",
    "pairs": """shape(Cell) { v: f64, w: f64 }
        kernel f(cells: mut Cell[n]) {
            init(cells) | kernel k |> pairwise {
                const t0 = k.v - k.other.v CHAIN k.w += LAST  k.other.w -= LAST
            } | computed c |> { }
        }""",
}


def chain(place, count):
    lines = "".join(f"\nconst t{i + 1} = t{i} * t{i} + t{i}\n" for i in range(count))
    return CHAINS[place].replace("CHAIN", lines).replace("LAST", f"t{count}")


@pytest.mark.parametrize("place", CHAINS)
def test_code_grows_linearly_with_a_chain_of_shared_values(place, tmp_path):
    def printed_size(count):
        (tmp_path / "chain.k").write_text(chain(place, count))
        command = [KILN, "build", tmp_path / "chain.k", "--emit=cpp", "-o", "-"]
        return len(re.sub(r"\d+", "0", output_of("timeout", 60, *command)))

    assert printed_size(80) < 2 * printed_size(40)


def test_a_chain_of_shared_values_gives_its_last(tmp_path):
    x = np.linspace(-1, 0, 50)
    *_, last = itertools.accumulate(range(40), lambda t, _: t * t + t, initial=x)
    assert_gives(build(chain("arrays", 40), tmp_path).f, [x], last)
