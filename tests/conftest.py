"""Fixtures shared by the tests that drive the `kiln` command."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def kiln_bin():
    """The path of the `kiln` executable."""
    return Path(os.environ.get("KILN_BIN", ROOT / "build/bin/kiln")).resolve()


@pytest.fixture
def kiln(kiln_bin, tmp_path):
    """Runs `kiln` in the test's own folder and checks its exit status."""

    def run(*arguments, status=0, env=None, cwd=tmp_path):
        done = subprocess.run(
            [kiln_bin, *map(str, arguments)],
            cwd=cwd,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
