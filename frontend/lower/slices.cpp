#include "frontend/lower/slices.h"

#include "frontend/lower/arithmetic.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/lengths.h"

namespace kiln::frontend {
namespace {

using ir::Extent;
using ir::Op;

/// A place between two elements, which may lie past either end.
struct CutPoint {
    Scalar place;
    bool is_from_end = false;
};

Scalar arithmetic(Context& cx, Op op, const Scalar& a, const Scalar& b) {
    const Scalar result = *apply(cx, op, {a, b}, "a slice").as<Scalar>();
    const std::optional<Extent> exact = exact_extent(result);
    return exact ? scalar_of(cx, *exact) : result;
}

Scalar at_most(Context& cx, const Scalar& number, const Scalar& limit) {
    const std::optional<Extent> exact = exact_extent(number);
    const std::optional<Extent> exact_limit = exact_extent(limit);
    if (exact && exact_limit)
        return scalar_of(cx, cx.extents.at_most(*exact, *exact_limit));
    return is_at_most(cx, number, limit) == Value::boolean(true)
               ? number
               : arithmetic(cx, Op::Min, number, limit);
}

Extent at_least_zero(Context& cx, const Scalar& number) {
    if (const std::optional<Extent> exact = exact_extent(number))
        return cx.extents.at_least_zero(*exact);
    const Scalar zero = scalar_of(cx, 0);
    const bool is_known = is_at_most(cx, zero, number) == Value::boolean(true);
    return cx.extents.extent_of(is_known ? number : arithmetic(cx, Op::Max, number, zero),
                                cx.per_element);
}

/// Before the element that `bound` names, or after it for a slice that runs backwards.
CutPoint cut_at(Context& cx, const Subscript& bound, const Extent& extent, bool after) {
    Scalar index = to_index(cx, bound.value, "the bound of a slice");
    if (index.value.is_constant()) {
        // No axis is this long, and sums of such bounds cannot overflow.
        constexpr std::int64_t farthest = std::int64_t{1} << 60;
        index = scalar_of(cx, std::clamp(index.value.as_integer(), -farthest, farthest));
    }
    if (counts_from_end(bound))
        return {scalar_of(cx, extent + index.value.as_integer() + (after ? 1 : 0)), true};
    cx.require(is_at_most(cx, scalar_of(cx, 0), index), "index-range", KILN_ERROR_INDEX,
               {"the bound ", " of a slice is negative; only a literal counts from the end"},
               {index.value});
    if (cx.extents.inputs.contains(index.value))
        index = scalar_of(cx, cx.extents.extent_of(index, false));
    // Clamping first keeps the sum from wrapping.
    if (after && !index.value.is_constant())
        index = at_most(cx, index, scalar_of(cx, extent));
    return {after ? arithmetic(cx, Op::Add, index, scalar_of(cx, 1)) : index, false};
}

/// How many of `count` elements a stride meets.
Extent strided_length(Context& cx, const Extent& count, std::int64_t stride) {
    const auto constant = count.terms().find({});
    const std::int64_t extra = constant != count.terms().end() ? constant->second : 0;
    if (const std::optional<Extent> whole = (count - extra).divided_by(stride))
        return *whole + llvm::divideCeilSigned(extra, stride);
    return cx.extents.quotient(count + (stride - 1), stride);
}

} // namespace

Value Span::index(ir::Builder& builder, const Value& position) const {
    const Value offset = builder.apply(Op::Mul, {position, Value::index(std::abs(step))});
    return step > 0 ? builder.apply(Op::Add, {offset, first})
                    : builder.apply(Op::Sub, {first, offset});
}

Span span_of(Context& cx, const Slice& slice, const Extent& extent) {
    const bool backwards = slice.step < 0;
    const Scalar whole = scalar_of(cx, extent);
    CutPoint low{scalar_of(cx, 0), false};
    CutPoint high{whole, true};
    if (slice.start)
        (backwards ? high : low) = cut_at(cx, *slice.start, extent, backwards);
    if (slice.stop)
        (backwards ? low : high) = cut_at(cx, *slice.stop, extent, backwards);

    const Scalar end = high.is_from_end ? high.place : at_most(cx, high.place, whole);
    Scalar distance = arithmetic(cx, Op::Sub, end, low.place);
    if (low.is_from_end)
        distance = at_most(cx, distance, end);
    const Extent count = exact_extent(distance) == extent ? extent : at_least_zero(cx, distance);

    Value first = low.place.value;
    if (backwards)
        first = arithmetic(cx, Op::Sub, end, scalar_of(cx, 1)).value;
    else if (low.is_from_end)
        first = cx.builder.extent(at_least_zero(cx, low.place));
    return {strided_length(cx, count, std::abs(slice.step)), first, slice.step};
}

bool trims_borders(const Slice& slice) {
    const auto is_constant = [](const Subscript& bound) {
        return bound.value.as<Scalar>()->value.is_constant() && !counts_from_end(bound);
    };
    return slice.step == 1 && (!slice.start || is_constant(*slice.start)) &&
           (!slice.stop || counts_from_end(*slice.stop));
}

} // namespace kiln::frontend
