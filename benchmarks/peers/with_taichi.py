# mypy: disable-error-code="no-untyped-def, no-untyped-call, untyped-decorator, valid-type"
"""Taichi on the CPU, with fast math and one thread per row of pairs."""

import numpy as np
import taichi as ti
from ways import Array, Runs


def start(dtype: np.dtype) -> None:
    ti.init(arch=ti.cpu, default_fp=ti.f64 if dtype == np.float64 else ti.f32, log_level=ti.ERROR)


def vectors(values: Array):
    field = ti.Vector.field(3, float, len(values), layout=ti.Layout.SOA)
    field.from_numpy(np.ascontiguousarray(values))
    return field


def advance(bodies: Array, dt: float, steps: int) -> Runs:
    # Each step launches a kernel, so millions of them would take minutes.
    if bodies.size < 100:
        return []
    start(bodies.dtype[0])
    rows = bodies.view(bodies.dtype[0]).reshape(bodies.size, -1)
    pos, vel, mass = vectors(rows[:, :3]), vectors(rows[:, 3:6]), ti.field(float, bodies.size)
    mass.from_numpy(bodies["mass"].copy())

    @ti.kernel
    def step():
        for i in pos:
            pull = ti.Vector.zero(float, 3)
            for j in range(pos.shape[0]):
                d = pos[i] - pos[j]
                r2 = d.norm_sqr()
                pull += d * ti.select(r2 > 0, mass[j] / (r2 * ti.sqrt(r2)), 0.0)
            vel[i] -= dt * pull
        for i in pos:
            pos[i] += dt * vel[i]

    def run() -> Array:
        for _ in range(steps):
            step()
        return np.asarray(vel.to_numpy()[:, 0])

    return [run]


def forces(atoms: Array, box: float) -> Runs:
    start(np.dtype("f8"))
    pos, force, energy = vectors(atoms["pos"]), vectors(atoms["force"]), ti.field(float, atoms.size)
    shift = 4.0 * (2.5**-12 - 2.5**-6)

    @ti.kernel
    def compute():
        for i in pos:
            total, e = ti.Vector.zero(float, 3), 0.0
            for j in range(pos.shape[0]):
                d = pos[i] - pos[j]
                d -= box * ti.floor(d / box + 0.5)
                r2 = d.norm_sqr()
                if 0 < r2 < 6.25:
                    inv6 = 1.0 / (r2 * r2 * r2)
                    total += d * (inv6 / r2 * (48.0 * inv6 - 24.0))
                    e += 4.0 * inv6 * (inv6 - 1.0) - shift
            force[i], energy[i] = total, 0.5 * e

    return [lambda: compute() or force.to_numpy()]


advance_f32 = advance
