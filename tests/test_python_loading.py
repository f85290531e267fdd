"""Compiling, the cache, and libraries that are built ahead of time."""

import errno
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import kiln
import numpy as np
import pytest
from kiln import _cache, _compiler


def giving(expression, imports=""):
    return f"{imports}\nkernel f() -> i64 {{ return {expression} }}\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KILN_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def builds(monkeypatch):
    """The sources that have gone to the compiler."""
    sources, build = [], _compiler.build
    monkeypatch.setattr(_compiler, "build", lambda source: sources.append(source) or build(source))
    return sources


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    return write


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "kiln", *arguments], capture_output=True, text=True, check=False
    )


def test_the_cache_goes_by_content(write, builds):
    file = write("a.k", giving(1))
    first = kiln.load(file)
    times = file.stat().st_atime_ns, file.stat().st_mtime_ns
    write("a.k", giving(2))
    os.utime(file, ns=times)
    assert (kiln.load("a.k").f(), first.f()) == (2, 1)
    assert kiln.load(write("elsewhere/a.k", giving(1))).f() == 1
    assert kiln.compile(giving(2), name="a").f() == 2
    assert len(builds) == 2


def test_an_edited_import_is_compiled_again(write, builds):
    folder = "-a b#c$d:é\\ e"
    file = write(f"{folder}/a.k", giving("B", 'import "b.k"'))
    write(f"{folder}/b.k", 'import "c.k"\nconst B = C')
    for value in (1, 1, 2, 2):
        write(f"{folder}/c.k", f"const C = {value}")
        assert kiln.load(file).f() == value
    assert len(builds) == 2
    (file.parent / "c.k").unlink()
    with pytest.raises(kiln.CompileError, match=r"cannot find `c\.k`"):
        kiln.load(file)


def test_the_import_that_is_found_first_wins(write):
    text = giving("B", 'import "b.k"')
    write("one/b.k", "const B = 1")
    write("two/b.k", "const B = 2")
    assert kiln.compile(text, include_dirs=["one", "two"]).f() == 1
    assert kiln.compile(text, include_dirs="two").f() == 2
    write("b.k", "const B = 3")
    assert kiln.compile(text, include_dirs="two").f() == 3


def test_headers_and_defines(write):
    write("point.h", '#include "real.h"\nstruct Point { REAL x; };')
    file = write("a.k", 'import "point.h"\nkernel f(p: Point[n]) -> Point[n] { return p }')

    def dtype(**defines):
        return kiln.load(file, defines=defines).f({"x": [1]})["x"].dtype

    write("real.h", "#ifndef REAL\n#define REAL float\n#endif")
    assert (dtype(), dtype(REAL="double")) == (np.float32, np.float64)
    write("real.h", "#define REAL int")
    assert dtype() == np.int32


@pytest.mark.parametrize("edited", ["a.k", "b.k"])
def test_an_edit_during_the_build_is_not_cached(write, monkeypatch, cache, edited):
    file = write("a.k", giving("B", 'import "b.k"'))
    write("b.k", "const B = 1")
    build = _compiler.build
    monkeypatch.setattr(_compiler, "build", lambda s: (build(s), write(edited, "const B = 2"))[0])
    assert kiln.load(file).f() == 1
    assert list(cache.iterdir()) == []


def test_a_module_keeps_its_code_when_another_isa_is_asked_for(write):
    module = kiln.load(write("a.k", giving(1)))
    write("a.k", giving(2))
    with kiln.options(isa="v3"):
        assert module.f() == 1


def test_another_compiler_builds_again(builds, monkeypatch, tmp_path):
    real, copy = _compiler.executable(), tmp_path / "prefix/bin/kiln"
    copy.parent.mkdir(parents=True)
    for folder in ("include", "lib", "share"):
        (copy.parent.parent / folder).symlink_to(real.parent.parent / folder)
    shutil.copy(real, copy)
    monkeypatch.setenv("KILN_BIN", str(copy))
    kiln.compile(giving(1))
    kiln.compile(giving(1))
    with copy.open("ab") as file:
        file.write(b"newer")
    kiln.compile(giving(1))
    assert len(builds) == 2


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda _: b"", lambda data: data[:-9000] + bytes(9000)],
)
def test_a_damaged_cache_is_repaired(cache, builds, damage):
    loaded = kiln.compile(giving(1))
    (entry,) = cache.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    assert (loaded.f(), kiln.compile(giving(1)).f()) == (1, 1)
    assert len(builds) == 2
    assert entry.read_bytes() == whole


def test_a_cache_that_cannot_be_made_is_done_without(write, monkeypatch):
    monkeypatch.setenv("KILN_CACHE_DIR", str(write("file", "") / "cache"))
    assert kiln.compile(giving(41)).f() == 41


def test_a_full_cache_costs_only_time(cache, monkeypatch):
    create = os.open

    def create_on_a_full_disk(path, flags, *more, **options):
        is_full = flags & os.O_CREAT and str(path).startswith(str(cache))
        descriptor = create(path, flags, *more, **options)
        if is_full:
            with open("/dev/full", "wb") as full:  # noqa: PTH123
                os.dup2(full.fileno(), descriptor)
        return descriptor

    def write_a_part(path, content, write=Path.write_bytes):
        if path.parent != cache:
            return write(path, content)
        write(path, content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "open", create_on_a_full_disk)
    monkeypatch.setattr(Path, "write_bytes", write_a_part)
    assert kiln.compile(giving(2718)).f() == 2718
    assert list(cache.iterdir()) == []


