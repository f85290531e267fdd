"""What goes into a call besides its arguments, and what it tells besides its results."""

import operator
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import _core, _streams
from ._arrays import kind_of

if TYPE_CHECKING:
    from ._mpi import Channel

Isa = Literal["v3", "v4", "neon"]
PathName = Literal["fast", "staged", "reference"]

# The enumerations of kiln/abi/abi.h. In each, zero is the default.
DISPATCHES = {"on": 1, "off": 2, "verify": 3}
ISAS = {"neon": 1, "v3": 3, "v4": 4}
PATHS: tuple[PathName | None, ...] = (None, "fast", "staged", "reference")

DEFAULTS = _core.Options(0, 0, 0, 0, None)
MAX_THREADS = 1024
MAX_I64 = 2**63 - 1


class Call(NamedTuple):
    """How a call ran. `path` is None if it was refused, or if there has been no call."""

    path: PathName | None
    reason: str


def last_call() -> Call:
    """The path of this thread's latest call, and why that was not the fast one."""
    path, reason = _core.last_call()
    return Call(PATHS[path], reason.decode(errors="replace"))


def current() -> _core.Options:
    return _core.options.get(DEFAULTS)


@contextmanager
def options(
    *,
    dispatch: Literal["on", "off", "verify"] | None = None,
    threads: int | None = None,
    isa: Isa | None = None,
    memory_budget: int | None = None,
    stream: object = None,
    comm: object = None,
) -> Iterator[None]:
    """Sets options for the calls in a `with` block, in this thread or task alone.

    What is left out stays as in the enclosing block, or as the KILN_ variables have it.
    `stream` is for CUDA modules: a stream of PyTorch or CuPy, or a cudaStream_t as an integer.
    `comm`, a communicator of mpi4py, makes the calls collective. All its ranks enter the block.
    """
    outer = current()
    inner = _core.Options(
        outer.dispatch if dispatch is None else choice("dispatch", dispatch, DISPATCHES),
        outer.threads if threads is None else number("threads", threads, 1, MAX_THREADS),
        outer.isa if isa is None else choice("isa", isa, ISAS),
        outer.memory_budget if memory_budget is None else budget(memory_budget),
        outer.channel if comm is None else channel_of(comm),
    )
    inner_stream = _streams.chosen.get() if stream is None else _streams.from_option(stream)
    token, stream_token = _core.options.set(inner), _streams.chosen.set(inner_stream)
    try:
        yield
    finally:
        _core.options.reset(token)
        _streams.chosen.reset(stream_token)


def partition(n: int, comm: object) -> slice:
    """This rank's share of a leading axis of `n` elements, for calls on the communicator."""
    checked = communicator(comm)
    first, count = _core.partition(number("n", n, 0, MAX_I64), checked.rank, checked.size)
    return slice(first, first + count)


def communicator(comm: object) -> Any:
    mpi = sys.modules.get("mpi4py.MPI")  # to import it would start MPI
    if mpi is None or not isinstance(comm, mpi.Intracomm):
        raise TypeError(f"comm must be an mpi4py.MPI.Intracomm, got {kind_of(comm)}")
    if not comm:
        raise ValueError("comm is null or has been freed")
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise ValueError("comm needs MPI to be initialized, and not finalized")
    return comm


def channel_of(comm: object) -> "Channel":
    checked = communicator(comm)
    from . import _mpi

    return _mpi.channel_of(checked)


def choice(name: str, value: str, choices: dict[str, int]) -> int:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")
    return choices[value]


def number(name: str, value: int, least: int, most: int) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, got {value!r}")
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least} to {most}, got {value}")
    return operator.index(value)


def budget(size: int) -> int:
    """The runtime takes zero for the default, and a negative number for no bytes."""
    return number("memory_budget", size, 0, MAX_I64) or -1
