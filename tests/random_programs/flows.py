"""The production for flows. A chain is planned first, since any op may use any slot."""

from dataclasses import dataclass, field, replace

from .expressions import expression, typed_literal
from .model import COMBINERS
from .statements import accumulation, assignment, bind, counted, small_bound, statements
from .syntax import (
    STATEMENTS,
    Code,
    Expr,
    Records,
    Variable,
    line,
    listed,
    python_shape,
    python_tuple,
    spell,
)

OP_WEIGHTS = {
    "self": 10,
    "reduce": 8,
    "step": 5,
    "pairwise": 3,
    "reduce(pairs)": 1.5,
    "reduce(exact)": 1,
    "scan": 1,
}
FOLDS = ("reduce", "reduce(pairs)")
OVER_PAIRS = ("pairwise", "reduce(pairs)")
# Past 8 elements, a slot of floats has an order of its own, which test_flows.py checks.
BINS = [(20,), (1000,)]
SLOT_SHAPES = [()] * 9 + [(3,), (8,), *BINS]


@dataclass
class Slot:
    variable: Variable
    # None where any update is allowed.
    combiner: str | None
    start: Expr | None

    def declaration(self):
        start = f" = {self.start.kiln}" if self.start else ""
        return f"{self.variable.name}[{self.variable.type}]{start}"

    def restart(self):
        variable = self.variable
        start = (
            self.start.python
            if self.start
            else f"default_start('{self.combiner}', {variable.dtype})"
        )
        return f"{variable.python} = full({start}, {python_shape(variable.shape)})"


@dataclass
class Op:
    kind: str
    slots: list = field(default_factory=list)
    children: list = field(default_factory=list)
    header: Expr | None = None
    body: Code | None = None
    reads: set = field(default_factory=set)
    updates: set = field(default_factory=set)

    @property
    def has_bins(self):
        return any(slot.variable.shape in BINS for slot in self.slots)

    @property
    def folded(self):
        """The slots that take the blocked order."""
        in_index_order = self.has_bins and self.kind in OVER_PAIRS
        return [slot for slot in self.slots if slot.combiner and not in_index_order]


def flattened(ops):
    return [each for op in ops for each in (op, *flattened(op.children))]


def declare_shape(scope):
    """Gives the name and the leaves of a new shape."""
    rng, leaves = scope.rng, []
    common = rng.choice(["f64", "f32", None, None])
    for name in rng.sample("xyzuvw", rng.randint(1, 6)):
        dtype = common if common and scope.chance(0.9) else rng.choice(scope.draft.types)
        leaves.append(Variable(name, dtype, rng.choice([()] * 10 + [(3,), (3,), (2, 3)])))
    name = scope.draft.global_name("S")
    members = [f"{leaf.name}: {leaf.type}" for leaf in leaves]
    if len(leaves) > 2 and scope.chance(0.3):
        scope.draft.declarations += Code([f"shape({name}_at) {{ {listed(members[-2:])} }}"])
        members[-2:] = [f"at: {name}_at"]
        leaves[-2:] = [replace(leaf, name="at." + leaf.name) for leaf in leaves[-2:]]
    scope.draft.declarations += Code([f"shape({name}) {{ {listed(members)} }}"])
    return name, tuple(leaves)


def element_scope(scope):
    """Nothing outside a body can be assigned, returned or broken out of."""
    frozen = {
        name: [replace(v, mutable=False) for v in getattr(scope, name)]
        for name in ("variables", "records")
    }
    return scope.nested(
        per_element=True, in_loop=False, results=None, room=min(scope.room, 2), **frozen
    )


def row(scope, records, position):
    """A record literal. Its twin fills one row of the columns."""
    values = [expression(scope, leaf.dtype, leaf.shape, 1) for leaf in records.fields]
    pairs = list(zip(records.fields, values, strict=True))
    members = [f"{leaf.name}: {value.kiln}" for leaf, value in pairs if "." not in leaf.name]
    if inner := [f"{leaf.name[3:]}: {value.kiln}" for leaf, value in pairs if "." in leaf.name]:
        members.append(f"at: {{ {listed(inner)} }}")
    twin = [
        f"{c.python}[{position}] = {v.python}" for c, v in zip(records.columns, values, strict=True)
    ]
    return f"{{ {listed(members)} }}", twin


