"""A test that repeats its kind has a quick form, and a long one that KILN_LONG=1 turns on."""

import os

import pytest

IS_LONG = bool(os.environ.get("KILN_LONG"))
only_if_long = pytest.mark.skipif(not IS_LONG, reason="`make test-long` runs it")


def volume(quick, long):
    return long if IS_LONG else quick


def seeds(quick, long, variable="KILN_PROGRAMS"):
    """From KILN_SEED on. The variable, if it is set, gives their number."""
    first = int(os.environ.get("KILN_SEED", "0"))
    return range(first, first + int(os.environ.get(variable, volume(quick, long))))
