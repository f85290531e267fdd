"""Every sample in the manual runs and gives what it shows, and every link leads somewhere."""

import re

import pytest
from samples import FENCED, ROOT, Reader, samples_of

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")

BUILDS_KILN = "builds Kiln itself"
NEEDS_NVCC = "needs nvcc; test_cuda_builds.py runs its like where there is one"
NEEDS_GPU = "needs a GPU"
NOT_CODE = "is not code"

# By page and by a phrase in them, the samples that are at most parsed.
NOT_RUN = {
    "README.md": {"make build": BUILDS_KILN},
    "tutorial.md": {"make build": BUILDS_KILN},
    "install.md": {"cmake --install": BUILDS_KILN, "pip install": "is what test_wheel.py does"},
    "builds.md": {"<name>": NOT_CODE, "sudo": "needs root; test_aarch64.py builds its like"},
    "cuda.md": {
        "nvcc -O2": NEEDS_NVCC,
        "project(App CXX CUDA)": NEEDS_NVCC,
        "cudaMemcpyAsync": NEEDS_GPU,
        "torch.tensor": NEEDS_GPU,
        "scripts/gpu-check": NEEDS_GPU,
    },
    "editors.md": {
        "vim.lsp.config": "needs a later Neovim than Debian's",
        "[language-server.kiln]": "needs Helix",
        "eglot": "needs Emacs",
    },
    "benchmarks.md": {"make bench": "takes a quarter of an hour"},
    "architecture.md": {"─►": NOT_CODE},
}


def by_name(page):
    return page.name


@pytest.mark.parametrize("page", PAGES, ids=by_name)
def test_the_samples_run_as_shown(page, kiln_bin, tmp_path, monkeypatch):
    reader = Reader(kiln_bin, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KILN_CACHE_DIR", reader.env["KILN_CACHE_DIR"])
    for sample in samples_of(page):
        print(f"{page.name}:{sample.line}")  # a failure shows how far it got
        is_listed = any(phrase in sample.text for phrase in NOT_RUN.get(page.name, {}))
        (reader.parse if is_listed else reader.follow)(sample)
    reader.finish()


@pytest.mark.parametrize("page", PAGES, ids=by_name)
def test_no_sample_is_passed_over(page):
    samples = list(samples_of(page))
    for phrase in NOT_RUN.get(page.name, {}):
        assert any(phrase in sample.text for sample in samples), f"{phrase} is gone"
    for position, sample in enumerate(samples):
        if sample.file:
            use = {"CMakeLists.txt": "cmake ", "app.cpp": "build/app"}.get(sample.file, sample.file)
            assert any(use in later.text for later in samples[position + 1 :]), sample


def prose_of(page):
    return FENCED.sub("", page.read_text())


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    return LINK.findall(re.sub(r"`[^`\n]*`", "", prose_of(page)))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=by_name)
def test_links_lead_somewhere(page):
    for path, anchor in links_of(page):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert {ROOT / path for path, _ in links_of(readme)} >= set(others)
