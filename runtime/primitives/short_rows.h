// Loads and stores for arrays whose last axis is a small constant, such as the colours of pixels.

template <int Length, int Part, class V, int... Lane>
KILN_INLINE V repeat_lanes(V rows, Indices<Lane...>) {
    return __builtin_shufflevector(rows, rows, (Part * lanes_of<V> + Lane) / Length...);
}

template <class V, int... Part>
KILN_INLINE Tile<V, sizeof...(Part)> repeat_parts(V rows, Indices<Part...>) {
    return {repeat_lanes<sizeof...(Part), Part>(rows, IndicesBelow<lanes_of<V>>{})...};
}

/// For a span of whole rows of `Length` elements: one element for each row, from `at.first` on.
template <class Array, int Lanes, int Length>
KILN_INLINE auto load_repeated(Array array, Span<Lanes, Length> at) {
    return repeat_parts(load(array, Span<Lanes>{at.first, at.live / Length}),
                        IndicesBelow<Length>{});
}

template <class V, int Length, int... Lane>
KILN_INLINE V cycle_lanes(const Element<V> (&row)[Length], int skipped, Indices<Lane...>) {
    return V{row[(skipped + Lane) % Length]...};
}

/// Likewise: the one row at `at.first`, for each.
template <class Array, int Lanes, int Length>
KILN_INLINE auto load_cyclic(Array array, Span<Lanes, Length> at) {
    using T = Plain<decltype(array[0])>;
    T row[Length];
    Vec<T, Lanes, Length> result;
    KILN_UNROLL
    for (int i = 0; i < Length; ++i)
        row[i] = array[at.first + i];
    KILN_UNROLL
    for (int part = 0; part < Length; ++part)
        result.part[part] = cycle_lanes<Vector<T, Lanes>>(row, part * Lanes, IndicesBelow<Lanes>{});
    return result;
}

/// Stores to one column of the rows `at` of an array whose rows have `Length` elements.
template <int Length, int Column, class Array, int Lanes, int Parts, class V>
KILN_INLINE void store_column(Array array, Span<Lanes, Parts> at, V value) {
    if constexpr (is_dense<Array>)
        store(Interleaved<Element<V>, Length, Column>{array + Column}, at, value);
    else
        store_strided(array, at.from(at.first * Length + Column), value, Length);
}
