"""Builds modules and programs whose allocator is heap.cpp."""

import os
import platform
from pathlib import Path

from random_programs.paths import KILN, ROOT, output_of

HERE = Path(__file__).resolve().parent
RUNTIME = ROOT / "runtime"
IS_X86 = platform.machine() == "x86_64"
MARCH = {"v3": "x86-64-v3", "v4": "x86-64-v4", "neon": "armv8-a"}


def config(option):
    return output_of(KILN, "config", option).split()


class Plain:
    """Kiln's own object code and the runtime as it is built, so only the guard pages watch."""

    compiler = ("g++", "-std=c++23", "-fPIC")

    def __init__(self, folder):
        self.folder, self.env = folder, os.environ | {"OMP_WAIT_POLICY": "passive"}
        self.cflags, self.libs = config("--cflags"), config("--libs")
        self.runtime = [self.compile(HERE / "heap.cpp", "heap")]

    def compile(self, source, name, *flags):
        output_of(*self.compiler, *self.cflags, *flags, "-c", source, "-o", self.folder / name)
        return self.folder / name

    def object_of(self, source):
        output_of(KILN, "build", source, "-o", self.folder / "module.o")
        return self.folder / "module.o"

    def link(self, module, name, *flags):
        output_of(
            *self.compiler, *flags, module, *self.runtime, *self.libs, "-o", self.folder / name
        )
        return self.folder / name


class Sanitized(Plain):
    """The emitted C++ and the runtime under Clang's ASan, which sees masked moves, and UBSan.

    The runtime's code for each instruction set takes minutes, so it is in only if `is_whole`.
    """

    compiler = (
        *("clang++-22", "-std=c++23", "-fPIC", "-gline-tables-only", "-ffp-contract=off"),
        *("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-shared-libasan"),
    )

    def __init__(self, folder, is_whole):
        super().__init__(folder)
        asan = f"--print-file-name=libclang_rt.asan-{platform.machine()}.so"
        self.env["LD_PRELOAD"] = output_of(self.compiler[0], asan).strip()
        self.env["ASAN_OPTIONS"] = "detect_leaks=0"  # Python's; the heap counts Kiln's
        core = [path for path in sorted(RUNTIME.glob("core/*.cpp")) if path.stem != "memory"]
        core += ["products/blocking.cpp", "factorizations/graphs.cpp", "factorizations/team.cpp"]
        batch = folder / "core.cpp"
        batch.write_text("".join(f'#include "{RUNTIME / path}"\n' for path in core))
        self.runtime.append(self.compile(batch, "core", *["-O1"] * is_whole))
        if is_whole:
            self.compile_tiles()

    def compile_tiles(self):
        isas = ["v3", "v4"] if IS_X86 else ["neon"]
        parts = {f"{job}/{isa}": isa for job in ("products", "factorizations") for isa in isas}
        for part, isa in (parts | {"factorizations/reference": isas[0]}).items():
            flags = "-O1", f"-march={MARCH[isa]}"
            self.runtime.append(
                self.compile(RUNTIME / f"{part}.cpp", part.replace("/", "-"), *flags)
            )

    def object_of(self, source):
        output_of(KILN, "build", source, "--emit=cpp", "-o", self.folder / "module.cpp")
        flags = "-DKILN_EXACT_FLAGS", "-Dalways_inline=unused"  # which builds several times faster
        return self.compile(self.folder / "module.cpp", "module.o", *flags)
