// Loads and stores of lanes that are masked, or lie apart. None touches memory before its first
// live lane or after its last.

/// Such as a field of records, which only has `[]`.
template <class Array>
inline constexpr bool is_dense = requires(Array array) { *array; };

/// Reads nothing where the mask is clear, since the position may be out of range there.
template <class Array, class P, class M>
KILN_INLINE auto gather(Array array, P positions, M mask) {
    using T = Plain<decltype(array[0])>;
    constexpr int lanes = lanes_of<P>;
    static constexpr T nothing{};
    Vec<T, lanes, Traits<P>::parts> result{};
    KILN_UNROLL
    for (int part = 0; part < Traits<P>::parts; ++part) {
        KILN_UNROLL
        for (int lane = 0; lane < lanes; ++lane)
            part_of(result, part)[lane] =
                load_vector<T>(part_of(mask, part)[lane] ? &array[part_of(positions, part)[lane]]
                                                         : static_cast<const void*>(&nothing));
    }
    return result;
}

template <class Array, class P, class V, class M>
KILN_INLINE void scatter(Array array, P positions, V value, M mask) {
    KILN_UNROLL
    for (int part = 0; part < Traits<P>::parts; ++part)
        for (int lane = 0; lane < lanes_of<P>; ++lane)
            if (part_of(mask, part)[lane])
                array[part_of(positions, part)[lane]] = part_of(value, part)[lane];
}

template <class Array, int Lanes, int Parts>
KILN_INLINE auto load(Array array, Span<Lanes, Parts> at, Bools<Lanes, Parts> mask) {
    using T = Plain<decltype(array[0])>;
    using V = Vector<T, Lanes>;
    if constexpr (is_dense<Array> && has_masked_moves<T> && sizeof(V) <= vector_bytes) {
        Vec<T, Lanes, Parts> result;
        KILN_UNROLL
        for (int part = 0; part < Parts; ++part)
            part_of(result, part) =
                load_where<V>(array + (at.first + part * Lanes),
                              cast_lanes<Element<SignedLike<V>>>(part_of(mask, part)));
        return result;
    } else {
        return gather(array, positions(at), mask);
    }
}

/// The address of an element, which the compiler cannot see into. It would otherwise keep a pointer
/// for each lane of each array, and so spill them all.
template <class Array>
KILN_INLINE void* opaque_address(Array array, i64 position) {
    const void* address = &array[position];
    asm volatile("" : "+r"(address));
    return const_cast<void*>(address);
}

/// With more lanes, a call is worth its cost for the code that it saves.
inline constexpr int most_lanes_inline = 8;

template <class Array, int Lanes, int Parts>
KILN_INLINE auto load_strided(Array array, Span<Lanes, Parts> at, i64 stride) {
    using T = Plain<decltype(array[0])>;
    stride *= spacing_of(array);
    const void* const first = opaque_address(array, at.first);
    if constexpr (at.width > most_lanes_inline)
        if (at.live != at.width)
            return load_live<T>(first, stride, at);
    Vec<T, Lanes, Parts> result;
    KILN_UNROLL
    for (int part = 0; part < Parts; ++part)
        part_of(result, part) = load_lanes<Vector<T, Lanes>>(first, stride, part * Lanes, at.live,
                                                             IndicesBelow<Lanes>{});
    return result;
}

/// Takes every `Stride`th of the first `size` elements from the first `Count` vectors. Without
/// masks, the last of all the vectors ends at the last element, so every lane must be live.
template <class V, int Stride, int Count, bool IsMasked, int... Lane>
KILN_INLINE V pick_every(const Element<V>* first, [[maybe_unused]] int size,
                         Indices<Lane...> lanes) {
    constexpr int n = lanes_of<V>;
    constexpr int start = Count == Stride && !IsMasked ? (n - 1) * (Stride - 1) : (Count - 1) * n;
    V last;
    if constexpr (IsMasked)
        last = load_masked<V>(first + start, 0, min(max(size - start, 0), n));
    else
        last = load_vector<V>(first + start);
    if constexpr (Count == 1)
        return last;
    else
        return __builtin_shufflevector(
            pick_every<V, Stride, Count - 1, IsMasked>(first, size, lanes), last,
            (Lane * Stride / n == Count - 1 ? n + Lane * Stride - start
             : Count == 2                   ? Lane * Stride % n
                                            : Lane)...);
}

