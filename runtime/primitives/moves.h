// One vector to or from memory: whole, under a mask, or only its first lanes.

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
