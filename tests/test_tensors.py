"""examples/kernels/tensors.k against in-order NumPy loops, and what tensor kernels never do."""

import subprocess
import sys

import kiln
import numpy as np
import pytest
from random_programs.paths import ROOT, assert_same_bits, build, compile_library, each_path
from random_programs.tensors import model
from volume import volume

TENSORS = ROOT / "examples/kernels/tensors.k"

CASES = """
kernel gather(x: f64[n], at: i64[k]) -> f64[k] { return x[at] }
kernel rows(x: f32[n, m], at: i32[k]) -> f32[k, m] { return x[at] }
kernel previous(x: f64[n]) -> f64[n] { return x[(arange(n) - 1) % n] }
kernel count<T: i64 | f32>(bins: T[n], at: i64[k]) -> T[n] { return scatter_add(bins, at, 1) }

kernel scatter(u: mut f64[h, w], at: i64[k]) {
    u[1:] = u[:-1]
    u = scatter_add(u, at, 1.0)
}
kernel copy_rows(u: mut f64[h, w], at: i64[k]) {
    for i in 0..k { u[at[i]] = 2.0 * u[0] }
}
kernel cut(u: mut f64[h, w], at: i64[k]) {
    u += u @ u.T @ u
    u[:, at[k - 1] - 2 * h:] = 0.0
}
kernel smooth(u: mut f64[h, w], at: i64[k]) {
    for t in 0..k {
        u[1:-1] = 0.5 * (u[:-2] + u[2:])
        require(at[t] < h, "too far")
    }
}
fn pick(i: i64, j: i64, u: f64[h, w]) -> f64[w] { return u[i] + u[j] }
kernel lifted(u: mut f64[h, w], at: i64[k]) {
    u[::2] *= 3.0
    u[0] = sum(pick(arange(k) % h, at, u), axis=0)
}
"""

