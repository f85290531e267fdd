"""The device's LDLT. cuda/ldlt_test.cu compares each case with the CPU's scalar form."""

import os
import re
import shutil
import subprocess

import pytest
from cuda_modules import NVCC, ON_GPU, SHIM, runtime_flags
from random_programs.paths import ROOT, output_of
from volume import only_if_long

SOURCE = ROOT / "tests/cuda/ldlt_test.cu"
TYPES = ["f32", "f64"]
KINDS = ["random", "dominant", "hollow", "ties", "scaled", "antidiagonal", "kkt", "saddle"]
KINDS += ["singular", "zero", "nan", "infinite", "tiny"]
# One block alone must finish, and several must wait for each other.
each_residence = pytest.mark.parametrize("resident", [1] if ON_GPU else [1, 3])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("ldlt") / "ldlt_test"
    compiler = [*NVCC, "-arch=native"] if ON_GPU else [*SHIM, "-O1"]
    output_of(*compiler, SOURCE, *runtime_flags(), "-lkiln_runtime", "-lgomp", "-o", path)
    return path


def delays_of(program, cases, resident=3):
    """Runs the cases, and gives how many columns each delayed."""
    settings = {"KILN_SHIM_RESIDENT": str(resident), "KILN_SHIM_SEED": str(resident)}
    done = subprocess.run(
        [program, *cases], capture_output=True, text=True, check=False, env=os.environ | settings
    )
    assert done.returncode == 0, done.stdout + done.stderr
    delays = [int(line.split()[-1]) for line in done.stdout.splitlines()]
    assert len(delays) == len(cases)
    return delays


@pytest.mark.parametrize("kind", KINDS)
def test_small_matrices_go_straight_to_the_last_stage(program, kind):
    cases = [f"{dtype},{kind},{n},2" for dtype in TYPES for n in (2, 5, 24, 33, 64)]
    assert not any(delays_of(program, cases))


@each_residence
@pytest.mark.parametrize("kind", KINDS)
def test_steps(program, kind, resident):
    cases = [f"{dtype},{kind},{n}" for dtype in TYPES for n in (65, 96, 151)]
    delays = delays_of(program, cases, resident)
    if kind == "dominant":
        assert not any(delays)
    elif kind not in ("random", "hollow", "ties"):
        assert delays[2] > 0


@each_residence
def test_long_rounds_with_several_slots_for_a_thread(program, resident):
    cases = ["f64,antidiagonal,310", "f32,ties,500,1,0.5"]
    assert min(delays_of(program, cases, resident)) > 256


def test_large_blocks(program):
    cases = ["f64,scaled,1030", *["f32,kkt,1500", "f32,nan,1100", "f64,hollow,2050"] * ON_GPU]
    assert delays_of(program, cases)[0] > 96


def test_the_threshold_decides_what_is_delayed(program):
    none, some, many = delays_of(program, [f"f64,scaled,150,1,{u}" for u in (0, 0.01, 0.5)])
    assert none == 0 < some < many


@each_residence
def test_batches(program, resident):
    # A team for each matrix, and then single blocks that use their workspaces again.
    cases = ["f32,scaled,110,2,0.01,6", "f64,kkt,100,7,0.01,2"]
    assert all(delays_of(program, cases, resident))


@each_residence
def test_more_blocks_than_are_resident(program, resident):
    assert all(delays_of(program, ["f64,saddle,200,1,0.01,132"], resident))


def test_a_gpu_with_little_shared_memory(program):
    assert all(delays_of(program, ["f64,kkt,120,2,0.01,4,48"]))


def test_empty_and_single_elements(program):
    cases = ["f64,random,0,3", "f64,random,100,0", "f64,random,1,3", "f32,zero,1"]
    assert not any(delays_of(program, cases))


def test_refusals(program):
    assert delays_of(program, []) == []


@only_if_long
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_nothing_spills(tmp_path):
    """In either type. test_cuda_examples.py has those in f64."""
    command = [*NVCC, "-arch=sm_90", "-cubin", "-Xptxas=-v", SOURCE]
    command += [*runtime_flags(), "-o", tmp_path / "kernels.cubin"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    functions = re.findall(r"for (\S+)\s+(\d+) bytes stack frame", done.stderr)
    assert any("TiledLdlt" in name for name, _ in functions)
    assert [name for name, stack in functions if int(stack)] == []
