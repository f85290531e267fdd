"""Every Kiln sample in the manual compiles, and prints what its `// prints:` comments say."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A block with no language is Kiln if a line of it starts as only Kiln does.
KILN_LINE = re.compile(r"^((fastmath )?kernel \w|fn \w|shape\(|init\(|print[.(])", re.MULTILINE)
PRINTS = re.compile(r"// prints: (.*)")


def samples():
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]):
        text = page.read_text()
        for block in FENCED.finditer(text):
            if block[1] == "kiln" or (not block[1] and KILN_LINE.search(block[2])):
                line = text.count("\n", 0, block.start()) + 1
                yield pytest.param(block[2], id=f"{page.name}:{line}")


SAMPLES = list(samples())


def test_the_samples_are_found():
    assert sum(bool(PRINTS.search(sample.values[0])) for sample in SAMPLES) >= 2


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_checks_and_prints_what_it_says(kiln, tmp_path, sample):
    (tmp_path / "sample.k").write_text(sample)
    kiln("check", "sample.k")
    if promised := PRINTS.findall(sample):
        done = kiln("run", "sample.k", env={"KILN_DISPATCH": "verify"})
        assert done.stdout.splitlines() == promised
