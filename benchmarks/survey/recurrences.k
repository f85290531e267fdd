// Each element depends on the one before.

fn deepest_fall(i: i64, prices: f64[m, n]) -> f64 {
    var peak = prices[i, 0]
    var fall = 0.0
    for t in 0..n {
        peak = max(peak, prices[i, t])
        fall = max(fall, peak - prices[i, t])
    }
    return fall
}

// An exponential moving average of `n` series, with a row for each time.
kernel ema(x: f32[m, n], alpha: f32) -> f32[m, n] {
    var y = x
    for t in 1..m {
        y[t] = alpha * x[t] + (1.0 - alpha) * y[t - 1]
    }
    return y
}

kernel running_totals(x: f64[m, n]) -> f64[m, n] {
    return cumsum(x, axis=1)
}

// The Thomas algorithm, on a system in each row.
kernel tridiagonal(
    lower: f64[m, n], diagonal: f64[m, n], upper: f64[m, n], b: f64[m, n],
) -> f64[m, n] {
    var c = zeros(f64, [m, n])
    var x = zeros(f64, [m, n])
    c[:, 0] = upper[:, 0] / diagonal[:, 0]
    x[:, 0] = b[:, 0] / diagonal[:, 0]
    for i in 1..n {
        const pivot = diagonal[:, i] - lower[:, i] * c[:, i - 1]
        c[:, i] = upper[:, i] / pivot
        x[:, i] = (b[:, i] - lower[:, i] * x[:, i - 1]) / pivot
    }
    for i in n - 2..-1 by -1 {
        x[:, i] -= c[:, i] * x[:, i + 1]
    }
    return x
}

kernel drawdowns(prices: f64[m, n]) -> f64[m] {
    return deepest_fall(arange(m), prices)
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
