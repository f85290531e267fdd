"""Kinds of tensor kernel with the loop nests of real programs, which chance would seldom write."""

from ..expressions import cast, expression
from ..syntax import Code, Expr, Variable, kind_of, line, listed, spell
from . import folds, kernels
from .kernels import bind, mutable_arrays, returned, returning
from .shapes import LENGTHS, STEPS, computed, shape_list, text, trim


def mixed(scope, dtype, terms):
    """Some arithmetic that uses each of the terms."""
    forms = [("({} + {})", None), ("({} - {})", None), ("max({}, {})", "maximum({}, {})")]
    if kind_of(dtype) == "f":
        forms += [("({} * 0.5 + {})", None), ("({} / (abs({}) + 1))", None)]
    else:
        forms += [("({} * 3 + {})", None), ("(({} + {}) >> 1)", None), ("(({} - {}) % 7)", None)]
        forms += [("div({} * {}, 9)", "(({} * {}) // 9)"), ("abs({} * 100 - {})", None)]
    value, *others = scope.rng.sample(terms, len(terms))
    for other in others:
        value = spell(*scope.rng.choice(forms), value, other)
    return value


def write(target, key, value):
    return line("{0}[{1}] = {2}", "{0} = assign({0}, np.s_[{1}], {2})", target.expr, key, value)


def part(array, key):
    return spell("{}[{}]", "select({}, np.s_[{}])", array.expr, key)


def writable(scope):
    """Without the other field of records."""
    return [v for v in scope.variables if v.mutable and not v.name.endswith(".w")]


def recurrence_kernel(scope):
    """Each slice along an axis follows from its neighbours, and perhaps back again."""
    dtype, shape = scope.any_type("iuf"), LENGTHS[: scope.rng.choice([1, 2, 2, 2, 2, 3])]
    axis = scope.rng.randrange(len(shape))
    source = scope.parameter(dtype, shape)
    code, own = mutable_arrays(scope, dtype, shape, scope.rng.randint(1, 2))
    targets = writable(scope)

    def at(index):
        return text(listed([":"] * axis + [index]))

    def steps(inner, neighbours):
        body = Code()
        for target in targets:
            terms = [
                part(source, at("tick")),
                part(scope.pick(targets), at(scope.pick(neighbours))),
            ]
            terms += [part(scope.pick(targets), at("tick"))] * scope.chance(0.2)
            value = mixed(scope, dtype, terms)
            if scope.chance(0.3):
                kept, binding = bind(inner, value, dtype, shape[:axis] + shape[axis + 1 :])
                body, value = body + binding, mixed(scope, dtype, [kept.expr, kept.expr])
            body += write(target, at("tick"), value)
        return body

    for target in targets:
        if scope.chance(0.5):
            code += write(target, at(0), part(source, at(0)))
    length, first = shape[axis], scope.rng.choice([1, 1, 1, 2])
    end = length if scope.chance(0.85) else f"{length} - 1"
    forward = Expr(f"for tick in {first}..{end}", f"for tick in span({first}, {end})")
    code += steps(scope.nested(), ["tick - 1", f"tick - {first}"]).under(forward)
    if scope.chance(0.4):
        back = Expr(
            f"for tick in {length} - 2..-1 by -1", f"for tick in span({length} - 2, -1, -1)"
        )
        code += steps(scope.nested(), ["tick + 1"]).under(back)
    return returned(scope, code, own[-1:] if scope.chance(0.5) else own)


def any_crop(scope, margins):
    """Leaves out so many elements of each axis, some at each end."""
    starts = [scope.rng.randint(0, margin) for margin in margins]
    return text(listed(trim(s, m - s).kiln for s, m in zip(starts, margins, strict=True)))


