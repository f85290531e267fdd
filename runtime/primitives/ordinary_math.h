// sin and cos, and exp and log of f64, within 1 ULP. Ordinary arguments take a few dozen inline
// operations. Any other lane takes SLEEF's result, which depends on that lane alone, so every width
// gives the same bits. The coefficients are minimax fits of the relative error.

/// Adding it rounds a number to an integer, and leaves that in the low bits.
template <class V>
KILN_INLINE V rounder_of() {
    return filled<V>(sizeof(Element<V>) == 8 ? 0x1.8p52 : 0x1.8p23);
}

template <Math F, class M, class V>
KILN_INLINE V unless_unusual(M is_unusual, V x, V result) {
    if (any_lane(is_unusual)) [[unlikely]]
        return is_unusual ? call_math<F, Accuracy::Exact>(V(x), V(x)) : result;
    return result;
}

/// exp(x) = 2^n * exp(r), as for f32.
template <class V>
KILN_INLINE V exp_of_f64(V x) {
    const V low = filled<V>(-746);
    const V high = filled<V>(710);
    x = x < low ? low : x;
    x = x > high ? high : x;
    const V shifted = fma(x, filled<V>(0x1.71547652b82fep0), rounder_of<V>());
    const V n = shifted - rounder_of<V>();
    const V r =
        fma(n, filled<V>(-0x1.abc9e3b39803fp-56), fma(n, filled<V>(-0x1.62e42fefa39efp-1), x));
    // Odd and even powers apart, which halves the chain of dependent operations.
    const V z = r * r;
    const V odd = polynomial(z, filled<V>(2.500650262045824e-08), 2.7557565800536405e-06,
                             0.0001984126952988691, 0.008333333333483555, 0.1666666666666643);
    const V even = polynomial(z, filled<V>(2.7630448586078095e-07), 2.4801492468713194e-05,
                              0.0013888888944328544, 0.041666666666527, 0.5000000000000011);
    const V near_one = polynomial(r, fma(odd, r, even), 1.0, 1.0);

    const auto biased = bits_of(shifted) - bits_of(rounder_of<V>()) + 2046;
    const auto half = biased >> 1;
    return near_one * from_bits<V>(half << 52) * from_bits<V>((biased - half) << 52);
}

/// log(x) = n * log(2) + 2 * atanh(s), with s = f / (2 + f) and 1 + f within sqrt(2) of one.
template <class V>
KILN_INLINE V log_of_f64(V x) {
    constexpr u64 one = u64{1023} << 52;
    const auto biased = (bits_of(x) + (one - bits_of(0x1.6a09e667f3bcdp-1))) >> 52;
    const V n = from_bits<V>(biased | bits_of(0x1p52)) - (0x1p52 + 1023);
    const V f = from_bits<V>(bits_of(x) - (biased << 52) + one) - 1.0;
    const V s = f / (f + 2.0);
    const V z = s * s;
    const V curve = polynomial(z, filled<V>(0.14795701827594093), 0.15314079136412379,
                               0.18183563027078, 0.22222198602630397, 0.28571428742042176,
                               0.3999999999941662, 0.6666666666666734);
    // 2s = f - f^2 / 2 + s * f^2 / 2, whose first term is exact and whose others are small.
    const V bend = f * f * 0.5;
    const V small = fma(s, fma(curve, z, bend), n * 0x1.a39ef35793c76p-33);
    const V result = fma(n, filled<V>(0x1.62e42feep-1), f - (bend - small));
    const auto above_least = bits_of(x) - bits_of(0x1p-1022);
    return unless_unusual<Math::log>(above_least >= 2046 * (u64{1} << 52), x, result);
}

