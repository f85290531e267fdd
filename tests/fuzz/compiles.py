"""Checks that the C++ and the header of every accepted program compile.

The primitives take most of a compiler's time, so a batch of modules reads them once.
"""

import re
import shutil
import subprocess

from .seeds import KILN

BATCH = 100
PRIMITIVES = '#include "kiln/primitives/all.h"\n'
SHARED_NAMES = ["kernels", "kiln_tables", "kiln_get_module", "main"]  # which every module defines


def run(*command, folder):
    return subprocess.run(command, cwd=folder, capture_output=True, errors="replace", check=False)


def errors_in(name, text, folder):
    """The first in each file."""
    (folder / name).write_text(text)
    flags = run(KILN, "config", "--cflags", folder=folder).stdout.split()
    flags += ["-std=c++20", "-fsyntax-only", "-w", "-ferror-limit=0", "-fbracket-depth=2048"]
    done = run("clang++-22", *flags, name, folder=folder)
    errors = re.findall(r"^((.*?):\d+:\d+: .*error: .*)", done.stderr, re.M)
    assert errors or done.returncode == 0, done.stderr
    return [f"{folder}/{line}" for line in {file: line for line, file in reversed(errors)}.values()]


def batch_errors(stems, folder):
    modules = ""
    for stem in stems:
        code = (folder / f"{stem}.cpp").read_text()
        code = code.replace(PRIMITIVES, "\n") if modules else code
        modules += "".join(
            f"#undef {name}\n#define {name} {name}_{stem}\n" for name in SHARED_NAMES
        )
        modules += f'#line 1 "{stem}.cpp"\n{code}'
    headers = "".join(f'#include "{stem}.h"\n' for stem in stems)
    return errors_in("modules.cpp", modules, folder) + errors_in("headers.cpp", headers, folder)


def failures(sources, suffix, folder):
    folder.mkdir(exist_ok=True)
    faults, stems = [], []
    for number, source in enumerate(sources):
        stem = f"m{number}"
        copy = shutil.copy(source, folder / f"{stem}.{suffix}")
        options = ["--emit=cpp", "--isa=v3", "--target=x86_64-linux-gnu", "--header", f"{stem}.h"]
        done = run(KILN, "build", copy, *options, "-o", f"{stem}.cpp", folder=folder)
        if done.returncode == 0:
            stems.append(stem)
        elif done.returncode != 1:
            faults.append(f"{copy}: {done.stderr}")
    print(f"{len(stems)} of {len(sources)} programs are accepted")
    for first in range(0, len(stems), BATCH):
        faults += batch_errors(stems[first : first + BATCH], folder)
    return faults
