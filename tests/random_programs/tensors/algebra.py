"""Productions for lazy operators and factorisations. They have no twin: their own tests hold them
to NumPy, and here they meet every other construct."""

from ..expressions import expression
from ..syntax import kind_of
from .shapes import BATCH, TENSORS, Sum, is_declarable, text

production = TENSORS.production


def applies(scope, dtype, shape):
    is_plain = len(shape) in (1, 2) and BATCH not in shape and all(map(is_declarable, shape))
    return is_plain and kind_of(dtype) == "f" and not scope.draft.exact


def array(scope, dtype, *shape):
    scope.note(shape)
    return expression(scope, dtype, shape, scope.chance(0.3)).kiln


def stored_operator(scope, dtype, rows, columns):
    kinds = ["dense"] * 6 + ["matfree", "matfree", "zero"]
    match scope.rng.choice(kinds + ["diag", "diag", "identity", "compose"] * (rows == columns)):
        case "zero":
            return f"zero({rows}, {columns})"
        case "identity":
            return f"identity({rows})"
        case "diag":
            return f"diag({array(scope, dtype, rows)})"
        case "compose":
            return f"compose({array(scope, dtype, scope.rng.choice([2, 't']), rows, rows)})"
        case "dense":
            return f"dense({array(scope, dtype, rows, columns)})"
    m = array(scope, dtype, rows, columns)
    return f"matfree({rows}, {columns}, fn(v) {{ return ({m}) @ v }}, fn(v) {{ return v @ ({m}) }})"


def operator(scope, dtype, rows, columns, depth):
    def part(rows=rows, columns=columns):
        return operator(scope, dtype, rows, columns, depth - 1)

    # `fuse` multiplies the matrices.
    scope.note((rows, columns), rows)
    scope.note((rows, columns), columns)
    tall, wide = isinstance(rows, Sum), isinstance(columns, Sum)
    kinds = ["stored", "sum", "product", "product", "scaled", "adjoint", "fuse", "fuse"]
    kinds += ["vstack"] * 3 * tall + ["hstack"] * 3 * wide + ["blockdiag"] * 6 * (tall and wide)
    match scope.rng.choice(kinds) if depth > 0 else "stored":
        case "sum":
            return f"({part()} {scope.rng.choice('+-')} {part()})"
        case "product":
            inner = scope.any_extent(declarable=True)
            return f"({part(rows, inner)} @ {part(inner, columns)})"
        case "scaled":
            return f"({array(scope, dtype)} * {part()})"
        case "adjoint":
            return f"{part(columns, rows)}.{scope.rng.choice('HT')}"
        case "fuse":
            return f"fuse({part()}{scope.rng.choice(['', ', materialize=true'])})"
        case "vstack":
            return f"vstack({', '.join(part(top, columns) for top in rows.parts)})"
        case "hstack":
            return f"hstack({', '.join(part(rows, left) for left in columns.parts)})"
        case "blockdiag":
            return f"blockdiag({', '.join(map(part, rows.parts, columns.parts))})"
    return stored_operator(scope, dtype, rows, columns)


@production(4)
def applied_operator(scope, dtype, shape, depth):
    if not applies(scope, dtype, shape):
        return None
    columns = scope.rng.choice([shape[0], scope.any_extent(declarable=True)])
    tree = operator(scope, dtype, shape[0], columns, scope.rng.randint(1, 2))
    scope.note(shape, columns)
    x = expression(scope, dtype, (columns, *shape[1:]), depth)
    return text(f"({tree} @ ({x.kiln}))")


@production(2)
def solution(scope, dtype, shape, depth):
    if not applies(scope, dtype, shape):
        return None
    n = shape[0]
    scope.note((n, n), n)
    scope.note(shape, n)
    a = array(scope, dtype, n, n)
    # Tame data stays far below this diagonal.
    definite = f"({a}) + where(arange({n})[:, None] == arange({n}), {dtype}(1.0e5), 0)"
    factor = scope.rng.choice(
        [
            f"cholesky({definite})",
            f"cholesky({definite}, check=false)",
            f"cholesky({definite}, check=false).l.mT",
            f"ldlt({a})",
            f"ldlt({a}).l",
        ]
    )
    return text(f"solve({factor}, {expression(scope, dtype, shape, depth).kiln})")
