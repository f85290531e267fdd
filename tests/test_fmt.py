"""`kiln fmt` has one style, keeps comments and meaning, and never damages a file."""

import os
import random
import re
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest
from random_programs import programs
from random_programs.tensors import patterns

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = int(os.environ.get("KILN_PROGRAMS", "16"))
LONG = "x" * 40

# A lexer of its own, so that the checks do not lean on Kiln's.
TOKEN = re.compile(
    r"""//[^\r\n]* | "(?:\\.|[^"\\])*"
    | blk\s*\{ (?: [^{}] | \{\{.*?\}\} | \{ (?: [^{}] | \{\{.*?\}\} )* \} )* \}
    | 0[xX]\w+ | \d*\.?\d+(?:[eE][-+]?\d+)? | \w+
    | \.\.\.? | \|> | -> | \*\* | << | >> | [-+*/<>=!]= | \S""",
    re.VERBOSE,
)

STYLE = {
    "spaces": (
        "fn  f<T:f32|f64>( x :mut T[ ...,n ] )->( T,T ){return-x[ 0 ]**-2,sum( x,axis = -1 )}",
        "fn f<T: f32 | f64>(x: mut T[..., n]) -> (T, T) { return -x[0] ** -2, sum(x, axis=-1) }",
    ),
    "slices and ranges": (
        "for i in 0 .. n-1 by-1{u[ 1 : -1 , : : 2 ]=if(! c)( a )else[ 1,2 ]@b . T}",
        "for i in 0..n - 1 by -1 { u[1:-1, ::2] = if (!c) (a) else [1, 2] @ b.T }",
    ),
    "tokens that would merge": ("for i in 0 .. .5 { a = 1 .x }", "for i in 0.. .5 { a = 1 .x }"),
    "a statement for each line": (
        "var a, b = f(1); a = 2;;\n\n\n\nif (a > b) { a = 1; b = 2 }\nelse\n{\n\n\tb = 3\n\n}",
        """\
        var a, b = f(1)
        a = 2

        if (a > b) {
            a = 1
            b = 2
        } else {
            b = 3
        }""",
    ),
    "semicolons that mean something": (
        "fn f() { return; a = 1 }\nconst h = n; // 2\nconst g = n; // a remark\n",
        """\
        fn f() {
            return;
            a = 1
        }
        const h = n;    // 2
        const g = n     // a remark""",
    ),
    "separators that start a line": (
        "a = 1\n; // a b\nb = [1 // c d\n, // e f\n]",
        "a = 1    // a b\nb = [\n    1        // c d\n        ,    // e f\n]",
    ),
    "a comment that reads as a division still does": (
        "f(a, n // 2\n)",
        "f(\n    a, n    // 2\n)",
    ),
    "rows stay": (
        "const m = [[1, 0],\n  [0, 1]]\nconst v = f64([\n1, 2,\n\n3])\nconst w = [1, 2,]",
        """\
        const m = [
            [1, 0],
            [0, 1],
        ]
        const v = f64([
            1, 2,

            3,
        ])
        const w = [1, 2]""",
    ),
    "a long list": (
        f"kernel f(a{LONG}: f64, b{LONG}: f64, c: f64) -> f64 {{ return c }}",
        f"""\
        kernel f(
            a{LONG}: f64, b{LONG}: f64,
            c: f64,
        ) -> f64 {{
            return c
        }}""",
    ),
    "a long expression": (
        f"y[i, j] = {LONG} * 2 + {LONG} * 3 + {LONG} -\n1",
        f"y[i, j] = {LONG} * 2\n    + {LONG} * 3 + {LONG}\n    - 1",
    ),
    "a broken condition": ("if (a and\nb) { c = 1 }", "if (\n    a\n    and b\n) {\n    c = 1\n}"),
    "bodies without braces": (
        f"if (a) b = 1\nelse b = 2\nif ({LONG} > {LONG}) b[i, j] = 1000 + c",
        f"if (a) b = 1\nelse b = 2\nif ({LONG} > {LONG})\n    b[i, j] = 1000 + c",
    ),
    "flows": (
        "init(p)|kernel k|>self{k.x+=1;k.y=0}|>reduce{t[f64],t+=k.x}\n"
        '|reduce r|>print.ln("{{r.t}}")\n'
        "init(p)|kernel k|>step(0..n){self{\nk.x=1}}|>self{k.y=2}",
        """\
        init(p)
        | kernel k |> self { k.x += 1  k.y = 0 }
            |> reduce { t[f64]  t += k.x }
        | reduce r |> print.ln("{{r.t}}")
        init(p)
        | kernel k |> step(0..n) {
            self {
                k.x = 1
            }
        }
        |> self { k.y = 2 }""",
    ),
    "comments": (
        "\n\n  // first\n\n\n//second  \nfn f(a: f64, // one thing\nbb: f64 // and another\n) {\n"
        "// alone\n}\nconst a = // in the way\n1\n\n\n// last",
        """\
        // first

        //second
        fn f(
            a: f64,     // one thing
            bb: f64,    // and another
        ) {
            // alone
        }
        const a =    // in the way
            1

        // last""",
    ),
    "Koru's spellings": (
        "import std / io\nconst{n:4 [ i32 ]}\nstd / io : print . blk{  a\n\t{{ @ sqrt( n ) }}  \n}",
        "import std/io\nconst { n: 4[i32] }\nstd/io:print.blk {  a\n\t{{ @ sqrt( n ) }}  \n}",
    ),
}


