"""numexpr."""

import numexpr
import numpy as np
from ways import Array, Runs


def evaluate(expression: str, **operands: object) -> Array:
    return np.asarray(numexpr.evaluate(expression, local_dict=operands))


def normalize(x: Array) -> Runs:
    # Its own sum runs on one thread and in order, so that millions of f32 lose their last terms.
    runs = [
        lambda: evaluate("x / s", x=x, s=np.sqrt(np.sum(evaluate("x * x", x=x)))),
        lambda: evaluate("x / s", x=x, s=np.sqrt(evaluate("sum(x * x)", x=x))),
    ]
    return runs if x.dtype == np.float64 else runs[:1]


def blend(a: Array, b: Array) -> Runs:
    return [lambda: evaluate("sin(a) * 2.0 + cos(b)", a=a, b=b)]


def axpy(a: float, x: Array, y: Array) -> Runs:
    return [lambda: evaluate("a * x + y", a=a, x=x, y=y)]


def logistic(x: Array) -> Runs:
    return [lambda: evaluate("1 / (1 + exp(-x))", x=x)]


blend_fastmath = blend
