"""`kiln bench` takes both paths, counts bytes, and gives every call the same arguments."""

import json
import re

import numpy as np
import pytest

SOURCE = """
shape(Pt) { x: f64, mass: f32 }

kernel scale(x: f64[m, n], by: f64) -> (scaled: f32[m, n], total: f64) {
    return f32(x * by), sum(x)
}

kernel once(pts: mut Pt[n], seen: mut i8[k]) {
    require(all(pts.x == 0.0) and all(seen == 0), "these have been written before")
    pts.x += 1.0
    seen += 1
}
"""


@pytest.fixture
def bench(kiln, tmp_path):
    (tmp_path / "a.k").write_text(SOURCE)
    return lambda *arguments, **options: kiln("bench", "a.k", *arguments, **options)


def test_each_path_is_called_as_often_as_it_says(bench, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((30, 20)))
    arguments = ["--kernel", "scale", "x=x.npy", "by=2", "--time", "0.002", "--json"]
    done = bench(*arguments, env={"KILN_TRACE": "1", "KILN_DISPATCH": "off"})
    report = json.loads(done.stdout)
    assert report["bytes"] == 30 * 20 * (8 + 4)
    assert [row["path"] for row in report["paths"]] == ["fast", "reference"]
    for row in report["paths"]:
        assert row["calls"] == len(re.findall(f"scale: {row['path']}", done.stderr))
        assert row["bytes_per_second"] * row["seconds"] == pytest.approx(report["bytes"])
        assert row["fastest_seconds"] <= row["seconds"]


def test_mut_arguments_are_put_back_and_count_twice(bench, tmp_path):
    points = np.zeros(100, np.dtype([("x", "f8"), ("mass", "f4")], align=True))
    np.save(tmp_path / "pts.npy", points)
    lines = bench("--kernel", "once", "pts=pts.npy", "seen=[0,0,0,0,0]", "--time", "0.002").stdout
    heading, columns, fast, reference, ratio = lines.splitlines()
    assert heading.endswith(": 2.41 kB of arrays in and out")
    assert columns.split() == ["path", "median", "fastest", "rate", "calls"]
    row = r" +([\d.]+ [num]?s +){2}[\d.]+ [kMGT]?B/s +\d+"
    assert re.fullmatch("fast" + row, fast)
    assert re.fullmatch("reference" + row, reference)
    assert re.fullmatch(r"speed-up: \d+\.\dx", ratio)
    assert np.array_equal(np.load(tmp_path / "pts.npy"), points)


def test_arguments_that_miss_the_fast_path_are_pointed_out(bench, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((3, 2), order="F"))
    text = bench("--kernel", "scale", "x=x.npy", "by=2", "--time", "0").stdout
    assert "the fast path was not taken: x is not C-contiguous" in text
    assert not re.search("^fast", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "give --kernel NAME to pick from a.k; its kernels are scale, once"),
        (["--kernel", "scale", "by=2"], 2, "scale needs a value for 'x'"),
        (["--kernel", "scale", "--time", "-1"], 2, "--time"),
        (["--kernel", "once", "pts=[]", "seen=[1]"], 3, "these have been written before"),
    ],
)
def test_a_call_that_cannot_be_timed_says_why(bench, arguments, status, cause):
    done = bench(*arguments, status=status)
    assert cause in done.stderr
    assert done.stdout == ""
