"""A tensor kernel as a program: the sizes and data of its calls."""

import math
from dataclasses import dataclass

import numpy as np

from .. import inputs
from ..model import DTYPES, CallFailed
from ..programs import Program
from ..syntax import columns_of
from . import model
from .shapes import BATCH, BOUNDS, LENGTHS, STEPS, TAPS, longest, named_axes

# Of one array, and of one array over all the iterations around it.
MOST_ELEMENTS = 400_000
MOST_WORK = 6_000_000


@dataclass
class TensorProgram(Program):
    work: set

    model = model
    iterations = 600

    def evaluate(self, columns, generic, effort=1):
        try:
            return super().evaluate(columns, generic, effort)
        except CallFailed as failure:
            # The twin does not say which of several failures is the first.
            raise CallFailed(self.name) from failure

    def fits(self, sizes, share):
        for shape, repeats in self.work:
            count, steps = (
                math.prod(max(longest(extent, sizes), 1) for extent in extents)
                for extents in (shape, repeats)
            )
            if count > MOST_ELEMENTS * share or count * steps > MOST_WORK * share:
                return False
        return True

    def any_sizes(self, rng, groups, share):
        """Lengths grow from a few towards ones from `groups`, for as long as the work allows."""
        sizes = {symbol: int(rng.choice([1, 1, 2, 3, 3, 4, 5, 9])) for symbol in TAPS}
        sizes[STEPS] = int(rng.choice([0, 1, 2, 3, 4, 5, 8, 9, 17, 40, 70]))
        wanted = {s: int(rng.choice(groups[rng.integers(len(groups))])) for s in (*LENGTHS, BATCH)}
        sizes |= {symbol: min(length, 2) for symbol, length in wanted.items()}
        growing = list(wanted)
        while growing:
            symbol = growing[int(rng.random() * len(growing))]
            larger = min(wanted[symbol], int(sizes[symbol] * (1.5 + rng.random())) + 1)
            if larger > sizes[symbol] and self.fits(sizes | {symbol: larger}, share):
                sizes[symbol] = larger
            else:
                growing.remove(symbol)
        for symbol in BOUNDS:
            limit = rng.choice([3, 9, sizes["n"] + 2, sizes["m"] + 2])
            sizes[symbol] = -1 if rng.random() < 0.02 else int(rng.integers(limit + 1))
        return sizes

    def calls(self, rng, effort=1):
        tiny, small, medium = inputs.TINY, inputs.SMALL, inputs.MEDIUM
        few = tiny[2:]
        modest = [
            *[([tiny[:3], tiny], 0.01), ([tiny[1:3], few], 0.01)] * 2,
            ([few], 0.01),
            *[([few, small], 0.05)] * 2,
            ([tiny[1:], small, medium], 0.05),
        ]
        large = [
            ([few, medium, inputs.LARGE], 0.5),
            ([few, small, [MOST_ELEMENTS], [MOST_ELEMENTS], [MOST_ELEMENTS]], 1),
        ]
        for groups, share in inputs.afforded(rng, modest, large, effort):
            sizes = self.any_sizes(rng, groups, share * effort**2)
            # Constant extents alone may be too much work.
            if self.fits(sizes, 4 * effort**2):
                yield str(sizes), list(self.any_columns(rng, sizes)), "f64"

    def any_columns(self, rng, sizes):
        is_wild = rng.random() < 0.2
        batch = own = [sizes[BATCH]] if rng.random() < 0.6 else [2, sizes[BATCH] // 2]
        for column in columns_of(self.parameters):
            shape = [longest(extent, sizes) for extent in column.shape]
            if BATCH in column.shape:
                shape[:1] = own
                own = [1 if self.broadcasts and rng.random() < 0.3 else e for e in batch]
            if column.name in sizes:
                yield np.int64(sizes[column.name])
            else:
                yield inputs.data(rng, DTYPES[column.dtype], tuple(shape), is_wild)[()]

    def broadcast(self, columns):
        """The first array with `...` has all of those axes."""
        batch = None
        for column, data in zip(columns_of(self.parameters), columns, strict=True):
            if BATCH in column.shape:
                rank = data.ndim - len(named_axes(column.shape))
                batch = batch or data.shape[:rank]
                data = np.broadcast_to(data, batch + data.shape[rank:])
            yield data
