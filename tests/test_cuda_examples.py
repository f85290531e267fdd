"""nvcc compiles the examples without a warning, and no kernel spills its registers."""

import re
import shutil
import subprocess

import pytest
from cuda_modules import NVCC
from random_programs.paths import KILN, ROOT, output_of
from volume import volume

FEW = ["kernels/arrays.k", "*/nbody.k", "*/factor.k"]
PATTERNS = volume(FEW, ["**/*.k"])
EXAMPLES = sorted(file for pattern in PATTERNS for file in (ROOT / "examples").glob(pattern))
REPORT = re.compile(r"Function properties for (\S+)\s+(\d+) bytes stack frame, (\d+) bytes spill")
ODD = "kernel unsigned(x: u32[n]) -> u32[n] { return where(x < 0, x, abs(x)) }\n"
OWN_NAMES = ("kernels", "kiln_tables", "kiln_get_module")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_examples_compile_for_sm_90(tmp_path):
    # As one file, so that the runtime is read once and each factorisation compiled once.
    lines = ['#include "kiln/cuda/prelude.h"', '#include "kiln/abi/plans.h"']
    (tmp_path / "odd.k").write_text(ODD)
    for number, example in enumerate([*EXAMPLES, tmp_path / "odd.k"]):
        output_of(KILN, "build", example, "--emit=cuda", "-o", tmp_path / f"{number}.cu")
        lines += [f"#define {name} {name}_{number}" for name in OWN_NAMES]
        lines += [f'#include "{number}.cu"', *(f"#undef {name}" for name in OWN_NAMES)]
    (tmp_path / "all.cu").write_text("\n".join(lines) + "\n")
    flags = ["-arch=sm_90", "-Xptxas=-v", *output_of(KILN, "config", "--cflags").split()]
    done = subprocess.run(
        [*NVCC, *flags, "-c", "all.cu"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[-4000:]
    kernels = REPORT.findall(done.stderr)
    assert len(kernels) > len(EXAMPLES)
    assert [name for name, _, spilled in kernels if spilled != "0"] == []
    for routine in ("factor_tiles", "TiledLdlt"):
        assert {stack for name, stack, _ in kernels if routine in name} == {"0"}
