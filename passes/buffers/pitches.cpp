#include "passes/buffers/pitches.h"

#include "ir/index_algebra.h"
#include "ir/traversal.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>

namespace kiln::passes {
namespace {

using namespace ir;

class PitchFinder {
public:
    PitchFinder(const Region& body, Value input)
        : body_(body), algebra_(body), input_(std::move(input)) {}

    /// A reshape takes its indices apart only to have a dense position put them together again.
    bool is_only_indexed() {
        const auto is_quotient = [](const IndexAlgebra::Atom& atom) { return !atom.value; };
        const auto divides = [&](const Value& index) {
            return algebra_.has_atom(algebra_.of(index), is_quotient);
        };
        const auto yields_it = [&](const Region& region) {
            return std::ranges::contains(region.yields, input_);
        };
        return !yields_it(body_) && !any_node(body_, [&](const Node& node) {
            return std::ranges::any_of(node.regions, yields_it) ||
                   (std::ranges::contains(node.operands, input_) &&
                    (!node.is<Read>() || std::ranges::any_of(node.operands_from(1), divides)));
        });
    }

    bool splits_a_sweep(std::size_t axis) {
        Shape pitched = input_.type().shape;
        pitched[axis] = pitched[axis] + algebra_.of(Value(Type::scalar(ScalarType::I64)));
        return any_node(body_, [&](const Node& node) {
            return node.is<Sweep>() && node.as<Sweep>()->domain.size() > 1 &&
                   !std::ranges::includes(breaks_in(node, input_.type().shape),
                                          breaks_in(node, pitched));
        });
    }

private:
    /// The axes of a sweep at whose end some position jumps, if the input lies in that shape.
    std::set<std::size_t> breaks_in(const Node& sweep, const Shape& input_shape) {
        std::set<std::size_t> breaks;
        for_each_node(sweep, [&](const Node& node) {
            if (!node.is<Read>() && !node.is<Placed>())
                return;
            const Value& array = node.operands[0];
            Extent position;
            for (const auto [index, extent] :
                 llvm::zip(node.operands_from(node.is<Read>() ? 1 : 2),
                           array == input_ ? input_shape : array.type().shape))
                position = position * extent + algebra_.of(index);
            note_breaks(sweep, position, breaks);
        });
        return breaks;
    }

    void note_breaks(const Node& sweep, const Extent& position, std::set<std::size_t>& breaks) {
        const Shape& domain = sweep.as<Sweep>()->domain;
        std::optional<Extent> outer_step;
        for (std::size_t axis = 0; axis < domain.size(); ++axis) {
            if (domain[axis] == 1)
                continue;
            const Extent index = algebra_.of(sweep.body().parameters[axis]);
            const Extent step = position.substituted(index, index + 1) - position;
            if (outer_step && *outer_step != step * domain[axis])
                breaks.insert(axis);
            outer_step = step;
        }
    }

    const Region& body_;
    IndexAlgebra algebra_;
    Value input_;
};

} // namespace

std::vector<int> axes_free_to_pitch(const Region& body, const Value& input) {
    const Shape& shape = input.type().shape;
    std::vector<int> axes;
    if (shape.size() < 2)
        return axes;
    PitchFinder finder(body, input);
    if (!finder.is_only_indexed())
        return axes;
    // Code for an axis of constant length gains much from knowing where its elements are.
    for (int axis = 1; axis < std::ssize(shape); ++axis)
        if (!shape[axis].constant() && !finder.splits_a_sweep(axis))
            axes.push_back(axis);
    return axes;
}

} // namespace kiln::passes
