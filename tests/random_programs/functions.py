"""Productions that declare a new fn or kernel and call it."""

from dataclasses import replace

from .expressions import expression
from .statements import any_shape, binding, fresh_return, return_statement, statements
from .syntax import (
    EXPRESSIONS,
    GENERIC,
    STATEMENTS,
    Code,
    Expr,
    Records,
    Scope,
    Variable,
    columns_of,
    comma_list,
    listed,
    python_shape,
    python_tuple,
    spell,
)


def function_scope(draft, parameters, **settings):
    extents = sorted({e for p in parameters for e in p.shape if isinstance(e, str) and e != "..."})
    mutated = tuple(column for column in columns_of(parameters) if column.mutable)
    scope = Scope(draft, extents=tuple(extents), mutated=mutated, **settings)
    scope.declare(*parameters)
    return scope


def declare_function(draft, heading, name, parameters, results, body):
    """`heading` is the Kiln text up to the parameters."""
    written = listed(
        f"{p.name}: {'mut ' * p.mutable}{'fixed ' * p.fixed}{p.type}" for p in parameters
    )
    arrow = f" -> ({listed(result.type for result in results)})" if results else ""
    columns = columns_of(parameters)
    extents = [
        f"batch = {column.python}.shape[:{axis + 1 or None}]"
        if extent == "..."
        else f"{extent} = {column.python}.shape[{axis}]"
        for column in columns
        for axis, extent in enumerate(column.shape, -len(column.shape))
        if extent == "..." or str(extent).isidentifier()
    ]
    twin = f"def {name}({listed(column.python for column in columns)})"
    body = Code([], ["spend(1)", *dict.fromkeys(extents)]) + body
    draft.declarations += body.under(Expr(f"{heading}({written}){arrow}", twin))


def with_some_fixed(draft, parameters):
    """A few kernels get a plan."""
    share = draft.rng.choice([0] * 7 + [0.6])
    return [replace(p, fixed=draft.rng.random() < share and not p.mutable) for p in parameters]


def any_body(scope, results):
    """Statements that may return early. `results` is None to return what they leave behind."""
    scope.results = results
    known = len(scope.variables)
    body = binding(scope, mutable=True) + statements(
        scope, 1, 1 + scope.room * (4 - scope.draft.depth)
    )
    if results is not None:
        return results, body + fresh_return(scope)
    made = scope.variables[known:]
    results = [*scope.rng.sample(made[:-1], min(len(made) - 1, scope.rng.randint(1, 4))), made[-1]]
    return results, body + return_statement(scope, [result.expr for result in results])


def passable(values):
    return [
        value
        for value in values
        if value.shape and "..." not in value.shape and value.dtype != GENERIC
    ]


def any_scalar(scope):
    return Variable(scope.draft.name("p"), scope.rng.choice(scope.draft.types))


def as_parameter(scope, value, mutable=False):
    return replace(value, name=scope.draft.name("p"), mutable=mutable)


def whole(scope, value):
    if isinstance(value, Records):
        return Expr(value.name, listed(scope.read(column).python for column in value.columns))
    return scope.read(value)


@EXPRESSIONS.production(2)
def scalar_call(scope, dtype, shape, depth):
    """A fn of scalars and whole arrays. For an array result, it is applied per element."""
    if scope.room <= 0 or dtype == GENERIC or not scope.draft.take_helper():
        return None
    scalars = [any_scalar(scope) for _ in range(scope.rng.randint(1, 3))]
    arrays = passable(scope.variables)
    arrays = scope.rng.sample(arrays, min(len(arrays), scope.rng.randint(0, 2)))
    shapes = [shape] + [scope.rng.choice([shape, ()]) for _ in scalars[1:]]
    is_positional = len(shape) == 1 and shape != ("...",) and scope.chance(0.5)
    if is_positional:
        scalars[0] = replace(scalars[0], dtype="i64")
    parameters = scalars + [as_parameter(scope, array) for array in arrays]
    inner = function_scope(scope.draft, parameters, per_element=True, room=scope.room - 1)
    if is_positional:
        inner.counters.append((scalars[0], shape[0]))
    name = scope.draft.global_name("f")
    results, body = any_body(inner, [Variable("", dtype)])
    declare_function(scope.draft, f"fn {name}", name, parameters, results, body)

    arguments = [
        expression(scope, p.dtype, s, depth - 1) for p, s in zip(scalars, shapes, strict=True)
    ]
    if is_positional:
        arguments[0] = Expr(f"arange({shape[0]})", f"np.arange({shape[0]})")
    arguments += [scope.read(array) for array in arrays]
    if not shape:
        return spell(name + "({})", name + "({})[0]", comma_list(arguments))
    shapes += [()] * len(arrays)
    marked = [spell("{}", "{}" if s else "[{}]", a) for a, s in zip(arguments, shapes, strict=True)]
    return spell(
        name + "({})", f"lift({name}, {dtype}, {python_shape(shape)}, {{}})", comma_list(marked)
    )


@STATEMENTS.production(3)
def call(scope):
    """A fn or a kernel that may change its arguments, and has any number of results."""
    if scope.room <= 0:
        return None
    is_kernel = not scope.per_element and scope.chance(0.5)
    # Not fields, positions or slots.
    plain = [v for v in scope.variables if v.name.isidentifier() and not v.name.startswith("s")]
    candidates = passable(plain + scope.records)
    if not is_kernel:
        candidates += [v for v in plain if not v.shape and v.dtype != GENERIC]
    if not candidates or not scope.draft.take_helper():
        return None
    given = scope.rng.sample(candidates, min(len(candidates), scope.rng.randint(1, 3)))
    is_mutated = [v.mutable and scope.can_use_whole(v.shape) and scope.chance(0.8) for v in given]
    # The same value once more, which must not see the callee's writes.
    given, is_mutated = [*given, given[0]], [*is_mutated, False]
    parameters = [as_parameter(scope, *pair) for pair in zip(given, is_mutated, strict=True)]
    inner = function_scope(
        scope.draft, parameters, per_element=scope.per_element, room=scope.room - 1
    )
    results = [Variable("", inner.any_type(), any_shape(inner))] if scope.chance(0.4) else None
    results, body = any_body(inner, results)
    name = scope.draft.global_name("f")
    declare_function(
        scope.draft, f"{'kernel' if is_kernel else 'fn'} {name}", name, parameters, results, body
    )

    arguments = comma_list([whole(scope, value) for value in given])
    bound = [Variable(scope.draft.name("v"), result.dtype, result.shape) for result in results]
    scope.declare(*bound)
    changed = columns_of(v for v, mutated in zip(given, is_mutated, strict=True) if mutated)
    return Code(
        [f"const {listed(v.name for v in bound)} = {name}({arguments.kiln})"],
        [f"{python_tuple(v.python for v in changed + bound)} = {name}({arguments.python})"],
    )
