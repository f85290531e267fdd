// The five-body problem of the Computer Language Benchmarks Game: the Sun and the outer planets.

import "kernels/nbody.k"

const solar_mass = 4.0 * pi * pi
const days_per_year = 365.24

// Takes a speed per day and a mass in suns.
fn planet(x: f64, y: f64, z: f64, vx: f64, vy: f64, vz: f64, mass: f64) -> Body {
    return {
        x: x, y: y, z: z,
        vx: vx * days_per_year, vy: vy * days_per_year, vz: vz * days_per_year,
        mass: mass * solar_mass,
    }
}

// Gives the Sun the momentum that brings the whole system to rest.
fn offset_momentum(bodies: mut Body[n]) {
    init(bodies)
    | kernel b |> reduce(exact) {
        momentum[f64[3]]
        momentum += [b.vx, b.vy, b.vz] * b.mass
    }
    |> self {
        if (index(b) == 0) {
            b.vx = -momentum[0] / solar_mass
            b.vy = -momentum[1] / solar_mass
            b.vz = -momentum[2] / solar_mass
        }
    }
}

var bodies: Body[5] = [
    planet(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0),
    planet(
        4.84143144246472082945e+00, -1.16032004402742839362e+00, -1.03622044471123109494e-01,
        1.66007664274403694959e-03, 7.69901118419740425080e-03, -6.90460016972063023554e-05,
        9.54791938424326609124e-04,
    ),
    planet(
        8.34336671824457987790e+00, 4.12479856412430479374e+00, -4.03523417114321381099e-01,
        -2.76742510726862411081e-03, 4.99852801234917238946e-03, 2.30417297573763929463e-05,
        2.85885980666130812119e-04,
    ),
    planet(
        1.28943695621391310164e+01, -1.51111514016986312525e+01, -2.23307578892655734264e-01,
        2.96460137564761618652e-03, 2.37847173959480950187e-03, -2.96589568540237556131e-05,
        4.36624404335156298062e-05,
    ),
    planet(
        1.53796971148509165498e+01, -2.59193146099879641146e+01, 1.79258772950371181757e-01,
        2.68067772490389322511e-03, 1.62824170038242295431e-03, -9.51592254519715870971e-05,
        5.15138902046611451304e-05,
    ),
]

offset_momentum(bodies)
print.ln("{{ energy(bodies):.9f }}")
advance(bodies, 0.01, 1000)
print.ln("{{ energy(bodies):.9f }}")
