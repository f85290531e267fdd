"""The ways to get a module: from a source file, from text, and from a built library."""

import dataclasses
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from . import _cache, _core, _library, _options
from ._compiler import CUDA_ISAS, Source
from ._module import Module, device_of, make_module, read_manifest
from ._options import ISAS, Isa
from ._pickling import Origin

StrPath = str | os.PathLike[str]
Defines = Mapping[str, str | int | float | None]
Device = Literal["cpu", "cuda"]


def load(
    path: StrPath,
    *,
    include_dirs: StrPath | Iterable[StrPath] = (),
    defines: Defines | None = None,
    isa: Isa | Iterable[Isa] | None = None,
    module: str | None = None,
    device: Device | None = None,
    mpi: bool = False,
) -> Module:
    """Loads the kernels of a source file, which is compiled once, or of a built library.

    Imports are looked for beside the file and then in `include_dirs`, and imported headers see
    `defines`. `isa` names instruction sets to compile for now; otherwise each is compiled when it
    is first needed. `module` picks one of the modules in a library that has several.
    `device="cuda"` compiles for NVIDIA GPUs, with nvcc. A library is for the device that it was
    built for. `mpi=True` adds the code for calls under `kiln.options(comm=...)`.
    """
    if isinstance(path, str) and "{" in path and not os.path.exists(path):  # noqa: PTH110
        raise FileNotFoundError(f"there is no file {path[:40]!r}; kiln.compile takes source text")
    file = Path(path).absolute()
    content = file.read_bytes()
    if file.suffix == ".so" or content.startswith(_library.ELF_MAGIC):
        if include_dirs or defines or isa:
            raise ValueError(f"{path} is already built: it takes no include_dirs, defines or isa")
        return load_library(file, content, module, device, mpi)
    if module is not None:
        raise ValueError(f"module is for a library that has several, and {path} is a source file")
    settings = folders(include_dirs), macros(defines), targets(device, isa, mpi), bool(mpi)
    return build(Source(content, file.name, file.parent, True, *settings))


def compile(
    text: str,
    *,
    name: str = "kernels",
    include_dirs: StrPath | Iterable[StrPath] = (),
    defines: Defines | None = None,
    isa: Isa | Iterable[Isa] | None = None,
    device: Device | None = None,
    mpi: bool = False,
) -> Module:
    """Compiles source text, as `load` would a file `name`.k in the current folder."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, got {type(text).__name__}; kiln.load takes a path")
    if re.fullmatch(r"[\w./-]+\.k", text) and not text.startswith("//"):
        raise ValueError(f"text must be source; to compile a file, write kiln.load({text!r})")
    if not name or "/" in name:
        raise ValueError(f"name must be a file's name without its folder, got {name!r}")
    settings = folders(include_dirs), macros(defines), targets(device, isa, mpi), bool(mpi)
    return build(Source(text.encode(), f"{name}.k", Path.cwd(), False, *settings))


def load_library(
    file: Path, content: bytes, module: str | None, device: Device | None, mpi: bool
) -> Module:
    try:
        accessor = _library.accessor_of(module)
        library = _library.from_file(file, accessor)
        manifest = read_manifest(library)
        if device not in (None, built_for := device_of(manifest)):
            raise ValueError(f"it was built for the device {built_for!r}, not {device!r}")
        if mpi and not manifest.get("mpi"):
            raise ValueError("it was built without --mpi")
        origin = Origin(library, accessor, _cache.digest(content), lambda: content)
        return make_module(origin, lambda _: library)
    except ValueError as error:
        raise ValueError(f"cannot load {file}: {error}") from None


def build(source: Source) -> Module:
    first = _cache.obtain(source)
    library = _library.from_bytes(first.library)

    def content_for(isas: tuple[str, ...]) -> bytes:
        if source.is_for_cuda or set(isas) <= set(source.isas):
            return first.library
        # Once the files have changed, the code that is loaded is the only code for this module.
        if not (_cache.is_unedited(source) and _cache.is_current(first.imports)):
            return first.library
        other = _cache.obtain(dataclasses.replace(source, isas=isas)).library
        return other if _library.from_bytes(other).manifest == library.manifest else first.library

    def content_for_any_cpu() -> bytes:
        with suppress(OSError):  # with no compiler, what is loaded still suits CPUs like this one
            return content_for(_core.FAMILY_ISAS)
        return first.library

    origin = Origin(library, _library.ACCESSOR, _cache.digest(first.library), content_for_any_cpu)
    return make_module(origin, lambda cap: _library.from_bytes(content_for((best_isa(cap),))))


def folders(paths: StrPath | Iterable[StrPath]) -> tuple[Path, ...]:
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(Path(path).absolute() for path in listed)


def macros(defines: Defines | None) -> tuple[str, ...]:
    pairs = (defines or {}).items()
    return tuple(name if value is None else f"{name}={value}" for name, value in pairs)


def targets(device: Device | None, isa: Isa | Iterable[Isa] | None, mpi: bool) -> tuple[str, ...]:
    if device in (None, "cpu"):
        return instruction_sets(isa)
    if device != "cuda":
        raise ValueError(f"device must be 'cpu' or 'cuda', got {device!r}")
    if isa or mpi:
        keyword = "isa" if isa else "mpi"
        raise ValueError(f"{keyword} is for the CPU, so it does not go with device='cuda'")
    return CUDA_ISAS


def instruction_sets(isa: Isa | Iterable[Isa] | None) -> tuple[str, ...]:
    """Those asked for, or else the one that a call made now would use, with the default one."""
    if isa is None:
        default = ISAS.get(os.environ.get("KILN_ISA", ""), 0)
        return tuple(sorted({best_isa(default), best_isa(_options.current().isa or default)}))
    names = sorted({isa} if isinstance(isa, str) else set(isa))
    for name in names:
        _options.choice("isa", name, ISAS)
    return tuple(names) or instruction_sets(None)


def best_isa(cap: int) -> str:
    allowed = [name for name in _core.HOST_ISAS if cap == 0 or ISAS[name] <= cap]
    return allowed[-1] if allowed else _core.HOST_ISAS[0]
