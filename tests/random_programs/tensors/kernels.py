"""The kinds of tensor kernel, each aimed at one of the compiler's ways to run it."""

from dataclasses import replace

from .. import expressions, statements
from ..expressions import cast, expression
from ..statements import return_statement
from ..syntax import TYPES, Code, Draft, editable, kind_of, line, listed, spell
from . import algebra, folds, movement, updates
from .calls import TensorProgram
from .shapes import (
    BATCH,
    LENGTHS,
    STEPS,
    TENSORS,
    Cut,
    TensorScope,
    is_declarable,
    named_axes,
    select,
    slice_of,
    times,
)

TENSORS.weights |= {
    expressions.binary: 25,
    expressions.unary: 6,
    expressions.math_function: 6,
    expressions.ternary: 1,
    expressions.comparison: 60,
    expressions.logic: 5,
    expressions.conversion: 3,
    expressions.selection: 4,
    expressions.conditional: 1,
    expressions.filled: 1,
    expressions.random_number: 0.5,
    expressions.integer_power: 0.3,
}


def bind(scope, value, dtype, shape=(), mutable=False):
    """The kinds of kernel make values outside any production, which the shrinker must reach too."""
    value = editable(lambda *_: value)(scope, dtype, shape, 0)
    variable, code = statements.bind(scope, value, dtype, shape, mutable)
    return variable, editable(lambda _: code)(scope)


def result_shape(scope, rank=None):
    """Lengths that the signature can spell, which may be those of trimmed axes."""
    shape = scope.fresh_shape(rank, declarable=True)
    shape = tuple(
        scope.trimmed(e, scope.rng.randint(1, 2)) if scope.chance(0.08) else e for e in shape
    )
    if scope.chance(0.12):
        shape = (BATCH, *shape[:2])
        scope.parameter(scope.any_type(), shape[:1] + scope.fresh_shape(1, declarable=True))
    return shape


def returned(scope, code, values):
    """Ends the body with `values`, each a variable."""
    results = []
    for value in values:
        shape = [extent.declared if isinstance(extent, Cut) else extent for extent in value.shape]
        guards = [f"require({e} >= 0, 'needs')" for e in shape if "-" in str(e)]
        code = Code([], guards) + code
        results.append(replace(value, shape=tuple(shape)))
    return results, code + return_statement(scope, [value.expr for value in values])


def returning(scope, code, value, dtype, shape):
    result, binding = bind(scope, value, dtype, shape)
    return returned(scope, code + binding, [result])


def expression_kernel(scope):
    dtype, shape = scope.any_type(), result_shape(scope)
    code, earlier = Code(), []
    for _ in range(scope.rng.choice([0, 0, 1, 2])):
        own = scope.rng.choice([shape, movement.narrower(scope, shape), scope.fresh_shape()])
        shared, binding = bind(scope, expression(scope, dtype, own, 2), dtype, own)
        code, earlier = code + binding, [*earlier, shared]
    result, binding = bind(scope, expression(scope, dtype, shape, 4), dtype, shape)
    # What the result does not read would otherwise be dead code.
    unread = [v for v in earlier if v.name not in binding.kiln[0] or scope.chance(0.3)]
    unread = [v for v in unread if all(map(is_declarable, v.shape))]
    return returned(scope, code + binding, [result, *unread])


def movement_kernel(scope):
    for production in TENSORS.weights:
        if production.__module__ != movement.__name__:
            scope.draft.emphasis[production] *= 0.1
    scope.draft.depth += 1
    return expression_kernel(scope)


def with_epilogue(scope, dtype, shape, value):
    for _ in range(scope.rng.choice([0, 0, 1, 2]) * (dtype != "bool")):
        other = scope.rng.choice([shape, movement.narrower(scope, shape), ()])
        forms = [("({} + {})", None), ("({1} - {0})", None), ("({} * {})", None)]
        form = scope.rng.choice([*forms, ("max({}, {})", "maximum({}, {})")])
        value = spell(*form, value, expression(scope, dtype, other, scope.rng.choice([0, 0, 1])))
    return value


