"""Runs the `kiln` executable."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import _core, _nvcc

NEEDS = (
    "Compiling needs LLVM and Clang 22, SLEEF, OpenMP and a C++ compiler. "
    "On Debian or Ubuntu: apt install libclang-cpp22 libclang-common-22-dev libsleef-dev g++"
)
SOURCE_ERROR = 1  # the exit status
TEXT_NAME = "<string>"
CUDA_ISAS = ("cuda",)


class Diagnostic(NamedTuple):
    """One error in the source."""

    file: str
    line: int
    column: int
    name: str
    message: str
    hint: str


class CompileError(Exception):
    """Errors in the source: the text shows them as `kiln check` does, `diagnostics` as data."""

    def __init__(self, text: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics)


@dataclass(frozen=True)
class Source:
    """All that a build depends on, but for the compiler and the imported files."""

    text: bytes
    name: str  # of the file, which names the module
    folder: Path  # where imports are looked for first
    is_file: bool
    include_dirs: tuple[Path, ...]
    defines: tuple[str, ...]
    isas: tuple[str, ...]
    has_mpi: bool

    @property
    def is_for_cuda(self) -> bool:
        return self.isas == CUDA_ISAS


def executable() -> Path:
    chosen = os.environ.get("KILN_BIN")
    path = Path(chosen) if chosen else Path(_core.__file__).parent / "bin" / "kiln"
    if not path.is_file():
        origin = "KILN_BIN names" if chosen else "the package should have"
        raise FileNotFoundError(f"{origin} the compiler at {path}, but there is no such file")
    return path.resolve()


def prefix() -> Path:
    return executable().parent.parent


def identity() -> list[tuple[str, int, int]]:
    """Changes whenever the compiler does, or the runtime that it builds into a library."""
    patterns = ("lib/libkiln_runtime.a", "include/kiln/*/*", "include/kiln/cuda/*/*")
    files = [executable(), *(file for pattern in patterns for file in prefix().glob(pattern))]
    return [(str(file), (stat := file.stat()).st_size, stat.st_mtime_ns) for file in sorted(files)]


def missing_libraries(program: Path) -> list[str]:
    """Asks the dynamic loader, as `ldd` does."""
    environment = os.environ | {"LD_TRACE_LOADED_OBJECTS": "1"}
    listing = subprocess.run([program], env=environment, capture_output=True, check=False).stdout
    return re.findall(r"(\S+) => not found", os.fsdecode(listing))


def build(source: Source) -> tuple[bytes, list[Path]]:
    """The shared library, and the files that the source imports, directly or not."""
    with tempfile.TemporaryDirectory(prefix="kiln-") as name:
        scratch = Path(name).absolute()
        library, depfile = scratch / "library.so", scratch / "library.d"
        file, folders = source.folder / source.name, source.include_dirs
        if not source.is_file:
            file, folders = scratch / source.name, (source.folder, *folders)
            file.write_bytes(source.text)
        inputs = [str(file)]
        inputs += [word for folder in folders for word in ("-I", str(folder))]
        inputs += [word for define in source.defines for word in ("-D", define)]
        kind, output = (
            ("cuda", scratch / "library.cu") if source.is_for_cuda else ("shared", library)
        )
        targets = ["--isa", ",".join(source.isas), *(["--mpi"] if source.has_mpi else [])]
        outputs = ["-o", str(output), "-MF", str(depfile)]
        done = run("build", *inputs, f"--emit={kind}", *targets, *outputs)
        if done.returncode == SOURCE_ERROR:
            raise source_error(done.stderr, inputs, str(file) if source.is_file else TEXT_NAME)
        if done.returncode != 0:
            raise toolchain_error(done)
        if source.is_for_cuda:
            _nvcc.build(output, library, shlex.split(run("config", "--nvcc").stdout))
        return library.read_bytes(), prerequisites(os.fsdecode(depfile.read_bytes()))[1:]


def run(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [executable(), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def source_error(text: str, inputs: list[str], shown_as: str) -> CompileError:
    file = inputs[0]
    diagnostics = [
        Diagnostic(*(entry[field] for field in Diagnostic._fields))
        for entry in json.loads(run("check", "--json", *inputs).stdout or "[]")
    ]
    return CompileError(
        text.replace(file, shown_as).rstrip(),
        [entry._replace(file=shown_as) if entry.file == file else entry for entry in diagnostics],
    )


def toolchain_error(done: subprocess.CompletedProcess[str]) -> Exception:
    text = done.stderr.strip()
    if "cannot write" in text or "No space left" in text:
        return OSError(text)
    if missing_libraries(executable()) or "linking" in text:
        return OSError(f"{text}\n{NEEDS}")
    return RuntimeError(f"the compiler ended with status {done.returncode}\n{text}")


def prerequisites(depfile: str) -> list[Path]:
    """Reads the first rule, which has a line for its target and one for each file."""
    lines = depfile.split("\n\n")[0].rstrip("\n").split(" \\\n  ")[1:]
    return [Path(unescape(line)) for line in lines]


def unescape(word: str) -> str:
    """Undoes Make's quoting, which doubles the backslashes before a character that it quotes."""
    for quoted in (";", r"[ \t#:;|]"):
        word = re.sub(rf"(\\*)\1\\({quoted})", r"\1\2", word)
    return re.sub(r"(\\+)\1$", r"\1", word).replace("$$", "$")
