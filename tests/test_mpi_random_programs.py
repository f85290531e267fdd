"""A random program that can be distributed gives the bits of one process on three ranks.

KILN_SEED and KILN_PROGRAMS choose the programs, as for test_random_programs.py. The ranks run this
file.
"""

import json
import sys
from pathlib import Path

import kiln
import numpy as np
import pytest
import volume
from random_programs import compare, programs
from random_programs.paths import KILN, output_of
from random_programs.tensors import patterns
from ranks import run_on_ranks

SEEDS = volume.seeds(4, 32)
GRAMMARS = {"flows": programs.generate, "tensors": patterns.generate}


def shared_ports(entry):
    """For each parameter, and then each result, whether it is shared out."""
    shapes = [port.get("shape") or [0] for port in entry["parameters"] + entry["results"]]
    axis = next(s[0] for s in shapes if s[0] == "..." or str(s[0]).isidentifier())
    if any(axis in str(shape[0]).split()[1:] for shape in shapes):
        return None  # a multiple of the axis
    return [shape[0] == axis for shape in shapes]


def on_ranks(kernel, entry, shared, comm):
    """Takes and gives whole arrays."""

    def joined(part):
        if isinstance(part, dict):
            return {name: joined(column) for name, column in part.items()}
        return np.concatenate(comm.allgather(part))

    def share_of(whole):
        if isinstance(whole, dict):
            return {name: share_of(column) for name, column in whole.items()}
        return whole[kiln.partition(len(whole), comm)]

    def write_back(whole):
        for column in whole.values() if isinstance(whole, dict) else [whole]:
            column[...] = joined(share_of(column))

    def leading_axes(argument, port):
        if port["shape"][0] != "...":
            return (0,)
        column = next(iter(argument.values())) if isinstance(argument, dict) else argument
        return np.shape(column)[: np.ndim(column) - len(port["shape"]) + 1]

    def call(*arguments):
        ports = zip(arguments, entry["parameters"], shared, strict=False)
        batches = {leading_axes(a, port) for a, port, is_shared in ports if is_shared}
        if () in batches or len({(len(axes), axes[0]) for axes in batches}) > 1:
            return kernel(*arguments)  # `...` has no leading axis, or broadcasts along it
        with kiln.options(comm=comm):
            results = kernel(
                *(share_of(a) if s else a for a, s in zip(arguments, shared, strict=False))
            )
        for argument, is_shared, port in zip(arguments, shared, entry["parameters"], strict=False):
            if is_shared and port["mut"]:
                write_back(argument)
        listed = results if len(entry["results"]) > 1 else [results][: len(entry["results"])]
        whole = [
            joined(r) if s else r for r, s in zip(listed, shared[len(arguments) :], strict=True)
        ]
        return whole[0] if len(whole) == 1 else whole

    return call


def check_on_this_rank(library, manifest, grammar, *seeds):
    from mpi4py import MPI

    module = kiln.load(library)
    entries = {entry["name"]: entry for entry in json.loads(Path(manifest).read_text())["kernels"]}
    for program in (GRAMMARS[grammar](int(seed)) for seed in seeds):
        kernel, entry = getattr(module, program.name), entries[program.name]
        if not (shared := shared_ports(entry)):
            continue
        together = on_ranks(kernel, entry, shared, MPI.COMM_WORLD)
        for sizes, columns, _ in program.calls(np.random.default_rng(program.seed)):
            expected = compare.call(kernel, program, columns, "columns", {})
            for layout in ("columns", "structs", "strided"):
                actual = compare.call(together, program, columns, layout, {})
                compare.assert_agrees(actual, expected, f"{program.source}{sizes} as {layout}")
        print("checked", program.seed)


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_random_programs(grammar, tmp_path):
    source = tmp_path / "module.k"
    accepted = []
    for program in map(GRAMMARS[grammar], SEEDS):
        source.write_text(program.source)
        explained = json.loads(output_of(KILN, "explain", source, "--mpi", "--json"))["kernels"]
        if not any("refusal" in kernel for kernel in explained if kernel["name"] == program.name):
            accepted.append(program)
    if not accepted and len(SEEDS) == 1:
        pytest.skip("it cannot be distributed")
    source.write_text("".join(program.source for program in accepted))
    library = tmp_path / "module.so"
    output_of(KILN, "build", source, "--mpi", "--isa=v3", "--emit=shared", "-o", library)
    output_of(KILN, "build", source, "--emit=manifest", "-o", tmp_path / "module.json")
    seeds = [program.seed for program in accepted]
    report = run_on_ranks(
        3,
        sys.executable,
        "-m",
        "mpi4py",
        __file__,
        library,
        tmp_path / "module.json",
        grammar,
        *seeds,
    )
    print(len(accepted), report.count("checked") // 3)
    assert "checked" in report


if __name__ == "__main__":
    check_on_this_rank(*sys.argv[1:])
