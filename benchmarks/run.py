"""Times Kiln beside its peers, each in a process of its own, and prints a table.

Usage: run.py [WORD...] keeps the workloads whose name holds one of the words.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import native
import numpy as np
from workloads import WORKLOADS, Workload

HERE = Path(__file__).resolve().parent

#: The label, the module in peers/, and its settings. All must agree with the first that ran.
PEERS = [
    ("NumPy", "numpy", {}),
    ("C strict", "c", {"KILN_BENCH_C": "strict"}),
    ("C fast-math", "c", {"KILN_BENCH_C": "fast"}),
    ("C OpenMP", "c", {"KILN_BENCH_C": "openmp"}),
    ("Numba", "numba", {}),
    ("numexpr", "numexpr", {}),
    ("JAX", "jax", {}),
    ("Taichi", "taichi", {}),
    ("PPy", "ppy", {}),
    ("Kiln", "kiln", {}),
]


#: For each way in which a peer ran a workload: its seconds, and a sample of its result.
Timing = list[tuple[float, list[float]]]


def worker_command(module: str) -> list[str | Path]:
    if module == "ppy":
        return [sys.executable, "-m", "ppy_compiler", "run", HERE / "worker_ppy.ppy"]
    return [sys.executable, HERE / "worker.py", module]


def time_peer(module: str, settings: dict[str, str], names: list[str]) -> dict[str, Timing]:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    done = subprocess.run(
        [*worker_command(module), *names],
        env=environment | settings,
        cwd=os.environ["KILN_BENCH_SCRATCH"],
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        print("  stopped early:", done.stderr.strip().rpartition("\n")[2], file=sys.stderr)
    rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    return {row["workload"]: row["ways"] for row in rows}


def correct_times(name: str, timings: dict[str, Timing]) -> dict[str, float]:
    """Each peer's best time among the ways that agree with the first peer."""
    expected = np.array(next(iter(timings.values()))[0][1])
    tolerance = 1e-4 * np.abs(expected).max()
    times = {}
    for peer, ways in timings.items():
        right = [t for t, sample in ways if np.allclose(sample, expected, 1e-3, tolerance)]
        if right:
            times[peer] = min(right)
        else:
            print(f"{name}: {peer} gives another result, and is left out", file=sys.stderr)
    return times


def duration(seconds: float) -> str:
    unit, scale = next(
        u for u in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3), ("s", 1)) if seconds * u[1] < 999.5
    )
    return f"{seconds * scale:.3g} {unit}"


def table_row(workload: Workload, timings: dict[str, Timing], limits: dict[str, float]) -> str:
    times = correct_times(workload.name, timings)
    kiln = times.pop("Kiln")
    peers = sorted((seconds, peer) for peer, seconds in times.items())
    named = [f"{peer} {duration(seconds)}" for seconds, peer in peers]
    ratio = f"{peers[0][0] / kiln:.2f}x" if peers else ""
    limit = duration(limits[workload.limit]) if workload.limit else ""
    cells = [workload.name, duration(kiln), "".join(named[:1]), ratio, limit, ", ".join(named[1:])]
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    def wanted(name: str) -> bool:
        return not sys.argv[1:] or any(word in name for word in sys.argv[1:])

    workloads = [workload for workload in WORKLOADS if wanted(workload.name)]
    only = os.environ.get("PEERS", "")
    timings: dict[str, dict[str, Timing]] = {workload.name: {} for workload in workloads}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KILN_BENCH_SCRATCH"] = scratch
        for peer, module, settings in PEERS:
            if workloads and (not only or peer == "Kiln" or module in only.split()):
                print(f"Timing {peer}", file=sys.stderr)
                for name, timing in time_peer(module, settings, list(timings)).items():
                    timings[name][peer] = timing
        limits = native.machine_limits()
        tools = {name: measure() for name, measure in native.MEASUREMENTS.items() if wanted(name)}

    print(f"\nFMA: {limits['flops'] / 1e9:.0f} GFlop/s in f64.\n")
    print("| Workload | Kiln | Fastest peer | Ratio | Memory limit | Other peers |")
    print("|---|---|---|---|---|---|")
    for workload in workloads:
        print(table_row(workload, timings[workload.name], limits))
    print("\n| Without Python | Time |\n|---|---|")
    for rows in tools.values():
        for name, seconds in rows.items():
            print(f"| {name} | {duration(seconds)} |")


if __name__ == "__main__":
    main()
