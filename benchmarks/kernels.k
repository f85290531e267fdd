// The benchmarks' kernels that are not among the examples.

kernel empty() { }

fastmath kernel blend_fastmath(a: f64[...], b: f64[...]) -> f64[...] {
    return sin(a) * 2.0 + cos(b)
}

kernel axpy(a: f32, x: f32[n], y: f32[n]) -> f32[n] {
    return a * x + y
}

kernel standardize(x: f32[n]) -> f32[n] {
    const centred = x - mean(x)
    return centred / sqrt(mean(centred * centred))
}

kernel logistic(x: f32[n]) -> f32[n] {
    return 1.0 / (1.0 + exp(-x))
}

kernel peak(x: f64[n]) -> i64 {
    return argmax(abs(x))
}

shape(Sample) { value: f64 }

kernel histogram(samples: Sample[n]) -> i64[64] {
    init(samples)
    | kernel s |> reduce { counts[i64[64]]  counts[clip(i64(s.value * 64.0), 0, 63)] += 1 }
    | reduce r |> return r.counts
}

shape(Body32) { x: f32, y: f32, z: f32, vx: f32, vy: f32, vz: f32, mass: f32 }

kernel advance_f32(bodies: mut Body32[n], dt: f32, steps: i64) {
    init(bodies)
    | kernel b |> step(0..steps) {
        pairwise {
            const dx = b.x - b.other.x
            const dy = b.y - b.other.y
            const dz = b.z - b.other.z
            const r2 = dx * dx + dy * dy + dz * dz
            const pull = dt / (r2 * sqrt(r2))
            b.vx -= dx * b.other.mass * pull
            b.vy -= dy * b.other.mass * pull
            b.vz -= dz * b.other.mass * pull
            b.other.vx += dx * b.mass * pull
            b.other.vy += dy * b.mass * pull
            b.other.vz += dz * b.mass * pull
        }
        |> self { b.x += dt * b.vx  b.y += dt * b.vy  b.z += dt * b.vz }
    }
}
