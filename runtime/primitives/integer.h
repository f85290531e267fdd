// Integer arithmetic that wraps and never traps.

/// An unsigned form that C++ neither promotes to `int` nor lets overflow.
template <class V>
KILN_INLINE auto wrapping(V v) {
    if constexpr (lanes_of<V> == 1)
        return static_cast<u64>(v);
    else
        return bits_of(v);
}

#define KILN_WRAPPING(name, op)                                                                    \
    template <class V>                                                                             \
    KILN_INLINE V name(V a, V b) {                                                                 \
        if constexpr (is_real<V>)                                                                  \
            return a op b;                                                                         \
        else                                                                                       \
            return V(wrapping(a) op wrapping(b));                                                  \
    }
KILN_WRAPPING(add, +)
KILN_WRAPPING(subtract, -)
KILN_WRAPPING(multiply, *)
KILN_WRAPPING(bit_and, &)
KILN_WRAPPING(bit_or, |)
KILN_WRAPPING(bit_xor, ^)
#undef KILN_WRAPPING

template <class V>
KILN_INLINE V bit_not(V a) {
    return V(~a);
}

template <class V>
KILN_INLINE V negate(V a) {
    return subtract(V{}, a);
}

template <class V>
KILN_INLINE V abs(V a) {
    if constexpr (is_real<V>)
        return from_bits<V>(bits_of(a) & ~sign_bit<V>());
    else
        return a < V{} ? negate(a) : a;
}

// As in NumPy, a count that is negative or too large shifts every bit out.

template <class V>
KILN_INLINE V shift_left(V a, V count) {
    const auto last = filled<UnsignedLike<V>>(8 * sizeof(Element<V>) - 1);
    return bits_of(count) > last ? V{} : V(wrapping(a) << (bits_of(count) & last));
}

template <class V>
KILN_INLINE V shift_right(V a, V count) {
    const auto last = filled<UnsignedLike<V>>(8 * sizeof(Element<V>) - 1);
    const V shifted = V(a >> V(min(bits_of(count), last)));
    if constexpr (is_signed<V>)
        return shifted;
    else
        return count > last ? V{} : shifted;
}

template <class V>
struct Division {
    V quotient;
    V remainder;
};

/// C++'s quotient. No processor divides vectors of integers, but an f64 has enough bits to spare
/// over 32 that its rounding cannot reach the next integer.
template <class V>
KILN_INLINE V truncated_quotient(V a, V b) {
    if constexpr (lanes_of<V> > 1 && sizeof(Element<V>) <= 4) {
        using Real = Like<f64, V>;
        if (!__builtin_constant_p(b[0]))
            return __builtin_convertvector(
                __builtin_convertvector(a, Real) / __builtin_convertvector(b, Real), V);
    }
    return V(a / b);
}

/// Rounds down. Dividing by zero gives zero for both.
template <class V>
    requires(!is_real<V>)
KILN_INLINE Division<V> floor_divide(V a, V b) {
    const V zero{};
    const V one = filled<V>(1);
    if constexpr (is_signed<V>) {
        // -1 would trap on the lowest number.
        const auto is_special = bits_of(add(b, one)) <= bits_of(one);
        const V quotient =
            is_special ? multiply(a, b) : truncated_quotient(a, V(is_special ? one : b));
        const V remainder = is_special ? zero : subtract(a, multiply(quotient, b));
        const auto rounded_up = (remainder != zero ? bit_xor(remainder, b) : zero) < zero;
        return {rounded_up ? subtract(quotient, one) : quotient,
                rounded_up ? add(remainder, b) : remainder};
    } else {
        const V quotient = b == zero ? zero : truncated_quotient(a, V(b == zero ? one : b));
        return {quotient, b == zero ? zero : subtract(a, multiply(quotient, b))};
    }
}

/// Of an i64 from 0 to 2^52, and back. AVX2 has no such conversions.
template <class V>
KILN_INLINE Like<f64, V> small_real(V v) {
    if constexpr (converts_by_halves<V>)
        return from_bits<Like<f64, V>>(bits_of(v) | bits_of(0x1p52)) - 0x1p52;
    else
        return cast_lanes<f64>(v);
}

/// It rounds down, and `v` is not whole.
template <class V>
KILN_INLINE Like<i64, V> small_integer(V v) {
    if constexpr (converts_by_halves<V>)
        return as_signed(bits_of(v - 0.5 + 0x1.8p52) - bits_of(0x1.8p52));
    else
        return cast_lanes<i64>(v);
}

/// Of a position and an extent, so only a lane that is not in use has a sign or a zero to mind.
template <class V>
KILN_INLINE V quotient(V a, V b) {
    b = b == V{} ? filled<V>(1) : b;
#ifndef KILN_DEVICE
    // An f64 holds the positions of any real array, with bits to spare for its rounding. The
    // reciprocal of an extent can then leave the loop.
    if (!(lanes_of<V> == 1 && __builtin_constant_p(b)) && !any_lane(bits_of(a | b) >> 50 != 0))
        return small_integer((small_real(a) + 0.5) * (1.0 / small_real(b)));
#endif
    return V(bits_of(a) / bits_of(b));
}

/// A negative exponent gives the true power rounded toward zero.
template <class V>
KILN_INLINE V int_pow(V base, V exponent) {
    const V one = filled<V>(1);
    V result = one;
    if constexpr (is_signed<V>) {
        result = exponent >= V{} ? one : abs(base) == one ? one : V{};
        exponent = exponent < V{} ? bit_and(exponent, one) : exponent;
    }
    for (; any_lane(exponent != V{}); exponent = V(exponent >> 1)) {
        result = bit_and(exponent, one) != V{} ? multiply(result, base) : result;
        base = multiply(base, base);
    }
    return result;
}
