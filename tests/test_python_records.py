"""Records from Python: structured arrays, mappings of columns and rows."""

import collections
import ctypes
import re
import types

import kiln
import numpy as np
import pytest
from numpy.testing import assert_array_equal

SOURCE = """
shape(Pt) { x: f64, mass: f64 }
shape(Atom) { pos: f32[3], at: Pt, ends: Pt[2] }

kernel drift(pts: mut Pt[n], dx: f64) -> (total: f64, count: i64) {
    init(pts)
    | kernel k |> self { k.x += dx }
        |> reduce { total[f64]  count[i64]  total += k.x * k.mass  count += 1 }
    | reduce r |> return r.total, r.count
}
kernel moment(pts: Pt[n]) -> f64 { return sum(pts.x * pts.mass) }
kernel copy(atoms: Atom[n]) -> Atom[n] { return atoms }
"""
PT = np.dtype([("x", "f8"), ("mass", "f8")])
ATOM = np.dtype([("pos", "f4", 3), ("at", PT), ("ends", PT, 2)], align=True)


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KILN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield kiln.compile(SOURCE)


def points(dtype=PT, n=3):
    pts = np.zeros(n, dtype)
    pts["x"], pts["mass"] = np.arange(n), 2
    return pts


def columns_of(structs):
    if structs.dtype.names is None:
        return structs.copy()
    return {name: columns_of(structs[name]) for name in structs.dtype.names}


def atoms():
    result = np.zeros(4, ATOM)
    result["pos"] = np.arange(12).reshape(4, 3)
    result["at"] = points(n=4)
    result["ends"] = points(n=8)[::-1].reshape(4, 2)
    return result


@pytest.mark.parametrize("n", [0, 3, 1000])
def test_structs_and_columns_take_the_fast_path(m, n):
    for pts in (points(n=n), columns_of(points(n=n))):
        assert m.drift(pts, dx=0.5) == (np.sum(np.arange(n) + 0.5) * 2, n)
        assert kiln.last_call().path == "fast"
        assert_array_equal(pts["x"], np.arange(n) + 0.5)


DTYPES = [
    np.dtype([("mass", "f8"), ("x", "f8")]),
    np.dtype([("id", "u1"), ("x", "f8"), ("name", "U3"), ("mass", "f8"), ("tag", object)]),
    np.dtype([("x", ">f8"), ("mass", "<f8")]),
    np.dtype([(("position", "x"), "f8"), ("mass", "f8")]),
    np.dtype({"names": ["x", "mass"], "formats": ["f8", "f8"], "offsets": [24, 8], "itemsize": 40}),
    PT,
]


def test_fields_match_by_name(m):
    for dtype in DTYPES * 2:  # more dtypes than a kernel remembers
        pts, expected = points(dtype), points(dtype)
        expected["x"] += 1
        assert m.drift(pts, 1).total == 12
        assert pts.tolist() == expected.tolist()


def test_fields_that_are_renamed_between_calls(m):
    pts = points([("x", "f8"), ("mass", "f8")])
    m.drift(pts, 1)
    pts.dtype.names = ("mass", "x")
    m.drift(pts, 10)
    assert pts.tolist() == [(1, 12), (2, 12), (3, 12)]


def test_other_forms_are_updated_in_place(m):
    class Point(ctypes.Structure):
        _fields_ = (("x", ctypes.c_double), ("mass", ctypes.c_double))

    pts = points()
    forms = [
        pts[::-1],
        pts.view(np.recarray),
        memoryview(pts),
        (Point * 3).from_buffer(pts),
        types.MappingProxyType({"mass": pts["mass"], "x": memoryview(pts["x"]), "other": None}),
    ]
    for form in forms:
        m.drift(form, 1)
    assert_array_equal(pts["x"], np.arange(3) + len(forms))


def test_records_that_are_only_read(m):
    Row = collections.namedtuple("Row", ["mass", "x"])
    forms = [
        points([("x", "i4"), ("mass", "f2")]),
        {"x": [0, 1, 2], "mass": (2, 2, 2)},
        [{"x": 1, "mass": 2}, {"mass": 2, "x": 2}],
        [(1, 2), (2, 2)],
        ((1, 2), (2, 2)),
        [Row(x=3, mass=2)],
        list(points()),
    ]
    assert [m.moment(form) for form in forms] == [6] * len(forms)
    assert m.moment([]) == 0


def test_nested_records_come_back_as_nested_columns(m):
    expected = columns_of(atoms())
    dotted = {"pos": expected["pos"], "ends": atoms()["ends"]}
    dotted |= {f"at.{name}": column for name, column in expected["at"].items()}
    swapped = atoms().astype(ATOM.newbyteorder())
    for given in (atoms(), swapped, expected, dotted, atoms().tolist(), m.copy(atoms())):
        result = m.copy(given)
        np.testing.assert_equal(result, expected)
        assert result["pos"].dtype == np.float32
    assert m.copy([])["ends"]["x"].shape == (0, 2)


def test_out_takes_structs_or_columns(m):
    structs = np.zeros(4, ATOM)
    columns = columns_of(structs)
    assert m.copy(atoms(), out=structs) is structs
    assert m.copy(atoms(), out=columns) is columns
    assert_array_equal(structs, atoms())
    np.testing.assert_equal(columns, columns_of(atoms()))


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("pts", "error", "message"),
    [
        (np.zeros(2, [("x", "f8")]), TypeError, "drift: pts has no field 'mass', only ['x']"),
        ({"x": np.ones(2)}, TypeError, "drift: pts has no field 'mass', only ['x']"),
        (np.zeros((2, 2)), TypeError, "or a mapping of columns, got an array of float64"),
        (None, TypeError, "pts must be a structured array or a mapping of columns, got None"),
        (points([("x", "c16"), ("mass", "f8")]), TypeError, "pts.x must hold bools, integers"),
        (points([("x", "f4"), ("mass", "f8")]), TypeError, "pts.x must be exactly f64"),
        (read_only(points()), ValueError, "pts.x must be writable"),
        (np.ma.array(points()), TypeError, "pts is a masked array"),
        (np.zeros((1,) * 9, PT), ValueError, "pts.x has 9 axes, and Kiln takes at most 8"),
        ({"x": np.ones(2), "mass": np.ones(3)}, ValueError, "pts.mass must have shape [n] = [2]"),
        ([(1.0, 2.0)], TypeError, "drift: pts is written, so it must be an array"),
        ({"x": [1.0], "mass": np.ones(1)}, TypeError, "drift: pts.x is written"),
    ],
)
def test_bad_records(m, pts, error, message):
    with pytest.raises(error, match=re.escape(message)):
        m.drift(pts, 1)


def test_a_short_row(m):
    with pytest.raises(ValueError, match=re.escape("must have rows of (x, mass), got (1,)")):
        m.moment([(1, 2), (1,)])


def test_a_mapping_that_gives_copies_is_never_updated(m, tmp_path):
    np.savez(tmp_path / "pts.npz", **columns_of(points()))
    with np.load(tmp_path / "pts.npz") as pts:
        assert m.moment(pts) == 6
        with pytest.raises(TypeError, match="is written, but this NpzFile gives only copies"):
            m.drift(pts, 1)
