// The straight line with the least squared error, and each point's distance above it.
kernel line(x: f64[n], y: f64[n]) -> (slope: f64, offset: f64, residuals: f64[n]) {
    const dx = x - mean(x)
    const spread = sum(dx * dx)
    require(spread > 0.0, "the points need two different values of x")
    const slope = sum(dx * y) / spread
    const offset = mean(y) - slope * mean(x)
    return slope, offset, y - (slope * x + offset)
}
