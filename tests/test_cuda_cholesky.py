"""The device's task graph, Cholesky and solves. The programs in cuda/ hold the cases."""

import re
import shutil
import subprocess

import pytest
from cuda_modules import NVCC, ON_GPU, SHIM, runtime_flags
from random_programs.paths import ROOT, output_of
from volume import only_if_long, volume

FOLDER = ROOT / "tests/cuda"
# One block alone must finish, and several must wait for each other.
RESIDENT_BLOCKS = [1] if ON_GPU else volume([1, 7], [1, 2, 7])


@pytest.mark.parametrize("name", ["task_graph_test", "cholesky_test"])
def test_the_program_finds_no_difference(name, tmp_path, monkeypatch):
    compiler = [*NVCC, "-arch=native"] if ON_GPU else SHIM
    linked = [*runtime_flags(), "-lkiln_runtime", "-lgomp"]
    output_of(*compiler, FOLDER / f"{name}.cu", *linked, "-o", tmp_path / name)
    for blocks in RESIDENT_BLOCKS:
        monkeypatch.setenv("KILN_SHIM_RESIDENT", str(blocks))
        monkeypatch.setenv("KILN_SHIM_SEED", str(blocks))
        command = [tmp_path / name, *["large"] * ON_GPU]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (done.stdout, done.stderr, done.returncode) == ("0 failures\n", "", 0)


@only_if_long
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_no_kernel_spills(tmp_path):
    """In either type. test_cuda_examples.py has those in f64."""
    command = [*NVCC, "-arch=sm_90", "-cubin", "-Xptxas=-v", FOLDER / "cholesky_test.cu"]
    command += [*runtime_flags(), "-o", tmp_path / "kernels.cubin"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    kernels = re.findall(r"for (\S+)\s+(\d+) bytes stack frame, (\d+) bytes spill", done.stderr)
    assert any("factor_tiles" in name for name, _, _ in kernels)
    assert [name for name, _, spilled in kernels if int(spilled)] == []
    # That one keeps its unknowns in local memory on purpose.
    assert all("solve_in_threads" in name for name, stack, _ in kernels if int(stack))
