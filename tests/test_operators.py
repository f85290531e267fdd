"""Lazy operators against dense matrices in NumPy, and against the loops that define their bits.

KILN_SEED is the first seed of the random trees, and KILN_OPERATORS their number.
"""

import re
import sys
from functools import cache, reduce

import kiln
import numpy as np
import pytest
from random_programs import operators
from random_programs.operators import JOINS, length, written
from random_programs.paths import KILN, ROOT, assert_same_bits, output_of
from volume import seeds

SEEDS = seeds(4, 24, "KILN_OPERATORS")
#: Times the same product of absolute values. The inner extents of a tree add up to less than 500.
ROUNDING = 500 * np.finfo("f8").eps

compiled = cache(kiln.compile)


@pytest.fixture(autouse=True)
def verify():
    with kiln.options(dispatch="verify"):
        yield


def normal(*shapes, dtype="f8"):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape).astype(dtype) for shape in shapes]


def assert_close(actual, expected, tolerance=1e-12):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, 0, tolerance * np.abs(expected).max(initial=0))


def assert_within_rounding(actual, expected, bound):
    assert np.shape(actual) == np.shape(expected)
    assert np.all(np.abs(actual - expected) <= ROUNDING * bound)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_tree(seed):
    generator = operators.Generator(seed, has_weights=seed % 2 == 1)
    rows = generator.size()
    columns = generator.pick([rows, generator.size()])
    a = generator.tree(rows, columns, depth=3)
    used = {k: v for k, v in generator.parameters.items() if k in re.findall(r"\w+", a.text)}
    # Either direction takes many vectors in half of the trees.
    wide_x, wide_y = (", m", "") if seed % 4 < 2 else ("", ", m")
    x_type, y_type = f"f64[{written(columns)}{wide_x}]", f"f64[{written(rows)}{wide_y}]"
    forward, backward = f"f64[{written(rows)}{wide_x}]", f"f64[{written(columns)}{wide_y}]"
    source = f"""
        kernel tree(extents: f64[c, m, n], x: {x_type}, y: {y_type},
                    {"".join(f"{name}: {kind}, " for name, (kind, _) in used.items())})
            -> ({forward}, {backward}, {forward}, {backward}) {{
            const A = {a.text}
            const F = fuse(A)
            return A @ x, A.H @ y, F @ x, F.H @ y
        }}"""
    print(source)
    extents = np.zeros((operators.COUNT, length(["m"]), length(["n"])))
    x, y = normal((length(columns), 5)[: 1 + bool(wide_x)], (length(rows), 5)[: 1 + bool(wide_y)])
    results = compiled(source).tree(extents, x, y, *(value for _, value in used.values()))
    ax, ahy, fused_ax, fused_ahy = results

    w, v = generator.weights(a.domain, len(x)), generator.weights(a.range, len(y))
    ax_bound, ahy_bound = a.bound @ np.abs(x), (a.bound.T * v / w[:, None]) @ np.abs(y)
    assert_within_rounding(ax, a.matrix @ x, ax_bound)
    assert_within_rounding(ahy, (a.matrix.T * v / w[:, None]) @ y, ahy_bound)
    assert_within_rounding((ax.T * v) @ y, (x.T * w) @ ahy, (ax_bound.T * v) @ np.abs(y))
    assert_within_rounding(fused_ax, ax, ax_bound)
    assert_within_rounding(fused_ahy, ahy, ahy_bound)


def block_kernels(wide):
    """Each block operator of `p`, batched and as the loop that the manual gives."""
    signature = f"""(p: f64[c, m, n], x: f64[c * n{wide}], y: f64[c * m{wide}])
        -> (f64[c * m{wide}], f64[c * n{wide}], f64[c * m{wide}], f64[n{wide}], f64[m{wide}],
            f64[c * n{wide}])"""
    adjoint = "p[i].T @ {}" if wide else "{} @ p[i]"
    return f"""
        kernel batched{signature} {{
            const D = blockdiag(p)  const V = vstack(p)  const H = hstack(p)
            return D @ x, D.H @ y, V @ x[:n], V.H @ y, H @ x, H.H @ y[:m]
        }}
        kernel looped{signature} {{
            var dx = zeros(f64, [c * m{wide}])  var dy = zeros(f64, [c * n{wide}])
            var vx = dx  var vy = zeros(f64, [n{wide}])
            var hx = zeros(f64, [m{wide}])  var hy = dy
            for i in 0..c {{
                const xi = x[i * n:(i + 1) * n]
                const yi = y[i * m:(i + 1) * m]
                dx[i * m:(i + 1) * m] = p[i] @ xi
                dy[i * n:(i + 1) * n] = {adjoint.format("yi")}
                vx[i * m:(i + 1) * m] = p[i] @ x[:n]
                vy += {adjoint.format("yi")}
                hx += p[i] @ xi
                hy[i * n:(i + 1) * n] = {adjoint.format("y[:m]")}
            }}
            return dx, dy, vx, vy, hx, hy
        }}"""


