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
    const Records& records;

    template <class M>
    KILN_INLINE BothSides<Like<Element<Records>, Records>> early(M first, M second) const {
        return {pick(records, first), pick(records, second)};
    }

    template <class M>
    KILN_INLINE auto enter(M first, M second) const {
        return early(first, second);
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
    KILN_INLINE Discarded early(M, M) const {
        return {};
    }

    template <class M>
    KILN_INLINE LaneSum& enter(M, M) {
        return *this;
    }

    template <class At, class... Vectors>
    KILN_INLINE void add(const At&, Vectors... vectors) {
        terms = {{vectors...}};
    }

    template <class M>
    KILN_INLINE void take_terms(int part, M from) {
        V& sums = part_of(records, part);
        KILN_UNROLL
        for (int k = 0; k < 2 * Terms; k += 2) {
            const V term = permute(terms.part[k], terms.part[k + 1], from);
            sums = select(from, Fold::combine(sums, term), sums);
        }
    }
};

template <class Records>
KILN_INLINE LaneRead<Plain<Records>> in_lanes(Reads<Records> use) {
    return {use.column};
}

template <class Fold, int Terms, bool HasOther, class Records>
KILN_INLINE LaneSum<Fold, Terms, Records> in_lanes(Adds<Fold, Terms, HasOther, Records> use) {
    return LaneSum<Fold, Terms, Records>(use.column);
}

/// One vector of pairs in a plan.
template <int Lanes>
struct PlanCursor {
    static constexpr i64 round_size = pair_plan_capacity<Lanes>;
    const i8* bytes;
    int number;

    KILN_INLINE bool is_done() const { return bytes[0] == 0; }
    KILN_INLINE Mask<Lanes> first() const { return load_plan<Lanes>(bytes + 1); }
    KILN_INLINE Mask<Lanes> second() const { return load_plan<Lanes>(bytes + 1 + Lanes); }
    KILN_INLINE const i8* rounds() const { return bytes + 1 + 2 * Lanes; }
    KILN_INLINE PlanCursor next() const { return {rounds() + bytes[0] * round_size, number + 1}; }

    template <Phase phase, int Values>
    KILN_INLINE PairSpan<Lanes, phase> span(Kept<Values>& kept) const {
        return {{0, Lanes}, ~Mask<Lanes>{}, first(), second(), kept[number]};
    }
};

template <int Values, int Parts, int Lanes, class Body, class... Columns>
KILN_INLINE void follow_plan(PlanCursor<Lanes> now, const Body& body, Columns... columns) {
    Kept<Values> kept;
    for (PlanCursor<Lanes> ahead = now; !now.is_done(); now = now.next()) {
        if constexpr (Values > 0) {
            for (; !ahead.is_done() && ahead.number <= now.number + lookahead; ahead = ahead.next())
                body(ahead.template span<Phase::Early>(kept),
                     columns.early(ahead.first(), ahead.second())...);
        }
        body(now.template span<(Values > 0 ? Phase::Late : Phase::Whole)>(kept),
             columns.enter(now.first(), now.second())...);
        const i8* const end = now.next().bytes;
        KILN_NO_UNROLL
        for (const i8* round = now.rounds(); round != end; round += now.round_size) {
            KILN_UNROLL
            for (int part = 0; part < Parts; ++part)
                (columns.take_terms(part, load_plan<Lanes>(round + part * Lanes)), ...);
        }
    }
}

/// Calls body(pairs, columns...) on vectors of the pairs of the records in `at`. One vector of
/// records has too few pairs to run ahead.
template <int Values, int Lanes, int Parts, class Body, class... Uses>
KILN_INLINE void lane_pairs(Span<Lanes, Parts> at, const Body& body, Uses... uses) {
    follow_plan<(Parts > 1 ? Values : 0), Parts>(PlanCursor<Lanes>{pair_plan<Lanes>(at.live), 0},
                                                 body, in_lanes(uses)...);
}
