// Kernels that Kiln is not tuned on. They are timed only to see how general its speed is.

shape(Reading) {
    time: i64, raw: i32, gain: f32, offset: f32, sensor: u32, value: f64, latitude: f64,
    longitude: f64, status: u8, is_valid: bool,
}

fn deepest_fall(i: i64, prices: f64[m, n]) -> f64 {
    var peak = prices[i, 0]
    var fall = 0.0
    for t in 0..n {
        peak = max(peak, prices[i, t])
        fall = max(fall, peak - prices[i, t])
    }
    return fall
}

kernel go_fast(a: f64[n, n]) -> f64[n, n] {
    return a + sum(tanh(a[arange(n), arange(n)]))
}

kernel gesummv(a: f64[m, n], b: f64[m, n], x: f64[n]) -> f64[m] {
    return 1.5 * (a @ x) + 1.2 * (b @ x)
}

// One step of the wave equation, to the fourth order in space.
kernel wave(u: f32[m, n], before: f32[m, n], speed: f32[m, n]) -> f32[m - 4, n - 4] {
    const c = u[2:-2, 2:-2]
    const near = u[1:-3, 2:-2] + u[3:-1, 2:-2] + u[2:-2, 1:-3] + u[2:-2, 3:-1]
    const far = u[:-4, 2:-2] + u[4:, 2:-2] + u[2:-2, :-4] + u[2:-2, 4:]
    const lap = 1.33333 * near - 0.08333 * far - 5.0 * c
    return 2.0 * c - before[2:-2, 2:-2] + speed[2:-2, 2:-2] ** 2 * lap
}

kernel erode(image: u8[h, w]) -> u8[h - 2, w - 2] {
    const rows = min(min(image[:-2], image[1:-1]), image[2:])
    return min(min(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])
}

// Lays one RGB image over another, with an opacity for each pixel.
kernel composite(top: u8[h, w, 3], bottom: u8[h, w, 3], opacity: u8[h, w]) -> u8[h, w, 3] {
    const a = i32(opacity[:, :, None])
    return u8(div(a * i32(top) + (255 - a) * i32(bottom) + 127, 255))
}

kernel cosines(vectors: f32[m, n], query: f32[n]) -> f32[m] {
    return vectors @ query / sqrt(sum(vectors ** 2, axis=1) * sum(query ** 2))
}

// Between the points of a table over the unit interval.
kernel interpolate(x: f64[n], table: f64[m]) -> f64[n] {
    const at = x * (m - 1)
    const i = clip(i64(at), 0, m - 2)
    return table[i] + (at - f64(i)) * (table[i + 1] - table[i])
}

// Of each column with `y`.
kernel correlations(x: f64[m, n], y: f64[m]) -> f64[n] {
    const dx = x - mean(x, axis=0)
    const dy = y - mean(y)
    return sum(dx * dy[:, None], axis=0) / sqrt(sum(dx ** 2, axis=0) * sum(dy ** 2))
}

kernel drawdowns(prices: f64[m, n]) -> f64[m] {
    return deepest_fall(arange(m), prices)
}

kernel calibrate(readings: mut Reading[n], bound: f64) -> (total: f64, valid: i64) {
    init(readings)
    | kernel r |> self {
        r.value = f64(r.raw) * r.gain + r.offset
        r.is_valid = r.status != 0 and abs(r.value) < bound
    }
    |> reduce {
        total[f64]
        valid[i64]
        if (r.is_valid) {
            total += r.value
            valid += 1
        }
    }
    | reduce s |> return s.total, s.valid
}