@pytest.fixture
def formatted(kiln, tmp_path):
    def run(data):
        (tmp_path / "a.k").write_bytes(data)
        kiln("fmt", "a.k")
        return (tmp_path / "a.k").read_bytes()

    return run


@pytest.mark.parametrize("case", STYLE)
def test_the_style(formatted, case):
    written, expected = STYLE[case]
    expected = (dedent(expected) + "\n").encode()
    assert formatted(written.encode()).decode() == expected.decode()
    assert formatted(expected) == expected


def test_the_examples_are_formatted(kiln):
    folders = ["examples", "benchmarks", "frontend/std"]
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.k")]
    assert len(files) > 20
    kiln("fmt", "--check", *files)


def scrambled(text, rng):
    """The same program, with other white space and more comments."""
    pieces = []
    tokens = TOKEN.findall(text)
    rate = rng.choice([0.0, 0.02, 0.3])
    for token, gap in zip(tokens, TOKEN.split(text), strict=False):
        if token.startswith("//"):
            pieces.append(f"{gap} {token}\n")
            continue
        odd = ["\n", "\n\n\n", "\t", " // no code here\n", "\n// nor here\n\n"]
        pieces.append((rng.choice(odd) if rng.random() < rate else " ") + token)
    return "".join(pieces)


def words(text):
    """Tokens and comments in their order, but for separators."""
    tokens = [re.sub(r"^blk\s*", "blk", token.rstrip()) for token in TOKEN.findall(text)]
    return [token for token in tokens if token not in {";", ","}]


def check_formatting(kiln, folder, texts):
    for name, text in texts.items():
        (folder / name).write_text(text)
    kiln("fmt", *texts)
    kiln("fmt", "--check", *texts)
    for name, text in texts.items():
        assert words((folder / name).read_text()) == words(text), name


