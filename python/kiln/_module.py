"""Turns a library's manifest into a module of kernels, with their signatures and docstrings."""

import inspect
import json
import keyword
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from . import _core, _pickling
from ._arrays import DTYPES
from ._gpu_call import GpuCall
from ._operand import Operand
from ._pickling import Origin, Place, results_type
from ._records import Column

FORMAT_VERSION = 1

Json = dict[str, Any]


class Module:
    """The kernels of one source file, as attributes."""

    __reduce__ = _pickling.reduce
    __dask_tokenize__ = _pickling.tokenize

    def __init__(self, name: str, kernels: dict[str, _core.Kernel], origin: Origin) -> None:
        self.__name__ = name
        self.__place__: Place = origin, ()
        self.__doc__ = "\n\n".join(kernel.__doc__ or "" for kernel in kernels.values())
        for attribute, kernel in kernels.items():
            setattr(self, attribute, kernel)

    def __repr__(self) -> str:
        names = [name for name, value in vars(self).items() if isinstance(value, _core.Kernel)]
        return f"<kiln module {self.__name__!r} with {', '.join(names) or 'no kernels'}>"

    if TYPE_CHECKING:  # a real one would slow down every lookup

        def __getattr__(self, name: str) -> _core.Kernel: ...


RESERVED = {*keyword.kwlist, *dir(Module), "__name__", "__place__"}


@dataclass(frozen=True)
class Description:
    """What the extension needs to call a kernel."""

    name: str
    builds: _core.Builds
    position: int
    parameters: list[Operand]
    results: list[Operand]
    out_keyword: str | None  # None if every result is a scalar
    tuple_type: type | None
    runner: _core.Kernel | None  # of the plans that it prepares, if it does
    brief_extent: int
    is_batched: bool
    make_gpu_call: Callable[[dict[int, Any]], GpuCall] | None  # None for the CPU
    has_mpi: bool


class Code(NamedTuple):
    """What the kernels of a module run."""

    builds: _core.Builds
    cuda: _core.Cuda | None


def device_of(manifest: Json) -> str:
    return str(manifest.get("device", "cpu"))


