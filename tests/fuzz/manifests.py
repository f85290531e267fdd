"""The fuzz target for the manifest loader, which is Python around the extension.

Usage: manifests.py LIBRARY [libFuzzer's arguments], where LIBRARY is a built module with a plan.
"""

import inspect
import json
import random
import sys
from pathlib import Path

ODD_VALUES = [None, True, 0, -1, 1, 2**31, 2**63, 1.5, [], {}, [[]], "", ".", "a.b", "\0", "\ud800"]
ODD_VALUES += ["class", "out", "__class__", "__doc__", "prepare", "1", "é", "cuda", "records"]


def loader_for(path):
    """A function that loads the library at `path` as if it held another manifest."""
    from kiln import _core, _library, _module, _pickling

    class Relabelled(_core.Library):
        manifest = b""

    library = Relabelled(bytes(path), _library.ACCESSOR)
    origin = _pickling.Origin(library, _library.ACCESSOR, "", bytes)

    def load(manifest):
        Relabelled.manifest = manifest
        try:
            module = _module.make_module(origin, lambda _: library)
        except ValueError:
            return False
        repr(module)
        for kernel in vars(module).values():
            if isinstance(kernel, _core.Kernel):
                repr(kernel)
                inspect.signature(kernel)
        return True

    return load


def places_in(value):
    """Every entry of every object and list, as its container and its key."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def mutate(manifest, chance):
    """Removes, repeats or replaces one entry, and keeps the text JSON."""
    tree = json.loads(manifest)
    places = list(places_in(tree))
    container, key = chance.choice(places)
    others = [other[name] for other, name in places if name == key or chance.random() < 0.01]
    other = json.loads(json.dumps(chance.choice(chance.choice([others, ODD_VALUES]))))
    match chance.randrange(5):
        case 0:
            del container[key]
        case 1 if isinstance(container, list):
            container.append(other)
        case _:
            container[key] = other
    return json.dumps(tree).encode()


def main():
    import atheris

    def mutate_entries_or_bytes(manifest, max_size, seed):
        try:
            if seed % 4 != 0:
                return mutate(manifest, random.Random(seed))[:max_size]
        except (ValueError, IndexError, RecursionError):  # it has no entries
            pass
        return atheris.Mutate(manifest, max_size)

    with atheris.instrument_imports(include=["kiln"]):
        load = loader_for(Path(sys.argv.pop(1)).absolute())
    atheris.Setup(sys.argv, load, custom_mutator=mutate_entries_or_bytes)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
