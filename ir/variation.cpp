#include "ir/variation.h"

#include "ir/traversal.h"

#include <algorithm>

namespace kiln::ir {

Variation::Variation(IndexAlgebra& algebra, const Region& region, const Value& position)
    : algebra_(algebra), position_(algebra.of(position)), values_{position} {
    visit(region);
}

void Variation::visit(const Region& region) {
    for (const Node& node : region.nodes)
        if (visit(node))
            values_.insert(node.results.begin(), node.results.end());
}

/// Whether the node's results vary.
bool Variation::visit(const Node& node) {
    const auto any = [&](std::span<const Value> values) {
        return std::ranges::any_of(values, [&](const Value& value) { return varies(value); });
    };
    // Memory of its own holds what this iteration stored there.
    bool is_varying = any(node.operands) || node.is<Allocate>() || node.is<ThreadPart>();
    if (const auto* bind = node.as<Bind>(); bind != nullptr && is_varying)
        extents_.insert(bind->symbol);
    if (node.is<Loop>()) {
        const Values& parameters = node.body().parameters;
        const bool counter_varies = any(std::span(node.operands).first(2));
        if (any(free_values(node)) || !extents_.empty())
            values_.insert(parameters.begin() + (counter_varies ? 0 : 1), parameters.end());
    } else if (const auto* walk = node.as<Walk>()) {
        is_varying = is_varying || varies(walk->count());
    }
    for (const Region& region : node.regions) {
        visit(region);
        is_varying = is_varying || any(region.yields);
    }
    return is_varying;
}

bool Variation::varies(const Value& value) const {
    return value.type() == Type::scalar(ScalarType::I64) ? varies(algebra_.of(value))
                                                         : values_.contains(value);
}

bool Variation::varies(const Extent& polynomial) const {
    return polynomial.has_symbol([&](const Symbol& symbol) {
        const IndexAlgebra::Atom* atom = algebra_.atom(symbol);
        return atom == nullptr ? extents_.contains(symbol)
               : atom->value   ? values_.contains(atom->value)
                               : varies(atom->dividend) || varies(atom->divisor);
    });
}

std::optional<Extent> Variation::stride(const Extent& polynomial) const {
    const Extent start = polynomial.substituted(position_, 0);
    std::optional<Extent> stride = (polynomial - start).divided_by(position_);
    return stride && !varies(*stride) && !varies(start) ? stride : std::nullopt;
}

bool Variation::divides(const Value& index) const {
    return index.type() == Type::scalar(ScalarType::I64) &&
           algebra_.has_atom(algebra_.of(index), [&](const IndexAlgebra::Atom& atom) {
               return !atom.value && varies(atom.dividend);
           });
}

} // namespace kiln::ir
