#include "passes/cost.h"

#include "ir/traversal.h"

namespace kiln::passes {

using namespace ir;

double cost_of(const Node& node) {
    constexpr double memory_cost = 2; // from the second level of cache
    constexpr double intrinsic_cost = 2000;
    constexpr double helper_cost = 200; // a routine that only a pass calls
    constexpr double gather_cost = 10;
    constexpr double inline_math_cost = 9;
    if (const auto* apply = node.as<Apply>())
        return info(apply->op).operands == Operands::Math &&
                       !is_math_call(apply->op, node.result().element())
                   ? inline_math_cost
                   : info(apply->op).cost;
    if (const auto* load = node.as<Load>();
        load != nullptr && (load->access == Access::Gather || load->access == Access::Strided))
        return gather_cost;
    if (node.is<Read>() || node.is<Load>() || node.is<Store>())
        return memory_cost;
    if (const auto* routine = node.as<Intrinsic>())
        return routine->origins.empty() ? helper_cost : intrinsic_cost;
    double cost = 0;
    for (const Region& region : node.regions)
        cost += cost_of(region);
    const bool repeats =
        node.is<Loop>() || node.is<LanePairs>() || node.is<Sweep>() || node.is<Walk>();
    return repeats ? typical_trip_count * cost : cost;
}

bool is_heavy(const Node& node) {
    return node.is<Apply>() && cost_of(node) >= info(Op::Div).cost;
}

bool is_light(const Node& walk) {
    constexpr double most_cycles = 14;
    return cost_of(walk.body()) <= most_cycles && !contains<Loop, Walk, If, Binned>(walk.body());
}

double cost_of(const Region& region) {
    double cost = 0;
    for (const Node& node : region.nodes)
        cost += cost_of(node);
    return cost;
}

} // namespace kiln::passes
