"""Calling kernels from Python: signatures, arguments, results and errors."""

import array
import ctypes
import enum
import gc
import inspect
import pydoc
import re
import sys
import tracemalloc
import weakref

import kiln
import numpy as np
import pytest
from numpy.testing import assert_array_equal

SOURCE = """
// Scales to length one.
kernel normalize(x: f64[...]) -> f64[...] { return x / sqrt(sum(x * x)) }
kernel decay(x: f64[n]) -> f64[n] { return x - x * 0.001 }
kernel scale(x: mut f64[n], factor: f64) { x *= factor }
kernel add<T: f32 | f64>(a: T[...], b: T[...]) -> T[...] { return a + b }
kernel same<T: bool | i8 | u8 | i64 | u64 | f32 | f64>(value: T) -> T { return value }
kernel bytes(x: u8[n]) -> u8[n] { return x }
kernel words(x: u64[n]) -> u64[n] { return x }
kernel singles(x: f32[n], k: i32) -> f32[n] { return x * f32(k) }
kernel split(x: f64[n]) -> (low: f64[n], total: f64, high: f64[n]) {
    return x - 1.0, sum(x), x + 1.0
}
kernel pair(a: i64, b: f64) -> (i64, f64) { return a, b }
kernel pick(x: f64[n], i: i64) -> f64 {
    require(i != 7, "seven is unlucky")
    return x[i]
}
kernel count(n: i64) -> i64[n] { return arange(n) }
kernel lambda(out: f64[n], from: f64) -> f64[n] { return out * from }
kernel nothing() { }
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KILN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield kiln.compile(SOURCE, name="calls")


def raises(error, text):
    return pytest.raises(error, match=re.escape(text))


def assert_same(actual, expected):
    assert type(actual) is np.ndarray
    assert_array_equal(actual, expected, strict=True)


def normalized(x):
    x = np.ascontiguousarray(x, dtype=np.float64)
    return x / np.sqrt(np.sum(x * x))


def test_signatures_and_docstrings(m):
    assert str(inspect.signature(m.normalize)) == "(x, *, out=None)"
    assert str(inspect.signature(m.scale)) == "(x, factor)"
    declaration = "kernel normalize(x: f64[...]) -> f64[...]"
    assert m.normalize.__doc__ == declaration + "\n\nScales to length one."
    shown = pydoc.plain(pydoc.render_doc(m.normalize))
    assert "normalize(x, *, out=None)" in shown and "Scales to length one." in shown
    assert isinstance(m.normalize, kiln.Kernel)
    assert repr(m.normalize) == "<kernel calls.normalize>"
    assert repr(m).startswith("<kiln module 'calls' with normalize, decay, ")


def test_names_that_python_reserves(m):
    assert str(inspect.signature(m.lambda_)) == "(out, from_, *, out_=None)"
    y = np.zeros(2)
    assert m.lambda_(out=[1, 2], from_=3, out_=y) is y
    assert y.tolist() == [3, 6]


def test_keywords(m):
    assert m.pair(b=2.5, a=1) == m.pair(1, b=2.5) == (1, 2.5)
    x = np.ones(2)
    m.scale(x, **{"".join(["fac", "tor"]): 3})  # a name that is not interned
    assert x.tolist() == [3, 3]


@pytest.mark.parametrize(
    ("positional", "keywords", "message"),
    [
        ((1,), {}, "pair() is missing the argument 'b'"),
        ((1, 2, 3), {}, "pair() takes 2 positional arguments, got 3"),
        ((1, 2), {"a": 1}, "pair() got multiple values for argument 'a'"),
        ((1, 2), {"out": None}, "pair() got an unexpected keyword argument 'out'"),
        ((1, 2), {"": None}, "pair() got an unexpected keyword argument ''"),
    ],
)
def test_arguments_that_do_not_bind(m, positional, keywords, message):
    with raises(TypeError, message):
        m.pair(*positional, **keywords)


@pytest.mark.parametrize("shape", [(), (1,), (1024,), (3, 5), (2,) * 8, (300_001,)])
def test_results_equal_numpy(m, shape):
    x = np.random.default_rng(0).standard_normal(shape)
    assert_same(m.normalize(x), normalized(x).reshape(shape))
    assert kiln.last_call() == ("fast", "")


def misaligned(x):
    moved = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


VIEWS = {
    "x is not C-contiguous": [np.transpose, np.flip, lambda x: x[::2, 1:]],
    "x is byte-swapped": [lambda x: x.astype(">f8")],
    "x is not aligned": [misaligned],
    "x is i64, not f64": [lambda x: x.astype(np.int64), lambda x: x.astype(np.longlong)],
    "x is f16, not f64": [lambda x: x.astype(np.float16)],
    "x is bool, not f64": [lambda x: x > 3],
}


@pytest.mark.parametrize(("rows", "path"), [(4, "reference"), (400, "staged")])
@pytest.mark.parametrize("reason", VIEWS)
def test_views_byte_order_and_casts(m, rows, path, reason):
    for make in VIEWS[reason]:
        x = make(np.arange(rows * 5.0).reshape(rows, 5))
        assert_same(m.normalize(x), normalized(x))
        assert kiln.last_call() == (path, reason)


def test_broadcasts_empty_arrays_and_subclasses(m, tmp_path):
    a, b = np.arange(3.0), np.arange(2.0).reshape(2, 1)
    assert_same(m.add(a, b), a + b)
    assert_same(m.add(np.broadcast_to(a, (2, 3)), 1), np.tile(a + 1, (2, 1)))
    assert_same(m.normalize(np.zeros((0, 3))), np.zeros((0, 3)))
    mapped = np.memmap(tmp_path / "x", np.float64, "w+", shape=(3,))
    mapped[:] = a
    m.scale(mapped, 2)
    assert np.fromfile(tmp_path / "x").tolist() == [0, 2, 4]


def test_out(m):
    x, y = np.array([3.0, 4.0]), np.zeros(4)
    view = y[::2]
    assert m.normalize(x, out=view) is view
    assert m.normalize(x, out=(view,)) is view
    assert y.tolist() == [0.6, 0, 0.8, 0]
    assert m.normalize(x, out=None).tolist() == [0.6, 0.8]


@pytest.mark.parametrize("n", [17, 1700])
def test_out_that_overlaps_the_input(m, n):
    x = np.ones(n)
    m.decay(x, out=x)
    assert x.tolist() == [0.999] * n
    x = np.arange(n + 1.0)
    expected = x[:-1] - x[:-1] * 0.001
    assert_same(m.decay(x[:-1], out=x[1:]), expected)


def test_several_results(m):
    x = np.array([1.0, 2.0])
    results = m.split(x)
    assert results._fields == ("low", "total", "high")
    assert (results.low.tolist(), results.total, results.high.tolist()) == ([0, 1], 3, [2, 3])
    assert m.pair(1, 2)._asdict() == {"result0": 1, "result1": 2.0}
    assert m.nothing() is None

    low, high = np.zeros(2), np.zeros(2)
    for out in [(low, high), (low, None, high)]:
        results = m.split(x, out=out)
        assert results.low is low and results.high is high
    assert (low.tolist(), high.tolist()) == ([0, 1], [2, 3])
    assert m.split(x, out=(None, high)).low.tolist() == [0, 1]


def test_bad_outs(m):
    x, y = np.ones(2), np.zeros(2)
    with raises(ValueError, "split: out must hold 2 arrays in a tuple, one for each array result"):
        m.split(x, out=y)
    with raises(TypeError, "total is a scalar, so its entry in out must be None"):
        m.split(x, out=(y, y, None))
    with raises(ValueError, "overlap"):
        m.split(x, out=(y, y))
    with raises(TypeError, "must be exactly f64 because it is written, got f32"):
        m.normalize(x, out=np.zeros(2, np.float32))
    with raises(TypeError, "normalize: result is written, so it must be an array"):
        m.normalize(x, out=[0.0, 0.0])
    assert not y.any()


def test_results_own_the_runtime_s_memory(m):
    y = m.count(1 << 20)
    assert y.flags.c_contiguous and y.flags.aligned and y.ctypes.data % 64 == 0
    y.flags.writeable = False
    y.flags.writeable = True
    address, tail = y.ctypes.data, y[-2:]
    del y
    other = m.count(1 << 20)
    other[:] = 0
    assert tail.tolist() == [(1 << 20) - 2, (1 << 20) - 1]
    del tail
    assert m.count(1 << 20).ctypes.data == address  # freed, and kept for reuse


def test_results_outlive_their_module(m):
    module = kiln.compile(SOURCE, name="calls")
    y, reference = module.count(3), weakref.ref(module)
    del module
    gc.collect()
    assert reference() is None and y.tolist() == [0, 1, 2]


def test_calls_leak_nothing(m):
    x, y = np.ones(4), np.ones(4)

    def calls():
        for _ in range(300):
            m.split(x)
            m.split([1, 2, 3, 4], out=(y, None))
            m.add(memoryview(x), np.float32(1))
            m.same(np.int8(1))
            for bad in ([1.0], "text"):
                with pytest.raises((TypeError, ValueError)):
                    m.add(x.reshape(2, 2), bad, out=y)
        gc.collect()

    calls()
    counts = sys.getrefcount(x), sys.getrefcount(y), sys.getrefcount(x.dtype)
    tracemalloc.start()
    calls()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (sys.getrefcount(x), sys.getrefcount(y), sys.getrefcount(x.dtype)) == counts
    assert held < 4000


class Level(enum.IntEnum):
    HIGH = 3


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        *((value, value) for value in [True, -5, 2.5, np.int8(-3), np.uint8(200), np.float32(0.1)]),
        (2**64 - 1, np.uint64(2**64 - 1)),
        (2**70, 2.0**70),
        (Level.HIGH, 3),
        (np.True_, True),
        (np.float64(0.1), 0.1),
        (np.int16(-7), -7),
        (np.float16(1.5), np.float32(1.5)),
        (np.array(2.5, ">f4"), np.float32(2.5)),
    ],
)
def test_scalars_keep_their_type(m, given, expected):
    result = m.same(given)
    assert (type(result), result) == (type(expected), expected)


def test_python_numbers_adapt_like_literals(m):
    x = np.ones(2, np.float32)
    assert_same(m.add(x, 0.1), x + 0.1)
    assert_same(m.add(1, x), 1 + x)
    assert_same(m.add(x, np.float64(0.1)), x + np.float64(0.1))
    assert_same(m.add(1, 2), np.array(3.0))
    assert_same(m.singles(x, 3), x * 3)


@pytest.mark.parametrize(
    ("k", "error", "message"),
    [
        (1.5, TypeError, "singles: k must be i32, got the float 1.5"),
        (2**31, ValueError, "k must be in the range of i32, got 2147483648"),
        (-(2**70), ValueError, "k must be in the range of i32, got an integer of 71 bits"),
        (np.int64(1), TypeError, "k must be i32 or cast safely to it, got i64"),
        (np.ones(2, np.int32), ValueError, "k must be a number, got an array of shape (2,)"),
        (np.complex64(1), TypeError, "got dtype complex64"),
        ("1", TypeError, "singles: k must be a real number, got str"),
        (None, TypeError, "k must be a real number, got None"),
        ([1], TypeError, "k must be a real number, got list"),
    ],
)
def test_bad_scalars(m, k, error, message):
    with raises(error, message):
        m.singles([1], k)


def test_lists_take_the_declared_type(m):
    assert_same(m.bytes([0, True, 255]), np.array([0, 1, 255], np.uint8))
    assert_same(m.bytes(range(3)), np.arange(3, dtype=np.uint8))
    assert_same(m.bytes([]), np.zeros(0, np.uint8))
    assert_same(m.words([1, 2**64 - 1]), np.array([1, 2**64 - 1], np.uint64))
    assert_same(m.singles((0.1, 2**70, np.inf), 1), np.array([0.1, 2**70, np.inf], np.float32))
    assert_same(m.add([[1, 2]], [[1], [2]]), np.array([[2.0, 3.0], [3.0, 4.0]]))


@pytest.mark.parametrize(
    ("kernel", "x", "error", "message"),
    [
        ("bytes", [1, 256], ValueError, "x must be in the range of u8, got numbers from 1 to 256"),
        ("words", [-1, 2**63], ValueError, "x must be in the range of u64"),
        ("bytes", [1.0], TypeError, "bytes: x must be u8, got floats"),
        ("normalize", [10**400], ValueError, "x must be in the range of f64"),
        ("normalize", [[1], [2, 3]], ValueError, "x has rows of different lengths"),
        ("normalize", [1, None], TypeError, "x must hold real numbers, got None"),
        ("normalize", ["1"], TypeError, "x must hold real numbers, got str"),
        ("normalize", [1j], TypeError, "x must hold real numbers, got complex"),
        ("normalize", "12", TypeError, "x must be an array, a list or a number, got str"),
        ("normalize", {1.0}, TypeError, "x must be an array, a list or a number, got set"),
        ("normalize", np.ones(2, complex), TypeError, "got dtype complex128"),
        ("normalize", np.ones(2, np.longdouble), TypeError, "got dtype float128"),
        ("normalize", np.ones(2, object), TypeError, "got dtype object"),
        ("normalize", np.ones(2, "m8[s]"), TypeError, "got dtype timedelta64[s]"),
        ("normalize", np.ma.array([1.0, 2.0], mask=[0, 1]), TypeError, "x is a masked array"),
        ("normalize", [np.ma.array([1.0], mask=[1])], TypeError, "x is a masked array"),
        ("normalize", np.ones((1,) * 9), ValueError, "x has 9 axes, and Kiln takes at most 8"),
        ("decay", np.ones((2, 2)), ValueError, "decay: x must have"),
        ("bytes", np.ones(2, np.int8), TypeError, "x must be u8 or cast safely to it, got i8"),
    ],
)
def test_bad_arrays(m, kernel, x, error, message):
    m.nothing()
    with raises(error, message):
        getattr(m, kernel)(x)
    assert kiln.last_call().path is None


def test_a_list_that_overflows_f32(m):
    with raises(ValueError, "x must be in the range of f32"):
        m.singles([1e300], 1)


class MakesArrays:
    def __array__(self, dtype=None, copy=None):
        return np.array([3.0, 4.0])


@pytest.mark.parametrize("x", [[1.0], (1.0,), 1.0, np.float64(1), range(2), MakesArrays()])
def test_a_temporary_is_never_updated(m, x):
    with raises(TypeError, "scale: x is written, so it must be an array that can be changed"):
        m.scale(x, 2)


def test_mut_must_be_writable_and_exact(m):
    x = np.ones(2)
    x.flags.writeable = False
    for read_only in (x, memoryview(x), memoryview(x.tobytes()).cast("d"), Tensor(x)):
        with raises(ValueError, "scale: x must be writable, got a read-only array"):
            m.scale(read_only, 2)
        assert m.pick(read_only, 1) == 1
    with raises(TypeError, "x must be exactly f64 because it is written, got i64"):
        m.scale(np.ones(2, np.int64), 2)


class Tensor:
    """Has DLPack and nothing else."""

    def __init__(self, array, device=1):
        self.array, self.kind = array, device

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.kind, 0


class OldTensor(Tensor):
    """From before DLPack 1.0."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __array__(self, dtype=None, copy=None):
        return self.array


