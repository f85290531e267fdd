// Moves some of the nodes of a region ahead of the others.
#pragma once

#include "ir/node.h"

#include <algorithm>
#include <utility>

namespace kiln::passes {

/// Both groups keep their order. Returns the first node of the second.
inline auto move_to_front(std::vector<ir::Node>& nodes, const std::vector<bool>& is_early) {
    std::vector<ir::Node> old = std::exchange(nodes, {});
    for (const bool takes_early : {true, false})
        for (std::size_t i = 0; i < old.size(); ++i)
            if (is_early[i] == takes_early)
                nodes.push_back(std::move(old[i]));
    return nodes.begin() + std::count(is_early.begin(), is_early.end(), true);
}

} // namespace kiln::passes
