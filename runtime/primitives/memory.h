// Loads and stores of dense arrays and of fields of records. None touches memory past the live
// lanes. The others read as zero, or as the last that is live.

/// An argument of the reference path. With a `Stride`, it is one scalar of an array field.
template <class T, int Stride = 1, int Offset = 0>
struct Argument {
    const void* strided;

    KILN_INLINE T operator[](i64 i) const {
        return read<T>(static_cast<const Strided*>(strided), i * Stride + Offset);
    }
};

/// Kept out of line: it runs once per walk, and would otherwise be most of the code.
template <class T>
[[gnu::noinline]] void copy_lanes(T* to, i64 to_stride, const T* from, i64 from_stride, int count) {
    KILN_NO_UNROLL
    for (int lane = 0; lane < count; ++lane)
        to[lane * to_stride] = from[lane * from_stride];
}

/// The lanes from `skipped` on. Those that are not live take the last that is.
template <class V, int... Lane>
KILN_INLINE V load_lanes(const Element<V>* first, i64 stride, int skipped, int live,
                         Indices<Lane...>) {
    return V{first[min(skipped + Lane, live - 1) * stride]...};
}

/// Each vector is stored whole, since a load cannot take it from several stores until they retire.
template <class V>
[[gnu::noinline]] void collect_lanes(V* parts, int count, const Element<V>* first, i64 stride,
                                     int live) {
    KILN_NO_UNROLL
    for (int part = 0; part < count; ++part)
        parts[part] =
            load_lanes<V>(first, stride, part * lanes_of<V>, live, IndicesBelow<lanes_of<V>>{});
}

