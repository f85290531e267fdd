// Loads and stores of dense arrays. Here and in the files that follow, none touches memory past
// the live lanes. The others read as zero, or as the last that is live.

template <class T, int Lanes, int Parts>
KILN_INLINE Vec<T, Lanes, Parts> load(const T* array, Span<Lanes, Parts> at) {
    if constexpr (!has_masked_moves<T>)
        if (at.live != at.width)
            return load_live(array + at.first, at);
    // Part by part, since GCC would copy a whole tile through the stack.
    Vec<T, Lanes, Parts> result;
    KILN_UNROLL
    for (int part = 0; part < Parts; ++part) {
        const T* const from = array + at.first + part * Lanes;
        if (at.live == at.width)
            part_of(result, part) = load_vector<Vector<T, Lanes>>(from);
        else if constexpr (has_masked_moves<T> && vector_bytes == 32)
            part_of(result, part) = load_where<Vector<T, Lanes>>(
                from, live_mask<SignedLike<Vector<T, Lanes>>>(at, part));
        else if constexpr (has_masked_moves<T>)
            part_of(result, part) = load_masked<Vector<T, Lanes>>(from, 0, live_in(at, part));
    }
    return result;
}

template <class T, int Lanes, int Parts>
KILN_INLINE void store(T* array, Span<Lanes, Parts> at, Vec<T, Lanes, Parts> value) {
    T* to = array + at.first;
    Vector<T, Lanes> rest = part_of(value, 0);
    KILN_UNROLL
    for (int part = 0; part < Parts; ++part) {
        if (at.live >= (part + 1) * Lanes) {
            store_vector(to, part_of(value, part));
            to += Lanes;
            rest = part_of(value, part + 1 < Parts ? part + 1 : part);
        }
    }
    if (at.live != at.width)
        store_first_lanes(to, rest, at.live % Lanes);
}
