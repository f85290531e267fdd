"""Statements on arrays: slice assignment, stencils under `for`, and fns that run per element."""

import re
from dataclasses import replace
from functools import partial

from .. import statements as common
from ..expressions import expression, literal
from ..functions import declare_function, with_some_fixed
from ..syntax import Code, Expr, Grammar, Variable, comma_list, kind_of, line, python_shape, spell
from .movement import broadcasting, index_into, narrower
from .shapes import (
    BATCH,
    BOUNDS,
    LENGTHS,
    MOST_AXES,
    STEPS,
    TAPS,
    TENSORS,
    TensorScope,
    is_declarable,
    named_axes,
    select,
    text,
)

UPDATES = Grammar(
    {
        common.binding: 10,
        common.assignment: 5,
        common.swap: 2,
        common.branch: 2,
        common.early_break: 2,
        common.early_return: 5,
        common.requirement: 0.5,
    }
)
production = UPDATES.production


def declare(scope, heading, name, results, body):
    """Declares the function of `scope`, with the integers and lengths that it came to name."""
    for cut in reversed(scope.cuts):
        if re.search(rf"\b{cut}\b", "\n".join(body.kiln + body.python)):
            part = select(spell(f"arange({cut.base})", f"np.arange({cut.base})"), cut.slices[0])
            body = line(f"const {cut} = {{}}.len", f"{cut} = len({{}})", part) + body
    is_kernel = heading.endswith("kernel")
    if is_kernel and scope.draft.edits:
        words = re.findall(r"\w+", " ".join(body.kiln))
        scope.parameters[:] = [
            p for p in scope.parameters if p.name in words or p.mutable or BATCH in p.shape
        ]
    written = " ".join([*body.kiln, *(v.type for v in scope.parameters + results)])
    bound = {extent for parameter in scope.parameters for extent in parameter.shape}
    scope.parameters += [
        Variable(symbol, "i64")
        for symbol in (*LENGTHS, *TAPS, *BOUNDS, STEPS)
        if symbol not in bound and re.search(rf"\b{symbol}\b", written)
    ]
    if is_kernel:
        scope.parameters[:] = with_some_fixed(scope.draft, scope.parameters)
    declare_function(scope.draft, f"{heading} {name}", name, scope.parameters, results, body)


def assign(scope, target, key, value, symbol):
    combined = f"select({{0}}, np.s_[{{1}}]) {symbol} ({{2}})" if symbol else "{2}"
    python = f"{{0}} = assign({{0}}, np.s_[{{1}}], {combined})"
    return line(f"{{0}}[{{1}}] {symbol}= {{2}}", python, target.expr, key, value)


def any_target(scope):
    return scope.pick(v for v in scope.variables if v.mutable and named_axes(v.shape))


@production(25)
def part_assignment(scope):
    """To slices, rows, columns and gathered places. The right side often reads the target."""
    if (target := any_target(scope)) is None:
        return None
    shape, items = list(target.shape), {}
    axes = scope.rng.sample(named_axes(shape), scope.rng.randint(1, len(named_axes(shape))))
    counted = [extent for _, extent in scope.counters]
    for axis in axes:
        if scope.chance(0.85 if shape[axis] in counted else 0.25):
            items[axis], shape[axis] = index_into(scope, shape[axis]), None
        elif len(axes) == 1 and scope.chance(0.15):
            count = scope.any_extent()
            items[axis], shape[axis] = index_into(scope, shape[axis], (count,)), count
        else:
            shape[axis] = scope.any_cut(shape[axis])
            if shape[axis] != target.shape[axis]:
                items[axis] = scope.rng.choice(shape[axis].slices)
    if not items:
        return None
    shape = tuple(extent for extent in shape if extent is not None)
    scope.note(shape)
    if shape and scope.chance(0.2):
        shape = scope.rng.choice([(), narrower(scope, shape)])
    inner = scope.nested(reuse=0.9, room=scope.room)
    inner.declare(target, target)
    value = expression(inner, target.dtype, shape, scope.rng.choice([0, 1, 2]))
    symbol = common.any_operator(scope, target.dtype)
    return assign(scope, target, scope.key(target.shape, items), value, symbol)


@production(8)
def moving_assignment(scope):
    """To a slice whose bounds depend on a counter."""
    counters = [counter.name for counter, _ in scope.counters]
    if not counters or (target := any_target(scope)) is None:
        return None
    axis = scope.rng.choice(named_axes(target.shape))
    key = scope.key(target.shape, {axis: scope.any_slice(counters)})
    value = select(expression(scope, target.dtype, target.shape, 1), key)
    return assign(scope, target, key, value, common.any_operator(scope, target.dtype))


def weighted_sum(scope, dtype, terms):
    total = terms[0]
    for term in terms[1:]:
        if scope.chance(0.3):
            term = spell("{} * {}", None, literal(scope, dtype), term)
        total = spell(f"{{}} {scope.rng.choice('++-')} {{}}", None, total, term)
    scale = scope.rng.choice(["0.25", "0.2"]) if kind_of(dtype) == "f" else "3"
    return spell(f"{scale} * ({{}})", None, total)


