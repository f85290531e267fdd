// How vectors of terms are accumulated, in each order of kiln/abi/orders.h.

/// Combines each lane with the one `Distance` away, which leaves the result in both.
template <class Fold, int Distance, class V, int... Lane>
KILN_INLINE V combine_across(V v, Indices<Lane...>) {
    return Fold::combine(v, V(__builtin_shufflevector(v, v, (Lane ^ Distance)...)));
}

/// Folds the lanes, joining those that are `Distance` apart first, and then the nearer or, if
/// `Outwards`, the farther ones.
template <class Fold, int Distance, bool Outwards, class V>
KILN_INLINE Element<V> combine_lanes(V v) {
    if constexpr (Distance == 0 || Distance == lanes_of<V>)
        return v[0];
    else
        return combine_lanes<Fold, Outwards ? Distance * 2 : Distance / 2, Outwards>(
            combine_across<Fold, Distance>(v, IndicesBelow<lanes_of<V>>{}));
}

template <class Fold, class Terms, int Lanes, int Parts>
KILN_INLINE Terms only_live(Terms terms, Span<Lanes, Parts> at) {
    return at.live == at.width ? terms : select(live_lanes(at), terms, splat(at, Fold::identity()));
}

/// Logical lanes that span `Count` vectors. Each new vector of terms joins the oldest of them,
/// which then moves to the back, so no loop has to be unrolled to keep the lanes apart.
template <class Fold, int Lanes, int Count>
struct Chains {
    using V = Vector<typename Fold::Term, Lanes>;
    V chain[Count];

    KILN_INLINE explicit Chains(i64) {
        KILN_UNROLL
        for (V& one : chain)
            one = filled<V>(Fold::identity());
    }

    // A loop here would become a memmove, and keep the chains out of registers.
    template <int... Chain>
    KILN_INLINE void push(V terms, Indices<Chain...>) {
        const V joined = Fold::combine(chain[0], terms);
        ((chain[Chain] = chain[Chain + 1]), ...);
        chain[Count - 1] = joined;
    }

    KILN_INLINE void push(V terms) { push(terms, IndicesBelow<Count - 1>{}); }

    template <class Terms, int Parts>
    KILN_INLINE void add(Terms terms, Span<Lanes, Parts> at) {
        terms = only_live<Fold>(terms, at);
        KILN_UNROLL
        for (int part = 0; part < Parts; ++part)
            push(part_of(terms, part));
    }

    /// Joins the two halves of the lanes until one is left. Rotation does not change the pairs.
    KILN_INLINE typename Fold::Term finish() {
        return combine_lanes<Fold, Lanes / 2, false>(joined<0, 1>());
    }

    /// The chains `First`, `First + Step` and so on.
    template <int First, int Step>
    KILN_INLINE V joined() const {
        if constexpr (Step == Count)
            return chain[First];
        else
            return Fold::combine(joined<First, 2 * Step>(), joined<First + Step, 2 * Step>());
    }
};

/// The same where the registers cannot hold them all, and moving each would cost a store.
template <class Fold, int Lanes, int Count>
struct ChainsInMemory : Chains<Fold, Lanes, Count> {
    KILN_INLINE explicit ChainsInMemory(i64 first) : Chains<Fold, Lanes, Count>(first) {}

    template <class Terms, int Parts>
    KILN_INLINE void add(Terms terms, Span<Lanes, Parts> at) {
        terms = only_live<Fold>(terms, at);
        auto* const oldest = this->chain + static_cast<u64>(at.first) / Lanes % Count;
        KILN_UNROLL
        for (int part = 0; part < Parts; ++part)
            oldest[part] = Fold::combine(oldest[part], part_of(terms, part));
    }
};

/// The least or the greatest of floats by the processor's own rule, which is faster. What that
/// overlooks is kept beside it: NaNs, and the signs that decide between two zeros.
template <class Fold, int Lanes>
struct QuickExtreme {
    using T = typename Fold::Term;
    using V = Vector<T, Lanes>;
    static constexpr bool is_max = __is_same(Fold, Max<T>);
    V best;
    UnsignedLike<V> signs;
    SignedLike<V> nans;

    KILN_INLINE explicit QuickExtreme(i64)
        : best(filled<V>(Fold::identity())), signs(bits_of(best)), nans() {}

    KILN_INLINE static V better(V a, V b) { return is_max ? (a > b ? a : b) : (a < b ? a : b); }

    template <class Terms, int Parts>
    KILN_INLINE void add(Terms terms, Span<Lanes, Parts> at) {
        terms = only_live<Fold>(terms, at);
        V found = part_of(terms, 0);
        KILN_UNROLL
        for (int part = 0; part < Parts; ++part) {
            const V term = part_of(terms, part);
            found = part > 0 ? better(found, term) : term;
            signs = is_max ? signs & bits_of(term) : signs | bits_of(term);
            nans |= as_signed(term != term); // NOLINT(misc-redundant-expression)
        }
        best = better(best, found);
    }

    KILN_INLINE T finish() {
        const auto bits = is_max ? bits_of(best) & (signs | ~sign_bit<V>())
                                 : bits_of(best) | (signs & sign_bit<V>());
        return combine_lanes<Fold, Lanes / 2, false>(from_bits<V>(bits | bits_of(nans)));
    }
};

template <int Lanes, template <class> class Extreme, class T>
KILN_INLINE auto any_order_accumulator(const Extreme<T>*, i64 first) {
    if constexpr (is_real<T>)
        return QuickExtreme<Extreme<T>, Lanes>(first);
    else
        return Chains<Extreme<T>, Lanes, 1>(first);
}

