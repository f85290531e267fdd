"""A random kernel with its helpers, and its twin in Python."""

from dataclasses import dataclass, replace

import numpy as np

from . import inputs, model
from .expressions import expression, guarded_element
from .flows import declare_shape, flow
from .functions import any_body, declare_function, function_scope, scalar_call, with_some_fixed
from .indices import any_arithmetic, half_clamped
from .statements import any_shape, bind, return_statement, statements
from .syntax import GENERIC, Draft, Expr, Records, Scope, Site, Variable, spell


class TooSlow(Exception):
    """The twin has run more iterations than a test has time for."""


@dataclass
class Program:
    seed: int
    name: str
    parameters: list
    results: list
    source: str
    # None where only the paths can be compared: fastmath, math functions and linear algebra.
    twin: str | None
    has_pairs: bool
    broadcasts: bool
    site: Site

    model = model
    # That the twin may run.
    iterations = 3000

    def calls(self, rng, effort=1):
        return inputs.calls(rng, self, effort)

    def broadcast(self, columns):
        return [*(a.copy()[()] for a in np.broadcast_arrays(*columns[:3])), *columns[3:]]

    def evaluate(self, columns, generic, effort=1):
        """Gives the final `mut` columns and then the results, or raises `CallFailed`."""
        iterations = self.iterations * effort**2

        def spend(count):
            nonlocal iterations
            iterations -= count
            if iterations < 0:
                raise TooSlow

        def span(first, end, stride=1):
            spend(len(range(first, end, stride)))
            return np.arange(int(first), int(end), stride)

        names = vars(self.model) | model.DTYPES | {"inf": np.inf, "nan": np.nan}
        names |= {"spend": spend, "span": span, GENERIC: model.DTYPES[generic]}
        exec(self.twin, names)
        with np.errstate(all="ignore"):
            return list(names[self.name](*columns))


def any_parameters(scope, shapes):
    return [
        Variable(scope.draft.name("a"), scope.any_type(), shape, bool(shape) and scope.chance(0.35))
        for shape in [*shapes, (), ()]
    ]


def general_body(scope):
    """Any statements, with results that are chosen first if it is to return early."""
    results = [Variable("", scope.any_type(), any_shape(scope)) for _ in range(2)]
    return any_body(scope, results if scope.chance(0.25) else None)


def array_kernel(scope):
    shapes = [("n",), ("n",), *scope.rng.sample([("n",), ("m",), ("n", 3), ("n", "m"), (3,)], 2)]
    return any_parameters(scope, shapes), general_body


def in_place_kernel(scope):
    """Several arrays of one type, so that they are swapped and assigned to each other."""
    dtype = scope.any_type("iuf")
    arrays = [Variable(scope.draft.name("a"), dtype, ("n",), m) for m in (False, True, True)]
    return arrays + any_parameters(scope, []), general_body


def batch_kernel(scope):
    return any_parameters(scope, [("...",)] * 3), general_body


def lifted_kernel(scope):
    def body(scope):
        dtype = scope.rng.choice(scope.draft.types)
        result, code = bind(scope, scalar_call(scope, dtype, ("n",), 2), dtype, ("n",))
        return [result], code + return_statement(scope, [result.expr])

    return any_parameters(scope, [("n",), ("n",), ("m",)]), body


def index_kernel(scope):
    """Reads at computed positions, from a fn that runs per element and by a gather."""
    dtype = scope.rng.choice(["f64", "f32", "i32", "u8"])
    extents = ("n", scope.rng.choice(["m", 8]))
    x, y = (Variable(scope.draft.name("a"), dtype, (extent,)) for extent in extents)
    offset = Variable(scope.draft.name("a"), "i64")

    def element_function(draft):
        position = Variable(draft.name("j"), "i64")
        inner = function_scope(draft, [position, x, y, offset], per_element=True, room=0)
        inner.counters.append((position, "n"))
        terms = [guarded_element(inner, dtype, (), 0) for _ in range(inner.rng.randint(1, 2))]
        body = return_statement(inner, [spell(" + ".join(["{}"] * len(terms)), None, *terms)])
        name = draft.global_name("f")
        parameters = [position, x, y, offset]
        declare_function(draft, f"fn {name}", name, parameters, [Variable("", dtype)], body)
        return name

    def body(scope):
        positions = Expr("arange(n)", "np.arange(n)")
        result, array = Variable("", dtype, ("n",)), scope.rng.choice([x, y])
        if scope.chance(0.4):
            name = element_function(scope.draft)
            twin = f"lift({name}, {dtype}, (n,), {{}}, [{{}}], [{{}}], [{{}}])"
            value = spell(name + "({}, {}, {}, {})", twin, positions, x.expr, y.expr, offset.expr)
        elif scope.chance(0.7):
            indices = half_clamped(scope, positions, array.shape[0])
            value = spell("{}[{}]", "gather({}, {})", array.expr, indices)
        else:
            result, value = replace(result, dtype="i64"), any_arithmetic(scope, positions)
        return [result], return_statement(scope, [value])

    return [x, y, offset], body


def broadcast_kernel(scope):
    """It does not reduce, so its arguments may differ in shape."""

    def body(scope):
        scope.may_reduce = False
        results = [Variable("", scope.any_type(), ("...",)) for _ in range(2)]
        return results, return_statement(
            scope, [expression(scope, r.dtype, r.shape, 4) for r in results]
        )

    arrays = [Variable(scope.draft.name("a"), scope.any_type(), ("...",)) for _ in range(3)]
    return arrays + any_parameters(scope, []), body


def flow_kernel(scope):
    def body(scope):
        known = len(scope.variables)
        code = flow(scope) + statements(scope, 0, 1)
        results = scope.variables[known:]
        return results, code + return_statement(scope, [result.expr for result in results])

    records = Records("pts", *declare_shape(scope), ("n",), scope.chance(0.7))
    return [*any_parameters(scope, [("m",), ("n",)]), records], body


def records_kernel(scope):
    """Any statements around records: flows in loops and branches, copies, and calls."""
    scope.draft.emphasis[flow] = 4
    records = Records("pts", *declare_shape(scope), ("n",), mutable=True)
    return [
        *any_parameters(scope, [("n",)]),
        records,
        replace(records, name="few", shape=("m",), mutable=False),
    ], general_body


KERNELS = {
    records_kernel: 3,
    array_kernel: 4,
    in_place_kernel: 3,
    batch_kernel: 1,
    broadcast_kernel: 1,
    lifted_kernel: 3,
    index_kernel: 3,
    flow_kernel: 8,
}


def generate(seed, edits=None):
    draft = Draft(seed, edits or {})
    rng = draft.rng
    draft.exact = rng.random() < 0.85
    is_fastmath = not draft.exact and rng.random() < 0.6
    is_generic = rng.random() < 0.12
    (kind,) = rng.choices(list(KERNELS), list(KERNELS.values()))
    parameters, make_body = kind(Scope(draft, is_generic=is_generic))
    if is_generic:
        parameters.append(Variable("t", GENERIC))
    results, body = make_body(function_scope(draft, parameters, is_generic=is_generic))
    name = f"k{seed}"
    heading = "fastmath " * is_fastmath + f"kernel {name}" + "<T: f32 | f64>" * is_generic
    parameters = with_some_fixed(draft, parameters)
    declare_function(draft, heading, name, parameters, results, body)
    return Program(
        seed,
        name,
        parameters,
        results,
        *draft.texts(),
        draft.has_pairs,
        kind is broadcast_kernel,
        draft.site,
    )
