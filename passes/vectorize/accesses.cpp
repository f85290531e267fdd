#include "passes/vectorize/accesses.h"

#include "passes/nests/short_loops.h"

namespace kiln::passes {

using namespace ir;

Accesses::Accesses(Rewriter& rewriter, IndexAlgebra& algebra, const Node& walk, Value first)
    : rewriter_(rewriter), algebra_(algebra), walk_(walk), first_(std::move(first)),
      lanes_(algebra, walk.body(), walk.body().parameters[0]) {}

Accesses::Pattern Accesses::pattern_of(const Node& access, const Value& mask) {
    const Value& position = walk_.body().parameters[0];
    const Extent index = algebra_.of(access.operands[1]);
    const std::optional<Extent> stride = lanes_.stride(access.operands[1]);
    if (!stride && walk_.as<Walk>()->period > 1)
        return periodic_pattern(index);
    // What a loop carries is a vector even where its lanes are equal.
    if (!stride || algebra_.has_atom(index, [&](const IndexAlgebra::Atom& atom) {
            return atom.value && atom.value != position && rewriter_.mapped(atom.value).is_vector();
        }))
        return {};
    if (mask) {
        if (*stride != 1 || access.is<Store>())
            return {};
        // Lanes that are masked off may lie outside any array but one of the walk's own size.
        const bool is_own =
            access.operands[1] == position &&
            element_count(access.operands[0].type().shape) == walk_.as<Walk>()->count();
        return {Access::Contiguous, at_first_lane(index), is_own ? Values() : Values{mask}};
    }
    if (*stride == 1)
        return {Access::Contiguous, at_first_lane(index), {}};
    if (const std::optional<Pattern> column = as_column(access, *stride))
        return *column;
    return {Access::Strided, at_first_lane(index), {at_first_lane(*stride)}};
}

Value Accesses::at_first_lane(const Extent& index) {
    return algebra_.build(rewriter_.builder(), index, [&](const Value& atom) {
        return atom == walk_.body().parameters[0] ? first_ : rewriter_.mapped(atom);
    });
}

Accesses::Pattern Accesses::periodic_pattern(const Extent& index) {
    const Extent position = algebra_.of(walk_.body().parameters[0]);
    const Extent period = walk_.as<Walk>()->period;
    const Extent row = algebra_.quotient(position, period);
    if (!lanes_.varies(index - row))
        return {Access::Repeated, at_first_lane(index), {}};
    const Extent first = index - (position - row * period);
    return lanes_.varies(first) ? Pattern() : Pattern{Access::Cyclic, at_first_lane(first), {}};
}

/// Each lane has a short row to itself, so whole vectors of rows may be written back.
std::optional<Accesses::Pattern> Accesses::as_column(const Node& store, const Extent& stride) {
    const Shape& shape = store.operands[0].type().shape;
    if (!store.is<Store>() || !is_short(stride) || shape.size() < 2 || shape.back() != stride)
        return std::nullopt;
    for (std::int64_t column = 0; column < stride.constant(); ++column)
        if (const std::optional<Extent> row =
                (algebra_.of(store.operands[1]) - column).divided_by(stride))
            return Pattern{
                Access::Column, at_first_lane(*row), {at_first_lane(stride), Value::index(column)}};
    return std::nullopt;
}

} // namespace kiln::passes
