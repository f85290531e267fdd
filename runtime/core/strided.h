// Views of arguments, as the copies, the overlap test and the reference path see them.
#pragma once

#include "kiln/core/elements.h"

#include <span>

namespace kiln::rt {

struct Strided {
    char* data;
    kiln_dtype dtype;
    bool swapped;
    i32 rank;
    i64 extents[KILN_MAX_RANK];
    i64 strides[KILN_MAX_RANK];

    i64 count() const;
    void erase_axis(i32 axis);
};

inline bool is_swapped(const kiln_array& array) {
    return (array.flags & KILN_BYTE_SWAPPED) != 0 && size_of(array.dtype) > 1;
}

/// The array, broadcast to a shape that it is known to broadcast to.
Strided broadcast(const kiln_array& array, std::span<const i64> shape);

/// Drops axes of one element and merges neighbours that step evenly, alike in views of one shape.
/// At least one axis is left.
void collapse(std::span<Strided> views);

} // namespace kiln::rt
