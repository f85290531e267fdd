"""`cholesky`, `ldlt`, `solve` and `inertia` against NumPy, on hard matrices and on every path."""

import json
import os
import platform
import subprocess
import sys
from functools import cache

import kiln
import numpy as np
import pytest
from random_programs.paths import KILN, REFERENCE, ROOT, assert_same_bits, build, output_of

EXAMPLES = ROOT / "examples/linear_algebra"
PATHS = [REFERENCE, *({"isa": i, "threads": t} for i in ("v3", "v4") for t in (1, 2, 3, 8))]

SOURCE = """
kernel tried<T: f32 | f64>(a: T[..., n, n]) -> (T[..., n, n], bool[...], i64[..., 3]) {
    const f = cholesky(a, check=false)
    return f.l, f.ok, inertia(f)
}
kernel definite<T: f32 | f64>(a: T[..., n, n], b: T[..., n, k])
    -> (T[..., n, k], T[..., n, k], T[..., n, k]) {
    const f = cholesky(a)
    return solve(f, b), solve(f.l, b), solve(f.l.mT, b)
}
kernel pivoted<T: f32 | f64>(a: T[..., n, n], u: f64)
    -> (T[..., n, n], T[..., n, n], i64[..., n], i64[..., 3]) {
    const f = ldlt(a, u=u)
    return f.l, f.d, f.perm, inertia(f)
}
kernel indefinite<T: f32 | f64>(a: T[..., n, n], b: T[..., n, k]) -> T[..., n, k] {
    return solve(ldlt(a), b)
}
kernel mixed(a: i32[c, n, n], one: f32[n, n], v: f64[c, n], w: f64[n], m: f64[e, 1, n, 2])
    -> (f64[c, n], f64[c, n], f64[e, c, n, 2], f64[e, 1, n, 2]) {
    const f = ldlt(a)
    return solve(f, v), solve(f, w), solve(f, m), solve(cholesky(one), m)
}
kernel vectors(a: f64[n, n], b: f64[..., n]) -> f64[..., n] { return solve(cholesky(a), b) }
kernel pivoted_vectors(a: f64[n, n], b: f64[..., n]) -> f64[..., n] { return solve(ldlt(a), b) }
kernel overwrite(a: mut f64[n, n]) { a = cholesky(a).l }
"""


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    return build(SOURCE, tmp_path_factory.mktemp("factorizations"))


@cache
def example(name):
    return kiln.load(EXAMPLES / f"{name}.k")


def on_every_path(kernel, *arguments):
    """The results, which have the same bits on all of them."""
    results = []
    for path in PATHS:
        with kiln.options(**path):
            result = kernel(*arguments)
        results.append(result if isinstance(result, tuple) else (result,))
        for actual, expected in zip(results[-1], results[0], strict=True):
            assert_same_bits(actual, expected, str(path))
    return result


def run_python(script, folder, **settings):
    settings = os.environ | {"KILN_DISPATCH": "on"} | settings
    command = [sys.executable, "-c", script]
    return subprocess.run(
        command, cwd=folder, env=settings, capture_output=True, text=True, check=False
    )


def lower(a):
    """With NaN in the triangle that must not count."""
    return np.where(np.tri(a.shape[-1], dtype=bool), a, a.dtype.type(np.nan))


def symmetric(rng, n, batch=()):
    a = rng.uniform(-1, 1, (*batch, n, n))
    return np.tril(a) + np.tril(a, -1).mT


def definite(rng, n, batch=()):
    root = rng.standard_normal((*batch, n, n + 2))
    a = root @ root.mT + np.eye(n)
    return (a + a.mT) / 2


