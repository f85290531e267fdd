"""Views whose rows or records lie apart take the fast path where they are. Any other is copied."""

import kiln
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from random_programs.layouts import fenced
from random_programs.paths import KILN, assert_same_bits, output_of

SOURCE = """
kernel rows(x: f64[..., n]) -> f64[...] { return sum(x, axis=-1) }
kernel columns(x: f64[m, n]) -> f64[n] { return sum(x, axis=0) }
kernel product(x: f64[m, n], y: f64[k, n]) -> f64[m, k] { return x @ y.T }
kernel corner(x: f64[l, m, n]) -> f64[l - 1, m - 1, n - 1] {
    return x[1:, 1:, 1:] - x[:-1, :-1, :-1]
}
kernel doubled(x: f64[m, n]) -> f64[m, n] { return x + x }
shape(Wide) { kind: u8, x: f64, v: f32[3], id: i64, is_on: bool }
kernel move(all: mut Wide[n]) -> f64 {
    init(all)
    | kernel w |> self { if (w.is_on) { w.x += w.v[2] * w.kind  w.v[1] = 7.0 } }
        |> reduce { total[f64]  total += w.x }
    | reduce r |> return r.total
}
"""

TABLES = {
    "crop": lambda x: x[3:, 5:],
    "every other row": lambda x: x[::2],
    "upside down": lambda x: x[::-1, 1:],
    "one column": lambda x: x[:, -1:],
    "one row, many times": lambda x: np.broadcast_to(x[-1], x.shape),
    "windows": lambda x: sliding_window_view(x.ravel()[-200:], 50),
}


@pytest.fixture(scope="module")
def module():
    return kiln.compile(SOURCE)


def numbers(*shape):
    """Whole ones, whose sums are the same in any order."""
    return fenced(np.random.default_rng(0).integers(-99, 99, shape).astype(float))


def check(result, expected, path):
    assert kiln.last_call().path == path
    assert_same_bits(result + 0.0, np.ascontiguousarray(expected + 0.0), path)


@pytest.mark.parametrize("view", TABLES.values(), ids=TABLES)
@pytest.mark.parametrize("shape", [(11, 21), (203, 301)])
def test_tables_are_read_in_place(module, view, shape):
    x = view(numbers(*shape))
    check(module.rows(x), x.sum(axis=1), "fast")
    check(module.columns(x), x.sum(axis=0), "fast")
    check(module.product(x, x[::-2]), x @ x[::-2].T, "fast")


def test_each_axis_of_a_volume_has_its_own_pitch(module):
    for x in (
        numbers(9, 12, 41)[1:, 2:, 3:],
        numbers(9, 12, 41)[::-2, ::3],
        numbers(2, 1, 9)[..., 2:],
    ):
        check(module.corner(x), x[1:, 1:, 1:] - x[:-1, :-1, :-1], "fast")


def test_leading_axes_must_step_evenly(module):
    x = numbers(7, 12, 41)
    check(module.rows(x[..., 2:]), x[..., 2:].sum(axis=-1), "fast")
    check(module.rows(x[:, :1, 2:]), x[:, :1, 2:].sum(axis=-1), "fast")
    check(module.rows(x[:, 1:]), x[:, 1:].sum(axis=-1), "staged")


def test_other_views_are_copied(module):
    x = numbers(20, 13, 31)
    check(module.columns(x[0].T), x[0].sum(axis=1), "staged")
    check(module.columns(x[0, :, ::2]), x[0, :, ::2].sum(axis=0), "staged")
    check(module.corner(x[:, ::2]), x[1:, 2::2, 1:] - x[:-1, :-2:2, :-1], "staged")
    # Rows would cost this kernel its one long loop.
    check(module.doubled(x[0, :, 1:]), 2 * x[0, :, 1:], "staged")


FIELDS = [("kind", "u1"), ("x", "f8"), ("v", "f4", 3), ("id", "i8"), ("is_on", "?")]


@pytest.mark.parametrize(
    ("dtype", "step", "path"),
    [
        (np.dtype(FIELDS, align=True), 2, "fast"),
        (np.dtype(FIELDS, align=True), -1, "fast"),
        (np.dtype(FIELDS), 1, "fast"),
        (np.dtype([("other", "i2"), *FIELDS[::-1]]), -3, "fast"),
        (
            np.dtype([(name, ">f8") if name == "x" else (name, *rest) for name, *rest in FIELDS]),
            1,
            "staged",
        ),
    ],
)
@pytest.mark.parametrize("dispatch", ["on", "verify"])
def test_wide_records_may_lie_anyhow(module, dtype, step, path, dispatch):
    records = np.zeros(5003, dtype)
    for seed, name in enumerate(dtype.names):
        records[name] = np.random.default_rng(seed).integers(0, 3, records[name].shape)
    records = fenced(records)
    expected = records.copy()
    moved, is_on = expected[::step], expected["is_on"][::step]
    moved["x"] += is_on * moved["v"][:, 2] * moved["kind"]
    moved["v"][is_on, 1] = 7
    with kiln.options(dispatch=dispatch):
        assert module.move(records[::step]) == moved["x"].sum()
    assert kiln.last_call().path == path
    assert np.array_equal(records, expected)


def test_an_output_may_lie_between_the_rows(module):
    x = numbers(40, 31)
    expected = x[::2].sum(axis=0)
    assert np.array_equal(module.columns(x[::2], out=x[2]), expected)
    expected = x[::2].sum(axis=0)
    assert np.array_equal(module.columns(x[::2], out=x[1]), expected)


def test_explain_names_the_inputs_that_may_be_crops(tmp_path):
    (tmp_path / "k.k").write_text(SOURCE)
    kernels = output_of(KILN, "explain", tmp_path / "k.k").split("\n\n")
    assert "a crop needs no copy as x or y" in kernels[2]
    assert kernels[4].startswith("doubled")
    assert "crop" not in kernels[4]
