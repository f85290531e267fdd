"""`kiln build`: every form of output, and how outputs and depfiles are written."""

import json
import os
import subprocess

import pytest

PROGRAM = """
kernel wave(x: f64[n]) -> f64 { return sum(sin(x) * x + 0.1) }
print.ln("{{ wave([0.5, 1.5, 2.5]) }}")
"""
KINDS = ["cpp", "llvm", "asm", "obj", "static", "shared", "exe", "header", "manifest"]


def output_of(*command, cwd):
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout


@pytest.fixture(autouse=True)
def program(tmp_path):
    (tmp_path / "p.k").write_text(PROGRAM)


@pytest.mark.parametrize(
    ("kind", "name"), [("cpp", "p.cpp"), ("llvm", "p.ll"), ("asm", "p.s"), ("obj", "p.o")]
)
def test_a_program_prints_the_same_from_every_form(kiln, tmp_path, kind, name):
    kiln("build", "p.k", f"--emit={kind}", "-o", name)
    flags = kiln("config", "--cflags", "--libs").stdout.split()
    output_of("clang++-22", "-std=c++20", "-O2", "-w", name, *flags, cwd=tmp_path)
    assert output_of("./a.out", cwd=tmp_path) == kiln("run", "p.k").stdout


def test_an_executable_needs_no_llvm(kiln, tmp_path):
    kiln("build", "p.k", "--emit=exe", "-o", "p")
    assert output_of("./p", cwd=tmp_path) == kiln("run", "p.k").stdout
    assert "LLVM" not in output_of("readelf", "-d", "p", cwd=tmp_path)


def test_libraries_export_the_c_interface_and_no_main(kiln, tmp_path):
    kiln("build", "p.k", "--emit=static", "-o", "libp.a")
    kiln("build", "p.k", "--emit=shared", "-o", "libp.so")
    static = output_of("nm", "-gj", "--defined-only", "libp.a", cwd=tmp_path).split()
    shared = output_of("nm", "-Dj", "--defined-only", "libp.so", cwd=tmp_path).split()
    assert {"p_wave", "kiln_get_module"} <= set(static)
    assert "main" not in static
    assert {"p_wave", "kiln_get_module", "kiln_free"} <= set(shared)
    assert all(name.startswith(("p_", "kiln_")) for name in shared)


