// Makes every sweep that replaces part of an array safe to run in place.
//
//   u[1:-1] = f(u[:-2], u[2:])   =>   u = sweep { i -> 1 <= i < n - 1 ? f(..) : u[i] }
//   u[a:b] = u[c:d]              =>   t = u[c:d]  u[a:b] = t
//
// One that reads only the element it replaces, or elements that it leaves alone, stays as it is.
// The first form makes a whole new array, which a loop can then alternate with the old one.
#include "ir/index_algebra.h"
#include "ir/rewriter.h"
#include "ir/traversal.h"
#include "passes/passes.h"

#include <algorithm>

namespace kiln::passes {
namespace {

using namespace ir;

class OverlapRemover : public Rewriter {
public:
    OverlapRemover(Builder& builder, const Region& body) : Rewriter(builder), algebra_(body) {}

private:
    Values rewrite(const Node& node) override {
        const Node* placed = placement_of(node);
        if (placed == nullptr || !overlaps(node, *placed))
            return copy(node);
        return {node.as<Sweep>()->fills == Fills::Most ? as_whole_array(node, *placed)
                                                       : through_temporary(node, *placed)};
    }

    bool overlaps(const Node& sweep, const Node& placed) {
        inner_ = defined_values(sweep);
        return any_node(sweep, [&](const Node& node) {
            const auto yields_it = [&](const Region& region) {
                return std::ranges::count(region.yields, placed.operands[0]) != 0;
            };
            const bool uses_it = std::ranges::count(node.operands, placed.operands[0]) != 0;
            return std::ranges::any_of(node.regions, yields_it) ||
                   (uses_it && &node != &placed && !is_harmless(node, placed));
        });
    }

    bool is_harmless(const Node& read, const Node& placed) {
        if (!read.is<Read>())
            return false;
        bool is_same = true;
        for (const auto [from, to] : llvm::zip(read.operands_from(1), placed.operands_from(2))) {
            const Extent source = algebra_.of(from);
            const Extent target = algebra_.of(to);
            if (lies_before(source, target) || lies_before(target, source))
                return true;
            is_same = is_same && source == target;
        }
        return is_same;
    }

    /// In any two iterations.
    bool lies_before(const Extent& a, const Extent& b) const {
        const auto is_inner = [&](const IndexAlgebra::Atom& atom) {
            return atom.value && inner_.contains(atom.value);
        };
        const std::optional<Extent> greatest = algebra_.extreme(a, true, is_inner);
        const std::optional<Extent> least = algebra_.extreme(b, false, is_inner);
        return greatest && least && algebra_.is_nonnegative(*least - *greatest - 1);
    }

    /// The element, then its indices in the array.
    Values run_body(const Node& sweep, const Node& placed, const Values& indices) {
        map(sweep.body().parameters, indices);
        for (const Node& node : sweep.body().nodes)
            if (&node != &placed)
                inline_node(node);
        builder().location = sweep.location;
        return mapped(placed.operands_from(1));
    }

    Value as_whole_array(const Node& node, const Node& placed) {
        Builder& b = builder();
        const Value array = mapped(placed.operands[0]);
        Sweep whole = *node.as<Sweep>();
        const Shape part = std::exchange(whole.domain, array.type().shape);
        whole.fills = Fills::Whole;
        return b.sweep(whole, [&](const Values& indices) {
            Value is_inside = Value::boolean(true);
            Values within;
            for (std::size_t axis = 0; axis < part.size(); ++axis) {
                const Extent first = algebra_.of(placed.operands[2 + axis]) -
                                     algebra_.of(node.body().parameters[axis]);
                const Value start =
                    algebra_.build(b, first, [&](const Value& value) { return mapped(value); });
                const Value index = within.emplace_back(b.apply(Op::Sub, {indices[axis], start}));
                if (first != 0)
                    is_inside =
                        b.apply(Op::And, {is_inside, b.apply(Op::Le, {start, indices[axis]})});
                if (first + part[axis] != whole.domain[axis])
                    is_inside = b.apply(
                        Op::And, {is_inside, b.apply(Op::Lt, {index, b.extent(part[axis])})});
            }
            b.open();
            Region fresh = b.close({run_body(node, placed, within)[0]});
            b.open();
            Region kept = b.close({b.read(array, indices)});
            return b.branch(is_inside, std::move(fresh), std::move(kept));
        })[0];
    }

    Value through_temporary(const Node& node, const Node& placed) {
        Sweep values = *node.as<Sweep>();
        values.fills = Fills::Whole;
        const Value temporary = builder().sweep(values, [&](const Values& indices) {
            return Values{run_body(node, placed, indices)[0]};
        })[0];
        Sweep copy = *node.as<Sweep>();
        copy.origins = {{"copy", node.location}};
        return builder().replace_part(mapped(placed.operands[0]), copy, [&](const Values& indices) {
            Values placement = run_body(node, placed, indices);
            placement[0] = builder().read(temporary, indices);
            return placement;
        });
    }

    IndexAlgebra algebra_;
    ValueSet inner_; // of the sweep at hand
};

} // namespace

void run_overlaps(Function& function, const Target& /*target*/) {
    if (contains<Placed>(function.body))
        rewrite_with<OverlapRemover>(function.body, function.body);
}

} // namespace kiln::passes
