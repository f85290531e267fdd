// Kernels that Kiln is not tuned on. They are timed only to see how general its speed is.

shape(Item) {
    order: i64, part: i64, price: f64, discount: f32, tax: f32, quantity: i32, day: i32,
    supplier: u32, line: u16, carrier: u8, is_shipped: bool,
}

kernel bicg(a: f64[m, n], p: f64[n], r: f64[m]) -> (s: f64[n], q: f64[m]) {
    return r @ a, a @ p
}

kernel compute(x: i64[m, n], y: i64[m, n], a: i64, b: i64, c: i64) -> i64[m, n] {
    return clip(x, 2, 10) * a + y * b + c
}

kernel sharpen(rgb: u8[h, w, 3]) -> u8[h - 2, w - 2, 3] {
    const p = i16(rgb)
    const around = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
    return u8(clip(5 * p[1:-1, 1:-1] - around, 0, 255))
}

// The output of a network of Gaussian radial basis functions.
kernel rbf(points: f32[m, d], centres: f32[n, d], weights: f32[n], gamma: f32) -> f32[m] {
    return exp(-gamma * sum((points[:, None] - centres) ** 2, axis=-1)) @ weights
}

// Pearson's test of whether the rows and the columns of a table are independent.
kernel chi_square(observed: f64[m, n]) -> f64 {
    const rows = sum(observed, axis=1)
    const expected = rows[:, None] * sum(observed, axis=0) / sum(rows)
    return sum((observed - expected) ** 2 / expected)
}

// A histogram of each column over the unit interval.
kernel feature_counts(x: f32[m, n], bins: i64) -> i64[n, bins] {
    const bin = clip(i64(x * f32(bins)), 0, bins - 1)
    return reshape(scatter_add(zeros(i64, [n * bins]), arange(n) * bins + bin, 1), [n, bins])
}

// A recursive filter of the second order along each row, as `lfilter` with an `a[0]` of 1.
kernel biquad(x: f64[m, n], b: f64[3], a: f64[3]) -> f64[m, n] {
    var y = zeros(f64, [m, n])
    var first = zeros(f64, [m])
    var second = zeros(f64, [m])
    for t in 0..n {
        y[:, t] = b[0] * x[:, t] + first
        first = b[1] * x[:, t] - a[1] * y[:, t] + second
        second = b[2] * x[:, t] - a[2] * y[:, t]
    }
    return y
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

// The diagonal of a regression's hat matrix, given the inverse of `x.T @ x`.
kernel leverages(x: f64[n, d], inverse: f64[d, d]) -> f64[n] {
    return sum((x @ inverse) * x, axis=1)
}

// Totals for each carrier, after the first query of TPC-H.
kernel pricing(items: Item[n], last_day: i32) -> (charged: f64[8], units: i64[8], count: i64[8]) {
    init(items)
    | kernel item |> reduce {
        charged[f64[8]]
        units[i64[8]]
        count[i64[8]]
        if (item.is_shipped and item.day <= last_day) {
            charged[item.carrier] += item.price * (1.0 - item.discount) * (1.0 + item.tax)
            units[item.carrier] += item.quantity
            count[item.carrier] += 1
        }
    }
    | reduce r |> return r.charged, r.units, r.count
}
