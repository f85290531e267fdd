// Vector types, and the operations that are the same for integers and floats.
// Here and in the files that follow, V is a vector or a scalar, which acts as a vector of one lane.

inline constexpr int vector_bytes = KILN_VECTOR_BYTES;

template <class T, int N>
struct VectorOf {
    using Type [[gnu::vector_size(N * sizeof(T))]] = T;
};
template <class T, int N>
using Vector = typename VectorOf<T, N>::Type;

template <class V>
struct Traits {
    using Element = V;
    template <class T>
    using With = T;
    static constexpr int lanes = 1;
    static constexpr int parts = 1;
};

template <class T>
struct PlainOf {
    using Type = T;
};
template <class T>
struct PlainOf<const T> : PlainOf<T> {};
template <class T>
struct PlainOf<T&> : PlainOf<T> {};
template <class T>
struct PlainOf<T&&> : PlainOf<T> {};
/// Without `const` and references.
template <class T>
using Plain = typename PlainOf<T>::Type;

template <class V>
    requires requires(V v) { v[0]; }
struct Traits<V> {
    using Element = Plain<decltype(V{}[0])>;
    static constexpr int lanes = sizeof(V) / sizeof(Element);
    static constexpr int parts = 1;
    template <class T>
    using With = Vector<T, lanes>;
};

template <class V>
using Element = typename Traits<V>::Element;
/// As many lanes as V, of type T.
template <class T, class V>
using Like = typename Traits<V>::template With<T>;

template <class V>
inline constexpr int lanes_of = Traits<V>::lanes;
/// Anything but a tile is the same in every part.
template <class X>
KILN_INLINE auto& part_of(X& x, [[maybe_unused]] int part) {
    if constexpr (requires { x.part; })
        return x.part[part];
    else
        return x;
}

template <class V>
inline constexpr bool is_real = Element<V>(0.5) != 0;
template <class V>
inline constexpr bool is_signed = Element<V>(-1) < Element<V>(1);

template <int Size>
struct Integers;
#define KILN_INTEGERS(size, signed_type, unsigned_type)                                            \
    template <>                                                                                    \
    struct Integers<size> {                                                                        \
        using Signed = signed_type;                                                                \
        using Unsigned = unsigned_type;                                                            \
    };
KILN_INTEGERS(1, i8, u8)
KILN_INTEGERS(2, i16, u16)
KILN_INTEGERS(4, i32, u32)
KILN_INTEGERS(8, i64, u64)
#undef KILN_INTEGERS

template <class V>
using SignedLike = Like<typename Integers<sizeof(Element<V>)>::Signed, V>;
template <class V>
using UnsignedLike = Like<typename Integers<sizeof(Element<V>)>::Unsigned, V>;

/// A bool per lane, all ones or all zeros, and as wide as the widest element of its loop.
template <int Lanes>
using Mask = Vector<typename Integers<vector_bytes / Lanes>::Signed, Lanes>;

template <class T, T... Values>
struct Sequence {};
template <int... Values>
using Indices = Sequence<int, Values...>;
#ifdef __clang__
template <int N>
using IndicesBelow = __make_integer_seq<Sequence, int, N>;
#else
template <int N>
using IndicesBelow = Indices<__integer_pack(N)...>;
#endif

template <class T>
inline constexpr T infinity = T(__builtin_huge_val());
template <class T>
inline constexpr T not_a_number = T(__builtin_nan(""));

template <class T>
inline constexpr T highest = T(~u64{0} >> (64 - 8 * sizeof(T) + (is_signed<T> ? 1 : 0)));
template <class T>
inline constexpr T lowest = T(~highest<T>);

template <class V>
KILN_INLINE UnsignedLike<V> bits_of(V v) {
    return __builtin_bit_cast(UnsignedLike<V>, v);
}

template <class V>
KILN_INLINE V from_bits(UnsignedLike<V> bits) {
    return __builtin_bit_cast(V, bits);
}

/// Goes through integers, where filling the lanes cannot round or change the sign of a zero.
template <class V>
KILN_INLINE V filled(Element<V> value) {
    return from_bits<V>(UnsignedLike<V>{} | bits_of(value));
}

/// A scalar, a vector or a tile with one value throughout.
template <class X>
KILN_INLINE X uniform(Element<X> value) {
    X result;
    KILN_UNROLL
    for (int part = 0; part < Traits<X>::parts; ++part)
        part_of(result, part) = filled<Like<Element<X>, X>>(value);
    return result;
}

/// C++'s conversion of each lane, which is undefined for a float that does not fit an integer.
template <class T, class V>
KILN_INLINE Like<T, V> cast_lanes(V v) {
    if constexpr (lanes_of<V> == 1)
        return static_cast<T>(v);
    else
        return __builtin_convertvector(v, Like<T, V>);
}

/// Compilers disagree on which integer type the lanes of a comparison have.
template <class M>
KILN_INLINE SignedLike<M> as_signed(M mask) {
    return __builtin_bit_cast(SignedLike<M>, mask);
}

