kernel calls(x: f64[n], a: f64[m, n]) {
    const largest = max(x[0], x[1], x[2])
    const ordered = sort(x)
    const counted = arange(1, n)
    const rounded = round(x, 2)
    const bits = log(x, 2)
    const clipped = clip(x, min=0.0)
    const padded = pad(a, [1, 1])
    const edged = pad(x, [1, 1], mode="edge")
    const rows = vstack(x, x)
    const diagonal = diag(a)
    const trace = sum(diag(x))
    const grown = e ** x
    const squashed = sigmoid(x)
    const positive = relu(x)
}

kernel matrix(x: f64[n]) -> f64[n, n] { return diag(x) }
kernel both(x: f64[n]) -> f64[n] { return x, x }
kernel nothing(x: f64[n]) -> void { }
kernel generic(x: T[n]) { }
kernel records(p: Point[n]) { }
