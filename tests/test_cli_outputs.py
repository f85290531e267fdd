"""A kill, a full disk or a slip of `-o` costs no file."""

import os
import resource
import signal
import subprocess

import numpy as np
import pytest

KERNEL = 'import "lib.k"\nkernel twice(x: f64[n]) -> f64[n] { return x * two }'
OLD = {"m.k": KERNEL, "lib.k": "const two = 2.0", "m.out": "old", "m.h": "old", "m.d": "old"}
BUILD = ["build", "m.k", "-o", "m.out", "--header", "m.h", "-MD"]


@pytest.fixture(autouse=True)
def old_files(tmp_path):
    for name, text in OLD.items():
        (tmp_path / name).write_text(text)


def files_in(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.is_file()}


def with_room(size, kiln_bin, arguments, folder):
    """A quota on the size of a file makes a write fail part of the way, as a full disk does."""
    return subprocess.run(
        [kiln_bin, *arguments],
        cwd=folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(("size", "file"), [(5, "m.d"), (1000, "m.out")])
def test_a_full_disk_leaves_the_previous_build(kiln_bin, tmp_path, size, file):
    done = with_room(size, kiln_bin, [*BUILD, "--emit=cpp"], tmp_path)
    assert (done.returncode, done.stderr) == (
        2,
        f"kiln: error: cannot write {file}: File too large\n",
    )
    assert files_in(tmp_path) == OLD


def test_a_full_device_for_one_output_leaves_the_others(kiln, tmp_path):
    done = kiln("build", "m.k", "--emit=cpp", "-o", "m.out", "--header", "/dev/full", status=2)
    assert "No space left" in done.stderr
    assert files_in(tmp_path) == OLD


def test_a_full_disk_leaves_the_previous_results(kiln_bin, tmp_path):
    (tmp_path / "result.npy").write_text("old")
    arguments = ["run", "m.k", "--kernel=twice", f"x={list(range(100))}", "-o", "."]
    assert with_room(500, kiln_bin, arguments, tmp_path).returncode == 2
    assert files_in(tmp_path) == OLD | {"result.npy": "old"}


@pytest.mark.parametrize("kill", [signal.SIGKILL, signal.SIGTERM], ids=lambda kill: kill.name)
def test_a_kill_during_a_build_leaves_the_previous_one(kiln_bin, tmp_path, kill):
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "c++").write_text(f"#!/bin/sh\nkill -{kill.value} $PPID\n")
    (tools / "c++").chmod(0o755)
    environment = os.environ | {"PATH": str(tools), "TMPDIR": str(tools)}
    command = [kiln_bin, *BUILD, "--emit=shared"]
    assert subprocess.run(command, cwd=tmp_path, env=environment).returncode == -kill
    assert files_in(tmp_path) == OLD


@pytest.mark.parametrize("option", ["-o", "--header", "-MF"])
@pytest.mark.parametrize("output", ["lib.k", "soft", "hard", "here/m.k", "/dev/stdin"])
def test_no_output_may_be_an_input(kiln_bin, tmp_path, option, output):
    (tmp_path / "soft").symlink_to("lib.k")
    (tmp_path / "hard").hardlink_to(tmp_path / "m.k")
    (tmp_path / "here").symlink_to(".")
    before = files_in(tmp_path)
    outputs = {"-o": "m.out"} | {option: output}
    command = [kiln_bin, "build", "m.k", *(word for pair in outputs.items() for word in pair)]
    with (tmp_path / "m.k").open() as source:
        done = subprocess.run(command, cwd=tmp_path, stdin=source, capture_output=True, text=True)
    assert (done.returncode, "would overwrite the input" in done.stderr) == (2, True)
    assert files_in(tmp_path) == before


def test_a_result_or_an_expected_file_may_not_be_a_link_to_the_source(kiln, tmp_path):
    for name in ("result.npy", "m.expected"):
        (tmp_path / name).symlink_to("m.k")
    done = kiln("run", "m.k", "--kernel=twice", "x=[1]", "-o", ".", status=2)
    assert "would overwrite the input m.k" in done.stderr
    assert "would overwrite the input m.k" in kiln("test", "m.k", "--update", status=1).stdout
    assert (tmp_path / "m.k").read_text() == KERNEL


def test_a_link_to_an_output_that_is_not_there_yet_stays_a_link(kiln, tmp_path):
    (tmp_path / "result.npy").symlink_to("elsewhere.npy")
    kiln("run", "m.k", "--kernel=twice", "x=[1]", "-o", ".")
    assert np.load(tmp_path / "elsewhere.npy").tolist() == [2]


def test_the_folder_for_temporary_files_may_have_any_name(kiln, tmp_path):
    folder = tmp_path / "100% é"
    folder.mkdir()
    kiln(*BUILD, "--emit=shared", env={"TMPDIR": str(folder)})
    assert list(folder.iterdir()) == []