@pytest.mark.parametrize("width", [(), (7,)])
@pytest.mark.parametrize(("c", "m", "n"), [(1, 1, 1), (24, 48, 48), (5, 37, 70), (300, 3, 2)])
def test_batched_blocks_have_the_bits_of_the_loop(c, m, n, width):
    module = compiled(block_kernels(", k" if width else ""))
    p, x, y = normal((c, m, n), (c * n, *width), (c * m, *width))
    batched = module.batched(p, x, y)
    d, v, h = (join(*p) for join in JOINS.values())
    dense = d @ x, d.T @ y, v @ x[:n], v.T @ y, h @ x, h.T @ y[:m]
    for actual, looped, expected in zip(batched, module.looped(p, x, y), dense, strict=True):
        assert_same_bits(actual, looped)
        assert_close(actual, expected)


CASES = """
kernel listed(a: f64[m, n], b: f32[m, n], d: f64[m], x: f64[2 * n], y: f64[2 * m])
    -> (f64[2 * m], f64[2 * m], f64[2 * n], f64[2 * n], f64[m], f64[m]) {
    const D = blockdiag(dense(a), dense(b))
    return D @ x, concat(a @ x[:n], b @ x[n:]), D.H @ y, concat(y[:m] @ a, y[m:] @ b),
        fuse(hstack(diag(d) @ dense(a), 3 * dense(b))) @ x,
        0.0 + (d[:, None] * a) @ x[:n] + (3 * f64(b)) @ x[n:]
}

kernel rewritten(a: f64[n, n], w: f64[n], x: f64[n], c: f64)
    -> (f64[n], f64[n], f64[n], f64[n], f64[n]) {
    const A = weighted(dense(a), domain=w, range=2.0 * w)
    const I = identity(n)
    return a @ x, (I @ A.H.H @ I + zero(n, n) @ A) @ x, (c * A.H).H / 4 @ I @ x,
        zero(n, n) @ diag(w * inf) @ x, (0 * diag(w * inf)) @ x
}

kernel lazy_chain(f: f64[depth, n, n], x: f64[n, k]) -> (f64[n, k], f64[n], f64[n]) {
    return compose(f) @ x, compose(f).H @ x[:, 0], fuse(dense(x.T) @ compose(f)).H @ x[0]
}

kernel promoted(a: f32[n, n], d: f64[n], x: f32[n], i: i16[n]) -> (f32[n], f64[n], f32[n]) {
    const twice = matfree(n, n, fn(v) { return v + v }, fn(v) { return 2 * v })
    const A = 0.5 * dense(a) @ twice + identity(n) / n
    return fuse(A, materialize=true) @ x, A @ diag(d) @ x, A @ i
}

kernel captured(x: f64[n, k]) -> f64[n, k] {
    var c = 2.0
    const A = matfree(n, n, fn(v) {
        if (v[0] < 0.0) { return c * cumsum(v) }
        var sums = v
        for i in 1..n { sums[i] += sums[i - 1] }
        return c * sums
    }, fn(v) { return c * flip(cumsum(flip(v))) })
    c = 100.0
    return A.H @ A @ x
}

kernel computed(a: f64[m, n], x: f64[n], k: i64) -> f64[m] {
    return fuse(dense(a[:, :k]) @ (identity(k) + diag(x))) @ x
}

kernel by_blocks(p: f64[c, m, n], q: f64[2, n, n], w: f64[c * n], v: f64[c * m], d: f64[2 * n])
    -> (f64[c * n], f64[2 * n], f64[n]) {
    const P = weighted(blockdiag(p), domain=w, range=v)
    const F = matfree(n, n, fn(u) { return flip(u) }, fn(u) { return flip(u) })
    const L = blockdiag(F, q[0].T)
    return fuse(P.H @ P - 0.5 * identity(c * n)) @ w,
        fuse(3 * L @ diag(d) @ blockdiag(q).H + diag(d)) @ d,
        fuse(hstack(q) @ (blockdiag(q) + vstack(q) @ hstack(identity(n), q[1])) @ vstack(q)) @ d[:n]
}

fn turned(angle: f64, v: f64[2]) -> f64[2] {
    const R = dense([[cos(angle), -sin(angle)], [sin(angle), cos(angle)]])
    return fuse(R @ R) @ hstack(R, R.H) @ vstack(identity(2), zero(2, 2)) @ v
}
kernel lifted(angles: f64[n]) -> f64[n, 2] { return turned(angles, [1.0, 0.0]) }
"""


