"""Extents, the slices that lead from one to another, and the scope of a tensor function."""

import random
from dataclasses import dataclass, field

from ..syntax import (
    Code,
    Expr,
    Grammar,
    Records,
    Scope,
    Variable,
    columns_of,
    comma_list,
    listed,
    python_shape,
    spell,
)

BATCH = "..."
# By what they hold in a call: any length, a few taps, a bound of a slice, a number of steps.
LENGTHS, TAPS, BOUNDS, STEPS = ("n", "m", "k", "b"), ("t", "s"), ("p", "q"), "steps"
MOST_AXES = 4
EXTENT_KINDS = ("symbol", "constant", "sum", "product", "cut")


class Compound(str):
    """An extent made of two, whose text reads the same in both languages."""

    def __new__(cls, left, right):
        self = super().__new__(cls, f"({left} {cls.symbol} {right})")
        self.parts = (left, right)
        return self


class Sum(Compound):
    symbol = "+"


class Product(Compound):
    symbol = "*"


class Cut(str):
    """The named length of `slices` of a `base`. A result spells it as `declared`, if it can."""

    def __new__(cls, name, base, slices, declared=None):
        self = super().__new__(cls, name)
        self.base, self.slices, self.declared = base, slices, declared
        return self


def plus(a, b):
    if isinstance(a, int) and isinstance(b, int):
        return a + b
    return a if b == 0 else b if a == 0 else Sum(a, b)


def times(a, b):
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    return a if b == 1 else b if a == 1 else Product(a, b)


def is_declarable(extent):
    """Whether a parameter can have it."""
    if isinstance(extent, Compound):
        return all(map(is_declarable, extent.parts))
    return not isinstance(extent, Cut)


def longest(extent, sizes):
    """Its length in a call, or for a slice the length of what was sliced."""
    if isinstance(extent, Compound):
        a, b = (longest(part, sizes) for part in extent.parts)
        return a + b if isinstance(extent, Sum) else a * b
    return longest(extent.base, sizes) if isinstance(extent, Cut) else sizes.get(extent, extent)


def replaced(shape, axis, *extents):
    return (*shape[:axis], *extents, *shape[axis + 1 :])


def named_axes(shape):
    return range(BATCH in shape, len(shape))


def text(value):
    return Expr(str(value), str(value))


def computed(index):
    return spell("{}", "computed({})", index)


def shape_list(shape):
    return Expr(f"[{listed(shape)}]", python_shape(shape))


def per_axis(shape, items):
    """The list that a builtin takes, with items for the named axes."""
    return f"[{listed([BATCH] * (BATCH in shape) + list(items))}]"


def slice_of(start="", stop="", step=1):
    bounds = [bound if isinstance(bound, Expr) else text(bound) for bound in (start, stop)]
    return spell("{}:{}" + (f":{step}" if step != 1 else ""), None, *bounds)


ALL = slice_of()


def trim(before, after):
    return slice_of(before or "", -after or "")


def sliced_range(extent, sizes):
    if not isinstance(extent, Cut):
        return range(longest(extent, sizes))
    names = {"whole": sliced_range(extent.base, sizes), "computed": int, **sizes}
    return eval(f"whole[{extent.slices[0].python}]", names)


def is_always_empty(base, item):
    """Going by a few calls."""
    symbols, rng = (*LENGTHS, *TAPS, *BOUNDS, STEPS), random.Random(0)
    calls = [{symbol: rng.choice([1, 2, 5, 50, 500]) for symbol in symbols} for _ in range(8)]
    return not any(sliced_range(Cut("", base, [item]), sizes) for sizes in calls)


def select(array, key):
    return spell("{}[{}]", "select({}, np.s_[{}])", array, key)


class TensorGrammar(Grammar):
    def generate(self, scope, dtype, shape, depth):
        scope.note(shape)
        return super().generate(scope, dtype, shape, depth)


TENSORS = TensorGrammar()


