// Precedence, rounding of division, and how literals adapt.
print.ln("{{ 1 + 2 * 3 }} {{ (1 + 2) * 3 }} {{ 10 - 4 - 3 }} {{ 2 ** 3 ** 2 }} {{ -2 ** 2 }} {{ 2.0 ** -1 }}")
print.ln("{{ 1 << 2 + 1 }} {{ 6 & 3 | 8 }} {{ 6 ^ 3 & 1 }} {{ 1 | 2 ^ 3 }} {{ ~5 }} {{ -16 >> 2 }}")
print.ln("{{ 1 | 2 == 3 }} {{ !1 == 2 }} {{ true or false and false }} {{ !true or true }}")
print.ln("{{ 7 / 2 }} {{ div(7, 2) }} {{ div(-7, 2) }} {{ div(7, -2) }} {{ -7 % 3 }} {{ 7 % -3 }}")
print.ln("{{ div(7.5, 2.0) }} {{ -7.5 % 2.0 }} {{ 7.5 % -2.0 }}")
print.ln("{{ 0xff }} {{ 0xFFFFFFFFFFFFFFFF }} {{ -9223372036854775808 }} {{ 1e3 }} {{ 2.5E-1 }}")
print.ln("{{ if (1 < 2) 10 else 20 }} {{ if (false) 1 else if (true) 2 else 3 }}")

// A literal takes the type that it meets, so these wrap or round there.
print.ln("{{ u8(200) + 100 }} {{ i8(127) + 1 }} {{ f32(16777216) + 1.0 }} {{ u8(3) - 5 }}")
// Typed operands promote.
print.ln("{{ u8(200) + i8(100) }} {{ f32(16777216) + i32(1) }} {{ f32(16777216) + i16(1) }}")
print.ln("{{ i8(1) + 0.5 }} {{ true + 1 }} {{ u8(200) < 300 }} {{ u8(200) > -1 }}")
print.ln("{{ i32(2.9) }} {{ i32(-2.9) }} {{ u8(-1.0) }} {{ u8(1.0e9) }} {{ i64(nan) }} {{ u8(i32(-1)) }}")
print.ln("{{ bool(2) }} {{ bool(0.0) }} {{ bool(nan) }} {{ f64(true) }} {{ f64(f32(0.1)) }}")

// The right side of `and` and `or` is skipped, with its checks.
kernel positive_at(x: f64[n], i: i64) -> bool { return i >= 0 and i < n and x[i] > 0.0 }
print.ln("{{ positive_at([1.0], 0) }} {{ positive_at([1.0], 5) }} {{ positive_at([1.0], -1) }}")
