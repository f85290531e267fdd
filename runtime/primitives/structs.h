// Loads and stores of the fields in fields.h.

/// The bytes from one element to the next.
template <class Array>
KILN_INLINE i64 spacing_of([[maybe_unused]] Array array) {
    if constexpr (requires { array.bytes; })
        return array.bytes;
    else if constexpr (requires { array.stride; })
        return Array::stride * i64{sizeof(array[0])};
    else
        return sizeof(array[0]);
}

template <class V, class T, int Stride, int... Lane>
KILN_INLINE V load_field(Spaced<T, Stride> field, i64 first, Indices<Lane...>) {
    return V{field[first + Lane]...};
}

template <class V, class T, int Stride, int... Lane>
KILN_INLINE void store_field(Spaced<T, Stride> field, i64 first, V value, Indices<Lane...>) {
    ((field[first + Lane] = value[Lane]), ...);
}

/// Takes the field's lanes from the first `Count` vectors of a run of records.
template <class V, int Stride, int Offset, int Count, int... Lane>
KILN_INLINE V deinterleave(const Element<V>* records, Indices<Lane...> lanes) {
    constexpr int n = lanes_of<V>;
    const V last = load_vector<V>(records + (Count - 1) * n);
    if constexpr (Count == 1)
        return last;
    else
        return __builtin_shufflevector(
            deinterleave<V, Stride, Offset, Count - 1>(records, lanes), last,
            ((Lane * Stride + Offset) / n == Count - 1 ? n + (Lane * Stride + Offset) % n
             : Count == 2                              ? (Lane * Stride + Offset) % n
                                                       : Lane)...);
}

template <class V, int Stride, int Offset, int Count, int... Lane>
KILN_INLINE void interleave(Element<V>* records, V value, Indices<Lane...> lanes) {
    constexpr int n = lanes_of<V>;
    constexpr int start = (Count - 1) * n;
    if constexpr (Count > 1)
        interleave<V, Stride, Offset, Count - 1>(records, value, lanes);
    const V merged = __builtin_shufflevector(
        load_vector<V>(records + start), value,
        ((start + Lane) % Stride == Offset ? n + (start + Lane) / Stride : Lane)...);
    store_vector(records + start, merged);
}

// With more elements in a record than lanes in a vector, shuffles cost more than they save.

template <class V, class T, int Stride, int Offset, int... Lane>
    requires(Stride <= lanes_of<V>)
KILN_INLINE V load_field(Padded<T, Stride, Offset> field, i64 first, Indices<Lane...> lanes) {
    return deinterleave<V, Stride, Offset, Stride>(&field[first] - Offset, lanes);
}

template <class V, class T, int Stride, int Offset, int... Lane>
    requires(Stride <= lanes_of<V>)
KILN_INLINE void store_field(Interleaved<T, Stride, Offset> field, i64 first, V value,
                             Indices<Lane...> lanes) {
    interleave<V, Stride, Offset, Stride>(&field[first] - Offset, value, lanes);
}

template <class Field, int Lanes, int Parts>
    requires requires(Field field) { field.first; }
KILN_INLINE auto load(Field field, Span<Lanes, Parts> at) {
    using T = Plain<decltype(field[0])>;
    if (at.live != at.width)
        return load_live<T>(&field[at.first], spacing_of(field), at);
    Vec<T, Lanes, Parts> result;
    KILN_UNROLL
    for (int part = 0; part < Parts; ++part)
        part_of(result, part) =
            load_field<Vector<T, Lanes>>(field, at.first + part * Lanes, IndicesBelow<Lanes>{});
    return result;
}

template <class Field, int Lanes, int Parts, class V>
    requires requires(Field field) { field.first; }
KILN_INLINE void store(Field field, Span<Lanes, Parts> at, V value) {
    if (at.live != at.width)
        return store_live<Element<V>>(&field[at.first], spacing_of(field), at, value);
    KILN_UNROLL
    for (int part = 0; part < Parts; ++part)
        store_field(field, at.first + part * Lanes, part_of(value, part), IndicesBelow<Lanes>{});
}
