"""The help, and `kiln check`, `explain`, `dump` and `test`."""

import json
import re

import pytest

KERNEL = "kernel twice(x: f64[n]) -> f64[n] { return x * 2.0 }\n"
TYPO = "const a = 1\nconst b = c\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_help_and_version(kiln):
    assert re.fullmatch(r"kiln \d+\.\d+\.\d+\n", kiln("--version").stdout)
    overview = kiln("--help").stdout
    for command in ("run", "build", "check", "explain", "dump", "test", "config"):
        assert f"\n  {command} " in overview
        assert f"Usage: kiln {command} " in kiln(command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "no command was given"),
        (["bulid"], "bulid"),
        (["build", "m.k"], "--output is required\nhint: see `kiln build --help`"),
        (["check", "m.k", "--jsno"], "--jsno"),
        (["dump", "m.k", "--after", "nothing"], "parse,lower"),
        (["config"], "--cflags"),
        (["test", "absent"], "absent is no .k file or folder"),
        (["test", "."], "holds no .k files"),
    ],
)
def test_wrong_usage(kiln, arguments, cause):
    assert cause in kiln(*arguments, status=2).stderr


def test_check_reports_every_file(kiln, tmp_path):
    write(tmp_path, {"good.k": KERNEL, "a.k": TYPO, "b.k": 'import "a.k"', "test": TYPO})
    assert kiln("check", "good.k").stderr == ""
    assert json.loads(kiln("check", "good.k", "--json").stdout) == []
    errors = json.loads(kiln("check", "a.k", "b.k", "test", "--json", status=1).stdout)
    places = [(error["file"], error["line"], error["column"]) for error in errors]
    assert places == [("a.k", 2, 11), ("test", 2, 11)]
    text = kiln("check", "a.k", status=1).stderr
    assert text.startswith(f"a.k:2:11: error: {errors[0]['message']}\nconst b = c\n          ^\n")


def test_explain_and_dump(kiln, tmp_path):
    write(tmp_path, {"m.k": KERNEL})
    (kernel,) = json.loads(kiln("explain", "m.k", "--json").stdout)["kernels"]
    assert (kernel["name"], len(kernel["loops"])) == ("twice", 1)
    x86 = ["m.k", "--target", "x86_64-linux-gnu", "--isa"]
    assert kiln("explain", *x86, "v3").stdout != kiln("explain", *x86, "v4").stdout
    ast, ir = kiln("dump", "m.k").stdout, kiln("dump", "m.k", "--after", "lower").stdout
    assert "twice" in ast
    assert "twice" in ir
    assert ast != ir


def test_goldens_are_written_once_and_hold_from_any_folder(kiln, tmp_path):
    suite = tmp_path / "suite"
    optional = [f"lib.{kind}.expected" for kind in ("explain", "cpp", "h", "manifest")]
    write(suite, dict.fromkeys(optional, ""))
    write(
        suite,
        {
            "lib.k": KERNEL,
            "hello.k": 'print.ln("hello")',
            "deep/fail_typo.k": TYPO,
            "deep/fail_require.k": 'print.ln("before")\nrequire(1 > 2, "too small")',
        },
    )
    report = kiln("test", "suite", status=1).stdout
    assert "hello.expected is missing" in report
    assert report.endswith("\n0 passed, 4 failed\n")
    assert "updated suite/hello.expected" in kiln("test", "suite", "--update").stdout
    assert (suite / "hello.expected").read_text() == "hello\n"
    assert (suite / "deep/fail_typo.expected").read_text().startswith("fail_typo.k:2:11: error")
    assert re.match(
        "before\nerror: .*too small", (suite / "deep/fail_require.expected").read_text()
    )
    assert all("twice" in (suite / name).read_text() for name in optional)
    assert not (suite / "lib.expected").exists()
    done = kiln("test", suite, "--update", cwd=suite / "deep", env={"KILN_DISPATCH": "off"})
    assert done.stdout == "4 passed, 0 failed\n"


def test_a_difference_shows_its_lines(kiln, tmp_path):
    write(tmp_path, {"p.k": 'print("a\\nb\\nc\\n")', "p.expected": "a\nB\nc\n"})
    assert "\n- 2: B\n+ 2: b\n\n" in kiln("test", "p.k", status=1).stdout
    write(tmp_path, {"p.expected": "a\nb\nc\n\n"})
    assert "\n- 4: \n" in kiln("test", "p.k", status=1).stdout


def test_update_never_blesses_the_wrong_outcome(kiln, tmp_path):
    write(tmp_path, {"typo.k": TYPO, "fail_fine.k": 'print.ln("fine")'})
    report = kiln("test", ".", "--update", status=1).stdout
    assert "typo.k: it failed, which only a file named fail_*.k may" in report
    assert "fail_fine.k: it succeeded" in report
    assert not list(tmp_path.glob("*.expected"))


CALL = ["run", "sim.k", "--kernel"]


@pytest.mark.parametrize(
    ("arguments", "status", "advice"),
    [
        (["sim.k"], 2, "write `kiln run sim.k`"),
        (["compile", "sim.k"], 2, "the commands are run, build,"),
        (["check", "."], 1, "name the files in it"),
        ([*CALL, "helper"], 2, "a `fn` cannot"),
        ([*CALL, "twice", "x=[1]", "-o", "y.npy"], 2, "-o takes a folder"),
        ([*CALL, "twice", "[1,2]"], 2, "as in 'x=[1,2]'"),
        ([*CALL, "twice", "x=[1,", "2]"], 2, "quote a value that has spaces"),
        ([*CALL, "twice", "x=1,2"], 2, "as in 'x=[1, 2]'"),
        ([*CALL, "twice", "--threads", "2"], 2, "KILN_THREADS=2"),
        ([*CALL, "twice", "n=1000"], 2, "an extent comes from the arrays"),
        ([*CALL, "drift", "pts=[[0],[1]]"], 3, """as in 'pts={"x": [1, 2]}'"""),
    ],
)
def test_a_mistake_says_what_to_write(kiln, tmp_path, arguments, status, advice):
    (tmp_path / "sim.k").write_text("""
        shape(Pt) { x: f64 }
        fn helper() { }
        kernel twice(x: f64[n]) -> f64[n] { return x + x }
        kernel drift(pts: Pt[n]) { }""")
    assert advice in kiln(*arguments, status=status).stderr
