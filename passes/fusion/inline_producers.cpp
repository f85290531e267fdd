// Decides which arrays are stored, and computes the others where they are read.
//
//   a = sweep { i -> f(i) }  sweep { i -> g(a[i]) }   =>   sweep { i -> g(f(i)) }
//
// An array is not stored if only sweeps of the same region read it, and either one of them reads
// each element once, or computing it again is about as cheap as loading it. A reduction along an
// axis only takes the elementwise work that follows it. A loop that fills an array in order takes
// what is cheap even in scalars.
#include "ir/traversal.h"
#include "passes/cost.h"
#include "passes/fusion/rules.h"
#include "passes/fusion/sweeps.h"

#include <algorithm>
#include <deque>

namespace kiln::passes {
namespace {

using namespace ir;

constexpr double max_recomputed_cost = 10;
/// Of all the places where one reader computes an element again, as a stencil does.
constexpr double max_repeated_cost = 20;
constexpr double max_scalar_cost = 16;
/// Bounds the recursion of inlining. What is stored for this reason merges with its reader instead.
constexpr int max_chain = 100;

struct Producer {
    Node* node = nullptr;
    bool must_be_stored = false;
    bool is_outdated = false;       // an array that it takes a part of has been replaced since
    bool is_read_elsewhere = false; // at another element than the reader's own
    bool is_read_repeatedly = false;
    bool is_read_in_order = false;
    bool is_reported = false;
    int most_reads = 1; // in one reader
    std::vector<const Node*> readers;

    bool is_inlined = false;
    // These take in what is inlined into it.
    double cost = 0;
    int chain = 0;
    bool reduces = false;
    bool replicates = false;
    bool is_heavy = false;
};

/// It runs once, to word the failure that a search has found, so it may compute its elements again.
bool is_report(const Node& node) {
    return node.is<If>() && node.results.empty() && contains<Check>(node) &&
           !any_node(node,
                     [](const Node& inner) {
                         return !inner.is<If>() && !inner.is<Check>() && !inner.is<Read>() &&
                                !inner.is<Apply>() && !inner.is<ExtentValue>();
                     }) &&
           !any_node(node, [](const Node& inner) {
               return std::ranges::any_of(inner.results, &Value::is_array);
           });
}

class Producers {
public:
    Producers(Region& region, Readers scope) : scope_(scope) {
        for (Node& node : region.nodes) {
            note_uses(node);
            if (!is_plain_map(node))
                continue;
            Producer& producer = all_.emplace_back();
            producer.node = &node;
            for (const Value& array : node.results)
                by_array_[array] = &producer;
            for (const Value& source : free_values(node))
                if (source.type().shape.size() > node.as<Sweep>()->domain.size())
                    parts_[source].push_back(&producer);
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
        // Computing a row of an array later would keep all of it alive, and force a copy.
        for (const Value& replaced : replaced_arrays(node))
            for (Producer* part : parts_[replaced])
                part->is_outdated = true;
        for (const Value& value : free_values(node)) {
            Producer* producer = find(value);
            if (producer == nullptr)
                continue;
            if (is_report(node) && !producer->is_outdated) {
                producer->is_reported = true;
                continue;
            }
            const std::optional<Reading> reading = reading_of(node, value);
            producer->must_be_stored |= !reading || producer->is_outdated;
            if (!reading)
                continue;
            producer->is_read_in_order |= node.is<Loop>();
            producer->is_read_elsewhere |= !reading->is_own;
            producer->is_read_repeatedly |= !reading->is_once;
            producer->most_reads = std::max(producer->most_reads, reading->places);
            if (std::ranges::count(producer->readers, &node) == 0)
                producer->readers.push_back(&node);
        }
    }

    void decide(Producer& producer) {
        const Node& node = *producer.node;
        producer.cost = cost_of(node.body());
        producer.reduces = reduces_an_axis(node);
        producer.replicates = replicates(node);
        producer.is_heavy = any_node(node, is_heavy);
        for (const Producer* input : inlined_into(node)) {
            producer.cost += input->cost * input->most_reads;
            producer.chain = std::max(producer.chain, input->chain + 1);
            producer.reduces |= input->reduces;
            producer.replicates |= input->replicates;
            producer.is_heavy |= input->is_heavy;
        }
        if (producer.must_be_stored || producer.chain >= max_chain ||
            (producer.reduces && producer.is_reported) ||
            (producer.is_read_in_order && !suits_scalars(producer)))
            return;
        if (producer.reduces)
            producer.is_inlined = scope_ != Readers::Folds &&
                                  (is_term_of_a_fold(producer) || takes_epilogue(producer));
        else
            producer.is_inlined =
                is_worth_inlining(producer) && (scope_ != Readers::Folds || producer.replicates);
    }

    bool suits_scalars(const Producer& producer) const {
        return scope_ == Readers::SweepsAndLoops && !producer.reduces && !producer.is_heavy &&
               !producer.is_read_repeatedly && producer.cost <= max_scalar_cost;
    }

    static bool is_worth_inlining(const Producer& producer) {
        const bool is_computed_once =
            producer.readers.size() <= 1 && !producer.is_read_repeatedly &&
            (producer.node->results.size() == 1 || !producer.is_read_elsewhere);
        return is_computed_once || (producer.cost <= max_recomputed_cost &&
                                    producer.cost * producer.most_reads <= max_repeated_cost);
    }

    /// A fold along a short axis will be unrolled, and is then as any other term.
    bool is_term_of_a_fold(const Producer& producer) const {
        return producer.readers.size() == 1 && !producer.is_read_repeatedly &&
               producer.node->results.size() == 1 && folds_only_short_axes(*producer.node) &&
               std::ranges::none_of(inlined_into(*producer.node), &Producer::reduces) &&
               contains<Sweep>(producer.readers[0]->body());
    }

    bool takes_epilogue(const Producer& producer) {
        if (producer.readers.size() != 1 || producer.is_read_repeatedly ||
            (producer.is_read_elsewhere && producer.node->results.size() > 1))
            return false;
        const Node& reader = *producer.readers[0];
        const Sweep& sweep = *reader.as<Sweep>();
        if (!sweep.folds.empty() || reduces_an_axis(reader) ||
            element_count(sweep.domain) != element_count(producer.node->as<Sweep>()->domain))
            return false;
        const auto [earlier, is_first] = reductions_.try_emplace(&reader, &producer);
        return is_first || reduce_alike(*producer.node, *earlier->second->node);
    }

    Readers scope_;
    std::deque<Producer> all_;
    ValueMap<Producer*> by_array_;
    ValueMap<std::vector<Producer*>> parts_;
    std::unordered_map<const Node*, const Producer*> reductions_; // the first inlined into each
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

void inline_producers(Region& region, Readers readers) {
    const Producers producers(region, readers);
    const auto is_inlined = [&](const Node& node) {
        return !node.results.empty() && producers.inlined(node.result()) != nullptr;
    };
    for (Node& node : region.nodes) {
        if (is_inlined(node) || producers.inlined_into(node).empty())
            continue;
        Builder builder;
        Origins origins;
        if (!node.is<Sweep>()) {
            for (Region& side : node.regions)
                side = Inliner(builder, producers, origins).rewrite_region(side);
            continue;
        }
        const Values indices = node.body().parameters;
        builder.open(indices);
        node.body() =
            builder.close(Inliner(builder, producers, origins).inline_sweep(node, indices));
        node.as<Sweep>()->origins = origins;
    }
    std::erase_if(region.nodes, is_inlined);
}

} // namespace kiln::passes
