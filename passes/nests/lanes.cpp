#include "passes/nests/lanes.h"

#include "ir/traversal.h"
#include "ir/variation.h"
#include "passes/cost.h"
#include "passes/nests/index_rewriter.h"
#include "passes/nests/short_loops.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// Lanes store at evenly spaced positions, and all of them or none.
bool can_store(const Region& region, const Variation& across) {
    return std::ranges::all_of(region.nodes, [&](const Node& node) {
        if (node.is<Store>())
            return across.stride(node.operands[1]).has_value();
        if (!contains<Store>(node))
            return true;
        const auto* loop = node.as<Loop>();
        const auto deciding =
            std::span(node.operands).first(loop != nullptr ? 2 : node.operands.size());
        return !node.is<Walk>() && (loop == nullptr || !loop->breaks) &&
               std::ranges::none_of(deciding, [&](const Value& v) { return across.varies(v); }) &&
               std::ranges::all_of(node.regions,
                                   [&](const Region& inner) { return can_store(inner, across); });
    });
}

/// The accesses that would take one lane at a time.
int count_scattered(const Node& loop, const Variation& lanes,
                    const std::vector<const Node*>& hoisted = {}) {
    int scattered = 0;
    for_each_node(loop, [&](const Node& node) {
        if (!is_access(node) || std::ranges::contains(hoisted, &node))
            return;
        const std::optional<Extent> stride = lanes.stride(node.operands[1]);
        const std::int64_t step =
            stride ? stride->constant().value_or(max_short_count) : max_short_count;
        scattered += std::abs(step) >= max_short_count ? 1 : 0;
    });
    return scattered;
}

/// As `cumsum` does along the last axis: one operation between a load and a store of each lane.
bool only_scans_rows(const Node& loop, const Variation& across) {
    const auto is_work = [](const Node& node) {
        return node.is<Apply>() && node.result().element() != ScalarType::I64 &&
               node.as<Apply>()->op != Op::Cast;
    };
    return contains<Store>(loop) && count_scattered(loop, across) > 1 &&
           std::ranges::count_if(loop.body().nodes, is_work) <= 1 &&
           !contains<Loop, Walk, If>(loop.body());
}

/// A loop that does little besides taking its operands lane by lane, as that of a sparse row does,
/// is faster in scalars.
bool is_mostly_scattered(const Node& walk, const Variation& across) {
    constexpr double least_work_per_access = 4;
    bool found = false;
    for_each_node(walk, [&](const Node& loop) {
        if (!loop.is<Loop>())
            return;
        found |= only_scans_rows(loop, across);
        if (!across.varies(loop.operands[0]) && !across.varies(loop.operands[1]))
            return;
        double work = 0;
        for_each_node(loop,
                      [&](const Node& node) { work += node.is<Apply>() ? cost_of(node) : 0; });
        found |= work < least_work_per_access * count_scattered(loop, across);
    });
    return found;
}

/// Folds across lanes keep positions only in index order, which a sum fused with them rules out.
bool has_inner_search_in_a_tree(const Region& body) {
    return any_node(body, [&](const Node& node) {
        const auto* inner = node.as<Walk>();
        return inner != nullptr && !runs_in_index_order(*inner, false) &&
               std::ranges::any_of(inner->folds, gives_position, &Fold::combiner);
    });
}

std::vector<const Node*> innermost_walks(const Node& walk) {
    std::vector<const Node*> found;
    for_each_node(walk.body(), [&](const Node& node) {
        if (node.is<Walk>() && !contains<Walk>(node.body()))
            found.push_back(&node);
    });
    return found;
}

/// The count that they share, if it is not known and they can all become plain loops.
std::optional<Extent> common_count(const Node& walk) {
    std::optional<Extent> count;
    bool agree = true;
    for_each_node(walk.body(), [&](const Node& node) {
        const auto* inner = node.as<Walk>();
        if (inner == nullptr)
            return;
        agree = agree && runs_in_index_order(*inner, true) && !contains<Walk>(node.body()) &&
                count.value_or(inner->count()) == inner->count() && !inner->count().constant();
        count = inner->count();
    });
    return agree ? count : std::nullopt;
}

} // namespace

std::vector<const Node*> invariant_loads(IndexAlgebra& algebra, const Node& walk,
                                         const Node& loop) {
    const Variation across(algebra, walk.body(), walk.body().parameters[0]);
    if (loop.is<Loop>() && (across.varies(loop.operands[0]) || across.varies(loop.operands[1])))
        return {};
    const ValueSet inner = defined_values(loop);
    const Values written = written_buffers(loop);
    std::vector<const Node*> loads;
    for (const Node& node : loop.body().nodes) {
        if (!node.is<Load>() || std::ranges::contains(written, node.operands[0]))
            continue;
        const std::optional<Extent> stride = across.stride(node.operands[1]);
        if (stride != 0 && stride != 1 &&
            !algebra.has_atom(algebra.of(node.operands[1]), [&](const auto& atom) {
                return atom.value && inner.contains(atom.value);
            }))
            loads.push_back(&node);
    }
    return loads;
}

LaneChoice choose_lanes(IndexAlgebra& algebra, const Node& walk) {
    const Region& body = walk.body();
    if (contains<LanePairs, Binned>(body) &&
        !contains<Walk, Bind, Allocate, ThreadPart, Intrinsic>(body))
        return {};
    const Variation across(algebra, body, body.parameters[0]);
    if (contains<Bind, Allocate, ThreadPart, Product, Intrinsic>(body) || !can_store(body, across))
        return {false, {}, "each element works on arrays of its own"};
    if (has_inner_search_in_a_tree(body))
        return {false, {}, ""};
    if (is_mostly_scattered(walk, across))
        return {false, {}, "its inner loop mostly gathers, which scalars do faster"};
    int scattered_across = 0;
    int scattered_along = 0;
    for (const Node* inner : innermost_walks(walk)) {
        const Variation along(algebra, inner->body(), inner->body().parameters[0]);
        scattered_across += count_scattered(*inner, across, invariant_loads(algebra, walk, *inner));
        scattered_along += count_scattered(*inner, along);
    }
    if (scattered_across <= scattered_along)
        return {};
    return {false, common_count(walk), ""};
}

} // namespace kiln::passes
