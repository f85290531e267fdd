"""Building CUDA modules: the command, Make, CMake and kiln.load. nvcc needs no GPU for that."""

import os
import shutil
import subprocess
import sys
from functools import partial

import pytest
from volume import only_if_long

pytest_plugins = ["projects"]

needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}
KERNEL = "kernel twice(x: f64[n]) -> f64[n] { return x * 2.0 }\n"
HOST = """
#include "twice.h"
#include <cstdio>
int main() {
    try {
        twice::twice({1.0});
    } catch (const kiln::Error& error) {
        std::printf("%d %s", error.status() == KILN_ERROR_DEVICE, error.what());
    }
}
"""


@pytest.fixture
def source(tmp_path):
    (tmp_path / "factor.k").write_text("const FACTOR = 2.0")
    text = 'import "factor.k"\n' + KERNEL.replace("2.0", "FACTOR") + 'print.ln("left out")'
    (tmp_path / "p.k").write_text(text)
    return tmp_path / "p.k"


def test_cuda_comes_with_the_cpus_header_and_a_depfile(kiln, source, tmp_path):
    kiln("build", "p.k", "--emit=cuda", "-o", "p.cu", "--header", "p.h", "-MD")
    cuda = (tmp_path / "p.cu").read_text()
    assert "p_twice(" in cuda
    assert "main(" not in cuda
    assert kiln("build", source, "--emit=cuda", "--isa=cuda", "-o", "-", cwd="/").stdout == cuda
    assert kiln("build", "p.k", "--emit=header", "-o", "-").stdout == (tmp_path / "p.h").read_text()
    assert "factor.k" in (tmp_path / "p.d").read_text()


def test_explain_and_dump(kiln, source):
    assert "twice on cuda: 1 loop" in kiln("explain", source, "--isa", "cuda").stdout
    dump = partial(kiln, "dump", source, "--after", "schedule", "--isa")
    assert dump("cuda").stdout != dump("v3").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--emit=cuda", "--isa=sm_90"], "takes no --isa sm_90: its output suits every GPU"),
        (["--emit=shared", "--isa=v3,cuda"], "--isa cuda goes with --emit=cuda"),
        (["--target=nvptx64-nvidia-cuda"], "for a GPU, use `kiln build --emit=cuda`"),
    ],
)
def test_wrong_usage(kiln, source, options, message):
    assert message in kiln("build", source, "-o", "out", *options, status=2).stderr


def test_make_follows_imports_and_leaves_the_users_cuda(project):
    files = {
        "Makefile": "include $(shell kiln config --makefile)\n",
        "my lib/a.k": 'import "b.k"\n' + KERNEL,
        "my lib/b.k": "const B = 1",
        "own.k": KERNEL,
        "own.cu": "// mine\n",
    }
    project.write(files)
    os.utime(project.folder / "own.cu", (0, 0))

    def builds():
        return project.run("make", "my lib/a.cu", "own.cu", "own.k.cu").count("--emit=cuda")

    assert [builds(), builds()] == [2, 0]
    project.write({"my lib/b.k": "const B = 2"})
    assert [builds(), builds()] == [1, 0]
    assert (project.folder / "own.cu").read_text() == files["own.cu"]


@needs_nvcc
def test_one_line_builds_a_program_that_reports_a_missing_gpu(project):
    makefile = """
include $(shell kiln config --makefile)
app: app.cpp twice.cu twice.h
\tnvcc -arch=sm_90 $(KILN_NVCCFLAGS) app.cpp twice.cu -o app
"""
    project.write({"Makefile": makefile, "app.cpp": HOST, "twice.k": KERNEL})
    assert "warning" not in project.run("make")
    assert project.run("./app", env=NO_GPU).startswith("1 twice: needs an NVIDIA GPU")


@only_if_long
@needs_nvcc
def test_the_cmake_example_builds_static_and_shared(project):
    project.copy("examples/cuda")
    folder = project.run("kiln", "config", "--cmakedir").strip()
    forms = [("OFF", "liblevels.a"), ("ON", "liblevels.so")]
    for shared, library in forms:
        options = [f"-DKiln_DIR={folder}", f"-DBUILD_SHARED_LIBS={shared}"]
        project.run("cmake", "-B", "build", "-G", "Ninja", *options)
        assert "warning" not in project.run("cmake", "--build", "build", "-j1")
        assert (project.folder / "build" / library).exists()
        assert project.run("build/app", env=NO_GPU, status=1).startswith("CUDA: ")
    exported = project.run("nm", "-D", "--defined-only", "build/liblevels.so")
    assert "levels_amplify" in exported
    assert " _ZN4kiln2rt4cuda" not in exported


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("CUDA", "call enable_language(CUDA)"), ("CUDA ISA v3", "takes no ISA")],
)
def test_cmake_says_what_is_wrong(project, arguments, message):
    lines = "cmake_minimum_required(VERSION 4.4)\nproject(App C)\nfind_package(Kiln REQUIRED)\n"
    project.write({"CMakeLists.txt": f"{lines}kiln_add_library(a a.k {arguments})", "a.k": KERNEL})
    folder = project.run("kiln", "config", "--cmakedir").strip()
    printed = project.run("cmake", "-B", "build", f"-DKiln_DIR={folder}", status=1)
    assert message in " ".join(printed.split())


@pytest.fixture
def python(tmp_path):
    """Gives the last line that a script printed, or its exception."""

    def run(script, **env):
        done = subprocess.run(
            [sys.executable, "-c", f"import kiln\n{script}"],
            cwd=tmp_path,
            env=os.environ | NO_GPU | {"KILN_CACHE_DIR": str(tmp_path / "cache")} | env,
            capture_output=True,
            text=True,
            check=False,
        )
        return (done.stdout + done.stderr).splitlines()[-1]

    return run


@needs_nvcc
def test_python_compiles_once_and_reports_a_missing_gpu(python, source, tmp_path):
    nvcc, log = tmp_path / "nvcc", tmp_path / "log"
    nvcc.write_text(f'#!/bin/sh\necho "$@" >> "{log}"\nexec nvcc "$@"\n')
    nvcc.chmod(0o755)
    call = "kiln.load('p.k', device='cuda').twice([1.0])"
    for _ in range(2):
        assert python(call, CUDACXX=str(nvcc)).startswith(
            "RuntimeError: twice: needs an NVIDIA GPU and its driver: "
        )
    assert log.read_text().count("code=sm_90") == 1
    assert "no-such-flag" in python(call, CUDACXX=str(nvcc), NVCC_APPEND_FLAGS="--no-such-flag")


def test_python_without_nvcc_or_with_a_wrong_source(python, source, tmp_path):
    call = "kiln.load('p.k', device='cuda')"
    missing = python(call, PATH="", CUDACXX="", CUDA_HOME=str(tmp_path))
    assert missing.startswith('FileNotFoundError: device="cuda" needs nvcc')
    assert "CUDACXX names nvcc as absent" in python(call, CUDACXX="absent")
    script = (
        "try: kiln.compile('kernel f() -> f64 { return y }', device='cuda')\n"
        "except kiln.CompileError as error: print(error.diagnostics[0].line)"
    )
    assert python(script, CUDACXX="false") == "1"
