"""Depfiles, as Make, Ninja and the Python package read them, for paths with any character."""

import os
import subprocess

import pytest
from kiln import _compiler

RULES = {
    "make": (
        "Makefile",
        "m.out: m.k\n\t{kiln} build m.k --emit=manifest -o m.out -MD {flags}\n-include m.d\n",
    ),
    "ninja": (
        "build.ninja",
        "rule k\n  command = {kiln} build m.k --emit=manifest -o m.out -MD\n  depfile = m.d\n"
        "build m.out: k m.k\n",
    ),
}
FOR_ALL = ["a b#c$d:é,(e)", "a\\ b"]
FOR_MAKE = ["a;b", "a|b", "a\\#b\\:c", 'it\'s "a" & <b>']
WITH_THE_FLAG = ["100%", "a=b", "a[1]", "a*", "a?", "a\\%\\[1]"]


def import_from(folder):
    folder.mkdir()
    (folder / "lib.k").write_text("")
    quoted = folder.name.replace("\\", "\\\\").replace('"', '\\"')
    (folder.parent / "m.k").write_text(f'import "{quoted}/lib.k"')
    return folder / "lib.k"


@pytest.mark.parametrize(
    ("tool", "flags", "name"),
    [("ninja", "", name) for name in [*FOR_ALL, "100% a=b[1]"]]
    + [("make", "", name) for name in FOR_ALL + FOR_MAKE]
    + [("make", "--for-make", name) for name in FOR_ALL + FOR_MAKE + WITH_THE_FLAG],
)
def test_a_tool_follows_an_import_under_any_name(kiln_bin, tmp_path, tool, flags, name):
    decoy = import_from(tmp_path / "a1")  # which a wildcard would match
    library = import_from(tmp_path / name)
    file, rules = RULES[tool]
    (tmp_path / file).write_text(rules.format(kiln=kiln_bin, flags=flags))

    def rebuilds():
        return b"build m.k" in subprocess.check_output([tool], cwd=tmp_path)

    def edit(file):
        later = (tmp_path / "m.out").stat().st_mtime_ns + 1
        os.utime(file, ns=(later, later))

    assert [rebuilds(), rebuilds()] == [True, False]
    edit(decoy)
    assert not rebuilds()
    edit(library)
    assert rebuilds()
    library.unlink()
    (tmp_path / "m.k").write_text("")
    assert rebuilds()


@pytest.mark.parametrize("name", [*FOR_ALL, *FOR_MAKE, *WITH_THE_FLAG, "a\tb", "a\\;b"])
def test_python_reads_back_each_path(kiln, tmp_path, name):
    library = import_from(tmp_path / name)
    rules = kiln("build", "m.k", "--emit=manifest", "-o", "m.out", "-MF", "-").stdout
    assert _compiler.prerequisites(rules)[1:] == [library.relative_to(tmp_path)]


def test_the_fragment_for_make_takes_a_path_with_quotes_and_an_equals_sign(kiln, tmp_path):
    folder = tmp_path / "Zoë's,mode=fast"
    folder.mkdir()
    library = import_from(folder / "lib")
    fragment = kiln("config", "--makefile").stdout.strip()
    (tmp_path / "Makefile").write_text(f"X := {folder.name}\nall: $(X)/m.o\ninclude {fragment}\n")

    def is_current():
        return subprocess.run(["make", "-q"], cwd=tmp_path, check=False).returncode == 0

    subprocess.run(["make"], cwd=tmp_path, check=True)
    assert is_current()
    later = (folder / "m.o").stat().st_mtime + 1
    os.utime(library, (later, later))
    assert not is_current()
