"""JAX, compiled, on arrays that are already its own."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from workloads import Runs

from peers.expressions import written_with

jax.config.update("jax_enable_x64", True)  # type: ignore[no-untyped-call, unused-ignore]


def __getattr__(kernel: str) -> Callable[..., Runs]:
    def prepare(*arguments: Any) -> Runs:
        function = written_with(jax.numpy).get(kernel)
        # Moving a view to JAX would copy it, outside the timing.
        if function is None or not all(np.asarray(a).flags.c_contiguous for a in arguments):
            return []
        compiled, moved = jax.jit(function), jax.device_put(arguments)
        return [lambda: compiled(*moved).block_until_ready()]

    return prepare
