// Lennard-Jones atoms in a periodic box, in reduced units, with a Berendsen thermostat.

shape(Atom) { pos: f64[3], vel: f64[3], force: f64[3], energy: f64 }

const cutoff = 2.5
const shift = 4.0 * (cutoff ** -12 - cutoff ** -6)    // makes the potential zero at the cutoff

// Sets each atom's force and its share of the potential energy.
kernel forces(atoms: mut Atom[n], box: f64) {
    const per_box = 1.0 / box
    init(atoms)
    | kernel a |> self { a.force = 0.0  a.energy = 0.0 }
    |> pairwise {
        const apart = a.pos - a.other.pos
        const d = apart - box * round(apart * per_box)    // to the nearest image
        const r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2]
        if (r2 < cutoff * cutoff) {
            const inv2 = 1.0 / r2
            const inv6 = inv2 * inv2 * inv2
            const push = d * (inv2 * inv6 * (48.0 * inv6 - 24.0))
            a.force += push
            a.other.force -= push
            a.energy += 4.0 * inv6 * (inv6 - 1.0) - shift
        }
    }
}

// Takes velocity Verlet steps, and returns the energies per atom after the last.
// A `coupling` of 0 turns the thermostat off.
kernel simulate(
    atoms: mut Atom[n], box: f64, dt: f64, temperature: f64, coupling: f64, steps: i64,
) -> (kinetic: f64, potential: f64) {
    var kinetic = 0.0
    for t in 0..steps {
        const scale = if (t == 0) 1.0
            else sqrt(1.0 + coupling * (1.5 * temperature / kinetic - 1.0))
        init(atoms) | kernel a |> self {
            a.vel = a.vel * scale + 0.5 * dt * a.force
            const moved = a.pos + dt * a.vel
            a.pos = moved - box * floor(moved / box)
        }
        forces(atoms, box)
        init(atoms)
        | kernel a |> self { a.vel += 0.5 * dt * a.force }
            |> reduce { twice[f64]  twice += sum(a.vel * a.vel) }
        | reduce r |> kinetic = 0.5 * r.twice / n
    }
    return kinetic, mean(atoms.energy)
}

const side = 6
const box = side * 1.08

init(Atom, i in 0..side * side * side) {
    pos: (f64([i % side, div(i, side) % side, div(i, side * side)]) + 0.5) * (box / side),
    vel: sin(f64(i) * [12.9898, 78.233, 37.719]) * 2.0,
    force: [0.0, 0.0, 0.0],
    energy: 0.0,
}
| computed lattice |> {
    var atoms = lattice
    forces(atoms, box)
    print.ln("step  temperature  potential  total")
    for block in 1..9 {
        // The second half runs without the thermostat, so its total energy stays put.
        const e = simulate(atoms, box, 0.004, 1.0, if (block <= 4) 0.05 else 0.0, 100)
        print.ln("{{ block * 100 }}   {{ e.kinetic / 1.5:.4f }}       {{ e.potential:.4f }}    {{ e.kinetic + e.potential:.4f }}")
    }
}
