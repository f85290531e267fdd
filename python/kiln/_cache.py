"""Keeps built libraries on disk, under a hash of what they were built from.

An entry is one file: a checksum of the rest, a line of JSON with the hashes of the imports, and
the library. It appears by a rename, so processes need no lock, and whatever is damaged or stale is
built again.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _compiler, _nvcc
from ._compiler import Source

SUFFIX = ".kiln-build"
DRAFT = ".kiln-draft-"  # starts the name of a file that lives for a moment
MAX_ENTRIES = 1000
MAX_DRAFT_SECONDS = 3600

Hashes = dict[str, str | None]  # of files, by path; None for one that is absent


@dataclass(frozen=True)
class Build:
    library: bytes
    imports: Hashes


def folder() -> Path | None:
    """Where the entries are, unless there is nowhere to make that folder."""
    try:
        if chosen := os.environ.get("KILN_CACHE_DIR"):
            path = Path(chosen).expanduser()
        else:
            path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kiln"
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return path.absolute()


def obtain(source: Source) -> Build:
    cache = folder()
    entry = cache / (key(source) + SUFFIX) if cache else None
    if entry and (found := read(entry)) and is_current(found.imports):
        return found
    started = time.time_ns()
    library, imports = _compiler.build(source)
    build = Build(library, hashes(imports + rivals(source, imports)))
    # After an edit during the build, nobody knows which text the compiler saw.
    if entry and is_unedited(source) and not any(changed_since(started, file) for file in imports):
        with suppress(OSError):  # a full or read-only disk costs only time
            write(entry, build)
            trim(entry.parent)
    return build


def key(source: Source) -> str:
    places = [source.folder, *source.include_dirs] if b"import" in source.text else []
    parts = (_compiler.identity(), source.text, source.name, places, source.defines, source.isas)
    nvcc = _nvcc.identity() if source.is_for_cuda else []
    return digest(ascii((*parts, source.has_mpi, *nvcc)).encode())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def content_of(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except OSError:
        return None


def hashes(files: Iterable[Path]) -> Hashes:
    contents = {str(file): content_of(file) for file in files}
    return {name: None if data is None else digest(data) for name, data in contents.items()}


def is_current(imports: Hashes) -> bool:
    return hashes(map(Path, imports)) == imports


def is_unedited(source: Source) -> bool:
    return not source.is_file or content_of(source.folder / source.name) == source.text


def changed_since(time_ns: int, file: Path) -> bool:
    return not file.exists() or file.stat().st_ctime_ns >= time_ns


def rivals(source: Source, imports: list[Path]) -> list[Path]:
    """The paths where a new file could be found ahead of one from a search folder."""
    searched = {source.folder, *source.include_dirs}
    names = {
        file.relative_to(root) for file in imports for root in searched if file.is_relative_to(root)
    }
    return [root / name for root in searched | {file.parent for file in imports} for name in names]


def seal(label: Any, library: bytes) -> bytes:
    body = json.dumps(label).encode() + b"\n" + library
    return digest(body).encode() + b"\n" + body


def unseal(sealed: bytes) -> tuple[Any, bytes] | None:
    """The label and the library, unless they are damaged."""
    checksum, _, body = sealed.partition(b"\n")
    if checksum != digest(body).encode():
        return None
    label, _, library = body.partition(b"\n")
    return json.loads(label), library


def read(entry: Path) -> Build | None:
    if not (opened := unseal(content_of(entry) or b"")):
        return None
    with suppress(OSError):
        os.utime(entry)
    imports, library = opened
    return Build(library, imports)


def write(entry: Path, build: Build) -> None:
    draft = entry.with_name(DRAFT + os.urandom(16).hex())
    try:
        draft.write_bytes(seal(build.imports, build.library))
        draft.replace(entry)
    finally:
        draft.unlink(missing_ok=True)


def trim(cache: Path) -> None:
    """Removes the entries that have gone unused the longest, and what killed processes left."""
    for draft in cache.glob(DRAFT + "*"):
        with suppress(FileNotFoundError):  # its process is done with it
            if time.time() - draft.stat().st_mtime > MAX_DRAFT_SECONDS:
                draft.unlink()
    entries = list(cache.glob("*" + SUFFIX))
    if len(entries) > MAX_ENTRIES:
        for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime_ns)[:-MAX_ENTRIES]:
            entry.unlink()
