"""PyTorch in inference mode: compiled for the survey, and eager for the core, where it uses its
own operator if it has one.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from survey.kernel import Kernel
from torch.nn import functional
from ways import Arguments, Runs, Way

from peers.expressions import conjugate_gradients, diffuse_in_place, tensors_with
from peers.libraries import InPlace, extended

SHARED = tensors_with(torch)
LIBRARY = extended(
    torch, at=InPlace, astype=lambda x, dtype: x.to(dtype), take=lambda table, at: table[at.int()]
)


def surveyed(kernel: Kernel, arguments: Arguments) -> list[Way]:
    """The tensors share NumPy's memory, so views stay views."""
    if "torch" in kernel.without:
        return []
    own = [torch.from_numpy(a) if isinstance(a, np.ndarray) else a for a in arguments]
    return [kernel.eagerly(partial(torch.compile(kernel.arrays, dynamic=False), LIBRARY), own)]


def eager(*functions: Callable[..., Any]) -> Callable[..., Runs]:
    def prepare(*arguments: Any) -> Runs:
        # A copy has PyTorch's own alignment.
        own = [torch.tensor(a) if isinstance(a, np.ndarray) else a for a in arguments]
        return [partial(function, *own) for function in functions]

    return prepare


def correlated(x: Any, w: Any) -> Any:
    """`functional.conv1d` is far slower on a single channel."""
    first, *others = w.tolist()
    count = len(x) - len(others)
    total = x[:count] * first
    for tap, weight in enumerate(others, 1):
        total.add_(x[tap : tap + count], alpha=weight)
    return total


def network(x: Any, filters: Any, filter_bias: Any, weights: Any, bias: Any) -> Any:
    """Pooling is much faster with the channels last."""
    x = x.contiguous(memory_format=torch.channels_last)
    pooled = functional.max_pool2d(functional.conv2d(x, filters, filter_bias, stride=2), 2)
    return torch.addmm(bias, pooled.relu_().flatten(1), weights)


def moved_centres(points: Any, centres: Any) -> Any:
    labels = SHARED.nearest(points, centres)
    counts = torch.bincount(labels, minlength=len(centres))[:, None]
    totals = torch.zeros_like(centres).index_add_(0, labels, points)
    return torch.where(counts > 0, totals / counts, centres)


def solved(starts: Any, columns: Any, values: Any, *rest: Any) -> Any:
    return conjugate_gradients(torch.sparse_csr_tensor(starts, columns, values).mv, *rest)


def asian(*arguments: Any) -> Runs:
    *option, paths, dates, seed = arguments
    torch.manual_seed(seed)
    return [lambda: SHARED.call_price(option, torch.randn(dates, paths, dtype=torch.float64))]


def european(*arguments: Any) -> Runs:
    return asian(*arguments[:-1], 1, arguments[-1])


softmax = eager(partial(torch.softmax, dim=-1), SHARED.softmax)
conv3 = eager(lambda x, w: correlated(functional.pad(x, (1, 1)), w))
conv1d = eager(correlated)
layer = eager(lambda x, w, bias: torch.addmm(bias, x, w).relu_())
layer_norm = eager(lambda x, gain, bias: functional.layer_norm(x, gain.shape, gain, bias))
diffuse = eager(partial(diffuse_in_place, torch))
conv2d = eager(partial(functional.conv2d, stride=2))
cnn = eager(network)
attention = eager(lambda *qkv: functional.scaled_dot_product_attention(*(t[None] for t in qkv)))
kmeans = eager(moved_centres)
cg = eager(solved)
mandelbrot = eager(SHARED.escape_by_dropping)

# For the life of the worker, so that no call pays for entering it.
INFERENCE = torch.inference_mode()
INFERENCE.__enter__()


def __getattr__(kernel: str) -> Callable[..., Runs]:
    return eager(getattr(SHARED, kernel))
