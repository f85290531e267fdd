// Kernels that Kiln is not tuned on. They are timed only to see how general its speed is.

shape(Prop) {
    id: i64, x: f64, y: f64, z: f64, radius: f32, scale: f32, triangles: i32, mesh: u32,
    material: u16, layers: u8, is_active: bool, is_visible: bool,
}

fn laplacian(x: f32[l, m, n]) -> f32[l, m, n] {
    return roll(x, 1, axis=0) + roll(x, -1, axis=0)
        + roll(x, 1, axis=1) + roll(x, -1, axis=1)
        + roll(x, 1, axis=2) + roll(x, -1, axis=2)
        - 6.0 * x
}

kernel doitgen(a: mut f64[r, q, p], c: f64[p, p]) {
    a = a @ c
}

// The right side of the equation for the pressure in NPBench's flow in a cavity, with square cells.
kernel pressure_source(u: f64[m, n], v: f64[m, n], h: f64, dt: f64) -> f64[m - 2, n - 2] {
    const ux = (u[1:-1, 2:] - u[1:-1, :-2]) / (2.0 * h)
    const uy = (u[2:, 1:-1] - u[:-2, 1:-1]) / (2.0 * h)
    const vx = (v[1:-1, 2:] - v[1:-1, :-2]) / (2.0 * h)
    const vy = (v[2:, 1:-1] - v[:-2, 1:-1]) / (2.0 * h)
    return (ux + vy) / dt - ux ** 2 - 2.0 * uy * vx - vy ** 2
}

// White where a pixel is brighter than the mean of the 5 x 5 around it, less an offset.
kernel binarize(image: u8[h, w], offset: i16) -> u8[h - 4, w - 4] {
    const p = i16(image)
    const rows = p[:-4] + p[1:-3] + p[2:-2] + p[3:-1] + p[4:]
    const box = rows[:, :-4] + rows[:, 1:-3] + rows[:, 2:-2] + rows[:, 3:-1] + rows[:, 4:]
    return u8(where(25 * (p[2:-2, 2:-2] + offset) > box, 255, 0))
}

// How many of `b` are within reach of each of `a`, in a periodic cube.
kernel coordination(a: f64[m, 3], b: f64[n, 3], side: f64, reach: f64) -> i64[m] {
    const apart = a[:, None] - b
    const nearest = apart - side * round(apart / side)
    return sum(sum(nearest ** 2, axis=-1) < reach ** 2, axis=1)
}

kernel higher_moments(x: f64[m, n]) -> (skewness: f64[m], kurtosis: f64[m]) {
    const centred = x - mean(x, axis=1, keepdims=true)
    const square = centred ** 2
    const variance = mean(square, axis=1)
    const skewness = mean(square * centred, axis=1) / variance ** 1.5
    return skewness, mean(square ** 2, axis=1) / variance ** 2 - 3.0
}

// The mean of each ring around a point. The last ring takes all that lies farther out.
kernel radial_profile(image: f64[h, w], y: f64, x: f64, rings: i64) -> f64[rings] {
    const radius = sqrt((f64(arange(h))[:, None] - y) ** 2 + (f64(arange(w)) - x) ** 2)
    const ring = clip(i64(radius), 0, rings - 1)
    const totals = scatter_add(zeros(f64, [rings]), ring, image)
    return totals / scatter_add(zeros(i64, [rings]), ring, 1)
}

// The log-likelihood of `n` series under GARCH(1, 1), less its constant, with a row for each day.
kernel garch(returns: f64[m, n], omega: f64, alpha: f64, beta: f64) -> f64[n] {
    var variance = full(omega / (1.0 - alpha - beta), [n])
    var total = zeros(f64, [n])
    for t in 0..m {
        const square = returns[t] ** 2
        total += log(variance) + square / variance
        variance = omega + alpha * square + beta * variance
    }
    return -0.5 * total
}

// One step of the reaction and diffusion of two chemicals, on a periodic grid.
kernel gray_scott(
    u: f32[l, m, n], v: f32[l, m, n], feed: f32, kill: f32,
) -> (next_u: f32[l, m, n], next_v: f32[l, m, n]) {
    const reacted = u * v * v
    const next_u = u + 0.16 * laplacian(u) - reacted + feed * (1.0 - u)
    return next_u, v + 0.08 * laplacian(v) + reacted - (feed + kill) * v
}

// Of a fit by weighted least squares.
kernel normal_equations(
    x: f64[n, d], weights: f64[n], y: f64[n],
) -> (matrix: f64[d, d], right: f64[d]) {
    const weighted = x.T * weights
    return weighted @ x, weighted @ y
}

// Marks the spheres that reach inside all of a camera's planes, and counts what is to be drawn.
kernel cull(props: mut Prop[n], planes: f64[6, 4], layers: u8) -> (triangles: i64, count: i64) {
    init(props)
    | kernel p |> self {
        const depths = planes[:, 0] * p.x + planes[:, 1] * p.y + planes[:, 2] * p.z + planes[:, 3]
        const is_shown = p.is_active and (p.layers & layers) != 0
        p.is_visible = is_shown and all(depths > -p.radius * p.scale)
    }
    |> reduce {
        triangles[i64]
        count[i64]
        if (p.is_visible) {
            triangles += p.triangles
            count += 1
        }
    }
    | reduce r |> return r.triangles, r.count
}
