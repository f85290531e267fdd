"""The array kernels as NumPy expressions, for every peer that takes those."""

from collections.abc import Callable
from typing import Any


def written_with(np: Any) -> dict[str, Callable[..., Any]]:
    """`np` is NumPy or a module like it."""

    def normalize(x: Any) -> Any:
        return x / np.sqrt(np.sum(x * x))

    def blend(a: Any, b: Any) -> Any:
        return np.sin(a) * 2.0 + np.cos(b)

    def axpy(a: Any, x: Any, y: Any) -> Any:
        return a * x + y

    def standardize(x: Any) -> Any:
        centred = x - np.mean(x)
        return centred / np.sqrt(np.mean(centred * centred))

    def logistic(x: Any) -> Any:
        return np.float32(1) / (np.float32(1) + np.exp(-x))

    def peak(x: Any) -> Any:
        return np.argmax(np.abs(x))

    kernels = (normalize, blend, axpy, standardize, logistic, peak)
    return {kernel.__name__: kernel for kernel in kernels} | {"blend_fastmath": blend}
