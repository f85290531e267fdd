#include "frontend/lower/shapes.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/hints.h"
#include "frontend/lower/lengths.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using ir::Extent;
using ir::Op;
using ir::Shape;

/// `x[:1]` counts, although it is empty if `x` is.
bool is_one(const Context& cx, const Extent& extent) {
    return cx.extents.nominal(extent) == 1;
}

void check_length(Context& cx, const Extent& own, const Extent& wanted, bool may_be_one) {
    if (own == wanted)
        return;
    ir::Builder& builder = cx.builder;
    const Values lengths = {builder.extent(own), builder.extent(wanted)};
    Value holds = builder.apply(Op::Eq, lengths);
    if (may_be_one)
        holds =
            builder.apply(Op::Or, {holds, builder.apply(Op::Eq, {lengths[0], Value::index(1)})});
    cx.check(holds, KILN_ERROR_VALUE, {"an axis has ", " elements where ", " are needed"}, lengths);
}

/// Of two extents that broadcast together, whether the result is better described by the second.
bool is_preferred(const Context& cx, const Extent& chosen, const Extent& other) {
    if (is_one(cx, other))
        return chosen == 1;
    return is_one(cx, chosen) || cx.extents.nominal(chosen) == other ||
           (cx.extents.varies({chosen}) && !cx.extents.varies({other}));
}

[[noreturn]] void fail_to_broadcast(Context& cx, const Shape& a, const Shape& b) {
    cx.fail(
        "shape-mismatch",
        "the shapes " + cx.describe(a) + " and " + cx.describe(b) + " do not match",
        is_batched(cx, a) || is_batched(cx, b)
            ? "`...` can only meet `...` at the same place; `x[..., None]` adds an axis after it"
            : broadcast_hint(cx, a, b));
}

} // namespace

bool is_batched(const Context& cx, const Shape& shape) {
    return !shape.empty() && cx.extents.involves_batch(shape[0]);
}

void require_known_rank(Context& cx, const Shape& shape, const std::string& what,
                        const std::string& hint) {
    if (is_batched(cx, shape))
        cx.fail("batch-axes", what + " depends on the axes that `...` stands for", hint);
}

std::size_t checked_axis(Context& cx, const Shape& shape, std::int64_t axis) {
    const std::int64_t rank = std::ssize(shape);
    const std::string name = "axis " + std::to_string(axis);
    if (axis >= 0 || axis <= -rank)
        require_known_rank(cx, shape, name, "count the named axes from the end, as in `axis=-1`");
    if (axis < -rank || axis >= rank)
        cx.fail("bad-axis",
                name + " is out of range for " + count_of(shape.size(), "axis", "axes"));
    return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

bool agree(Context& cx, const Shape& own, const Shape& wanted) {
    if (own.size() != wanted.size())
        return false;
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
        const Extent difference = cx.extents.nominal(own[axis] - wanted[axis]);
        if (difference != 0 && !cx.extents.is_computed(difference))
            return false;
        check_length(cx, own[axis], wanted[axis], false);
    }
    return true;
}

std::optional<Operand> with_shape(Context& cx, const Operand& operand, const Shape& shape) {
    if (shape_of(operand) == shape)
        return operand;
    if (!agree(cx, shape_of(operand), shape))
        return std::nullopt;
    if (const auto* records = operand.as<Records>();
        records != nullptr && (!records->inner.empty() || cx.per_element))
        return std::nullopt;
    return moved(cx, operand, shape, [](ir::Builder&, const Values& indices) { return indices; });
}

bool broadcasts_to(Context& cx, const Shape& own, const Shape& wanted) {
    if (own.size() > wanted.size())
        return false;
    const Shape met = drop(wanted, wanted.size() - own.size());
    if (is_batched(cx, own) != is_batched(cx, met) ||
        (is_batched(cx, own) && own.size() != wanted.size()))
        return false;
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
        if (is_one(cx, own[axis]) && own[axis] != 1)
            check_length(cx, own[axis], met[axis], true);
        else if (own[axis] != 1 && !agree(cx, {own[axis]}, {met[axis]}))
            return false;
    }
    return true;
}

Shape common_shape(Context& cx, const std::vector<Shape>& shapes) {
    Shape common;
    for (const Shape& shape : shapes) {
        const Shape before = common;
        if (shape.size() > common.size())
            common = ir::join(take(shape, shape.size() - common.size()), common);
        for (auto chosen = common.end() - std::ssize(shape); const Extent& extent : shape) {
            *chosen = is_preferred(cx, *chosen, extent) ? extent : *chosen;
            ++chosen;
        }
        if (!broadcasts_to(cx, before, common) || !broadcasts_to(cx, shape, common))
            fail_to_broadcast(cx, before, shape);
    }
    if (!std::ranges::contains(shapes, common) && common.size() > 1)
        check_size(cx, common);
    return common;
}

Locate stretching(const Context& cx, const Shape& own, const Shape& shape) {
    std::vector<bool> repeats;
    for (const Extent& extent : own)
        repeats.push_back(own != shape && is_one(cx, extent));
    return [repeats](ir::Builder&, const Values& indices) {
        Values located(indices.end() - std::ssize(repeats), indices.end());
        for (std::size_t axis = 0; axis < located.size(); ++axis)
            located[axis] = repeats[axis] ? Value::index(0) : located[axis];
        return located;
    };
}

Operand broadcast(Context& cx, const Operand& operand, const Shape& shape) {
    const Shape own = shape_of(operand);
    if (own == shape)
        return operand;
    const auto long_axes = [&](const Shape& axes) {
        return std::ranges::count_if(axes, [&](const Extent& e) { return !is_one(cx, e); });
    };
    return moved(cx, long_axes(own) < long_axes(shape) ? reusable(cx, operand) : operand, shape,
                 stretching(cx, own, shape));
}

} // namespace kiln::frontend
