"""Headers that NumPy does not write, but that its format allows. NumPy says what each one means."""

import json

import numpy as np
import pytest

SOURCE = """
shape(P) { é: f64[2] }
kernel numbers(x: f64[n]) -> f64[n] { return x }
kernel records(x: P[n]) -> f64[n, 2] { return x.é }
"""


@pytest.fixture
def call(kiln, tmp_path):
    (tmp_path / "m.k").write_text(SOURCE)

    def run(kernel, header, version=b"\1\0", status=0):
        size = len(header).to_bytes(2, "little")
        data = bytes([1, 0, 1, 1, 0, 0, 1, 0, 1] * 8)
        (tmp_path / "x.npy").write_bytes(b"\x93NUMPY" + version + size + header + data)
        return kiln("run", "m.k", "--kernel", kernel, "x=x.npy", status=status)

    return run


def header_of(descr):
    """Without the padding, and with the keys in another order."""
    return f'{{"shape": (2,), "fortran_order": False, "descr": {descr}}}'.encode("latin-1")


@pytest.mark.parametrize("descr", ["?", "b", ">H", "=l", "f", "float64", "uint8"])
def test_any_spelling_of_a_type(call, tmp_path, descr):
    printed = call("numbers", header_of(repr(descr))).stdout
    assert json.loads(printed)["result"] == np.load(tmp_path / "x.npy").astype("f8").tolist()


@pytest.mark.parametrize("field", [r"(u'\xe9', '<i2', 2)", r"('\u00e9', '<i2', [2])"])
def test_any_spelling_of_a_field(call, tmp_path, field):
    printed = call("records", header_of(f"[('other', 'u1'), {field}]")).stdout
    assert json.loads(printed)["result"] == np.load(tmp_path / "x.npy")["é"].tolist()


@pytest.mark.parametrize(
    ("header", "version", "cause"),
    [
        (header_of("'<f8'"), b"\1\1", "version 1.1"),
        (header_of("'<f8,<f8'"), b"\1\0", "the dtype '<f8,<f8'"),
        (header_of("'<f8'") + b" junk", b"\1\0", "damaged"),
        (b"['shape', (2,), 'fortran_order', False, 'descr', '<f8']", b"\1\0", "damaged"),
    ],
)
def test_what_is_no_array_of_numbers_is_not_read_as_one(call, header, version, cause):
    assert cause in call("numbers", header, version, status=2).stderr
