// Two loops, since the second needs the whole of the first.
kernel variance(x: f64[n]) -> f64 {
    const centre = mean(x)
    return mean((x - centre) ** 2)
}

// The exponentials cost more to compute again than to store.
kernel peak(x: f32[n]) -> f32 {
    const e = exp(x)
    return max(e / sum(e))
}

fn pick(i: i64, x: f64[n]) -> f64 { return x[i] }
kernel gather(x: f64[n], at: i64[m]) -> f64[m] { return pick(at, x) }
