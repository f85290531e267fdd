#include "passes/row_blocks/chain.h"

#include "ir/traversal.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// Bounds the time spent on looking for a chain.
constexpr std::size_t max_walks = 32;

bool is_plain_walk(const Node& node) {
    return node.is_open_map() &&
           !contains<Product, Allocate, ThreadPart, LanePairs, Intrinsic>(node);
}

/// Empty if the node cannot be a link.
std::vector<const Node*> walks_of(const Node& node) {
    if (is_plain_walk(node))
        return {&node};
    if (!node.is<Loop>() || node.as<Loop>()->breaks || !node.results.empty())
        return {};
    std::vector<const Node*> walks;
    for (const Node& inner : node.body().nodes) {
        if (is_plain_walk(inner))
            walks.push_back(&inner);
        else if (!inner.is<Apply>() && !inner.is<ExtentValue>() && !inner.is<Allocate>() &&
                 !inner.is<Load>())
            return {};
    }
    return walks;
}

bool may_follow(const Chain& chain, const Shape& domain) {
    if (domain.size() < chain.axes)
        return false;
    return chain.walks.empty() || take(domain, chain.axes) == chain.rows() ||
           (chain.axes == 1 && (domain[0] - chain.rows()[0]).constant());
}

/// False if the link does not continue the chain, which is then of no more use.
bool extend(Chain& chain, IndexAlgebra& algebra, const Node& link) {
    const Footprint before = chain.footprint;
    bool shares_rows = chain.walks.empty();
    for (const Node* walk : walks_of(link)) {
        const Shape& domain = walk->as<Walk>()->domain;
        if (!may_follow(chain, domain))
            return false;
        const Footprint more = footprint_of(algebra, *walk, chain.axes);
        if (link.is<Loop>() ? more.divides_rows && chain.axes > 1
                            : more.reads_columns && domain.size() == chain.axes &&
                                  contains<Loop, Walk>(walk->body()))
            return false;
        chain.walks.push_back(walk);
        chain.footprints.push_back(more);
        chain.footprint.add(more);
        for (const Value& buffer : more.buffers)
            shares_rows |= before.parts.contains(buffer) &&
                           chain.footprint.parts.at(buffer).reach <= Reach::Window;
    }
    if (link.is<Loop>())
        for (const Node& inner : link.body().nodes)
            if (inner.is<Load>())
                chain.footprint.add(inner.operands[0], {});
    chain.links.push_back(&link);
    return shares_rows && std::ranges::none_of(before.written, [&](const Value& buffer) {
               return chain.footprint.parts.at(buffer).reach == Reach::Anywhere;
           });
}

bool can_run_ahead(const Node& node, const Chain& chain) {
    return written_buffers(node).empty() && !contains<Walk>(node) &&
           !uses_any(node, chain.footprint.written);
}

bool has_rows(const Chain& chain) {
    const auto is_more_than_an_element = [&](const Node* walk) {
        return walk->as<Walk>()->domain.size() > chain.axes || contains<Walk, Loop>(walk->body());
    };
    return element_count(chain.rows()).constant().value_or(2) > 1 &&
           (chain.has_loops() || std::ranges::any_of(chain.walks, is_more_than_an_element));
}

/// The longest that starts at that node, with the smallest rows that it can have.
Chain find_chain(IndexAlgebra& algebra, const std::vector<Node>& nodes, std::size_t first,
                 ChainTest is_sound) {
    Chain best;
    const std::vector<const Node*> starts = walks_of(nodes[first]);
    if (starts.empty())
        return best;
    for (std::size_t axes = starts[0]->as<Walk>()->domain.size(); axes > 0; --axes) {
        Chain chain{first, first, axes};
        for (std::size_t i = first; i < nodes.size() && chain.walks.size() < max_walks; ++i) {
            if (can_run_ahead(nodes[i], chain))
                continue;
            if (walks_of(nodes[i]).empty() || !extend(chain, algebra, nodes[i]))
                break;
            chain.end = i + 1;
            if (chain.walks.size() > best.walks.size() && has_rows(chain) &&
                (is_sound ? is_sound(chain) : chain.is_plain()))
                best = chain;
        }
    }
    return best;
}

} // namespace

bool Chain::has_loops() const {
    return std::ranges::any_of(links, &Node::is<Loop>);
}

bool Chain::is_plain() const {
    return !has_loops() &&
           std::ranges::all_of(walks, [&](const Node* walk) { return rows_of(*walk) == rows(); }) &&
           std::ranges::none_of(footprint.written,
                                [&](const Value& b) { return footprint.strays.contains(b); });
}

void replace_chains(Region& region, IndexAlgebra& algebra, ChainTest suits,
                    llvm::function_ref<void(Builder&, const Chain&)> replace, ChainTest is_sound) {
    Builder builder;
    builder.open(region.parameters);
    for (std::size_t i = 0; i < region.nodes.size();) {
        const Chain chain = find_chain(algebra, region.nodes, i, is_sound);
        const bool is_chain = (chain.walks.size() > 1 || chain.has_loops()) && suits(chain);
        for (const std::size_t end = is_chain ? chain.end : i + 1; i < end; ++i) {
            Node& node = region.nodes[i];
            if (is_chain && std::ranges::contains(chain.links, &node))
                continue;
            if (node.is<Loop>() || node.is<If>())
                for (Region& inner : node.regions)
                    replace_chains(inner, algebra, suits, replace, is_sound);
            builder.append(std::move(node));
        }
        if (is_chain)
            replace(builder, chain);
    }
    region = builder.close(region.yields);
}

} // namespace kiln::passes
