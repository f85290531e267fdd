// The density pass of smoothed-particle hydrodynamics, with the poly6 smoothing kernel.

shape(Particle) { pos: f32[3], mass: f32, density: f32, neighbours: i32 }

fn poly6(r2: f32, h: f32) -> f32 {
    const gap = h * h - r2
    return 315.0 / (64.0 * pi) / h ** 9 * gap * gap * gap
}

// Returns how many particles have 0 to 3, 4 to 7, ... neighbours within `h`.
kernel density(particles: mut Particle[n], h: f32) -> i64[12] {
    init(particles)
    | kernel p |> self { p.density = p.mass * poly6(0.0, h)  p.neighbours = 0 }
    |> pairwise {
        const d = p.pos - p.other.pos
        const r2 = sum(d * d)
        if (r2 < h * h) {
            const weight = poly6(r2, h)
            p.density += p.other.mass * weight
            p.other.density += p.mass * weight
            p.neighbours += 1
            p.other.neighbours += 1
        }
    }
    |> reduce { counts[i64[12]]  counts[clip(p.neighbours >> 2, 0, 11)] += 1 }
    | reduce r |> return r.counts
}

// A cube of water, on a grid of 2 cm.
const side = 11
const spacing = 0.02

init(Particle, i in 0..side * side * side) {
    pos: f32([i % side, div(i, side) % side, div(i, side * side)]) * spacing,
    mass: 1000.0 * spacing ** 3,
    density: 0.0,
    neighbours: 0,
}
| computed grid |> {
    var water = grid
    const counts = density(water, 2.1 * spacing)
    const centre = div(water.len, 2)
    print.ln("centre: {{ water[centre].density:.1f }} kg/m3, {{ water[centre].neighbours }} neighbours")
    print.ln("corner: {{ water[0].density:.1f }} kg/m3, {{ water[0].neighbours }} neighbours")
    print.ln("particles by neighbours, in fours: {{ counts }}")
}
