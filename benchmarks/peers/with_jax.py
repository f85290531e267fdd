"""JAX, compiled, on arrays that are already its own."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import native
import numpy as np
from jax import lax
from survey.kernel import Kernel
from ways import Arguments, Array, Runs, Way, is_view

from peers.expressions import cg_step, escape_step, neighbour_mean, tensors_with, written_with
from peers.libraries import extended

for setting, value in {
    "jax_enable_x64": True,
    "jax_cpu_enable_async_dispatch": False,
    "jax_compilation_cache_dir": str(native.cache_folder() / "jax"),
    "jax_persistent_cache_min_compile_time_secs": 0,
}.items():
    jax.config.update(setting, value)  # type: ignore[no-untyped-call, unused-ignore]

SHARED = tensors_with(jnp)
jit = cache(jax.jit)


def compiled(*functions: Callable[..., Any]) -> Callable[..., Runs]:
    def prepare(*arguments: Any) -> Runs:
        # Moving a view to JAX would copy it, outside the timing.
        if not all(np.asarray(a).flags.c_contiguous for a in arguments):
            return []
        moved = jax.device_put(arguments)
        return [partial(lambda f: f(*moved).block_until_ready(), jit(f)) for f in functions]

    return prepare


def scan(step: Any, state: Any, rows: Any, reverse: bool = False) -> Any:
    return lax.scan(lambda old, row: (step(*old, *row),) * 2, state, rows, reverse=reverse)[1]


LIBRARY = extended(
    jnp,
    at=lambda x: x.at,
    fori_loop=lax.fori_loop,
    scan=scan,
    take=lambda table, at: table.at[at].get(mode="promise_in_bounds"),
    bincount=lambda x, weights=None, minlength=0: jnp.bincount(x, weights, length=minlength),
)


def surveyed(kernel: Kernel, arguments: Arguments) -> list[Way]:
    """It takes a view from NumPy on each call, and gives up the memory of what it updates."""
    if "jax" in kernel.without or (kernel.updates and is_view(arguments[0])):
        return []
    form = partial(kernel.arrays, LIBRARY)

    def stepped(*given: Any) -> Any:
        return lax.fori_loop(0, given[-1], lambda _, state: form(*state), given[:-1])

    constants = [i for i, a in enumerate(arguments) if isinstance(a, int)]
    function = jax.jit(
        stepped if kernel.steps else form,
        static_argnums=constants,
        donate_argnums=range(kernel.updates),
    )
    own = [a if isinstance(a, int) or is_view(a) else jnp.array(a) for a in arguments]

    def run() -> Any:
        result = jax.block_until_ready(function(*own))
        if kernel.updates:
            own[: kernel.updates] = result[: kernel.updates] if type(result) is tuple else [result]
        return result

    return [Way(run)]


def strided_convolution(x: Any, filters: Any) -> Any:
    return lax.conv(x, filters, (2, 2), "VALID")


def diffused(u: Any, steps: Any) -> Any:
    return lax.fori_loop(0, steps, lambda _, u: u.at[1:-1, 1:-1].set(neighbour_mean(u)), u)


def diffused_whole(u: Any, steps: Any) -> Any:
    """Computes a new grid in one pass, where `diffused` copies the interior back."""
    inside = jnp.pad(jnp.ones_like(u[1:-1, 1:-1], bool), 1)

    def step(_: Any, u: Any) -> Any:
        return jnp.where(inside, jnp.pad(neighbour_mean(u), 1), u)

    return lax.fori_loop(0, steps, step, u, unroll=2)


def moved_centres(points: Any, centres: Any) -> Any:
    labels = SHARED.nearest(points, centres)
    counts = jnp.bincount(labels, length=len(centres))[:, None]
    return jnp.where(counts > 0, jnp.zeros_like(centres).at[labels].add(points) / counts, centres)


def solved(starts: Any, columns: Any, values: Any, b: Any, tolerance: Any, limit: Any) -> Any:
    rows = jnp.repeat(jnp.arange(len(b)), jnp.diff(starts), total_repeat_length=len(values))

    def times(p: Any) -> Any:
        terms = values * p.at[columns].get(mode="promise_in_bounds", wrap_negative_indices=False)
        return jax.ops.segment_sum(terms, rows, len(b), indices_are_sorted=True)

    enough = tolerance * tolerance * (b @ b)
    _, x, *_ = lax.while_loop(
        lambda state: (state[0] < limit) & (state[-1] > enough),
        lambda state: (state[0] + 1, *cg_step(times, *state[1:])),
        (0, jnp.zeros_like(b), b, b, b @ b),
    )
    return x


def escape_times(xs: Any, ys: Any, limit: Any) -> Any:
    """Several steps to a pass over memory."""
    zero = jnp.zeros((len(ys), len(xs)))

    def step(_: Any, state: Any) -> Any:
        x, y, steps = state
        return escape_step(x, y, steps, xs, ys[:, None])

    return lax.fori_loop(0, limit, step, (zero, zero, zero.astype("i4")), unroll=10)[2]


@cache
def with_last(function: Callable[..., Any], value: Any) -> Callable[..., Any]:
    """Makes the last argument a constant for the compiler."""
    return lambda *arguments: function(*arguments, value)


def price(seed: Any, constants: Any) -> Any:
    *option, paths, dates = constants
    return SHARED.call_price(option, jax.random.normal(jax.random.key(seed), (dates, paths)))


def asian(*arguments: Any) -> Runs:
    return compiled(with_last(price, arguments[:-1]))(arguments[-1])


def european(*arguments: Any) -> Runs:
    return asian(*arguments[:-1], 1, arguments[-1])


def diffuse(u: Array, steps: int) -> Runs:
    return compiled(with_last(diffused_whole, steps), with_last(diffused, steps))(u)


def mandelbrot(xs: Array, ys: Array, limit: int) -> Runs:
    return compiled(with_last(escape_times, limit))(xs, ys)


conv2d = compiled(strided_convolution, SHARED.conv2d)
cnn = compiled(
    lambda x, filters, *rest: SHARED.classify(strided_convolution(x, filters), *rest), SHARED.cnn
)
kmeans = compiled(moved_centres)
cg = compiled(solved)


def __getattr__(kernel: str) -> Callable[..., Runs]:
    return compiled(written_with(jnp).get(kernel) or getattr(SHARED, kernel))