def product_kernel(scope):
    dtype = scope.any_type("f" if scope.chance(0.9) else "biuf")
    shape = result_shape(scope, scope.rng.choice([1, 2, 2, 2, 2, 3]))
    make = scope.rng.choice([folds.matmul, folds.matmul, folds.contraction])
    value = make(scope, dtype, shape, 2) or expression(scope, dtype, shape)
    return returning(scope, Code(), with_epilogue(scope, dtype, shape, value), dtype, shape)


def algebra_kernel(scope):
    scope.draft.exact = False
    dtype, shape = scope.any_type("f"), scope.fresh_shape(scope.rng.randint(1, 2), declarable=True)
    make = scope.rng.choice([algebra.applied_operator] * 3 + [algebra.solution])
    value = make(scope, dtype, shape, 1) or expression(scope, dtype, shape)
    return returning(scope, Code(), with_epilogue(scope, dtype, shape, value), dtype, shape)


def convolution_kernel(scope):
    """Without padding, so the result is shorter. With filters it is a product of patches."""
    dtype, count = scope.any_type("f" if scope.chance(0.8) else "iuf"), scope.rng.randint(1, 2)
    lengths, sizes = LENGTHS[:count], folds.any_taps(scope, count)
    leading = scope.fresh_shape(scope.rng.randint(0, 2), declarable=True)
    step = scope.rng.choice([1, 1, 2, 3])
    image = expression(scope, dtype, leading + lengths, scope.rng.choice([0, 0, 1]))
    patches = spell(f"windows({{}}, [{listed(sizes)}])", None, image)
    places = []
    for length, size in zip(lengths, sizes, strict=True):
        declared = (
            f"(div({length} - {size}, {step}) + 1)" if step > 1 else f"({length} - {size} + 1)"
        )
        places.append(Cut(declared, length, [], declared))
    shape = (*leading, *places)
    if step > 1:
        strides = dict.fromkeys(range(len(leading), len(shape)), slice_of(step=step))
        patches = select(patches, scope.key(shape + sizes, strides))
    if leading and scope.chance(0.6):
        value, shape = filtered(scope, dtype, patches, shape, sizes)
    else:
        value = folds.over_windows(scope, dtype, patches, shape, sizes)
    bias = expression(scope, dtype, shape[: len(leading)] + (1,) * count, 0)
    value = spell("{} + {}", None, value, bias) if scope.chance(0.4) else value
    return returning(scope, Code(), value, dtype, shape)


def filtered(scope, dtype, patches, shape, sizes):
    """Filters times a matrix whose columns are patches. Gives the product and its shape."""
    channel, filters = len(shape) - len(sizes) - 1, scope.any_extent(declarable=True)
    batch, places = shape[:channel], shape[channel + 1 :]
    depth, width = shape[channel], 1
    for size, place in zip(sizes, places, strict=True):
        depth, width = times(depth, size), times(width, place)
    order = [*range(channel + 1), *range(len(shape), len(shape + sizes))]
    order += range(channel + 1, len(shape))
    columns = movement.reordered(scope, patches, shape + sizes, order)
    columns = movement.reshaped(columns, (*batch, depth, width))
    weights = expression(scope, dtype, (filters, shape[channel], *sizes), 0)
    weights = movement.reshaped(weights, (filters, depth))
    scope.note(shape + sizes, filters)
    shape = (*batch, filters, *places)
    scope.note(shape)
    return movement.reshaped(spell("{} @ {}", "matmul({}, {})", weights, columns), shape), shape


