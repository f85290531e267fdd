kernel f(x: f64[n], s: f64) {
    """A docstring."""
    # a comment
    for i in range(n) { }
    for v in x { }
    while (s > 0.0) { }
    if (s > 0.0) { } elif (s < 0.0) { }
    if (s > 0.0):
    for i in 0..n { continue }
    pass
    assert s > 0.0
    y: f64 = 2.0
    const y1 = x if s > 0.0 else -x
    const y2 = [2.0 * v for v in x]
    const y3 = lambda v: v
    const y4 = not done
    const y5 = x[0:n // 2]
    var p, q = 1.0, 2.0
    return (p, q)
}
