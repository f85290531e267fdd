"""Kernels on the host's own structs, and on nested shapes, against plain loops."""

import pytest
from volume import volume

pytest_plugins = ["projects"]


@pytest.fixture(scope="module")
def built(new_project):
    project = new_project()
    project.copy("tests/hosts")
    project.build("structs/sim", "sim.o")
    sanitized = ["-fsanitize=address", "-ffp-contract=off"]
    project.compile("g++", *sanitized, "-c", "structs/app.cpp")
    return project


def test_every_path_changes_the_bytes_that_a_plain_loop_does(built):
    built.compile("g++", "-fsanitize=address", "app.o", "sim.o", "-o", "object")
    assert built.run("./object") == ""


def test_kernels_stay_inside_exactly_sized_arrays(built):
    built.run("kiln", "build", "structs/sim.k", "--emit=cpp", "-o", "sim.cpp")
    flags = ["-fsanitize=address", volume("-Dalways_inline=unused", "-O1")]
    built.compile("g++", *flags, "app.o", "sim.cpp", "-o", "source")
    assert built.run("./source") == ""


def test_clang_agrees_on_the_layouts(built):
    built.compile("clang++-22", "-fsyntax-only", "structs/app.cpp")


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
def test_c(built, compiler):
    built.compile(compiler, "structs/app.c", "sim.o", "-o", "c")
    assert built.run("./c") == "121 106 3 7\n8 pointer 0.5\n"


def test_a_header_that_has_changed_since_is_refused(built):
    header = (built.folder / "structs/host.h").read_text()
    stale = {"stale/sim.h": (built.folder / "structs/sim.h").read_text()}
    built.write(stale | {"stale/host.h": header.replace("float y;", "double y;")})
    command = ["g++", "-std=c++23", "-fsyntax-only", *built.cflags, "stale/sim.h"]
    assert "sim_Padded has another size than the kernels" in built.run(*command, status=1)