template <class V, int... Word>
KILN_INLINE V load_words(const char* from, int whole, u64 rest, Indices<Word...>) {
    using Stored [[gnu::aligned(1), gnu::may_alias]] = u64;
    return __builtin_bit_cast(
        V, Vector<u64, sizeof...(Word)>{(Word < whole ? reinterpret_cast<const Stored*>(from)[Word]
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
KILN_INLINE auto load_live(const T* first, i64 stride, Span<Lanes, Parts> at) {
    Vec<T, Lanes, Parts> result;
    collect_lanes(&part_of(result, 0), Parts, first, stride, at.live);
    return result;
}

template <class T, int Lanes, int Parts>
KILN_INLINE auto load_live(const T* first, Span<Lanes, Parts> at) {
    if constexpr (sizeof(T) * Lanes < 16) {
        return load_live(first, 1, at);
    } else {
        Vec<T, Lanes, Parts> result;
        collect_words(&part_of(result, 0), Parts, reinterpret_cast<const char*>(first),
                      at.live * int{sizeof(T)});
        return result;
    }
}

template <class T, int Lanes, int Parts>
KILN_INLINE void store_live(T* first, i64 stride, Span<Lanes, Parts> at,
                            Vec<T, Lanes, Parts> value) {
    T lanes[at.width];
    __builtin_memcpy(lanes, &value, sizeof value);
    copy_lanes(first, stride, lanes, 1, at.live);
}

template <class V>
KILN_INLINE V load_vector(const void* from) {
    V vector;
    __builtin_memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class V>
KILN_INLINE void store_vector(void* to, V vector) {
    __builtin_memcpy(to, &vector, sizeof vector);
}

#if KILN_VECTOR_BYTES == 64

template <class T>
inline constexpr bool has_masked_moves = true;
#ifdef __clang__
using MaskedBytes = Vector<char, 64>;
#else
using MaskedBytes = char;
#endif

template <class V>
KILN_INLINE V load_masked(const void* from, int skipped, int live) {
    const u64 mask =
        __builtin_ia32_bzhi_di(~u64{0} << skipped * sizeof(Element<V>), live * sizeof(Element<V>));
    const Vector<char, 64> bytes = __builtin_ia32_loaddquqi512_mask(
        static_cast<const MaskedBytes*>(from), Vector<char, 64>{}, mask);
    return load_vector<V>(&bytes);
}

template <class V>
KILN_INLINE void store_masked(void* to, V vector, int live) {
    Vector<char, 64> bytes{};
    store_vector(&bytes, vector);
    __builtin_ia32_storedquqi512_mask(static_cast<MaskedBytes*>(to), bytes,
                                      __builtin_ia32_bzhi_di(~u64{0}, live * sizeof(Element<V>)));
}

#elif KILN_VECTOR_BYTES == 32

template <class T>
inline constexpr bool has_masked_moves = sizeof(T) >= 4;

template <class V>
KILN_INLINE Vector<i32, 8> word_mask(int live) {
    return lane_numbers<Vector<i32, 8>>() < live * static_cast<int>(sizeof(Element<V>) / 4);
}

template <class V>
KILN_INLINE V load_masked(const void* from, int skipped, int live) {
    const Vector<i32, 8> words = __builtin_ia32_maskloadd256(
        static_cast<const Vector<i32, 8>*>(from), word_mask<V>(live) & ~word_mask<V>(skipped));
    return load_vector<V>(&words);
}

#else

template <class T>
inline constexpr bool has_masked_moves = false;
template <class V>
V load_masked(const void* from, int skipped, int live);

#endif

/// `mask` has lanes as wide as those of the result.
template <class V>
KILN_INLINE V load_where(const void* from, [[maybe_unused]] SignedLike<V> mask) {
#if KILN_VECTOR_BYTES == 64
    Vector<char, 64> bytes{};
    store_vector(&bytes, mask);
    bytes =
        __builtin_ia32_loaddquqi512_mask(static_cast<const MaskedBytes*>(from), Vector<char, 64>{},
                                         __builtin_ia32_cvtb2mask512(bytes));
    return load_vector<V>(&bytes);
#elif KILN_VECTOR_BYTES == 32
    Vector<i32, 8> words{};
    store_vector(&words, mask);
    words = __builtin_ia32_maskloadd256(static_cast<const Vector<i32, 8>*>(from), words);
    return load_vector<V>(&words);
#else
    return load_vector<V>(from);
#endif
}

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

/// The elements from `first` on, which may hang over either end of an array of `count`.
template <int Lanes, class T>
KILN_INLINE Vector<T, Lanes> load_overhanging(const T* array, i64 count, i64 first) {
    const int skipped = int(max<i64>(-first, 0));
    const int live = int(min<i64>(count - first, Lanes));
    if constexpr (has_masked_moves<T>) {
        return load_masked<Vector<T, Lanes>>(array + first, skipped, live);
    } else {
        T lanes[Lanes] = {};
        copy_lanes(lanes + skipped, 1, array + (first + skipped), 1, live - skipped);
        return load_vector<Vector<T, Lanes>>(lanes);
    }
}

/// Stores fewer than all of the bytes, in pieces of `Size` and less. A masked store would hold up
/// any load of what follows them, such as the next row.
template <int Size, int Least, class V, int... Byte>
KILN_INLINE void store_pieces(char* to, V bytes, int count, Indices<Byte...>) {
    Vector<u8, Size> rest = __builtin_shufflevector(bytes, bytes, Byte...);
    if ((count & Size) != 0) {
        store_vector(to, rest);
        to += Size;
        rest = __builtin_shufflevector(bytes, bytes, (Size + Byte)...);
    }
    if constexpr (Size > Least)
        store_pieces<Size / 2, Least>(to, rest, count, IndicesBelow<Size / 2>{});
}

/// `live` is less than all of them.
template <class V>
KILN_INLINE void store_first_lanes(Element<V>* to, V vector, int live) {
    constexpr int size = sizeof vector;
    store_pieces<size / 2, sizeof *to>(reinterpret_cast<char*>(to),
                                       __builtin_bit_cast(Vector<u8, size>, vector),
                                       live * int{sizeof *to}, IndicesBelow<size / 2>{});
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
        return load_live(&field[at.first], field.stride, at);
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
        return store_live(&field[at.first], field.stride, at, value);
    KILN_UNROLL
    for (int part = 0; part < Parts; ++part)
        store_field(field, at.first + part * Lanes, part_of(value, part), IndicesBelow<Lanes>{});
}

/// Whether the span can be streamed to an array that is large enough for that. Short rows that are
/// not all aligned would keep mixing the two kinds of store in one line.
template <class T, class At>
KILN_INLINE bool is_aligned_run(const T* array, At at) {
    const int skew =
        static_cast<int>(reinterpret_cast<uintptr_t>(array + at.first) % stream_granule);
    if constexpr (requires { at.skew; }) {
        if (at.run < least_aligned_run && at.run * sizeof(T) % stream_granule != 0)
            return false;
        *at.skew = skew / int{sizeof(T)};
    }
    return skew == 0;
}

/// Stores to an array of `count` elements whose old contents are not needed.
template <class Array, class At, class V>
KILN_INLINE void overwrite(Array array, i64 count, At at, V value) {
    if constexpr (requires { *array; } && sizeof(V) % stream_granule == 0) {
        if (at.live == at.width && count >= streaming_threshold / i64{sizeof(*array)})
            [[unlikely]] {
            if (is_aligned_run(array, at)) {
                // Through a copy that the compiler cannot see into, or it would split the ordinary
                // stores into granules too.
                Element<V> lanes[at.width];
                store(lanes, at.from(0), value);
                asm("" : "+m"(lanes));
                KILN_UNROLL
                for (unsigned byte = 0; byte < sizeof(V); byte += stream_granule)
                    stream(reinterpret_cast<char*>(array + at.first) + byte,
                           reinterpret_cast<const char*>(lanes) + byte);
                return;
            }
        }
    }
    store(array, at, value);
}
