"""Holds every path of a program to its twin, or to the reference path where there is no twin."""

from collections import Counter

import kiln
import numpy as np

from . import layouts
from .model import CallFailed
from .paths import FAST, REFERENCE, assert_same_bits
from .programs import TooSlow
from .syntax import Records, columns_of

# What a call with views takes: staged or fast, the reference path, and both at once.
VIEW_PATHS = [{}, {"threads": 3}, {"memory_budget": 0}, REFERENCE, {"dispatch": "verify"}]


def outcome_of(kernel, program, arguments, path):
    """Gives the final `mut` columns and the results, or the message of a failure."""
    before = [view.copy() for view in arguments.views]
    has_out = any(out is not None for out in arguments.out)
    out = {"out": arguments.out if len(arguments.out) > 1 else arguments.out[0]} if has_out else {}
    try:
        with kiln.options(**path):
            outcome = kernel(*arguments.values, **out)
        outcome = list(outcome) if len(program.results) > 1 else [outcome][: len(program.results)]
    except (IndexError, ValueError) as error:
        outcome = str(error)
    mutated = []
    for place, column in enumerate(columns_of(program.parameters)):
        if column.mutable and not isinstance(outcome, str):
            mutated.append(arguments.views[place])
        elif place not in arguments.overwritten:
            assert_same_bits(arguments.views[place], before[place], f"changed {column.name}")
    return outcome if isinstance(outcome, str) else mutated + outcome


def call(kernel, program, columns, layout, path):
    outcome = outcome_of(kernel, program, layouts.lay_out(program, columns, layout), path)
    if path != REFERENCE and layout != "strided" and not program.broadcasts:
        is_refused = kiln.last_call().path is None and "needs" in outcome
        assert is_refused or kiln.last_call().path == "fast", (kiln.last_call(), outcome)
    return outcome


def predict(program, columns, generic, effort):
    """The same from the twin, or None if it has no answer."""
    if program.twin is None:
        return None
    if program.broadcasts:
        columns = program.broadcast(columns)
    try:
        return program.evaluate(columns, generic, effort)
    except CallFailed as failure:
        return str(failure)
    except TooSlow:
        return None


def assert_agrees(actual, expected, what):
    if isinstance(actual, str) or isinstance(expected, str):
        said = [o if isinstance(o, str) else "success" for o in (actual, expected)]
        assert said[1] in said[0], f"{what}: {said[0]!r} is not {said[1]!r}"
        return
    for position, pair in enumerate(zip(actual, expected, strict=True)):
        assert_same_bits(*pair, f"{what}, output {position}")


def check_fast_paths(kernel, program, columns, reference):
    has_records = any(isinstance(parameter, Records) for parameter in program.parameters)
    for layout in ["columns", "structs"][: 1 + has_records]:
        for path in FAST:
            actual = call(kernel, program, columns, layout, path)
            assert_agrees(actual, reference, f"the fast path: {path} as {layout}")


def check_views(kernel, program, columns, reference, rng):
    """Any views give what dense copies of them give."""
    results = (
        None if isinstance(reference, str) else reference[len(reference) - len(program.results) :]
    )
    arguments = layouts.disguise(rng, program, columns, results)
    copies = [
        view.astype(column.dtype, order="C")
        for view, column in zip(arguments.views, columns, strict=True)
    ]
    expected = call(kernel, program, copies, "columns", {"threads": 1})
    path = VIEW_PATHS[rng.integers(len(VIEW_PATHS))]
    actual = outcome_of(kernel, program, arguments, path)
    assert_agrees(actual, expected, f"views: {path}, {kiln.last_call()}")


def check_plan(kernel, program, columns, reference, rng):
    def through_a_plan(*values):
        pairs = list(zip(values, program.parameters, strict=True))
        plan = kernel.prepare(*(value for value, parameter in pairs if parameter.fixed))
        return plan(*(value for value, parameter in pairs if not parameter.fixed))

    arguments = layouts.lay_out(program, columns, rng.choice(["columns", "structs", "strided"]))
    path = VIEW_PATHS[rng.integers(len(VIEW_PATHS))]
    actual = outcome_of(through_a_plan, program, arguments, path)
    # Of two checks that fail, a plan may come to the later one first.
    if not (isinstance(actual, str) and isinstance(reference, str)):
        assert_agrees(actual, reference, f"a plan: {path}")


def check(module, program, effort=1):
    """Gives counts of the inputs that were modelled, and of those that failed their call."""
    kernel, counts = getattr(module, program.name), Counter()
    rng, choices = np.random.default_rng(program.seed), np.random.default_rng([program.seed, 1])
    for sizes, columns, generic in program.calls(rng, effort):
        try:
            # The runtime keeps large buffers, so this goes before any call could leave the answer.
            first = call(kernel, program, columns, "columns", {})
            reference = call(kernel, program, columns, "columns", REFERENCE)
            if (expected := predict(program, columns, generic, effort)) is not None:
                assert_agrees(reference, expected, "the twin: the reference path")
            assert_agrees(first, reference, "the fast path: by default")
            check_fast_paths(kernel, program, columns, reference)
            check_views(kernel, program, columns, reference, choices)
            if any(parameter.fixed for parameter in program.parameters):
                check_plan(kernel, program, columns, reference, choices)
        except Exception as error:
            error.add_note(f"at {sizes}")
            raise
        counts.update(inputs=1, modelled=expected is not None, failed=isinstance(reference, str))
    return counts