/// The same for lanes that fill little of a register: half of them lie in each of two wider loads.
template <class V, int Stride, int Wide, int... Lane>
KILN_INLINE V pick_from_two(const Element<V>* first, Indices<Lane...>) {
    constexpr int n = lanes_of<V>;
    constexpr int second = (n - 1) * Stride + 1 - Wide;
    using Loaded = Vector<Element<V>, Wide>;
    return __builtin_shufflevector(
        load_vector<Loaded>(first), load_vector<Loaded>(first + second),
        (Lane < n / 2 ? Lane * Stride : Wide + Lane * Stride - second)...);
}

template <class V, int Stride, int... Lane>
KILN_INLINE V pick_unmasked(const Element<V>* first, Indices<Lane...> lanes) {
    if constexpr ((Stride == 3 || Stride == 4) && 2 * sizeof(V) <= 16)
        return pick_from_two<V, Stride, 2 * lanes_of<V>>(first, lanes);
    else
        return pick_every<V, Stride, Stride, false>(first, 0, lanes);
}

template <class V, int... Lane>
KILN_INLINE V reversed(V lanes, Indices<Lane...>) {
    return __builtin_shufflevector(lanes, lanes, (lanes_of<V> - 1 - Lane)...);
}

/// A short stride is cheaper by whole vectors and shuffles.
template <int Stride, class Array, int Lanes, int Parts>
KILN_INLINE auto load_every(Array array, Span<Lanes, Parts> at) {
    using T = Plain<decltype(array[0])>;
    using V = Vector<T, Lanes>;
    constexpr int step = Stride < 0 ? -Stride : Stride;
    constexpr IndicesBelow<Lanes> lanes;
    if constexpr (is_dense<Array> && 2 * step <= Lanes) {
        constexpr bool can_mask = has_masked_moves<T> && Stride > 0;
        if (at.live == at.width || can_mask) {
            Vec<T, Lanes, Parts> result;
            KILN_UNROLL
            for (int part = 0; part < Parts; ++part) {
                const T* lowest =
                    array + (at.first + (part * Lanes + (Stride < 0 ? Lanes - 1 : 0)) * Stride);
                const V picked = at.live == at.width
                                     ? pick_unmasked<V, step>(lowest, lanes)
                                     : pick_every<V, step, step, can_mask>(
                                           lowest, (live_in(at, part) - 1) * step + 1, lanes);
                part_of(result, part) = Stride < 0 ? reversed(picked, lanes) : picked;
            }
            return result;
        }
    }
    return load_strided(array, at, Stride);
}

template <class Array, int Lanes, int Parts, class V>
KILN_INLINE void store_strided(Array array, Span<Lanes, Parts> at, V value, i64 stride) {
    stride *= spacing_of(array);
    void* const first = opaque_address(array, at.first);
    if constexpr (at.width > most_lanes_inline)
        if (at.live != at.width)
            return store_live<Element<V>>(first, stride, at, value);
    KILN_UNROLL
    for (int lane = 0; lane < at.width; ++lane)
        if (lane < at.live)
            store_vector<Element<V>>(static_cast<char*>(first) + lane * stride,
                                     part_of(value, lane / Lanes)[lane % Lanes]);
}

template <class T, int Lanes, int Parts>
KILN_INLINE auto load(Loose<T> field, Span<Lanes, Parts> at) {
    return load_strided(field, at, 1);
}

template <class T, int Lanes, int Parts, class V>
KILN_INLINE void store(Loose<T> field, Span<Lanes, Parts> at, V value) {
    store_strided(field, at, value, 1);
}
