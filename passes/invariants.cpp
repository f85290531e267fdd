// Moves what is the same in every iteration ahead of its sweep or loop.
//
//   sweep { i -> x[i] * sin(t) }   =>   s = sin(t)  sweep { i -> x[i] * s }
//
// The loop may not run at all, so a check or a reduction moves only under a test of that, and only
// if nothing that stays could fail before it. Otherwise a search for a failure runs in the first
// iteration only.
#include "ir/builder.h"
#include "ir/traversal.h"
#include "passes/passes.h"
#include "passes/placeholders.h"

#include <algorithm>
#include <set>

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

/// Whether it can run even where the loop would not have.
bool is_safe(const Node& node) {
    return node.is<Apply>() || node.is<ExtentValue>() || node.is<Bind>() ||
           (node.is<Read>() && is_surely_in_range(node));
}

/// Any other array is as cheap to make again as it is to keep.
bool is_reduction(const Node& node) {
    const auto* sweep = node.as<Sweep>();
    return sweep != nullptr && sweep->fills == Fills::Whole && !contains<Check>(node) &&
           (!sweep->folds.empty() || contains<Sweep, Loop>(node.body()));
}

Value runs_at_all(const Node& loop, Builder& ahead) {
    if (const auto* sweep = loop.as<Sweep>())
        return ahead.apply(Op::Lt, {Value::index(0), ahead.extent(element_count(sweep->domain))});
    return ahead.apply(Op::Lt, {loop.operands[0], loop.operands[1]});
}

/// Adds the nodes under a test of whether the loop runs. The results of the last keep their names.
void add_if_it_runs(const Node& loop, Region& nodes, Builder& ahead) {
    if (nodes.nodes.empty())
        return;
    Node branch{If{}, {runs_at_all(loop, ahead)}, {}, nodes.nodes.back().results, ahead.location};
    nodes.yields = nodes.nodes.back().results = twins(branch.results);
    ahead.open();
    Region skipped = ahead.close(placeholders(ahead, branch.results));
    branch.regions = {std::exchange(nodes, {}), std::move(skipped)};
    ahead.append(std::move(branch));
}

bool is_only_a_check(const Node& node) {
    return node.results.empty() && contains<Check>(node) && !contains<Print>(node);
}

bool may_use(const Node& node, const std::set<Symbol>& symbols) {
    if (const auto* value = node.as<ExtentValue>())
        return value->extent.has_symbol([&](const Symbol& s) { return symbols.contains(s); });
    return !symbols.empty() && !node.regions.empty();
}

void move_invariants(Node& loop, Builder& ahead) {
    Region& body = loop.body();
    const Values changing = join(written_buffers(loop), body.parameters);
    ValueSet varying(changing.begin(), changing.end());
    bool may_fail_before = !loop.is<Loop>() && !loop.is<Sweep>();
    std::set<Symbol> bound;
    Region guarded;
    for (Node& node : std::exchange(body.nodes, {})) {
        const bool needs_guard =
            !may_fail_before && (is_reduction(node) || (loop.is<Loop>() && is_only_a_check(node)));
        const bool moves =
            !may_use(node, bound) && (is_safe(node) || needs_guard) && !uses_any(node, varying);
        if (moves && needs_guard) {
            if (!guarded.nodes.emplace_back(std::move(node)).results.empty())
                add_if_it_runs(loop, guarded, ahead);
        } else if (moves) {
            ahead.append(std::move(node));
        } else {
            if (const auto* bind = node.as<Bind>())
                bound.insert(bind->symbol);
            may_fail_before = may_fail_before || contains<Check, Print>(node);
            varying.insert(node.results.begin(), node.results.end());
            body.nodes.push_back(std::move(node));
        }
    }
    add_if_it_runs(loop, guarded, ahead);
}

/// `region` runs in every iteration until `stop` ends the loop.
void search_only_once(Region& region, const Value& stop, const Value& counter, const Value& begin,
                      ValueSet& varying) {
    Builder builder;
    builder.open(region.parameters);
    bool after_bind = false;
    for (Node& node : region.nodes) {
        const bool is_invariant = !after_bind && !uses_any(node, varying);
        after_bind = after_bind || node.is<Bind>();
        if (!is_invariant)
            varying.insert(node.results.begin(), node.results.end());
        if (const std::optional<std::size_t> side =
                after_bind ? std::nullopt : breaking_side(node, stop)) {
            Region& rest = node.regions[1 - *side];
            search_only_once(
                rest, rest.yields[std::ranges::find(node.results, stop) - node.results.begin()],
                counter, begin, varying);
        }
        if (!is_invariant || !is_only_a_check(node) || !contains<Sweep>(node)) {
            builder.append(std::move(node));
            continue;
        }
        const Value is_first = builder.apply(Op::Eq, {counter, begin});
        Region search;
        search.nodes.push_back(std::move(node));
        builder.branch(is_first, std::move(search), {});
    }
    region = builder.close(region.yields);
}

} // namespace

void run_invariants(Function& function, const Target& /*target*/) {
    for_each_region(function.body, [](Region& region) {
        Builder builder;
        builder.open(region.parameters);
        for (Node& node : region.nodes) {
            builder.location = node.location;
            if (node.is<Sweep>() || node.is<Walk>() || node.is<Loop>() ||
                node.pair_terms() != nullptr)
                move_invariants(node, builder);
            if (node.is<Loop>() && contains<Check>(node) && contains<Sweep>(node)) {
                const Values parameters = node.body().parameters;
                ValueSet varying(parameters.begin(), parameters.end());
                search_only_once(node.body(),
                                 node.as<Loop>()->breaks ? node.body().yields.back()
                                                         : Value::boolean(false),
                                 parameters[0], node.operands[0], varying);
            }
            builder.append(std::move(node));
        }
        region = builder.close(region.yields);
    });
}

} // namespace kiln::passes
