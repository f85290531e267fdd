// Pair sums on records that are all in registers. Permutes bring a vector of pairs together, and
// then hand each record its terms in order, as rt::pair_plan says.

/// Lane l of the result is lane `from[l]` of `low` and `high` laid end to end.
template <class M>
KILN_INLINE M permute_words(M low, M high, M from) {
#ifndef __clang__
    return __builtin_shuffle(low, high, from);
#elif KILN_VECTOR_BYTES == 64
    using Long = Vector<long long, 8>;
    if constexpr (lanes_of<M> == 8)
        return M(__builtin_ia32_vpermi2varq512(Long(low), Long(from), Long(high)));
    else
        return __builtin_ia32_vpermi2vard512(low, from, high);
#elif KILN_VECTOR_BYTES == 32
    using Words = Vector<i32, 8>;
    Words words = Words(from);
    if constexpr (lanes_of<M> == 4)
        words = 2 * __builtin_shufflevector(words, words, 0, 0, 2, 2, 4, 4, 6, 6) +
                (lane_numbers<Words>() & 1);
    const M from_low = M(__builtin_ia32_permvarsi256(Words(low), words));
    const M from_high = M(__builtin_ia32_permvarsi256(Words(high), words));
    return select(M(bits_of(from) << (8 * sizeof(Element<M>) - 1 - __builtin_ctz(lanes_of<M>))),
                  from_high, from_low);
#else
    return select((from & lanes_of<M>) != 0, __builtin_shufflevector(high, from),
                  __builtin_shufflevector(low, from));
#endif
}

template <class V, class M>
KILN_INLINE V permute(V low, V high, M from) {
    using Bits = Element<UnsignedLike<V>>;
    return from_bits<V>(cast_lanes<Bits>(permute_words(
        cast_lanes<Element<M>>(bits_of(low)), cast_lanes<Element<M>>(bits_of(high)), from)));
}

/// From one, two or four vectors.
template <class Records, class M>
KILN_INLINE auto pick(const Records& records, M from) {
    constexpr int parts = Traits<Records>::parts;
    const auto low = permute(part_of(records, 0), part_of(records, parts > 1 ? 1 : 0), from);
    if constexpr (parts <= 2)
        return low;
    else
        return select(from < 2 * lanes_of<M>, low, permute(records.part[2], records.part[3], from));
}

template <int Lanes>
KILN_INLINE Mask<Lanes> load_plan(const i8* bytes) {
    return cast_lanes<Element<Mask<Lanes>>>(load_vector<Vector<i8, Lanes>>(bytes));
}

template <class Records>
struct LaneRead {
    using V = Like<Element<Records>, Records>;
    const Records& records;
    V self;
    V other;

    KILN_INLINE explicit LaneRead(const Records& records) : records(records), self{}, other{} {}

    template <class M>
    KILN_INLINE void enter(M first, M second) {
        self = pick(records, first);
        other = pick(records, second);
    }

    template <class M>
    KILN_INLINE void take_terms(int, M) {}
};

template <class Fold, int Terms, class Records>
struct LaneSum {
    using V = Like<Element<Records>, Records>;
    Records& records;
    Tile<V, 2 * Terms> terms;

    KILN_INLINE explicit LaneSum(Records& records) : records(records), terms{} {}

    template <class M>
    KILN_INLINE void enter(M, M) {}

    template <class At, class... Vectors>
    KILN_INLINE void add(const At&, Vectors... vectors) {
        terms = {{vectors...}};
    }

    template <class M>
    KILN_INLINE void take_terms(int part, M from) {
        V& sums = part_of(records, part);
        KILN_UNROLL
        for (int k = 0; k < 2 * Terms; k += 2)
            sums = select(from, sums,
                          Fold::combine(sums, permute(terms.part[k], terms.part[k + 1], from)));
    }
};

template <class Records>
KILN_INLINE LaneRead<Plain<Records>> in_lanes(Reads<Records> use) {
    return LaneRead<Plain<Records>>(use.column);
}

template <class Fold, int Terms, bool HasOther, class Records>
KILN_INLINE LaneSum<Fold, Terms, Records> in_lanes(Adds<Fold, Terms, HasOther, Records> use) {
    return LaneSum<Fold, Terms, Records>(use.column);
}

template <int Lanes, int Parts, class Body, class... Columns>
KILN_INLINE void follow_plan(const i8* plan, const Body& body, Columns... columns) {
    using M = Mask<Lanes>;
    constexpr i64 stride = pair_plan_capacity<Lanes>;
    while (const int rounds = *plan++) {
        const M first = load_plan<Lanes>(plan);
        const M second = load_plan<Lanes>(plan + Lanes);
        (columns.enter(first, second), ...);
        body(PairSpan<Lanes>{{0, Lanes}, ~M{}, first, second, 0}, columns...);
        plan += 2 * Lanes;
        KILN_NO_UNROLL
        for (const i8* end = plan + rounds * stride; plan != end; plan += stride) {
            KILN_UNROLL
            for (int part = 0; part < Parts; ++part)
                (columns.take_terms(part, load_plan<Lanes>(plan + part * Lanes)), ...);
        }
    }
}

/// Calls body(pairs, columns...) on vectors of the pairs of the records in `at`.
template <int Lanes, int Parts, class Body, class... Uses>
KILN_INLINE void lane_pairs(Span<Lanes, Parts> at, const Body& body, Uses... uses) {
    follow_plan<Lanes, Parts>(pair_plan<Lanes>(at.live), body, in_lanes(uses)...);
}
