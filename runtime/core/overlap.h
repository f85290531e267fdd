// Whether views share a byte.
#pragma once

#include "kiln/core/strided.h"

namespace kiln::rt {

/// Exact, except that strides contrived to make the search far longer than a walk over the elements
/// count as overlapping.
bool overlap(const Strided& a, const Strided& b);

bool overlaps_itself(const Strided& view);

} // namespace kiln::rt
