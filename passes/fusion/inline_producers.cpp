// Decides which arrays are stored, and computes the others where they are read.
//
//   a = sweep { i -> f(i) }  sweep { i -> g(a[i]) }   =>   sweep { i -> g(f(i)) }
//
// An array is not stored if only sweeps of the same region read it, and either one of them reads
// each element once, or computing it again is about as cheap as loading it.
#include "ir/traversal.h"
#include "passes/cost.h"
#include "passes/fusion/rules.h"

#include <algorithm>
#include <deque>

namespace kiln::passes {
namespace {

using namespace ir;

constexpr double max_recomputed_cost = 10;

/// Bounds the recursion of inlining. What is stored for this reason merges with its reader instead.
constexpr int max_chain = 100;

struct Producer {
    Node* node = nullptr;
    bool must_be_stored = false;
    bool is_read_elsewhere = false; // at another element than the reader's own
    std::vector<const Node*> readers;
    bool is_inlined = false;
    double cost = 0; // with that of what is inlined into it
    int chain = 0;
};

class Producers {
public:
    explicit Producers(Region& region) {
        for (Node& node : region.nodes) {
            note_uses(node);
            if (const auto* sweep = node.as<Sweep>(); sweep != nullptr && sweep->folds.empty()) {
                all_.emplace_back().node = &node;
                for (const Value& array : node.results)
                    by_array_[array] = &all_.back();
            }
        }
        for (const Value& yield : region.yields)
            if (Producer* producer = find(yield))
                producer->must_be_stored = true;
        for (Producer& producer : all_)
            decide(producer);
    }

    /// Those that are inlined into `reader`.
    std::vector<const Producer*> inlined_into(const Node& reader) const {
        std::vector<const Producer*> found;
        for (const Value& value : free_values(reader))
            if (const Producer* p = inlined(value);
                p != nullptr && std::ranges::count(found, p) == 0)
                found.push_back(p);
        return found;
    }

    const Producer* inlined(const Value& array) const {
        const Producer* producer = find(array);
        return producer != nullptr && producer->is_inlined ? producer : nullptr;
    }

private:
    Producer* find(const Value& array) const {
        const auto found = by_array_.find(array);
        return found != by_array_.end() ? found->second : nullptr;
    }

    void note_uses(const Node& node) {
        for (const Value& value : free_values(node)) {
            Producer* producer = find(value);
            if (producer == nullptr)
                continue;
            producer->must_be_stored |= !node.is<Sweep>();
            producer->is_read_elsewhere |=
                node.is<Sweep>() && !reads_only_own_elements(node, value);
            if (std::ranges::count(producer->readers, &node) == 0)
                producer->readers.push_back(&node);
        }
    }

    void decide(Producer& producer) const {
        producer.cost = cost_of(*producer.node);
        for (const Producer* input : inlined_into(*producer.node)) {
            producer.cost += input->cost;
            producer.chain = std::max(producer.chain, input->chain + 1);
        }
        const bool is_computed_once = producer.readers.size() == 1 && !producer.is_read_elsewhere;
        producer.is_inlined = !producer.must_be_stored && producer.chain < max_chain &&
                              (is_computed_once || producer.cost <= max_recomputed_cost);
    }

    std::deque<Producer> all_;
    ValueMap<Producer*> by_array_;
};

class Inliner : public Rewriter {
public:
    Inliner(Builder& builder, const Producers& producers, Origins& origins)
        : Rewriter(builder), producers_(producers), origins_(origins) {}

    /// Own elements are computed first, outside any branch or loop of the reader.
    Values inline_sweep(const Node& sweep, const Values& indices) {
        for_each_node(sweep, [&](const Node& node) {
            if (reads_own_element(node, sweep) && producers_.inlined(node.operands[0]) != nullptr)
                own_elements_[node.result()] = element(node.operands[0], indices);
        });
        Values yields = inline_region(sweep.body(), indices);
        add_origins(origins_, sweep.as<Sweep>()->origins);
        return yields;
    }

private:
    Values rewrite(const Node& node) override {
        if (!node.is<Read>() || producers_.inlined(node.operands[0]) == nullptr)
            return copy(node);
        if (own_elements_.contains(node.result()))
            return {own_elements_[node.result()]};
        return {element(node.operands[0], mapped(node.operands_from(1)))};
    }

    Value element(const Value& array, const Values& indices) {
        const Node& producer = *producers_.inlined(array)->node;
        auto known = std::ranges::find_if(computed_, [&](const Computed& c) {
            return c.producer == &producer && c.indices == indices && builder().is_open(c.region);
        });
        if (known == computed_.end()) {
            const Values yields =
                Inliner(builder(), producers_, origins_).inline_sweep(producer, indices);
            known = computed_.insert(known, {&producer, indices, builder().region_id(), yields});
        }
        Value value =
            known->yields[std::ranges::find(producer.results, array) - producer.results.begin()];
        value.suggest_name(array.name());
        return value;
    }

    struct Computed {
        const Node* producer;
        Values indices;
        int region;
        Values yields;
    };

    const Producers& producers_;
    Origins& origins_;
    ValueMap<Value> own_elements_;
    std::vector<Computed> computed_;
};

} // namespace

void inline_producers(Region& region) {
    const Producers producers(region);
    const auto is_inlined = [&](const Node& node) {
        return !node.results.empty() && producers.inlined(node.result()) != nullptr;
    };
    for (Node& node : region.nodes) {
        if (!node.is<Sweep>() || is_inlined(node) || producers.inlined_into(node).empty())
            continue;
        Builder builder;
        Origins origins;
        const Values indices = node.body().parameters;
        builder.open(indices);
        node.body() =
            builder.close(Inliner(builder, producers, origins).inline_sweep(node, indices));
        node.as<Sweep>()->origins = origins;
    }
    std::erase_if(region.nodes, is_inlined);
}

} // namespace kiln::passes
