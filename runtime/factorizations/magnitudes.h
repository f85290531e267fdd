// Searches for the largest magnitude. They compare bits as integers, so a NaN is the largest of
// all, and the answer does not depend on the width of a vector.
#pragma once

#include "kiln/factorizations/storage.h"

namespace kiln::rt {
namespace {
namespace factorizations {

template <class V>
KILN_INLINE SignedLike<V> magnitude_of(V value) {
    return __builtin_bit_cast(SignedLike<V>, abs(value));
}

/// For a choice that may fall on a NaN. All NaNs tie, since paths may differ in which they have.
template <class V>
KILN_INLINE SignedLike<V> rank_of(V value) {
    return magnitude_of(value == value ? value : filled<V>(not_a_number<Element<V>>));
}

template <int Run, class K, int... Lane>
KILN_INLINE K swapped(K keys, Indices<Lane...>) {
    return __builtin_shufflevector(keys, keys, (Lane ^ Run)...);
}

template <class K, int Run = lanes_of<K> / 2>
KILN_INLINE Element<K> largest_lane(K keys) {
    if constexpr (lanes_of<K> == 1)
        return keys;
    else if constexpr (Run == 0)
        return keys[0];
    else
        return largest_lane<K, Run / 2>(max(keys, swapped<Run>(keys, IndicesBelow<lanes_of<K>>{})));
}

/// The largest lane of a vector of magnitudes, as a number again.
template <class V>
KILN_INLINE Element<V> largest_magnitude(SignedLike<V> magnitudes) {
    return __builtin_bit_cast(Element<V>, largest_lane(magnitudes));
}

/// `first`, `first + 1` and so on.
template <class K>
KILN_INLINE K positions_from(i64 first) {
    return lane_numbers<K>() + static_cast<Element<K>>(first);
}

/// The first position below `count` with the largest key(position), or -1 if all are negative.
template <class K, class Key>
KILN_INLINE i64 first_largest(i64 count, const Key& key) {
    K largest = K{} - 1;
    K negated_positions = K{} + 1;
    for (i64 position = 0; position < count; position += lanes_of<K>) {
        const K keys = key(position);
        negated_positions = keys > largest ? -positions_from<K>(position) : negated_positions;
        largest = max(largest, keys);
    }
    const K none = K{} + lowest<Element<K>>;
    return -largest_lane<K>(largest == largest_lane(largest) ? negated_positions : none);
}

} // namespace factorizations
} // namespace
} // namespace kiln::rt
