// Chooses whether the lanes go across the iterations of a walk, or are left to the code inside.
#pragma once

#include "ir/index_algebra.h"

namespace kiln::passes {

struct LaneChoice {
    bool is_across = true;
    /// Where it is not: the count of inner walks below which it would be, if there is one.
    std::optional<ir::Extent> inner_count;
    std::string why_not;
};

/// The loads directly in an inner loop of the walk that take the lanes one by one, and are the same
/// in each iteration of that loop.
std::vector<const ir::Node*> invariant_loads(ir::IndexAlgebra& algebra, const ir::Node& walk,
                                             const ir::Node& loop);

/// The algebra knows the walk.
LaneChoice choose_lanes(ir::IndexAlgebra& algebra, const ir::Node& walk);

} // namespace kiln::passes
