#include "frontend/lower/array_builtins.h"

#include "frontend/lower/arithmetic.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/joining.h"
#include "frontend/lower/lengths.h"
#include "frontend/lower/literals.h"
#include "frontend/lower/movement.h"
#include "frontend/lower/reductions.h"
#include "frontend/lower/shapes.h"
#include "frontend/lower/updates.h"

#include <algorithm>
#include <numeric>

namespace kiln::frontend {
namespace {

using Axes = std::vector<std::size_t>;
using ir::Shape;

std::vector<std::int64_t> constants(const BuiltinCall& call, const std::vector<Scalar>& axes) {
    std::vector<std::int64_t> numbers;
    for (const Scalar& axis : axes) {
        if (!axis.value.is_constant())
            call.cx.fail("bad-axis", "an axis must be a constant");
        numbers.push_back(axis.value.as_integer());
    }
    return numbers;
}

std::vector<Scalar> plain_list(const BuiltinCall& call, const ast::Expression& written,
                               const std::string& what) {
    const IntegerList list = call.integers(written, what);
    if (list.follows_ellipsis)
        call.cx.fail("misplaced-ellipsis", "this list cannot start with `...`");
    return list.items;
}

std::optional<std::vector<std::int64_t>> written_axes(const BuiltinCall& call) {
    const ast::Expression* axis = call.keyword("axis");
    if (axis == nullptr)
        return std::nullopt;
    return constants(call, plain_list(call, *axis, "an axis"));
}

std::optional<std::int64_t> written_axis(const BuiltinCall& call) {
    const auto axes = written_axes(call);
    if (axes && axes->size() != 1)
        call.cx.fail("bad-axis", quote(call.name) + " takes one axis");
    return axes ? std::optional(axes->front()) : std::nullopt;
}

/// In ascending order; all of them if none is written.
Axes chosen_axes(const BuiltinCall& call, const Shape& shape) {
    Axes axes;
    const auto written = written_axes(call);
    if (!written) {
        require_known_rank(call.cx, shape, "this " + quote(call.name), "give it `axis=-1`");
        axes.resize(shape.size());
        std::iota(axes.begin(), axes.end(), 0);
        return axes;
    }
    for (const std::int64_t axis : *written)
        axes.push_back(checked_axis(call.cx, shape, axis));
    std::ranges::sort(axes);
    if (std::ranges::adjacent_find(axes) != axes.end())
        call.cx.fail("bad-axis", "an axis is named twice");
    return axes;
}

void require_axes(const BuiltinCall& call, const Operand& x, std::size_t count) {
    const Shape shape = shape_of(x);
    if (count + (is_batched(call.cx, shape) ? 1 : 0) > shape.size())
        call.cx.fail("bad-argument", quote(call.name) + " is given " +
                                         count_of(count, "axis", "axes") + ", but this is " +
                                         call.cx.describe(x));
}

/// Argument `i`, which has `each` numbers for every axis of `x`, or for those after a `...`.
std::vector<Scalar> per_axis(const BuiltinCall& call, std::size_t i, const Operand& x,
                             std::size_t each, const std::string& what) {
    const IntegerList list = call.integers(*call.syntax.operands[i], what);
    const std::size_t count = list.items.size();
    if (!list.follows_ellipsis)
        require_known_rank(call.cx, shape_of(x), "this " + quote(call.name),
                           "start the list with `...`");
    if (list.follows_ellipsis ? count % each != 0 : count != each * shape_of(x).size())
        call.cx.fail(
            "bad-argument",
            quote(call.name) + " takes " + count_of(each, "number") + " per axis, but is given " +
                std::to_string(count) + " for " + call.cx.describe(x),
            each == 2 ? "list a `before` and an `after` for each axis: `pad(a, [1, 1, 0, 0])`"
                      : "");
    require_axes(call, x, count / each);
    return list.items;
}

Operand flattened(const BuiltinCall& call, const Operand& x) {
    require_known_rank(call.cx, shape_of(x), "this " + quote(call.name), "give it `axis=-1`");
    return reshape(call.cx, x, {ir::element_count(shape_of(x))});
}

/// Its arguments, or the items of its one list.
Operands parts_of(const BuiltinCall& call) {
    const ast::Expression& first = uncommented(*call.syntax.operands[0]);
    if (call.size() > 1 || first.as<ast::ArrayLiteral>() == nullptr || first.operands.empty())
        return call.numbers();
    Operands parts;
    for (const ast::Expr& part : first.operands)
        parts.push_back(call.number(*part));
    return parts;
}

Operand lower_reshape(const BuiltinCall& call) {
    Context& cx = call.cx;
    const Operand x = call.number(0);
    const Shape source = shape_of(x);
    IntegerList list = call.integers(*call.syntax.operands[1], "an extent");
    const Shape leading = call.leading_axes(list);
    if (!list.follows_ellipsis)
        require_known_rank(cx, source, "this `reshape`", "start the shape with `...`");
    if (source.size() < leading.size() || take(source, leading.size()) != leading)
        cx.fail("shape-mismatch", cx.describe(x) + " does not start with the axes of `...`");
    if (list.wildcards.size() > 1)
        cx.fail("bad-extent", "only one extent can be -1");
    for (const std::size_t place : list.wildcards)
        list.items[place] = scalar_of(cx, 1);
    Shape shape = checked_shape(cx, list.items);
    for (const std::size_t place : list.wildcards)
        shape[place] = inferred_extent(cx, drop(source, leading.size()), shape);
    check_axes(cx, ir::join(leading, shape));
    return reshape(cx, x, ir::join(leading, shape));
}

Operand lower_permute(const BuiltinCall& call) {
    const Operand x = call.number(0);
    return permute(call.cx, x, constants(call, per_axis(call, 1, x, 1, "an axis")));
}

Operand lower_expand(const BuiltinCall& call) {
    const Operand x = call.number(0);
    return expand(call.cx, x, call.shape(1));
}

Operand lower_pad(const BuiltinCall& call) {
    Context& cx = call.cx;
    const Operand x = call.number(0);
    const std::vector<Scalar> pads = per_axis(call, 1, x, 2, "a pad");
    const ast::Expression* value = call.keyword("value");
    if (const ast::Expression* mode = call.keyword("mode")) {
        const auto* name = uncommented(*mode).as<ast::Reference>();
        if (name == nullptr || name->name != "edge" || value != nullptr)
            cx.fail("bad-argument", "`pad` takes either `mode=edge` or `value=`",
                    "`edge` has no quotes; to wrap around, use `roll` or `concat`");
        return pad_with_edges(cx, x, pads);
    }
    if (value == nullptr)
        return pad(cx, x, pads, Value::number(element_type(x), 0));
    const Operand filler = call.number(*value);
    const ScalarType type = adapts(x) ? common_type(cx, {x, filler}) : element_type(x);
    return pad(cx, adapt(cx, x, type), pads,
               convert(cx, filler, {type, {}}, "the value of this `pad`").as<Scalar>()->value);
}

Operand lower_shrink(const BuiltinCall& call) {
    const Operand x = call.number(0);
    const std::vector<Scalar> offsets = per_axis(call, 1, x, 1, "an offset");
    const std::vector<Scalar> sizes = per_axis(call, 2, x, 1, "a size");
    if (offsets.size() != sizes.size())
        call.cx.fail("bad-argument", "`shrink` takes as many offsets as sizes");
    return shrink(call.cx, x, offsets, sizes);
}

Operand lower_windows(const BuiltinCall& call) {
    const Operand x = call.number(0);
    const std::vector<Scalar> sizes = call.integers(*call.syntax.operands[1], "a size").items;
    require_axes(call, x, sizes.size());
    return windows(call.cx, x, sizes);
}

Operand lower_stack(const BuiltinCall& call) {
    const Operands parts = parts_of(call);
    const std::int64_t axis = written_axis(call).value_or(0);
    return shape_of(parts[0]).empty() && (axis == 0 || axis == -1) ? list_of(call.cx, parts)
                                                                   : stack(call.cx, parts, axis);
}

Operand lower_concat(const BuiltinCall& call) {
    const Operands parts = parts_of(call);
    return concat(call.cx, parts, written_axis(call).value_or(0));
}

Operand lower_flip(const BuiltinCall& call) {
    const Operand x = call.number(0);
    return flip(call.cx, x, chosen_axes(call, shape_of(x)));
}

Operand lower_roll(const BuiltinCall& call) {
    Context& cx = call.cx;
    Operand x = call.number(0);
    const std::vector<Scalar> shifts = plain_list(call, *call.syntax.operands[1], "a shift");
    const auto axes = written_axes(call);
    if (shifts.size() != 1 && (!axes || shifts.size() != axes->size()))
        cx.fail("bad-argument", "`roll` takes one shift, or one for each axis in `axis=`");
    if (!axes)
        return reshape(cx, roll(cx, flattened(call, x), shifts[0], 0), shape_of(x));
    for (std::size_t i = 0; i < axes->size(); ++i)
        x = roll(cx, x, shifts[i % shifts.size()], checked_axis(cx, shape_of(x), (*axes)[i]));
    return x;
}

Operand lower_cumsum(const BuiltinCall& call) {
    const Operand x = call.number(0);
    const std::optional<std::int64_t> axis = written_axis(call);
    return axis ? cumsum(call.cx, x, checked_axis(call.cx, shape_of(x), *axis))
                : cumsum(call.cx, flattened(call, x), 0);
}

Operand lower_scatter_add(const BuiltinCall& call) {
    const Operands x = call.numbers();
    return scatter_add(call.cx, x[0], x[1], x[2]);
}

Operand lower_reduction(const BuiltinCall& call) {
    Context& cx = call.cx;
    const Operand x = call.argument(0);
    require_numeric(cx, x, "the argument of " + quote(call.name));
    const bool keeps = call.flag("keepdims");
    const bool is_whole = call.keyword("axis") == nullptr;
    Shape shape = shape_of(x);
    const Axes axes = is_whole && !keeps ? Axes() : chosen_axes(call, shape);
    const Operand result =
        is_whole ? reduce(cx, call.name, x) : reduce_along(cx, call.name, x, axes);
    for (const std::size_t axis : axes)
        shape[axis] = 1;
    return keeps ? reshape(cx, result, shape) : result;
}

Builtin reduction_or(ir::Op op) {
    const auto lower = [op](const BuiltinCall& call) {
        if (call.size() == 1)
            return lower_reduction(call);
        if (call.syntax.operands.size() > 2)
            call.cx.fail("bad-argument",
                         quote(call.name) + " of two arguments is elementwise, and has no axis");
        return apply(call.cx, op, call.numbers(), call.name);
    };
    return {1, 2, lower, {"axis", "keepdims"}};
}

} // namespace

std::map<std::string, Builtin> array_builtins() {
    std::map<std::string, Builtin> table = {
        {"reshape", {2, 2, lower_reshape}},
        {"permute", {2, 2, lower_permute}},
        {"expand", {2, 2, lower_expand}},
        {"pad", {2, 2, lower_pad, {"value", "mode"}}},
        {"shrink", {3, 3, lower_shrink}},
        {"windows", {2, 2, lower_windows}},
        {"stack", {1, any_number, lower_stack, {"axis"}}},
        {"concat", {1, any_number, lower_concat, {"axis"}}},
        {"flip", {1, 1, lower_flip, {"axis"}}},
        {"roll", {2, 2, lower_roll, {"axis"}}},
        {"cumsum", {1, 1, lower_cumsum, {"axis"}}},
        {"scatter_add", {3, 3, lower_scatter_add}},
        {"min", reduction_or(ir::Op::Min)},
        {"max", reduction_or(ir::Op::Max)},
    };
    for (const std::string_view name : reduction_names())
        table.emplace(name, Builtin{1, 1, lower_reduction, {"axis", "keepdims"}});
    return table;
}

} // namespace kiln::frontend
