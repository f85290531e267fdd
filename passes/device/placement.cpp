#include "passes/device/placement.h"

#include "ir/footprint.h"
#include "ir/traversal.h"

namespace kiln::passes {

using namespace ir;

bool is_tiny(const Node& walk) {
    constexpr std::int64_t most = 16;
    return walk.as<Walk>()->count().constant().value_or(most + 1) <= most &&
           !contains<Loop, Walk, Allocate, ThreadPart, Intrinsic>(walk.body());
}

bool needs_host(const Node& node) {
    return any_node(node, [&](const Node& inner) {
        return inner.is<Intrinsic>() || inner.is<Product>() || inner.is<PairSums>() ||
               (inner.is<Allocate>() && !is_on_stack(inner.result().type()));
    });
}

void for_each_outside_walks(const Region& region, llvm::function_ref<void(const Node&)> visit) {
    for (const Node& node : region.nodes) {
        visit(node);
        for (const Region& inner : node.regions)
            if (!node.is<Walk>())
                for_each_outside_walks(inner, visit);
    }
}

bool suits_a_team(const Region& region) {
    bool suits = true;
    for_each_outside_walks(region, [&](const Node& node) {
        suits = suits && !node.is<Allocate>() &&
                !(node.is<Walk>() && contains<ThreadPart>(node.body()));
    });
    return suits;
}

} // namespace kiln::passes
