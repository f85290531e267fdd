const x = [-2.5, -0.5, 0.0, 1.5, 2.5]
print.ln("{{ abs(x) }} {{ sign(x) }}")
print.ln("{{ floor(x) }} {{ ceil(x) }} {{ round(x) }} {{ trunc(x) }}")
print.ln("{{ min(x, 0.25) }} {{ max(x, 0.25) }} {{ clip(x, -1, 1) }} {{ where(x > 0.0, x, 9) }}")
print.ln("{{ fma(x, 2, 1) }} {{ pow(x, 2) }} {{ div(x, 2) }}")

const odd = [1.0, inf, -inf, nan]
print.ln("{{ isnan(odd) }} {{ isinf(odd) }} {{ isfinite(odd) }}")

print.ln("{{ sqrt(2.0):.12f }} {{ cbrt(2.0):.12f }} {{ hypot(3.0, 4.0) }} {{ pow(2.0, 1.5):.12f }}")
print.ln("{{ exp(1.0):.12f }} {{ exp2(10.0) }} {{ expm1(1.0e-10):.6e }} {{ log1p(1.0e-10):.6e }}")
print.ln("{{ log(2.0):.12f }} {{ log2(8.0) }} {{ log10(2.0):.12f }}")
print.ln("{{ sin(1.0):.12f }} {{ cos(1.0):.12f }} {{ tan(1.0):.12f }}")
print.ln("{{ asin(1.0):.12f }} {{ acos(-1.0):.12f }} {{ atan(1.0):.12f }} {{ atan2(1.0, -1.0):.12f }}")
print.ln("{{ sinh(1.0):.12f }} {{ cosh(1.0):.12f }} {{ tanh(1.0):.12f }}")
print.ln("{{ erf(1.0):.12f }} {{ erfc(1.0):.12f }} {{ pi }}")

const v = [3, 1, 4, 1, 5]
print.ln("{{ sum(v) }} {{ prod(v) }} {{ mean(v) }} {{ min(v) }} {{ max(v) }} {{ argmin(v) }} {{ argmax(v) }}")
print.ln("{{ any(v > 4) }} {{ all(v > 4) }} {{ sum(v > 1) }} {{ sum(full(u8(200), [3])) }}")
print.ln("{{ min(odd) }} {{ argmax(odd) }} {{ argmax([[1, 2], [7, 7]]) }} {{ min(0.0, -0.0) }}")

const none = zeros(f64, [0])
print.ln("{{ sum(none) }} {{ prod(none) }} {{ mean(none) }} {{ any(none > 0.0) }} {{ all(none > 0.0) }}")
print.ln("{{ zeros(i32, [2, 2]) }} {{ full(1.5, [3]) }} {{ arange(4) }} {{ none }}")
