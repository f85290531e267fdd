// Arranges a GPU's loads so that they keep its memory busy.
//
//   walk { a = load(x, i)  store(y, i, f(a))  b = load(z, i) .. }
//     =>   walk { a = load(x, i)  b = load(z, i)  end_of_loads  store(y, i, f(a)) .. }
//
// nvcc moves no load past a store or a division, so a thread would wait for each in turn. It also
// notes along which axis each factor of a product is best read.
#include "ir/traversal.h"
#include "ir/variation.h"
#include "passes/passes.h"
#include "passes/reordering.h"

#include <algorithm>
#include <bit>

namespace kiln::passes {
namespace {

using namespace ir;

/// The loads that no store comes before, and what their positions need.
std::vector<bool> find_early_loads(const std::vector<Node>& nodes) {
    std::vector<bool> can_be_early;
    ValueSet late;
    for (const Node& node : nodes) {
        const bool is_movable = node.is<Load>() || node.is<Apply>() || node.is<ExtentValue>();
        can_be_early.push_back(is_movable &&
                               std::ranges::none_of(node.operands, [&](const Value& operand) {
                                   return late.contains(operand);
                               }));
        if (!can_be_early.back())
            late.insert_range(join(written_buffers(node), node.results));
    }
    std::vector<bool> early(nodes.size());
    ValueSet needed;
    for (std::size_t i = nodes.size(); i-- > 0;) {
        early[i] = can_be_early[i] && (nodes[i].is<Load>() || needed.contains(nodes[i].result()));
        if (early[i])
            needed.insert_range(nodes[i].operands);
    }
    return early;
}

/// With about this many bytes under way for each thread, memory is the limit.
constexpr int bytes_in_flight = 32;

void load_early(Node& node) {
    constexpr int most_iterations = 8;
    constexpr int max_unrolled_nodes = 400;
    std::vector<Node>& nodes = node.body().nodes;
    const std::vector<bool> early = find_early_loads(nodes);
    int bytes = 0;
    int size = 1;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        bytes += early[i] && nodes[i].is<Load>() ? size_of(nodes[i].result().element()) : 0;
        for_each_node(nodes[i], [&](const Node&) { ++size; });
    }
    // A fold's order ties a thread to its terms, so it has fewer threads to hide the wait.
    const int wanted = (node.results.empty() ? 1 : 2) * bytes_in_flight;
    const int iterations = std::min(
        {static_cast<int>(std::bit_ceil(static_cast<unsigned>(wanted / std::max(bytes, 1)))),
         most_iterations, max_unrolled_nodes / size});
    if (iterations < 2)
        return;
    node.as<Walk>()->vectors = static_cast<int>(std::bit_floor(static_cast<unsigned>(iterations)));
    const auto first_late = move_to_front(nodes, early);
    nodes.insert(first_late, Node{EndOfLoads{}, {}, {}, {}, node.location});
}

bool is_transposed(const Region& factor) {
    IndexAlgebra algebra(factor);
    const Variation down(algebra, factor, factor.parameters[1]);
    const Variation along(algebra, factor, factor.parameters[2]);
    int votes = 0;
    for_each_node(factor, [&](const Node& node) {
        if (node.is<Load>())
            votes +=
                int{down.stride(node.operands[1]) == 1} - int{along.stride(node.operands[1]) == 1};
    });
    return votes > 0;
}

} // namespace

void run_device_loads(Function& function, const Target& /*target*/) {
    for_each_region(function.body, [](Region& region) {
        for (Node& node : region.nodes) {
            if (auto* product = node.as<Product>())
                product->is_transposed = {is_transposed(node.regions[0]),
                                          is_transposed(node.regions[1])};
            if (node.is<Walk>() && !contains<Loop, Walk, Bind, ThreadPart>(node.body()))
                load_early(node);
        }
    });
}

} // namespace kiln::passes
