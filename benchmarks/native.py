"""Runs the compilers, and keeps what they build so that a second run compiles nothing."""

import hashlib
import os
import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent


def output_folder() -> Path:
    return Path(os.environ.get("KILN_BENCH_DIR", ROOT / "build/bench")).resolve()


def cache_folder() -> Path:
    folder = output_folder() / "cache"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compiler() -> str:
    return os.environ.get("KILN_BIN", str(ROOT / "build/bin/kiln"))


def kiln(*arguments: str | Path) -> str:
    return output_of(compiler(), *arguments)


@cache
def compiler_identity() -> str:
    """Changes with the compiler, its headers and its runtime."""
    program = Path(compiler()).resolve()
    prefix = program.parents[1]
    files = [program, *prefix.glob("lib/libkiln_runtime.a"), *prefix.glob("include/kiln/*/*")]
    return str([(file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(files)])


@cache
def cpu_info(field: str) -> str:
    found = re.search(rf"^{field}\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else ""


def has_avx512() -> bool:
    return "avx512vl" in cpu_info("flags").split()


def is_v3_at_most() -> bool:
    return "avx2" in cpu_info("flags").split() and not has_avx512()


def keyed(name: Path, causes: Sequence[str | Path]) -> Path:
    """`name` with a hash of the CPU and the causes, in which a path stands for its contents."""
    parts = [part.read_bytes() if isinstance(part, Path) else part for part in causes]
    digest = hashlib.sha256(ascii([cpu_info("flags"), parts]).encode()).hexdigest()
    return name.with_stem(f"{name.stem}-{digest[:12]}")


def built(name: Path, command: Sequence[str | Path], *other_causes: str) -> Path:
    """The output of a command that takes `-o`, which runs only if that is not there yet."""
    output = keyed(name, [*command, *other_causes])
    if not output.exists():
        draft = output.with_stem(f"{output.stem}-{os.getpid()}")
        output_of(*command, "-o", draft)
        draft.replace(output)
    return output


def one_kernel(file: Path, name: str, folder: Path) -> Path:
    """A file with that kernel and whatever stands before the first."""
    preamble, *kernels = file.read_text().split("\nkernel ")
    (kept,) = (text for text in kernels if re.match(rf"{name}\b", text))
    alone, text = folder / f"{name}.k", f"{preamble}\nkernel {kept}"
    if not alone.exists() or alone.read_text() != text:
        alone.write_text(text)
    return alone


def machine_limits() -> dict[str, float]:
    flags = ["-std=gnu23", "-O2", "-march=native", "-fopenmp"]
    program = built(cache_folder() / "limits", ["gcc", *flags, HERE / "limits.c"])
    return {name: float(value) for name, value in map(str.split, output_of(program).splitlines())}
