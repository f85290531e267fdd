// Several vectors that are treated as one, so that independent operations fill the pipelines.

template <class V, int Parts>
struct Tile {
    V part[Parts];
};

template <class V, int Parts>
struct Traits<Tile<V, Parts>> : Traits<V> {
    static constexpr int parts = Parts;
};

template <class V, int Parts>
struct Tiled {
    using Type = Tile<V, Parts>;
};
template <class V>
struct Tiled<V, 1> {
    using Type = V;
};

/// What one iteration of a walk holds per value.
template <class T, int Lanes, int Parts = 1>
using Vec = typename Tiled<Vector<T, Lanes>, Parts>::Type;
template <int Lanes, int Parts = 1>
using Bools = typename Tiled<Mask<Lanes>, Parts>::Type;

template <class... X>
inline constexpr int parts_among = ((Traits<X>::parts > 1 ? Traits<X>::parts : 0) | ...);

#define KILN_OPERATOR(op, finish)                                                                  \
    template <class A, class B>                                                                    \
        requires(parts_among<A, B> > 1)                                                            \
    KILN_INLINE auto operator op(const A& a, const B& b) {                                         \
        Tile<decltype(finish(part_of(a, 0) op part_of(b, 0))), parts_among<A, B>> result;          \
        KILN_UNROLL                                                                                \
        for (int part = 0; part < parts_among<A, B>; ++part)                                       \
            result.part[part] = finish(part_of(a, part) op part_of(b, part));                      \
        return result;                                                                             \
    }
// clang-format off
KILN_OPERATOR(+, ) KILN_OPERATOR(-, ) KILN_OPERATOR(*, ) KILN_OPERATOR(/, )
KILN_OPERATOR(&, ) KILN_OPERATOR(|, ) KILN_OPERATOR(^, )
KILN_OPERATOR(==, as_signed) KILN_OPERATOR(!=, as_signed)
KILN_OPERATOR(<, as_signed) KILN_OPERATOR(<=, as_signed)
// clang-format on
#undef KILN_OPERATOR

#define KILN_UNARY_OPERATOR(op)                                                                    \
    template <class V, int Parts>                                                                  \
    KILN_INLINE Tile<V, Parts> operator op(Tile<V, Parts> a) {                                     \
        KILN_UNROLL                                                                                \
        for (V& part : a.part)                                                                     \
            part = op part;                                                                        \
        return a;                                                                                  \
    }
            KILN_UNARY_OPERATOR(-) KILN_UNARY_OPERATOR(~)
#undef KILN_UNARY_OPERATOR

#define KILN_EACH_PART(...)                                                                        \
    int part = 0;                                                                                  \
    Tile<decltype(__VA_ARGS__), Parts> result;                                                     \
    KILN_UNROLL                                                                                    \
    for (; part < Parts; ++part)                                                                   \
        result.part[part] = __VA_ARGS__;                                                           \
    return result

#define KILN_UNARY(name)                                                                           \
    template <class V, int Parts>                                                                  \
    KILN_INLINE auto name(Tile<V, Parts> a) {                                                      \
        KILN_EACH_PART(name(a.part[part]));                                                        \
    }
#define KILN_BINARY(name)                                                                          \
    template <class V, int Parts>                                                                  \
    KILN_INLINE auto name(Tile<V, Parts> a, Tile<V, Parts> b) {                                    \
        KILN_EACH_PART(name(a.part[part], b.part[part]));                                          \
    }
    // clang-format off
KILN_UNARY(negate) KILN_UNARY(abs) KILN_UNARY(bit_not) KILN_UNARY(to_mask) KILN_UNARY(sqrt)
KILN_UNARY(floor) KILN_UNARY(ceil) KILN_UNARY(round) KILN_UNARY(trunc)
KILN_BINARY(add) KILN_BINARY(subtract) KILN_BINARY(multiply) KILN_BINARY(int_pow)
KILN_BINARY(floor_div) KILN_BINARY(floor_mod) KILN_BINARY(quotient) KILN_BINARY(min) KILN_BINARY(max)
KILN_BINARY(bit_and) KILN_BINARY(bit_or) KILN_BINARY(bit_xor)
KILN_BINARY(shift_left) KILN_BINARY(shift_right)
// clang-format on
#undef KILN_UNARY
#undef KILN_BINARY

                            template <class V, int Parts>
                            KILN_INLINE
    auto fma(Tile<V, Parts> a, Tile<V, Parts> b, Tile<V, Parts> c) {
    KILN_EACH_PART(fma(a.part[part], b.part[part], c.part[part]));
}

