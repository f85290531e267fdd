"""Integer arithmetic on positions and extents, whose ranges the compiler tries to prove."""

from .syntax import Expr, spell

SMALL = [1, 1, 1, 2, 2, 3, 4, 7, 8, -1, -2, 255]
# Products with these wrap.
LARGE = [2**23, 2**31, 2**32 + 1, 2**39, 2**61, 2**62, 6364136223846793005, 2**63 - 1, -(2**62)]


def constant(scope):
    number = scope.rng.choice(LARGE if scope.chance(0.2) else SMALL)
    return spell(f"({number})" if number < 0 else str(number), None)


def arithmetic(scope, first, others, depth):
    """An `i64` made from `first`."""
    if depth <= 0:
        return first
    value = arithmetic(scope, first, others, depth - 1)
    if scope.chance(0.15):
        narrow = scope.rng.choice(["i32", "u8", "u32", "u64", "i8"])
        step = scope.rng.choice(["+ 1", "- 1", "* 3", "% 5", "& 7", ">> 1"])
        forms = [(f"i64({narrow}({{}}) {step})", f"cast(cast({{}}, {narrow}) {step}, i64)")]
        return spell(*scope.rng.choice([*forms, ("abs({})", None), ("(-{})", None)]), value)
    other = constant(scope)
    if scope.chance(0.45):
        other = arithmetic(scope, scope.rng.choice(others), others, depth - 2)
    forms = [(f"({{}} {symbol} {{}})", None) for symbol in "+++--***%%&"]
    forms += [("({1} - {0})", None), ("div({}, {})", "({} // {})"), ("div({}, {})", "({} // {})")]
    forms += [("min({}, {})", "minimum({}, {})"), ("max({}, {})", "maximum({}, {})")]
    return spell(*scope.rng.choice(forms), value, other)


def any_arithmetic(scope, position):
    numbers = [v.expr for v in scope.visible() if v.type == "i64" and v.name[0] in "aj"]
    extents = [Expr(extent, f"np.int64({extent})") for extent in scope.extents]
    others = [position] * 3 + extents + numbers[-2:]
    return arithmetic(scope, position, others, scope.rng.randint(1, 4))


def half_clamped(scope, position, extent):
    """An index that is in range if the side that it leaves open holds."""
    last = f"{extent} - 1"
    forms = [(f"min({{}}, {last})", f"minimum({{}}, {last})")] * 2
    forms += [("max({}, 0)", "maximum({}, 0)"), (f"({{}} % {extent})", None), ("{}", None)]
    forms += [(f"clip({{}}, 0, {last})", None)]
    return spell(*scope.rng.choice(forms), any_arithmetic(scope, position))