@contextmanager
def reading_manifest() -> Iterator[None]:
    """An entry that is missing, or of another type, shows where it is used."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, RecursionError, json.JSONDecodeError) as error:
        raise ValueError(f"its manifest is damaged: {type(error).__name__}: {error}") from error


@reading_manifest()
def read_manifest(library: _core.Library) -> Json:
    manifest: Json = json.loads(library.manifest)
    if (version := manifest.get("format_version")) != FORMAT_VERSION:
        raise ValueError(
            f"its manifest has format version {version}, and this Kiln reads {FORMAT_VERSION}"
        )
    return manifest


def plans_symbol_of(manifest: Json) -> str | None:
    """It is called with no arguments, so it must not name any other function of the library."""
    symbol: str | None = manifest.get("plans_symbol")
    if symbol is not None and not str(symbol).startswith("kiln_plans_"):
        raise ValueError(f"its manifest is damaged: its plans_symbol is {symbol!a}")
    return symbol


@reading_manifest()
def make_module(origin: Origin, build_for: Callable[[int], _core.Library]) -> Module:
    library = origin.library
    manifest = read_manifest(library)
    builds = _core.Builds(library, build_for, plans_symbol_of(manifest))
    code = Code(builds, _core.Cuda(library) if device_of(manifest) == "cuda" else None)
    entries = {i: entry for i, entry in enumerate(manifest["kernels"]) if not entry["is_program"]}
    names = python_names(entry["name"] for entry in entries.values())
    kernels = {
        name: make_kernel(manifest, position, code, (origin, (name,)))
        for name, position in zip(names, entries, strict=True)
    }
    return Module(manifest["module"], kernels, origin)


def make_kernel(manifest: Json, position: int, code: Code, place: Place) -> _core.Kernel:
    entry = manifest["kernels"][position]
    names = python_names(port["name"] for port in entry["parameters"])
    ports = [port | {"name": name} for port, name in zip(entry["parameters"], names, strict=True)]

    def make(runner: _core.Kernel | None = None, **changes: Any) -> _core.Kernel:
        return make_callable(manifest, entry | changes, position, code, runner)

    def refuse_to_prepare(*args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            f"{entry['name']} has no `fixed` parameter, so there is nothing to prepare: "
            "call it directly, or declare one as in `w: fixed f64[n]`"
        )

    kernel = make(parameters=ports)
    kernel.__place__ = place
    kernel.prepare = refuse_to_prepare
    if fixed := [port for port in ports if port.get("fixed")]:
        if not manifest["plans_symbol"]:
            raise ValueError("its manifest is damaged: it has a plan, and no plans_symbol")
        runner = make(parameters=[port for port in ports if not port["fixed"]], brief_extent=0)
        kernel.prepare = prepare = make(
            runner, name=f"{entry['name']}.prepare", parameters=fixed, results=[], brief_extent=0
        )
        origin, route = place
        prepare.__place__ = runner.__place__ = origin, (*route, "prepare")
    return kernel


def make_callable(
    manifest: Json, entry: Json, position: int, code: Code, runner: _core.Kernel | None
) -> _core.Kernel:
    """For a kernel, or for one half of its plan, whose entry lists only the operands of that."""
    *keywords, out = python_names([*(port["name"] for port in entry["parameters"]), "out"])
    fields = python_names(result_names(entry["results"]))
    parameters = [
        make_operand(manifest, entry, port, name, port["mut"])
        for port, name in zip(entry["parameters"], keywords, strict=True)
    ]
    results = [
        make_operand(manifest, entry, port, name, is_written=True)
        for port, name in zip(entry["results"], fields, strict=True)
    ]
    out_keyword = out if any(result.kind != "scalar" for result in results) else None
    tuple_type = results_type(tuple(fields)) if len(fields) > 1 else None
    operands = parameters + results
    make_gpu_call = partial(GpuCall, code.cuda, entry["name"], operands) if code.cuda else None
    description = Description(
        entry["name"],
        code.builds,
        position,
        parameters,
        results,
        out_keyword,
        tuple_type,
        runner,
        brief_extent=entry.get("brief_extent", 0),
        is_batched=any("..." in port["shape"] for port in entry["parameters"]),
        make_gpu_call=make_gpu_call,
        has_mpi=manifest.get("mpi", False),
    )
    kernel = _core.Kernel(description)
    kernel.__name__ = entry["name"]
    kernel.__qualname__ = f"{manifest['module']}.{entry['name']}"
    kernel.__doc__ = f"{entry['declaration']}\n\n{entry['doc']}".rstrip()
    kernel.__signature__ = make_signature(keywords, out_keyword)
    return kernel


def make_signature(keywords: list[str], out_keyword: str | None) -> inspect.Signature:
    parameter = inspect.Parameter
    parameters = [parameter(name, parameter.POSITIONAL_OR_KEYWORD) for name in keywords]
    if out_keyword:
        parameters.append(parameter(out_keyword, parameter.KEYWORD_ONLY, default=None))
    return inspect.Signature(parameters)


def make_operand(manifest: Json, entry: Json, port: Json, name: str, is_written: bool) -> Operand:
    variable = port["type_variable"]
    types, peers, columns = [], [], []
    if port["kind"] == "records":
        records = manifest["records"]
        record = records[port["element"]]
        columns = [make_column(records, record, column) for column in record["columns"]]
    elif variable is None:
        types = [port["element"]]
    else:
        types = list(dict.fromkeys(instance[variable] for instance in entry["instances"]))
        peers = [i for i, p in enumerate(entry["parameters"]) if p["type_variable"] == variable]
    return Operand(
        label=f"{entry['name']}: {name}",
        keyword=name,
        kind=port["kind"],
        is_written=is_written,
        dtypes=tuple(DTYPES[name] for name in types),
        peers=tuple(peers),
        columns=tuple(columns),
    )


def make_column(records: list[Json], record: Json, column: Json) -> Column:
    path = tuple(map(sys.intern, column["path"].split(".")))
    members = []
    for name in path:
        elements = {member["name"]: member["element"] for member in record["members"]}
        members.append(tuple(elements))
        if isinstance(elements[name], int):
            record = records[elements[name]]
    return Column(path, tuple(members), DTYPES[column["dtype"]], tuple(column["extents"]))


def result_names(results: list[Json]) -> list[str]:
    suffixes = range(len(results)) if len(results) > 1 else [""] * len(results)
    return [port["name"] or f"result{i}" for port, i in zip(results, suffixes, strict=True)]


def python_names(names: Iterable[str]) -> list[str]:
    """Adds underscores to a keyword, to a special name, and to a name that came before."""
    wanted = [unicodedata.normalize("NFKC", name) for name in names]  # as Python reads a name
    spoken_for = set(wanted)
    given: dict[str, None] = {}
    for original in wanted:
        name = original
        while name in RESERVED or name in given or (name != original and name in spoken_for):
            name += "_"
        given[sys.intern(name)] = None  # as keywords are, which then match by identity
    return list(given)
