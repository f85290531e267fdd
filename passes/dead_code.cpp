// Removes what no result, check, print or store depends on: whole nodes, and single results of
// sweeps, walks, branches and loops.
#include "ir/traversal.h"
#include "passes/passes.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

bool has_effect(const Node& node) {
    return node.is<Check>() || node.is<Print>() || node.is<Store>() || node.is<Bind>() ||
           node.is<Pitch>() || node.is<Product>() || node.is<Prefetch>() || node.is<EndOfLoads>() ||
           (node.is<Intrinsic>() && std::ranges::none_of(node.results, &Value::is_array)) ||
           (node.is<PairSums>() && node.results.empty());
}

/// Whether yield `i` of each region gives result `i`, so that results can go one by one.
bool has_separate_results(const Node& node) {
    return node.is<Sweep>() || node.is<Walk>() || node.is<If>() || node.is<Loop>();
}

class Liveness {
public:
    explicit Liveness(const Region& body) {
        note_region(body, nullptr);
        for (const Node* node : effects_)
            need(node);
        need(body.yields);
        while (!pending_.empty()) {
            const void* value = pending_.back();
            pending_.pop_back();
            follow(value);
        }
    }

    bool is_live(const Value& value) const { return live_.contains(value.identity()); }
    bool is_live(const Node& node) const { return needed_.contains(&node); }

private:
    /// A result of a node, or the loop parameter that becomes that result.
    struct Source {
        const Node* node;
        std::size_t index;
    };

    void note_region(const Region& region, const Node* parent) {
        for (const Node& node : region.nodes) {
            parents_[&node] = parent;
            if (has_effect(node))
                effects_.push_back(&node);
            for (std::size_t i = 0; i < node.results.size(); ++i) {
                sources_[node.results[i].identity()] = {&node, i};
                if (node.is<Loop>())
                    sources_[node.body().parameters[i + 1].identity()] = {&node, i};
            }
            for (const Region& inner : node.regions)
                note_region(inner, &node);
        }
    }

    void need(std::span<const Value> values) {
        for (const Value& value : values)
            if (!value.is_constant() && live_.insert(value.identity()).second)
                pending_.push_back(value.identity());
    }

    void need(const Node* node) {
        for (; node != nullptr && needed_.insert(node).second; node = parents_[node]) {
            const auto* loop = node->as<Loop>();
            need(std::span(node->operands).first(loop != nullptr ? 2 : node->operands.size()));
            if (loop != nullptr && loop->breaks)
                need(std::span(node->body().yields).last(1));
            if (!has_separate_results(*node))
                for (const Region& region : node->regions)
                    need(region.yields);
        }
    }

    void follow(const void* value) {
        const auto source = sources_.find(value);
        if (source == sources_.end())
            return;
        const auto [node, index] = source->second;
        need(node);
        if (!has_separate_results(*node))
            return;
        for (const Region& region : node->regions)
            need({&region.yields[index], 1});
        if (node->is<Loop>())
            need(Values{node->results[index], node->operands[index + 2]});
    }

    // This runs after every pass, so it keeps flat tables of identities.
    llvm::DenseMap<const void*, Source> sources_;
    llvm::DenseMap<const Node*, const Node*> parents_;
    std::vector<const Node*> effects_;
    llvm::DenseSet<const Node*> needed_;
    llvm::DenseSet<const void*> live_;
    std::vector<const void*> pending_;
};

template <class T>
void erase_at(std::vector<T>& list, std::size_t index) {
    if (index < list.size())
        list.erase(list.begin() + static_cast<std::ptrdiff_t>(index));
}

void drop_result(Node& node, std::size_t index) {
    erase_at(node.results, index);
    for (Region& region : node.regions)
        erase_at(region.yields, index);
    const auto drop_fold = [&](auto& folding) {
        erase_at(folding.folds, index);
        folding.order = folding.folds.empty() ? Order::Any : folding.order;
    };
    if (auto* sweep = node.as<Sweep>()) {
        drop_fold(*sweep);
    } else if (auto* walk = node.as<Walk>()) {
        drop_fold(*walk);
    } else if (node.is<Loop>()) {
        erase_at(node.operands, index + 2);
        erase_at(node.body().parameters, index + 1);
    }
}

} // namespace

void run_dead_code(Function& function, const Target& /*target*/) {
    const Liveness liveness(function.body);
    for_each_region(function.body, [&](Region& region) {
        // A node is asked about before it is moved.
        auto kept = region.nodes.begin();
        for (Node& node : region.nodes) {
            if (!liveness.is_live(node))
                continue;
            for (std::size_t i = node.results.size(); i-- > 0;)
                if (has_separate_results(node) && !liveness.is_live(node.results[i]))
                    drop_result(node, i);
            if (&*kept != &node)
                *kept = std::move(node);
            ++kept;
        }
        region.nodes.erase(kept, region.nodes.end());
    });
}

} // namespace kiln::passes
