// The routines that generated code hands whole arrays to. Each takes dense inputs, then sizes, then
// dense outputs, and one that can fail returns `no_failure`, `no_memory` or where it failed.

enum class Path { Fast, Reference };

namespace intrinsics {

template <class T, class Flag>
KILN_INLINE i64 cholesky(const Frame& frame, Path path, const T* a, i64 count, i64 order, T* l,
                         Flag* ok) {
    static_assert(sizeof(Flag) == 1);
    const Cholesky<T> job = {{a, count, order, order}, l, reinterpret_cast<u8*>(ok)};
    return path == Path::Fast ? run_cholesky<T, vector_bytes>(frame, job)
                              : run_cholesky<T, scalar_form>(frame, job);
}

template <class T>
KILN_INLINE i64 ldlt(const Frame& frame, Path path, const T* a, i64 count, i64 order, T threshold,
                     T* l, T* d, i64* permutation) {
    const Ldlt<T> job = {{a, count, order, order}, threshold, l, d, permutation};
    return path == Path::Fast ? run_ldlt<T, vector_bytes>(frame, job)
                              : run_ldlt<T, scalar_form>(frame, job);
}

template <class T>
KILN_INLINE i64 solve(const Frame& frame, Path path, const Solve<T>& job) {
    return path == Path::Fast ? run_solve<T, vector_bytes>(frame, job)
                              : run_solve<T, scalar_form>(frame, job);
}

template <Sweeps Which, class T>
KILN_INLINE i64 substitute(const Frame& frame, Path path, const T* l, const T* b, i64 count,
                           i64 rows, i64 columns, bool shares_factor, T* x) {
    return solve<T>(frame, path,
                    {Which, count, rows, columns, shares_factor, l, nullptr, nullptr, b, x});
}

template <class T>
KILN_INLINE i64 solve_ldlt(const Frame& frame, Path path, const T* l, const T* d,
                           const i64* permutation, const T* b, i64 count, i64 rows, i64 columns,
                           bool shares_factor, T* x) {
    return solve<T>(frame, path,
                    {Sweeps::Both, count, rows, columns, shares_factor, l, d, permutation, b, x});
}

template <class T>
KILN_INLINE void transpose(const Frame&, Path, const T* from, i64 from_first, i64 from_pitch,
                           i64 rows, i64 columns, i64 to_first, i64 to_pitch, T* to) {
    ::kiln::rt::transpose(to + to_first, to_pitch, from + from_first, from_pitch, rows, columns,
                          sizeof(T));
}

/// How many eigenvalues are positive, negative and zero. A pivot of two rows has one of each sign,
/// and one that is NaN counts for nothing.
template <class T>
KILN_INLINE void ldlt_inertia(const Frame&, Path, const T* d, i64 count, i64 order, i64* signs) {
    for (; count > 0; --count, d += 2 * order, signs += 3) {
        signs[0] = signs[1] = signs[2] = 0;
        for (i64 k = 0; k < order; ++k) {
            const bool is_pair = d[order + k] != 0;
            signs[0] += is_pair || d[k] > 0;
            signs[1] += is_pair || d[k] < 0;
            signs[2] += !is_pair && d[k] == 0;
            k += is_pair;
        }
    }
}

template <class T>
KILN_INLINE void cholesky_inertia(const Frame&, Path, const T* l, i64 count, i64 order,
                                  i64* signs) {
    for (; count > 0; --count, l += order * order, signs += 3) {
        signs[0] = order > 0 && l[0] > 0 ? order : 0;
        signs[1] = signs[2] = 0;
    }
}

} // namespace intrinsics
