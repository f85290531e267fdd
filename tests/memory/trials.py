"""Makes each call on every path against guard pages, and then with each allocation failing.

Usage: python -m memory.trials LIBRARY scales SCALE..., or LIBRARY GRAMMAR SEED...
It prints each call before it makes it, in case that ends the process, and counts as its last line.
"""

import itertools
import json
import sys
from collections import Counter

import kiln
import numpy as np
from random_programs.paths import assert_same_bits

from . import subjects
from .heap import Heap, shortages

MOST_SHORTAGES = 16
# Each gives the same values, and touches both ends of the memory that it takes from `copy`.
LAYOUTS = {
    "dense": lambda copy, array: copy(array),
    "reversed": lambda copy, array: copy(array[..., ::-1])[..., ::-1],
    "transposed": lambda copy, array: copy(array.T).T,
}
ROUTES = [
    ("dense", {"isa": "v4", "threads": 3}),
    ("transposed", {"isa": "v3", "threads": 2}),
    ("dense", {"isa": "v3", "threads": 1}),
    ("reversed", {"isa": "v4", "threads": 1}),
]
# A call with more elements leaves these out, and runs short of memory on two routes only.
SLOW_ROUTES = [("reversed", {"dispatch": "off"}), ("dense", {"dispatch": "verify"})]
MOST_SLOW_ELEMENTS = 4000


def each_array(function, value):
    if isinstance(value, dict):
        return {key: each_array(function, item) for key, item in value.items()}
    return function(value) if np.ndim(value) > 0 else value


def leaves(value):
    """Copies of all the numbers in it."""
    if isinstance(value, list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in leaves(item)]
    if names := getattr(getattr(value, "dtype", None), "names", None):
        return leaves([value[name] for name in names])
    return [] if value is None else [np.array(value)]


def assert_same(actual, expected):
    if isinstance(actual, str) or isinstance(expected, str):
        assert type(actual) is type(expected), f"{actual} is not {expected}"
        return
    for pair in zip(actual, expected, strict=True):
        assert_same_bits(*pair)


def through_a_plan(kernel, fixed):
    def call(*arguments):
        plan = kernel.prepare(*itertools.compress(arguments, fixed))
        return plan(*itertools.compress(arguments, np.logical_not(fixed)))

    return call


class Trial:
    def __init__(self, heap, arguments, counts):
        self.heap, self.arguments, self.counts = heap, arguments, counts
        self.before, self.expected = leaves(arguments), None

    def outcome(self, function, layout, options, refused=range(0)):
        """The results and the arguments afterwards, or the name of the error."""
        given = [
            each_array(lambda array: LAYOUTS[layout](self.heap.copy, array), argument)
            for argument in self.arguments
        ]
        with self.heap.watched(refused), kiln.options(**options):
            try:
                return leaves([function(*given), given])
            except (IndexError, MemoryError, ValueError) as error:
                failure = type(error).__name__
        assert_same(leaves(given), self.before)
        return failure

    def guard_both_ends(self, *call):
        for self.heap.state.guards_start in (True, False):
            outcome = self.outcome(*call)
            self.expected = outcome if self.expected is None else self.expected
            assert_same(outcome, self.expected)
            self.counts.update(calls=1, succeeded=not isinstance(outcome, str))

    def run_short(self, *call):
        """Of the memory that the last call asked for."""
        for refused in shortages(self.heap.state.requests, MOST_SHORTAGES):
            print("refusing", refused, flush=True)
            outcome = self.outcome(*call, refused)
            self.counts.update(shortages=1, refused=outcome == "MemoryError")
            if outcome != "MemoryError":
                assert_same(outcome, self.expected)


def main(path, kind, numbers):
    module, heap, counts = kiln.load(path), Heap(path), Counter()
    manifest = json.loads(module.__place__[0].library.manifest)
    ports = {entry["name"]: entry["parameters"] for entry in manifest["kernels"]}
    if kind == "scales":
        calls = subjects.calls_from(manifest, numbers)
    else:
        programs = map(subjects.GRAMMARS[kind], numbers)
        calls = itertools.chain.from_iterable(map(subjects.random_calls, programs))
    for name, arguments in calls:
        kernel, trial = getattr(module, name), Trial(heap, arguments, counts)
        fixed = [port["fixed"] for port in ports[name]]
        is_small = sum(leaf.size for leaf in trial.before) <= MOST_SLOW_ELEMENTS
        for function in [kernel, through_a_plan(kernel, fixed)][: 1 + any(fixed)]:
            for route in ROUTES + SLOW_ROUTES * is_small:
                print(name, function, [leaf.shape for leaf in trial.before], route, flush=True)
                trial.guard_both_ends(function, *route)
                if is_small or route in ROUTES[:2]:
                    trial.run_short(function, *route)
    print(json.dumps(counts))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], list(map(int, sys.argv[3:])))
