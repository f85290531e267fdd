// exp, log and tanh of f32, for which a call into SLEEF would cost more than the arithmetic. Each
// is within 1 ULP on every input. The coefficients are minimax fits of the relative error.

/// By Horner's rule, from the highest power down.
template <class V, class... Rest>
KILN_INLINE V polynomial(V x, V sum, Element<V> next, Rest... rest) {
    const V more = fma(sum, x, filled<V>(next));
    if constexpr (sizeof...(rest) == 0)
        return more;
    else
        return polynomial(x, more, rest...);
}

/// exp(x) = 2^n * exp(r), with r = x - n * log(2) within log(2) / 2 of zero.
template <class V>
KILN_INLINE V exp_of_f32(V x) {
    const V low = filled<V>(-104);
    const V high = filled<V>(89);
    const V rounder = filled<V>(0x1.8p23F); // adding it leaves an integer in the low bits
    x = x < low ? low : x;
    x = x > high ? high : x;
    const V shifted = fma(x, filled<V>(1.442695F), rounder);
    const V n = shifted - rounder;
    const V r = fma(n, filled<V>(-1.42860677e-6F), fma(n, filled<V>(-0.693145752F), x));
    const V near_one = polynomial(r, filled<V>(0.0013818304F), 0.008368533F, 0.041668292F,
                                  0.16666523F, 0.49999994F, 1.0F, 1.0F);
    // In two factors, since 2^n itself may overflow or be subnormal.
    const auto biased = bits_of(shifted) - bits_of(rounder) + 254;
    const auto half = biased >> 1;
    return multiply(near_one * from_bits<V>(half << 23), from_bits<V>((biased - half) << 23));
}

/// log(x) = n * log(2) + log(1 + f), with f within a third of zero.
template <class V>
KILN_INLINE V log_of_f32(V x) {
    const auto is_subnormal = x < filled<V>(0x1p-126F);
    const auto bits = bits_of(is_subnormal ? x * 0x1p23F : x);
    const auto exponent = (bits - bits_of(2.0F / 3)) & 0xFF800000U;
    const V n = fma(cast_lanes<f32>(as_signed(exponent)), filled<V>(0x1p-23F),
                    is_subnormal ? filled<V>(-23) : V{});
    const V f = from_bits<V>(bits - exponent) - 1.0F;
    const V curve = polynomial(f, filled<V>(-0.12880033F), 0.13984594F, -0.1218748F, 0.14005734F,
                               -0.16680196F, 0.20010427F, -0.24999806F, 0.33333215F, -0.5F);
    const V finite = fma(n, filled<V>(0.693147182F), fma(curve, f * f, f));
    const V positive = x < filled<V>(infinity<f32>) ? finite : x;
    return x > V{} ? positive : x == V{} ? filled<V>(-infinity<f32>) : filled<V>(not_a_number<f32>);
}

template <class V, int... Lane>
KILN_INLINE V tanh_of_halves(V x, Indices<Lane...>);

/// A rational function in f64, up to where tanh rounds to 1.
template <class V>
KILN_INLINE V tanh_of_f32(V x) {
    if constexpr (2 * sizeof(V) > vector_bytes) {
        return tanh_of_halves(x, IndicesBelow<lanes_of<V> / 2>{});
    } else {
        using Wide = Like<f64, V>;
        const V limit = filled<V>(9.1F);
        const Wide wide = cast_lanes<f64>(x > limit ? limit : x < -limit ? -limit : x);
        const Wide z = wide * wide;
        const Wide above =
            polynomial(z, filled<Wide>(-1.2092562863681716e-11), 3.044341964016709e-08,
                       2.7951379753379185e-05, 0.003865634092325409, 0.13677788621105083, 1.0);
        const Wide below =
            polynomial(z, filled<Wide>(1.2833576657651362e-06), 0.00039338200093335464,
                       0.027236055412715416, 0.47011121025650143, 1.0);
        return cast_lanes<f32>(wide * above / below);
    }
}

#ifndef KILN_DEVICE // nvcc cannot pass these shuffles on to the host compiler
template <class V, int... Lane>
KILN_INLINE V tanh_of_halves(V x, Indices<Lane...>) {
    constexpr int half = sizeof...(Lane);
    const auto low = tanh_of_f32(Vector<f32, half>(__builtin_shufflevector(x, x, Lane...)));
    const auto high =
        tanh_of_f32(Vector<f32, half>(__builtin_shufflevector(x, x, (half + Lane)...)));
    return __builtin_shufflevector(low, high, Lane..., (half + Lane)...);
}
#endif

/// Puts `function` in the place of SLEEF's for the types that meet the condition.
#define KILN_INLINE_MATH(name, condition, function)                                                \
    template <Accuracy A = Accuracy::Exact, class V>                                               \
        requires(condition)                                                                        \
    KILN_INLINE V name(V x) {                                                                      \
        KILN_UNROLL                                                                                \
        for (int part = 0; part < Traits<V>::parts; ++part)                                        \
            part_of(x, part) = function(part_of(x, part));                                         \
        return x;                                                                                  \
    }
KILN_INLINE_MATH(exp, sizeof(Element<V>) == 4, exp_of_f32)
KILN_INLINE_MATH(log, sizeof(Element<V>) == 4, log_of_f32)
KILN_INLINE_MATH(tanh, sizeof(Element<V>) == 4, tanh_of_f32)
