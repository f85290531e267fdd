"""Large views on the staged path, whole and a tile at a time, against NumPy."""

import kiln
import numpy as np
import pytest

SOURCE = """
kernel twice(x: f32[...]) -> f32[...] { return x + x }
kernel total(x: f64[...]) -> f64 { return sum(x) }
kernel mix(x: f64[...], y: f64[...], a: f64) -> (f64[...], bool[...]) { return a * x + y, x < y }
kernel bump<T: u8 | i16 | i32 | i64>(x: mut T[...], by: T[...]) { x += by }
shape(Pt) { x: f64, kind: u8, v: f32[2] }
kernel move(pts: mut Pt[n]) { init(pts) | kernel p |> self { p.x += p.v[1] * p.kind } }
"""

VIEWS = {
    "transposed": lambda x: x.T,
    "permuted": lambda x: x.reshape(3, -1, x.shape[1]).transpose(2, 0, 1),
    "transposed steps": lambda x: x[::3, ::-2].T,
    "tall": lambda x: x.reshape(-1, 3).T,
    "reversed": lambda x: x[:, ::-1],
    "columns": lambda x: x[:, 1:],
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()).T,
}


@pytest.fixture(scope="module")
def module():
    return kiln.compile(SOURCE)


def numbers(dtype, shape=(609, 403), seed=0):
    return (np.random.default_rng(seed).random(shape) * 100).astype(dtype)


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
@pytest.mark.parametrize("threads", [1, 3])
def test_inputs(module, view, dtype, threads):
    x = view(numbers(dtype))
    exact = np.ascontiguousarray(x, "f8")
    with kiln.options(threads=threads):
        assert module.total(x) == exact.sum()
        for y in (numbers("f8", x.shape, 1), numbers("f8", x.shape[-1], 1), x[..., :1]):
            mixed, less = module.mix(x, y, 0.3)
            assert kiln.last_call().path == "staged"
            assert np.array_equal(mixed, 0.3 * exact + y)
            assert np.array_equal(less, exact < y)


@pytest.mark.parametrize("name", [name for name in VIEWS if name != "swapped"])
@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "i8"])
def test_mut_views_change_only_their_own_elements(module, name, dtype):
    whole, expected = numbers(dtype), numbers(dtype)
    by = numbers(dtype, VIEWS[name](whole).shape, 1)
    module.bump(VIEWS[name](whole), by)
    VIEWS[name](expected)[...] += by
    assert np.array_equal(whole, expected)


@pytest.mark.parametrize("threads", [1, 3])
def test_many_packed_records(module, threads):
    records = np.zeros(30_011, [("kind", "u1"), ("other", "i2"), ("x", "f8"), ("v", "f4", 2)])
    for seed, name in enumerate(records.dtype.names):
        records[name] = numbers(records[name].dtype, records[name].shape, seed)
    expected = records.copy()
    expected["x"][::-2] += expected["v"][::-2, 1] * expected["kind"][::-2]
    with kiln.options(threads=threads):
        module.move(records[::-2])
    assert np.array_equal(records, expected)


def test_an_output_that_overlaps_an_input_sees_it_whole(module):
    x = numbers("f4", (400, 400))
    expected = 2 * x.T
    assert np.array_equal(module.twice(x.T, out=x), expected)


def test_results_too_large_for_the_cache_are_streamed_whole(module):
    x = numbers("f4", (2049, 3200))
    room = np.zeros(x.size + 8, np.float32)
    for offset in (0, 1, 4):
        out = room[offset : offset + x.size - 3]
        assert np.array_equal(module.twice(x.ravel()[:-3], out=out), 2 * x.ravel()[:-3])
    for view in VIEWS.values():
        assert np.array_equal(module.twice(view(x)), 2 * view(x))
        assert module.total(view(x)) == np.ascontiguousarray(view(x), "f8").sum()
