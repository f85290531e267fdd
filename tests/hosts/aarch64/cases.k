// What the example kernels leave out: each math function, narrow integers, masks and casts.

kernel math<T: f32 | f64>(x: T[n]) -> (T[n], T[n], T[n]) {
    return exp(x) + exp2(x) + expm1(x) + log(x) + log2(x) + log10(x) + log1p(x) + cbrt(x),
        tan(x) + asin(x / 8.0) + acos(x / 8.0) + atan(x) + sinh(x) + cosh(x) + tanh(x),
        erf(x) + erfc(x) + pow(x, x) + atan2(x, 1.5) + hypot(x, 1.5) + x % 0.3
}

kernel rounding<T: f32 | f64>(x: T[n]) -> (T[n], i32[n], u8[n], T, i64) {
    const y = (x - 4.0) * 100.0
    return floor(y) + ceil(y) * 3.0 + round(y) * 5.0 + trunc(y) * 7.0 + fma(y, y, x) + sqrt(x),
        i32(y * 1.0e7), u8(y), min(y), argmax(y)
}

kernel bytes(a: u8[n], b: u8[n]) -> (bool[n], u8[n], i64, bool) {
    return a < b, where(a >= b, a - b, max(a, b) >> 1), sum(a > 127), any(a == b)
}

fastmath kernel dot(a: f32[n], b: f32[n]) -> f32 { return sum(sin(a) * b + a) }
