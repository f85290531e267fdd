// The fields of records that lie as structs.

/// A field of records that are `Stride` elements long, accessed one element at a time.
template <class T, int Stride>
struct Spaced {
    static constexpr int stride = Stride;
    T* first;

    KILN_INLINE T& operator[](i64 i) const { return first[i * Stride]; }
};

/// One that lies `Offset` elements into records that may be read whole, so that it is loaded by
/// shuffling vectors. Their padding is never written.
template <class T, int Stride, int Offset>
struct Padded : Spaced<T, Stride> {};

/// One in records with no gaps, which are written back whole too.
template <class T, int Stride, int Offset>
struct Interleaved : Padded<T, Stride, Offset> {};

/// A field of records that are too wide for shuffles. Its lanes are moved one by one in any case,
/// so it may have any stride and need not be aligned, as in NumPy's packed records.
template <class T>
struct Loose {
    using Unaligned [[gnu::aligned(1)]] = T;
    const void* start;
    i64 bytes; // from one to the next

    KILN_INLINE Unaligned& operator[](i64 i) const {
        return *reinterpret_cast<Unaligned*>(static_cast<char*>(const_cast<void*>(start)) +
                                             i * bytes);
    }
};

template <class T>
KILN_INLINE Loose<T> loose(T* first, i64 bytes) {
    return {first, bytes};
}