def filter_kernel(scope):
    """Each stage reads earlier ones at a few shifts, often on integers that were widened."""
    shape = LENGTHS[: scope.rng.choice([1, 2, 2, 2, 3])]
    dtype = scope.any_type("iuf")
    image = scope.parameter(scope.rng.choice([dtype, "u8", "u8", "i8", "i16", "u16"]), shape)
    first, code = bind(scope, cast(image.expr, dtype), dtype, shape)
    stages = {first: [0] * len(shape)}
    for _ in range(scope.rng.randint(1, 3)):
        latest, lost = list(stages.items())[-1]
        lost = [count + scope.rng.choice([0, 1, 2]) for count in lost]
        inputs = [latest] * scope.rng.randint(2, 4) + [scope.pick(stages)] * scope.chance(0.5)
        margins = [[a - b for a, b in zip(lost, stages[each], strict=True)] for each in inputs]
        terms = [part(each, any_crop(scope, m)) for each, m in zip(inputs, margins, strict=True)]
        extents = [f"({e} - {count})" if count else e for e, count in zip(shape, lost, strict=True)]
        stage = Variable(scope.draft.name("v"), dtype, tuple(extents))
        code += line("const {} = {}", "{} = {}", stage.expr, mixed(scope, dtype, terms))
        stages[stage] = lost
    return returned(scope, code, [stage])


def staggered_kernel(scope):
    """The statements of a step cover different parts of the grid."""
    dtype, shape = scope.any_type("iuf"), LENGTHS[: scope.rng.choice([1, 2, 2, 2, 3])]
    code, own = mutable_arrays(scope, dtype, shape, scope.rng.randint(2, 3))
    fields = writable(scope)
    scope.note(shape, STEPS)
    body = Code()
    for target in fields:
        margins = [scope.rng.choice([0, 1, 1, 2, 3]) for _ in shape]
        key = any_crop(scope, margins)
        sources = [field for field in fields if field != target or scope.chance(0.2)]
        terms = [part(scope.pick(sources), any_crop(scope, margins)) for _ in range(2)]
        body += write(target, key, mixed(scope, dtype, [part(target, key), *terms]))
    header = Expr(f"for tick in 0..{STEPS}", f"for tick in span(0, {STEPS})")
    return returned(scope, code + body.under(header), own)


def any_fold(scope, terms, dtype, shape, axis):
    name = scope.rng.choice(["sum", "sum", "mean", "min", "max", "argmin", "argmax"])
    return folds.as_type(folds.fold(scope, name, terms, shape, [axis]), name, dtype, dtype)


def column_kernel(scope):
    """Folds down the first axis of a table, some of which need the ones before."""
    dtype, shape = scope.any_type("iuf"), LENGTHS[: scope.rng.choice([2, 2, 2, 3])]
    table = scope.parameter(dtype, shape).expr
    columns = []
    for _ in range(scope.rng.randint(1, 3)):
        others = [expression(scope, dtype, scope.rng.choice([shape, shape[1:]]), 0)]
        earlier = columns[-1:] * scope.chance(0.6)
        terms = mixed(scope, dtype, [table, *others * scope.chance(0.5), *earlier])
        columns.append(any_fold(scope, terms, dtype, shape, 0))
    return returning(scope, Code(), mixed(scope, dtype, columns), dtype, shape[1:])


def row_kernel(scope):
    """Folds along the last axis of a table, whose rows may then be scaled by the result."""
    dtype, shape = scope.any_type("iuf"), LENGTHS[: scope.rng.choice([2, 2, 2, 3])]
    table = scope.parameter(dtype, shape).expr
    rows = []
    for _ in range(scope.rng.randint(1, 3)):
        others = [scope.parameter(dtype, scope.rng.choice([shape, shape[-1:]])).expr]
        terms = mixed(scope, dtype, [table, *others * scope.chance(0.4)])
        rows.append(any_fold(scope, terms, dtype, shape, len(shape) - 1))
    value = mixed(scope, dtype, rows)
    if scope.chance(0.6):
        return returning(scope, Code(), value, dtype, shape[:-1])
    summary, code = bind(scope, value, dtype, shape[:-1])
    scaled = mixed(scope, dtype, [table, part(summary, text("..., None"))])
    return returning(scope, code, scaled, dtype, shape)


