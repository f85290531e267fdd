"""AArch64 code, run by QEMU, gives the bits that this machine does."""

import shutil

import pytest
from volume import only_if_long

pytest_plugins = ["projects"]

TARGET = "aarch64-linux-gnu"
MODULES = ["arrays", "cases", "nbody", "particles"]


@pytest.fixture(scope="module")
def sleef(kiln_bin):
    folder = kiln_bin.parent.parent / "aarch64"
    if not (folder.exists() and shutil.which("qemu-aarch64") and shutil.which(f"{TARGET}-g++")):
        pytest.skip(f"needs `scripts/setup-aarch64 {folder}`, which `make test` runs")
    return folder


@pytest.fixture(scope="module")
def built(new_project, sleef):
    project = new_project()
    project.copy("tests/hosts")
    project.copy("examples/kernels", to="aarch64")
    for name in MODULES:
        source = f"aarch64/{name}"
        outputs = ["-o", f"{name}.o", "--header", f"{name}.h"]
        project.run("kiln", "build", f"{source}.k", "--isa=v3", *outputs)
        options = ["--emit=cpp", "--target", TARGET]
        project.run("kiln", "build", f"{source}.k", "-o", f"{source}.cpp", *options)
    project.compile("g++", "-I.", "aarch64/app.cpp", *(f"{name}.o" for name in MODULES))
    settings = {
        "KILN": project.checkout,
        "CMAKE_SYSTEM_NAME": "Linux",
        "CMAKE_SYSTEM_PROCESSOR": "aarch64",
        "CMAKE_C_COMPILER": f"{TARGET}-gcc",
        "CMAKE_CXX_COMPILER": f"{TARGET}-g++",
        "CMAKE_PREFIX_PATH": sleef,
    }
    options = [f"-D{name}={value}" for name, value in settings.items()]
    project.run("cmake", "-Saarch64", "-Bout", "-GNinja", *options)
    return project


@pytest.mark.parametrize("program", ["objects", pytest.param("sources", marks=only_if_long)])
def test_neon_gives_the_same_bits(built, program):
    built.run("ninja", "-Cout", "-j1", program)
    expected = built.run("./a.out").splitlines()
    assert len(expected) == 76
    command = ["qemu-aarch64", "-L", f"/usr/{TARGET}", f"out/{program}"]
    lines = built.run(*command, env={"KILN_TRACE": "1", "KILN_THREADS": "2"}).splitlines()
    assert "kiln: advance: fast path, neon" in lines
    assert built.run(*command, env={"KILN_DISPATCH": "verify"}).splitlines() == expected
