"""Options, threads and processes."""

import asyncio
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kiln
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
ARRAYS = ROOT / "examples/kernels/arrays.k"
HAS_V4 = "avx512vl" in Path("/proc/cpuinfo").read_text()
PRELUDE = f"""
import os, numpy as np, kiln
m = kiln.load({str(ARRAYS)!r})
x = np.arange(1e6)
expected = x / np.sqrt(np.sum(x * x))
def threads_started():
    before = len(os.listdir("/proc/self/task"))
    assert np.array_equal(m.normalize(x), expected)
    return len(os.listdir("/proc/self/task")) - before
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KILN_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield kiln.load(ARRAYS)


def path_of(m, x=None):
    m.normalize(np.ones(4) if x is None else x)
    return kiln.last_call().path


def python(*arguments, **variables):
    command = [sys.executable, *arguments]
    done = subprocess.run(
        command,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_options_nest(m):
    view = np.ones(1000)[::2]
    with kiln.options(memory_budget=0):
        assert path_of(m, view) == "reference"
        assert "exceeds the memory budget of 0" in kiln.last_call().reason
        with kiln.options(threads=1):
            assert path_of(m, view) == "reference"
            with kiln.options(memory_budget=1 << 20):
                assert path_of(m, view) == "staged"
        with pytest.raises(KeyError), kiln.options(dispatch="off"):
            m.normalize([1])
            assert kiln.last_call() == ("reference", "dispatch is off")
            raise KeyError
        assert path_of(m) == "fast"
    assert path_of(m, view) == "staged"


def test_every_option_gives_the_same_bits(m):
    x = np.random.default_rng(1).standard_normal(100_003)
    expected = m.blend(x, x)
    np.testing.assert_allclose(expected, np.sin(x) * 2 + np.cos(x), rtol=0, atol=1e-15)
    choices = {"dispatch": ["off", "verify"], "threads": [1, np.int64(3)], "isa": ["v3", "v4"]}
    for name, values in choices.items():
        for value in values:
            with kiln.options(**{name: value}):
                assert m.blend(x, x).tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"dispatch": "fast"}, ValueError, "must be one of 'on', 'off', 'verify', got 'fast'"),
        ({"isa": "avx"}, ValueError, "isa must be one of"),
        ({"threads": 0}, ValueError, "threads must be from 1 to 1024, got 0"),
        ({"threads": 1.5}, TypeError, "threads must be an integer, got 1.5"),
        ({"memory_budget": -1}, ValueError, "memory_budget must be from 0 to"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=re.escape(message)), kiln.options(**options):
        pass


def test_options_and_the_last_call_belong_to_a_thread(m):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(kiln.last_call).result() == (None, "")
        with kiln.options(dispatch="off"):
            assert path_of(m) == "reference"
            assert pool.submit(path_of, m).result() == "fast"
    assert kiln.last_call().path == "reference"


def test_options_belong_to_a_task(m):
    async def task(dispatch):
        with kiln.options(dispatch=dispatch):
            await asyncio.sleep(0)
            return path_of(m)

    async def both():
        return await asyncio.gather(task("off"), task("on"))

    assert asyncio.run(both()) == ["reference", "fast"]


@pytest.mark.skipif(not HAS_V4, reason="needs a CPU with two instruction sets")
@pytest.mark.parametrize(
    ("variable", "expected"), [("", ["v4", "v3", "v4"]), ("v3", ["v3", "v3", "v4"])]
)
def test_each_instruction_set_is_reached(m, variable, expected):
    calls = """
m.normalize(x)
for isa in "v3", "v4":
    with kiln.options(isa=isa):
        m.normalize(x)
"""
    trace = python("-c", PRELUDE + calls, KILN_TRACE="1", KILN_ISA=variable).stderr
    assert trace.splitlines() == [f"kiln: normalize: fast path, {isa}" for isa in expected]


def test_two_host_threads(m):
    def work(seed):
        x = np.random.default_rng(seed).standard_normal(100_000)
        expected = x / np.sqrt(np.sum(x * x))
        return all(np.array_equal(m.normalize(x), expected) for _ in range(20))

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(work, [1, 2])) == [True, True]


def test_a_long_call_on_tiny_arrays_lets_other_threads_run(m):
    grow = kiln.load(ROOT / "examples/kernels/particles.k").grow
    pts = np.ones(64, [("x", "f8"), ("mass", "f8")])
    grow(pts, 1)
    go, seen = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and seen.set())
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a call can let go of the GIL
    try:
        go.set()
        assert any(grow(pts, 1_000_000) and seen.is_set() for _ in range(500))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_thread_counts(m):
    report = PRELUDE + "print(threads_started())"
    pinned = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert python("-c", report, KILN_THREADS="2").stdout == "1\n"
    assert python("-c", report, KILN_THREADS="1").stdout == "0\n"
    assert python("-c", pinned + report, KILN_THREADS="").stdout == "0\n"


def test_a_threaded_call_and_then_fork(m):
    script = """
assert threads_started() == 1
if (child := os.fork()) == 0:
    m.normalize(x)
    fresh = kiln.compile("kernel twice(x: f64[n]) -> f64[n] { return x + x }")
    os._exit(0 if threads_started() == 0 and np.array_equal(fresh.twice(x), x + x) else 1)
print(os.waitpid(child, 0)[1])
"""
    assert python("-c", PRELUDE + script, KILN_THREADS="2").stdout == "0\n"


def test_a_fork_after_another_library_has_used_openmp(m):
    script = """
import ctypes, signal
libc, openmp = ctypes.CDLL(None), ctypes.CDLL("libgomp.so.1")
openmp.GOMP_parallel(libc.getpid, None, 2, 0)
if (child := os.fork()) == 0:
    signal.alarm(20)
    with open("/proc/self/comm", "w") as name:
        name.write("worker (1) a")
    os._exit(threads_started())
print(os.waitpid(child, 0)[1])
"""
    assert python("-c", PRELUDE + script, KILN_THREADS="2").stdout == "0\n"


def test_a_process_with_no_room_for_its_threads_runs_on_fewer(m):
    script = """
import resource
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + (64 << 20), resource.RLIM_INFINITY))
print(0 < threads_started() < 32)
"""
    assert python("-c", PRELUDE + script, KILN_THREADS="200").stdout == "True\n"


@pytest.mark.parametrize("argument", ["x[:100]", "[1, 2]"])
def test_exit_while_a_daemon_thread_calls(m, argument):
    script = f"""
import sys, threading, time
def work():
    while True:
        m.normalize({argument})
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.05)  # hands the GIL to the thread while the interpreter shuts down
sys.slow = Slow()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.02)
"""
    assert python("-c", PRELUDE + script).stderr == ""


def test_exit_while_a_daemon_thread_converts_an_argument(m):
    script = """
import sys, threading, time
converting = threading.Event()
class Watched(bytearray):
    def __del__(self, write=os.write):
        write(2, b"released without the GIL")
class First:
    def __array__(self, **_):
        return np.frombuffer(Watched(8))
class Second:
    def __array__(self, sleep=time.sleep, **_):
        converting.set()
        while True:
            sleep(0.001)
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.05)
sys.slow = Slow()
threading.Thread(target=m.blend, args=(First(), Second()), daemon=True).start()
converting.wait()
"""
    assert python("-c", PRELUDE + script).stderr == ""


def test_the_example(m):
    assert python(ROOT / "examples/python/particles.py").stdout == (
        "[0.6 0.8] fast\n[0.8 0.6] x is not C-contiguous\nx=[5. 6.] total=11.0 count=2\n"
    )
