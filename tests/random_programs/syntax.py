"""Kiln text paired with Python text, and what a production may use where it stands."""

import functools
import itertools
import random
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from .model import DTYPES

# The type variable of a generic kernel, which lists both float types.
GENERIC = "T"
# Floats come up most, as they do in real kernels.
TYPES = [*DTYPES, "f64", "f64", "f64", "f32", "f32", "i64", "i32"]
AWKWARD_NAMES = (
    *("i", "i_2", "j", "t_2", "t_3", "at", "frame", "result", "result_2", "temporary", "sum_terms"),
    *("size", "active", "first_row", "rows", "block", "stride", "add", "multiply", "load", "top"),
    *("left", "width", "stage", "column", "int", "new", "rt", "temporary_memory", "is_interior"),
)


def kind_of(dtype):
    """NumPy's letter: b, i, u or f."""
    return "f" if dtype == GENERIC else DTYPES[dtype].kind


def is_constant(shape):
    return all(isinstance(extent, int) for extent in shape)


def listed(items):
    return ", ".join(map(str, items))


def python_tuple(items):
    return "(" + "".join(f"{item}, " for item in items) + ")"


def python_shape(shape):
    return python_tuple("*batch" if extent == "..." else extent for extent in shape)


def type_text(dtype, shape):
    return f"{dtype}[{listed(shape)}]" if shape else dtype


@dataclass(frozen=True)
class Expr:
    kiln: str
    python: str


def spell(kiln, python, *operands):
    """Fills the `{}` of both templates; `python` is None where it reads the same."""
    return Expr(
        kiln.format(*(operand.kiln for operand in operands)),
        (python or kiln).format(*(operand.python for operand in operands)),
    )


def comma_list(operands):
    return spell(listed(["{}"] * len(operands)), None, *operands)


@dataclass
class Code:
    """Lines of both languages, which need not pair up one to one."""

    kiln: list = field(default_factory=list)
    python: list = field(default_factory=list)

    def __add__(self, other):
        return Code(self.kiln + other.kiln, self.python + other.python)

    def under(self, header):
        """This code as the block of `header`; a language whose header is empty gets no block."""
        kiln, python = (["    " + text for text in lines] for lines in (self.kiln, self.python))
        return Code(
            [header.kiln + " {", *kiln, "}"] if header.kiln else self.kiln,
            [header.python + ":", *(python or ["    pass"])] if header.python else self.python,
        )


def line(kiln, python, *operands):
    text = spell(kiln, python, *operands)
    return Code([text.kiln], [text.python])


@dataclass(frozen=True)
class Variable:
    """A scalar or an array. Each field of a record is one, with a name such as `pts.at.x`."""

    name: str
    dtype: str
    shape: tuple = ()
    mutable: bool = False
    fixed: bool = False

    @property
    def python(self):
        return re.sub(r"\W", "_", self.name)

    @property
    def expr(self):
        return Expr(self.name, self.python)

    @property
    def type(self):
        return type_text(self.dtype, self.shape)


@dataclass(frozen=True)
class Records:
    """One record, or an array of them. `fields` are the leaves of the shape, named by path."""

    name: str
    dtype: str
    fields: tuple
    shape: tuple = ()
    mutable: bool = False
    fixed: bool = False

    @property
    def type(self):
        return type_text(self.dtype, self.shape)

    @property
    def columns(self):
        return [
            Variable(f"{self.name}.{leaf.name}", leaf.dtype, self.shape + leaf.shape, self.mutable)
            for leaf in self.fields
        ]


def columns_of(values):
    return [c for v in values for c in (v.columns if isinstance(v, Records) else [v])]


def with_awkward_names(source, seed):
    """In every fifth program, variables have the names that generated code likes for itself."""
    names = random.Random(seed).sample(AWKWARD_NAMES, len(AWKWARD_NAMES)) * (seed % 5 == 0)
    new = dict(zip(dict.fromkeys(re.findall(r"\b[avj]\d+\b", source)), names, strict=False))
    return re.sub(r"\w+", lambda word: new.get(word[0], word[0]), source)


@dataclass
class Site:
    """One use of a production, and what it made: an expression of `form`, or else statements."""

    number: int
    form: tuple
    made: Expr | Code | None = None
    reads: list = field(default_factory=list)
    updates: list = field(default_factory=list)
    inner: list = field(default_factory=list)

    def descendants(self):
        return [each for site in self.inner for each in (site, *site.descendants())]

    def stand_ins(self):
        return [site for site in self.descendants() if site.form == self.form]


# As an edit: the site becomes a variable, a constant or no statement.
PLAIN = -1


