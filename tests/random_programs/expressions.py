"""Productions that give an expression of exactly the type and shape asked for."""

import numpy as np

from .indices import any_arithmetic, half_clamped
from .model import DTYPES
from .syntax import (
    EXPRESSIONS,
    GENERIC,
    Expr,
    comma_list,
    is_constant,
    kind_of,
    listed,
    python_shape,
    spell,
)

UNARY_MATH = (
    *("cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "erf", "erfc"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
)
BINARY_MATH = ("pow", "atan2", "hypot")
REDUCTIONS = ("sum", "mean", "prod", "min", "max", "argmin", "argmax", "any", "all")

production = EXPRESSIONS.production


def expression(scope, dtype, shape=(), depth=3):
    depth = min(depth, scope.draft.depth)
    if depth <= 0 or scope.chance(0.12):
        return scope.draft.expressions.leaf(scope, dtype, shape)
    return scope.draft.expressions.generate(scope, dtype, shape, depth - 1)


def literal(scope, dtype):
    """A number with no type of its own, which fits `dtype`."""
    kind = kind_of(dtype)
    if kind == "b":
        text = scope.rng.choice(["true", "false"])
        return Expr(text, f"np.{text.title()}_")
    if kind == "f":
        usual = ["0.0", "1.0", "2", "3", "0.5", "0.1", "-1.0", "-2.75", "1.0e-3", "7.3"]
        rare = ["-0.0", "inf", "-inf", "nan", "1.0e30", "1.0e-40", "16777217.0"]
    else:
        limits = np.iinfo(DTYPES[dtype])
        usual = [0, 1, 2, 3, 4, 5, 7, 8, 10, 100, *([-1, -2, -7] if kind == "i" else [])]
        rare = [limits.min, limits.max, limits.max // 2 + 1, limits.bits, limits.bits - 1]
    text = str(scope.rng.choice(rare if scope.chance(0.1) else usual))
    return spell(f"({text})" if text[0] == "-" else text, None)


def cast(value, dtype):
    return spell(dtype + "({})", f"cast({{}}, {dtype})", value)


def typed_literal(scope, dtype):
    return cast(literal(scope, dtype), dtype)


@EXPRESSIONS.terminal
def leaf(scope, dtype, shape):
    fitting = [v for v in scope.variables if v.shape == shape]
    exact = [v for v in fitting if v.dtype == dtype]
    if not fitting or (not shape and scope.chance(0.08)):
        return filled(scope, dtype, shape, 0) or typed_literal(scope, dtype)
    variable = scope.pick(exact if exact and scope.chance(0.7) else fitting)
    return scope.read(variable) if variable.dtype == dtype else cast(scope.read(variable), dtype)


def operands(scope, dtypes, shape, depth, literals=True):
    """One operand has the whole shape and a type. The others may be scalars or literals."""
    main = scope.rng.randrange(len(dtypes))
    made = []
    for position, dtype in enumerate(dtypes):
        if position == main or scope.chance(0.6):
            made.append(expression(scope, dtype, shape, depth))
        elif literals and len(set(dtypes)) == 1 and scope.chance(0.6):
            made.append(literal(scope, dtype))
        else:
            made.append(expression(scope, dtype, (), depth - 1))
    return made


def promoting_to(scope, dtype):
    """Two types whose common type is `dtype`."""
    if dtype == GENERIC or scope.chance(0.75):
        return dtype, dtype
    pairs = [
        (a, b)
        for a in DTYPES
        for b in DTYPES
        if np.result_type(DTYPES[a], DTYPES[b]) == DTYPES[dtype]
        and not ("u64" in (a, b) and "i" in (kind_of(a), kind_of(b)))
    ]
    return scope.rng.choice(pairs)


@production(30)
def binary(scope, dtype, shape, depth):
    plain = {"b": "& | ^ + *", "f": "+ + + - - * * * / /"}.get(
        kind_of(dtype), "+ + - - * * & | ^ << >>"
    )
    forms = [(f"({{}} {symbol} {{}})", None) for symbol in plain.split()]
    forms += [("min({}, {})", "minimum({}, {})"), ("max({}, {})", "maximum({}, {})")]
    if dtype != "bool" and scope.chance(0.7):
        forms += [("div({}, {})", "({} // {})"), ("({} % {})", None)]
    kiln, python = scope.rng.choice(forms)
    dtypes = promoting_to(scope, dtype)
    if "/" in kiln and "f" not in map(kind_of, dtypes):
        return None
    return spell(kiln, python, *operands(scope, dtypes, shape, depth))


@production(1)
def integer_quotient(scope, dtype, shape, depth):
    if dtype != "f64":
        return None
    return spell("({} / {})", None, *operands(scope, [scope.any_type("iu")] * 2, shape, depth))


@production(8)
def unary(scope, dtype, shape, depth):
    forms = [("(-{})", None), ("abs({})", None), ("sign({})", "np.sign({})")]
    if dtype == "bool":
        forms = [("(!{})", "(~{})"), ("(~{})", None)]
    elif kind_of(dtype) == "f":
        forms += [(name + "({})", f"np.{name}({{}})") for name in ("floor", "ceil", "trunc")]
        forms += [("round({})", "np.rint({})"), ("sqrt(abs({}))", None), ("sqrt({})", None)]
        forms += [("({} ** 2)", "np.square({})"), ("({} ** 0.5)", "sqrt({})")]
        forms += [("({} ** -1)", "(1 / {})")]
    else:
        forms += [("(~{})", None), ("floor({})", "{}"), ("({} ** 2)", None), ("({} ** 3)", None)]
    return spell(*scope.rng.choice(forms), expression(scope, dtype, shape, depth))


@production(1)
def integer_power(scope, dtype, shape, depth):
    if kind_of(dtype) not in "iu":
        return None
    both = operands(scope, [dtype] * 2, shape, depth, literals=False)
    return spell("({} ** {})", "integer_power({}, {})", *both)


@production(0.5)
def root_of_integer(scope, dtype, shape, depth):
    sources = {"f32": ["bool", "i8", "u8", "i16", "u16"], "f64": ["i32", "u32", "i64", "u64"]}
    if dtype not in sources:
        return None
    return spell("sqrt({})", None, expression(scope, scope.pick(sources[dtype]), shape, depth))


@production(8)
def math_function(scope, dtype, shape, depth):
    if scope.draft.exact or kind_of(dtype) != "f":
        return None
    name = scope.rng.choice(UNARY_MATH + BINARY_MATH)
    arguments = operands(scope, [dtype] * (1 + (name in BINARY_MATH)), shape, depth)
    return spell(name + "({})", None, comma_list(arguments))


@production(0.5)
def random_number(scope, dtype, shape, depth):
    if dtype != "f64" or scope.room <= 0 or (shape and scope.per_element) or "..." in shape:
        return None
    scope.draft.declarations.kiln.insert(0, "import std/random")
    name = "uniform" if scope.draft.exact else scope.rng.choice(["uniform", "normal"])
    seed, place = (expression(scope, scope.any_type("iu"), s, depth - 1) for s in ((), shape))
    return spell(name + "({}, {})", None, seed, place)


@production(2)
def ternary(scope, dtype, shape, depth):
    if dtype == "bool":
        return None
    name = "fma" if kind_of(dtype) == "f" and scope.chance(0.5) else "clip"
    three = operands(scope, [dtype] * 3, shape, depth - 1, literals=False)
    return spell(name + "({}, {}, {})", None, *three)


@production(60)
def comparison(scope, dtype, shape, depth):
    if dtype != "bool":
        return None
    if scope.chance(0.1):
        test = scope.rng.choice(["isnan", "isinf", "isfinite"])
        value = expression(scope, scope.any_type("f"), shape, depth)
        return spell(test + "({})", f"np.{test}({{}})", value)
    symbol = scope.rng.choice(["<", "<=", ">", ">=", "<", ">", "==", "!="])
    both = operands(scope, promoting_to(scope, scope.any_type()), shape, depth)
    return spell(f"({{}} {symbol} {{}})", None, *both)


@production(15)
def logic(scope, dtype, shape, depth):
    if dtype != "bool":
        return None
    word, symbol = scope.rng.choice([("and", "&"), ("or", "|")])
    both = [expression(scope, dtype, shape, depth) for _ in range(2)]
    return spell(f"({{}} {word} {{}})", f"({{}} {symbol if shape else word} {{}})", *both)


@production(7)
def conversion(scope, dtype, shape, depth):
    return cast(expression(scope, scope.any_type(), shape, depth), dtype)


@production(4)
def selection(scope, dtype, shape, depth):
    condition = expression(scope, "bool", shape, depth)
    sides = operands(scope, promoting_to(scope, dtype), shape, depth)
    return spell("where({}, {}, {})", None, condition, *sides)


@production(3)
def conditional(scope, dtype, shape, depth):
    condition = expression(scope, "bool", (), depth)
    sides = [expression(scope, dtype, shape, depth) for _ in range(2)]
    return spell("(if ({0}) {1} else {2})", "({1} if {0} else {2})", condition, *sides)


@production(1)
def with_extent(scope, dtype, shape, depth):
    if not scope.extents or (kind_of(dtype) != "f" and dtype != "i64"):
        return None
    symbol = scope.rng.choice("+-*/" if kind_of(dtype) == "f" else "+-*%")
    value = expression(scope, dtype, shape, depth)
    return spell(f"({{}} {symbol} {scope.pick(scope.extents)})", None, value)


@production(1.5)
def filled(scope, dtype, shape, depth):
    if not shape or "..." in shape:
        return None
    if len(shape) == 1 and scope.chance(0.4):
        return cast(Expr(f"arange({shape[0]})", f"np.arange({shape[0]})"), dtype)
    extents = Expr(f"[{listed(shape)}]", python_shape(shape))
    if scope.chance(0.2):
        return spell(f"zeros({dtype}, {{}})", f"np.zeros({{}}, {dtype})", extents)
    return spell("full({}, {})", None, expression(scope, dtype, (), depth), extents)


@production(8)
def array_literal(scope, dtype, shape, depth):
    if not shape or not is_constant(shape) or np.prod(shape) > 6:
        return None
    items = [expression(scope, dtype, shape[1:], depth - 1) for _ in range(shape[0])]
    return spell("[{}]", "np.array([{}])", comma_list(items))


def subscript(scope, extent, depth, literals=True):
    """An `i64` that is usually in range."""
    counters = [counter for counter, limit in scope.counters if limit == extent]
    if counters and scope.chance(scope.draft.risk_of_bad_index):
        return half_clamped(scope, scope.pick(counters).expr, extent)
    if counters and scope.chance(0.6):
        forms = ["{}"] * 8 + [f"({extent} - 1 - {{}})", f"(({{}} + 1) % {extent})"] * 2
        forms += ["max({} - 1, 0)", f"min({{}} + 1, {extent} - 1)", "div({}, 2)"]
        kiln = scope.rng.choice(forms)
        python = kiln.replace("div({}, 2)", "({} // 2)")
        return spell(kiln, python, scope.pick(counters).expr)
    if literals and scope.chance(0.15):
        return scope.rng.choice([Expr("0", "0"), Expr("-1", f"{extent} - 1")])
    value = expression(scope, "i64", (), min(depth, 1))
    if scope.chance(scope.draft.risk_of_bad_index):
        return spell(f"({{}} % ({extent} + 1))", None, value)
    return spell(
        scope.rng.choice([f"({{}} % {extent})", f"clip({{}}, 0, {extent} - 1)"]), None, value
    )


def indexed(scope, array, indices):
    """The Kiln spelling of `array[indices]`. A field of records may be `pts[i].x` too."""
    texts = [index.kiln for index in indices]
    owner, _, path = array.name.partition(".")
    if any(r.name == owner and r.shape for r in scope.records) and scope.chance(0.5):
        return f"{owner}[{texts[0]}].{path}" + (f"[{listed(texts[1:])}]" if texts[1:] else "")
    return f"{array.name}[{listed(texts)}]"


@production(3)
def guarded_element(scope, dtype, shape, depth):
    """As at the border of a stencil."""
    array = scope.pick(v for v in scope.variables if len(v.shape) == 1 and v.shape != ("...",))
    if shape or array is None or not scope.counters:
        return None
    index, extent = any_arithmetic(scope, scope.pick(scope.counters)[0].expr), array.shape[0]
    tests = ["0 <= {0}", "{0} > -1", f"{{0}} < {extent}", f"{extent} - 1 >= {{0}}"]
    test = scope.rng.choice(
        [f"{low} and {high}" for low in tests[:2] for high in tests[2:]] + tests
    )
    kiln, python = (
        f"(if ({test}) {{1}}[{{0}}] else {{2}})",
        f"(at({{1}}, {{0}}) if {test} else {{2}})",
    )
    return cast(
        spell(kiln, python, index, scope.read(array), typed_literal(scope, array.dtype)), dtype
    )


@production(14)
def element(scope, dtype, shape, depth):
    array = scope.pick(
        v
        for v in scope.variables
        if len(v.shape) > len(shape)
        and v.shape[len(v.shape) - len(shape) :] == shape
        and "..." not in v.shape
    )
    if array is None:
        return None
    axes = array.shape[: len(array.shape) - len(shape)]
    indices = [subscript(scope, extent, depth) for extent in axes]
    python = f"at({scope.read(array).python}, {comma_list(indices).python})"
    value = Expr(indexed(scope, array, indices), python)
    return value if array.dtype == dtype else cast(value, dtype)


@production(12)
def reduction(scope, dtype, shape, depth):
    if shape or not scope.may_reduce or (scope.per_element and scope.chance(0.7)):
        return None
    name = scope.rng.choice([*REDUCTIONS, "sum", "sum", "sum"])
    source = "bool" if name in ("any", "all") else scope.any_type()
    if kind_of(dtype) == "f" and name not in ("any", "all") and scope.chance(0.7):
        source = dtype
    operand = expression(scope, source, scope.any_array_shape(), depth)
    value = spell(name + "({})", f"reduce('{name}', {{}})", operand)
    keeps_type = name in ("min", "max", "any", "all") or (
        kind_of(source) == "f" and not name.startswith("arg")
    )
    return value if keeps_type and source == dtype else cast(value, dtype)
