"""Times what is not a call from a worker: the C++ wrappers, the compiler and `kiln run`."""

import json
import shlex
import sys
import tempfile
import timeit
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import native
import numpy as np
from native import HERE, ROOT, kiln, output_of
from survey import builds
from survey.inputs import reals
from survey.kernel import Kernel
from survey.workloads import KERNELS

EXAMPLES = ROOT / "examples"
#: Of a gigabyte in f64.
TABLE = (3_205_129, 39)
WITH_NUMPY = """
import sys, numpy as np
from survey.statistics import column_scores
np.save(sys.argv[2], column_scores(np, np.load(sys.argv[1], mmap_mode="r")))
"""


def best(*command: str | Path, repeat: int = 2) -> float:
    return min(timeit.repeat(partial(output_of, *command), number=1, repeat=repeat))


def build_seconds(source: Path, scratch: Path, repeat: int = 2, output: str = "timed.o") -> float:
    return best(native.compiler(), "build", source, "-o", scratch / output, repeat=repeat)


def wrapper_calls(scratch: Path) -> dict[str, float]:
    sources = [HERE / "kernels.k", EXAMPLES / "kernels/arrays.k", EXAMPLES / "kernels/particles.k"]
    objects = [scratch / f"{source.stem}.o" for source in sources]
    for source, code in zip(sources, objects, strict=True):
        kiln("build", source, "-o", code, "--header", code.with_suffix(".h"))
    flags = [*shlex.split(kiln("config", "--cflags")), f"-I{scratch}", "-std=c++23", "-O2"]
    libraries = [*shlex.split(kiln("config", "--libs")), "-lbenchmark", "-lbenchmark_main"]
    output_of("g++", *flags, HERE / "calls.cpp", *objects, *libraries, "-o", scratch / "calls")
    settings = ["format=json", "min_time=0.03", "repetitions=5"]
    report = output_of(scratch / "calls", *(f"--benchmark_{setting}" for setting in settings))
    times: dict[str, float] = {}
    for run in json.loads(report)["benchmarks"]:
        if run["run_type"] == "iteration":
            name = f"`{run['name']}` through its C++ wrapper"
            times[name] = min(times.get(name, 1.0), run["real_time"] * 1e-9)
    return times


def compile_times(scratch: Path) -> dict[str, float]:
    times = {
        f"`kiln run` of {name}": best(native.compiler(), "run", EXAMPLES / name, repeat=3)
        for name in ("demo.k", "solar_system.k")
    }
    for file, name in (("arrays.k", "normalize"), ("particles.k", "grow"), ("nbody.k", "advance")):
        source = native.one_kernel(EXAMPLES / "kernels" / file, name, scratch)
        times[f"`kiln build` of {name}"] = build_seconds(source, scratch)
    times[f"`kiln build` of {name}, as a library"] = build_seconds(source, scratch, output="lib.so")
    for lines in (40, 400, 4000):
        body = "".join(f"const t{i + 1} = t{i} * t{i} + t{i}\n" for i in range(lines))
        source = scratch / "chain.k"
        source.write_text(f"kernel chain(t0: f64[n]) -> f64[n] {{\n{body}return t{lines}\n}}\n")
        times[f"`kiln build` of {lines:,} lines"] = build_seconds(source, scratch, repeat=1)
    return times


def file_times(scratch: Path) -> dict[str, float]:
    """From the start of the process to a file of the result, all in the page cache."""
    table, ours, theirs = scratch / "x.npy", scratch / "result.npy", scratch / "numpy.npy"
    np.save(table, reals(*TABLE))
    run: list[str | Path] = [native.compiler(), "run", builds.source(KERNELS["column_scores"])]
    times = {
        "`kiln run` of column_scores on a 1 GB `.npy` file": best(
            *run, "--kernel", "column_scores", f"x={table}", "-o", scratch
        ),
        "The same as a NumPy script": best(
            "env", "-C", HERE, sys.executable, "-c", WITH_NUMPY, table, theirs
        ),
    }
    rows = [np.load(file, mmap_mode="r")[::1001] for file in (ours, theirs)]
    np.testing.assert_allclose(rows[0], rows[1], atol=1e-9)
    return times


def measure(kernels: Iterable[Kernel]) -> dict[str, dict[str, float]]:
    times: dict[str, dict[str, float]] = {"tools": {}, "builds": {}}
    with tempfile.TemporaryDirectory(dir=native.output_folder()) as name:
        scratch = Path(name)
        for measurement in (wrapper_calls, compile_times, file_times):
            print(f"Timing {measurement.__name__.replace('_', ' ')}", file=sys.stderr)
            times["tools"] |= measurement(scratch)
        print("Timing the survey's builds", file=sys.stderr)
        for kernel in kernels:
            times["builds"][kernel.name] = build_seconds(builds.source(kernel), scratch, repeat=1)
    return times
