"""Random programs give the bits of their Python twins on every path and with every compiler.

KILN_SEED is the first seed and KILN_PROGRAMS their number. `python -m random_programs` runs more.
"""

import random
import re
from itertools import cycle

import pytest
import volume
from random_programs import faults, paths
from random_programs.shrink import edits_of, shrink
from random_programs.trials import GRAMMARS, Case, Failure, Trials

SEEDS = volume.seeds(4, 24)
FIRST = SEEDS.start
COMPILERS = [name for name in paths.TOOLCHAINS if name not in ("llvm", "unoptimized")]
EACH_GRAMMAR = pytest.mark.parametrize("grammar", GRAMMARS)


def check(cases, toolchain=None, effort=1):
    with Trials(toolchain, effort) as trials:
        if failures := trials.failures(cases):
            pytest.fail(str(shrink(failures[0], trials)), pytrace=False)
    assert trials.counts["programs"] >= len(cases) / 2
    return trials.counts


@EACH_GRAMMAR
def test_every_path_gives_the_bits_of_the_twin(grammar):
    check([Case(grammar, seed) for seed in SEEDS])


@EACH_GRAMMAR
def test_many_more_programs_with_fewer_calls(grammar):
    seeds = range(SEEDS.stop, SEEDS.stop + 6 * len(SEEDS))
    counts = check([Case(grammar, seed) for seed in seeds], "unoptimized", effort=0.4)
    assert counts["modelled"] > counts["inputs"] / 2 > counts["failed"]


@pytest.mark.parametrize("toolchain", COMPILERS)
def test_emitted_cpp_gives_the_same_bits_without_warnings(toolchain):
    cases = [Case(grammar, seed) for grammar, seed in zip(cycle(GRAMMARS), SEEDS)]
    check(cases[COMPILERS.index(toolchain) % len(cases) :: len(COMPILERS)], toolchain)


@EACH_GRAMMAR
def test_a_seed_always_gives_the_same_program(grammar):
    assert Case(grammar, FIRST).program.source == Case(grammar, FIRST).program.source


class FailingOnRoots:
    """Trials with a compiler that gets `sqrt` wrong."""

    def failures(self, cases):
        sources = [(case, case.program.source) for case in cases]
        return [
            Failure(c, "wrong") for c, text in sources if "sqrt" in text and not paths.refusal(text)
        ]


@EACH_GRAMMAR
def test_a_failure_shrinks_to_little_more_than_its_cause(grammar):
    cases = (Case(grammar, seed) for seed in range(1000))
    case = next(c for c in cases if "sqrt" in c.program.source and len(c.program.source) > 500)
    small = shrink(Failure(case, "wrong"), FailingOnRoots()).case.program
    assert small.source.count("sqrt") == 1
    assert len(small.source) < len(case.program.source) / 2


def test_an_edited_program_still_has_a_true_twin():
    cases = []
    for grammar, seed in zip(cycle(GRAMMARS), range(16)):
        edits = list(edits_of(Case(grammar, seed).program))
        cases.append(Case(grammar, seed, dict(random.Random(seed).sample(edits, len(edits) // 8))))
    accepted = [case for case in cases if not paths.refusal(case.program.source)]
    assert check(accepted, "unoptimized", effort=0.4)["programs"] > 8


def test_every_pass_has_a_fault_to_plant():
    pipeline = (paths.ROOT / "passes/pipeline.cpp").read_text()
    passes = {name.replace("_", "-") for name in re.findall(r"\brun_(\w+)", pipeline)}
    assert passes <= set(faults.FAULTS)
    assert faults.planted_source().count("KILN_FAULT_") == len(faults.FAULTS)
