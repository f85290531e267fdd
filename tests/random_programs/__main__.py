"""Tries random programs, and prints each failure. Run it in `tests`."""

import argparse
import sys
from itertools import islice

from .paths import TOOLCHAINS
from .shrink import shrink
from .trials import GRAMMARS, Case, Trials


def main():
    parser = argparse.ArgumentParser("python -m random_programs", description=__doc__)
    add = parser.add_argument
    add("grammar", choices=GRAMMARS)
    add("first", type=int, help="the first seed")
    add("count", type=int, nargs="?", default=1)
    add("--toolchain", choices=TOOLCHAINS, help="builds the emitted code; by default Kiln does")
    add("--effort", type=float, default=1, help="below 1, calls are fewer and smaller")
    add("--longest", type=int, default=sys.maxsize, help="skip sources of more characters")
    add("--no-shrink", action="store_true")
    arguments = parser.parse_args()

    seeds = range(arguments.first, arguments.first + arguments.count)
    cases = (Case(arguments.grammar, seed) for seed in seeds)
    cases = (case for case in cases if len(case.program.source) <= arguments.longest)
    failures = 0
    with Trials(arguments.toolchain, arguments.effort) as trials:
        while batch := list(islice(cases, 48)):
            for failure in trials.failures(batch):
                failures += 1
                print(failure if arguments.no_shrink else shrink(failure, trials), end="\n\n")
            print(f"up to {batch[-1].seed}: {failures} failures, {dict(trials.counts)}", flush=True)
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
