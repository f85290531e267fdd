"""A parameter or a result, and the conversion of values that the extension does not take as is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ._arrays import NAMES, Dtype, is_number, is_untyped, kind_of, refuse_temporary, to_array
from ._records import Column, column_of


@dataclass(frozen=True)
class Operand:
    label: str  # "normalize: x"
    keyword: str
    kind: Literal["scalar", "array", "records"]
    is_written: bool
    dtypes: tuple[Dtype, ...]  # several for a type variable, none for records
    peers: tuple[int, ...]  # the parameters that have the same type variable
    columns: tuple[Column, ...]

    def convert(self, value: Any, arguments: Sequence[Any]) -> list[Any]:
        """An exact ndarray, or a number, for each of the operand's slots."""
        if self.is_written and is_untyped(value):
            raise refuse_temporary(self.label, value)
        if self.kind == "scalar":
            return [self.to_scalar(value)]
        if self.kind == "records":
            rows = list(value) if type(value) is tuple else value
            return [column_of(self.label, rows, column, self.is_written) for column in self.columns]
        dtypes = self.dtypes_of_literal(value, arguments) if is_number(value) else self.dtypes
        return [to_array(self.label, value, dtypes, self.is_written)]

    def to_scalar(self, value: Any) -> Any:
        if is_number(value):
            return self.to_float(value)
        if is_untyped(value) or value is None or isinstance(value, str | complex):
            raise TypeError(f"{self.label} must be a real number, got {kind_of(value)}")
        array = to_array(self.label, value, self.dtypes, is_written=False)
        if array.ndim != 0:
            raise ValueError(f"{self.label} must be a number, got an array of shape {array.shape}")
        return array

    def to_float(self, number: float) -> float:
        """For a subclass of float, or an integer of more than 64 bits."""
        if isinstance(number, float):
            return float(number)
        if any(dtype.kind == "f" for dtype in self.dtypes) and number.bit_length() < 1024:
            return float(number)
        wanted = " or ".join(NAMES[dtype] for dtype in self.dtypes)
        raise ValueError(
            f"{self.label} must be in the range of {wanted}, "
            f"got an integer of {number.bit_length()} bits"
        )

    def dtypes_of_literal(self, number: float, arguments: Sequence[Any]) -> Sequence[Dtype]:
        """A number that stands for an array takes the type of the arguments that it meets."""
        met = [
            to_array(self.label, arguments[peer], self.dtypes, is_written=False).dtype
            for peer in self.peers
            if not is_number(arguments[peer])
        ]
        if not met:
            return self.dtypes
        common = np.result_type(*met, number)
        safe = [dtype for dtype in self.dtypes if np.can_cast(common, dtype)]
        return [common] if common in safe else safe[:1] or self.dtypes
