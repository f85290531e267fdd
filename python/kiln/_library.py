"""Loads shared libraries: each version of one once, and never one that is cut short."""

import os
import struct
import tempfile
import threading
from pathlib import Path

from . import _cache, _core

ELF_MAGIC = b"\x7fELF"
ELF_OBJECT = 1  # ET_REL
ACCESSOR = "kiln_get_module"
NEEDS = "Kernels need OpenMP and SLEEF. On Debian or Ubuntu: apt install libgomp1 libsleef3"

builds: dict[tuple[str, str], _core.Library] = {}  # by the hash of their bytes, and accessor
versions: dict[Path, list[int]] = {}  # the inodes that have been loaded from each path
versions_lock = threading.Lock()


def from_bytes(content: bytes, accessor: str = ACCESSOR) -> _core.Library:
    """Loads a private copy, so that nothing done to the cache can harm the running process."""
    name = _cache.digest(content)

    def open_copy(folder: Path | None) -> _core.Library:
        prefix = _cache.DRAFT + name
        with tempfile.NamedTemporaryFile(prefix=prefix, suffix=".so", dir=folder) as file:
            file.write(content)
            file.flush()
            return open_library(file.name, accessor)

    if (name, accessor) not in builds:
        try:
            builds[name, accessor] = open_copy(_cache.folder())
        except OSError:  # the cache is read-only, or its disk is full
            builds[name, accessor] = open_copy(None)
    return builds[name, accessor]


def from_file(path: Path, accessor: str) -> _core.Library:
    path = path.resolve()
    check_whole(path)
    inode = path.stat().st_ino
    with versions_lock:
        known = versions.setdefault(path, [])
        if inode not in known:
            known.append(inode)
    # dlopen gives the old library for a name that it has seen, so each version has its spelling.
    spelling = f"{path.parent}/{'./' * known.index(inode)}{path.name}"
    return open_library(spelling, accessor)


def accessor_of(module: str | None) -> str:
    return ACCESSOR if module is None else f"kiln_module_{module}"


def open_library(path: str, accessor: str) -> _core.Library:
    try:
        return _core.Library(os.fsencode(path), accessor)
    except OSError as error:
        if str(error).startswith(("libgomp", "libsleef")):
            raise OSError(f"{error}. {NEEDS}") from None
        raise


def check_whole(path: Path) -> None:
    """dlopen crashes on a file that is cut short. Its table of sections comes last."""
    layout = struct.Struct("<4s12xH22xQ10xHH2x")
    with path.open("rb") as file:
        header = file.read(layout.size)
    magic, kind, table, entry_size, entries = layout.unpack(header.ljust(layout.size, b"\0"))
    if magic != ELF_MAGIC:
        raise ValueError("it is not a shared library")
    if kind == ELF_OBJECT:
        raise ValueError("it is an object file; build it with --emit=shared")
    if path.stat().st_size < max(layout.size, table + entry_size * entries):
        raise ValueError("the file is truncated")
