// Pair sums on any number of records, with each pair computed once and the bits of the plain loop.
//
// The lanes hold a strip of rows i, last row first. The records j pass through them one lane per
// step, so at each step lane l has j = t + l. A row meets its j in ascending order, and a record j
// meets the rows in ascending order, which are the two orders that the plain loop has.

/// The pairs that one call of the body covers.
template <int Lanes>
struct PairSpan : Span<Lanes> {
    Mask<Lanes> is_live;
    Mask<Lanes> self_offset; // from `first`
    Mask<Lanes> other_offset;
    i64 other_first;
};

template <int Lanes>
KILN_INLINE Mask<Lanes> live_lanes(const PairSpan<Lanes>& at) {
    return at.is_live;
}

template <int Lanes>
KILN_INLINE auto self_positions(const PairSpan<Lanes>& at) {
    return cast_lanes<i64>(at.self_offset) + at.first;
}

template <int Lanes>
KILN_INLINE auto other_positions(const PairSpan<Lanes>& at) {
    return cast_lanes<i64>(at.other_offset) + at.other_first;
}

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

template <class V, int... Lane>
KILN_INLINE V shift_in(V lanes, Element<V> incoming, Indices<Lane...>) {
    return __builtin_shufflevector(lanes, filled<V>(incoming), (Lane + 1)...);
}

template <class V, int... Lane>
KILN_INLINE V reversed(V lanes, Indices<Lane...>) {
    return __builtin_shufflevector(lanes, lanes, (lanes_of<V> - 1 - Lane)...);
}

/// One column's values in the lanes of a strip.
template <class Column, int Lanes>
struct Flowing {
    using V = Vector<Plain<decltype(Column{}[0])>, Lanes>;
    Column column;
    V self;
    V other;

    KILN_INLINE Flowing(Column column, Span<Lanes> rows)
        : column(column), self(reversed(load(column, rows), IndicesBelow<Lanes>{})), other{} {}

    KILN_INLINE void enter(i64 j) { other = shift_in(other, column[j], IndicesBelow<Lanes>{}); }
};

template <class Column, int Lanes>
struct FlowingRead : Flowing<Column, Lanes> {
    KILN_INLINE FlowingRead(Column column, Span<Lanes> rows)
        : Flowing<Column, Lanes>(column, rows) {}

    KILN_INLINE void enter_all(i64 t) { this->other = load(this->column, Span<Lanes>{t, Lanes}); }
    KILN_INLINE void become_row(Mask<Lanes>) {}
    KILN_INLINE void leave(i64) {}
    KILN_INLINE void finish(Span<Lanes>) {}
};

template <class Fold, bool HasOther, class Column, int Lanes>
struct FlowingSum : Flowing<Column, Lanes> {
    using V = typename Flowing<Column, Lanes>::V;

    KILN_INLINE FlowingSum(Column column, Span<Lanes> rows)
        : Flowing<Column, Lanes>(column, rows) {}

    template <class... More>
    KILN_INLINE void add(const PairSpan<Lanes>& at, V self_term, V other_term, More... more) {
        this->self = select(at.is_live, Fold::combine(this->self, self_term), this->self);
        if constexpr (HasOther)
            this->other = select(at.is_live, Fold::combine(this->other, other_term), this->other);
        if constexpr (sizeof...(more) > 0)
            add(at, more...);
    }

    KILN_INLINE void enter(i64 j) {
        if constexpr (HasOther)
            Flowing<Column, Lanes>::enter(j);
    }

    KILN_INLINE void enter_all(i64 t) { enter(t + Lanes - 1); }

    /// A record of the strip itself has met all earlier rows when it reaches its own lane.
    KILN_INLINE void become_row(Mask<Lanes> has_arrived) {
        if constexpr (HasOther)
            this->self = select(has_arrived, this->other, this->self);
    }

    KILN_INLINE void leave(i64 j) {
        if constexpr (HasOther)
            this->column[j] = this->other[0];
    }

    KILN_INLINE void finish(Span<Lanes> rows) {
        store(this->column, rows, reversed(this->self, IndicesBelow<Lanes>{}));
    }
};

template <class Column, int Lanes>
KILN_INLINE auto flow(Reads<Column> use, Span<Lanes> rows) {
    return FlowingRead<Plain<Column>, Lanes>(use.column, rows);
}

template <class Fold, int Terms, bool HasOther, class Column, int Lanes>
KILN_INLINE auto flow(Adds<Fold, Terms, HasOther, Column> use, Span<Lanes> rows) {
    return FlowingSum<Fold, HasOther, Plain<Column>, Lanes>(use.column, rows);
}

/// Offsets beyond these change no comparison with a lane, and might not fit one.
template <class M>
KILN_INLINE M near(i64 offset) {
    return filled<M>(Element<M>(min<i64>(max<i64>(offset, -2 * lanes_of<M>), 2 * lanes_of<M>)));
}

/// Takes the pairs of one strip of rows with the records from `begin` to `end`.
template <int Lanes, class Body, class... Columns>
KILN_INLINE void run_strip(Body body, Span<Lanes> rows, i64 begin, i64 end, Columns... columns) {
    using M = Mask<Lanes>;
    const M lane = lane_numbers<M>();
    const M row = Lanes - 1 - lane;
    const i64 first_full = max(begin, rows.first + Lanes);
    for (i64 t = begin - Lanes + 1; t < end; ++t) {
        if (t == first_full) {
            KILN_NO_UNROLL
            for (; t + Lanes <= end; ++t) {
                (columns.enter_all(t), ...);
                body(PairSpan<Lanes>{{rows.first, Lanes}, ~M{}, row, lane, t}, columns...);
                (columns.leave(t), ...);
            }
        }
        const M column = near<M>(t - rows.first) + lane;
        const M is_inside = (lane >= near<M>(begin - t)) & (lane < near<M>(end - t));
        const M is_live = is_inside & (row < column);
        (columns.enter(min(t + Lanes - 1, end - 1)), ...);
        (columns.become_row(is_inside & (row == column)), ...);
        if (any_lane(is_live))
            body(PairSpan<Lanes>{{rows.first, Lanes}, is_live, row, lane, t}, columns...);
        if (t >= begin)
            (columns.leave(t), ...);
    }
    (columns.finish(rows), ...);
}

template <int Lanes, class Body, class Positions, class... Uses>
struct PairWalk;

template <int Lanes, class Body, int... Position, class... Uses>
struct PairWalk<Lanes, Body, Indices<Position...>, Uses...> : Cell<Position, Uses>... {
    const Body& body;

    static void run(const void* closure, i64 first_row, i64 end_row, i64 first_column,
                    i64 end_column) {
        const PairWalk& walk = *static_cast<const PairWalk*>(closure);
        for (i64 row = first_row; row < end_row; row += Lanes) {
            const Span<Lanes> rows{row, static_cast<int>(min<i64>(end_row - row, Lanes))};
            run_strip(walk.body, rows, max(first_column, row), end_column,
                      flow(static_cast<const Cell<Position, Uses>&>(walk).value, rows)...);
        }
    }
};

/// Calls body(at, columns...) on vectors of pairs.
template <int Lanes, class Body, class... Uses>
KILN_INLINE void walk_pairs(const Frame& frame, i64 count, f64 nanoseconds, const Body& body,
                            Uses... uses) {
    const PairWalk<Lanes, Body, IndicesBelow<sizeof...(Uses)>, Uses...> walk{{uses}..., body};
    run_pairs(frame, {count, nanoseconds, Lanes, &walk, walk.run});
}
