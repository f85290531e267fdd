// Rough costs, in cycles per vector of elements. They steer choices that never change a result.
#pragma once

#include "ir/node.h"

namespace kiln::passes {

/// Assumed where the number of iterations is not known.
inline constexpr double typical_trip_count = 16;

double cost_of(const ir::Node& node);
double cost_of(const ir::Region& region);

/// Whether it is a division, a root or a math function.
bool is_heavy(const ir::Node& node);

/// How many rows may share the loop of a light fold.
inline constexpr int jammed_rows = 4;

/// Whether the body of a walk is so little straight code that several copies of it are cheap.
bool is_light(const ir::Node& walk);

} // namespace kiln::passes