@dataclass
class TensorScope(Scope):
    # A function's nested scopes share these, and add to them.
    parameters: list = field(default_factory=list)
    cuts: list = field(default_factory=list)
    # Each shape in the kernel, with the extents of the loops around it: what a call costs.
    work: set = field(default_factory=set)
    repeats: tuple = ()
    # The chance that a leaf is a variable rather than a new parameter.
    reuse: float = 0.7
    in_records: float = 0
    # Most stencils of one kernel leave out the same, since only those are tiled together.
    border: int = 2

    def note(self, shape, *repeats):
        self.work.add((shape, self.repeats + repeats))

    def parameter(self, dtype, shape, mutable=False):
        self.note(shape)
        value = Variable(self.draft.name("a"), dtype, shape, mutable)
        if shape and BATCH not in shape and self.chance(self.in_records):
            value = self.records_with(value)
        self.parameters.append(value)
        if mutable:
            self.declare(value)
            self.mutated += tuple(columns_of([value]))
        return columns_of([value])[-1]

    def records_with(self, array):
        """Records whose last field is the array, which in an array of structs is not dense."""
        rank = len(array.shape) - (len(array.shape) > 1 and array.shape[-1] in range(9))
        fields = (Variable("w", self.any_type()), Variable("x", array.dtype, array.shape[rank:]))
        name = self.draft.global_name("S")
        members = listed(f"{member.name}: {member.type}" for member in fields)
        self.draft.declarations += Code([f"shape({name}) {{ {members} }}"])
        return Records(array.name, name, fields, array.shape[:rank], array.mutable)

    def visible(self):
        return [c for c in columns_of(self.parameters) if not c.mutable] + self.variables

    def any_symbol(self):
        return self.rng.choice(self.extents)

    def any_extent(self, declarable=False):
        (kind,) = self.rng.choices(EXTENT_KINDS, self.draft.extent_weights)
        if kind == "constant":
            return self.rng.choice([1, 2, 2, 3, 3, 4, 5, 8, 8, 16, 17, 130])
        if kind == "symbol" or (kind == "cut" and declarable):
            return self.any_symbol()
        if kind == "cut":
            return self.any_cut(self.any_symbol() if self.chance(0.8) else self.any_extent())
        other = self.rng.choice([2, 2, 3, 4, 8, self.any_symbol()])
        parts = self.rng.sample([self.any_extent(declarable), other], 2)
        return plus(*parts) if kind == "sum" else times(*parts)

    def fresh_shape(self, rank=None, declarable=False):
        rank = self.rng.choice([1, 1, 2, 2, 2, 2, 3, 3, 4]) if rank is None else rank
        return tuple(self.any_extent(declarable) for _ in range(rank))

    def any_array_shape(self):
        shapes = [v.shape for v in self.visible() if v.shape]
        return self.pick(shapes) if shapes and self.chance(0.75) else self.fresh_shape()

    def any_bound(self, counters=()):
        if self.chance(0.55) and not counters:
            return self.rng.choice(["", "", "", 0, 1, 1, 2, 3, 9, 100, -1, -1, -2, -3, -9])
        forms = ["{}"] * 4 + ["{} + 1", "{} + 3", "2 * {}", "div({}, 2)"]
        name = self.rng.choice([*BOUNDS, *BOUNDS, *self.extents, *counters * 8])
        form = self.rng.choice(forms)
        return computed(spell(form, form.replace("div({}, 2)", "{} // 2"), text(name)))

    def any_slice(self, counters=()):
        step = self.rng.choice([1, 1, 1, 1, 2, 2, 3, -1, -1, -2])
        return slice_of(self.any_bound(counters), self.any_bound(counters * self.chance(0.5)), step)

    def cut(self, base, slices, declared=None):
        known = [cut for cut in self.cuts if (cut.base, cut.slices) == (base, slices)]
        if not known:
            self.cuts.append(Cut(self.draft.name("e"), base, slices, declared))
        return known[0] if known else self.cuts[-1]

    def trimmed(self, base, count):
        """`count` fewer elements, which may be missing from either end."""
        if count == 0 or (isinstance(base, int) and base <= count):
            return base
        slices = [trim(before, count - before) for before in range(count + 1)]
        return self.cut(base, slices, f"({base} - {count})" if is_declarable(base) else None)

    def any_cut(self, base):
        item = self.any_slice()
        # Kiln refuses to index an axis that it knows to be empty.
        if isinstance(base, int) or is_always_empty(base, item) or self.chance(0.35):
            return self.trimmed(base, self.rng.choice([1, 1, 2, 2, 3, 9]))
        return self.cut(base, [item])

    def axis_text(self, shape, axis):
        return axis - len(shape) if BATCH in shape or self.chance(0.4) else axis

    def key(self, shape, items):
        """What stands in the brackets, given an item for some places. The others are whole."""
        key = [items.get(axis, ALL) for axis in range(len(shape))]
        first, last = min(items), max(items)
        if BATCH in shape or (first > 0 and self.chance(0.3)):
            return comma_list([text("..."), *key[first:]])
        return comma_list(key[: last + 1] if self.chance(0.7) else key)
