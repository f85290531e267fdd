"""What `kiln lsp` answers, on whole and on half-typed text, and that Neovim can work with it."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from editor_client import Client, path_of, position, split_at

ROOT = Path(__file__).resolve().parent.parent

PROGRAM = """\
import "lib.k"
import "host.h"

shape(Pt) { x: f64, pos: f32[3] }
const rate = 0.5

kernel drift(pts: mut Pt[n], dx: f64) -> (total: f64, count: i64) {
    init(pts)
    | kernel k |> self { k.x += dx * rate }
        |> reduce { total[f64]  total += k.x }
        |> pairwise { k.pos += k.other.pos }
    | reduce r |> return r.total, n
}

kernel soft<T: f32 | f64>(x: T[m, n], cells: Cell[c]) -> T[m, n] {
    const e = exp(x - max(x, axis=1, keepdims=true))
    if (m > 1) { const e = twice(cells.heat) }
    return e / sum(e)
}

var few: Pt[1] = [{ x: 1.0, pos: [0.0, 0.0, 0.0] }]
const moved = drift(few, 1.0)
const A = matfree(2, 2, fn(v) { return v * moved.total }, fn(w) { return w })
print.ln("🔥 {{ moved.count }} {{ A @ [1.0, 2.0] }}")
"""
FILES = {
    "lib.k": "// Doubles it.\nfn twice(v: f64) -> f64 { return 2.0 * v }\n",
    "host.h": "// A Cell is warm.\nstruct Cell { float heat; };\n",
}


@pytest.fixture
def editor(kiln_bin, tmp_path):
    folder = tmp_path / "é 100%"
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    client = Client([kiln_bin, "lsp", "--stdio", "-I", tmp_path], folder)
    yield client
    assert client.request("shutdown", None) is None
    assert client.leave() == 0


def marked(part):
    assert PROGRAM.count(part.replace("$", "")) == 1
    return PROGRAM.replace(part.replace("$", ""), part)


def blamed(text, diagnostic):
    start, end = (split_at(text, diagnostic["range"][side])[0] for side in ("start", "end"))
    return end[len(start) :]


def test_diagnostics_follow_the_text_in_the_editor(editor):
    editor.write(PROGRAM)
    assert editor.diagnostics() == []
    for newline in ["\n", "\r\n"]:
        text = PROGRAM.replace("moved.count", "moved.cuont").replace("\n", newline)
        editor.write(text)
        [error] = editor.diagnostics()
        assert (blamed(text, error), error["code"]) == ("cuont", "unknown-field")
        assert error["message"].endswith("hint: did you mean `count`?")
    editor.write(PROGRAM.replace("const rate = 0.5", "const rate = (0.5"))
    assert [error["code"] for error in editor.diagnostics()] == ["syntax"]
    editor.notify("textDocument/didClose", {"textDocument": editor.document("main.k")})
    assert editor.diagnostics() == []


def test_an_import_is_read_from_the_editor_while_it_is_open(editor):
    editor.write(PROGRAM)
    broken = FILES["lib.k"].replace("2.0 * v", "2.0 * w")
    editor.write(broken, "lib.k")
    [error] = editor.diagnostics()
    assert blamed(PROGRAM, error) == '"lib.k"'
    assert error["message"] == "in lib.k:2: `w` is not declared"
    cause = error["relatedInformation"][0]["location"]
    assert (path_of(cause["uri"]), blamed(broken, cause)) == (str(editor.folder / "lib.k"), "w")
    editor.notify("textDocument/didClose", {"textDocument": editor.document("lib.k")})
    assert editor.diagnostics() == []


def test_saving_finds_an_import_that_has_appeared_in_an_include_folder(editor, tmp_path):
    text = 'import "lib.k"\nimport "late.h"\n'
    editor.write(text)
    assert [error["code"] for error in editor.diagnostics()] == ["unknown-import"]
    (tmp_path / "late.h").write_text("struct Late { oops x; };\n")
    editor.notify("textDocument/didSave", {"textDocument": editor.document("main.k")})
    [error] = editor.diagnostics()
    assert blamed(text, error) == '"late.h"'
    assert error["message"].startswith("in late.h:1: ")


def test_a_change_may_be_a_range(editor):
    editor.write('print("🔥{{ a }}")')
    span = {"start": position('print("🔥{{ '), "end": position('print("🔥{{ a')}
    document = editor.document("main.k") | {"version": 2}
    changes = [{"range": span, "text": "pi"}]
    editor.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})
    assert editor.diagnostics() == []


HOVERS = {
    "init($pts)": "pts: Pt[n]",
    "k.$x += dx": "x: f64",
    "k.other.$pos": "pos: f32[3]",
    "k.$other.pos": "other: Pt",
    "dx * ra$te": "rate: f64 (or the type that it meets)",
    "$total += k.x": "total: f64",
    "return $r.total": "r: (total: f64)",
    "const $e = exp": "e: f32[m, n] | f64[m, n]",
    "const $e = twice": "e: f64[c]",
    "$max(x": "Gives `f32[m, 1] | f64[m, 1]`",
    "e $/ sum": "Gives `f32[m, n] | f64[m, n]`",
    "$exp(": "exp(x)\n```\n\ne to the power",
    "$twice(": "fn twice(v: f64) -> f64\n```\n\nDoubles it.",
    "mut $Pt": "shape(Pt) { x: f64, pos: f32[3] }\n```\n\n24 bytes",
    "$Cell[c]": "shape(Cell) { heat: f32 }",
    "const $A": "A: an operator of [2, 2]",
    "return $v *": "v: f64[2]",
    "{{ moved.$count": "count: i64",
    "|> $self": "self + reduce, fused (lines 9, 10) over [n]",
    "|> $reduce": "self + reduce, fused (lines 9, 10) over [n]",
    "|> $pairwise": "pairwise on line 11 stays its own loop",
    "kernel $drift": "loop: pairwise (line 11)",
}


def hover(editor, part):
    answer = editor.ask("hover", marked(part))
    return answer["contents"]["value"] if answer else ""


def test_hover_gives_types_shapes_and_loops(editor):
    for part, expected in HOVERS.items():
        assert expected in hover(editor, part), part
    assert "loop: pairwise" not in hover(editor, "|> $self")
    assert hover(editor, "$const rate") == hover(editor, "🔥$ {{") == ""


def test_hover_on_a_repetition_gives_the_loops_inside_it(editor):
    particles = (ROOT / "examples/kernels/particles.k").read_text()
    text = editor.ask("hover", particles.replace("step(0..steps) {\n", "$step(0..steps) {\n"))
    assert "self + reduce, fused (lines 16, 17)" in text["contents"]["value"]
    tensors = (ROOT / "examples/kernels/tensors.k").read_text()
    text = editor.ask("hover", tensors.replace("for t", "$for t"))
    assert "is tiled in time" in text["contents"]["value"]


DEFINITIONS = {
    "init($pts)": "drift($pts",
    "k.$x += dx": "{ $x: f64, pos",
    "[{ $x: 1.0": "{ $x: f64, pos",
    "$k.other": "kernel $k |>",
    "dx * $rate": "const $rate",
    "$total += k.x": "$total[f64]",
    "r.$total": "$total[f64]",
    "r.total, $n": "Pt[$n]",
    "mut $Pt": "shape($Pt)",
    "sum($e)": "const $e = exp",
    "= $drift(": "kernel $drift",
    "v * $moved": "const $moved",
    "{{ moved.cou$nt": "$count: i64",
    "$twice(": "fn $twice",
    "$Cell[c]": "struct $Cell",
    'import "$lib.k"': "$// Doubles",
}


def test_definitions_are_found_by_scope_and_across_files(editor):
    texts = FILES | {"main.k": PROGRAM}
    for part, expected in DEFINITIONS.items():
        found = editor.ask("definition", marked(part))
        line = split_at(texts[Path(path_of(found["uri"])).name], found["range"]["start"])
        assert expected in "$".join(line), part
    assert editor.ask("definition", marked("$exp(")) is None


HEAD = "shape(Pt) { x: f64, at: In }\nkernel f(pts: mut Pt[n], a: f64[n, n]) -> f64 {\n"
TAIL = "\n}\nshape(In) { u: f32, v: f32 }\n"
FLOW = "init(pts) | kernel k |> "
MEMBERS = {
    "return sum(pts.$)": "x at len",
    "return sum(pts.a$t.u)": "x at len",
    "pts.$": "x at len",
    "const y = where(pts[0].at.$": "u v",
    "if (nonsense(a.$ > 1) {\n}": "len T mT",
    "for i in 0..pts.$": "x at len",
    "const y = ldlt(a).$": "l d perm",
    "const y = dense(a).$": "H T",
    FLOW + "self { k.$ }": "x at",
    FLOW + "pairwise {\nconst d = k.x - k.$\n}": "x at other",
    FLOW + "pairwise { k.other.$ }": "x at",
    FLOW + "reduce { t[f64]  c[i64] }\n| reduce r |> return sqrt(r.$": "t c",
    'print.ln("{{ pts.$ }}")': "x at len",
    "print.$": "ln blk",
    "const y = 1.$": "",
    "const y = unknown.$": "",
    "// pts.$": "",
    'require(true, "pts.$")': "",
}


def completions(editor, text):
    return {item["label"]: item for item in editor.ask("completion", text)["items"]}


def test_fields_are_completed_in_half_typed_statements(editor):
    for statement, expected in MEMBERS.items():
        assert list(completions(editor, HEAD + statement + TAIL)) == expected.split(), statement
    unclosed = TAIL[2:] + HEAD + FLOW + "self {\nk.$"
    assert {name: item["detail"] for name, item in completions(editor, unclosed).items()} == {
        "x": "f64",
        "at": "In",
    }


def test_names_in_scope_come_before_builtins(editor):
    body = "if (n > 0) { const gone = 1 }\nconst sum = a[0]\nconst y = 2.0 * s$\nconst later = 1"
    items = completions(editor, HEAD + body + TAIL)
    assert list(items)[:4] == ["n", "pts", "a", "sum"]
    assert items["sum"]["detail"] == "f64[n]"
    assert items["zeros"]["detail"] == "zeros(f64, [n])"
    assert {"f", "In", "f32", "return"} <= items.keys()
    assert not {"gone", "y", "later"} & items.keys()


def test_the_builtins_are_those_of_the_manual_and_of_the_grammar(editor):
    offered = {name for name, item in completions(editor, "$").items() if "documentation" in item}
    table = (ROOT / "docs/language.md").read_text().split("| Group | Builtins |")[1].split("##")[0]
    spans = [span.split("(")[0] for span in re.findall(r"`(.*?)`", table)]
    listed = [span for span in spans if re.fullmatch(r"[\w ]+", span)]
    assert offered == set(" ".join(listed).split()) - {"fn"} | {"index", "require"}
    grammar = json.loads((ROOT / "editors/vscode/kiln.tmLanguage.json").read_text())
    pattern = grammar["repository"]["builtin"]["match"]
    assert set(re.search(r"\\b\((.*?)\)", pattern)[1].split("|")) == offered
    for name in sorted(offered):
        editor.write(f"{name}()")
        assert [error["code"] for error in editor.diagnostics()] == ["argument-count"], name


def test_formatting_replaces_the_whole_text_if_it_parses(editor):
    editor.write('var a=1\r\nprint( "🔥" )')
    span = {"start": position(""), "end": position('\nprint( "🔥" )')}
    assert editor.format() == [{"range": span, "newText": 'var a = 1\r\nprint("🔥")\r\n'}]
    editor.write("var a = 1\n")
    assert editor.format() == []
    editor.write("var a=(")
    assert editor.format() is None


def test_every_stage_of_typing_is_answered(editor):
    text = PROGRAM.replace('import "host.h"', "shape(Cell) { heat: f32 }")
    for end in range(0, len(text), int(os.environ.get("KILN_STRIDE", "7"))):
        for rest in ["", text[text.find("\n", end) :]]:
            for method in ["completion", "hover", "definition"]:
                assert "error" not in (editor.ask(method, text[:end] + "$" + rest) or {})
            assert all("code" in error for error in editor.diagnostics())


def test_wrong_requests_are_refused_and_the_server_goes_on(editor):
    editor.write("var a = 1")
    assert editor.request("textDocument/rename", {})["error"]["code"] == -32601
    assert editor.request("textDocument/hover", {"position": 1})["error"]["code"] == -32602
    for name, line in [("main.k", 9), ("main.k", -9), ("never-opened.k", 0)]:
        place = {"textDocument": editor.document(name), "position": {"line": line, "character": 0}}
        assert editor.request("textDocument/definition", place) is None
    editor.write("var a = \0")
    assert [error["code"] for error in editor.diagnostics()] == ["bad-encoding"]
    assert editor.ask("hover", "var $a = \0") is None


def test_leaving_without_a_shutdown_is_a_failure(kiln_bin, tmp_path):
    assert Client([kiln_bin, "lsp"], tmp_path).leave() == 1


def test_neovim_edits_a_file_with_it(kiln_bin, tmp_path):
    for name, text in (FILES | {"main.k": PROGRAM}).items():
        (tmp_path / name).write_text(text)
    script = ROOT / "tests/neovim_session.lua"
    folders = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ["CACHE", "DATA", "STATE"]}
    subprocess.run(
        ["nvim", "--headless", "--clean", "-n", "main.k", "-S", script],
        cwd=tmp_path,
        env=os.environ | folders | {"KILN_BIN": str(kiln_bin)},
        stdin=subprocess.DEVNULL,
        check=True,
    )
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen["underlined"] == "cuont"
    assert "self + reduce, fused" in seen["hover"]
    assert seen["definition"] == ["lib.k", "twice(v: f64) -> f64 { return 2.0 * v }"]
    assert seen["completions"] == ["total", "count"]
    assert (tmp_path / "main.k").read_text() == PROGRAM + 'print("🔥{{ moved.total }}")\n'
