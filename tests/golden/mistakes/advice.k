// What the hints say to write for NumPy's functions does what those do.

const n = 3
const x = [1.0, 2.0, 4.0]
const a = 1.0
const b = 2.0

print.ln("linspace {{ a + (b - a) * arange(n) / (n - 1) }}")
print.ln("eye {{ f64(arange(n)[:, None] == arange(n)) }}")
print.ln("outer {{ x[:, None] * x }}")
print.ln("std {{ sqrt(mean((x - mean(x)) ** 2)):.6f }}")
print.ln("diff {{ x[1:] - x[:-1] }}")
print.ln("convolve {{ windows(x, [2]) @ flip([1.0, 10.0]) }}")
print.ln("ravel {{ reshape([x, x], [-1]) }}")
