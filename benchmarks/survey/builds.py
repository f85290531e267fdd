"""Builds each kernel alone, as a user would, and reads its signature from the manifest."""

import json
import shlex
from functools import cache
from pathlib import Path
from typing import Any

import native
import numpy as np

from survey.kernel import Kernel


@cache
def folder_of(family: Path) -> Path:
    folder = native.cache_folder() / "kiln" / family.stem
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def source(kernel: Kernel) -> Path:
    return native.one_kernel(kernel.file(".k"), kernel.name, folder_of(kernel.file(".k")))


def emitted(kernel: Kernel, kind: str, suffix: str) -> Path:
    file, isas = source(kernel), ["--isa", "v3"] if native.is_v3_at_most() else []
    command: list[str | Path] = [native.compiler(), "build", file, f"--emit={kind}", *isas]
    return native.built(file.with_suffix(suffix), command, native.compiler_identity())


def library(kernel: Kernel) -> Path:
    return emitted(kernel, "shared", ".so")


def library_by_gcc(kernel: Kernel) -> Path:
    flags, libraries = (shlex.split(native.kiln("config", part)) for part in ("--cflags", "--libs"))
    text = emitted(kernel, "cpp", ".cpp")
    command: list[str | Path] = ["g++", "-std=c++23", "-O2", "-fPIC", "-shared", *flags, text]
    output = text.with_name(f"{kernel.name}-gcc.so")
    return native.built(output, [*command, *libraries], native.compiler_identity())


def manifest(kernel: Kernel) -> Any:
    return json.loads(emitted(kernel, "manifest", ".json").read_text())


def dtype_of(element: str) -> np.dtype[Any]:
    return np.dtype("?" if element == "bool" else f"{element[0]}{int(element[1:]) // 8}")
