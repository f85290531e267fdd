// Moves what is the same in every iteration ahead of its sweep or loop.
//
//   sweep { i -> x[i] * sin(t) }   =>   s = sin(t)  sweep { i -> x[i] * s }
//
// The loop may not run at all, so a check moves only under a test of that, and only if nothing
// that stays could fail before it.
#include "ir/builder.h"
#include "ir/traversal.h"
#include "passes/passes.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

bool is_surely_in_range(const Node& read) {
    return std::ranges::equal(read.operands_from(1), read.operands[0].type().shape,
                              [](const Value& index, const Extent& extent) {
                                  return index.is_constant() && index.as_integer() >= 0 &&
                                         index.as_integer() < extent.constant().value_or(0);
                              });
}

bool is_safe(const Node& node) {
    return node.is<Apply>() || node.is<ExtentValue>() ||
           (node.is<Read>() && is_surely_in_range(node));
}

bool is_only_a_check(const Node& node) {
    return node.results.empty() && contains<Check>(node) && !contains<Print, Bind>(node);
}

void move_invariants(Node& loop, Builder& ahead) {
    Region& body = loop.body();
    ValueSet varying(body.parameters.begin(), body.parameters.end());
    bool may_move_checks = loop.is<Loop>();
    bool after_bind = false;
    Region checks;
    for (Node& node : std::exchange(body.nodes, {})) {
        const bool is_check = may_move_checks && is_only_a_check(node);
        const bool moves = !after_bind && (is_safe(node) || is_check) &&
                           std::ranges::none_of(free_values(node), [&](const Value& value) {
                               return varying.contains(value);
                           });
        if (moves && is_check) {
            checks.nodes.push_back(std::move(node));
        } else if (moves) {
            ahead.append(std::move(node));
        } else {
            after_bind = after_bind || node.is<Bind>();
            may_move_checks = may_move_checks && !contains<Check, Print>(node);
            varying.insert(node.results.begin(), node.results.end());
            body.nodes.push_back(std::move(node));
        }
    }
    if (!checks.nodes.empty())
        ahead.branch(ahead.apply(Op::Lt, {loop.operands[0], loop.operands[1]}), std::move(checks),
                     {});
}

} // namespace

void run_invariants(Function& function, const Target& /*target*/) {
    for_each_region(function.body, [](Region& region) {
        Builder builder;
        builder.open(region.parameters);
        for (Node& node : region.nodes) {
            builder.location = node.location;
            if (node.is<Sweep>() || node.is<Loop>() || node.pair_terms() != nullptr)
                move_invariants(node, builder);
            builder.append(std::move(node));
        }
        region = builder.close(region.yields);
    });
}

} // namespace kiln::passes
