"""Makes an ndarray of any value: a view of what has memory, and a new array of numbers.

Every `label` names a kernel and its argument, and starts the messages.
"""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._core import MAX_RANK

Array = np.ndarray[Any, Any]
Dtype = np.dtype[Any]

DTYPES: dict[str, Dtype] = {"bool": np.dtype(bool)} | {
    f"{kind}{8 * size}": np.dtype(f"{kind}{size}")
    for kind, sizes in {"i": (1, 2, 4, 8), "u": (1, 2, 4, 8), "f": (2, 4, 8)}.items()
    for size in sizes
}
NAMES = {dtype: name for name, dtype in DTYPES.items()}

# DLPack's devices whose memory a CPU reads: its own, and CUDA's and ROCm's pinned memory.
HOST_DEVICES = (1, 3, 11)


def is_number(value: object) -> bool:
    """Whether it is a Python number, which has no dtype of its own."""
    return isinstance(value, int | float) and not isinstance(value, np.generic)


def is_untyped(value: object) -> bool:
    return is_number(value) or isinstance(value, list | tuple | range)


def kind_of(value: object) -> str:
    return "None" if value is None else type(value).__name__


def refuse_temporary(label: str, value: object) -> TypeError:
    return TypeError(
        f"{label} is written, so it must be an array that can be changed in place, "
        f"got {kind_of(value)}"
    )


def to_array(label: str, value: Any, dtypes: Sequence[Dtype], is_written: bool) -> Array:
    """An array that the runtime can judge. Python's numbers take one of `dtypes`."""
    if is_untyped(value) and not is_written:
        array = from_numbers(label, value, dtypes)
    else:
        array = view(label, value, is_written)
    if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
        raise TypeError(
            f"{label} must hold bools, integers or floats of up to 64 bits, got dtype {array.dtype}"
        )
    if array.ndim > MAX_RANK:
        raise ValueError(f"{label} has {array.ndim} axes, and Kiln takes at most {MAX_RANK}")
    return array


def view(label: str, value: Any, is_written: bool) -> Array:
    """The value's own memory. Only what is read may come as a copy."""
    if isinstance(value, np.ndarray):
        check_unmasked(label, value)
        return np.asarray(value)
    if not isinstance(value, np.generic):
        if hasattr(value, "__dlpack__"):
            return from_dlpack(label, value, is_written)
        if (array := from_buffer(label, value)) is not None:
            return array
    if is_written:
        raise refuse_temporary(label, value)
    if any(hasattr(value, name) for name in ("__array__", "__array_interface__")):
        return view(label, np.asanyarray(value), is_written)
    raise TypeError(f"{label} must be an array, a list or a number, got {kind_of(value)}")


def check_unmasked(label: str, value: Any) -> None:
    """NumPy would drop a mask silently, also from the rows of a list."""
    if isinstance(value, list | tuple):
        for row in value if value and not is_number(value[0]) else ():
            check_unmasked(label, row)
    elif hasattr(value, "mask") and isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{label} is a masked array; pass its .filled() or its .data")


def from_buffer(label: str, value: Any) -> Array | None:
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        return None
    except (BufferError, NotImplementedError, ValueError) as error:
        raise unreadable(label, value, error) from error


def from_dlpack(label: str, value: Any, is_written: bool) -> Array:
    try:
        device = value.__dlpack_device__()[0]
        array = share(value) if device in HOST_DEVICES else None
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise unreadable(label, value, error) from error
    if array is None:
        place = getattr(value, "device", f"DLPack device type {int(device)}")
        raise ValueError(f"{label} must be in the CPU's memory, got an array on {place}")
    # DLPack before 1.0 cannot say that memory is writable, so ask for the same memory another way.
    if is_written and not array.flags.writeable and hasattr(value, "__array__"):
        other = np.asarray(value)
        if is_same_view(array, other):
            return other
    return array


def unreadable(label: str, value: object, error: Exception) -> TypeError:
    dtype = getattr(value, "dtype", "an unknown type")
    return TypeError(f"{label}, a {kind_of(value)} of {dtype}, cannot be read: {error}")


def check_unnegated(value: Any) -> None:
    """PyTorch exports a lazily negated view as the memory that it has not negated yet."""
    if hasattr(value, "is_neg") and value.is_neg():
        raise BufferError("it is a negated view; pass its .resolve_neg()")


def share(value: Any) -> Array:
    check_unnegated(value)
    try:
        return np.from_dlpack(value, copy=False)
    except TypeError:  # from a producer before DLPack 1.0, which never copies
        return np.from_dlpack(value)


def is_same_view(a: Array, b: Array) -> bool:
    return a.shape == b.shape and (a.size == 0 or a.ctypes.data == b.ctypes.data)


def from_numbers(label: str, value: Any, dtypes: Sequence[Dtype]) -> Array:
    """Takes NumPy's own choice if it is among `dtypes`, else a safe cast, else any that fits."""
    array, kind = gather(label, value)
    allowed = {"b": "biuf", "i": "iuf", "f": "f"}[kind]
    candidates = [dtype for dtype in dtypes if dtype.kind in allowed or array.size == 0]
    wanted = " or ".join(NAMES[dtype] for dtype in dtypes)
    if not candidates:
        raise TypeError(f"{label} must be {wanted}, got {'floats' if kind == 'f' else 'integers'}")
    candidates.sort(key=lambda dtype: (dtype != array.dtype, not np.can_cast(array.dtype, dtype)))
    for dtype in candidates:
        if (converted := cast_if_in_range(array, dtype)) is not None:
            return converted
    raise ValueError(
        f"{label} must be in the range of {wanted}, got numbers from {array.min()} to {array.max()}"
    )


def gather(label: str, value: Any) -> tuple[Array, str]:
    """The numbers without loss, and their widest kind: "b", "i" or "f"."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{label} has rows of different lengths") from error
    check_unmasked(label, value)
    if array.dtype.kind in "biu":
        return array, "b" if array.dtype.kind == "b" else "i"
    if array.dtype.kind == "f" and not (np.abs(array) >= np.float64(2**63)).any():
        return array, "f"
    # NumPy makes floats or objects of integers that share no type.
    items = np.array(value, dtype=object)
    for item in items.flat:
        if not isinstance(item, numbers.Real):
            raise TypeError(f"{label} must hold real numbers, got {kind_of(item)}")
    if all(isinstance(item, numbers.Integral) for item in items.flat):
        return items, "i"
    return array, "f"


def cast_if_in_range(array: Array, dtype: Dtype) -> Array | None:
    if dtype.kind in "iu" and array.size != 0:
        limits = np.iinfo(dtype)
        if int(array.min()) < limits.min or int(array.max()) > limits.max:
            return None
    try:
        with np.errstate(over="raise", under="ignore"):
            return array.astype(dtype, copy=False)
    except (FloatingPointError, OverflowError):
        return None
