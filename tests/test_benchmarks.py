"""The benchmarks' kernels, filter, check of answers and report, on made-up times."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from conftest import ROOT

sys.path.append(str(ROOT / "benchmarks"))

import report
from answers import agree, answer_of
from report import Score
from selection import WORKLOADS, select
from survey.workloads import KERNELS

RATES = {"flops": 1e11, "read": 2e10, "written": 4e10, "copied": 1e10, "updated": 1e10}
SCORES = [
    Score(WORKLOADS["atax tiny"], {"Kiln": 1e-7, "Kiln from C++": 5e-8, "C": 8e-7, "NumPy": 2e-6}),
    Score(WORKLOADS["atax large"], {"Kiln": 4e-3, "C": 3e-3, "Numba": 2e-3}, limit=3.5e-3),
    Score(WORKLOADS["blur large"], {"Kiln": 1e-3, "JAX": 2e-3}, limit=0.8e-3),
    Score(WORKLOADS["blur view"], {"NumPy": 1.0}),
    Score(WORKLOADS["empty call"], {"Kiln": 2e-8, "Numba": 6e-8}),
]


def test_the_surveys_kernels_pass_check_and_all_have_peers(kiln):
    files = sorted((ROOT / "benchmarks/survey").glob("*.k"))
    kiln("check", *files)
    written = [
        (file, text.split("(")[0])
        for file in files
        for text in file.read_text().split("\nkernel ")[1:]
    ]
    assert sorted(written) == sorted((k.file(".k"), name) for name, k in KERNELS.items())


def test_a_filter_takes_any_of_its_names_in_any_of_its_cases():
    def names(*words):
        return [workload.name for workload in select(words)]

    assert names("atax", "blur", "large") == ["atax large", "blur large"]
    assert names("products", "view") == ["cross_products view", "project view", "leverages view"]
    assert len(names("held-out")) == 40
    assert set(names("held-out")) <= set(names())
    assert not set(names("held-out")) & set(names("large") + names("survey") + names("e"))


def test_an_answer_must_have_the_same_values_type_and_shape():
    workload, x = WORKLOADS["atax large"], np.linspace(1, 2, 10_000)
    last_is_wrong = np.r_[x[:-1], 2.001]
    assert agree(workload, answer_of(x + 1e-14), answer_of(x))
    for wrong in (last_is_wrong, x.astype("f4"), x.reshape(100, 100), (x, x), x * np.nan):
        assert not agree(workload, answer_of(wrong), answer_of(x))


def test_the_table_marks_losses_limits_and_failures():
    rows = [line.split("|")[2:-1] for line in report.table(SCORES).splitlines()[3:5]]
    assert [[cell.strip() for cell in row] for row in rows] == [
        ["100 ns, 8.00x C", "", "4 ms, **loss, 0.50x Numba**, at the limit", ""],
        ["", "", "1 ms, 2.00x JAX", "**failed**"],
    ]


def test_means_are_geometric_and_kept_apart_by_case_and_group():
    assert report.means(SCORES).splitlines()[2:] == [
        "| Survey | 8.00x |  | 1.00x |  | 2.00x | 2 of 4 |",
        "| Core | 3.00x |  |  |  | 3.00x | 0 of 1 |",
    ]
    assert report.comparisons(SCORES) == {"From C++ over from Python, tiny": {"atax tiny": 0.5}}


def test_the_limit_is_the_slower_of_memory_and_arithmetic():
    plain = WORKLOADS["atax large"]
    traffic = {"read": 100_000_000, "written": 40_000_000, "updated": 10_000_000}
    assert report.limit_seconds(plain, traffic, RATES) == pytest.approx(4e-3 + 3e-3 + 1e-3)
    assert report.limit_seconds(plain, {"read": 1000, "written": 0, "updated": 0}, RATES) == 0
    product = replace(plain, flops=10**10, flops_type="f4")
    assert report.limit_seconds(product, traffic, RATES) == pytest.approx(0.05)


def test_results_replace_only_the_marked_part_of_the_page():
    page = (ROOT / "docs/benchmarks.md").read_text()
    twice = report.between_markers(report.between_markers(page, "first times"), "second times")
    assert twice == report.between_markers(page, "second times")
    assert twice.startswith("# Benchmarks") and "## Method" in twice
