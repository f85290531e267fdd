// Moves what is the same in every iteration ahead of its sweep or loop.
//
//   sweep { i -> x[i] * sin(t) }   =>   s = sin(t)  sweep { i -> x[i] * s }
//
// Only what cannot fail moves, since the loop may not run at all.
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

void move_invariants(Region& body, std::vector<Node>& ahead) {
    ValueSet varying(body.parameters.begin(), body.parameters.end());
    bool after_bind = false;
    std::vector<Node> kept;
    for (Node& node : body.nodes) {
        after_bind = after_bind || node.is<Bind>();
        const bool is_safe = node.is<Apply>() || (node.is<ExtentValue>() && !after_bind) ||
                             (node.is<Read>() && is_surely_in_range(node));
        if (is_safe && std::ranges::none_of(node.operands, [&](const Value& operand) {
                return varying.contains(operand);
            })) {
            ahead.push_back(std::move(node));
        } else {
            varying.insert(node.results.begin(), node.results.end());
            kept.push_back(std::move(node));
        }
    }
    body.nodes = std::move(kept);
}

} // namespace

void run_invariants(Function& function, const Target& /*target*/) {
    for_each_region(function.body, [](Region& region) {
        std::vector<Node> nodes;
        for (Node& node : region.nodes) {
            if (node.is<Sweep>() || node.is<Loop>() || node.pair_terms() != nullptr)
                move_invariants(node.body(), nodes);
            nodes.push_back(std::move(node));
        }
        region.nodes = std::move(nodes);
    });
}

} // namespace kiln::passes
