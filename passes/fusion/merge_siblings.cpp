// Makes one sweep of two over the same domain.
//
//   a = sweep { i -> f(i) }  s = sweep Sum { i -> a[i] }   =>   s, a = sweep Sum { i -> f(i), f(i)
//   }
//
// The second may read only its own elements of the first, and may not need its folds. Two folds
// must agree on their order. Nodes in between go before the merged sweep, or after if they need it.
#include "ir/traversal.h"
#include "passes/fusion/rules.h"
#include "passes/fusion/sweeps.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// How far back a partner is looked for, which keeps the pass linear.
constexpr std::size_t max_distance = 256;
/// Each try looks at all that lies between, and in a chain of dependent sweeps all of them fail.
constexpr int max_tries = 16;

struct Item {
    explicit Item(Node moved) : node(std::move(moved)), uses(free_values(node)) {
        has_effect = contains<Check, Print>(node) || node.is<Bind>();
        for_each_node(node, [&](const Node& inner) {
            const bool is_own = node.is<Sweep>() && reads_own_element(inner, node);
            relies_on_checks |=
                inner.is<Update>() || inner.is<Intrinsic>() || (inner.is<Read>() && !is_own);
        });
    }

    Node node;
    Values uses;
    bool has_effect = false;
    bool relies_on_checks = false;
};

/// The nodes that have to stay after one sweep.
class Followers {
public:
    explicit Followers(const Node& sweep) {
        const auto arrays = sweep.results.begin() + std::ssize(sweep.as<Sweep>()->folds);
        values_.insert(sweep.results.begin(), arrays);
        arrays_.insert(arrays, sweep.results.end());
    }

    bool must_follow(const Item& item) const {
        return after_bind_ || (after_effect_ && (item.has_effect || item.relies_on_checks)) ||
               std::ranges::any_of(item.uses, [&](const Value& v) { return values_.contains(v); });
    }

    bool add_if_dependent(const Item& item) {
        if (!must_follow(item) &&
            std::ranges::none_of(item.uses, [&](const Value& v) { return arrays_.contains(v); }))
            return false;
        values_.insert(item.node.results.begin(), item.node.results.end());
        after_effect_ |= item.has_effect;
        after_bind_ |= item.node.is<Bind>();
        return true;
    }

private:
    ValueSet arrays_;
    ValueSet values_;
    bool after_effect_ = false;
    bool after_bind_ = false;
};

/// A reduction along an axis has to stay free to choose its loops, and to become a matrix product.
bool may_share_a_loop(const Node& sweep, const Node& other) {
    return !reduces_an_axis(sweep) || (other.as<Sweep>()->folds.empty() &&
                                       (!reduces_an_axis(other) || reduce_alike(sweep, other)));
}

bool are_compatible(const Node& first, const Item& second) {
    const auto* a = first.as<Sweep>();
    const auto* b = second.node.as<Sweep>();
    if (a == nullptr || a->domain != b->domain || a->stays_scalar != b->stays_scalar)
        return false;
    if (!gives_scalars(first) || !gives_scalars(second.node) ||
        !may_share_a_loop(first, second.node) || !may_share_a_loop(second.node, first))
        return false;
    // A sequential fold would take the threads from its partner.
    const bool is_sequential = a->order == Order::Sequential || b->order == Order::Sequential;
    if (a->order != b->order &&
        (is_sequential || (a->order != Order::Any && b->order != Order::Any)))
        return false;
    return std::ranges::all_of(second.uses, [&](const Value& used) {
        return std::ranges::count(first.results, used) == 0 ||
               reads_only_own_elements(second.node, used);
    });
}

/// Folds come before arrays, in yields and in results.
void splice(Values& first, std::size_t first_folds, const Values& second,
            std::size_t second_folds) {
    const auto arrays = second.begin() + static_cast<std::ptrdiff_t>(second_folds);
    first.insert(first.begin() + static_cast<std::ptrdiff_t>(first_folds), second.begin(), arrays);
    first.insert(first.end(), arrays, second.end());
}

void merge(Item& into, const Item& second) {
    Node& first = into.node;
    Sweep& sweep = *first.as<Sweep>();
    const Sweep& other = *second.node.as<Sweep>();
    Builder builder;
    ElementRewriter rewriter(builder);
    Values yields = first.body().yields;
    for (std::size_t i = sweep.folds.size(); i < yields.size(); ++i) {
        yields[i].suggest_name(first.results[i].name());
        rewriter.elements[first.results[i]] = yields[i];
    }
    const Values indices = first.body().parameters;
    builder.reopen(std::move(first.body()));
    splice(yields, sweep.folds.size(), rewriter.inline_region(second.node.body(), indices),
           other.folds.size());
    first.body() = builder.close(yields);

    splice(first.results, sweep.folds.size(), second.node.results, other.folds.size());
    sweep.folds.insert(sweep.folds.end(), other.folds.begin(), other.folds.end());
    sweep.order = other.order != Order::Any ? other.order : sweep.order;
    add_origins(sweep.origins, other.origins);
    std::ranges::copy_if(second.uses, std::back_inserter(into.uses),
                         [&](const Value& used) { return !rewriter.elements.contains(used); });
    into.relies_on_checks |= second.relies_on_checks;
}

/// Returns where the merged sweep stands, if the one at `second` found a partner.
std::optional<std::size_t> merge_backwards(std::vector<Item>& items, std::size_t second) {
    int tries = 0;
    for (std::size_t first = second; first-- > 0 && second - first <= max_distance;) {
        if (!are_compatible(items[first].node, items[second]))
            continue;
        if (++tries > max_tries)
            break;
        Followers followers(items[first].node);
        std::vector<bool> follows;
        for (std::size_t i = first + 1; i < second; ++i)
            follows.push_back(followers.add_if_dependent(items[i]));
        if (followers.must_follow(items[second]))
            continue;
        merge(items[first], items[second]);
        items.erase(items.begin() + static_cast<std::ptrdiff_t>(second));
        auto merged = items.begin() + static_cast<std::ptrdiff_t>(first);
        for (auto between = merged + 1; const bool stays_after : follows) {
            if (!stays_after)
                std::rotate(merged++, between, between + 1);
            ++between;
        }
        return merged - items.begin();
    }
    return std::nullopt;
}

} // namespace

void merge_siblings(Region& region) {
    if (std::ranges::count_if(region.nodes, &Node::is<Sweep>) < 2)
        return;
    std::vector<Item> items;
    for (Node& node : region.nodes) {
        if (!items.emplace_back(std::move(node)).node.is<Sweep>())
            continue;
        for (std::optional<std::size_t> at = items.size() - 1; at;)
            at = merge_backwards(items, *at);
    }
    region.nodes.clear();
    for (Item& item : items)
        region.nodes.push_back(std::move(item.node));
}

} // namespace kiln::passes
