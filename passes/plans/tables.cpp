// One expression is one sweep, so much of the fixed work lies inside sweeps that are not fixed.
//
//   sweep { i, j -> x[i, j] * exp(w[j]) }   =>   prepare { t = sweep { j -> exp(w[j]) } }
//                                                run { sweep { i, j -> x[i, j] * t[j] } }
//
// A table is never larger than the arrays that it comes from, and lies as its loop reads it: along
// the lanes, or in panels for the right factor of a matrix product. Its code runs whatever checks
// and branches surround it, so it takes only reads that are plainly in range.
#include "passes/plans/tables.h"

#include "ir/traversal.h"
#include "passes/cost.h"
#include "passes/plans/panels.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

bool has_relaxed(const Node& node, std::optional<Op> op) {
    return any_node(node, [&](const Node& inner) {
        const auto* apply = inner.as<Apply>();
        return apply != nullptr && apply->relaxed && op.value_or(apply->op) == apply->op;
    });
}

/// The nodes that compute one value, in order, and what they take.
struct Slice {
    std::vector<Node> nodes;
    Values indices;
    Values sources; // fixed
    ValueSet seen;
};

class Tabulator {
public:
    Tabulator(State& state, const Region& body, bool cuts_panels)
        : state_(state), cuts_panels_(cuts_panels) {
        for_each_node(body, [&](const Node& node) { learn_counts(node); });
    }

    void visit(const Node& node, const Value& lanes) {
        if (is_movable(node)) {
            for (const Value& result : node.results)
                parts_[result] = &node;
            return;
        }
        const bool has_indices = node.is<Sweep>() && !node.body().parameters.empty();
        const Value& inner_lanes = has_indices ? node.body().parameters.back() : lanes;
        if (const std::optional<RightFactor> factor = find_right_factor(node))
            right_factors_[factor->value] = factor->indices;
        for (const Value& operand : node.operands)
            cut(operand, lanes);
        for (const Region& region : node.regions) {
            for (const Node& inner : region.nodes)
                visit(inner, inner_lanes);
            for (const Value& yield : region.yields)
                cut(yield, inner_lanes);
        }
    }

    void add_reads(Region& region) {
        Builder b;
        b.open(region.parameters);
        for (Node& node : region.nodes) {
            b.location = node.location;
            for (const Value& result : b.append(std::move(node))) {
                const auto found = tables_.find(result);
                if (found == tables_.end())
                    continue;
                const auto& [array, indices, is_panels] = found->second;
                state_.replace(result, is_panels         ? read_panels(b, array, indices)
                                       : indices.empty() ? array
                                                         : b.read(array, indices));
            }
        }
        region = b.close(region.yields);
    }

private:
    struct Table {
        Value array;
        Values indices;
        bool is_panels = false;
    };

    void learn_counts(const Node& node) {
        const auto learn = [&](const Value& index, const Extent& count) {
            if (state_.extents().surely_gives(count))
                counts_[index] = count;
        };
        if (const auto* value = node.as<ExtentValue>()) {
            extents_[node.result()] = value->extent;
        } else if (const auto* sweep = node.as<Sweep>()) {
            for (const auto [index, count] : llvm::zip(node.body().parameters, sweep->domain))
                learn(index, count);
        } else if (node.is<Loop>() && node.operands[0] == Value::index(0)) {
            if (const Value& end = node.operands[1]; end.is_constant() || extents_.contains(end))
                learn(node.body().parameters[0],
                      end.is_constant() ? end.as_integer() : extents_[end]);
        }
    }

    bool is_in_range(const Node& read) const {
        return std::ranges::equal(read.operands_from(1), read.operands[0].type().shape,
                                  [&](const Value& index, const Extent& extent) {
                                      if (index.is_constant())
                                          return index.as_integer() >= 0 &&
                                                 index.as_integer() < extent.constant();
                                      return counts_.contains(index) && counts_.at(index) == extent;
                                  });
    }

    bool is_movable(const Node& node) const {
        const auto is_known = [&](const Value& value) {
            return state_.is_fixed(value) || counts_.contains(value) || parts_.contains(value);
        };
        const auto is_plain = [&](const Node& inner) {
            return inner.is<Read>() ? is_in_range(inner)
                                    : inner.is<Apply>() || inner.is<ExtentValue>() ||
                                          inner.is<If>() || inner.is<Loop>() || inner.is<Sweep>();
        };
        bool is_safe = node.results.size() == 1 && !state_.is_fixed(node.result()) &&
                       (node.regions.empty() || !has_relaxed(node, std::nullopt));
        for_each_node(node, [&](const Node& inner) {
            is_safe =
                is_safe && is_plain(inner) && std::ranges::none_of(inner.results, &Value::is_array);
        });
        return is_safe && std::ranges::all_of(free_values(node), is_known) &&
               state_.extents().cover(node);
    }

