#include "ir/traversal.h"

#include <llvm/ADT/SmallPtrSet.h>

#include <algorithm>

namespace kiln::ir {
namespace {

class FreeValues {
public:
    void visit(const Node& node) {
        use(node.operands);
        for (const Region& region : node.regions)
            visit(region);
        define(node.results);
    }

    void visit(const Region& region) {
        define(region.parameters);
        for (const Node& node : region.nodes)
            visit(node);
        use(region.yields);
    }

    Values take() { return std::move(free_); }

private:
    void define(const Values& values) {
        for (const Value& value : values)
            seen_.insert(value.identity());
    }

    void use(const Values& values) {
        for (const Value& value : values)
            if (!value.is_constant() && seen_.insert(value.identity()).second)
                free_.push_back(value);
    }

    llvm::SmallPtrSet<const void*, 32> seen_;
    Values free_;
};

void substitute(Values& values, const ValueMap<Value>& replacements) {
    for (Value& value : values)
        if (const auto found = replacements.find(value); found != replacements.end())
            value = found->second;
}

} // namespace

void for_each_node(const Region& region, llvm::function_ref<void(const Node&)> visit) {
    for (const Node& node : region.nodes)
        for_each_node(node, visit);
}

void for_each_node(const Node& node, llvm::function_ref<void(const Node&)> visit) {
    visit(node);
    for (const Region& region : node.regions)
        for_each_node(region, visit);
}

const Node* find_node(const Region& region, NodeTest test) {
    for (const Node& node : region.nodes)
        if (const Node* found = find_node(node, test))
            return found;
    return nullptr;
}

const Node* find_node(const Node& node, NodeTest test) {
    if (test(node))
        return &node;
    for (const Region& region : node.regions)
        if (const Node* found = find_node(region, test))
            return found;
    return nullptr;
}

void for_each_region(Region& region, llvm::function_ref<void(Region&)> visit) {
    for (Node& node : region.nodes)
        for (Region& inner : node.regions)
            for_each_region(inner, visit);
    visit(region);
}

Values free_values(const Node& node) {
    FreeValues finder;
    finder.visit(node);
    return finder.take();
}

Values free_values(const Region& region) {
    FreeValues finder;
    finder.visit(region);
    return finder.take();
}

bool uses_any(const Node& node, const ValueSet& values) {
    return std::ranges::any_of(free_values(node),
                               [&](const Value& v) { return values.contains(v); });
}

ValueSet defined_values(const Node& node) {
    ValueSet values;
    for_each_node(node, [&](const Node& inner) {
        if (&inner != &node)
            values.insert(inner.results.begin(), inner.results.end());
        for (const Region& region : inner.regions)
            values.insert(region.parameters.begin(), region.parameters.end());
    });
    return values;
}

ValueMap<int> count_uses(const Region& body) {
    ValueMap<int> uses;
    for_each_node(body, [&](const Node& node) {
        for (const Value& operand : node.operands)
            ++uses[operand];
        for (const Region& region : node.regions)
            for (const Value& yield : region.yields)
                ++uses[yield];
    });
    return uses;
}

Values written_buffers(const Node& node) {
    Values buffers;
    for_each_node(node, [&](const Node& inner) {
        if (inner.is<Store>())
            buffers.push_back(inner.operands[0]);
        else if (const auto* routine = inner.as<Intrinsic>())
            buffers = join(std::move(buffers), std::span(inner.operands).last(routine->outputs));
        else if (inner.is<Alternate>())
            buffers = join(std::move(buffers), inner.operands_from(1));
        else if (inner.is<Product>() && inner.as<Product>()->in_memory.back())
            buffers.push_back(inner.operands.end()[-2]);
        else if (const auto* pairs = inner.as<PairSums>();
                 pairs != nullptr && inner.results.empty())
            buffers = join(std::move(buffers),
                           inner.operands_from(pairs->terms.reads).first(pairs->terms.sums.size()));
    });
    return buffers;
}

void substitute(Region& region, const ValueMap<Value>& replacements) {
    if (replacements.empty())
        return;
    for_each_region(region, [&](Region& inner) {
        for (Node& node : inner.nodes)
            substitute(node.operands, replacements);
        substitute(inner.yields, replacements);
    });
}

void remove_checks(Region& region) {
    for_each_region(region, [](Region& inner) {
        std::erase_if(inner.nodes, [](const Node& node) { return node.is<Check>(); });
    });
}

bool reads_own_element(const Node& read, const Node& sweep) {
    return read.is<Read>() && std::ranges::equal(read.operands_from(1), sweep.body().parameters) &&
           read.operands[0].type().shape == sweep.as<Sweep>()->domain;
}

bool reads_only_own_elements(const Node& sweep, const Value& array) {
    bool only_own = true;
    for_each_node(sweep, [&](const Node& node) {
        if (std::ranges::count(node.operands, array) != 0 && !reads_own_element(node, sweep))
            only_own = false;
        for (const Region& region : node.regions)
            only_own = only_own && std::ranges::count(region.yields, array) == 0;
    });
    return only_own;
}

const Node* placement_of(const Node& sweep) {
    if (!sweep.is<Sweep>() || sweep.as<Sweep>()->fills == Fills::Whole)
        return nullptr;
    return &*std::ranges::find_if(sweep.body().nodes, &Node::is<Placed>);
}

std::optional<std::size_t> breaking_side(const Node& branch, const Value& stop) {
    const std::size_t result = std::ranges::find(branch.results, stop) - branch.results.begin();
    for (std::size_t side = 0; branch.is<If>() && result < branch.results.size() && side < 2;
         ++side)
        if (branch.regions[side].yields[result] == Value::boolean(true))
            return side;
    return std::nullopt;
}

bool fills_a_grid(const Node& node) {
    const auto* walk = node.as<Walk>();
    return node.is<Product>() || node.is<PairSums>() ||
           (walk != nullptr && (walk->spread == Spread::Grid || walk->spread == Spread::Teams));
}

bool takes_teams(const Node& walk) {
    const Spread spread = walk.as<Walk>()->spread;
    return spread == Spread::Teams || (spread == Spread::Grid && contains<ThreadPart>(walk));
}

void add_origins(Origins& origins, const Origins& more) {
    for (const Origin& origin : more)
        if (std::ranges::count(origins, origin) == 0)
            origins.push_back(origin);
}

} // namespace kiln::ir