def test_the_drafts_of_killed_processes_are_cleared(write):
    old, recent = (write(f"cache/{_cache.DRAFT}{age}", "half") for age in ("old", "recent"))
    os.utime(old, (0, 0))
    kiln.compile(giving(1))
    assert [old.exists(), recent.exists()] == [False, True]


def test_a_name_is_spelled_as_python_reads_it():
    module = kiln.compile("kernel \u00b5(\u00b5: i64) -> i64 { return \u00b5 }")
    assert eval("module.\u00b5(\u00b5=3)", {"module": module}) == 3


def test_the_cache_drops_what_is_least_used(cache, builds, monkeypatch, write):
    monkeypatch.setattr(_cache, "MAX_ENTRIES", 2)
    stranger = write("cache/notes.txt", "")
    for value in (1, 2, 1, 3, 1):
        kiln.compile(giving(value))
    assert len(builds) == 3
    assert len(list(cache.iterdir())) == 3 and stranger.exists()


def test_concurrent_processes(write, cache):
    write("a.k", giving(7))
    script = [sys.executable, "-c", "import kiln; print(kiln.load('a.k').f())"]
    processes = [subprocess.Popen(script, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert [process.communicate()[0] for process in processes] == ["7\n"] * 4
    assert len(list(cache.iterdir())) == 1


def test_compile_errors(write):
    text = "kernel f() -> i64 { return one }\nkernel g() -> i64 { return two }\n"
    file = write("a.k", text)
    for name, load in {
        "<string>": lambda: kiln.compile(text),
        file: lambda: kiln.load(file),
    }.items():
        with pytest.raises(kiln.CompileError) as caught:
            load()
        error = pickle.loads(pickle.dumps(caught.value))
        assert str(error).startswith(f"{name}:1:28: error: ")
        assert "return two }\n" in str(error)
        assert [found[:3] for found in error.diagnostics] == [
            (str(name), 1, 28),
            (str(name), 2, 28),
        ]
        assert "`two`" in error.diagnostics[1].message


def test_wrong_usage(write):
    with pytest.raises(FileNotFoundError, match=r"missing\.k"):
        kiln.load("missing.k")
    with pytest.raises(TypeError, match=r"kiln\.load takes a path"):
        kiln.compile(write("a.k", ""))
    with pytest.raises(ValueError, match="isa must be one of"):
        kiln.load("a.k", isa="avx")


def test_files_as_people_save_them(tmp_path):
    file = tmp_path / "2d sim.k"
    text = '// Größe\r\nkernel f() -> i64 { return 1 }\r\nprint.ln("a program")\r\n'
    file.write_bytes(text.encode("utf-8-sig"))
    module = kiln.load(file)
    assert module.f() == 1 and module.f.__doc__.endswith("Größe")
    assert not hasattr(module, "main")


def test_a_built_library_needs_no_compiler(write, monkeypatch, tmp_path):
    modules = []
    for value in (1, 2):
        write("a.k", giving(value))
        assert command("build", "a.k", "--emit=shared", "-o", "liba.so").returncode == 0
        with monkeypatch.context() as patch:
            patch.setenv("KILN_BIN", str(tmp_path / "missing"))
            modules += [kiln.load("liba.so"), kiln.load("liba.so", module="a")]
            with pytest.raises(FileNotFoundError, match="KILN_BIN names the compiler at"):
                kiln.load("a.k")
    assert [module.f() for module in modules] == [1, 1, 2, 2]

    with pytest.raises(ValueError, match="the symbol kiln_module_b is missing"):
        kiln.load("liba.so", module="b")
    whole = (tmp_path / "liba.so").read_bytes()
    for size, message in {10: "truncated", 9000: "truncated", 0: "not a shared library"}.items():
        (tmp_path / "cut.so").write_bytes(whole[:size])
        with pytest.raises(ValueError, match=rf"cannot load .*cut\.so: .*{message}"):
            kiln.load("cut.so")


@pytest.mark.parametrize(
    ("accessor", "abi", "message"),
    [
        ("other", 1, "the symbol kiln_get_module is missing"),
        ("kiln_get_module", 99, "built for ABI version 99, and this Kiln has version 1"),
        ("kiln_get_module", 1, "manifest has format version 99, and this Kiln reads 1"),
    ],
)
def test_a_library_of_another_kind_or_version(write, accessor, abi, message):
    module = r'struct { int abi; const char* manifest; } m = {ABI, "{\"format_version\": 99}"};'
    write("a.c", module + "void* ACCESSOR(void) { return &m; }")
    macros = [f"-DABI={abi}", f"-DACCESSOR={accessor}"]
    subprocess.run(["cc", "-shared", "-fPIC", *macros, "a.c", "-o", "liba.so"], check=True)
    with pytest.raises(ValueError, match=message):
        kiln.load("liba.so")


def test_a_missing_system_library_is_named(monkeypatch, tmp_path):
    broken = tmp_path / "kiln"
    content = _compiler.executable().read_bytes()
    broken.write_bytes(content.replace(b"libclang-cpp.so", b"libclang-xyz.so"))
    broken.chmod(0o755)
    monkeypatch.setenv("KILN_BIN", str(broken))
    with pytest.raises(OSError, match=r"(?s)libclang-xyz.*apt install libclang-cpp22"):
        kiln.compile(giving(1))
    done = command("--version")
    assert done.returncode == 1
    assert "cannot find libclang-xyz" in done.stderr and "apt install" in done.stderr


def test_a_missing_linker_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    with pytest.raises(OSError, match=r"(?s)linking needs a C\+\+ compiler.*apt install"):
        kiln.compile(giving(1))


def test_the_command_keeps_its_exit_status():
    assert command("--version").stdout == f"kiln {kiln.__version__}\n"
    assert command("--no-such-option").returncode == 2