    void collect(const Value& value, Slice& slice) const {
        if (!slice.seen.insert(value).second)
            return;
        const auto part = parts_.find(value);
        if (part == parts_.end())
            return (counts_.contains(value) ? slice.indices : slice.sources).push_back(value);
        for (const Value& operand : free_values(*part->second))
            collect(operand, slice);
        slice.nodes.push_back(*part->second);
    }

    Shape shape_of(const Values& indices) const {
        Shape shape;
        for (const Value& index : indices)
            shape.push_back(counts_.at(index));
        return shape;
    }

    bool is_worth_a_table(const Slice& slice, const Values& order) const {
        const Shape shape = shape_of(order);
        if (shape.size() > KILN_MAX_RANK)
            return false;
        if (is_costly(slice.nodes) &&
            (shape.empty() || (shape.size() == 1 && state_.extents().is_axis_of_port(shape[0]))))
            return true;
        const auto reads = std::ranges::count_if(slice.nodes, &Node::is<Read>);
        return is_within(element_count(shape), state_.size_behind(slice.sources)) &&
               (is_costly(slice.nodes) || reads > 1 || (reads == 1 && order != slice.indices));
    }

    /// The value is used by code that stays. Finds the latest values behind it that repay a table.
    void cut(const Value& value, const Value& lanes) {
        if (!parts_.contains(value) || !decided_.insert(value).second)
            return;
        const Node& node = *parts_.at(value);
        Slice slice;
        collect(value, slice);
        Values order = slice.indices;
        if (std::erase(order, lanes) != 0)
            order.push_back(lanes);
        const bool is_panels = is_packed(value, slice);
        if (!may_contract(node) && (is_panels || is_worth_a_table(slice, order)))
            return make_table(value, slice, is_panels ? right_factors_.at(value) : order,
                              is_panels);
        for (const Value& operand : free_values(node))
            cut(operand, lanes);
    }

    bool is_packed(const Value& value, const Slice& slice) const {
        const auto factor = right_factors_.find(value);
        return cuts_panels_ && factor != right_factors_.end() &&
               std::ranges::is_permutation(slice.indices, factor->second) &&
               repays_panels(value.element(), shape_of(factor->second)) &&
               is_within(element_count(shape_of(slice.indices)), state_.size_behind(slice.sources));
    }

    void make_table(const Value& value, const Slice& slice, const Values& indices, bool is_panels) {
        Rewriter& prepare = state_.prepare();
        Builder& b = prepare.builder();
        const auto element = [&](const Values& at) {
            return prepare.inline_region({indices, slice.nodes, {value}}, at);
        };
        b.location = slice.nodes.back().location;
        const Shape shape = shape_of(indices);
        const Value table =
            is_panels ? make_panels(state_, value.element(), shape, element)
            : shape.empty()
                ? element({})[0]
                : b.sweep({shape, {}, Order::Any, false, {{"map", b.location}}}, element)[0];
        const auto source = std::ranges::find_if(slice.sources, &Value::is_array);
        const bool is_named = source != slice.sources.end() && !source->name().empty();
        const std::string name =
            (is_named ? source->name() + "_" : "") + (is_panels ? "panels" : "table");
        tables_[value] = {state_.keep(table, name, is_panels), indices, is_panels};
    }

    State& state_;
    bool cuts_panels_;
    ValueMap<Extent> extents_;    // of the values that stand for one
    ValueMap<Extent> counts_;     // of the indices that run from 0 up to a fixed extent
    ValueMap<const Node*> parts_; // what needs only those and fixed values
    ValueMap<Values> right_factors_;
    ValueSet decided_;
    ValueMap<Table> tables_;
};

} // namespace

bool is_costly(std::span<const Node> nodes) {
    constexpr double least_cost = 4;
    double cost = 0;
    for (const Node& node : nodes) {
        if (contains<Sweep, Loop, Intrinsic>(node))
            return true;
        for_each_node(node, [&](const Node& inner) {
            if (inner.is<Apply>() && inner.operands.back().element() != ScalarType::I64)
                cost += cost_of(inner);
        });
    }
    return cost >= least_cost;
}

bool may_contract(const Node& node) {
    return has_relaxed(node, Op::Mul);
}

void make_tables(State& state, Region& body, bool cuts_panels) {
    Tabulator tabulator(state, body, cuts_panels);
    // Under fastmath, how a division is done depends on where its divisor is computed.
    for (const Node& node : body.nodes)
        if (!node.regions.empty() && !has_relaxed(node, Op::Div))
            tabulator.visit(node, {});
    for_each_region(body, [&](Region& region) { tabulator.add_reads(region); });
}

} // namespace kiln::passes
