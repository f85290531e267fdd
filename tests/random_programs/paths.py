"""Builds a module in each way that Kiln offers, and lists the paths that a call can take."""

import os
import subprocess
import tempfile
from pathlib import Path

import kiln
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
KILN = Path(os.environ.get("KILN_BIN", ROOT / "build/bin/kiln")).resolve()

REFERENCE = {"dispatch": "off"}
ISAS = ["v3", "v4"][: 1 + ("avx512vl" in Path("/proc/cpuinfo").read_text())]
FAST = [{"isa": isa, "threads": threads} for isa in ISAS for threads in (1, 2, 3)]
PATHS = [REFERENCE, *FAST]

STRICT = "-Wall -Wextra -Werror"
# Each is what Kiln emits, and the command that compiles it.
TOOLCHAINS = {
    "gcc": ("cpp", f"g++ -std=c++20 {STRICT} -O2"),
    "clang": ("cpp", f"clang++-22 -std=c++20 {STRICT} -O2"),
    "gcc-native": ("cpp", f"g++ -std=c++23 {STRICT} -O3 -march=native -ffp-contract=fast"),
    "clang-native": ("cpp", f"clang++-22 -std=c++23 {STRICT} -O3 -march=native -ffp-contract=fast"),
    "gcc-fast-math": ("cpp", f"g++ -std=c++20 {STRICT} -O2 -ffast-math -fno-finite-math-only"),
    # Five times quicker to build than any other.
    "unoptimized": ("cpp", "clang++-22 -std=c++20 -w -fno-exceptions -Dalways_inline=unused"),
    "llvm": ("llvm", "clang++-22 -O2 -Wno-override-module"),
}


def output_of(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stderr[:4000]}"
    return done.stdout


def refusal(source):
    """What Kiln says if it cannot turn the text into C++."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module.k").write_text(source)
        command = [KILN, "build", "module.k", "--emit=cpp", "-o", "module.cpp"]
        return subprocess.run(command, cwd=folder, capture_output=True, check=False).stderr


def build(source, folder, toolchain=None):
    return kiln.load(compile_library(source, folder, toolchain))


def compile_library(source, folder, toolchain=None, flags=()):
    """Compiles a file or text in `folder`, by Kiln alone or with a toolchain."""
    if isinstance(source, str):
        (folder / "module.k").write_text(source)
        source = folder / "module.k"
    library = folder / f"{source.stem}-{toolchain or 'kiln'}.so"
    if toolchain is None:
        output_of(KILN, "build", source, "--emit=shared", *flags, "-o", library)
        return library
    kind, command = TOOLCHAINS[toolchain]
    emitted, compiled = (
        library.with_suffix(s) for s in (".ll" if kind == "llvm" else ".cpp", ".o")
    )
    output_of(KILN, "build", source, f"--emit={kind}", "--no-main", *flags, "-o", emitted)
    cflags = output_of(KILN, "config", "--cflags").split() * (kind == "cpp")
    output_of(*command.split(), *cflags, "-fPIC", "-c", emitted, "-o", compiled)
    # Linked without the flags, since -ffast-math would make the library flush Python's subnormals.
    output_of(
        "g++", "-shared", compiled, *output_of(KILN, "config", "--libs").split(), "-o", library
    )
    return library


def each_path():
    """Runs the body of a `for` once on every path."""
    for path in PATHS:
        with kiln.options(**path):
            yield path


def assert_same_bits(actual, expected, what=""):
    """All NaNs are equal, and zeros of different signs are not."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.ndim == 0 and actual.dtype.kind in "iu" and expected.dtype.kind in "iu":
        assert int(actual) == int(expected), f"{what}: {actual} is not {expected}"
        return
    if actual.ndim == 0 and actual.dtype == np.float64 and expected.dtype == np.float32:
        expected = expected.astype(np.float64)  # Python's only float
    kinds = [(a.dtype, a.shape) for a in (actual, expected)]
    assert kinds[0] == kinds[1], f"{what}: {kinds[0]} is not {kinds[1]}"
    if actual.tobytes() == expected.tobytes():
        return
    bits = f"u{actual.itemsize}"
    differs = (actual.view(bits) != expected.view(bits)) & (
        (actual == actual) | (expected == expected)
    )
    if differs.any():
        at = tuple(int(i) for i in np.argwhere(differs)[0])
        raise AssertionError(
            f"{what}: {differs.sum()} of {differs.size} differ; "
            f"at {at}, {actual[at]!r} is not {expected[at]!r}"
        )
