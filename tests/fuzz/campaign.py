"""The long form: builds Kiln with ASan and UBSan, and runs libFuzzer on each target.

Each target has a folder with its log, and a corpus that the next campaign starts from. An input
that shows a bug is left there, and belongs in regressions/ once that is fixed.
"""

import argparse
import os
import re
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import compiles, seeds

TARGETS = ["k", "uir", "npy", "json", "manifest"]
FINDINGS = ["crash-*", "finding-*", "leak-*", "oom-*", "timeout-*"]
FLAGS = [
    *("-O1", "-g1", "-D_GLIBCXX_ASSERTIONS", "-fsanitize=address,undefined,fuzzer-no-link"),
    *("-fno-sanitize-recover=all", "-fno-sanitize=function"),  # Atheris has no handler for that
]


def file_of_gcc(option):
    return Path(subprocess.check_output(["g++", option], text=True).strip())


def build(folder, jobs):
    gcc = file_of_gcc("-print-libgcc-file-name").parent
    settings = {
        "CMAKE_BUILD_TYPE": "None",
        "CMAKE_CXX_COMPILER": "clang++-22",
        "CMAKE_CXX_FLAGS": " ".join([f"--gcc-install-dir={gcc}", *FLAGS]),
        "CMAKE_DISABLE_FIND_PACKAGE_MPI": "ON",
        "KILN_BUILD_PYTHON": "ON",
        "KILN_LIBFUZZER": "ON",
        "Python_EXECUTABLE": sys.executable,
    }
    defines = [f"-D{name}={value}" for name, value in settings.items()]
    subprocess.run(["cmake", "-S", seeds.ROOT, "-B", folder, "-G", "Ninja", *defines], check=True)
    targets = ["--target", "kiln_fuzzer", "kiln_python"]
    subprocess.run(["cmake", "--build", folder, "--parallel", str(jobs), *targets], check=True)


def write_dictionary(path):
    words = sorted(set(seeds.WORDS.read_bytes().split()))
    path.write_text("".join('"\\x' + word.hex(" ").replace(" ", "\\x") + '"\n' for word in words))
    return path


def parser_fuzzer(target, home, built):
    options = seeds.options_for(target, seeds.write(target, home / "seeds", random_programs=250))
    search = [f"-dict={write_dictionary(home / 'words.dict')}", "-max_len=2000"]
    search += ["-mutate_depth=2", "-cross_over=0"]  # wilder edits leave few programs valid
    # LLVM's allocators poison memory in inline code, which its library would not clear again.
    environment = {"ASAN_OPTIONS": "allow_user_poisoning=0:handle_abort=1"}
    return [built / "bin/kiln_fuzzer", *options, *search], environment


def manifest_fuzzer(_, home, built):
    import atheris

    # libFuzzer looks for a mutator as it is loaded, and ASan for the C++ library.
    preloaded = [
        Path(atheris.path(), "asan_with_fuzzer.so"),
        file_of_gcc("-print-file-name=libstdc++.so"),
        *Path(atheris.__file__).parent.glob("custom_mutator.*.so"),
    ]
    environment = {
        "LD_PRELOAD": " ".join(map(str, preloaded)),
        "ASAN_OPTIONS": "detect_leaks=0",  # Python frees little as it ends
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": str(built / "python"),
    }
    library = seeds.manifests(home / "seeds")
    return [sys.executable, seeds.HERE / "manifests.py", library, "-max_len=16000"], environment


def stop_after(process, minutes):
    """Counts CPU time, where libFuzzer's own limit would also count the wait for a core."""
    spent = 0
    while process.poll() is None and spent < minutes:
        spent = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 60e9
        time.sleep(1)
    process.send_signal(signal.SIGUSR2)  # LLVM keeps SIGUSR1 for itself
    process.wait()
    return spent


def fuzz(target, home, built, minutes):
    """Gives what went wrong."""
    (home / "corpus").mkdir(parents=True, exist_ok=True)
    prepare = manifest_fuzzer if target == "manifest" else parser_fuzzer
    command, environment = prepare(target, home, built)
    command += ["-timeout=120", "-print_funcs=0", "-entropic_scale_per_exec_time=1"]
    command += ["-print_final_stats=1", "corpus", "seeds"]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(
            command, cwd=home, env=os.environ | environment, stdout=log, stderr=log
        )
    spent = stop_after(process, minutes)
    inputs = re.findall(rb"number_of_executed_units: (\d+)", (home / "log").read_bytes())
    print(f"{target}: {sum(map(int, inputs)):,} inputs in {spent:.1f} minutes of CPU", flush=True)
    faults = [str(file) for pattern in FINDINGS for file in home.glob(pattern)]
    if process.returncode != 0:
        faults.append(f"the fuzzer of {target} ended with status {process.returncode}")
    if target in ("k", "uir"):
        faults += compiles.failures(sorted(home.glob("corpus/*")), target, home / "generated")
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS, help=" ".join(TARGETS))
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=15, help="of CPU, for each target")
    parser.add_argument("--jobs", type=int, default=1, help="compilers or fuzzers at once")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}")

    built = arguments.folder / "sanitized"
    build(built, arguments.jobs)
    # Sanitizers make each frame several times as large.
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 20, 256 << 20))

    def faults_of(target):
        return fuzz(target, arguments.folder / target, built, arguments.minutes)

    with ThreadPoolExecutor(arguments.jobs) as pool:
        faults = [fault for found in pool.map(faults_of, arguments.targets) for fault in found]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
