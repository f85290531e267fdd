"""The inputs that each fuzzer starts from. Short ones give the most mutants per second."""

import io
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
from random_programs import programs
from random_programs.tensors import patterns

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
KILN = Path(os.environ.get("KILN_BIN", ROOT / "build/bin/kiln")).resolve()
WORDS = HERE / "words.txt"
LONGEST = 1200  # bytes of source


def build(*arguments):
    return subprocess.run([KILN, "build", *arguments], stdout=subprocess.PIPE, check=True).stdout


def items_of(source):
    """Top-level declarations and statements, each with its indented lines."""
    code = re.sub(r"\s*//.*", "", source)
    return [item.rstrip() + "\n" for item in re.split(r"\n(?=\w)", code) if item.strip()]


def slices_of(source):
    """Each kernel or statement of a file, with the declarations that it needs."""
    items = items_of(source)
    declarations = [
        re.match(r"(?:fastmath )?(?:kernel |fn |shape\(|const |var )([\w, ]+)", item)
        for item in items
    ]
    names = [set(re.findall(r"\w+", found[1])) if found else set() for found in declarations]
    names = [
        {"uniform", "normal"} if item.startswith("import std") else declared
        for item, declared in zip(items, names, strict=True)
    ]
    for item in items:
        chosen, before = {item}, set()
        while chosen != before:
            before, words = chosen, set(re.findall(r"\w+", "".join(chosen)))
            chosen = chosen | {
                other for other, own in zip(items, names, strict=True) if own & words
            }
        if not item.startswith(("shape", "import", "fn ")):
            yield "".join(other for other in items if other in chosen)


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def sources(random_programs):
    files = [*ROOT.glob("examples/**/*.k"), *ROOT.glob("tests/golden/**/*.k")]
    texts = [file.read_text() for file in sorted(files)]
    texts += [text for page in sorted(ROOT.glob("docs/*.md")) for text in blocks_of(page, "kiln")]
    found = [part for text in texts for part in slices_of(text)]
    for generate in (programs.generate, patterns.generate):
        found += [generate(seed).source for seed in range(random_programs)]
    return [text.encode() for text in found if len(text) <= LONGEST]


def uir_programs():
    texts = blocks_of(ROOT / "docs/uir.md", "uir") + (HERE / "seeds.uir").read_text().split("\n\n")
    return [text.encode() for text in texts]


def arrays():
    """For the kernels in targets.cpp."""
    at = [("x", "<f4"), ("y", ">i2", (2,))]
    for dtype in ["?", "u1", ">i4", "i8", "f2", "f4", ">f8", "c8", "U2"]:
        for shape in [(), (3,), (2, 3), (0, 2)]:
            yield np.ones(shape, dtype, order="F" if dtype in ("f4", "i8") else "C")
    yield np.ones(2, [("mass", "f8"), ("at", at)])
    yield np.ones(3, np.dtype([("é", "u1"), ("at", at), (("title", "mass"), "f4")], align=True))


def npy_files():
    """Whole files of each version, and bare headers, which the target completes."""
    for count, array in enumerate(arrays()):
        file = io.BytesIO()
        np.lib.format.write_array(file, array, version=(1 + count % 3, 0))
        yield file.getvalue()
        yield repr(np.lib.format.header_data_from_array_1_0(array)).encode()


def json_texts():
    row = {"mass": 1.5, "at": {"x": -2, "y": [3, 4]}}
    columns = {"mass": [1, 2], "at.x": [0.5, np.inf], "at.y": [[1, 2], [3, 4]]}
    values = [1, -0.5, True, np.nan, [], [1, 255], [2**63, 1], [[1.0, -np.inf], [3, 4e30]]]
    return [json.dumps(value).encode() for value in [*values, [row, row], columns]]


def manifests(folder):
    """Gives the library that they are loaded with, which has a plan."""
    folder.mkdir(parents=True, exist_ok=True)
    library = folder.with_name("plan.so")
    build(HERE / "plan.k", "--emit=shared", "-o", library)
    for source in [HERE / "plan.k", *sorted(ROOT.glob("examples/kernels/*.k"))]:
        manifest = json.loads(build(source, "--emit=manifest", "-o", "-"))
        manifest["plans_symbol"] = "kiln_plans_plan"
        (folder / f"{source.stem}.json").write_text(json.dumps(manifest))
    return library


def write(target, folder, random_programs=0):
    """Fills the folder with the target's seeds, and the inputs that once found a bug."""
    makers = {"k": lambda: sources(random_programs), "uir": uir_programs}
    makers |= {"npy": npy_files, "json": json_texts}
    regressions = [file.read_bytes() for file in sorted(HERE.glob(f"regressions/*.{target}"))]
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(dict.fromkeys([*regressions, *makers[target]()])):
        (folder / f"{number:04}.{target}").write_bytes(content)
    return folder


def options_for(target, folder):
    return [f"--target={target}", f"--words={WORDS}", f"--seeds={folder}"]
