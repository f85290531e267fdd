"""Ordinary mistakes in Python get a message that says what to write."""

import kiln
import numpy as np
import pytest
from random_programs.paths import KILN, output_of

SOURCE = """
shape(Pt) { x: f64, mass: f64 }
kernel first(x: f32[n]) -> f32 { return x[0] }
kernel count(pts: Pt[n]) -> i64 { return n }
"""
MISTAKES = {
    r'x.astype\("float32"\)': lambda m: m.first(np.ones(3)),
    r"with kiln.options\(threads=2\)": lambda m: m.first([1], threads=2),
    r'as in {"x": .., "mass": ..}': lambda m: m.count(np.zeros((2, 2))),
    r"kiln.compile takes source text": lambda _: kiln.load(SOURCE * 9),
    r"kiln.load\('sim.k'\)": lambda _: kiln.compile("sim.k"),
}


@pytest.mark.parametrize("advice", MISTAKES)
def test_a_call(advice):
    module = kiln.compile(SOURCE)
    with pytest.raises((TypeError, ValueError, FileNotFoundError), match=advice):
        MISTAKES[advice](module)


def test_an_object_file_is_no_library(tmp_path):
    (tmp_path / "sim.k").write_text("")
    output_of(KILN, "build", tmp_path / "sim.k", "-o", tmp_path / "sim.o")
    with pytest.raises(ValueError, match="build it with --emit=shared"):
        kiln.load(tmp_path / "sim.o")
