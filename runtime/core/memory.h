// The allocator behind results and temporaries.
#pragma once

#include "kiln/abi/frame.h"

#include <memory>

namespace kiln::rt {

inline constexpr i64 cache_line = 64;

/// More bytes than any machine addresses, and small enough that sums of such sizes fit an i64.
inline constexpr i64 max_bytes = i64{1} << 56;

constexpr i64 round_up(i64 size, i64 multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

/// Aligned to a cache line; null on failure. Give it back with kiln_free.
void* allocate_bytes(i64 size);

struct Free {
    void operator()(void* data) const { kiln_free(data); }
};

using Buffer = std::unique_ptr<char, Free>;

inline Buffer allocate_buffer(i64 size) {
    return Buffer(static_cast<char*>(allocate_bytes(size)));
}

} // namespace kiln::rt
