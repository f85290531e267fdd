"""Plans against direct calls and NumPy: what they keep, and how each language holds them."""

import inspect
import json
import platform
from concurrent.futures import ThreadPoolExecutor

import kiln as binding
import numpy as np
import pytest

pytest_plugins = ["projects"]

SOURCE = """
shape(Pt) { x: f64, mass: f32 }
kernel layer(x: f32[m, k], w: fixed f32[k, n], bias: fixed f32[n]) -> f32[m, n] {
    return max(x @ w + bias, 0.0)
}
kernel linear(x: f64[m, k], w: fixed f64[n, k]) -> f64[m, n] { return x @ w.T }
kernel descend(a: fixed f64[m, n], x: f64[n], steps: i64) -> f64[n] {
    var y = x
    for t in 0..steps { y -= 0.001 * ((a.T @ a) @ y) }
    return y
}
kernel scale(x: f64[m, n], w: fixed f64[n], s: fixed f64) -> f64[m, n] {
    return x * exp(w * s) + sin(s)
}
kernel outer(u: fixed f64[m], v: fixed f64[n], x: f64[n]) -> f64[m] {
    const both = u[:, None] * v
    return sum(both * x, axis=1)
}
kernel tail(w: fixed f64[n], first: fixed i64, x: f64) -> f64 {
    const rest = sqrt(w[first:])
    return sum(rest * x)
}
kernel pick(w: fixed f64[n], i: fixed i64, wanted: bool) -> f64 {
    if (wanted) { return w[i] * sum(w) }
    return 0.0
}
kernel gather(w: fixed f64[n], at: fixed i64[m], x: f64[m]) -> f64[m] {
    const taken = w[at]
    return taken * x
}
kernel third(w: fixed f64[n], x: f64[t]) -> f64[n - t - 3] { return full(w[2], [n - t - 3]) }
kernel edges(w: fixed f64[n + 1], x: f64[n]) -> f64[n] { return (w[1:] - w[:-1]) * x }
kernel shared(w: fixed f64[..., n], x: f64[..., n]) -> f64[...] { return sum(w * x, axis=-1) }
kernel own(w: fixed f64[..., n], x: f64) -> f64[...] { return sum(w * w, axis=-1) * x }
kernel push(pts: fixed Pt[n], y: mut f64[n]) -> (count: i64, mass: f32) {
    y += pts.x
    return n, sum(pts.mass)
}
kernel mixed<T: f32 | f64, U: i32 | f64>(w: fixed T[n], x: T[n], u: U[n]) -> (T[n], U[n]) {
    return sqrt(w) * x, u + u
}
fastmath kernel loose(w: fixed f64[n], a: fixed f64, x: f64[n]) -> (f64[n], f64[n]) {
    return a * a + x + exp(w) * w, x / sqrt(w + a) + w / a
}
kernel solver(f: fixed f64[depth, n, n], x: f64[n], steps: i64) -> f64[n] {
    var y = x
    for t in 0..steps { y = fuse(compose(f)).H @ y }
    return y
}
kernel spd(a: fixed f64[n, n], b: f64[n]) -> f64[n] { return solve(cholesky(a), b) }
kernel either(a: fixed f64[n, n], b: f64[n], definite: bool) -> f64[n] {
    if (definite) { return solve(cholesky(a), b) }
    return solve(ldlt(a), b)
}
kernel huge(v: fixed f64[n], x: f64[n]) -> f64[n] {
    return fuse(dense(v[:, None]) @ dense(v[None, :])) @ x
}
kernel plain(x: f64) -> f64 { return x }
"""


def numbers(*shape, dtype="f8"):
    return (np.random.default_rng(shape).random(shape) + 0.5).astype(dtype)


W, X = numbers(37), numbers(37)[::-1].copy()
A, F = numbers(50, 37), numbers(3, 37, 37)
S = F[0] + F[0].T + 400 * np.eye(37)

# The fixed arguments, the others, the result by NumPy, and the bytes that the plan keeps.
CASES = {
    "descend": (
        {"a": A},
        {"x": X, "steps": 2},
        np.linalg.matrix_power(np.eye(37) - 0.001 * A.T @ A, 2) @ X,
        37 * 37 * 8,
    ),
    "solver": ({"f": F}, {"x": X, "steps": 1}, (F[0] @ F[1] @ F[2]).T @ X, F[0].nbytes),
    "spd": ({"a": S}, {"b": X}, np.linalg.solve(S, X), S.nbytes),
    "scale": ({"w": W, "s": 0.3}, {"x": A}, A * np.exp(W * 0.3) + np.sin(0.3), W.nbytes),
    "outer": ({"u": A[:, 0], "v": W}, {"x": X}, A[:, 0] * (W @ X), (50 + 37) * 8),
    "tail": ({"w": W, "first": 5}, {"x": 2.0}, 2 * np.sqrt(W[5:]).sum(), W.nbytes),
    "pick": ({"w": W, "i": 4}, {"wanted": True}, W[4] * W.sum(), 0),
    "gather": ({"w": W, "at": np.array([3, 0])}, {"x": X[:2]}, W[[3, 0]] * X[:2], 16),
    "edges": ({"w": W}, {"x": X[1:]}, np.diff(W) * X[1:], W.nbytes),
    "shared": ({"w": A[:3, None]}, {"x": A[:4]}, A[:3] @ A[:4].T, 3 * W.nbytes),
    "own": ({"w": A.reshape(5, 10, 37)}, {"x": 2.0}, 2 * (A * A).sum(1).reshape(5, 10), 50 * 8),
    "loose": (
        {"w": W, "a": 0.7},
        {"x": X},
        (0.49 + X + np.exp(W) * W, X / np.sqrt(W + 0.7) + W / 0.7),
        2 * W.nbytes,
    ),
}


