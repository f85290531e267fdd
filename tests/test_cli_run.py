"""`kiln run`: programs, and kernels on JSON and on files that NumPy wrote."""

import json
import math

import numpy as np
import pytest

SOURCE = """
shape(Pt) { x: f64, mass: f64 }
shape(Atom) { tag: u8, pos: f64[3], at: Pt }

kernel twice(x: f64[...]) -> f64[...] { return x * 2.0 }
kernel same<T: f32 | f64>(x: T[n]) -> T[n] { return x }
kernel integers(a: u64[n], b: i64, c: u8[m]) -> (a2: u64[n], b2: i64, c2: u8[m]) { return a, b, c }
kernel scalars(x: f32, on: bool) -> (y: f32, off: bool) { return x, !on }
kernel points(pts: Pt[n]) -> Pt[n] { return pts }
kernel shift(pts: mut Pt[n], dx: f64) -> (total: f64) {
    init(pts) | kernel k |> self { k.x += dx } |> reduce { total[f64]  total += k.x }
    | reduce r |> return r.total
}
kernel lift(atoms: mut Atom[n]) {
    init(atoms) | kernel k |> self { k.at.x += k.pos[2] }
}
"""
PT = np.dtype([("x", "f8"), ("mass", "f8")])
GRID = np.arange(24).reshape(2, 3, 4)


@pytest.fixture
def call(kiln, tmp_path):
    (tmp_path / "m.k").write_text(SOURCE)
    return lambda kernel, *rest, **options: kiln("run", "m.k", "--kernel", kernel, *rest, **options)


def results(done):
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("env", "path"),
    [
        ({}, "fast path"),
        ({"KILN_DISPATCH": "off"}, "reference path"),
        ({"KILN_DISPATCH": "verify"}, "fast path"),
    ],
)
def test_a_program_prints_once_in_every_mode(kiln, tmp_path, env, path):
    (tmp_path / "p.k").write_text('print.ln("{{ 6 * 7 }}")')
    done = kiln("run", "p.k", env=env | {"KILN_TRACE": "1"})
    assert done.stdout == "42\n"
    assert path in done.stderr


def test_a_failing_program_keeps_what_it_printed(kiln, tmp_path):
    (tmp_path / "p.k").write_text('print.ln("before")\nrequire(1 > 2, "too small")')
    done = kiln("run", "p.k", status=3)
    assert done.stdout == "before\n"
    assert "too small" in done.stderr