def channel_kernel(scope):
    """Arithmetic on short rows, with a number for each row or for each column."""
    dtype, rows = scope.any_type("iuf"), LENGTHS[: scope.rng.randint(1, 2)]
    shape = (*rows, scope.rng.choice([2, 3, 3, 3, 4, 5, 7, 8]))

    def operand(extents, key):
        given = scope.parameter(scope.rng.choice([dtype, dtype, "u8"]), extents)
        return cast(part(given, text(key)), dtype)

    kinds = [(shape, ":"), (rows, "..., None"), (shape[-1:], ":")]
    terms = [operand(*kind) for kind in [kinds[0], *scope.rng.choices(kinds[1:], k=2)]]
    return returning(scope, Code(), mixed(scope, dtype, terms), dtype, shape)


def lookup_kernel(scope):
    """Indices that are clamped for a table, which may be too short for that."""
    dtype, shape = scope.any_type(), LENGTHS[: scope.rng.randint(1, 2)]
    table = scope.parameter(dtype, ("t",))
    low, high = scope.rng.randint(0, 2), f"t - {scope.rng.randint(0, 4)}"
    forms = [(f"clip({{}}, {low}, {high})", None)] * 2 + [("({} % t)", None)]
    forms += [(f"max(min({{}}, {high}), {low})", f"maximum(minimum({{}}, {high}), {low})")]
    given = cast(scope.parameter(scope.any_type("iu"), shape).expr, "i64")
    place, code = bind(scope, spell(*scope.rng.choice(forms), given), "i64", shape)
    shifted = spell(f"({{}} + {scope.rng.choice([0, 0, 1, 1, 2, -1])})", None, place.expr)
    return returning(scope, code, part(table, computed(shifted)), dtype, shape)


def distance_kernel(scope):
    """Folds over the coordinates of each pair of points, and perhaps over one of the sets."""
    dtype, depth = scope.any_type("iuf"), scope.rng.choice(["k", "k", "k", 2, 3, 8, 17])
    a, b = (scope.parameter(dtype, (extent, depth)) for extent in "nm")
    scope.note(("n", "m", depth))
    gaps = mixed(scope, dtype, [part(a, text(":, None")), b.expr])
    value, shape = any_fold(scope, gaps, dtype, ("n", "m", depth), 2), ("n", "m")
    if scope.chance(0.5):
        axis = scope.rng.randrange(2)
        value, shape = any_fold(scope, value, dtype, shape, axis), (shape[1 - axis],)
    return returning(scope, Code(), value, dtype, shape)


def histogram_kernel(scope):
    """Its places may take some work, and may be out of range."""
    dtype, bins = scope.any_type("iiuf"), scope.rng.choice([3, 17, 130, "t"])
    shape = LENGTHS[: scope.rng.randint(1, 2)]
    given = cast(scope.parameter("u8", shape).expr, "i64")
    forms = [f"({{}} % {bins})", f"clip({{}} * 3 - 99, 0, {bins} - 1)", "(({} >> 1) % 131)"]
    places = spell(scope.rng.choice(forms), None, given)
    zeros = spell(f"zeros({dtype}, {{}})", f"np.zeros({{}}, {dtype})", shape_list((bins,)))
    base = zeros if scope.chance(0.5) else scope.parameter(dtype, (bins,)).expr
    weights = expression(scope, dtype, shape, 1)
    counts = spell("scatter_add({}, {}, {})", None, base, places, weights)
    return returning(scope, Code(), counts, dtype, (bins,))


KERNELS = kernels.KERNELS | {
    recurrence_kernel: 2,
    filter_kernel: 2,
    staggered_kernel: 1,
    column_kernel: 1,
    row_kernel: 1,
    channel_kernel: 1,
    lookup_kernel: 0.5,
    distance_kernel: 1,
    histogram_kernel: 1,
}


def generate(seed, edits=None):
    return kernels.generate(seed, edits, KERNELS)
