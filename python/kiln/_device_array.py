"""A result on a GPU, for callers whose arguments came from neither PyTorch nor CuPy."""

from typing import Any, NoReturn

from . import _core, _streams
from ._arrays import Array, Dtype
from ._streams import Stream

CPU, CUDA, CUDA_MANAGED = 1, 2, 13  # DLPack's device types


class DeviceArray:
    """Dense elements in a GPU's memory. Pass it to a kernel, or to any library's `from_dlpack`."""

    def __init__(self, cuda: _core.Cuda, allocation: _core.Allocation, stream: Stream) -> None:
        self._cuda = cuda
        self._allocation = allocation
        self._stream = stream  # all that Kiln does with the elements comes before its later work

    @property
    def shape(self) -> tuple[int, ...]:
        return self._allocation.shape

    @property
    def dtype(self) -> Dtype:
        return self._allocation.dtype

    @property
    def device(self) -> str:
        return f"cuda:{self._allocation.device}"

    def to_numpy(self) -> Array:
        """Waits for the elements, and copies them to the host."""
        return self._allocation.copy_to_host(self._stream.handle)

    def __repr__(self) -> str:
        return f"<kiln.DeviceArray of {self.dtype}{list(self.shape)} on {self.device}>"

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NoReturn:
        raise TypeError(f"the array is on {self.device}; copy it to the host with .to_numpy()")

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._allocation.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device == (CPU, 0) and copy is not False:
            # DLPack wants a copy marked as one, and NumPy marks only those that it makes.
            return self.to_numpy().__dlpack__(max_version=max_version, copy=True)
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"the array can be shared on {self.device}, or copied to the host")
        consumer = _streams.from_handle(stream or _streams.DEFAULT).handle
        if consumer != self._stream.handle:
            # When it is freed, that stream may still be using it, or may be gone.
            self._allocation.free_when_idle()
            if consumer != _streams.UNORDERED:
                self._cuda.order_streams(self._allocation.device, consumer, self._stream.handle)
        return self._allocation.export(max_version is not None and max_version[0] >= 1)
