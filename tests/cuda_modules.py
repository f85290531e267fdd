"""Builds a source for the CPU and for CUDA, as two modules that both take NumPy's arrays.

The CUDA one runs on the shim, or on the GPU if KILN_TEST_GPU is set. A machine with a GPU needs no
compiler of Kiln's: with KILN_TEST_STORE naming a folder, KILN_TEST_PREPARE fills that with all that
the tests emit, and a later run takes it from there.
"""

import functools
import hashlib
import os
import shlex
import tempfile
from pathlib import Path
from unittest import mock

import kiln
import pytest
from random_programs.paths import KILN, ROOT, output_of

ON_GPU = bool(os.environ.get("KILN_TEST_GPU"))
IS_FOR_GPU = ON_GPU or bool(os.environ.get("KILN_TEST_PREPARE"))
STRICT = "-Wall,-Wextra,-Werror"
NVCC = ["nvcc", "-std=c++20", "-Werror=all-warnings", f"-Xcompiler={STRICT},-fPIC"]
SHIM = ["g++", "-std=c++20", *STRICT.split(","), "-fPIC", f"-I{ROOT}/tests/cuda/shim", "-xc++"]


def emit(source, folder):
    """Gives the folder that holds module.cu and cpu.so."""
    text = source.read_text() if isinstance(source, Path) else source
    if store := os.environ.get("KILN_TEST_STORE"):
        folder = Path(store) / hashlib.sha256(text.encode()).hexdigest()[:16]
    if not (folder / "cpu.so").exists():
        folder.mkdir(parents=True, exist_ok=True)
        if isinstance(source, str):
            source = folder / "module.k"
            source.write_text(text)
        output_of(KILN, "build", source, "--emit=cuda", "-o", folder / "module.cu")
        output_of(KILN, "build", source, "--emit=shared", "--isa=v3", "-o", folder / "cpu.so")
    if os.environ.get("KILN_TEST_PREPARE"):
        pytest.skip("prepared")
    return folder


def runtime_flags():
    if given := os.environ.get("KILN_TEST_RUNTIME"):
        return shlex.split(given)
    return [*output_of(KILN, "config", "--cflags").split(), "-L", KILN.parent.parent / "lib"]


@functools.cache
def precompiled_runtime():
    """A folder in which g++ finds the runtime's headers, which are most of what it reads."""
    folder = tempfile.TemporaryDirectory()
    header = Path(folder.name) / "kiln/cuda/prelude.h"
    header.parent.mkdir(parents=True)
    header.write_text(f'#include "{ROOT}/runtime/cuda/prelude.h"\n')
    includes = [flag for flag in map(str, runtime_flags()) if flag.startswith("-I")]
    output_of(*SHIM, *includes, "-xc++-header", "-c", header, "-o", f"{header}.gch")
    return folder


def link(main, library, *flags):
    exports = ROOT / "cmake/exports.map"
    compiler = [*NVCC, "-arch=native"] if ON_GPU else [*SHIM, f"-I{precompiled_runtime().name}"]
    linked = ["-shared", "-Xlinker", f"--version-script={exports}", "-lkiln_runtime", "-lgomp"]
    output_of(*compiler, f"-I{ROOT}", *flags, main, *runtime_flags(), *linked, "-o", library)
    return library


def build_both(source, folder):
    emitted = emit(source, folder)
    generated = f'-DKILN_GENERATED="{emitted}/module.cu"'
    library = link(ROOT / "tests/cuda/mirror.cu", folder / "mirror.so", generated)
    with mock.patch("kiln._module.device_of", return_value="cpu"):  # whatever its manifest says
        return kiln.load(emitted / "cpu.so"), kiln.load(library)


def build_program(name, folder, *flags):
    """One of the programs in cuda/, for the shim."""
    linked = [*runtime_flags(), "-lkiln_runtime", "-lgomp"]
    output_of(*SHIM, *flags, ROOT / f"tests/cuda/{name}.cu", *linked, "-o", folder / name)
    return folder / name
