// Help for arrays that are too large for the caches: stores that pass them by, and prefetches.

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

/// Brings the elements into the second level of cache, unless all `count` are likely to be there.
template <class Array, int Lanes, int Parts>
KILN_INLINE void prefetch([[maybe_unused]] Array array, [[maybe_unused]] i64 count,
                          [[maybe_unused]] Span<Lanes, Parts> at) {
    if constexpr (is_dense<Array>) {
        if (count >= prefetch_threshold / i64{sizeof(*array)}) [[unlikely]] {
            KILN_UNROLL
            for (unsigned byte = 0; byte < at.width * sizeof(*array); byte += 64)
                __builtin_prefetch(reinterpret_cast<const char*>(array + at.first) + byte, 0, 2);
        }
    }
}

/// The same for an array that `overwrite` fills, unless it is large enough to be streamed.
template <class Array, int Lanes, int Parts>
KILN_INLINE void prefetch_result(Array array, i64 count, Span<Lanes, Parts> at) {
    prefetch(array, count < streaming_threshold / i64{sizeof(array[0])} ? count : 0, at);
}
