// What the body of pair sums sees: a vector of pairs, and both sides of each column.
//
// A square root or a division takes so long that what waits for it would fill the processor's
// queues. So a body may pass such values through `hand_over`, and is then called twice: a few
// vectors early, when it only computes and keeps them, and on time, when it gets them back. The
// C++ compiler removes from each call what that does not need.

enum class Phase : u8 { Whole, Early, Late };

/// How many vectors ahead the early calls run.
inline constexpr int lookahead = 4;

/// What the early calls keep, by the number of their vector.
template <int Values>
struct Kept {
    static constexpr int size = 8;
    Vector<u8, vector_bytes> value[size][Values > 0 ? Values : 1];

    KILN_INLINE auto* operator[](i64 vector) { return value[vector & (size - 1)]; }
};

template <int Lanes, Phase phase>
struct PairSpan : Span<Lanes> {
    Mask<Lanes> is_live;
    Mask<Lanes> self_offset; // from `first`
    Mask<Lanes> other_offset;
    Vector<u8, vector_bytes>* kept;
};

template <int Number, int Lanes, Phase phase, class V>
KILN_INLINE V hand_over(const PairSpan<Lanes, phase>& at, V value) {
    if constexpr (phase == Phase::Early)
        store_vector(at.kept + Number, value);
    return phase == Phase::Late ? load_vector<V>(at.kept + Number) : value;
}

template <int Lanes, Phase phase>
KILN_INLINE Mask<Lanes> live_lanes(const PairSpan<Lanes, phase>& at) {
    return at.is_live;
}

template <int Lanes, Phase phase>
KILN_INLINE auto self_positions(const PairSpan<Lanes, phase>& at) {
    return cast_lanes<i64>(at.self_offset) + at.first;
}

template <int Lanes, Phase phase>
KILN_INLINE auto other_positions(const PairSpan<Lanes, phase>& at) {
    return cast_lanes<i64>(at.other_offset) + at.first;
}

template <class V>
struct BothSides {
    V self;
    V other;
};

/// Stands in for a sum in an early call.
struct Discarded {
    template <class... Anything>
    KILN_INLINE void add(const Anything&...) const {}
};

/// A column that the body reads.
template <class Column>
struct Reads {
    Column& column;
};

/// A column that the body adds `Terms` terms to, on one side or on both.
template <class Fold, int Terms, bool HasOther, class Column>
struct Adds {
    Column& column;
};

template <class Column>
KILN_INLINE Reads<Column> reads(Column& column) {
    return {column};
}

template <class Fold, int Terms, bool HasOther, class Column>
KILN_INLINE Adds<Fold, Terms, HasOther, Column> adds(Column& column) {
    return {column};
}
