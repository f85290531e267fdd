"""One call of a CUDA module: borrows the arrays, orders the streams, and wraps the results.

Each array's own stream waits for the call, as the call waits for it. So a library may free or
reuse an argument at once, whichever stream the call ran on.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

from . import _core, _streams
from ._arrays import kind_of, unreadable
from ._device_array import CUDA, CUDA_MANAGED, DeviceArray
from ._frameworks import Framework, framework_of
from ._operand import Operand
from ._records import find
from ._streams import Stream


class Loan(NamedTuple):
    """An array that the caller has given."""

    label: str
    array: Any
    is_written: bool
    device: int
    framework: Framework | None


class GpuCall:
    """The extension passes `tensors` and `stream` to the kernel, and then calls the methods."""

    def __init__(
        self, cuda: _core.Cuda, name: str, operands: Sequence[Operand], given: dict[int, Any]
    ) -> None:
        """`given` has the values of those operands that are neither scalars nor to be allocated."""
        try:
            current_device = cuda.current_device()
        except RuntimeError as error:
            raise RuntimeError(f"{name}: {error}") from None
        loans = [loan for i, value in given.items() for loan in loans_of(operands[i], value)]
        self.cuda = cuda
        self.device = common_device(loans) if loans else current_device
        frameworks = dict.fromkeys(loan.framework for loan in loans if loan.framework)
        homes = [framework.current_stream(self.device) for framework in frameworks]
        homes += [loan.array._stream for loan in loans if isinstance(loan.array, DeviceArray)]
        stream = _streams.chosen.get() or (homes[0] if homes else Stream(_streams.DEFAULT))

        self.stream = stream.handle
        self.framework = next(iter(frameworks), None)
        self.results_home = homes[0] if self.framework else stream
        self.other_streams = {home.handle for home in homes} - {self.stream}
        self.has_unknown_stream = len(loans) > sum(map(tells_its_stream, loans))
        self.tensors = [borrow(loan, self.stream) for loan in loans]
        for other in self.other_streams:
            cuda.order_streams(self.device, self.stream, other)

    def finish(self, has_prepared: bool) -> None:
        """Waits on the host where no stream can: a plan, for one, may run on any."""
        if has_prepared or self.has_unknown_stream:
            self.cuda.synchronize(self.device, self.stream)
            return
        for other in self.other_streams:
            self.cuda.order_streams(self.device, other, self.stream)

    def adopt(self, allocation: _core.Allocation) -> Any:
        home = self.results_home
        if home.handle != _streams.PER_THREAD:  # which is another stream on the thread that frees
            allocation.free_on(home.handle, home.owner)
        result = DeviceArray(self.cuda, allocation, home)
        return self.framework.adopt(result) if self.framework else result


def loans_of(operand: Operand, value: Any) -> Iterator[Loan]:
    if operand.kind == "array":
        yield make_loan(operand.label, value, operand.is_written)
    for column in operand.columns:
        array = find(operand.label, value, column, refuse_structs)
        yield make_loan(column.label_in(operand.label), array, operand.is_written)


def refuse_structs(label: str, value: Any, _members: object) -> NoReturn:
    raise TypeError(f"{label} must be a mapping of columns on a GPU, got {kind_of(value)}")


def make_loan(label: str, array: Any, is_written: bool) -> Loan:
    if not hasattr(array, "__dlpack_device__"):
        raise TypeError(f"{label} must be an array on a GPU, with DLPack, got {kind_of(array)}")
    try:
        device_type, device = array.__dlpack_device__()
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise unreadable(label, array, error) from error
    if device_type not in (CUDA, CUDA_MANAGED):
        place = getattr(array, "device", f"DLPack device type {int(device_type)}")
        raise ValueError(f"{label} must be in an NVIDIA GPU's memory, got an array on {place}")
    return Loan(label, array, is_written, device, framework_of(array.__class__))


def common_device(loans: Sequence[Loan]) -> int:
    device = loans[0].device
    for loan in loans:
        if loan.device != device:
            raise ValueError(
                f"{loan.label} must be on GPU {device} like the arrays before it, "
                f"got an array on GPU {loan.device}"
            )
    return device


def tells_its_stream(loan: Loan) -> bool:
    return loan.framework is not None or isinstance(loan.array, DeviceArray)


def borrow(loan: Loan, stream: int) -> _core.Tensor:
    try:
        tensor = _core.Tensor(capsule_of(loan, stream))
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise unreadable(loan.label, loan.array, error) from error
    if loan.is_written and not tensor.is_versioned and is_writable(loan):
        tensor.allow_writing()
    return tensor


def capsule_of(loan: Loan, stream: int) -> object:
    if loan.framework:
        return loan.framework.export(loan.array)
    if isinstance(loan.array, DeviceArray):
        return loan.array._allocation.export(True)
    stream = stream or _streams.LEGACY
    try:
        return loan.array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
    except TypeError:  # from a producer before DLPack 1.0, which never copies
        return loan.array.__dlpack__(stream=stream)


def is_writable(loan: Loan) -> bool:
    """DLPack before 1.0 cannot say so, and JAX's arrays, for one, must never change."""
    if loan.framework:
        return True
    interface = getattr(loan.array, "__cuda_array_interface__", None)
    return interface is not None and not interface["data"][1]
