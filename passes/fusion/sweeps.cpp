#include "passes/fusion/sweeps.h"

#include "ir/traversal.h"
#include "ir/variation.h"
#include "passes/nests/short_loops.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

bool folds_in_order(const Node& node) {
    return node.is<Loop>() && !node.as<Loop>()->origins.empty();
}

/// As `scatter_add` and `cumsum` do.
bool fills_in_order(const Node& node) {
    return folds_in_order(node) && contains<Update>(node) && !contains<Sweep>(node);
}

/// Follows the loops around each read of one array.
class ReadFinder {
public:
    ReadFinder(const Node& sweep, Value array) : sweep_(sweep), array_(std::move(array)) {
        algebra_.learn(sweep);
        visit(sweep);
    }

    std::optional<Reading> reading = Reading();

private:
    void visit(const Node& node) {
        if (std::ranges::count(node.operands, array_) != 0)
            note_use(node);
        const std::size_t outer = positions_.size();
        if (node.is<Loop>())
            positions_.push_back(node.body().parameters[0]);
        if (const auto* sweep = node.as<Sweep>())
            for (const auto [index, extent] : llvm::zip(node.body().parameters, sweep->domain))
                if (extent != 1)
                    positions_.push_back(index);
        for (const Region& region : node.regions) {
            for (const Node& inner : region.nodes)
                visit(inner);
            if (std::ranges::count(region.yields, array_) != 0)
                reading.reset();
        }
        positions_.resize(outer);
    }

    void note_use(const Node& node) {
        if (!node.is<Read>())
            reading.reset();
        if (!reading)
            return;
        const bool is_own = sweep_.is<Sweep>() && reads_own_element(node, sweep_);
        if (!is_own || !std::exchange(has_read_own_, true))
            ++reading->places;
        reading->is_own &= is_own;
        reading->is_once = reading->places == 1 && (is_own || is_one_to_one(node));
    }

    /// Every position has to move some index, and by a step of its own.
    bool is_one_to_one(const Node& read) {
        std::vector<std::vector<Extent>> steps(read.operands.size() - 1);
        for (const Value& position : positions_) {
            const Variation variation(algebra_, sweep_.body(), position);
            bool moves = false;
            for (const auto [index, taken] : llvm::zip(read.operands_from(1), steps)) {
                const std::optional<Extent> step = variation.stride(index);
                if (!step || std::ranges::count(taken, *step) != 0)
                    return false;
                if (*step != 0)
                    taken.insert(taken.end(), {*step, 0 - *step});
                moves = moves || *step != 0;
            }
            if (!moves)
                return false;
        }
        return true;
    }

    const Node& sweep_;
    Value array_;
    IndexAlgebra algebra_;
    Values positions_;
    bool has_read_own_ = false;
};

} // namespace

bool gives_scalars(const Node& sweep) {
    return placement_of(sweep) == nullptr &&
           std::ranges::none_of(sweep.body().yields, &Value::is_array);
}

bool is_plain_map(const Node& node) {
    return node.is<Sweep>() && node.as<Sweep>()->folds.empty() && gives_scalars(node);
}

bool reduces_an_axis(const Node& sweep) {
    return contains<Sweep, Intrinsic>(sweep.body()) ||
           std::ranges::any_of(sweep.body().nodes, folds_in_order);
}

bool folds_only_short_axes(const Node& sweep) {
    return !any_node(sweep.body(), [](const Node& node) {
        const auto* fold = node.as<Sweep>();
        return fold != nullptr ? !is_short(element_count(fold->domain)) ||
                                     node.results.size() > fold->folds.size()
                               : node.is<Loop>() || node.is<Intrinsic>();
    });
}

bool reduce_alike(const Node& a, const Node& b) {
    const auto reduced_arrays = [](const Node& sweep) {
        Values arrays;
        for (const Node& node : sweep.body().nodes) {
            if (folds_in_order(node) && sweep.as<Sweep>()->domain.size() > 1)
                return Values();
            if (node.is<Sweep>() || folds_in_order(node))
                arrays = join(std::move(arrays), free_values(node));
        }
        std::erase_if(arrays, [&](const Value& array) {
            return array.type().shape.size() <= sweep.as<Sweep>()->domain.size();
        });
        return arrays;
    };
    const Values arrays = reduced_arrays(a);
    const auto is_in_order = [](const Node& sweep) {
        return std::ranges::any_of(sweep.body().nodes, folds_in_order);
    };
    return is_in_order(a) == is_in_order(b) &&
           std::ranges::find_first_of(arrays, reduced_arrays(b)) != arrays.end();
}

bool replicates(const Node& sweep) {
    const std::size_t rank = sweep.as<Sweep>()->domain.size();
    return rank > 1 && std::ranges::any_of(free_values(sweep), [&](const Value& array) {
               const std::optional<Reading> reading =
                   array.is_array() ? reading_of(sweep, array) : std::nullopt;
               return reading && !reading->is_once;
           });
}

Values replaced_arrays(const Node& node) {
    if (const Node* placed = placement_of(node))
        return {placed->operands[0]};
    return node.is<Update>() || node.is<Loop>() ? node.operands
           : node.is<If>()                      ? free_values(node)
                                                : Values();
}

std::optional<Reading> reading_of(const Node& node, const Value& array) {
    if (!node.is<Sweep>() && !fills_in_order(node))
        return std::nullopt;
    if (node.is<Sweep>() && reads_only_own_elements(node, array))
        return Reading{true, true, 1};
    return ReadFinder(node, array).reading;
}

} // namespace kiln::passes
