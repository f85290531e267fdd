// Leaves out of an array's start what its loop overwrites before anything reads it.
//
//   y = zeros  y[0] = x[0]  for t in 1..m { y[t] = f(y[t - 1]) }   =>   y = undefined  y[0] = ..
//
// The loop must count to the end of an axis, fill the slice at its counter, and read no later one.
#include "ir/index_algebra.h"
#include "ir/traversal.h"
#include "passes/fusion/sweeps.h"
#include "passes/passes.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

/// The node that has the array, the element and the indices of a write; null for any other.
const Node* write_of(const Node& node) {
    return node.is<Update>() ? &node : placement_of(node);
}

class FillTrimmer {
public:
    explicit FillTrimmer(const Function& function)
        : algebra_(function.body), symbols_(function), uses_(count_uses(function.body)) {
        for (const auto [leaf, parameter] :
             llvm::zip(leaves_of(function.signature), function.body.parameters))
            if (leaf.role == Leaf::Role::Input)
                inputs_.insert(parameter);
    }

    void trim(Region& region) {
        makers_.clear();
        for (Node& node : region.nodes) {
            if (node.is<Loop>() && !node.as<Loop>()->breaks && node.operands[0].is_constant() &&
                node.operands[0].as_integer() >= 0)
                for (std::size_t i = 0; i < node.results.size(); ++i)
                    for (std::size_t axis = 0; axis < node.results[i].type().shape.size(); ++axis)
                        if (fills_as_it_goes(node, i, axis) && trim_start(node, i, axis))
                            break;
            for (const Value& result : node.results)
                makers_[result] = &node;
        }
        if (ahead_.empty())
            return;
        std::vector<Node> nodes;
        for (Node& node : region.nodes) {
            std::ranges::move(ahead_[&node], std::back_inserter(nodes));
            nodes.push_back(std::move(node));
        }
        region.nodes = std::move(nodes);
        ahead_.clear();
    }

private:
    /// Whether the node writes all that lies at that index of the axis.
    bool fills_slice(const Node& node, std::size_t axis, const Extent& index) {
        const Node& write = *write_of(node);
        Shape others = write.operands[0].type().shape;
        Values indices(std::from_range, write.operands_from(2));
        if (algebra_.of(indices[axis]) != index)
            return false;
        others.erase(others.begin() + static_cast<std::ptrdiff_t>(axis));
        indices.erase(indices.begin() + static_cast<std::ptrdiff_t>(axis));
        return node.is<Update>()
                   ? others.empty()
                   : node.as<Sweep>()->domain == others && node.body().parameters == indices;
    }

    /// Whether all that the node does with `array`, besides writing it, is to read before `limit`.
    bool reads_before(const Node& node, const Value& array, std::size_t axis, const Extent& limit) {
        return !any_node(node, [&](const Node& inner) {
            const auto yields_it = [&](const Region& region) {
                return std::ranges::contains(region.yields, array);
            };
            if (std::ranges::any_of(inner.regions, yields_it))
                return true;
            if (&inner == write_of(node) || !std::ranges::contains(inner.operands, array))
                return false;
            return !inner.is<Read>() ||
                   (algebra_.of(inner.operands[1 + axis]) - limit).constant().value_or(0) >= 0;
        });
    }

    bool fills_as_it_goes(const Node& loop, std::size_t carried, std::size_t axis) {
        const Region& body = loop.body();
        Values versions = {body.parameters[carried + 1]};
        if (algebra_.of(loop.operands[1]) != versions[0].type().shape[axis])
            return false;
        const Extent counter = algebra_.of(body.parameters[0]);
        std::size_t unfilled = 1; // of the versions, those that lack the slice at the counter
        for (const Node& node : body.nodes) {
            const Node* write = write_of(node);
            for (std::size_t i = 0; i < versions.size(); ++i)
                if (!reads_before(node, versions[i], axis, counter + (i < unfilled ? 0 : 1)) ||
                    (write != nullptr && write->operands[0] == versions[i] &&
                     i + 1 < versions.size()))
                    return false;
            if (write == nullptr || write->operands[0] != versions.back())
                continue;
            unfilled += unfilled == versions.size() && !fills_slice(node, axis, counter) ? 1 : 0;
            versions.push_back(node.result());
        }
        const auto is_version = [&](const Value& value) {
            return std::ranges::contains(versions, value);
        };
        return unfilled < versions.size() && body.yields[carried] == versions.back() &&
               std::ranges::count_if(body.yields, is_version) == 1;
    }

    /// Follows the start back through the writes that only it uses, to a fill or an input.
    bool trim_start(Node& loop, std::size_t carried, std::size_t axis) {
        std::int64_t needed = loop.operands[0].as_integer();
        Node* user = &loop;
        Value start = loop.operands[carried + 2];
        while (makers_.contains(start) && write_of(*makers_[start]) != nullptr &&
               uses_[start] == 1) {
            user = makers_[start];
            start = write_of(*user)->operands[0];
            needed = needed > 0 && fills_slice(*user, axis, needed - 1) ? needed - 1 : needed;
        }
        if (!inputs_.contains(start) && !(makers_.contains(start) && is_plain_map(*makers_[start])))
            return false;
        // Other readers keep the whole of it.
        Value& base =
            user == &loop ? loop.operands[carried + 2]
            : user->is<Update>()
                ? user->operands[0]
                : std::ranges::find_if(user->body().nodes, &Node::is<Placed>)->operands[0];
        base = first_slices(*user, start, axis, needed);
        return true;
    }

    Value first_slices(const Node& user, const Value& array, std::size_t axis, std::int64_t count) {
        Builder b;
        b.location = user.location;
        b.open();
        Value kept = b.make(Undefined{}, {}, array.type());
        kept.suggest_name(array.name());
        if (count > 0) {
            Sweep part{array.type().shape, {}, Order::Any, false, {{"copy", user.location}}};
            part.fills = Fills::Part;
            part.domain[axis] = symbols_.bind(
                b, "kept", b.apply(Op::Min, {b.extent(part.domain[axis]), Value::index(count)}));
            kept = b.replace_part(kept, part, [&](const Values& indices) {
                return join({b.read(array, indices)}, indices);
            });
        }
        std::ranges::move(b.close().nodes, std::back_inserter(ahead_[&user]));
        return kept;
    }

    IndexAlgebra algebra_;
    SymbolSupply symbols_;
    ValueMap<int> uses_;
    ValueSet inputs_;
    ValueMap<Node*> makers_;                                   // in the region at hand
    std::unordered_map<const Node*, std::vector<Node>> ahead_; // what goes before each node
};

} // namespace

void run_dead_fills(Function& function, const Target& /*target*/) {
    FillTrimmer trimmer(function);
    for_each_region(function.body, [&](Region& region) { trimmer.trim(region); });
}

} // namespace kiln::passes
