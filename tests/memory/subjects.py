"""Calls to try: a kernel's name with its arguments, which are arrays, dicts of them, or scalars."""

import math
import re

import numpy as np
from kiln._arrays import DTYPES
from random_programs import layouts, programs
from random_programs.tensors import patterns

GRAMMARS = {"flows": programs.generate, "tensors": patterns.generate}
MOST_ELEMENTS = 250_000  # of one array
MOST_WORK = 10_000_000  # the product of all the extents


def random_calls(program):
    for _, columns, _ in program.calls(np.random.default_rng(program.seed)):
        for layout in ("columns", "structs"):
            arguments = layouts.lay_out(program, columns, layout).values
            yield program.name, arguments
            if not any(isinstance(argument, dict) for argument in arguments):
                break


def any_shapes(rng, ports, scale):
    """One for each parameter. `...` is two axes."""
    texts = [", ".join(port["shape"]).replace("...", "_0, _1") for port in ports]
    symbols = sorted(set(re.findall(r"\b[a-zA-Z_]\w*\b(?!\()", " ".join(texts))))
    sizes = {symbol: int(rng.integers(scale // 4, scale + 1)) for symbol in symbols}
    while True:
        shapes = [eval(f"[{text}]", {}, sizes) for text in texts]
        largest = max(map(math.prod, shapes), default=0)
        if largest <= MOST_ELEMENTS and math.prod(sizes.values()) <= MOST_WORK:
            return shapes
        symbol = rng.choice(symbols)
        sizes[symbol] = -(-sizes[symbol] // 4)


def any_array(rng, dtype, shape):
    """A square matrix is positive definite, or else hard to find pivots in."""
    if dtype.kind != "f":
        return np.asarray(rng.integers(1, 5, shape), dtype)
    values = rng.uniform(-1, 1, shape) if shape else rng.uniform(0.1, 1)
    if len(shape) > 1 and shape[-1] == shape[-2]:
        values += np.eye(shape[-1]) * (shape[-1] + 1) * (rng.random() < 0.6)
    return np.asarray(values, dtype)


def any_argument(rng, manifest, port, shape, types):
    if port["kind"] != "records":
        variable = port["type_variable"]
        return any_array(
            rng, DTYPES[port["element"] if variable is None else types[variable]], shape
        )[()]
    record = manifest["records"][port["element"]]
    columns = {
        column["path"]: any_array(rng, DTYPES[column["dtype"]], shape + column["extents"])
        for column in record["columns"]
    }
    if rng.random() < 0.5 or any("." in path for path in columns):
        return columns
    fields = [(path, column.dtype, column.shape[len(shape) :]) for path, column in columns.items()]
    structs = np.zeros(shape, np.dtype(fields, align=True))
    for path, column in columns.items():
        structs[path] = column
    return structs


def calls_from(manifest, scales):
    """For each kernel, a call for each scale, which is the most that an extent can be."""
    rng = np.random.default_rng(0)
    for entry in (entry for entry in manifest["kernels"] if not entry["is_program"]):
        for turn, scale in enumerate(scales):
            types = entry["instances"][turn % len(entry["instances"])]
            ports = zip(
                entry["parameters"], any_shapes(rng, entry["parameters"], scale), strict=True
            )
            yield entry["name"], [any_argument(rng, manifest, *port, types) for port in ports]
