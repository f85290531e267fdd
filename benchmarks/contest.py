"""Gives a workload to each peer in turn, so that all meet the machine in the same state.

Each peer has a process of its own, which is stopped between its turns: idle thread pools spin.
"""

import json
import math
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import native
from answers import Answer, agree
from report import BY_GCC, FROM_CPP, KILN, ON_V3, OWN, Result, duration
from ways import CASES
from workloads import Workload

#: Freed memory is kept for reuse and has huge pages, so that no peer pays for page faults.
MALLOC = "mmap_max=0 trim_threshold=0x400000000 arena_max=1 hugetlb=1"
#: A peer within this factor of the fastest is in the finals, as all of Kiln's forms are.
CLOSE = 1.4
FINAL_TURNS = 6
#: A workload whose calls are long gets fewer turns: as many as calls fit in this time.
FINAL_SECONDS = 0.15


@dataclass(frozen=True)
class Peer:
    label: str
    #: What PEERS calls it.
    key: str
    #: Its module in peers/.
    module: str
    settings: dict[str, str] = field(default_factory=dict)
    #: The cases in which it runs the survey's kernels.
    surveys: Sequence[str] = ()
    runs_core: bool = True
    is_default: bool = True

    def takes(self, workload: Workload) -> bool:
        return self.runs_core if workload.group == "core" else workload.case in self.surveys


#: Those that tend to win come first, so that the others can be found hopeless.
PEERS = [
    Peer(KILN, "kiln", "kiln", surveys=CASES),
    Peer(FROM_CPP, "abi", "abi", surveys=CASES, runs_core=False),
    Peer(BY_GCC, "gcc", "abi", {"KILN_BENCH_GCC": "1"}, CASES[1:3], runs_core=False),
    Peer(ON_V3, "v3", "abi", {"KILN_ISA": "v3"}, CASES[1:3], False, native.has_avx512()),
    Peer("C OpenMP", "c", "c", {"KILN_BENCH_C": "openmp"}, CASES[1:]),
    Peer("Numba", "numba", "numba", surveys=CASES),
    Peer("C", "c", "c", {"KILN_BENCH_C": "fast"}, CASES[:3]),
    Peer("C strict", "c", "c", {"KILN_BENCH_C": "strict"}),
    Peer("Halide", "halide", "halide"),
    Peer("JAX", "jax", "jax", surveys=CASES[1:]),
    Peer("PyTorch", "torch", "torch", surveys=CASES[1:]),
    Peer("NumPy", "numpy", "numpy", surveys=CASES),
    Peer("numexpr", "numexpr", "numexpr"),
    Peer("OpenBLAS", "lapack", "factorizations", {"KILN_BENCH_LAPACK": "openblas"}),
    Peer("MKL", "lapack", "factorizations", {"KILN_BENCH_LAPACK": "mkl"}),
    Peer("Eigen", "eigen", "factorizations", {"KILN_BENCH_LAPACK": "eigen"}, is_default=False),
    Peer("tinygrad", "tinygrad", "tinygrad", {"DEV": "CPU", "CC": "clang-22"}, is_default=False),
    Peer("Taichi", "taichi", "taichi", is_default=False),
    Peer("SpaceCore", "spacecore", "spacecore", is_default=False),
    Peer("PPy", "ppy", "ppy", is_default=False),
]


def environment() -> dict[str, str]:
    cache = native.cache_folder()
    return {name: value for name, value in os.environ.items() if "OPENBLAS_" not in name} | {
        "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{setting}" for setting in MALLOC.split()),
        "KILN_BENCH_DIR": str(native.output_folder()),
        "KILN_CACHE_DIR": str(cache / "kiln-python"),
        "TORCHINDUCTOR_CACHE_DIR": str(cache / "inductor"),
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
    }


class Worker:
    """A peer's process. One that fails is started again for the next workload."""

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.log = native.output_folder() / f"{peer.label.replace(' ', '-')}.log"
        self.log.write_text("")
        self.process: subprocess.Popen[str] | None = None

    def start(self) -> subprocess.Popen[str]:
        command = [str(native.HERE / "worker.py"), self.peer.module]
        if self.peer.module == "ppy":
            command = ["-m", "ppy_compiler", "run", str(native.HERE / "worker_ppy.ppy")]
        with self.log.open("a") as log:
            return subprocess.Popen(
                [sys.executable, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment() | self.peer.settings,
                text=True,
            )

    def ask(self, *request: Any) -> list[Any] | None:
        """A report on each way that it timed, or None if it failed. See worker.py."""
        process = self.process = self.process or self.start()
        assert process.stdin and process.stdout
        process.send_signal(signal.SIGCONT)
        print(json.dumps(request), file=process.stdin, flush=True)
        for line in process.stdout:
            if line.startswith('{"ways"'):
                process.send_signal(signal.SIGSTOP)
                return list(json.loads(line)["ways"])
        self.stop()
        return None

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None


class Contest:
    def __init__(self, peers: Iterable[Peer]) -> None:
        self.workers = [Worker(peer) for peer in peers]
        self.faults: list[str] = []

    def close(self) -> None:
        for worker in self.workers:
            worker.stop()

    def fault(self, text: str) -> None:
        self.faults.append(text)
        print(f"\n  {text}", end="", file=sys.stderr)

    def ways_of_each(self, workload: Workload) -> dict[str, list[Any]]:
        ways, to_beat = {}, math.inf
        for worker in (worker for worker in self.workers if worker.peer.takes(workload)):
            label = worker.peer.label
            if (reports := worker.ask(workload.name, to_beat)) is None:
                self.fault(f"{workload.name}: {label} failed; see {worker.log}")
            elif reports:
                ways[label], best = reports, min(way["seconds"] for way in reports)
                to_beat = to_beat if label in OWN else min(to_beat, best)
                print(f"  {label} {duration(best)}", end="", file=sys.stderr, flush=True)
        return ways

    def hold(self, workload: Workload, expected: Answer | None) -> tuple[Result, Answer | None]:
        """Each one's best time among the ways that give NumPy's answer, and that answer.

        Without NumPy it is another peer's, or else the one that was expected.
        """
        ways = self.ways_of_each(workload)
        judges = [label for label in ("NumPy", *ways) if label in ways and label not in OWN]
        if judges:
            expected = ways[judges[0]][0]["answer"]
        result: Result = {"times": {}, "traffic": ways[KILN][0]["traffic"] if KILN in ways else {}}
        fastest = {}
        for label, reports in ways.items():
            right = [
                (way["seconds"], position)
                for position, way in enumerate(reports)
                if expected is None or agree(workload, way["answer"], expected)
            ]
            if right:
                result["times"][label], fastest[label] = min(right)
            if len(right) < len(reports):
                self.fault(f"{workload.name}: a way of {label} is left out, for another result")
        self.run_finals(result["times"], fastest)
        for worker in (worker for worker in self.workers if worker.peer.label in ways):
            worker.ask()
        return result, expected

    def run_finals(self, times: dict[str, float], positions: dict[str, int]) -> None:
        """A shared machine changes speed by the second, so the leaders take short turns."""
        to_beat = min((time for label, time in times.items() if label not in OWN), default=0)
        finalists = [
            worker
            for worker in self.workers
            if (label := worker.peer.label) in times
            and (label in OWN or times[label] <= CLOSE * to_beat)
        ]
        for _ in range(min(FINAL_TURNS, int(FINAL_SECONDS / times.get(KILN, math.inf)))):
            for worker in finalists:
                label = worker.peer.label
                for report in (worker.process and worker.ask(positions[label])) or []:
                    times[label] = min(times[label], report["seconds"])
