// Stencils in one, two and three dimensions, most of which NPBench also times.

fn heated(u: f64[l, m, n]) -> f64[l - 2, m - 2, n - 2] {
    const c = u[1:-1, 1:-1, 1:-1]
    return 0.125 * (u[2:, 1:-1, 1:-1] - 2.0 * c + u[:-2, 1:-1, 1:-1])
        + 0.125 * (u[1:-1, 2:, 1:-1] - 2.0 * c + u[1:-1, :-2, 1:-1])
        + 0.125 * (u[1:-1, 1:-1, 2:] - 2.0 * c + u[1:-1, 1:-1, :-2])
        + c
}

kernel jacobi_1d(a: mut f64[n], b: mut f64[n], steps: i64) {
    for t in 0..steps {
        b[1:-1] = 0.33333 * (a[:-2] + a[1:-1] + a[2:])
        a[1:-1] = 0.33333 * (b[:-2] + b[1:-1] + b[2:])
    }
}

kernel fdtd_2d(ex: mut f64[m, n], ey: mut f64[m, n], hz: mut f64[m, n], steps: i64) {
    for t in 0..steps {
        ey[1:] -= 0.5 * (hz[1:] - hz[:-1])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.7 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])
    }
}

kernel heat_3d(a: mut f64[l, m, n], b: mut f64[l, m, n], steps: i64) {
    for t in 0..steps {
        b[1:-1, 1:-1, 1:-1] = heated(a)
        a[1:-1, 1:-1, 1:-1] = heated(b)
    }
}

// Horizontal diffusion with limited fluxes, as in a weather model.
kernel hdiff(u: f64[l, m, n], coeff: f64[l - 4, m - 4, n]) -> f64[l - 4, m - 4, n] {
    const lap = 4.0 * u[1:-1, 1:-1] - (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    const dx = lap[1:, 1:-1] - lap[:-1, 1:-1]
    const fx = where(dx * (u[2:-1, 2:-2] - u[1:-2, 2:-2]) > 0.0, 0.0, dx)
    const dy = lap[1:-1, 1:] - lap[1:-1, :-1]
    const fy = where(dy * (u[2:-2, 2:-1] - u[2:-2, 1:-2]) > 0.0, 0.0, dy)
    return u[2:-2, 2:-2] - coeff * (fx[1:] - fx[:-1] + fy[:, 1:] - fy[:, :-1])
}

// One step of the wave equation, to the fourth order in space.
kernel wave(u: f32[m, n], before: f32[m, n], speed: f32[m, n]) -> f32[m - 4, n - 4] {
    const c = u[2:-2, 2:-2]
    const near = u[1:-3, 2:-2] + u[3:-1, 2:-2] + u[2:-2, 1:-3] + u[2:-2, 3:-1]
    const far = u[:-4, 2:-2] + u[4:, 2:-2] + u[2:-2, :-4] + u[2:-2, 4:]
    const lap = 1.33333 * near - 0.08333 * far - 5.0 * c
    return 2.0 * c - before[2:-2, 2:-2] + speed[2:-2, 2:-2] ** 2 * lap
}

// The length of the curl of a velocity, by central differences on a grid of spacing `h`.
kernel vorticity(
    u: f32[l, m, n], v: f32[l, m, n], w: f32[l, m, n], h: f32,
) -> f32[l - 2, m - 2, n - 2] {
    const x = w[1:-1, 2:, 1:-1] - w[1:-1, :-2, 1:-1] - (v[1:-1, 1:-1, 2:] - v[1:-1, 1:-1, :-2])
    const y = u[1:-1, 1:-1, 2:] - u[1:-1, 1:-1, :-2] - (w[2:, 1:-1, 1:-1] - w[:-2, 1:-1, 1:-1])
    const z = v[2:, 1:-1, 1:-1] - v[:-2, 1:-1, 1:-1] - (u[1:-1, 2:, 1:-1] - u[1:-1, :-2, 1:-1])
    return sqrt(x * x + y * y + z * z) / (2.0 * h)
}