@pytest.mark.parametrize(
    ("array", "version"),
    [
        (GRID.astype("<f8"), (1, 0)),
        (np.asfortranarray(GRID.astype(">f8")), (2, 0)),
        (GRID.astype(">i2").T, (3, 0)),
        (GRID.astype("f2") / 8, None),
        (GRID % 2 == 0, None),
        (np.array(1.5), None),
        (np.zeros((0, 3)), None),
        (np.random.default_rng(1).normal(size=100_003), None),
    ],
)
def test_npy_files_of_any_order_type_and_version(call, tmp_path, array, version):
    with (tmp_path / "x.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version=version)
    assert call("twice", "x=x.npy", "-o", "new/folder").stdout == ""
    result = np.load(tmp_path / "new/folder/result.npy")
    np.testing.assert_array_equal(result, array.astype("f8") * 2, strict=True)


def test_floats_round_trip(call):
    numbers = [0.1, -0.0, 5e-324, 1.7976931348623157e308, 1e22, 3.0, math.inf, -math.inf, math.nan]
    printed = results(call("same", "x=" + json.dumps(numbers)))["result"]
    assert repr(printed) == repr(numbers)


def test_integers_are_exact(call):
    done = call("integers", f"a=[{2**64 - 1}, 0]", f"b={-(2**63)}", "c=[255]")
    assert results(done) == {"a2": [2**64 - 1, 0], "b2": -(2**63), "c2": [255]}


def test_a_generic_result_has_the_type_of_its_instance(call, tmp_path):
    np.save(tmp_path / "x.npy", np.float64([0.1]))
    np.save(tmp_path / "y.npy", np.float32([0.1]))
    for name in "xy":
        call("same", f"x={name}.npy", "-o", ".")
        expected = np.load(tmp_path / f"{name}.npy")
        np.testing.assert_array_equal(np.load(tmp_path / "result.npy"), expected, strict=True)


def test_scalars_from_literals_and_files(call, tmp_path):
    assert results(call("scalars", "x=0.1", "on=true")) == {"y": np.float32(0.1), "off": False}
    np.save(tmp_path / "x.npy", np.array(-2.5, ">f2"))
    (tmp_path / "on.json").write_bytes(b"\xef\xbb\xbffalse\r\n")
    call("scalars", "x=x.npy", "on=on.json", "-o", "out")
    np.testing.assert_array_equal(np.load(tmp_path / "out/y.npy"), np.float32(-2.5), strict=True)
    np.testing.assert_array_equal(np.load(tmp_path / "out/off.npy"), np.True_, strict=True)


@pytest.mark.parametrize(
    "pts",
    ['[{"x": 1, "mass": 2}, {"mass": 4, "x": 3, "id": "b"}]', '{"x": [1, 3], "mass": [2, 4]}'],
)
def test_records_from_json(call, pts):
    assert results(call("shift", f"pts={pts}", "dx=0.5")) == {
        "pts": [{"x": 1.5, "mass": 2}, {"x": 3.5, "mass": 4}],
        "total": 5,
    }


def test_nested_records_from_json(call, tmp_path):
    atoms = 'atoms=[{"tag": 7, "pos": [1, 2, 3], "at": {"x": 10, "mass": 5}}]'
    assert results(call("lift", atoms)) == {
        "atoms": [{"tag": 7, "pos": [1, 2, 3], "at": {"x": 13, "mass": 5}}]
    }
    assert results(call("lift", "atoms=[]")) == {"atoms": []}
    call("lift", atoms, "-o", ".")
    dtype = np.dtype([("tag", "u1"), ("pos", "f8", 3), ("at", PT)], align=True)
    expected = np.array([(7, [1, 2, 3], (13, 5))], dtype)
    np.testing.assert_array_equal(np.load(tmp_path / "atoms.npy"), expected, strict=True)


@pytest.mark.parametrize(
    ("dtype", "is_fast"),
    [
        (PT, True),
        (np.dtype([("mass", "f8"), ("x", "f8")]), False),
        (np.dtype([("on", "?"), ("x", "f8"), ("näme", "U3"), (("t", "mass"), "f8")]), False),
        (np.dtype([("on", "?"), ("x", "f8"), ("名", "M8[s]"), ("mass", "f8")], align=True), False),
    ],
)
@pytest.mark.filterwarnings("ignore:Stored array in format")
def test_a_mut_argument_keeps_its_form_and_its_file(call, tmp_path, dtype, is_fast):
    pts = np.ones(5000, dtype)
    pts["x"] = np.arange(5000)
    np.save(tmp_path / "pts.npy", pts)
    before = (tmp_path / "pts.npy").read_bytes()
    done = call("shift", "pts=pts.npy", "dx=1", "-o", "out", env={"KILN_TRACE": "1"})
    assert ("fast path" in done.stderr) == is_fast
    pts["x"] += 1
    np.testing.assert_array_equal(np.load(tmp_path / "out/pts.npy"), pts, strict=True)
    assert np.load(tmp_path / "out/total.npy") == pts["x"].sum()
    assert (tmp_path / "pts.npy").read_bytes() == before


def test_nested_records_from_a_file(call, tmp_path):
    dtype = [("at", [("mass", "f8"), ("x", "f8")]), ("pos", "f8", (3,)), ("tag", "u1")]
    np.save(tmp_path / "atoms.npy", np.array([((5, 10), [1, 2, 3], 7)], dtype))
    assert results(call("lift", "atoms=atoms.npy")) == {
        "atoms": [{"tag": 7, "pos": [1, 2, 3], "at": {"x": 13, "mass": 5}}]
    }


def test_a_result_of_records_is_a_structured_array(call, tmp_path):
    np.save(tmp_path / "pts.npy", np.array([(1, 2), (3, 4)], [("x", ">f4"), ("mass", "i4")]))
    call("points", "pts=pts.npy", "-o", ".")
    expected = np.array([(1, 2), (3, 4)], PT)
    np.testing.assert_array_equal(np.load(tmp_path / "result.npy"), expected, strict=True)


def test_a_result_never_replaces_an_input(call, tmp_path):
    np.save(tmp_path / "pts.npy", np.ones(2, PT))
    done = call("shift", "pts=pts.npy", "dx=1", "-o", tmp_path, status=2)
    assert "would overwrite the input pts.npy" in done.stderr
    assert np.load(tmp_path / "pts.npy")["x"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("array", "damage", "cause"),
    [
        (GRID, lambda b: b[:-1], "is truncated: it has 319 bytes and needs 320"),
        (GRID, lambda b: b[:40], "is truncated"),
        (GRID, lambda b: b[:3], "is truncated"),
        (GRID, lambda b: b"", "is empty"),
        (GRID, lambda b: b"1,2,3\n", "is not a .npy file"),
        (GRID, lambda b: b"PK\3\4" + b, "is an .npz archive"),
        (GRID, lambda b: b[:6] + b"\4" + b[7:], "format version 4"),
        (GRID, lambda b: b.replace(b"'shape'", b"'shaqe'"), "has no 'shape'"),
        (GRID, lambda b: b.replace(b"(2, 3,", b"(2,-3,"), "damaged"),
        (GRID, lambda b: b.replace(b"4), }" + b" " * 17, b"9" * 17 + b"4), }"), "too large"),
        (np.array([1, "a"], object), bytes, "pickled Python objects"),
        (np.array([1j]), bytes, "has the dtype '<c16'"),
        (np.zeros((1,) * 9), bytes, "more than 8 axes"),
    ],
)
def test_a_bad_npy_file_is_named_with_its_cause(call, tmp_path, array, damage, cause):
    path = tmp_path / "x.npy"
    np.save(path, array)
    path.write_bytes(damage(path.read_bytes()))
    done = call("twice", "x=x.npy", "-o", "out", status=2)
    assert "x.npy" in done.stderr
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["twise"], 2, "no kernel 'twise'; its kernels are twice, same"),
        (["shift"], 2, "needs a value for 'pts', 'dx'\n  kernel shift(pts: mut Pt[n]"),
        (["twice", "y=1"], 2, "twice has no parameter 'y'"),
        (["twice", "x=1", "x=2"], 2, "'x' is given twice"),
        (["twice", "x"], 2, "expected NAME=VALUE, received 'x'"),
        (["twice", "x=absent.npy"], 2, "cannot read absent.npy: No such file"),
        (["twice", "x=[1,"], 2, "is not valid JSON"),
        (["twice", "x=[[1], [2, 3]]"], 2, "x is ragged"),
        (["twice", "x=[1, [2]]"], 2, "x is ragged"),
        (["twice", "x=" + "[" * 50_000 + "]" * 50_000], 2, "more than 8 axes"),
        (["twice", "x=[null]"], 3, "x: expected a number, received a JSON null"),
        (["twice", "x=pts.npy"], 3, "pts.npy holds a structured array"),
        (["same", "x=[[1]]"], 3, "rank"),
        (["scalars", "x=x.npy", "on=true"], 3, "x is f32, but x.npy holds an array of rank 3"),
        (["integers", "a=[]", "b=0", "c=[1, 256]"], 3, "element 1 is 256, which does not fit u8"),
        (["integers", "a=[1.5]", "b=0", "c=[]"], 3, "element 0 is 1.5, which does not fit u64"),
        (["integers", "a=[]", "b=0.5", "c=[]"], 3, "b must be i64"),
        (["points", 'pts=[{"x": 1}]'], 3, "has no field mass"),
        (["points", "pts=pts.npy"], 3, "no field mass, which Pt needs; its fields are x, m"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_argument_is_explained(call, tmp_path, arguments, status, cause):
    np.save(tmp_path / "x.npy", GRID)
    np.save(tmp_path / "pts.npy", np.zeros(2, [("x", "f8"), ("m", "f8")]))
    done = call(*arguments, "-o", "out", status=status)
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_file_of_kernels_needs_one_to_be_named(call, kiln):
    assert "give --kernel NAME; its kernels are twice" in kiln("run", "m.k", status=2).stderr
    assert "need --kernel NAME" in kiln("run", "m.k", "x=1", status=2).stderr


def test_a_bad_variable_is_wrong_usage(call):
    assert "KILN_ISA must be" in call("twice", "x=1", env={"KILN_ISA": "v9"}, status=2).stderr
