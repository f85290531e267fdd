// Lets the slow operations of pair terms run ahead of the rest.
//
//   pull = dt / (r2 * sqrt(r2))  terms(dx, pull)   =>   terms(dx, hand_over(dt / (r2 * sqrt(r2))))
//
// The early part is the roots and divisions and what they need. What the rest uses of it is handed
// over, unless one operation makes it again. The body must be plain arithmetic.
#include "ir/traversal.h"
#include "passes/cost.h"
#include "passes/passes.h"

#include <algorithm>
#include <ranges>

namespace kiln::passes {
namespace {

using namespace ir;

bool is_plain(const Node& node) {
    const auto* apply = node.as<Apply>();
    return node.is<Splat>() || node.is<ExtentValue>() ||
           (apply != nullptr && cost_of(node) <= info(Op::Sqrt).cost);
}

bool is_slow(const Node& node) {
    const auto* apply = node.as<Apply>();
    return apply != nullptr && (apply->op == Op::Div || apply->op == Op::Sqrt);
}

void hand_over_early_values(Region& body) {
    ValueSet early;
    ValueSet used_late(body.yields.begin(), body.yields.end());
    for (const Node& node : std::views::reverse(body.nodes)) {
        if (is_slow(node))
            early.insert(node.result());
        (early.contains(node.result()) ? early : used_late)
            .insert(node.operands.begin(), node.operands.end());
    }

    ValueSet computed;
    ValueMap<Value> handed;
    const auto late_values = [&](Values& values) {
        for (Value& value : values)
            value = handed.contains(value) ? handed[value] : value;
    };
    for (Node& node : std::exchange(body.nodes, {})) {
        const Value value = node.result();
        const bool is_costly =
            is_slow(node) || std::ranges::any_of(node.operands, [&](const Value& operand) {
                return computed.contains(operand);
            });
        if (node.is<Apply>() && value.is_vector())
            computed.insert(value);
        if (!early.contains(value))
            late_values(node.operands);
        const Location location = node.location;
        body.nodes.push_back(std::move(node));
        if (early.contains(value) && used_late.contains(value) && is_costly && value.is_vector()) {
            const HandOver mark{static_cast<int>(handed.size())};
            body.nodes.push_back(
                {mark, {value}, {}, {handed[value] = Value(value.type())}, location});
        }
    }
    late_values(body.yields);
}

} // namespace

void run_pipelining(Function& function, const Target& /*target*/) {
    for_each_region(function.body, [](Region& region) {
        for (Node& node : region.nodes)
            if (node.pair_terms() != nullptr && std::ranges::all_of(node.body().nodes, is_plain))
                hand_over_early_values(node.body());
    });
}

} // namespace kiln::passes