@production(3)
def stencil(scope):
    """The interior of one array from the neighbours in it, or in others of its type."""
    if (target := any_target(scope)) is None or target.dtype == "bool":
        return None
    shape = list(target.shape)
    for axis in named_axes(shape):
        border = scope.border if scope.chance(0.8) else scope.rng.choice([0, 0, 1, 2, 3, 4])
        shape[axis] = scope.trimmed(shape[axis], border)
    cuts = {axis: cut for axis, cut in enumerate(shape) if cut != target.shape[axis]}
    if not cuts:
        return None
    centre = {axis: cut.slices[len(cut.slices) // 2] for axis, cut in cuts.items()}
    arrays = [v for v in scope.visible() if v.type == target.type]
    arrays = scope.rng.sample(arrays, min(len(arrays), scope.rng.randint(1, 2)))
    terms = []
    for _ in range(scope.rng.randint(1, 5)):
        moved = {a: scope.rng.choice(cut.slices) for a, cut in cuts.items() if scope.chance(0.7)}
        terms.append(select(scope.pick(arrays).expr, scope.key(shape, centre | moved)))
    if scope.chance(0.3):
        other = scope.rng.choice([tuple(shape), narrower(scope, shape), ()])
        terms.append(expression(scope, target.dtype, other, 1))
    value = weighted_sum(scope, target.dtype, terms)
    return assign(scope, target, scope.key(shape, centre), value, scope.rng.choice(["", "", "+"]))


@production(1)
def whole_stencil(scope):
    """Periodic, or with a padded border."""
    if (target := any_target(scope)) is None or target.dtype == "bool" or BATCH in target.shape:
        return None
    rank, terms = len(target.shape), [target.expr]
    how = scope.rng.choice([None, text(""), Expr(", mode=edge", ", mode='edge'")])
    for _ in range(scope.rng.randint(1, 4)):
        array = scope.pick(v for v in scope.visible() if v.type == target.type).expr
        if how is None:
            form = f"roll({{}}, {scope.rng.choice([1, -1])}, axis={scope.rng.randrange(rank)})"
            terms.append(spell(form, "np." + form, array))
        else:
            key = text(", ".join(scope.rng.choices([":-2", "1:-1", "2:"], k=rank)))
            terms.append(select(spell(f"pad({{}}, {[1, 1] * rank}{{}})", None, array, how), key))
    return line("{} = {}", None, target.expr, weighted_sum(scope, target.dtype, terms))


def loop(scope, extent, body):
    inner = scope.nested(in_loop=True, repeats=(*scope.repeats, extent))
    for variable in scope.variables:
        inner.note(variable.shape * variable.mutable)
    first, end, stride = scope.rng.choice(
        [(0, extent, 1)] * 4 + [(1, extent, 1), (f"{extent} - 1", -1, -1), (0, extent, 2)]
    )
    header = spell(
        f"for {{}} in {first}..{end}" + f" by {stride}" * (stride != 1),
        f"for {{}} in span({first}, {end}, {stride})",
        common.counted(scope, inner, extent),
    )
    return body(inner).under(header)


@production(6)
def nest(scope, depth=1):
    if scope.room <= 0 or (target := scope.pick(v for v in scope.variables if v.mutable)) is None:
        return None

    def body(inner):
        if depth == 1:
            return common.statements(inner, 1, 2)
        code = common.statements(inner, 0, scope.chance(0.5)) + nest(inner, depth - 1)
        return code + common.statements(inner, 0, scope.chance(0.5))

    extents = [STEPS, 3, *(target.shape[axis] for axis in named_axes(target.shape))]
    return loop(scope, scope.rng.choice(extents), body)


def per_element_body(scope, result):
    """It updates a variable in a loop that may end early, or is any statements."""
    scope.results = [result]
    first = expression(scope, result.dtype, result.shape, 2)
    total, code = common.bind(scope, first, result.dtype, result.shape, mutable=True)

    def step(inner):
        other = scope.rng.choice([common.early_return, common.early_break, common.binding])
        parts = scope.rng.sample([other, partial(common.assignment, target=total)], 2)
        return sum((part(inner) for part in parts), Code())

    if scope.chance(0.4):
        code += loop(scope, scope.rng.choice([STEPS, scope.any_symbol(), 5]), step)
    elif scope.chance(0.4):
        code += nest(scope, scope.rng.randint(1, 2))
    else:
        code += common.statements(scope, 0, 2)
    return code + common.return_statement(scope, [total.expr])


@TENSORS.production(3)
def lifted(scope, dtype, shape, depth):
    """A fn that runs per element of the leading axes. Its result gives the rest."""
    if not shape or BATCH in shape or len(shape) > MOST_AXES or scope.room <= 0:
        return None
    split = len(shape) if scope.chance(0.6) else scope.rng.randint(1, len(shape))
    outer, trailing = shape[:split], shape[split:]
    if not all(map(is_declarable, trailing)) or not scope.draft.take_helper():
        return None
    inner = TensorScope(
        scope.draft, extents=scope.extents, work=scope.work, repeats=scope.repeats + outer, room=2
    )
    scalars = [inner.parameter(scope.any_type(), ()) for _ in range(2)]
    shapes = broadcasting(scope, outer)
    arguments = [
        expression(scope, p.dtype, s, depth - 1) for p, s in zip(scalars, shapes, strict=True)
    ]
    if is_declarable(outer[-1]) and scope.chance(0.7):
        inner.counters.append((inner.parameter("i64", ()), outer[-1]))
        arguments.append(spell(f"arange({outer[-1]})", f"np.arange({outer[-1]})"))
    name, result = scope.draft.global_name("f"), Variable("", dtype, trailing)
    body = per_element_body(inner, result)
    collected = len(inner.parameters)
    declare(inner, "fn", name, [result], body)

    shared = [
        expression(replace(scope, reuse=0.9), p.dtype, p.shape, scope.chance(0.2))
        for p in inner.parameters[len(arguments) : collected]
    ] + [symbol.expr for symbol in inner.parameters[collected:]]
    arguments += [spell("{}", "[{}]", argument) for argument in shared]
    shapes = f"{python_shape(outer)}, {{}}, trailing={python_shape(trailing)}"
    return spell(name + "({})", f"lift({name}, {dtype}, {shapes})", comma_list(arguments))