def any_source(scope):
    """Gives the records that the flow works on, and the code that starts it."""
    name = scope.draft.name("c")
    if scope.records and scope.chance(0.8):
        given = scope.pick(scope.records)
        if given.mutable:
            return given, Code([f"init({given.name})"])
        records = replace(given, name=name)
        copies = [
            f"{a.python} = {b.python}" for a, b in zip(records.columns, given.columns, strict=True)
        ]
        return records, Code([f"init({given.name})"], copies)
    is_generated = scope.extents and scope.chance(0.7)
    count = scope.pick(scope.extents) if is_generated else scope.rng.randint(1, 6)
    records = Records(name, *declare_shape(scope), (count,))
    empty = [f"{c.python} = np.empty({python_shape(c.shape)}, {c.dtype})" for c in records.columns]
    inner = replace(element_scope(scope), room=0)
    if is_generated:
        counter = counted(scope, inner, count).kiln
        text, twin = row(inner, records, counter)
        loop = Code([], twin).under(Expr("", f"for {counter} in span(0, {count})"))
        return records, Code(
            [f"init({records.dtype}, {counter} in 0..{count}) {text}"], empty
        ) + loop
    texts, twins = zip(*(row(inner, records, position) for position in range(count)), strict=True)
    return records, Code([f"init({records.dtype}) {{ {listed(texts)} }}"], sum(twins, empty))


def any_slot(scope, kind):
    combiner = scope.rng.choice([*COMBINERS, *"+++++"]) if kind in FOLDS else None
    shape = scope.rng.choice(SLOT_SHAPES) if combiner in ("+", "min", None) else ()
    kinds = "b" if combiner in ("and", "or") else "iu" if shape in BINS else "iuf"
    variable = Variable(scope.draft.name("s"), scope.any_type(kinds), shape)
    has_start = combiner is None or scope.chance(0.3)
    return Slot(variable, combiner, typed_literal(scope, variable.dtype) if has_start else None)


def plan(scope, depth=0):
    ops = []
    for kind in scope.rng.choices(
        list(OP_WEIGHTS), list(OP_WEIGHTS.values()), k=scope.rng.randint(1, 3 - (depth > 0))
    ):
        if kind == "step" and depth < 2:
            ops.append(Op(kind, children=plan(scope, depth + 1)))
        elif kind in ("step", "self", "pairwise"):
            ops.append(Op("pairwise" if kind == "pairwise" else "self"))
        else:
            ops.append(Op(kind, [any_slot(scope, kind) for _ in range(scope.rng.randint(1, 3))]))
    return ops


def elements_of(records, op):
    """`k`, and for an op over pairs `k.other`."""
    names = ["k", "k.other"] if op.kind in OVER_PAIRS else ["k"]
    is_writable = op.kind in ("self", "pairwise", "scan")
    return [replace(records, name=name, shape=(), mutable=is_writable) for name in names]


def position_of(element):
    return Variable(f"index({element.name})", "i64")


