"""The math functions against MPFR. `make accuracy` runs the long form, and prints its table."""

import re
from itertools import chain

import kiln
import numpy as np
import pytest
from accuracy import arguments
from accuracy.meter import BINARY, CONTRACTS, UNARY, Meter
from random_programs.paths import REFERENCE, ROOT, assert_same_bits
from volume import IS_LONG

BATCH, BATCHES = 1 << 17, 64 if IS_LONG else 1
OWN = ["exp", "log", "sin", "cos", "tanh"]  # in f32 these are not SLEEF's
DTYPES = ["float32", "float64"]
COLUMNS = [(dtype, contract) for contract in CONTRACTS for dtype in DTYPES]


@pytest.fixture(scope="module")
def meter(tmp_path_factory):
    with kiln.options(threads=1):
        yield Meter(tmp_path_factory.mktemp("accuracy"))


@pytest.fixture(scope="module")
def batches():
    return [
        [arguments.special(dtype), *(arguments.sampled(i, BATCH, dtype) for i in range(BATCHES))]
        for dtype in DTYPES
    ]


def sweep(name):
    if not IS_LONG:
        return arguments.floats(257 if name in OWN else 4099)
    if name in OWN:
        return arguments.floats(1)
    return chain(arguments.floats(31), arguments.floats(1, 2.0**-8, 2.0**8))


def promised(name, contract):
    return 0 if name == "fmod" else 3.5 if contract == "fastmath" else 1.5 if name == "erfc" else 1


def published(name):
    row = re.search(rf"^\| `{name}` \|(.*)\|$", (ROOT / "docs/numerics.md").read_text(), re.M)
    return [float(cell) for cell in row[1].split("|")]


@pytest.mark.parametrize("name", UNARY + BINARY)
def test_errors_are_no_larger_than_published(meter, batches, name):
    for x, y in (batch for of_dtype in batches for batch in of_dtype):
        meter.measure(name, x, y)
    for x in sweep(name) if name in UNARY else []:
        meter.measure(name, x, x)
    worst = [meter.worst[name, *column] for column in COLUMNS]
    print(f"\n| `{name}` |", *(f"{np.ceil(each.error * 100) / 100:.2f} |" for each in worst))
    for column, each, figure in zip(COLUMNS, worst, published(name), strict=True):
        assert each.error <= figure <= promised(name, column[1]), f"{column}: {each}"


@pytest.mark.parametrize("contract", CONTRACTS)
@pytest.mark.parametrize("name", UNARY + BINARY)
def test_scalars_and_vectors_give_the_same_bits(meter, batches, name, contract):
    kernel = meter.kernel(name, contract)
    for x, y in (batch for of_dtype in batches for batch in of_dtype[: 2 + BATCHES // 16]):
        widest = kernel(x, y)
        for path in (REFERENCE, {"isa": "v3"}):
            with kiln.options(**path):
                assert_same_bits(kernel(x, y), widest, path)


@pytest.mark.parametrize(
    ("x", "result", "error"),
    [
        *[(3, 8 + 2**-49, 1), (3, 8 - 2**-50, 0.5), (-1075, 0, 0.5), (-1075, -0.0, np.inf)],
        *[(1024, np.inf, 0), (1024, 1e308, np.inf), (-np.inf, 5e-324, np.inf), (1, np.nan, np.inf)],
    ],
)
def test_the_judge_on_errors_that_are_known(meter, x, result, error):
    assert meter.error_of("exp2", x, result) == error