template <class M, class V, int Parts>
KILN_INLINE auto select(M mask, Tile<V, Parts> a, Tile<V, Parts> b) {
    KILN_EACH_PART(select(part_of(mask, part), a.part[part], b.part[part]));
}

template <class T, class V, int Parts>
KILN_INLINE auto convert(Tile<V, Parts> a) {
    KILN_EACH_PART(convert<T>(a.part[part]));
}
#undef KILN_EACH_PART

template <class M, int Parts>
KILN_INLINE bool any_lane(Tile<M, Parts> masks) {
    M any{};
    KILN_UNROLL
    for (const M& mask : masks.part)
        any |= mask;
    return any_lane(any);
}

/// The elements that one iteration of a walk covers.
template <int Lanes, int Parts = 1>
struct Span {
    static constexpr int lanes = Lanes;
    static constexpr int parts = Parts;
    static constexpr int width = Lanes * Parts;

    i64 first;
    int live; // fewer than `width` only at the end. Elsewhere it is a constant, and tests of it
              // fold

    KILN_INLINE i64 last() const { return first + (width - 1); }
    /// The same lanes, elsewhere in an array.
    KILN_INLINE Span from(i64 position) const { return {position, live}; }
};

/// A span of a walk that may run an element twice, and so can start anywhere.
template <int Lanes, int Parts = 1>
struct Overlap : Span<Lanes, Parts> {
    i64 run;   // how many elements the loop around it has
    int* skew; // where a store says by how many elements it misses its alignment

    KILN_INLINE Overlap from(i64 position) const { return {{position, this->live}, run, skew}; }
};

/// The elements of some rows of that length.
template <int Length, int Lanes>
KILN_INLINE Span<Lanes, Length> elements_of(Span<Lanes> rows) {
    return {rows.first * Length, rows.live * Length};
}

/// A shorter run does not repay one more span for the sake of alignment.
inline constexpr i64 least_aligned_run = 512;

template <class T, int Lanes, int Parts>
KILN_INLINE auto splat(Span<Lanes, Parts>, T value) {
    return uniform<Vec<T, Lanes, Parts>>(value);
}

template <int Lanes, int Parts>
KILN_INLINE Bools<Lanes, Parts> splat(Span<Lanes, Parts> at, bool value) {
    return splat(at, Element<Mask<Lanes>>(value ? -1 : 0));
}

template <int Lanes, int Parts>
KILN_INLINE Vec<i64, Lanes, Parts> positions(Span<Lanes, Parts> at) {
    Vec<i64, Lanes, Parts> result;
    KILN_UNROLL
    for (int part = 0; part < Parts; ++part)
        part_of(result, part) = lane_numbers<Vector<i64, Lanes>>() + (at.first + part * Lanes);
    return result;
}

/// How many lanes of that part are live.
template <int Lanes, int Parts>
KILN_INLINE int live_in(Span<Lanes, Parts> at, int part) {
    return min(max(at.live - part * Lanes, 0), Lanes);
}

/// The same as a mask. All the parts compare with one vector, unless a byte cannot count them.
template <class M, int Lanes, int Parts>
KILN_INLINE M live_mask(Span<Lanes, Parts> at, int part) {
    using T = Element<M>;
    if constexpr (at.width > highest<T>)
        return lane_numbers<M>() < filled<M>(T(live_in(at, part)));
    else
        return lane_numbers<M>() + filled<M>(T(part * Lanes)) < filled<M>(T(at.live));
}

template <int Lanes, int Parts>
KILN_INLINE Bools<Lanes, Parts> live_lanes(Span<Lanes, Parts> at) {
    Bools<Lanes, Parts> result;
    KILN_UNROLL
    for (int part = 0; part < Parts; ++part)
        part_of(result, part) = live_mask<Mask<Lanes>>(at, part);
    return result;
}