def scaled_rows(rng, n):
    scales = np.ones(n)
    scales[rng.choice(n, n // 8, replace=False)] = 1000
    return symmetric(rng, n) * np.outer(scales, scales)


def zero_diagonal(rng, n):
    return symmetric(rng, n) * (1 - np.eye(n))


def singular_blocks(rng, n):
    """Each block has rank 1, and is at most a quarter of the matrix."""
    a, size = symmetric(rng, n), min(96 if n > 1024 else 48, max(n // 4, 1))
    for first in range(0, n, size):
        v = rng.standard_normal(min(size, n - first))
        a[first : first + size, first : first + size] = np.outer(v, v)
    return a


def anti_diagonal(rng, n):
    return symmetric(rng, n) * np.eye(n)[::-1]


def kkt(rng, n):
    """The barrier terms of an interior-point method, from 1e-8 to 1e8, and its constraints."""
    constraints = rng.standard_normal((n // 3, n - n // 3))
    barrier = np.diag(10 ** rng.permutation(np.linspace(-8, 8, n - n // 3)))
    return np.block([[barrier, constraints.T], [constraints, np.zeros((n // 3, n // 3))]])


HARD = [symmetric, scaled_rows, zero_diagonal, singular_blocks, anti_diagonal, kkt]


def backward_error(a, x, b):
    """The worst among the matrices and the columns, in the infinity norm."""
    a, x, b = (array.astype(np.longdouble) for array in (a, x, b))
    scale = abs(a).sum(-1).max(-1)[..., None] * abs(x).max(-2) + abs(b).max(-2)
    return (abs(a @ x - b).max(-2) / scale).max()


def tolerance(dtype):
    return 1e-13 if dtype == np.float64 else 1e-13 * 2**29


def signs_of(eigenvalues, zero=0):
    counts = [eigenvalues > zero, eigenvalues < -zero, abs(eigenvalues) <= zero]
    return np.stack(counts, axis=-1).sum(-2)


def check_cholesky(module, a, b):
    triangle, ok, signs = on_every_path(module.tried, lower(a))
    assert np.all(ok)
    assert (signs == [a.shape[-1], 0, 0]).all()
    assert not np.triu(triangle, 1).any()
    np.testing.assert_allclose(
        triangle @ triangle.mT, a, rtol=0, atol=tolerance(a.dtype) * abs(a).max()
    )
    solutions = on_every_path(module.definite, lower(a), b)
    for matrix, x in zip((a, triangle, triangle.mT), solutions, strict=True):
        assert backward_error(matrix, x, b) <= tolerance(a.dtype)


def check_ldlt(module, a, b, u=0.01):
    triangle, d, perm, signs = on_every_path(module.pivoted, lower(a), u)
    rows = np.take_along_axis(a, perm[..., :, None], -2)
    permuted = np.take_along_axis(rows, perm[..., None, :], -1)
    assert (np.sort(perm) == np.arange(a.shape[-1])).all()
    assert (np.triu(triangle) == np.eye(a.shape[-1])).all()
    assert abs(triangle).max() <= 1.0001 / u
    pairs = np.diagonal(d, -1, -2, -1) != 0
    assert not (pairs[..., 1:] & pairs[..., :-1]).any()
    assert (
        abs(triangle @ d @ triangle.mT - permuted).max() <= 300 * tolerance(a.dtype) * abs(a).max()
    )
    assert backward_error(a, on_every_path(module.indefinite, lower(a), b), b) <= tolerance(a.dtype)
    return signs


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("batch", "n", "k"),
    [
        ((), 1, 1),
        ((), 23, 2),
        ((), 131, 29),
        ((), 389, 5),
        ((3, 17), 3, 1),
        ((203,), 8, 3),
        ((19,), 29, 1),
        ((3,), 205, 210),
    ],
)
def test_cholesky(module, dtype, batch, n, k):
    rng = np.random.default_rng(n)
    a, b = definite(rng, n, batch), rng.standard_normal((*batch, n, k))
    check_cholesky(module, a.astype(dtype), b.astype(dtype))


@pytest.mark.parametrize("make", HARD)
@pytest.mark.parametrize("n", [2, 9, 64, 97, 203, 389])
def test_ldlt_of_hard_matrices(module, make, n):
    rng = np.random.default_rng(n)
    a = make(rng, n)
    signs = check_ldlt(module, a, rng.standard_normal((n, 1)))
    # NumPy cannot tell the signs of the smallest eigenvalues of `kkt`, but they are known.
    expected = [n - n // 3, n // 3, 0] if make is kkt else signs_of(np.linalg.eigvalsh(a))
    assert list(signs) == list(expected)


@pytest.mark.parametrize("make", [*HARD, definite])
def test_large_systems(module, make):
    rng = np.random.default_rng(1)
    a, b = make(rng, 1103), rng.standard_normal((1103, 3))
    x = module.indefinite(lower(a), b)
    assert backward_error(a, x, b) <= 1e-13
    with kiln.options(**(REFERENCE if make is kkt else {"isa": "v3", "threads": 3})):
        assert_same_bits(module.indefinite(a, b), x)


def test_large_tiles_keep_the_bits(module):
    a = symmetric(np.random.default_rng(2), 2003) + 100 * np.eye(2003)
    triangle = module.tried(a)[0]
    assert not np.triu(triangle, 1).any()
    for path in PATHS[2::2]:
        with kiln.options(**path):
            assert_same_bits(module.tried(a)[0], triangle)
    assert_same_bits(triangle[:150, :150], module.tried(a[:150, :150])[0])
    np.testing.assert_allclose(triangle[-9:] @ triangle.T, a[-9:], rtol=0, atol=1e-12)


def test_a_batch_that_is_written_past_the_cache(module):
    a = np.tile(definite(np.random.default_rng(0), 8, (7,)), (7200, 1, 1))
    a[-40, 3, 3] = -1
    triangle = module.tried(a)[0]
    assert np.isnan(triangle[-40, 7]).all()
    triangle[-40] = triangle[-47]
    assert_same_bits(triangle, np.tile(module.tried(a[:7])[0], (7200, 1, 1)))


@pytest.mark.parametrize("seed", range(16))
def test_random_systems(module, seed):
    rng = np.random.default_rng([7, seed])
    n, k = int(2 ** rng.uniform(1, 8.2)), int(2 ** rng.uniform(0, 6))
    count, dtype = int(rng.integers(1, 2 + 300 // n)), rng.choice([np.float32, np.float64])
    b = rng.standard_normal((count, n, k)).astype(dtype)
    check_cholesky(module, definite(rng, n, (count,)).astype(dtype), b)
    a = np.stack([rng.choice(HARD[:-1])(rng, n) for _ in range(count)]).astype(dtype)
    check_ldlt(module, a, b, rng.choice([0.01, 0.1, 0.5]))


@pytest.mark.parametrize(("n", "rank"), [(1, 0), (5, 2), (60, 59), (150, 0), (150, 40), (300, 211)])
@pytest.mark.parametrize("is_definite", [True, False])
def test_singular_matrices(module, n, rank, is_definite):
    rng = np.random.default_rng(rank)
    root = rng.standard_normal((n, rank))
    a = root * (1 if is_definite else rng.choice([-1, 1], rank)) @ root.T
    signs = on_every_path(module.pivoted, lower(a), 0.01)[3]
    assert list(signs) == list(signs_of(np.linalg.eigvalsh(a), 1e-9))
    assert signs[2] == n - rank
    for k in (1, 5):
        b = a @ rng.standard_normal((n, k))
        x = on_every_path(module.indefinite, lower(a), b)
        assert backward_error(a, x, b) <= 1e-13 if rank else not x.any()
        b[:, -1] += 1e-6 * rng.standard_normal(n)
        for path in PATHS:
            with kiln.options(**path), pytest.raises(ValueError, match="system 1 is singular"):
                module.indefinite(np.stack([np.eye(n), a, a]), b)


def test_the_first_inconsistent_vector_is_named(module):
    a, b = np.ones((2, 2)), np.ones((500, 2))
    assert (on_every_path(module.pivoted_vectors, a, b) == [1, 0]).all()
    b[[301, 303, 450], 0] = 2
    for path in PATHS:
        with kiln.options(**path), pytest.raises(ValueError, match="system 301 is singular"):
            module.pivoted_vectors(a, b)


def test_a_small_pivot_is_not_a_zero_one(module):
    for ones in (1, 100):
        a = np.diag([1e300, -1e-300, 5e-324, *[1.0] * ones])
        assert list(module.pivoted(a, 0.01)[3]) == [2 + ones, 1, 0]
        assert_same_bits(module.indefinite(a, a.sum(1, keepdims=True)), np.ones((len(a), 1)))
    a = np.array([[1e16, 1e16, 0], [1e16, 1e16, 1], [0, 1, 0]])
    assert list(module.pivoted(a, 0.01)[3]) == [2, 1, 0]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("n", [4, 210])
def test_what_is_not_finite_is_not_hidden(module, n, bad):
    a = definite(np.random.default_rng(0), n)
    a[n - 1, 1] = bad
    assert not on_every_path(module.tried, a)[1]
    assert not np.isfinite(on_every_path(module.pivoted, a, 0.01)[1]).all()
    x = on_every_path(module.indefinite, a, np.ones((n, 1)))
    assert np.isnan(x).any() or not np.isnan(bad)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n", [6, 130])
def test_it_does_not_matter_which_nan_a_matrix_has(module, n, dtype):
    rng = np.random.default_rng(n)
    a = symmetric(rng, n, (4,)).astype(dtype)
    places = rng.random(a.shape) < np.where(np.eye(n), 3 / n, 1 / n**2)
    a[:, 0, 0] = np.inf
    a[places] = np.nan
    expected = module.pivoted(a, 0.01)
    # Quiet and signalling, of either sign, with payloads of every length.
    bits = a.view(f"u{a.itemsize}")
    payloads = 1 << rng.integers(np.finfo(dtype).nmant, size=places.sum())
    bits[places] = rng.choice([np.inf, -np.inf], len(payloads)).astype(dtype).view(bits.dtype)
    bits[places] |= payloads.astype(bits.dtype)
    for pair in zip(on_every_path(module.pivoted, a, 0.01), expected, strict=True):
        assert_same_bits(*pair)


@pytest.mark.parametrize(("count", "n", "pivot"), [(70, 5, 3), (9, 40, 0), (4, 300, 201)])
def test_a_matrix_that_is_not_positive_definite(module, count, n, pivot):
    a = definite(np.random.default_rng(0), n, (count,))
    a[2, pivot, pivot] = a[-1, 0, 0] = 0
    triangle, ok, _ = on_every_path(module.tried, a)
    assert list(np.flatnonzero(~ok)) == [2, count - 1]
    assert (np.isnan(triangle[2]) == np.tri(n)).all()
    np.testing.assert_allclose(triangle[ok], np.linalg.cholesky(a[ok]), atol=1e-10)
    message = rf"factor\.k:4: matrix 2 is not positive definite: pivot {pivot} is"
    for path in PATHS:
        with kiln.options(**path), pytest.raises(ValueError, match=message):
            example("factor").factor(a)


def test_a_failed_call_leaves_its_argument(module):
    a = np.array([[4.0, 9.0], [2.0, 1.0]])
    with pytest.raises(ValueError, match="the matrix is not positive definite: pivot 1"):
        module.overwrite(a)
    assert a.tolist() == [[4, 9], [2, 1]]
    a[1, 1] = 10
    module.overwrite(a)
    assert a.tolist() == [[2, 0], [1, 3]]


@pytest.mark.parametrize("u", [-0.1, 0.6, np.nan])
def test_a_bad_threshold(module, u):
    with pytest.raises(ValueError, match=r"must be from 0 to 0\.5"):
        module.pivoted(np.eye(2), u)


@pytest.mark.parametrize(("batch", "n", "k"), [((), 0, 3), ((0,), 4, 3), ((20,), 0, 1), ((), 3, 0)])
def test_empty_arrays(module, batch, n, k):
    a, b = np.broadcast_to(np.eye(n), (*batch, n, n)), np.ones((*batch, n, k))
    assert np.all(on_every_path(module.tried, a)[1])
    assert on_every_path(module.definite, a, b)[0].shape == b.shape
    assert on_every_path(module.indefinite, a, b).shape == b.shape
    assert (on_every_path(module.pivoted, a, 0.01)[3] == [n, 0, 0]).all()


def test_types_promote_and_leading_axes_broadcast(module):
    rng = np.random.default_rng(0)
    a, one = (symmetric(rng, 5, (3,)) * 50).astype("i4"), definite(rng, 5).astype("f4")
    v, w, m = (rng.standard_normal(shape) for shape in ((3, 5), 5, (4, 1, 5, 2)))
    results = on_every_path(module.mixed, a, one, v, w, m)
    expected = [np.linalg.solve(*x) for x in ((a, v[..., None]), (a, w), (a, m), (one, m))]
    for actual, wanted in zip(results, [expected[0][..., 0], *expected[1:]], strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-6, strict=True)
    a, b = definite(rng, 70), rng.standard_normal((2, 31, 70))
    x = on_every_path(module.vectors, np.asfortranarray(a), b)
    assert_same_bits(x[1], module.definite(a, b[1].T)[0].T)


def test_the_example_kernels():
    rng = np.random.default_rng(0)
    a, b = definite(rng, 50), rng.standard_normal(50)
    np.testing.assert_allclose(example("factor").solve_spd(a, b), np.linalg.solve(a, b))
    a = zero_diagonal(rng, 50)
    np.testing.assert_allclose(example("factor").solve_symmetric(a, b), np.linalg.solve(a, b))
    plan = example("factor").solve_symmetric.prepare(a=a)
    assert_same_bits(plan(b), example("factor").solve_symmetric(a, b))
    with pytest.raises(ValueError, match="the matrix is not positive definite: pivot 0"):
        example("factor").solve_spd.prepare(a=a)(b)
    triangle, d, perm = example("factor").factor_symmetric(a)
    np.testing.assert_allclose(triangle @ d @ triangle.T, a[perm][:, perm], atol=1e-13)


def test_the_threshold_decides_what_is_delayed(module):
    a = np.diag(np.abs(np.arange(100.0) - 95) + 1)
    for entry, is_delayed in ((99, False), (101, True)):
        a[99, 95] = entry
        assert (example("factor").factor_symmetric(a)[2][95] != 95) == is_delayed
        assert module.pivoted(a, 0.1)[2][95] != 95
        assert module.pivoted(a, 0)[2][95] == 95


def test_the_gaussian_process():
    rng = np.random.default_rng(0)
    x, y, at = rng.uniform(0, 5, (120, 2)), rng.standard_normal(120), rng.uniform(0, 5, (7, 2))
    own, between = (np.exp(-((x[:, None] - z) ** 2).sum(-1) / (2 * 0.8**2)) for z in (x, at))
    own += 0.1**2 * np.eye(120)
    process = example("gaussian_process")
    mean, variance = on_every_path(process.predict, x, y, 0.8, 0.1, at)
    np.testing.assert_allclose(mean, between.T @ np.linalg.solve(own, y))
    np.testing.assert_allclose(variance, 1 - (between * np.linalg.solve(own, between)).sum(0))
    plan = process.predict.prepare(x=x, y=y, scale=0.8, noise=0.1)
    assert_same_bits(plan(at), (mean, variance))
    likelihood = -(y @ np.linalg.solve(own, y) + np.linalg.slogdet(2 * np.pi * own)[1]) / 2
    assert process.log_likelihood(x, y, 0.8, 0.1) == pytest.approx(likelihood)


def test_a_plan_factors_once(tmp_path):
    script = f"""
import kiln, numpy as np
process = kiln.load({str(EXAMPLES / "gaussian_process.k")!r})
x = np.arange(300.0)[:, None]
plan = process.predict.prepare(x=x, y=x[:, 0], scale=1.0, noise=0.1)
prepared = open("trace.json").read()
plan(x[:5])
print('"factor"' in prepared, open("trace.json").read() == prepared)
"""
    assert run_python(script, tmp_path, KILN_TRACE_FILE="trace.json").stdout == "True True\n"


def test_the_trace_shows_each_task_after_what_it_needs(kiln, tmp_path):
    (tmp_path / "a.k").write_text("""
        const i = arange(500)
        const a = where(i[:, None] == i, 500.0, 1.0)
        print.ln("{{ cholesky(a).ok }} {{ inertia(ldlt(a)) }}")
    """)
    (tmp_path / "trace.json").write_text("left by an earlier run")
    settings = {"KILN_TRACE_FILE": "trace.json", "KILN_THREADS": "2", "KILN_DISPATCH": "on"}
    assert kiln("run", "a.k", env=settings).stdout == "true [500 0 0]\n"
    events = [e for e in json.loads((tmp_path / "trace.json").read_text()) if e["ph"] == "X"]
    assert {"factor", "solve", "settle"} <= {e["name"] for e in events if e["cat"] == "ldlt"}
    tasks = [e | e["args"] for e in events if e["cat"] == "cholesky"]
    finished = [t for t in tasks if t["name"] in ("factor", "solve")]
    ends = {(t["step"], t["block"]): t["ts"] + t["dur"] for t in finished}
    blocks = max(ends)[0] + 1
    assert len(finished) == len(ends) == blocks * (blocks + 1) // 2 > 1
    for t in tasks:
        needed = [(step, block) for step in range(*t["from"]) for block in (t["step"], t["block"])]
        needed += [(t["step"], t["step"])] * (t["name"] == "solve")
        assert all(ends[tile] <= t["ts"] + 0.01 for tile in needed)

    refused = kiln("run", "a.k", env=settings | {"KILN_TRACE_FILE": "missing/trace.json"})
    assert refused.stderr.count('cannot write KILN_TRACE_FILE "missing/trace.json"') == 1


def test_no_memory_for_the_workspace_is_an_error(tmp_path):
    script = f"""
import kiln, numpy as np, resource
factor = kiln.load({str(EXAMPLES / "factor.k")!r}).factor
a, out = np.eye(4000), np.empty((4000, 4000))
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (30 << 20), -1))
factor(a, out=out)
"""
    done = run_python(script, tmp_path, KILN_THREADS="1")
    assert "MemoryError" in done.stderr
    assert "cannot allocate the workspace of `cholesky`" in done.stderr


def test_a_program_that_does_not_factor_links_none_of_it(tmp_path):
    def symbols(expression):
        (tmp_path / "a.k").write_text(
            f"kernel f(a: f64[n, n]) -> f64[n, n] {{ return {expression} }}"
        )
        output_of(KILN, "build", tmp_path / "a.k", "--emit=obj", "-o", tmp_path / "a.o")
        libraries = output_of(KILN, "config", "--libs").split()
        output_of("g++", "-shared", tmp_path / "a.o", *libraries, "-o", tmp_path / "a.so")
        return output_of("nm", "-C", tmp_path / "a.so")

    with_factor, without = symbols("cholesky(a).l"), symbols("a @ a")
    for name in ("run_cholesky", "run_graph", "TaskTrace"):
        assert name in with_factor
        assert name not in without


def test_thread_sanitizer_finds_no_race(tmp_path):
    core = ["task_graph", "task_trace", "threads", "settings", "memory", "machine", "message"]
    parts = [*(f"core/{name}" for name in core), "factorizations/graphs", "factorizations/team"]
    sources = [ROOT / f"runtime/{part}.cpp" for part in parts]
    sources += [ROOT / "tests/hosts/races/factorizations.cpp"]
    flags = [
        "-std=c++23",
        "-O1",
        "-fsanitize=thread",
        *output_of(KILN, "config", "--cflags").split(),
    ]
    flags += ["-march=x86-64-v3"] * (platform.machine() == "x86_64")

    (tmp_path / "all.cpp").write_text("".join(f'#include "{source}"\n' for source in sources))
    output_of("g++", *flags, tmp_path / "all.cpp", "-lgomp", "-o", tmp_path / "races")
    # Older sanitizers cannot cope with the addresses that newer kernels choose at random.
    fixed_addresses = ["setarch", "-R"]
    if subprocess.run([*fixed_addresses, "true"], capture_output=True, check=False).returncode:
        fixed_addresses = []
    assert output_of(*fixed_addresses, tmp_path / "races") == "-1 200 0 1\n" * 3
