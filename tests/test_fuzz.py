"""The fuzz targets on the ordinary build: their seeds, past findings, and fixed mutants."""

import json
import random
import re
import subprocess

import pytest
from fuzz import compiles, manifests, seeds


@pytest.mark.parametrize(
    ("target", "mutants"), [("k", 2000), ("uir", 1000), ("npy", 1000), ("json", 1000)]
)
def test_no_mutant_shows_a_bug(kiln_bin, tmp_path, target, mutants):
    folder = seeds.write(target, tmp_path / "seeds")
    command = [kiln_bin.with_name("kiln_fuzzer"), *seeds.options_for(target, folder)]
    done = subprocess.run(
        [*command, str(mutants), folder], cwd=tmp_path, capture_output=True, errors="replace"
    )
    assert (done.returncode, done.stderr) == (0, ""), f"the input is in {tmp_path}"
    # Mutants that are all refused would test only the first stage.
    accepted = int(re.search(r"(\d+) of \d+ inputs were accepted", done.stdout)[1])
    assert accepted > len(list(folder.iterdir())) + mutants / 20


def test_past_findings_are_refused_or_compile(tmp_path):
    found = sorted(seeds.HERE.glob("regressions/*.k"))
    assert compiles.failures(found, "k", tmp_path) == []


def test_a_damaged_manifest_loads_or_is_a_value_error(tmp_path):
    load = manifests.loader_for(seeds.manifests(tmp_path / "seeds"))
    texts = [file.read_bytes() for file in sorted((tmp_path / "seeds").iterdir())]
    assert all(map(load, texts))
    chance = random.Random(0)
    assert {load(manifests.mutate(chance.choice(texts), chance)) for _ in range(1500)} == {
        True,
        False,
    }

    plan = json.loads((tmp_path / "seeds/plan.json").read_text())
    for symbol in ["\ud800", None, 1, "plan_twice"]:
        assert not load(json.dumps(plan | {"plans_symbol": symbol}).encode())
    assert not any(map(load, [b"", b"[]", b"\xff", b"[" * 100_000, b'{"format_version": 1}']))