@pytest.fixture(scope="module")
def m():
    return binding.compile(SOURCE)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("dispatch", ["on", "off", "verify"])
def test_a_plan_gives_the_bits_of_a_direct_call(m, name, dispatch):
    fixed, others, expected, nbytes = CASES[name]
    kernel = getattr(m, name)
    with binding.options(dispatch=dispatch):
        plan = kernel.prepare(**fixed)
        result = plan(**others)
    np.testing.assert_allclose(result, expected, rtol=1e-12)
    assert np.array_equal(result, kernel(**fixed, **others))
    assert plan.nbytes == nbytes


@pytest.mark.parametrize("rows", [0, 1, 16, 131])
@pytest.mark.parametrize(("k", "n"), [(0, 70), (5, 0), (7, 3), (33, 64), (9, 65), (600, 203)])
def test_packed_panels_are_optional(m, rows, k, n):
    x, w, bias = (numbers(*shape, dtype="f4") - 1 for shape in [(rows, k), (k, n), (n,)])
    direct = m.layer(x, w, bias)
    np.testing.assert_allclose(direct, np.maximum(x @ w + bias, 0), atol=1e-4)
    packed = m.layer.prepare(w, bias)
    with binding.options(memory_budget=0):
        whole = m.layer.prepare(w, bias)
    assert whole.nbytes == w.nbytes + bias.nbytes
    assert packed.nbytes == 4 * k * (n if n < 64 else -(-n // 64) * 64) + bias.nbytes
    for options in [{"threads": 1}, {"threads": 3}, {"dispatch": "off"}, {"memory_budget": 0}]:
        with binding.options(**options):
            assert np.array_equal(packed(x), direct)
            assert np.array_equal(whole(x), direct)
    x, w = x.astype("f8"), w.T.astype("f8", order="C")
    assert np.array_equal(m.linear.prepare(w)(x), m.linear(x, w))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs two instruction sets")
def test_a_plan_runs_on_another_instruction_set(m):
    x, w = numbers(20, 50), numbers(99, 50)
    plan = m.linear.prepare(w)
    with binding.options(isa="v3"):
        assert np.array_equal(plan(x), m.linear(x, w))


def test_a_plan_owns_what_it_keeps_and_threads_share_it(m):
    w, bias = numbers(200, 200, dtype="f4"), numbers(200, dtype="f4")
    inputs = [numbers(rows, 200, dtype="f4") for rows in range(1, 40)]
    expected = [m.layer(x, w, bias) for x in inputs]
    plan = m.layer.prepare(w, bias)
    w[:] = bias[:] = np.nan
    with ThreadPoolExecutor(4) as pool:
        assert all(map(np.array_equal, pool.map(plan, inputs), expected))


def test_arguments_are_as_for_any_kernel(m):
    plan = m.scale.prepare(list(W), s=1)
    out = np.empty_like(A)
    assert plan(A[:, ::-1], out=out) is out
    assert binding.last_call().path == "staged"
    assert np.array_equal(out, m.scale(A[:, ::-1], W, 1))
    assert str(inspect.signature(m.scale.prepare)) == "(w, s)"
    assert str(inspect.signature(plan)) == "(x, *, out=None)"
    assert isinstance(plan, binding.Plan)

    y = np.zeros(2)
    result = m.push.prepare({"x": [1.0, 2.0], "mass": [3, 4]})(y)
    assert (result.count, result.mass, list(y)) == (2, 7, [1, 2])


def test_fixed_arguments_settle_only_their_own_type_variables(m):
    w = numbers(4, dtype="f4")
    plan = m.mixed.prepare(w)
    for u in (np.arange(4, dtype="i4"), W[:4]):
        scaled, doubled = plan(w, u)
        assert (scaled.dtype, doubled.dtype) == (w.dtype, u.dtype)
        assert np.array_equal(scaled, np.sqrt(w) * w)
        assert np.array_equal(doubled, 2 * u)
    assert m.mixed.prepare(W[:4])(w, w)[0].dtype == "f8"
    with pytest.raises(TypeError, match="x must be f32 or cast safely to it, got f64"):
        plan(W[:4], W[:4])


def test_checks_fail_in_the_half_that_can_decide_them(m):
    with pytest.raises(IndexError, match="index 37 is out of range for 37"):
        m.gather.prepare(W, [0, 37])
    with pytest.raises(ValueError, match=r"n - t - 3 >= 0 for the shape of result, got at most -1"):
        m.third.prepare(W[:2])
    plan = m.pick.prepare(W, 1 << 40)
    assert plan(wanted=False) == 0
    with pytest.raises(IndexError, match="is out of range for 37"):
        plan(wanted=True)
    with pytest.raises(ValueError, match=r"x must have shape \[n\] = \[37\], got \[36\]"):
        m.descend.prepare(A)(X[1:], 1)
    with pytest.raises(ValueError, match=r"w must have shape \[n \+ 1\] = \[38\], got \[37\]"):
        m.edges.prepare(W)(X)


def test_a_factor_fails_where_it_is_sure_to_be_needed(m):
    with pytest.raises(ValueError, match="not positive definite"):
        m.spd.prepare(-S)
    plan = m.either.prepare(-S)
    np.testing.assert_allclose(plan(X, definite=False), np.linalg.solve(-S, X), rtol=1e-12)
    with pytest.raises(ValueError, match="not positive definite"):
        plan(X, definite=True)


def test_a_fuse_that_cannot_be_allocated_gives_its_bytes(m):
    v = np.broadcast_to(1.0, 1 << 23)
    with pytest.raises(MemoryError, match=f"cannot allocate {8 << 46} bytes"):
        m.huge.prepare(v)


def test_misuse_is_named(m):
    with pytest.raises(TypeError, match="plain has no `fixed` parameter"):
        m.plain.prepare(1.0)
    with pytest.raises(TypeError, match=r"scale.prepare\(\) is missing the argument 's'"):
        m.scale.prepare(W)
    with pytest.raises(TypeError, match="unexpected keyword argument 'w'"):
        m.scale.prepare(W, 1.0)(A, w=W)
    with pytest.raises(TypeError, match="cannot create"):
        binding.Plan()


def test_explain_and_the_manifest_list_both_halves_and_the_paths(kiln, tmp_path):
    (tmp_path / "all.k").write_text(SOURCE)
    report = json.loads(kiln("explain", "all.k", "--json").stdout)
    kernels = {kernel["name"]: kernel for kernel in report["kernels"]}
    assert "plan" not in kernels["plain"]
    descend = kernels["descend"]["plan"]
    assert [(kept["type"], kept["bytes"]) for kept in descend["state"]] == [
        ("f64[n, n]", "8 * n * n")
    ]
    assert any("contraction" in note for note in descend["prepare"]["notes"])
    assert not any("contraction" in note for note in descend["run"]["notes"])
    layer = kernels["layer"]["plan"]
    assert [kept["packed"] for kept in layer["state"]] == [False, True]
    assert (len(layer["run"]["loops"]), layer["run"]["temporaries"]) == (1, [])
    assert any("panels of its right factor in place" in note for note in layer["run"]["notes"])
    assert "its plan keeps: bias, f32[n], 4 * n bytes" in kiln("explain", "all.k").stdout

    kiln("build", "all.k", "--emit=manifest", "-o", "all.json")
    manifest = json.loads((tmp_path / "all.json").read_text())
    assert manifest["paths"] == report["paths"]
    assert [path["name"] for path in report["paths"]] == ["fast", "staged", "reference"]
    assert [port["fixed"] for port in manifest["kernels"][0]["parameters"]] == [False, True, True]
    assert manifest["kernels"][0]["plan"]["create"] == "all_layer_plan_create"
    assert manifest["kernels"][-1]["plan"] is None
    brief = {kernel["name"]: kernel["brief_extent"] for kernel in manifest["kernels"]}
    assert 0 == brief["descend"] < brief["layer"] < brief["scale"] < brief["plain"]


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    project.copy("tests/hosts")
    project.build("plans/solver", "solver.o", "--emit=obj")
    return project


def test_a_c_host(project):
    project.compile("gcc", "plans/app.c", "solver.o", "-o", "c")
    assert project.run("./c") == ""


def test_a_cpp_host_whose_calls_allocate_only_their_results(project):
    count = "-Wl,--wrap=kiln_allocate,--wrap=kiln_free"
    project.compile("g++", "plans/app.cpp", "solver.o", count, "-o", "cpp")
    assert project.run("./cpp") == ""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the released code is for x86-64")
def test_released_code_links_and_loads(project):
    project.compile("gcc", "-shared", "released/released.s", "-o", "libreleased.so")
    released = binding.load(project.folder / "libreleased.so")
    for x in (numbers(100_000), numbers(300)[::2], W[::-1]):
        with binding.options(dispatch="verify", threads=2):
            assert np.array_equal(released.scale(x, 3.0), 3 * x)
    with pytest.raises(ValueError, match="x must have rank 1"):
        released.scale(A, 3.0)
    with pytest.raises(TypeError, match="no `fixed` parameter"):
        released.scale.prepare(W)
