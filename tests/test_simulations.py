"""The simulations in examples/, against NumPy and against physics."""

from pathlib import Path

import kiln
import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
ATOM = np.dtype([("pos", "f8", 3), ("vel", "f8", 3), ("force", "f8", 3), ("energy", "f8")])
PARTICLE = np.dtype([("pos", "f4", 3), ("mass", "f4"), ("density", "f4"), ("neighbours", "i4")])


def liquid(side):
    rng = np.random.default_rng(side)
    atoms = np.zeros(side**3, ATOM)
    lattice = np.indices((side,) * 3).reshape(3, -1).T
    atoms["pos"] = (lattice + rng.uniform(0.45, 0.55, lattice.shape)) * 1.1
    atoms["vel"] = rng.normal(size=lattice.shape)
    return atoms, side * 1.1


@pytest.fixture(scope="module")
def lennard_jones():
    return kiln.load(EXAMPLES / "lennard_jones.k")


@pytest.mark.parametrize("side", [2, 5, 9])
def test_lennard_jones_forces_are_those_of_the_potential(lennard_jones, side):
    atoms, box = liquid(side)
    lennard_jones.forces(atoms, box)
    assert kiln.last_call().path == "fast"

    d = atoms["pos"][:, None] - atoms["pos"]
    d -= box * np.round(d / box)
    r = np.linalg.norm(d, axis=2) + np.diag(np.full(len(atoms), np.inf))
    near = r < 2.5
    potential = 4 * (r**-12 - r**-6) - 4 * (2.5**-12 - 2.5**-6)
    force = (d * (near * (48 * r**-14 - 24 * r**-8))[..., None]).sum(axis=1)
    np.testing.assert_allclose(atoms["force"], force, atol=1e-10)
    np.testing.assert_allclose(atoms["energy"].sum(), potential[near].sum() / 2)


def test_the_thermostat_reaches_its_temperature_and_verlet_keeps_the_energy(lennard_jones):
    atoms, box = liquid(6)
    lennard_jones.forces(atoms, box)
    settled = lennard_jones.simulate(atoms, box, 0.004, 0.8, 0.1, 400)
    assert kiln.last_call().path == "fast"
    assert settled.kinetic / 1.5 == pytest.approx(0.8, rel=0.05)
    with kiln.options(dispatch="verify"):
        later = lennard_jones.simulate(atoms, box, 0.004, 0.8, 0.0, 200)
    assert sum(later) == pytest.approx(sum(settled), abs=2e-3)


def test_sph_density_sums_the_smoothing_kernel():
    rng = np.random.default_rng(0)
    particles = np.zeros(700, PARTICLE)
    particles["pos"], particles["mass"] = rng.random((700, 3)), rng.random(700)
    h = np.float32(0.2)
    counts = kiln.load(EXAMPLES / "sph_density.k").density(particles, h)
    assert kiln.last_call().path == "fast"

    r2 = np.square(particles["pos"][:, None] - particles["pos"]).sum(axis=2)
    weights = 315 / (64 * np.pi * float(h) ** 9) * np.maximum(h * h - r2, 0) ** 3
    neighbours = (r2 < h * h).sum(axis=1) - 1
    np.testing.assert_allclose(particles["density"], weights @ particles["mass"], rtol=1e-5)
    assert np.array_equal(particles["neighbours"], neighbours)
    assert np.array_equal(counts, np.bincount(np.minimum(neighbours // 4, 11), minlength=12))