def test_listed_blocks_have_the_bits_of_their_own_products():
    a, b, d, x, y = normal((21, 34), (21, 34), 21, 68, 42)
    results = compiled(CASES).listed(a, b.astype("f4"), d, x, y)
    for stacked, separate in zip(results[::2], results[1::2], strict=True):
        assert_same_bits(stacked, separate)


def test_rewrites_leave_no_rounding_and_no_nan():
    a, w, x = normal((13, 13), 13, 13)
    plain, same, scaled, *zeros = compiled(CASES).rewritten(a, np.abs(w), x, 0.7)
    assert_same_bits(same, plain)
    assert_same_bits(scaled, 0.7 / 4 * plain)
    assert_same_bits(zeros, np.zeros((2, 13)))


@pytest.mark.parametrize("weight", [0, -1, np.nan])
def test_weights_must_be_positive(weight):
    with pytest.raises(ValueError, match="weights must be positive"):
        compiled(CASES).rewritten(np.eye(2), [1, weight], np.ones(2), 1)


@pytest.mark.parametrize(("depth", "n"), [(0, 5), (1, 5), (2, 1), (7, 33)])
def test_a_chain_of_any_depth(depth, n):
    factors, x = normal((depth, n, n), (n, 3))
    whole = reduce(np.matmul, factors, np.eye(n))
    expected = whole @ x, x[:, 0] @ whole, whole.T @ x @ x[0]
    for actual, wanted in zip(compiled(CASES).lazy_chain(factors, x), expected, strict=True):
        assert_close(actual, wanted)
    fused = kiln.load(ROOT / "examples/kernels/operators.k").chain(factors, x[:, 0])
    assert_close(fused, whole @ x[:, 0])


def test_types_promote_as_for_arrays():
    a, d, x = normal((9, 9), 9, 9, dtype="f4")
    i = np.arange(9, dtype="i2")
    narrow, wide, from_integers = compiled(CASES).promoted(a, d.astype("f8"), x, i)
    whole = a + np.eye(9) / 9
    assert_close(narrow, whole @ x, 1e-6)
    assert_close(wide, whole @ (d.astype("f8") * x))
    assert_close(from_integers, whole @ i, 1e-6)


@pytest.mark.parametrize("columns", [0, 1, 6])
def test_a_fn_keeps_the_values_it_captured_and_takes_each_column(columns):
    (x,) = normal((11, columns))
    a = 2 * np.tri(11)
    assert_close(compiled(CASES).captured(x), a.T @ a @ x)


def test_computed_extents_are_compared_at_run_time():
    a, x = normal((4, 6), 6)
    assert_close(compiled(CASES).computed(a, x, 6), a @ ((1 + x) * x))
    with pytest.raises(ValueError, match="an axis has 6 elements where 5 are needed"):
        compiled(CASES).computed(a, x, 5)


def test_fuse_through_blocks():
    p, q, w, v, d = normal((4, 3, 5), (2, 5, 5), 20, 12, 10)
    w, v = np.exp(w), np.exp(v)
    big_p, (big_q, tall, wide) = JOINS["blockdiag"](*p), (join(*q) for join in JOINS.values())
    listed = JOINS["blockdiag"](np.eye(5)[::-1], q[0].T)
    expected = (
        big_p.T @ (v * (big_p @ w)) / w - 0.5 * w,
        3 * listed @ (d * (big_q.T @ d)) + d * d,
        wide @ (big_q + tall @ np.hstack([np.eye(5), q[1]])) @ tall @ d[:5],
    )
    for actual, wanted in zip(compiled(CASES).by_blocks(p, q, w, v, d), expected, strict=True):
        assert_close(actual, wanted)


def test_operators_in_a_lifted_fn():
    angles = np.linspace(0, 2, 37)
    expected = np.stack([np.cos(3 * angles), np.sin(3 * angles)], axis=1)
    assert_close(compiled(CASES).lifted(angles), expected)


PROBE = """
kernel probe(a: f64[n, n], u: f64[n, 2], d: f64[n], f: f64[c, n, n], e: f64[c * n]) -> f64 {{
    const M = matfree(n, n, fn(v) {{ return flip(v) }}, fn(v) {{ return exp(v) }})
    {}
}}"""
#: An operator and its columns; the products, of matrices or batched, and the other matrices made.
FUSED = [
    ("compose(a, a, u)", "2", ["n, 2", "n, 2"], []),
    ("compose(u.T, a, a)", "n", ["2, n", "2, n"], []),
    ("compose(u, u.T, a)", "n", ["2, n", "n, n"], []),
    ("compose(f, u)", "2", ["n, 2"], []),
    ("compose(diag(d), a, diag(d))", "n", [], ["n, n"]),
    ("diag(d) @ (diag(d) + identity(n)) @ diag(d)", "n", [], []),
    ("compose(a, M, u)", "2", [], []),
    ("compose(M, a, u)", "2", ["n, 2"], []),
    ("dense(a) + M + diag(d)", "n", [], ["n, n"]),
    ("blockdiag(f) @ blockdiag(f) + diag(e)", "c * n", ["c, n, n", "c, n"], ["c, n, n"]),
    ("blockdiag(a, u) @ blockdiag(a, u.T)", "2 * n", ["n, n", "n, n", "2, n"], ["2, n, n"]),
]