def row_kernel(scope):
    """Each row meets its own reductions again and again, as in softmax and layer norm."""
    dtype = scope.any_type("f" if scope.chance(0.85) else "iuf")
    shape = result_shape(scope, scope.rng.choice([2, 2, 2, 3]))
    axis = len(shape) - 1 if scope.chance(0.8) else scope.rng.choice(named_axes(shape))
    first = scope.chance(0.3) and folds.matmul(scope, dtype, shape, 0)
    row, code = bind(scope, first or expression(scope, dtype, shape, 1), dtype, shape)
    rows = [row]
    for _ in range(scope.rng.randint(1, 3)):
        name = scope.rng.choice(["sum", "sum", "mean", "max", "max", "min", "argmax"])
        terms = spell(scope.rng.choice(["{}", "{}", "{0} * {0}"]), None, scope.pick(rows).expr)
        total = folds.fold(scope, name, terms, shape, [axis], keepdims=True)
        kept = movement.replaced(shape, axis, 1)
        total, binding = bind(scope, folds.as_type(total, name, dtype, dtype), dtype, kept)
        forms = ["{} - {}", "{} * {}"] + ["{} / {}", "{} / sqrt(abs({}) + 1)"] * (
            kind_of(dtype) == "f"
        )
        forms += ["exp({} - {})"] * 4 * (kind_of(dtype) == "f" and not scope.draft.exact)
        value = spell(f"({scope.rng.choice(forms)})", None, scope.pick(rows).expr, total.expr)
        row, next_row = bind(scope, with_epilogue(scope, dtype, shape, value), dtype, shape)
        rows.append(row)
        code += binding + next_row
    if scope.chance(0.25):
        inner, shape = shape[-1], (*shape[:-1], scope.any_symbol())
        scope.note(shape, inner)
        weights = expression(scope, dtype, (inner, shape[-1]), 0)
        return returning(
            scope, code, spell("{} @ {}", "matmul({}, {})", row.expr, weights), dtype, shape
        )
    return returned(scope, code, scope.rng.choice([[row], [row], [row, total], [total], rows[-2:]]))


def mutable_arrays(scope, dtype, shape, count):
    """Gives the code that declares them, and those that are not parameters."""
    code, own = Code(), []
    for _ in range(count):
        if scope.chance(0.6):
            scope.parameter(dtype, shape, mutable=True)
        else:
            array, binding = bind(scope, expression(scope, dtype, shape, 0), dtype, shape, True)
            code, own = code + binding, [*own, array]
    return code, own


def mutable_shape(scope, rank=None):
    shape = result_shape(scope, rank)
    return tuple(extent if is_declarable(extent) else extent.base for extent in shape)


def update_kernel(scope):
    code, own = mutable_arrays(
        scope, scope.any_type(), mutable_shape(scope), scope.rng.randint(1, 2)
    )
    if scope.chance(0.5):
        code += updates.nest(scope, scope.rng.randint(1, 2))
    else:
        code += (updates.part_assignment(scope) or Code()) + statements.statements(scope, 0, 3)
    read = [v for v in scope.variables if not v.mutable and all(map(is_declarable, v.shape))]
    return returned(scope, code, own + read[-2:])


def shared_kernel(scope):
    """Many short statements over two extents, whose values are read several times."""
    scope.extents, scope.reuse, scope.draft.depth = LENGTHS[:2], 0.97, scope.rng.randint(1, 2)
    scope.draft.extent_weights = (1, 0, 0, 0, 0)
    dtype = scope.any_type("iuf")
    rows, columns = scope.any_symbol(), scope.rng.choice([*scope.extents, "m", 3, 8])
    shapes = [(rows, columns)] * 4 + [
        (rows, 1),
        (rows, 1),
        (rows,),
        (columns,),
        (columns, rows),
        (),
    ]
    code, own = mutable_arrays(scope, dtype, shapes[0], scope.rng.randint(0, 2))

    def step(inner):
        if (target := updates.any_target(inner)) and scope.chance(0.4):
            part = scope.chance(0.5) and updates.part_assignment(inner)
            return part or statements.assignment(inner, target)
        shape = scope.rng.choice(shapes)
        value = TENSORS.generate(inner, dtype, shape, scope.draft.depth - 1)
        return bind(inner, value, dtype, shape)[1]

    def steps(inner):
        return sum((step(inner) for _ in range(scope.rng.randint(2, 4))), Code())

    code += steps(scope)
    code += updates.loop(scope, STEPS, steps) if scope.chance(0.25) else steps(scope)
    text = "\n".join(code.kiln)
    unread = [v for v in scope.variables if not v.mutable and text.count(v.name) == 1]
    return returned(scope, code, own + unread)


