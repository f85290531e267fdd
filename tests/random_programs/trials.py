"""Builds and checks programs in a process of their own, so that a crash or a hang is a verdict."""

import multiprocessing
import os
import re
import signal
import tempfile
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from unittest import mock

import kiln

from . import compare, paths, programs
from .tensors import patterns

GRAMMARS = {"flows": programs.generate, "tensors": patterns.generate}
SECONDS_PER_PROGRAM = 120
WORKER_ENVIRONMENT = {
    # Otherwise memory that a kernel fails to write may still hold the answer of the call before.
    "GLIBC_TUNABLES": "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0",
    # Threads that spin while they wait would take the CPUs from other tests.
    "OMP_WAIT_POLICY": "passive",
}


@dataclass(frozen=True)
class Case:
    grammar: str
    seed: int
    edits: dict = field(default_factory=dict)

    @cached_property
    def program(self):
        return GRAMMARS[self.grammar](self.seed, self.edits)


@dataclass(frozen=True)
class Failure:
    case: Case
    text: str

    @property
    def kind(self):
        """What a smaller program must still do: the words of the first error, without numbers."""
        errors = re.findall(r"error: .*", self.text)
        return re.sub(r"[\d\W]+", " ", errors[0] if errors else ":".join(self.text.split(":")[:2]))

    def __str__(self):
        return f"{self.case}\n{self.case.program.source}\n{self.text}"


def check_in_worker(library, case, effort):
    signal.alarm(SECONDS_PER_PROGRAM)
    try:
        return compare.check(loaded(library), case.program, effort)
    except Exception as error:
        return "".join(traceback.format_exception_only(error))
    finally:
        signal.alarm(0)


@lru_cache(1)
def loaded(library):
    return kiln.load(library)


class Trials:
    def __init__(self, toolchain=None, effort=1):
        self.toolchain, self.effort = toolchain, effort
        self.counts = Counter()
        self._worker = None

    def failures(self, cases):
        """Tries the cases as one module, so their seeds must differ."""
        with tempfile.TemporaryDirectory() as folder:
            source = "".join(case.program.source for case in cases)
            try:
                library = paths.compile_library(
                    source, Path(folder), self.toolchain, ["--isa", ",".join(paths.ISAS)]
                )
            except AssertionError as error:
                return self._blame(cases, str(error))
            verdicts = [(case, self._check(library, case)) for case in cases]
        return [Failure(case, text) for case, text in verdicts if text]

    def _blame(self, cases, text):
        if len(cases) == 1:
            return [Failure(cases[0], text)]
        named = [case for case in cases if paths.refusal(case.program.source)]
        rest = [case for case in cases if case not in named]
        parts = [[case] for case in named] + [rest] if named else [cases[::2], cases[1::2]]
        return [failure for part in parts if part for failure in self.failures(part)]

    def _check(self, library, case):
        if self._worker is None:
            self._worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            with mock.patch.dict(os.environ, WORKER_ENVIRONMENT):
                running = self._worker.submit(check_in_worker, library, replace(case), self.effort)
            verdict = running.result()
        except BrokenProcessPool:
            self._worker = None
            return "the call crashed or hung"
        if isinstance(verdict, str):
            return verdict
        self.counts += verdict + Counter(programs=verdict["inputs"] > 0)
        return None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._worker:
            self._worker.shutdown()