@dataclass
class Draft:
    """What all the productions of one program share."""

    seed: int
    # By the number of a site: PLAIN, or the number of the site within it that takes its place.
    edits: dict = field(default_factory=dict)
    # An exact program keeps to what the model can reproduce bit for bit.
    exact: bool = True
    has_pairs: bool = False
    helpers_left: int = 3
    declarations: Code = field(default_factory=Code)
    # The names of the variables read and of the accumulators updated so far.
    reads: list = field(default_factory=list)
    updates: list = field(default_factory=list)

    def __post_init__(self):
        self.rng = random.Random(self.seed)
        self._numbers, self._site_numbers = itertools.count(), itertools.count()
        self.site = Site(PLAIN, ())
        self.expressions, self.statements = EXPRESSIONS, STATEMENTS
        # Each program has a style of its own, so that rare constructs meet each other often.
        self.emphasis = defaultdict(lambda: self.rng.choice([0.02, 0.3, 1, 1, 1, 4]))
        self.depth = self.rng.choice([1, 2, 2, 3])
        self.risk_of_bad_index = self.rng.choice([0, 0.03, 0.03, 0.3])
        self.types = (*TYPES, *self.rng.sample(TYPES, self.rng.randint(0, 2)) * 40)

    def name(self, stem):
        return f"{stem}{next(self._numbers)}"

    def take_helper(self):
        self.helpers_left -= 1
        return self.helpers_left >= 0

    def global_name(self, stem):
        return self.name(f"{stem}{self.seed}_")

    def new_site(self, form):
        return Site(next(self._site_numbers), form)

    def texts(self):
        """The source and the twin, without the helpers that nothing calls."""
        source, twin = ("\n".join(lines) + "\n" for lines in vars(self.declarations).values())
        kept = ""
        for declaration in reversed(re.findall(r"^\w.*\n(?:[ }].*\n)*", source, re.MULTILINE)):
            name = re.search(r"\w+\d+_\w+", declaration.partition("{")[0])
            if not kept or not name or name[0] in kept:
                kept = declaration + kept
        return with_awkward_names(kept, self.seed), twin if self.exact else None


@dataclass
class Scope:
    draft: Draft
    variables: list = field(default_factory=list)
    records: list = field(default_factory=list)
    # Pairs of a variable and its combiner: they can be updated here, but not read.
    accumulators: list = field(default_factory=list)
    # Pairs of a loop counter or a position and its extent, which make likely indices.
    counters: list = field(default_factory=list)
    extents: tuple = ()
    is_generic: bool = False
    # What `return` gives, where it is allowed, and the `mut` parameters that its twin adds.
    results: list | None = None
    mutated: tuple = ()
    per_element: bool = False
    in_loop: bool = False
    may_reduce: bool = True
    # How many more blocks and calls may nest.
    room: int = 3

    @property
    def rng(self):
        return self.draft.rng

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, choices):
        """Prefers later choices, so that recent variables are used. None if there are none."""
        choices = list(choices)
        return self.rng.choices(choices, range(2, len(choices) + 2))[0] if choices else None

    def any_type(self, kinds="biuf"):
        types = self.draft.types + (GENERIC,) * (self.is_generic * len(self.draft.types) // 2)
        return self.rng.choice([dtype for dtype in types if kind_of(dtype) in kinds])

    def visible(self):
        return self.variables

    def can_use_whole(self, shape):
        return is_constant(shape) or not self.per_element

    def any_array_shape(self):
        shapes = [v.shape for v in self.variables if v.shape and self.can_use_whole(v.shape)]
        return self.rng.choice([*shapes, *shapes, (3,)])

    def read(self, variable):
        self.draft.reads.append(variable.name)
        return variable.expr

    def declare(self, *values):
        self.variables += columns_of(values)
        self.records += [value for value in values if isinstance(value, Records)]

    def nested(self, **changes):
        copies = {name: list(getattr(self, name)) for name in ("variables", "records", "counters")}
        return replace(self, **(copies | {"room": self.room - 1} | changes))


def plain(scope, dtype=None, shape=None):
    """The simplest thing of a form. It draws no random number, so all else stays as it was."""
    if dtype is None:
        return Code()
    for variable in scope.visible():
        if (variable.dtype, variable.shape) == (dtype, shape):
            return scope.read(variable)
    one = Expr(f"{dtype}(1)", f"cast(1, {dtype})")
    extents = Expr(f"[{listed(shape)}]", python_shape(shape))
    return spell("full({}, {})", None, one, extents) if shape else one


def editable(production):
    """Records each use as a site, and replaces what it made if the draft says so."""

    @functools.wraps(production)
    def use(scope, *arguments, **keywords):
        draft = scope.draft
        outer, reads, updates = draft.site, len(draft.reads), len(draft.updates)
        draft.site = site = draft.new_site(arguments[:2] if len(arguments) == 3 else ())
        site.made = production(scope, *arguments, **keywords)
        draft.site = outer
        if site.made is None:
            return None
        if (edit := draft.edits.get(site.number)) is not None:
            del draft.reads[reads:], draft.updates[updates:]
            stand_in = next((each for each in site.stand_ins() if each.number == edit), None)
            site.made = stand_in.made if stand_in else plain(scope, *site.form)
            site.inner = stand_in.inner if stand_in else []
            draft.reads += stand_in.reads if stand_in else []
            draft.updates += stand_in.updates if stand_in else []
        site.reads, site.updates = draft.reads[reads:], draft.updates[updates:]
        outer.inner.append(site)
        return site.made

    return use


class Grammar:
    """Weighted productions. One that does not apply where it stands returns None."""

    def __init__(self, weights=()):
        self.weights = dict(weights)

    def terminal(self, function):
        """Names what ends an expression that is deep enough."""
        self.leaf = function
        return function

    def production(self, weight):
        def register(function):
            function = editable(function)
            self.weights[function] = weight
            return function

        return register

    def generate(self, scope, *arguments):
        # By name, so that a seed does not depend on the order of imports.
        functions = sorted(self.weights, key=lambda function: function.__name__)
        weights = [self.weights[f] * scope.draft.emphasis[f] for f in functions]
        while True:
            (function,) = scope.rng.choices(functions, weights)
            if (made := function(scope, *arguments)) is not None:
                return made


EXPRESSIONS = Grammar()
STATEMENTS = Grammar()
