kernel f(x: f64[n], a: f64[m, n], any_shape: f64[...]) {
    const y1 = np.pi * x
    const y2 = sum(a, axis=0, keepdims=True)
    const y3 = a.shape[0]
    const y4 = a.size
    const y5 = a.ndim
    const y6 = any_shape.shape
    const y7 = x.sum
    const y8 = len(x)
    const y9 = float(n)
    const y10 = zeros(n)
    const y11 = zeros([n], dtype=f32)
    const y12 = linspace(0.0, 1.0, n)
    const y13 = dot(a, x)
    const y14 = x[:, newaxis]
    const y15 = x[x > 0.0]
    const y16 = x ^ 2
}

kernel g(x: float[n]) { }
