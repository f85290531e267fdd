// A block's searches for the largest magnitude. As on the CPU, they compare bits as integers.
#pragma once

#include "kiln/cuda/factorizations/patches.h"

namespace kiln::rt::cuda::ldlt {

/// All NaNs tie, as on the CPU.
template <class T>
KILN_DEVICE SignedLike<T> magnitude_of(T value) {
    const auto bits = bits_of(abs(value));
    return static_cast<SignedLike<T>>(bits > bits_of(infinity<T>) ? bits_of(not_a_number<T>)
                                                                  : bits);
}

template <class K>
KILN_DEVICE K largest_in_warp(K key) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
        key = max(key, __shfl_xor_sync(whole_warp, key, distance));
    return key;
#else
    if constexpr (sizeof(K) == 4) {
        return __reduce_max_sync(whole_warp, key);
    } else {
        const auto high = static_cast<i32>(key >> 32);
        const i32 top = largest_in_warp(high);
        return K{top} << 32 | largest_in_warp(high == top ? static_cast<u32>(key) : 0U);
    }
#endif
}

/// Finds the largest of the keys that the first `Warps` warps have.
template <int Warps>
class Tournament {
public:
    /// A barrier. Every thread of the block gets the result.
    template <class K>
    KILN_DEVICE K largest(K key) {
        // Turns alternate, since a warp may enter the next while another still reads this one.
        __shared__ __align__(16) K winners[2][Warps];
        K* const round = winners[turn_ ^= 1];
        if (const int warp = thread_number() / warp_size; warp < Warps) {
            key = largest_in_warp(key);
            if (thread_number() % warp_size == 0)
                round[warp] = key;
        }
        __syncthreads();
        return largest_of<Warps>(round);
    }

private:
    template <int Count, class K>
    KILN_DEVICE static K largest_of(const K* keys) {
        if constexpr (Count == 1)
            return *keys;
        else
            return max(largest_of<Count / 2>(keys),
                       largest_of<Count - Count / 2>(keys + Count / 2));
    }

    int turn_ = 0;
};

} // namespace kiln::rt::cuda::ldlt