def body_scope(scope, records, op, slots):
    inner = element_scope(scope)
    others = [slot for slot in slots if slot not in op.slots]
    if scope.chance(0.3):
        inner.declare(*(slot.variable for slot in others))
    folded = [slot for slot in op.slots if slot.combiner]
    if op.kind in ("self", "pairwise") and scope.chance(0.15):
        folded = [slot for slot in others if slot.combiner][:1]
    inner.accumulators = [(slot.variable, slot.combiner) for slot in folded]
    inner.declare(*(replace(s.variable, mutable=True) for s in op.slots if not s.combiner))

    # The fast kind of `pairwise` only accumulates into fields that it does not read.
    combiners = {}
    if op.kind == "pairwise" and scope.chance(0.75):
        numeric = [leaf for leaf in records.fields if leaf.dtype != "bool"]
        for leaf in scope.rng.sample(numeric, (len(numeric) + 1) // 2):
            combiners[leaf] = scope.rng.choice(["+", "+", "+", "+", "*", "min", "max"])
    for element in elements_of(records, op):
        inner.declare(position_of(element))
        inner.counters.append((position_of(element), records.shape[0]))
        for leaf, column in zip(records.fields, element.columns, strict=True):
            if leaf in combiners:
                inner.accumulators.append((column, combiners[leaf]))
            else:
                inner.declare(replace(column, mutable=column.mutable and not combiners))
    return inner


def fill(scope, records, op, slots):
    """Generates the body of `op`, or the range and the ops of a step."""
    draft = scope.draft
    if op.kind == "step":
        inner = scope.nested(room=scope.room)
        first, end = scope.rng.choice("001"), small_bound(element_scope(scope))
        if all(child.kind in ("self", "reduce") for child in op.children) and scope.chance(0.15):
            end = Expr("130", "130")
        counter = counted(scope, inner)
        kiln = f"step({counter.kiln} in {first}..{{}})"
        op.header = spell(kiln, f"for {counter.python} in span({first}, {{}})", end)
        for child in op.children:
            fill(inner, records, child, slots)
        return
    draft.has_pairs |= op.kind in OVER_PAIRS
    inner = body_scope(scope, records, op, slots)
    reads, updates = len(draft.reads), len(draft.updates)
    targets = [v for v in inner.variables if v.mutable]
    op.body = statements(inner, 0, 2)
    for accumulator in inner.accumulators:
        # No edit may remove it, since it decides where its slot starts.
        op.body += accumulation.__wrapped__(inner, accumulator)
        for _ in range(scope.rng.randint(0, 3) * (accumulator[0].shape in BINS)):
            op.body += accumulation(inner, accumulator)
    for target in scope.rng.sample(targets, min(len(targets), 2)):
        op.body += assignment(inner, target)
    names = {slot.variable.name for slot in slots}
    op.reads, op.updates = names & set(draft.reads[reads:]), names & set(draft.updates[updates:])


def chain_text(ops):
    lines = []
    for op in ops:
        inside = chain_text(op.children) or [s.declaration() for s in op.slots] + op.body.kiln
        header = op.header.kiln if op.header else op.kind
        lines += Code(inside).under(Expr(("|> " if lines else "") + header, "")).kiln
    return lines


def pass_twin(records, op):
    """One walk over the records. It reads and writes copies, so that indexing sees old values."""
    count, columns = records.shape[0], records.columns
    first, *second = elements_of(records, op)
    here = position_of(first).python
    loads, stores = [], []
    for element in (first, *second):
        for column, leaf in zip(columns, element.columns, strict=True):
            place = f"new_{column.python}[{position_of(element).python}]"
            loads.append(f"{leaf.python} = {place}.copy()")
            stores.append(f"{place} = {leaf.python}")
    body = Code([], loads + op.body.python + stores * first.mutable)
    for other in second:
        body = body.under(Expr("", f"for {position_of(other).python} in span({here} + 1, {count})"))
    terms = [slot.variable.python for slot in op.folded]
    body = (
        Code([], [f"{term} = terms_{term}[{here}].copy()" for term in terms])
        + body
        + Code([], [f"terms_{term}[{here}] = {term}" for term in terms])
    )
    return (
        Code([], [slot.restart() for slot in op.slots if op.kind == "scan"])
        + Code([], [f"new_{c.python} = {c.python}.copy()" for c in columns])
        + body.under(Expr("", f"for {here} in span(0, {count})"))
        + Code([], [f"{c.python} = new_{c.python}" for c in columns])
    )


def combines_once(op):
    """Whether the terms of the reduces under `op` run on until it ends: see numerics.md."""
    if op.kind != "step":
        return True
    inside = flattened(op.children)
    updated = set().union(*(each.updates for each in inside))
    return all(
        each.kind in ("self", "reduce", "step")
        and not (each.kind == "self" and each.updates)
        and not each.reads & updated
        and not each.has_bins
        for each in inside
    )


def op_twin(records, op, is_combined_later=False):
    combines_here = not is_combined_later and combines_once(op)
    if op.kind == "step":
        twins = (
            op_twin(records, child, is_combined_later or combines_here) for child in op.children
        )
        code = sum(twins, Code()).under(Expr("", op.header.python))
    else:
        code = pass_twin(records, op)
    for slot in (s for each in flattened([op]) for s in each.folded if combines_here):
        name, combiner = slot.variable.python, repr(slot.combiner)
        shape = python_tuple(records.shape + slot.variable.shape)
        start = f"terms_{name} = full(identity({combiner}, {slot.variable.dtype}), {shape})"
        join = f"{name} = COMBINERS[{combiner}](held_{name}, blocked({combiner}, terms_{name}))"
        code = (
            Code(
                [],
                [f"spend({records.shape[0]} * {name}.size // 50)", f"held_{name} = {name}", start],
            )
            + code
            + Code([], [join])
        )
    return code


def any_exit(scope, records, slots):
    """Gives the declarations to put before the flow, and an exit that assigns to them."""
    if slots and (records.mutable or scope.chance(0.7)):
        header = "| reduce r |>"
        bound = [(s.variable, Expr("r." + s.variable.name, s.variable.python)) for s in slots]
    elif not records.mutable:
        header = f"| computed {records.name} |>"
        bound = [(column, column.expr) for column in records.columns]
    else:
        return Code(), Code()
    before, inside = Code(), Code()
    for source, value in bound:
        shape = Expr(f"[{listed(source.shape)}]", python_shape(source.shape))
        start = typed_literal(scope, source.dtype)
        start = spell("full({}, {})", None, start, shape) if source.shape else start
        variable, code = bind(scope, start, source.dtype, source.shape, mutable=True)
        before += code
        inside += line("{} = {}", None, variable.expr, value)
    return before, inside.under(Expr(header, ""))


@STATEMENTS.production(2)
def flow(scope):
    if scope.per_element or scope.room <= 0:
        return None
    records, source = any_source(scope)
    ops = plan(scope)
    slots = [slot for op in flattened(ops) for slot in op.slots]
    for op in ops:
        fill(scope, records, op, slots)
    first, *rest = chain_text(ops)
    chain = Code(["| kernel k |> " + first, *rest], [slot.restart() for slot in slots])
    twin = sum((op_twin(records, op) for op in ops), Code())
    before, exit_ = any_exit(scope, records, slots)
    return before + source + chain + twin + exit_