def test_any_layout_of_the_goldens_keeps_its_words_and_is_stable(kiln, tmp_path):
    files = [*(ROOT / "tests/golden").rglob("*.k"), *(ROOT / "examples").rglob("*.k")]
    sources = [file.read_text() for file in sorted(files) if not file.match("fail_*")]
    rng = random.Random(0)
    layouts = sources + [scrambled(text, rng) for text in sources * (PROGRAMS // 8)]
    check_formatting(kiln, tmp_path, {f"{i}.k": text for i, text in enumerate(layouts)})


def test_the_goldens_keep_their_trees(kiln, tmp_path):
    for folder in ["language", "flows"]:
        for file in (ROOT / "tests/golden" / folder).glob("*.k"):
            check_formatting(kiln, tmp_path, {"a.k": scrambled(file.read_text(), random.Random(1))})
            assert kiln("dump", "a.k", "-I", file.parent).stdout == kiln("dump", file).stdout


@pytest.mark.parametrize("generate", [programs.generate, patterns.generate])
def test_random_programs_keep_their_trees(kiln, tmp_path, generate):
    sources = [generate(seed).source for seed in range(PROGRAMS)]
    rng = random.Random(0)
    texts = {"a.k": "".join(sources), "b.k": "\n".join(scrambled(text, rng) for text in sources)}
    (tmp_path / "before.k").write_text(texts["a.k"])
    check_formatting(kiln, tmp_path, texts)
    trees = [kiln("dump", name).stdout for name in ["before.k", *texts]]
    assert trees[0].count("\n") > PROGRAMS
    assert trees[1] == trees[0]
    assert trees[2] == trees[0]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (b"", b""),
        (b"\xef\xbb\xbf", b"\xef\xbb\xbf"),
        (b"\xef\xbb\xbf// a\r\nvar a=1 // b c\r\n", b"\xef\xbb\xbf// a\r\nvar a = 1    // b c\r\n"),
        (b"var a=1\r\nvar b=2\nvar c=3", b"var a = 1\r\nvar b = 2\r\nvar c = 3\r\n"),
        (b"var a=1 // b c\r\r// d\rvar b=2", b"var a = 1    // b c\n\n// d\nvar b = 2\n"),
        (b"print.blk{\n a\n}\r\n", b"print.blk {\n a\n}\r\n"),
        (
            b"var\xc2\xa0\xc3\xa9=1 // a b\nvar e=1 // c d",
            b"var \xc3\xa9 = 1    // a b\nvar e = 1    // c d\n",
        ),
    ],
)
def test_a_file_keeps_its_mark_and_its_line_endings(formatted, written, expected):
    assert formatted(written) == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"var  a = (1", "expected `)`"),
        (b"var  a = 1 # b", "unexpected `#`"),
        (b'print( "{{ 1 + }}" )', "expected an expression"),
        (b"var  a = 1 // \xe9", "not valid UTF-8"),
        ("var  a = 1".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_does_not_parse_is_left_and_the_others_are_done(kiln, tmp_path, data, cause):
    (tmp_path / "bad.k").write_bytes(data)
    (tmp_path / "good.k").write_text("var  a = undeclared")
    assert cause in kiln("fmt", "bad.k", "good.k", status=1).stderr
    assert (tmp_path / "bad.k").read_bytes() == data
    assert (tmp_path / "good.k").read_text() == "var a = undeclared\n"


def test_check_names_the_first_line_and_writes_nothing(kiln, tmp_path):
    (tmp_path / "a.k").write_text("var a = 1\nvar b=2\n")
    assert kiln("fmt", "--check", "a.k", status=1).stderr == "a.k:2: not formatted\n"
    assert (tmp_path / "a.k").read_text() == "var a = 1\nvar b=2\n"


def test_a_file_is_replaced_whole_behind_its_link_and_keeps_its_mode(kiln, tmp_path):
    file = tmp_path / "a.k"
    file.write_text("var a=1")
    file.chmod(0o750)
    (tmp_path / "link.k").symlink_to("a.k")
    with file.open() as reader:
        kiln("fmt", "link.k")
        assert reader.read() == "var a=1"
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("var a = 1\n", 0o750)
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["a.k", "link.k"]
    inode = file.stat().st_ino
    kiln("fmt", "a.k")
    assert file.stat().st_ino == inode


def test_standard_input_goes_to_standard_output(kiln_bin):
    done = subprocess.run([kiln_bin, "fmt", "-"], input=b"var a=1", capture_output=True, check=True)
    assert done.stdout == b"var a = 1\n"


def test_what_is_no_source_file_is_refused(kiln):
    assert "cannot read the file" in kiln("fmt", "missing.k", status=1).stderr
    assert "cannot read the file" in kiln("fmt", ".", status=1).stderr
    assert "is a .uir file" in kiln("fmt", "a.uir", status=2).stderr