# Prints by how many MB a call raises the peak of resident memory.
PEAK = """
import re, sys
import kiln, numpy as np

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024

module = kiln.load(sys.argv[1])
a, x = np.ones((400, 400), "f4"), np.ones(200_000, "f4")
for dispatch, step in [("on", 1), ("on", -1), ("off", 1)]:
    with kiln.options(dispatch=dispatch, threads=2):
        before = peak()
        assert (module.gemm(a[::step], a) == 400).all()
        assert (module.conv1d(x[::step], x[:320]) == 320).all()
        print(kiln.last_call().path, peak() - before)
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return compile_library(TENSORS, tmp_path_factory.mktemp("tensors"))


@pytest.fixture(scope="module")
def tensors(library):
    return kiln.load(library)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return build(CASES, tmp_path_factory.mktemp("cases"))


def normal(*shapes, dtype="f4"):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, dtype) for shape in shapes]


def gemm(a, b):
    c = np.zeros((a.shape[0], b.shape[1]), "f4")
    for k in range(len(b)):
        c += a[:, k, None] * b[k]
    return c


def layer(x, w, bias):
    return model.maximum(model.matmul(x, w) + bias, np.float32(0))


def conv1d(x, w):
    y = np.zeros(len(x) - len(w) + 1, "f4")
    for tap in range(len(w)):
        y += x[tap : tap + len(y)] * w[tap]
    return y


def conv3(x, w):
    return conv1d(np.pad(x, 1), w)


def diffuse(u, steps):
    u = u.copy()
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


def in_verify_mode():
    """Runs the body of a `for` for each instruction set, alone and with threads."""
    for isa, threads in [("v3", 1), ("v3", 3), ("v4", 1), ("v4", 2)]:
        with kiln.options(dispatch="verify", isa=isa, threads=threads):
            yield f"{isa}, {threads} threads"


PRODUCTS = [(0, 3, 4), (3, 0, 4), (3, 4, 0), (1, 1, 1), (5, 7, 3), (13, 1, 65), (1, 300, 47)]
PRODUCTS += [(16, 16, 16), (67, 129, 1), (97, 33, 131), (256, 256, 256), (31, 1100, 530)]


@pytest.mark.parametrize("m, k, n", PRODUCTS)
def test_gemm_multiplies_then_adds_and_layer_fuses_them(tensors, m, k, n):
    a, b, bias = normal((m, k), (k, n), n)
    product, activations = gemm(a, b), layer(a, b, bias)
    for path in in_verify_mode():
        assert_same_bits(tensors.gemm(a, b), product, path)
        assert_same_bits(tensors.layer(a, b, bias), activations, path)


def test_conv3_of_one_to_five(tensors):
    for _ in each_path():
        assert tensors.conv3([1, 2, 3, 4, 5], [1, 0, -1]).tolist() == [-2, -2, -2, -2, 4]


def test_conv3(tensors):
    for n in [*range(140), 1023, 1025, 1_000_003]:
        x, w = normal(n, 3)
        for path in in_verify_mode():
            assert_same_bits(tensors.conv3(x, w), conv3(x, w), f"n = {n}, {path}")


@pytest.mark.parametrize("taps", [0, 1, 2, 9, 33, 130])
def test_conv1d(tensors, taps):
    for spare in [0, 1, 6, 7, 15, 16, 63, 64, 200, 1025, 100_003]:
        x, w = normal(taps + spare, taps)
        for path in in_verify_mode():
            assert_same_bits(tensors.conv1d(x, w), conv1d(x, w), f"n = {len(x)}, {path}")


def test_conv1d_refuses_more_taps_than_samples(tensors):
    for _ in each_path():
        with pytest.raises(ValueError, match="a window of 4 elements is larger than its axis of 3"):
            tensors.conv1d(*normal(3, 4))
        with pytest.raises(ValueError, match=r"needs n - t \+ 1 >= 0"):
            tensors.conv1d(*normal(3, 5))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_softmax(tensors, dtype):
    """Kiln's `exp` is not NumPy's, so it comes from a kernel that does nothing else."""
    exp = kiln.compile("kernel f<T: f32 | f64>(x: T[...]) -> T[...] { return exp(x) }").f
    for shape in [(0, 5), (1,), (7,), (9, 1), (1001, 3), (2, 3, 17), (301, 1000), (3, 40_001)]:
        (x,) = normal(shape, dtype=dtype)
        e = exp(x - x.max(-1, keepdims=True))
        for path in in_verify_mode():
            assert_same_bits(tensors.softmax(x), e / e.sum(-1, keepdims=True), f"{shape}, {path}")
    with pytest.raises(ValueError, match="max of an empty array"):
        tensors.softmax(np.zeros((3, 0), dtype))


@pytest.mark.parametrize(
    "shape", [(0, 0), (0, 5), (1, 9), (9, 2), (3, 3), (17, 35), (3001, 5), (5, 30_001), (301, 403)]
)
def test_diffuse(tensors, shape):
    (start,) = normal(shape, dtype="f8")
    for steps in [-1, 0, 1, 2, 7, 70]:
        expected = diffuse(start, steps)
        for path in in_verify_mode():
            tensors.diffuse(u := start.copy(), steps)
            assert_same_bits(u, expected, f"{steps} steps, {path}")


VIEWS = {
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "stepped": lambda x: np.repeat(x, 3, axis=-1)[..., ::3],
    "transposed": np.asfortranarray,
    "big-endian": lambda x: x.astype(x.dtype.newbyteorder()),
    "i16": lambda x: x.astype("i2"),
    "f16": lambda x: x.astype("f2"),
}


@pytest.mark.parametrize("size", [4, 90])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_and_other_types_give_what_dense_copies_do(tensors, view, size):
    shapes = [(size, size + 1), (size + 1, 7), 7, size * size, 3]
    a, b, bias, x, w = (np.trunc(100 * array) + 0 for array in normal(*shapes))
    for _ in each_path():
        assert_same_bits(tensors.gemm(view(a), view(b)), gemm(a, b))
        assert_same_bits(tensors.layer(view(a), b, view(bias)), layer(a, b, bias))
        assert_same_bits(tensors.conv3(view(x), w), conv3(x, w))
        assert_same_bits(tensors.conv1d(x, view(bias)), conv1d(x, bias))
        assert_same_bits(tensors.softmax(view(a)), tensors.softmax(a))


def test_a_stencil_on_a_view_leaves_the_rest_alone(tensors):
    (start,) = normal((60, 90), dtype="f8")
    expected = start.copy()
    expected[50:5:-1, ::2] = diffuse(start[50:5:-1, ::2], 5)
    for _ in each_path():
        tensors.diffuse((u := start.copy())[50:5:-1, ::2], 5)
        assert_same_bits(u, expected)


def test_an_output_may_be_an_input(tensors):
    a, x, w = normal((70, 70), 5000, 3)
    for _ in each_path():
        c, y = a.copy(), x.copy()
        assert_same_bits(tensors.gemm(c, c, out=c), gemm(a, a))
        assert_same_bits(tensors.conv3(y, w, out=y), conv3(x, w))


def test_no_path_stores_the_cube_or_the_windows(library):
    """Either would take 256 MB."""
    command = [sys.executable, "-c", PEAK, library]
    growth = dict(map(str.split, subprocess.check_output(command, text=True).splitlines()))
    assert list(growth) == ["fast", "staged", "reference"]
    assert max(map(float, growth.values())) < 32


@pytest.mark.parametrize("index", [3, -1, 2**31 - 1])
def test_a_gather_out_of_range_fails(cases, index):
    message = f"index {index} is out of range for 3 elements"
    for at in ([index], [2] * 70_000 + [index, 4]):
        for _ in each_path():
            with pytest.raises(IndexError, match=message):
                cases.gather(np.ones(3), np.array(at))
            with pytest.raises(IndexError, match=message):
                cases.rows(np.ones((3, 0), "f4"), np.array(at, "i4"))
            with pytest.raises(IndexError, match=message):
                cases.count(np.ones(3, "f4"), np.array(at))


@pytest.mark.parametrize("dtype", ["i8", "f4"])
def test_a_million_scatter_adds_to_one_bin(cases, dtype):
    for _ in each_path():
        assert cases.count(np.zeros(3, dtype), np.ones(10**6, "i8")).tolist() == [0, 10**6, 0]


def test_the_element_before_the_first_is_the_last(cases):
    for n in [0, 1, 2, 17, 100_001]:
        x = np.arange(float(n))
        for _ in each_path():
            assert_same_bits(cases.previous(x), np.roll(x, 1))


@pytest.mark.parametrize("shape", [(4, 3), (150, 200)])
@pytest.mark.parametrize(
    "kernel, message",
    [
        ("scatter", "out of range"),
        ("copy_rows", "out of range"),
        ("cut", "of a slice is negative"),
        ("smooth", "too far"),
        ("lifted", "out of range"),
    ],
)
def test_a_failed_call_leaves_mut_data_unchanged(cases, kernel, message, shape):
    (start,) = normal(shape, dtype="f8")
    for _ in each_path():
        for u in (start.copy(), np.asfortranarray(start)):
            with pytest.raises((IndexError, ValueError), match=message):
                getattr(cases, kernel)(u, np.array([1, 2, 0, len(u)]))
            assert_same_bits(u, start)


def sparse_system(n):
    """Twice the identity plus the shift, made symmetric."""
    columns = (np.arange(n)[:, None] + [-1, 0, 1]) % n
    starts = np.arange(0, 3 * n + 1, 3, "i4")
    return starts, columns.astype("i4").ravel(), np.tile([-1.0, 2.5, -1.0], n)


OPTION = (100.0, 105.0, 0.05, 0.2, 1.5, 3001)
# For each file, its kernels and their arguments.
CALLS = {
    "kernels/tensors.k": {
        "gemm": normal((97, 33), (33, 131)),
        "layer": normal((97, 33), (33, 131), 131),
        "conv3": normal(50_001, 3),
        "conv1d": normal(50_001, 9),
        "softmax": normal((301, 67)),
        "diffuse": (*normal((131, 77), dtype="f8"), 9),
    },
    "tensors/attention.k": {"attention": normal((3, 37, 20), (3, 45, 20), (3, 45, 9))},
    "tensors/cg.k": {"cg": (*sparse_system(999), *normal(999, dtype="f8"), 1e-9, 50)},
    "tensors/cnn.k": {"cnn": normal((3, 2, 19, 15), (5, 2, 3, 3), 5, (60, 10), 10)},
    "tensors/kmeans.k": {"kmeans": normal((1001, 5), (7, 5), dtype="f8")},
    "tensors/mandelbrot.k": {"mandelbrot": (*normal(67, 45, dtype="f8"), 50)},
    "tensors/monte_carlo.k": {"european": (*OPTION, 7), "asian": (*OPTION, 12, 7)},
}


def outcome(kernel, arguments):
    """The results, and then the arguments as the call leaves them."""
    arguments = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
    results = kernel(*arguments)
    return [
        *(results if isinstance(results, tuple) else [results] * (results is not None)),
        *arguments,
    ]


@pytest.mark.parametrize("name", volume(list(CALLS)[::3], CALLS))
def test_emitted_cpp_gives_the_same_bits_without_warnings(name, tmp_path):
    own = kiln.load(ROOT / "examples" / name)
    with kiln.options(dispatch="off"):
        expected = {k: outcome(getattr(own, k), given) for k, given in CALLS[name].items()}
    toolchains = ["clang", "gcc"]
    for toolchain in volume([toolchains[list(CALLS).index(name) % 2]], toolchains):
        module = build(ROOT / "examples" / name, tmp_path, toolchain)
        for path in each_path():
            for kernel, given in CALLS[name].items():
                actual = outcome(getattr(module, kernel), given)
                for pair in zip(actual, expected[kernel], strict=True):
                    assert_same_bits(*pair, f"{kernel} by {toolchain}, {path}")


def test_every_example_is_built_by_other_compilers():
    assert {f"tensors/{file.name}" for file in ROOT.glob("examples/tensors/*.k")} <= set(CALLS)
