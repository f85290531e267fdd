// The allocator behind results and temporaries.
#pragma once

#include "kiln/abi/frame.h"

#include <memory>

/// Aligned to a cache line; null on failure. It has C linkage so that, among several shared
/// libraries, it binds to the same copy as kiln_free, and finds the buffers freed there.
extern "C" void* kiln_allocate(int64_t size);

namespace kiln::rt {

inline constexpr i64 cache_line = 64;

/// More bytes than any machine addresses, and small enough that sums of such sizes fit an i64.
inline constexpr i64 max_bytes = i64{1} << 56;

constexpr i64 round_up(i64 size, i64 multiple) {
    return (size + multiple - 1) / multiple * multiple;
}

struct Free {
    void operator()(void* data) const { kiln_free(data); }
};

using Buffer = std::unique_ptr<char, Free>;

inline Buffer allocate_buffer(i64 size) {
    return Buffer(static_cast<char*>(kiln_allocate(size)));
}

} // namespace kiln::rt
