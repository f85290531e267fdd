"""Shows that the random programs have teeth: they must catch a fault planted in each pass.

`make faults` builds `kiln_planted`, in which the variable KILN_FAULT_NAME turns one fault on, and
runs this with that as KILN_BIN.
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path
from unittest import mock

from .paths import KILN, ROOT
from .trials import GRAMMARS, Case, Trials

# What a pass is for: the flags that run it, and the test that tries its code.
CPU = ("--emit=cpp", "--isa=v3"), None
GPU = ("--emit=cuda",), "test_cuda.py"
RANKS = ("--emit=cpp", "--isa=v3", "--mpi"), "test_mpi_random_programs.py"
MOST_SEEDS = 2000


@dataclass
class Fault:
    file: str
    # Text of that file, in which the «expression» is to become `wrong`.
    place: str
    wrong: str
    target: tuple = CPU
    # A pattern that spares the search the programs that cannot reach it.
    needs: str = ""

    def planted_in(self, text, name):
        before, right, after = re.split("[«»]", self.place)
        assert text.count(before + right + after) == 1, f"{self.file} has changed at {right}"
        choice = f'(std::getenv("{variable(name)}") ? ({self.wrong}) : ({right}))'
        return text.replace(before + right + after, before + choice + after)


FAULTS = {
    "unroll": Fault("unroll.cpp", "«end.as_integer()»", "end.as_integer() - (trips > 2)"),
    "pairs": Fault("pairs/terms.cpp", "«op == Op::Sub» ? builder()", "false", needs="pairwise"),
    "invariants": Fault("invariants.cpp", "«is_surely_in_range(node)»", "true"),
    "contracts": Fault("contracts.cpp", "«!depends_on_order(node)»", "true"),
    "check-extraction": Fault("check_extraction.cpp", "«checks_vary(body)» ?", "false"),
    "fold-operands": Fault(
        "fusion/inline_producers.cpp",
        "«c.indices == indices»",
        "c.indices == indices || producer.results.size() == 1",
    ),
    "pair-loops": Fault(
        "pairs/double_loop.cpp", "«k % 2 * fields»", "(k + 1) % 2 * fields", needs="pairwise"
    ),
    "small-systems": Fault(
        "small_systems.cpp", "index(«most_records»)", "most_records + 1", needs="(?s)step.*pairwise"
    ),
    "fusion": Fault("fusion/merge_siblings.cpp", "«a->order != b->order» &&", "false"),
    "bins": Fault(
        "bins.cpp", "latest[«folded.size()»]", "folded.size() - (taken > bytes)", needs="1000]"
    ),
    "overlaps": Fault("overlaps.cpp", "«source == target»", "true"),
    "buffers": Fault("buffers/storage.cpp", "«!is_used_later(occupant)»", "true"),
    "products": Fault("products.cpp", "«c_.is_fused»", "true"),
    "time-tiles": Fault(
        "time_tiles.cpp", "«radius_of(b, stencil)»", "Value::index(0)", needs="..steps"
    ),
    "row-blocks": Fault("row_blocks.cpp", "b.extent(«rows - first»)", "rows"),
    "check-hoisting": Fault("check_hoisting.cpp", "«written.end()»", "written.begin()"),
    "long-steps": Fault(
        "long_steps.cpp", "b.load(buffer, «position»)", "Value::index(0)", needs=r"\.\.130\)"
    ),
    "nests": Fault("nests.cpp", "«runs_in_index_order(*walk, false)»", "true"),
    "dead-fills": Fault("dead_fills.cpp", "«count > 0»", "false", needs="for tick in [12]"),
    "bands": Fault("bands.cpp", "Op::Eq, {number, «Value::index(0)»}", "number", needs="axis=0"),
    "repacking": Fault("repacking.cpp", "(«reread.along»)", "Extent(0)", needs=":, None"),
    "scatters": Fault("scatters.cpp", "number(bins.element(), «0»)", "1", needs="scatter_add"),
    "index-strips": Fault("index_strips.cpp", "{strip, «width»}", "strip", needs="scatter_add"),
    "forwarding": Fault("forwarding.cpp", "«cell.position == position» &&", "true"),
    "narrowing": Fault(
        "narrowing.cpp", "«bounds_of_type(type).holds(bounds)»", "true", needs="[iu]8"
    ),
    "interior": Fault("interior.cpp", "«is_strict» && moves(lesser)", "false"),
    "vectorize": Fault("vectorize/masks.cpp", "«uses_[node.results[i]] != 0»", "false"),
    "pipelining": Fault("pipelining.cpp", "«handed.size()»", "0", needs="pairwise"),
    "schedule": Fault("schedule.cpp", "= «*count» <=", "*count - 1"),
    "jamming": Fault("jamming.cpp", "«earlier.operands == operands»", "true", needs="axis="),
    "dead-code": Fault("dead_code.cpp", "«node.is<Check>()» ||", "false"),
    "plans": Fault("plans/split.cpp", "«truth» ? holds", "!truth", needs="fixed"),
    "shares": Fault("ranks/shares.cpp", "«strays.contains(buffer)»", "false", RANKS),
    "exchanges": Fault("ranks/exchanges.cpp", "i = «reads»;", "reads + 1", RANKS, needs="pairwise"),
    "device-products": Fault("device/products.cpp", "«c_.is_fused»", "true", GPU),
    "device-folds": Fault(
        "device/folds.cpp", "«count + rt::blocked_leaf - 1»", "count", GPU, needs="20]|1000]"
    ),
    "device-rows": Fault("device/rows.cpp", "(*link, «row»)", "Extent(0)", GPU),
    "device-nests": Fault("device/nests.cpp", "return «is_ordered» ?", "false", GPU),
    "device-launches": Fault(
        "device/launches.cpp",
        "«rewriter.mapped(result)»",
        "Value::number(result.element(), 0)",
        GPU,
    ),
    "device-loads": Fault(
        "device/loads.cpp",
        "static_cast<int>(«std::bit_floor(static_cast<unsigned>(iterations))»)",
        "1U",
        GPU,
    ),
}


def variable(name):
    return "KILN_FAULT_" + name.upper().replace("-", "_")


def planted_source():
    """All of the passes as one file."""
    folder = ROOT / "passes"
    texts = {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*.cpp")}
    for name, fault in FAULTS.items():
        texts[fault.file] = fault.planted_in(texts[fault.file], name)
    return "#include <cstdlib>\n" + "".join(text for _, text in sorted(texts.items()))


@contextmanager
def planted(name):
    with mock.patch.dict(os.environ, {variable(name): "1"}):
        yield


def emitted(case, flags):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.k").write_text(case.program.source)
        command = [KILN, "build", "m.k", *flags, "-o", "m.out"]
        done = subprocess.run(command, cwd=folder, capture_output=True)
        return Path(folder, "m.out").read_text() if done.returncode == 0 else None


@cache
def sound_code(grammar, seed, flags):
    return emitted(Case(grammar, seed), flags)


def affected(name):
    """The programs whose code a fault changes, without the IR's verifier objecting."""
    flags, _ = FAULTS[name].target
    for seed, grammar in product(range(MOST_SEEDS), GRAMMARS):
        case = Case(grammar, seed)
        if re.search(FAULTS[name].needs, case.program.source):
            with planted(name):
                faulty = emitted(case, flags)
            if faulty not in (None, sound_code(grammar, seed, flags)):
                yield case


def passes(case, test, trials):
    if test is None:
        return not trials.failures([case])
    command = [sys.executable, "-m", "pytest", test, "-k", f"random and {case.grammar}"]
    seeds = {"KILN_SEED": str(case.seed), "KILN_PROGRAMS": "1"}
    return subprocess.run(command, env=os.environ | seeds, capture_output=True).returncode == 0


def is_caught(name, trials):
    _, test = FAULTS[name].target
    for number, case in enumerate(affected(name), 1):
        with planted(name):
            survives = passes(case, test, trials)
        if not survives and passes(case, test, trials):
            print(f"{name}: caught by {case.grammar} {case.seed}, number {number} that it changes")
            return True
    print(f"{name}: NOT CAUGHT")
    return False


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        Path(sys.argv[2]).write_text(planted_source())
    else:
        with Trials("unoptimized", effort=0.8) as trials:
            missed = [name for name in sys.argv[1:] or FAULTS if not is_caught(name, trials)]
        sys.exit(bool(missed))