def test_buffers(m):
    for x in (array.array("d", [3, 4]), (ctypes.c_double * 2)(3, 4)):
        m.scale(x, 2)
        assert list(x) == [6, 8]
        assert m.normalize([3, 4], out=x) is x
        assert list(x) == [0.6, 0.8]
    assert m.bytes(b"\x01\x02").tolist() == [1, 2]
    assert m.normalize(MakesArrays()).tolist() == [0.6, 0.8]


def test_a_buffer_that_cannot_be_read_is_named(m):
    with memoryview(b"12") as released:
        pass
    for x in (released, (ctypes.c_void_p * 2)()):
        with pytest.raises(TypeError, match=r"normalize: x, a .* cannot be read: .+"):
            m.normalize(x)


@pytest.mark.parametrize("wrap", [Tensor, OldTensor])
def test_dlpack(m, wrap):
    x = np.arange(4.0)
    m.scale(wrap(x[::2]), 2)
    assert x.tolist() == [0, 1, 4, 3]
    assert_same(m.normalize(wrap(x)), normalized(x))
    with raises(ValueError, "x must be in the CPU's memory, got an array on DLPack device type 2"):
        m.normalize(wrap(x, device=2))


def test_torch(m):
    torch = pytest.importorskip("torch")
    x = torch.arange(6, dtype=torch.float64).reshape(2, 3)
    assert_same(m.normalize(x.T), normalized(x.numpy().T))
    m.scale(x[:, 1], torch.tensor(10.0))
    assert x.tolist() == [[0, 10, 2], [3, 40, 5]]
    y = torch.zeros(2)
    assert m.add(torch.ones(2), 0.5, out=y) is y
    assert y.tolist() == [1.5, 1.5]
    result = m.count(3)
    assert torch.from_dlpack(result).data_ptr() == result.ctypes.data
    with raises(TypeError, "detach"):
        m.normalize(torch.ones(2, requires_grad=True))
    with raises(TypeError, "x, a Tensor of torch.bfloat16, cannot be read"):
        m.normalize(torch.ones(2, dtype=torch.bfloat16))
    with raises(TypeError, "resolve_neg"):
        m.normalize(torch.tensor([3j, 4j]).conj().imag)


def test_jax(m):
    jnp = pytest.importorskip("jax.numpy")
    x = jnp.arange(4.0)
    assert_same(m.add(x, x), np.arange(4, dtype=np.float32) * 2)
    assert kiln.last_call().path == "fast"
    assert m.same(x[3]) == np.float32(3)
    with raises(ValueError, "must be writable, got a read-only array"):
        m.add(np.ones(4, np.float32), 1, out=x)
    assert x.tolist() == [0, 1, 2, 3]


def test_failures_in_a_kernel(m):
    x = np.arange(3.0)
    assert m.pick(x, 2) == 2
    with raises(IndexError, "pick: "):
        m.pick(x, 3)
    with raises(ValueError, "seven is unlucky"):
        m.pick(x, 7)
    with raises(MemoryError, "count: "):
        m.count(1 << 50)