/// With x = n * pi / 2 + r, the sine or the cosine of r, with the sign of the quadrant. `r` is kept
/// in two parts, whose sum is too coarse only where nearly all of x has cancelled.
template <Math F, class V>
KILN_INLINE V wave(V x) {
    using T = Element<V>;
    constexpr bool is_f64 = sizeof(T) == 8;
    constexpr int sign_position = 8 * sizeof(T) - 1;
    const V size = abs(x);
    const V shifted = fma(size, filled<V>(T(0x1.45f306dc9c883p-1)), rounder_of<V>());
    const V n = shifted - rounder_of<V>();
    const V coarse = fma(n, filled<V>(T(-0x1.921fb54442d18p0)), size);
    const V fine = filled<V>(is_f64 ? -0x1.1a62633145c07p-54 : 0x1.777a5cp-25);
    const V r = fma(n, fine, coarse);
    const V rest = fma(n, fine, coarse - r);

    const V z = r * r;
    V odd;
    V even;
    if constexpr (is_f64) {
        odd = polynomial(z, filled<V>(1.5896858102658408e-10), -2.505075946247616e-08,
                         2.7557313702808785e-06, -0.0001984126982984851, 0.008333333333322483,
                         -0.16666666666666632);
        even = polynomial(z, filled<V>(-1.1359910610325877e-11), 2.087572890053091e-09,
                          -2.7557314398840676e-07, 2.4801587289666282e-05, -0.001388888888887447,
                          0.0416666666666666);
    } else {
        odd = polynomial(z, filled<V>(-0.00019506023F), 0.008332098F, -0.16666654F);
        even = polynomial(z, filled<V>(2.4428646e-05F), -0.0013887291F, 0.041666646F);
    }
    const V minus_half = filled<V>(-0.5);
    const V head = fma(z, minus_half, filled<V>(1));
    const V lost = fma(z, minus_half, T(1) - head);
    const V cosine = head + fma(even, z * z, fma(-r, rest, lost));
    const V sine = r + fma(odd, r * z, rest * head);

    const auto quadrant = bits_of(shifted) + (F == Math::cos ? 1 : 0);
    const V positive = as_signed(quadrant << sign_position) < 0 ? cosine : sine;
    const auto sign = (quadrant << (sign_position - 1)) ^ bits_of(F == Math::sin ? x : V{});
    const V result = from_bits<V>(bits_of(positive) ^ (sign & sign_bit<V>()));
    return unless_unusual<F>(abs(r) < size * T(is_f64 ? 0x1p-40 : 0x1p-19), x, result);
}

/// With x = n * pi / 2 + r, for an even n or for an odd one, the sine of r alone gives either
/// function. That is half the work, for 3.5 ULP.
template <Math F, class V>
KILN_INLINE V fast_wave(V x) {
    using T = Element<V>;
    constexpr bool is_f64 = sizeof(T) == 8;
    const V per_half_turn = filled<V>(T(0x1.45f306dc9c883p-2));
    const V size = abs(x);
    const V shifted = F == Math::sin ? fma(size, per_half_turn, rounder_of<V>())
                                     : fma(size, per_half_turn, filled<V>(0.5)) + rounder_of<V>();
    const V whole = shifted - rounder_of<V>();
    const V half_turns = F == Math::sin ? whole : whole - T(0.5);
    const V r = fma(half_turns, filled<V>(is_f64 ? -0x1.1a62633145c07p-53 : 0x1.777a5cp-24),
                    fma(half_turns, filled<V>(T(-0x1.921fb54442d18p1)), size));
    const V z = r * r;
    V odd;
    if constexpr (is_f64)
        odd = polynomial(z, filled<V>(2.72099472452283e-15), -7.642974711773489e-13,
                         1.6058939074881376e-10, -2.5052106860534618e-08, 2.7557319211006574e-06,
                         -0.00019841269841208475, 0.008333333333333193, -0.16666666666666666);
    else
        odd = polynomial(z, filled<V>(2.602776e-06F), -0.00019808305F, 0.0083330495F, -0.16666659F);
    const auto sign = (bits_of(shifted) << (8 * sizeof(T) - 1)) ^
                      (F == Math::sin ? bits_of(x) & sign_bit<V>() : UnsignedLike<V>{});
    const V result = from_bits<V>(bits_of(fma(odd, r * z, r)) ^ sign);
    return unless_unusual<F>(abs(r) < size * T(is_f64 ? 0x1p-40 : 0x1p-16), x, result);
}

KILN_INLINE_MATH(exp, sizeof(Element<V>) == 8, exp_of_f64)
KILN_INLINE_MATH(log, sizeof(Element<V>) == 8, log_of_f64)
KILN_INLINE_MATH(sin, is_real<V>&& A == Accuracy::Exact, wave<Math::sin>)
KILN_INLINE_MATH(cos, is_real<V>&& A == Accuracy::Exact, wave<Math::cos>)
KILN_INLINE_MATH(sin, is_real<V>&& A == Accuracy::Fast, fast_wave<Math::sin>)
KILN_INLINE_MATH(cos, is_real<V>&& A == Accuracy::Fast, fast_wave<Math::cos>)
#undef KILN_INLINE_MATH