def lowered(folder, statements):
    (folder / "probe.k").write_text(PROBE.format(statements))
    return output_of(KILN, "dump", folder / "probe.k", "--after", "lower")


@pytest.mark.parametrize(("tree", "columns", "products", "others"), FUSED)
def test_fuse_keeps_structure_and_takes_the_cheapest_order(
    tmp_path, tree, columns, products, others
):
    text = lowered(tmp_path, f"return sum(fuse({tree}) @ full(1.0, [{columns}]))")
    matrices = re.findall(r"f64\[(\w+, [^]]+)\] = sweep .* from=(\S+)", text)
    assert [shape for shape, origin in matrices if origin == "@"] == products
    assert [shape for shape, origin in matrices if origin != "@"] == others


def test_what_is_not_applied_leaves_no_work(tmp_path):
    made = "const F = fuse(compose(f, a))  const G = weighted(F @ M, domain=d).H"
    text = lowered(tmp_path, f"{made}  return sum(M @ d)")
    assert not re.search(r"from=(@|fuse)|\b(exp|divide)\b", text)
    assert re.search(r"\bexp\b", lowered(tmp_path, f"{made}  return sum(G @ d)"))


def test_a_plan_keeps_one_matrix_for_a_chain_and_one_stack_for_blocks():
    factors, x = normal((9, 64, 64), 64)
    chain = kiln.load(ROOT / "examples/kernels/operators.k").chain
    plan = chain.prepare(factors)
    assert factors[0].nbytes <= plan.nbytes < 2 * factors[0].nbytes
    assert_same_bits(plan(x), chain(factors, x))

    stacked = compiled("""
        kernel stacked(a: fixed f64[n, n], b: fixed f64[n, n], x: f64[n]) -> f64[n] {
            const A = fuse(vstack(compose(a, b), dense(a).H + dense(b)))
            return A.H @ A @ x
        }""").stacked
    a, b = factors[:2]
    plan = stacked.prepare(a, b)
    assert 2 * a.nbytes <= plan.nbytes < 3 * a.nbytes
    whole = np.vstack([a @ b, a.T + b])
    assert_close(plan(x), whole.T @ whole @ x)


LARGE = """
kernel fused(d: f64[n], x: f64[n], is_dense: bool) -> f64[n] {
    const D = matfree(n, n, fn(v) { return v - roll(v, 1) }, fn(v) { return v - roll(v, -1) })
    const A = diag(d) @ diag(d) @ D.H @ D + 2 * identity(n) + diag(d)
    return if (is_dense) fuse(A, materialize=true) @ x else fuse(A).H @ x
}
"""
IN_LIMITED_MEMORY = """
import resource, sys, kiln, numpy as np
from pathlib import Path

fused = kiln.compile(sys.argv[1]).fused
d, x = np.random.default_rng(0).standard_normal((2, 2_000_000))
y = d * d * x
expected = 2 * y - np.roll(y, 1) - np.roll(y, -1) + (2 + d) * x
with kiln.options(dispatch="verify", threads=1):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 32 * x.nbytes,) * 2)
    try:
        fused(d, x, True)
    except MemoryError as error:
        print(error)
    print(np.allclose(fused(d, x, False), expected))
"""


def test_matrix_free_takes_linear_memory_unless_it_is_materialized():
    refusal, is_right = output_of(sys.executable, "-c", IN_LIMITED_MEMORY, LARGE).splitlines()
    assert "cannot allocate 32000000000000 bytes" in refusal
    assert is_right == "True"


@pytest.mark.parametrize(("m", "n", "damping"), [(90, 31, 0.0), (20, 45, 0.3)])
def test_least_squares(m, n, damping):
    mixing, gains, samples = normal((m, n), m, m)
    blur = sum(c * np.eye(n, k=-lag) for lag, c in enumerate([0.6, 0.3, 0.1]))
    a = np.vstack([gains[:, None] * mixing @ blur, damping * np.eye(n)])
    expected = np.linalg.lstsq(a, np.pad(samples, (0, n)))[0]
    recover = kiln.load(ROOT / "examples/least_squares.k").recover
    signal, steps = recover(mixing, gains, samples, damping, 1e-13, 1000)
    assert steps < 1000
    assert_close(signal, expected, 1e-9)
