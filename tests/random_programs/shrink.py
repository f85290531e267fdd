"""Makes a failing program smaller, one edit at a time, for as long as it fails in the same way."""

from dataclasses import replace

from .syntax import PLAIN


def edits_of(program):
    """The boldest come first: outer sites before inner ones."""
    for site in program.site.descendants():
        yield site.number, PLAIN
        yield from ((site.number, stand_in.number) for stand_in in site.stand_ins()[:3])


def shrink(failure, trials):
    tried = set()
    while True:
        program = failure.case.program
        for edit in (edit for edit in edits_of(program) if edit not in tried):
            tried.add(edit)
            case = replace(failure.case, edits=failure.case.edits | dict([edit]))
            if len(case.program.source) >= len(program.source):
                continue
            found = trials.failures([case])
            if found and found[0].kind == failure.kind:
                failure = found[0]
                break
        else:
            return failure