template <class M, class V, class Same>
KILN_INLINE V select(M mask, V a, Same b) {
    if constexpr (lanes_of<M> == 1)
        return mask ? a : V(b);
    else
        return cast_lanes<Element<SignedLike<V>>>(as_signed(mask)) < 0 ? a : V(b);
}

/// Widens the result of a comparison to the loop's Mask.
template <class M>
KILN_INLINE auto to_mask(M compared) {
    return __builtin_convertvector(as_signed(compared), Mask<lanes_of<M>>);
}

template <class M>
KILN_INLINE bool any_lane(M mask) {
    if constexpr (lanes_of<M> == 1) {
        return mask;
    } else {
#ifdef __clang__
        return __builtin_reduce_or(as_signed(mask)) < 0;
#else
#if defined(__x86_64__) && !defined(KILN_DEVICE)
        if constexpr (sizeof(M) == 16)
            return __builtin_ia32_pmovmskb128(__builtin_bit_cast(Vector<char, 16>, mask)) != 0;
        if constexpr (sizeof(M) == 32)
            return __builtin_ia32_pmovmskb256(__builtin_bit_cast(Vector<char, 32>, mask)) != 0;
#if KILN_VECTOR_BYTES == 64
        if constexpr (sizeof(M) == 64)
            return __builtin_ia32_cvtb2mask512(__builtin_bit_cast(Vector<char, 64>, mask)) != 0;
#endif
#endif
        Element<M> any = 0;
        KILN_UNROLL
        for (int lane = 0; lane < lanes_of<M>; ++lane)
            any |= mask[lane];
        return any != 0;
#endif
    }
}

template <class V, int... Lanes>
KILN_INLINE V lane_numbers(Indices<Lanes...>) {
    return V{Lanes...};
}

template <class V>
KILN_INLINE V lane_numbers() {
    return lane_numbers<V>(IndicesBelow<lanes_of<V>>{});
}

/// Only AVX2 lacks conversions between floats and 64-bit integers.
template <class V>
inline constexpr bool converts_by_halves = lanes_of<V> > 1 && vector_bytes == 32;

/// Each half takes the low bits of an f64 as it is, so only their sum rounds.
template <class V>
KILN_INLINE Like<f64, V> f64_from_halves(V v) {
    using Real = Like<f64, V>;
    const Real low = from_bits<Real>((bits_of(v) & 0xFFFFFFFFU) | bits_of(0x1p52));
    const Real high = from_bits<Real>((bits_of(v) >> 32) ^ bits_of(0x1p84 + 0x1p63));
    return high - (0x1p84 + 0x1p63 + 0x1p52) + low;
}

template <class T, class V>
KILN_INLINE Like<T, V> saturated(V v) {
    const V low = filled<V>(Element<V>(lowest<T>));
    if constexpr (sizeof(T) < 4) {
        const V high = filled<V>(highest<T>);
        // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself
        const V number = is_signed<T> ? (v == v ? v : V{}) : v;
        const V above = number > low ? number : low;
        return cast_lanes<T>(cast_lanes<i32>(above < high ? above : high));
    } else {
        if constexpr ((converts_by_halves<V> || lanes_of<V> == 1) && __is_same(T, i64)) {
            const V size = from_bits<V>(bits_of(v) << 1 >> 1);
            if (!any_lane(!(size < filled<V>(0x1p31)))) [[likely]]
                return cast_lanes<T>(cast_lanes<i32>(v));
        }
        const V past_high = filled<V>(Element<V>(highest<T> / 2 + 1) * 2);
        const V in_range = v < past_high ? (v < low ? low : v) : V{};
        return select(v >= past_high, filled<Like<T, V>>(highest<T>), cast_lanes<T>(in_range));
    }
}

/// Floats saturate when they become integers, and NaN gives 0.
template <class T, class V>
KILN_INLINE Like<T, V> convert(V v) {
    if constexpr (is_real<V> && !is_real<T>)
        return saturated<T>(v);
    else if constexpr (converts_by_halves<V> && __is_same(T, f64) && __is_same(Element<V>, i64))
        return f64_from_halves(v);
    else if constexpr (is_real<T> && sizeof(Element<V>) < 4)
        return cast_lanes<T>(cast_lanes<i32>(v));
    else
        return cast_lanes<T>(v);
}

template <class V>
KILN_INLINE UnsignedLike<V> sign_bit() {
    return bits_of(filled<V>(Element<V>(-0.0)));
}

// For floats, choosing both ways and merging the bits propagates NaN and orders -0 below +0.

template <class V>
KILN_INLINE V min(V a, V b) {
    if constexpr (is_real<V>)
        return from_bits<V>(bits_of(a < b ? a : b) | bits_of(b < a ? b : a));
    else
        return a < b ? a : b;
}

template <class V>
KILN_INLINE V max(V a, V b) {
    if constexpr (is_real<V>) {
        const auto one = bits_of(a > b ? a : b);
        const auto other = bits_of(b > a ? b : a);
        return from_bits<V>((one | other) ^ ((one ^ other) & sign_bit<V>()));
    } else {
        return a > b ? a : b;
    }
}
