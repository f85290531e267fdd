import numpy as np

kernel f(x: f64[n], a: f64[n, n]) {
    const y1 = np.sin(2.0 * x)
    const y2 = np.maximum(x, 0.0)
    const y3 = np.array([1.0, 2.0])
    const y4 = np.zeros(n)
    const y5 = np.linalg.solve(a, x)
    const y6 = np.fft.fft(x)
    const y7 = x.sum()
    const y8 = a[1:].mean(axis=0)
    const y9 = x.astype(f32)
    const y10 = x.reshape(n, 1)
    const y11 = zeros((n, n))
}

kernel g(x: np.ndarray) { }
