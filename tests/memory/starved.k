kernel update(a: fixed f64[n, n], b: mut f64[n]) -> f64[n, n] {
    b *= 2.0
    b = solve(ldlt(a), b)
    return a * 2.0
}

print.ln("{{ cumsum(arange(3000)) }}")