def test_a_library_without_math_does_not_need_sleef(kiln, tmp_path):
    (tmp_path / "q.k").write_text("kernel twice(x: f64[n]) -> f64[n] { return x * 2.0 }")
    kiln("build", "q.k", "--emit=shared", "-o", "libq.so")
    assert "sleef" not in output_of("readelf", "-d", "libq.so", cwd=tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_output_does_not_depend_on_the_folder(kiln, tmp_path, kind):
    other = tmp_path / "100% other"
    other.mkdir()
    (other / "p.k").write_text(PROGRAM)
    kiln("build", "p.k", f"--emit={kind}", "-o", "first")
    kiln("build", other / "p.k", f"--emit={kind}", "-o", other / "second", cwd="/")
    assert (tmp_path / "first").read_bytes() == (other / "second").read_bytes()
    assert sorted(path.name for path in other.iterdir()) == ["p.k", "second"]


@pytest.mark.parametrize(
    ("kind", "name"),
    [("cpp", "a.cpp"), ("static", "a.a"), ("shared", "a.so"), ("cuda", "a.cu"), ("obj", "a.k.out")],
)
def test_the_suffix_of_the_output_chooses_its_kind(kiln, tmp_path, kind, name):
    kiln("build", "p.k", "-o", name)
    kiln("build", "p.k", "-o", "told.json", f"--emit={kind}")
    assert (tmp_path / name).read_bytes() == (tmp_path / "told.json").read_bytes()


@pytest.mark.parametrize(
    ("kind", "option"), [("cpp", "--mpi"), ("cpp", "--no-main"), ("cuda", "--isa=cuda")]
)
def test_the_manifest_is_the_one_that_the_module_holds(kiln, kind, option):
    def emit(kind):
        return kiln("build", "p.k", f"--emit={kind}", option, "-o", "-").stdout

    literals = emit(kind).split("char manifest[] =\n")[1].split("\n;")[0].splitlines()
    assert json.loads(emit("manifest")) == json.loads(
        "".join(json.loads(line) for line in literals)
    )


def test_instruction_sets_and_targets(kiln):
    def assembly(target, *more):
        return kiln("build", "p.k", "--emit=asm", "-o", "-", "--target", target, *more).stdout

    assert "%zmm" in assembly("x86_64-linux-gnu", "--isa", "v4,v3")
    assert "%zmm" not in assembly("x86_64-linux-gnu", "--isa", "v3")
    assert ".2d" in assembly("aarch64-linux-gnu")


def test_streams_and_links_are_written_through(kiln, kiln_bin, tmp_path):
    manifest = kiln("build", "p.k", "--emit=manifest", "-o", "-").stdout
    assert json.loads(manifest)
    assert kiln("build", "p.k", "--emit=manifest", "-o", "/dev/null").stdout == ""
    (tmp_path / "log").write_text("kept\n")
    with (tmp_path / "log").open("a") as log:
        command = [kiln_bin, "build", "p.k", "--emit=manifest", "-o", "/dev/stdout"]
        subprocess.run(command, cwd=tmp_path, stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "kept\n" + manifest
    (tmp_path / "link").symlink_to("log")
    kiln("build", "p.k", "--emit=manifest", "-o", "link")
    assert (tmp_path / "log").read_text() == manifest


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["p.k", "-o", "./p.k"], 2, "would overwrite the input p.k"),
        (["host.k", "-o", "old", "--header", "host.h"], 2, "would overwrite the input"),
        (["p.k", "-o", "old", "--header", "./old"], 2, "two outputs would be written to ./old"),
        (["p.k", "-o", "old", "--header", "absent/p.h"], 2, "cannot write absent/p.h: No such"),
        (["p.k", "-o", "."], 2, "cannot write .: Is a directory"),
        (["p.k", "-o", "-", "-MD"], 2, "-MD needs -MF"),
        (["p.k", "-o", "old", "--emit=wasm"], 2, "wasm"),
        (["p.k", "-o", "old", "--isa=sse2"], 2, "unknown instruction set 'sse2'"),
        (["p.k", "-o", "old", "--target=mips"], 2, "unknown target 'mips'"),
        (["host.k", "-o", "old", "--emit=exe"], 2, "no top-level statements"),
        (["typo.k", "-o", "old", "-MD"], 1, "typo.k:1:"),
        (["absent.k", "-o", "old"], 1, "absent.k"),
    ],
)
def test_a_failed_build_changes_no_file(kiln, tmp_path, arguments, status, cause):
    files = {"old": "old", "typo.k": "const a = b", "host.k": 'import "host.h"', "host.h": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cause in kiln("build", *arguments, status=status).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files | {"p.k": PROGRAM}


def test_a_header_may_not_hide_the_one_that_it_includes(kiln, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "pt.h").write_text("struct Pt { double x; };")
    (tmp_path / "pt.k").write_text('import "pt.h"\nkernel f(p: Pt[n]) -> f64 { return sum(p.x) }')
    done = kiln("build", "pt.k", "-o", "out/pt.o", "--header", "out/pt.h", status=2)
    assert "would include itself in place of the imported pt.h; name it pt.k.h" in done.stderr
    assert not list((tmp_path / "out").iterdir())


RULES = {
    "make": ("Makefile", "m.o: m.k\n\t{kiln} build m.k -o m.o -MD\n-include m.d\n"),
    "ninja": (
        "build.ninja",
        "rule k\n  command = {kiln} build m.k -o m.o -MF m.d\n  depfile = m.d\n  deps = gcc\n"
        "build m.o: k m.k\n",
    ),
}


@pytest.mark.parametrize("tool", RULES)
def test_a_depfile_follows_imports(kiln_bin, tmp_path, tool):
    folder = tmp_path / "a b#c$d"
    folder.mkdir()
    (folder / "inner.h").write_text("struct Inner { double x; };")
    (folder / "host.h").write_text('#include "inner.h"')
    (folder / "lib.k").write_text('import "host.h"')
    (tmp_path / "m.k").write_text(f'import "{folder.name}/lib.k"')
    name, rules = RULES[tool]
    (tmp_path / name).write_text(rules.format(kiln=kiln_bin))

    def rebuilds():
        return "build m.k" in output_of(tool, cwd=tmp_path)

    assert [rebuilds(), rebuilds()] == [True, False]
    for edited in ("lib.k", "inner.h"):
        os.utime(folder / edited)
        assert [rebuilds(), rebuilds()] == [True, False]
    (folder / "host.h").write_text("")
    (folder / "inner.h").unlink()
    assert [rebuilds(), rebuilds()] == [True, False]
