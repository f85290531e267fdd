"""Finds the columns of records in a structured array, a mapping or a list of rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ._arrays import Array, Dtype, is_same_view, is_untyped, kind_of, to_array, view


@dataclass(frozen=True)
class Column:
    path: tuple[str, ...]  # ("at", "x") for the field x of the member at
    members: tuple[tuple[str, ...], ...]  # the names that stand beside each of those
    dtype: Dtype
    extents: tuple[int, ...]  # within one record

    def label_in(self, records: str) -> str:
        return f"{records}.{'.'.join(self.path)}"


def column_of(label: str, records: Any, column: Column, is_written: bool) -> Array:
    name = column.label_in(label)
    to_structs = partial(structs, is_written=is_written)

    def fetch() -> Array:
        return to_array(name, find(label, records, column, to_structs), [column.dtype], is_written)

    array = fetch()
    if isinstance(records, list) and not records:
        return array.reshape(0, *column.extents)
    # An .npz file is a mapping, but one that makes a new array each time it is asked.
    if is_written and not isinstance(records, np.ndarray) and not is_same_view(array, fetch()):
        raise TypeError(f"{name} is written, but this {kind_of(records)} gives only copies of it")
    return array


def find(
    label: str, value: Any, column: Column, to_structs: Callable[..., Array], depth: int = 0
) -> Any:
    """Follows the column's path from `depth` on. As in NumPy, a list is an axis, a tuple a row."""
    if depth == len(column.path):
        return value
    name, members = column.path[depth], column.members[depth]
    if isinstance(value, list):
        return [find(label, row, column, to_structs, depth) for row in value]
    if isinstance(value, tuple):
        fields = getattr(value, "_fields", members)
        if len(value) != len(fields):
            raise ValueError(f"{label} must have rows of ({', '.join(members)}), got {value!r}")
        value = dict(zip(fields, value, strict=True))
    if hasattr(value, "keys"):
        names = value.keys()
        if name not in names and (dotted := ".".join(column.path[depth:])) in names:
            return value[dotted]
    else:
        value = to_structs(label, value, members)
        names = value.dtype.names
    if name not in names:
        raise TypeError(f"{label} has no field {name!r}, only {list(names)}")
    return find(f"{label}.{name}", value[name], column, to_structs, depth + 1)


def structs(label: str, value: Any, members: tuple[str, ...], is_written: bool) -> Array:
    found = kind_of(value)
    if not (is_untyped(value) or value is None or isinstance(value, str)):
        array = view(label, value, is_written)
        if array.dtype.names is not None:
            return array
        found = f"an array of {array.dtype}"
    example = ", ".join(f'"{name}": ..' for name in members)
    raise TypeError(
        f"{label} must be a structured array or a mapping of columns, got {found}\n"
        f"hint: pass an array for each field, as in {{{example}}}"
    )