/// One leaf of NumPy's tree. A span is a whole number of groups of eight.
template <class Fold, int Lanes>
struct PairwiseLeaf {
    using T = typename Fold::Term;
    static constexpr int lanes = Lanes < pairwise_lanes ? Lanes : pairwise_lanes;
    static constexpr int count = pairwise_lanes / lanes;
    Chains<Fold, lanes, count> sums;

    KILN_INLINE explicit PairwiseLeaf(i64 first) : sums(first) {}

    template <class Terms, int Parts>
    KILN_INLINE void add(Terms terms, Span<Lanes, Parts> at) {
        const int grouped = at.live / pairwise_lanes * pairwise_lanes;
        using Groups = Tile<Vector<T, lanes>, at.width / lanes>;
        const Terms whole = only_live<Fold>(terms, Span<Lanes, Parts>{at.first, grouped});
        const Groups groups = __builtin_bit_cast(Groups, whole);
        KILN_UNROLL
        for (const auto& group : groups.part)
            sums.push(group);
        if (grouped == at.live)
            return;
        T rest[at.width];
        __builtin_memcpy(rest, &terms, sizeof terms);
        T total = finish();
        KILN_NO_UNROLL
        for (int lane = grouped; lane < at.live; ++lane)
            total += rest[lane];
        sums = decltype(sums)(0);
        sums.chain[0][0] = total;
    }

    KILN_INLINE T finish() {
        T totals[count];
        KILN_UNROLL
        for (int i = 0; i < count; ++i)
            totals[i] = combine_lanes<Fold, 1, true>(sums.chain[i]);
        if constexpr (count == 4)
            return (totals[0] + totals[1]) + (totals[2] + totals[3]);
        else
            return count == 2 ? totals[0] + totals[count - 1] : totals[0];
    }
};

template <class Fold>
struct InOrder {
    typename Fold::Term total;

    KILN_INLINE explicit InOrder(i64) : total(Fold::identity()) {}

    template <class Terms, int Lanes, int Parts>
    KILN_INLINE void add(Terms terms, Span<Lanes, Parts> at) {
        typename Fold::Term lanes[at.width];
        __builtin_memcpy(lanes, &terms, sizeof terms);
        for (int lane = 0; lane < at.live; ++lane)
            total = Fold::combine(total, lanes[lane]);
    }

    KILN_INLINE typename Fold::Term finish() { return total; }
};

/// A lane that nothing beats keeps the first position, which is right if no lane is ever beaten.
/// A new best soon becomes rare, so a branch around the update keeps it off the critical path.
template <class Fold, int Lanes>
struct BestLanes {
    using V = Vector<typename Fold::Term, Lanes>;
    V best;
    Vector<i64, Lanes> where;

    KILN_INLINE explicit BestLanes(i64 first)
        : best(filled<V>(Fold::identity())), where(filled<Vector<i64, Lanes>>(first)) {}

    template <class Terms, int Parts>
    KILN_INLINE void add(Terms terms, Span<Lanes, Parts> at) {
        terms = only_live<Fold>(terms, at);
        SignedLike<V> any_wins{};
        KILN_UNROLL
        for (int part = 0; part < Parts; ++part)
            any_wins |= as_signed(Fold::beats(part_of(terms, part), best));
        if (!any_lane(any_wins)) [[likely]]
            return;
        const auto here = positions(at);
        KILN_UNROLL
        for (int part = 0; part < Parts; ++part) {
            const auto wins = Fold::beats(part_of(terms, part), best);
            best = select(wins, part_of(terms, part), best);
            where = select(wins, part_of(here, part), where);
        }
    }

    KILN_INLINE typename Fold::Partial finish() {
        const auto value = combine_lanes<typename Fold::Extreme, Lanes / 2, false>(best);
        const auto is_beaten = Fold::beats(filled<V>(value), best);
        return {value, combine_lanes<Min<i64>, Lanes / 2, false>(
                           select(is_beaten, filled<decltype(where)>(highest<i64>), where))};
    }
};

template <class Fold>
concept Ordered = Fold::is_ordered;

/// About how many the folds keep their lanes in, in the blocked order.
template <int Lanes, class... Folds>
inline constexpr int registers_for = (0 + ... + (Ordered<Folds> ? blocked_lanes / Lanes : 2));

/// `Registers` are those of all the folds of the walk.
template <class Fold, Order order, class At, int Registers>
KILN_INLINE auto make_accumulator(i64 first) {
    constexpr int chains = blocked_lanes / At::lanes;
    constexpr int spare_registers = vector_bytes == 32 ? 12 : 24;
    if constexpr (requires { typename Fold::Accumulator; })
        return typename Fold::Accumulator();
    else if constexpr (!requires { Fold::is_ordered; })
        return BestLanes<Fold, At::lanes>(first);
    else if constexpr (!Fold::is_ordered)
        return any_order_accumulator<At::lanes>(static_cast<const Fold*>(nullptr), first);
    else if constexpr (order == Order::Blocked && At::parts < chains && Registers > spare_registers)
        return ChainsInMemory<Fold, At::lanes, chains>(first);
    else if constexpr (order == Order::Blocked)
        return Chains<Fold, At::lanes, chains>(first);
    else if constexpr (order == Order::Pairwise)
        return PairwiseLeaf<Fold, At::lanes>(first);
    else
        return InOrder<Fold>(first);
}
