"""Each folder includes only what lies beneath it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

LLVM_SUPPORT = ["llvm/ADT/", "llvm/Support/"]
IR = ["ir/", "kiln/abi/", *LLVM_SUPPORT]

# The prefixes of the project's, LLVM's and Clang's headers that a folder may include.
# The longest folder that holds a file applies to it.
MAY_INCLUDE = {
    "runtime": ["kiln/"],
    "runtime/abi": ["kiln/abi/"],
    "ir": IR,
    "frontend": [*IR, "frontend/"],
    "frontend/import": [*IR, "frontend/", "clang/"],
    "frontend/format": [*IR, "frontend/format/", "frontend/syntax/"],
    "passes": [*IR, "passes/"],
    "codegen": [*IR, "codegen/"],
    "driver": [*IR, "frontend/", "passes/", "codegen/", "driver/", "kiln/"],
    "driver/toolchain": [*IR, "driver/", "kiln/", "llvm/", "clang/"],
    "driver/lsp": [*IR, "frontend/", "passes/pipeline.h", "driver/"],
    "python": ["python/", "kiln/"],
}
GOVERNED = {"kiln", "llvm", "clang", ".", "..", *(name.split("/")[0] for name in MAY_INCLUDE)}


def violations(path, text):
    folder = max((name for name in MAY_INCLUDE if path.startswith(name + "/")), key=len)
    for header in re.findall(r'^\s*#\s*include\s*[<"]([^">]+)', text, re.MULTILINE):
        allowed = header.startswith(tuple(MAY_INCLUDE[folder]))
        if header.startswith("clang/AST/"):
            allowed = folder == "frontend/import"
        if header.split("/")[0] in GOVERNED and not allowed:
            yield f"{path} includes {header}"


def test_the_sources_keep_to_their_layers():
    sources = {
        file
        for folder in MAY_INCLUDE
        for file in (ROOT / folder).rglob("*")
        if file.suffix in {".h", ".inc", ".c", ".cpp", ".cu"}
    }
    assert sources
    found = [
        violation
        for file in sorted(sources)
        for violation in violations(str(file.relative_to(ROOT)), file.read_text())
    ]
    assert found == []


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("ir/a.cpp", "frontend/ast.h"),
        ("ir/a.cpp", "../frontend/ast.h"),
        ("passes/a.cpp", "codegen/text.h"),
        ("codegen/a.cpp", "llvm/IR/Module.h"),
        ("frontend/a.cpp", "clang/AST/Decl.h"),
        ("driver/toolchain/a.cpp", "clang/AST/Decl.h"),
        ("runtime/core/a.cpp", "llvm/ADT/StringRef.h"),
        ("runtime/core/a.cpp", "ir/record.h"),
    ],
)
def test_an_include_across_layers_is_found(path, header):
    assert list(violations(path, f'#include "{header}"\n')) == [f"{path} includes {header}"]
