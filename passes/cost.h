// Rough costs, in cycles per vector of elements. They steer choices that never change a result.
#pragma once

#include "ir/node.h"

namespace kiln::passes {

/// Assumed where the number of iterations is not known.
inline constexpr double typical_trip_count = 16;

double cost_of(const ir::Node& node);
double cost_of(const ir::Region& region);

} // namespace kiln::passes
