// Spans that are partly live, where no masked move serves. These run once per walk, so they are
// kept out of line, or they would be most of its code. Strides are in bytes.

template <class T>
[[gnu::noinline]] void copy_lanes(void* to, i64 to_stride, const void* from, int count) {
    KILN_NO_UNROLL
    for (int lane = 0; lane < count; ++lane)
        __builtin_memcpy(static_cast<char*>(to) + lane * to_stride,
                         static_cast<const char*>(from) + lane * sizeof(T), sizeof(T));
}

/// The lanes from `skipped` on. Those that are not live take the last that is.
template <class V, int... Lane>
KILN_INLINE V load_lanes(const void* first, i64 stride, int skipped, int live, Indices<Lane...>) {
    return V{load_vector<Element<V>>(static_cast<const char*>(first) +
                                     min(skipped + Lane, live - 1) * stride)...};
}

/// Each vector is stored whole, since a load cannot take it from several stores until they retire.
template <class V>
[[gnu::noinline]] void collect_lanes(V* parts, int count, const void* first, i64 stride, int live) {
    KILN_NO_UNROLL
    for (int part = 0; part < count; ++part)
        parts[part] =
            load_lanes<V>(first, stride, part * lanes_of<V>, live, IndicesBelow<lanes_of<V>>{});
}

template <class V, int... Word>
KILN_INLINE V load_words(const char* from, int whole, u64 rest, Indices<Word...>) {
    return __builtin_bit_cast(
        V, Vector<u64, sizeof...(Word)>{(Word < whole    ? load_vector<u64>(from + 8 * Word)
                                         : Word == whole ? rest
                                                         : 0)...});
}

/// The same for narrow elements that follow each other, eight bytes at a time.
template <class V>
[[gnu::noinline]] void collect_words(V* parts, int count, const char* from, int bytes) {
    constexpr int words = sizeof(V) / 8;
    u64 rest = 0;
    KILN_NO_UNROLL
    for (int byte = bytes; byte-- > (bytes & -8);)
        rest = rest << 8 | static_cast<u8>(from[byte]);
    KILN_NO_UNROLL
    for (int part = 0; part < count; ++part)
        parts[part] = load_words<V>(from + min<int>(part * sizeof(V), bytes),
                                    bytes / 8 - part * words, rest, IndicesBelow<words>{});
}

template <class T, int Lanes, int Parts>
KILN_INLINE auto load_live(const void* first, i64 stride, Span<Lanes, Parts> at) {
    Vec<T, Lanes, Parts> result;
    collect_lanes(&part_of(result, 0), Parts, first, stride, at.live);
    return result;
}

template <class T, int Lanes, int Parts>
KILN_INLINE auto load_live(const T* first, Span<Lanes, Parts> at) {
    if constexpr (sizeof(T) * Lanes < 16) {
        return load_live<T>(first, sizeof(T), at);
    } else {
        Vec<T, Lanes, Parts> result;
        collect_words(&part_of(result, 0), Parts, reinterpret_cast<const char*>(first),
                      at.live * int{sizeof(T)});
        return result;
    }
}

template <class T, int Lanes, int Parts>
KILN_INLINE void store_live(void* first, i64 stride, Span<Lanes, Parts> at,
                            Vec<T, Lanes, Parts> value) {
    T lanes[at.width];
    __builtin_memcpy(lanes, &value, sizeof value);
    copy_lanes<T>(first, stride, lanes, at.live);
}

/// The elements from `first` on, which may hang over either end of an array of `count`.
template <int Lanes, class T>
KILN_INLINE Vector<T, Lanes> load_overhanging(const T* array, i64 count, i64 first) {
    const int skipped = int(max<i64>(-first, 0));
    const int live = int(min<i64>(count - first, Lanes));
    if constexpr (has_masked_moves<T>) {
        return load_masked<Vector<T, Lanes>>(array + first, skipped, live);
    } else {
        T lanes[Lanes] = {};
        copy_lanes<T>(lanes + skipped, sizeof(T), array + (first + skipped), live - skipped);
        return load_vector<Vector<T, Lanes>>(lanes);
    }
}
