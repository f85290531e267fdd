// The primitives, for a file that defines KILN_VECTOR_BYTES and is built with the matching -march.
// All that is built on them has internal linkage and avoids the standard library's templates, since
// the linker would share a weak symbol between instruction sets.
#pragma once

#include "kiln/abi/products.h"
#include "kiln/primitives/prelude.h"

namespace kiln::rt {
namespace {
namespace products {

#include "kiln/primitives/all.h"

template <class T>
constexpr int lanes = vector_bytes / sizeof(T);

template <class T>
using Register = Vector<T, lanes<T>>;

/// Touches only the first `live` elements; the other lanes are zero.
template <class T>
KILN_INLINE Register<T> load_first(const T* from, int live) {
    if constexpr (has_masked_moves<T>) {
        return load_masked<Register<T>>(from, 0, live);
    } else {
        Register<T> vector = {};
        KILN_UNROLL
        for (int lane = 0; lane < lanes<T>; ++lane)
            if (lane < live)
                vector[lane] = from[lane];
        return vector;
    }
}

template <class T>
KILN_INLINE void store_first(T* to, Register<T> vector, int live) {
    // Before AVX-512, a masked store takes dozens of cycles on AMD's cores.
#if KILN_VECTOR_BYTES == 64
    store_masked(to, vector, live);
#else
    if (live == lanes<T>)
        store_vector(to, vector);
    else
        store_first_lanes(to, vector, live);
#endif
}

#include "kiln/products/matrix.h"

/// A matrix cut into panels of as many columns as a register tile, whose rows are contiguous.
template <class T>
struct Panels {
    T* data;
    i64 row_stride;
    i64 panel_stride;
};

} // namespace products
} // namespace
} // namespace kiln::rt
