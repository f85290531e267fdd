// The traversal of the passes that replace whole loops and walks.
#pragma once

#include "ir/builder.h"

namespace kiln::passes {

/// Offers `replace` each node that is in no walk, and then the nodes inside those that it leaves.
/// If it returns true, it has added what takes the place of the node, which has no results.
inline void replace_outer_nodes(ir::Region& region,
                                llvm::function_ref<bool(ir::Builder&, const ir::Node&)> replace) {
    ir::Builder builder;
    builder.open(region.parameters);
    for (ir::Node& node : region.nodes) {
        builder.location = node.location;
        if (replace(builder, node))
            continue;
        if (node.is<ir::Loop>() || node.is<ir::If>())
            for (ir::Region& inner : node.regions)
                replace_outer_nodes(inner, replace);
        builder.append(std::move(node));
    }
    region = builder.close(region.yields);
}

} // namespace kiln::passes