def stencil_kernel(scope):
    dtype = scope.any_type("f" if scope.chance(0.8) else "iuf")
    shape = LENGTHS[: scope.rng.choice([1, 2, 2, 2, 3])]
    shape = shape if scope.chance(0.75) else mutable_shape(scope, len(shape))
    code, own = mutable_arrays(scope, dtype, shape, scope.rng.choice([1, 1, 2, 2, 3]))
    if scope.chance(0.3):
        scope.parameter(dtype, shape)
    scope.border = scope.rng.choice([1, 2, 2, 2, 4])
    total, binding = bind(scope, cast(spell("0", None), dtype), dtype, mutable=True)

    def watch(inner):
        """Adds up what the steps give, or leaves when it is enough."""
        array = updates.any_target(inner)
        if BATCH in array.shape or scope.chance(0.3):
            return line("break", None).under(
                spell("if ({} == p)", "if {} == p", inner.counters[-1][0].expr)
            )
        largest = cast(spell("sum({})", "fold('sum', {})", array.expr), dtype)
        leave = line("break", None).under(spell("if ({} > 50)", "if {} > 50", total.expr))
        return line("{0} += {1}", "{0} = {0} + {1}", total.expr, largest) + scope.rng.choice(
            [leave, Code()]
        )

    def step(inner):
        kinds = [
            updates.stencil,
            updates.whole_stencil,
            statements.swap,
            updates.part_assignment,
            watch,
        ]
        chosen = scope.rng.choices(kinds[:2], [5, 1])
        chosen += scope.rng.choices(kinds, [6, 1, 4, 1.5, 1.5], k=scope.rng.choice([0, 0, 1, 1, 2]))
        return sum((kind(inner) or Code() for kind in chosen), Code())

    steps = STEPS if scope.chance(0.85) else scope.rng.choice([2, 3, 10])
    return returned(
        scope, code + binding + updates.loop(scope, steps, step), own + [total] * scope.chance(0.5)
    )


def lifted_kernel(scope):
    dtype, shape = scope.any_type(), scope.fresh_shape(scope.rng.randint(1, 2), declarable=True)
    return returning(scope, Code(), updates.lifted(scope, dtype, shape, 2), dtype, shape)


KERNELS = {
    expression_kernel: 5,
    movement_kernel: 4,
    product_kernel: 4,
    convolution_kernel: 2,
    algebra_kernel: 2,
    row_kernel: 3,
    update_kernel: 4,
    shared_kernel: 4,
    stencil_kernel: 4,
    lifted_kernel: 3,
}


def generate(seed, edits, kinds):
    draft = Draft(seed, edits or {}, helpers_left=2)
    rng = draft.rng
    draft.expressions, draft.statements = TENSORS, updates.UPDATES
    draft.types = (*TYPES, *[rng.choice([*TYPES, *["f32", "f64"] * 6])] * 60)
    draft.extent_weights = rng.choice([(12, 4, 1, 1, 3)] * 4 + [(1, 6, 0, 0, 0), (6, 1, 2, 2, 4)])
    draft.exact = rng.random() < 0.8
    is_fastmath = not draft.exact and rng.random() < 0.4
    scope = TensorScope(draft, extents=LENGTHS[: rng.choice([2, 3, 3, 4])], room=2)
    scope.in_records = rng.choice([0] * 7 + [0.6])
    (kind,) = rng.choices(list(kinds), list(kinds.values()))
    results, body = kind(scope)
    name = f"k{seed}"
    updates.declare(scope, "fastmath " * is_fastmath + "kernel", name, results, body)
    # What is written to does not broadcast.
    is_batched = any(BATCH in parameter.shape for parameter in scope.parameters)
    broadcasts = is_batched and kind not in (update_kernel, stencil_kernel) and rng.random() < 0.5
    return TensorProgram(
        seed,
        name,
        scope.parameters,
        results,
        *draft.texts(),
        False,
        broadcasts,
        draft.site,
        scope.work,
    )
