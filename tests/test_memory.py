"""Kernels stay inside their arrays, and a call that runs out of memory fails without harm.

`make sanitize` runs the long form. KILN_SEED is the first of its random programs.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter

import pytest
from memory import builds, subjects
from memory.heap import shortages
from random_programs.paths import KILN, ROOT, output_of
from volume import IS_LONG

FIRST = int(os.environ.get("KILN_SEED", "0"))
PER_MODULE = 4 if IS_LONG else 2
KERNEL_FAILED = 3  # the exit status

EXAMPLES = sorted(ROOT.glob("examples/**/*.k"))
TOPICS = ["arrays", "failures", "flows", "language", "output"]  # whose programs compile
GOLDEN = [path for topic in TOPICS for path in sorted(ROOT.glob(f"tests/golden/{topic}/*.k"))]
FILES = [builds.HERE / "routines.k", *EXAMPLES * IS_LONG]
PROGRAMS = [path for path in EXAMPLES + GOLDEN if path.with_suffix(".expected").exists()]
if IS_LONG:
    SCALES = {"plain": [1, 3, 9, 18, 35, 70, 140, 450], "sanitized": [3, 18, 70, 200]}
    MODULES = {"plain": range(6, 26), "sanitized": range(6)}  # of each grammar
else:
    SCALES = {"plain": [9, 70, 260], "sanitized": [18, 50]}
    MODULES = {"plain": range(1), "sanitized": []}
    PROGRAMS = [ROOT / "examples/demo.k"]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return builds.Plain(tmp_path_factory.mktemp("plain"))


@pytest.fixture(scope="module")
def sanitized(tmp_path_factory):
    return builds.Sanitized(tmp_path_factory.mktemp("sanitized"), IS_LONG)


@pytest.fixture
def build(request, kind):
    return request.getfixturevalue(kind)


def run(command, env, statuses=(0,)):
    command = list(map(str, command))
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode in statuses, f"{done.stdout[-1500:]}\n{done.stderr[:6000]}"
    return done


def run_script(script, build, source, *arguments):
    """Gives the script a library of the source, and returns the counts that it prints last."""
    library = build.link(build.object_of(source), "module.so", "-shared", "-Wl,-Bsymbolic")
    command = [sys.executable, "-X", "faulthandler", "-m", f"memory.{script}", library, *arguments]
    path = os.pathsep.join([str(ROOT / "tests"), *sys.path])
    counts = json.loads(run(command, build.env | {"PYTHONPATH": path}).stdout.splitlines()[-1])
    print(counts)
    return Counter(counts)


@pytest.mark.parametrize("source", FILES, ids=lambda path: path.stem)
@pytest.mark.parametrize("kind", SCALES)
def test_kernels(kind, build, source):
    counts = run_script("trials", build, source, "scales", *SCALES[kind])
    assert counts["succeeded"] >= counts["calls"] / 4


@pytest.mark.parametrize("grammar", subjects.GRAMMARS)
@pytest.mark.parametrize(("kind", "module"), [(k, m) for k in MODULES for m in MODULES[k]])
def test_random_programs(build, module, grammar, tmp_path):
    seeds = range(FIRST + module * PER_MODULE, FIRST + (module + 1) * PER_MODULE)
    source = tmp_path / "random.k"
    source.write_text("".join(subjects.GRAMMARS[grammar](seed).source for seed in seeds))
    assert run_script("trials", build, source, grammar, *seeds)["refused"] > 0


@pytest.mark.parametrize("source", PROGRAMS, ids=lambda path: path.stem)
@pytest.mark.parametrize("kind", SCALES)
def test_programs(build, source):
    program = build.link(build.object_of(source), "program")
    expected = source.with_suffix(".expected").read_text()

    def start(refused=range(0), **settings):
        """Gives the printed text, the error, and the number of requests for memory."""
        settings |= {"HEAP_FIRST_REFUSED": refused.start, "HEAP_END_REFUSED": refused.stop}
        env = build.env | {"HEAP_REPORTS": "1"} | {k: str(v) for k, v in settings.items()}
        done = run([program], env, (0, KERNEL_FAILED))
        *errors, report = done.stderr.splitlines(keepends=True)
        requests, live = map(int, report.split())
        assert live == 0
        return done.stdout, "".join(errors), requests

    for guards_start, isa, dispatch in [(0, "v3", "verify"), (1, "v3", "on"), (1, "v4", "verify")]:
        text, error, _ = start(HEAP_GUARDS_START=guards_start, KILN_ISA=isa, KILN_DISPATCH=dispatch)
        assert text + error == expected
    for refused in [range(0), *shortages(start()[2], 6)]:
        text, error, _ = start(refused)
        is_refused = len(refused) > 0 and re.search("cannot allocate|out of memory", error)
        assert text + error == expected or (is_refused and expected.startswith(text))


@pytest.fixture(scope="module")
def starved(plain):
    header, module = plain.folder / "starved.h", plain.folder / "starved.o"
    output_of(KILN, "build", builds.HERE / "starved.k", "-o", module, "--header", header)
    flags = [f"-I{plain.folder}", *plain.cflags, *plain.libs, "-o", plain.folder / "starved"]
    output_of("g++", "-std=c++23", builds.HERE / "starved.cpp", module, *flags)
    return plain.folder / "starved"


@pytest.mark.parametrize("dispatch", ["on", "off", "verify"])
@pytest.mark.parametrize("call", ["direct", "strided", "plan", "program"])
def test_each_refusal_of_the_c_library(plain, starved, call, dispatch):
    def start(refused):
        command = [starved, call, refused.start, refused.stop]
        requests, outcome = run(command, plain.env | {"KILN_DISPATCH": dispatch}).stdout.split()
        return int(requests), outcome

    requests, expected = start(range(0))
    outcomes = {start(refused)[1] for refused in shortages(requests, 2 * requests)}
    assert outcomes - {expected} == {"refused"}


def test_each_refusal_of_pythons_allocator(plain):
    pytest.importorskip("_testcapi")
    counts = run_script("interpreter", plain, builds.HERE / "interpreter.k")
    assert counts["MemoryError"] > 0 < counts["Results"]


def test_the_runtime_never_calls_new(kiln_bin):
    needs = output_of("nm", "-uC", kiln_bin.parent.parent / "lib/libkiln_runtime.a")
    assert "malloc" in needs
    assert not re.findall("operator new|__cxa_throw|bad_alloc", needs)
