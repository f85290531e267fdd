"""The ways in which a call's arrays lie in memory."""

import ctypes
import mmap
from dataclasses import dataclass

import numpy as np

from .model import DTYPES
from .syntax import GENERIC, Records, columns_of

LIBC = ctypes.CDLL(None)


@dataclass
class Arguments:
    values: list
    # A view of each column, and whether an output overlaps it.
    views: list
    overwritten: frozenset = frozenset()
    out: tuple = ()


def fenced(array):
    """A copy that touches an unreadable page at one end, so that a stray access crashes."""
    room = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * mmap.PAGESIZE, mmap.MAP_PRIVATE), np.uint8)
    start = memory.ctypes.data
    for fence in (start, start + room + mmap.PAGESIZE):
        assert LIBC.mprotect(ctypes.c_void_p(fence), ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    first = mmap.PAGESIZE + (room - array.nbytes) * (array.size % 3 != 1)
    copy = memory[first : first + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def stepped(array, axis=0, step=-2):
    key = (slice(None),) * axis + (slice(None, None, step),)
    view = fenced(np.repeat(array, abs(step), axis))[key]
    view[...] = array
    return view


def any_stepped(rng, array):
    return stepped(array, int(rng.integers(array.ndim)), int(rng.choice([-2, -1, -1, 2, 3])))


def permuted(rng, array):
    order = rng.permutation(array.ndim)
    return fenced(array.transpose(order)).transpose(np.argsort(order))


def block_of_larger(rng, array):
    larger = fenced(np.pad(array, [(0, int(rng.integers(4))) for _ in array.shape]))
    return larger[tuple(map(slice, array.shape))]


def misaligned(_, array):
    view = fenced(np.zeros(array.nbytes + 2, np.uint8))[1:-1].view(array.dtype).reshape(array.shape)
    view[...] = array
    return view


def byte_swapped(_, array):
    return fenced(array.astype(array.dtype.newbyteorder()))


def broadcast(rng, array):
    key = [slice(1) if rng.random() < 0.6 else slice(None) for _ in array.shape]
    return np.broadcast_to(fenced(array[*key]), array.shape)


def narrower(rng, array):
    types = [t for t in (*DTYPES.values(), np.dtype("f2")) if np.can_cast(t, array.dtype)]
    with np.errstate(all="ignore"):
        return any_view(rng, array.astype(types[rng.integers(len(types))]), WRITABLE_VIEWS)


WRITABLE_VIEWS = [
    lambda _, array: fenced(array),
    any_stepped,
    permuted,
    block_of_larger,
    misaligned,
]
TYPED_VIEWS = [*WRITABLE_VIEWS, byte_swapped, broadcast]
VIEWS = [*TYPED_VIEWS, narrower]


def any_view(rng, array, views):
    return views[rng.integers(len(views))](rng, array)


def overlapping(rng, written, read):
    """Views of one block of memory, in which `written` keeps its values."""
    shift = int(rng.choice([0, 0, 1, 1, 3, 8, rng.integers(1 + written.size)]))
    memory = fenced(np.resize(read, max(written.size, read.size) + shift))
    starts = rng.permutation([0, shift])
    steps = rng.choice([1, 1, 1, -1], 2)
    views = [
        memory[start : start + array.size][::step].reshape(array.shape)
        for array, start, step in zip((written, read), starts, steps, strict=True)
    ]
    views[0][...] = written
    return views


def struct_dtype(records, align):
    fields = [(leaf.name, DTYPES[leaf.dtype], leaf.shape) for leaf in records.fields]
    members = [field for field in fields if "." not in field[0]]
    if inner := [(name[3:], *rest) for name, *rest in fields if "." in name]:
        members.append(("at", np.dtype(inner, align=align)))
    return np.dtype(members, align=align)


def as_structs(records, fields, place=fenced, align=True):
    """Gives an array of structs, and turns `fields` into views of it."""
    shape = fields[records.fields[0].name].shape[: len(records.shape)]
    structs = place(np.zeros(shape, struct_dtype(records, align)))
    for path, values in fields.items():
        fields[path] = structs["at"][path[3:]] if "." in path else structs[path]
        fields[path][...] = values
    return structs


def grouped(program, views, store_records=lambda _, fields: fields):
    """One argument for each parameter, from one view for each column."""
    arguments, remaining = Arguments([], []), iter(views)
    for parameter in program.parameters:
        if isinstance(parameter, Records):
            fields = {leaf.name: next(remaining) for leaf in parameter.fields}
            arguments.values.append(store_records(parameter, fields))
            arguments.views += fields.values()
        else:
            arguments.values.append(next(remaining))
            arguments.views.append(arguments.values[-1])
    return arguments


def lay_out(program, columns, layout):
    """Fresh arguments as "columns", "structs" or "strided"."""
    place = stepped if layout == "strided" else fenced
    views = [place(column) if column.shape else column.copy() for column in columns]
    return grouped(program, views, as_structs) if layout == "structs" else grouped(program, views)


def alias_records(program, arguments):
    """Makes the read-only arguments that fit into `mut` records views of those."""
    declared = columns_of(program.parameters)
    owners = zip(program.parameters, arguments.values, strict=True)
    for owner, records in [(p, v) for p, v in owners if isinstance(p, Records) and p.mutable]:
        fields = [arguments.views[declared.index(column)] for column in owner.columns]
        for position, parameter in enumerate(program.parameters):
            places = [declared.index(column) for column in columns_of([parameter])]
            given = arguments.views[places[0]]
            if parameter.mutable or not given.ndim or len(given) > len(fields[0]):
                continue
            part = slice(len(fields[0]) - len(given), None)
            alike = [
                f[part] for f in fields if (f[part].shape, f.dtype) == (given.shape, given.dtype)
            ]
            if parameter.dtype == owner.dtype and isinstance(records, np.ndarray):
                arguments.values[position], views = records[part], [f[part] for f in fields]
            elif alike and not isinstance(parameter, Records):
                arguments.values[position], views = alike[0], alike[:1]
            else:
                continue
            arguments.views[places[0] : places[-1] + 1] = views
            arguments.overwritten |= set(places)


def disguise(rng, program, columns, results):
    """Arguments of which each is any view, and may overlap an output. That changes some values.

    `results` have the shapes and types of the kernel's, or are None if those are not known.
    """

    def store_records(records, fields):
        if rng.random() < 0.5:
            return fields
        place = fenced if rng.random() < 0.5 else lambda structs: any_stepped(rng, structs)
        return as_structs(records, fields, place, align=rng.random() < 0.7)

    declared, share = columns_of(program.parameters), rng.choice([0, 0.3, 1])
    views = []
    for column, data in zip(declared, columns, strict=True):
        kinds = (
            WRITABLE_VIEWS if column.mutable else TYPED_VIEWS if column.dtype == GENERIC else VIEWS
        )
        kinds = kinds if rng.random() < share else kinds[:1]
        views.append(any_view(rng, data, kinds) if data.shape else data.copy())
    gives_out = results and (share == 0 or rng.random() < 0.4)
    views += [
        any_view(rng, result, WRITABLE_VIEWS[: 1 if share == 0 else None])
        if np.ndim(result)
        else None
        for result in (results if gives_out else [])
    ]

    is_written = [column.mutable for column in declared] + [True] * (len(views) - len(declared))
    arrays = [place for place, view in enumerate(views) if np.ndim(view)]
    pairs = [
        (written, read)
        for written in arrays
        for read in arrays
        if is_written[written]
        and not is_written[read]
        and views[written].dtype == views[read].dtype
    ]
    overwritten = set()
    if pairs and (share == 0 or rng.random() < 0.4):
        written, read = pairs[rng.integers(len(pairs))]
        views[written], views[read] = overlapping(rng, views[written], views[read])
        overwritten.add(read)
    arguments = grouped(program, views, store_records)
    arguments.overwritten, arguments.out = frozenset(overwritten), tuple(views[len(declared) :])
    if rng.random() < 0.5:
        alias_records(program, arguments)
    return arguments
