#include "frontend/lower/updates.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/folds.h"
#include "frontend/lower/reductions.h"
#include "frontend/lower/shapes.h"
#include "ir/folding.h"

namespace kiln::frontend {
namespace {

using ir::Builder;
using ir::Op;
using ir::Shape;

/// Writes `value` to the selected elements, or combines it with them.
struct Write {
    std::string name;
    const Selection& selection;
    Operand value;
    std::optional<Op> combine;
};

/// `body` gives an element, then its indices in `array`. With no axes, `part` is one element.
Value replace(Builder& builder, const Value& array, const Shape& part, const ir::Origin& origin,
              ir::Fills fills, llvm::function_ref<Values(const Values&)> body) {
    if (part.empty()) {
        const Values placed = body({});
        return builder.update(array, placed[0], std::span(placed).subspan(1));
    }
    ir::Sweep sweep = map_over(part, origin);
    sweep.fills = fills;
    return builder.replace_part(array, sweep, body);
}

Value is_same_place(Builder& builder, const Values& a, const Values& b) {
    Value same = Value::boolean(true);
    for (std::size_t axis = 0; axis < a.size(); ++axis) {
        const Value equal = builder.apply(Op::Eq, {a[axis], b[axis]});
        if (equal == Value::boolean(false))
            return equal;
        same = builder.apply(Op::And, {same, equal});
    }
    return same;
}

Array write_items(Context& cx, const Array& array, const Write& write) {
    Builder& b = cx.builder;
    Values items = items_of(cx, array);
    for (std::size_t k = 0; k < static_size(write.selection.shape); ++k) {
        const Values indices = indices_at(write.selection.shape, k);
        const Values target = write.selection.locate(b, indices);
        const Value value = element_at(b, write.value, indices);
        for (std::size_t i = 0; i < items.size(); ++i)
            if (const Value hit = is_same_place(b, target, indices_at(array.shape, i));
                hit != Value::boolean(false))
                items[i] = b.select(
                    hit, write.combine ? b.apply(*write.combine, {items[i], value}) : value,
                    items[i]);
    }
    return array_of(cx, array.type, array.shape, items);
}

Value write_stored(Context& cx, const Value& array, const Write& write) {
    Builder& b = cx.builder;
    const Selection& selection = write.selection;
    const Operand value = selection.irregular_axes > 0 ? reusable(cx, write.value) : write.value;
    const Nest nest{cx.origin(write.name), false};
    const Shape ordered = take(selection.shape, selection.irregular_axes);
    note_fold_over(cx, ordered);
    const auto step = [&](const Values& outer, const Values& carried) {
        const auto place = [&](const Values& inner) {
            const Values indices = ir::join(outer, inner);
            Value element = element_at(b, value, indices);
            const Values target = selection.locate(b, indices);
            if (write.combine)
                element = b.apply(*write.combine, {b.read(carried[0], target), element});
            return ir::join({element}, target);
        };
        return Values{replace(b, carried[0], drop(selection.shape, ordered.size()), nest.origin,
                              selection.fills, place)};
    };
    return in_order(b, nest, "its indices may repeat", ordered, {array}, step)[0];
}

Array written(Context& cx, const Array& array, const Write& write) {
    if (!array.stored && is_unrolled(cx, array.shape) && is_unrolled(cx, write.selection.shape))
        return write_items(cx, array, write);
    return stored_array(write_stored(cx, store(cx, array), write));
}

/// Of the terms of `shape`, along its first axis.
Value running_sums(Builder& b, const Nest& nest, ScalarType type, const Shape& shape, Term term) {
    const std::string why = "each sum needs the one before it";
    const Value empty = b.make(ir::Undefined{}, {}, ir::Type::array(type, shape));
    if (shape.size() == 1)
        return in_order(b, nest, why, shape, {empty, ir::identity_of(ir::Combiner::Sum, type)},
                        [&](const Values& index, const Values& carried) {
                            const Value total = b.apply(Op::Add, {carried[1], term(index)});
                            return Values{b.update(carried[0], total, index), total};
                        })[0];
    const auto add_row = [&](const Values& row, const Values& sums) {
        const auto place = [&](const Values& rest) {
            const Values indices = ir::join(row, rest);
            Value own = term(indices);
            const auto added = [&] {
                const Value above = b.apply(Op::Sub, {row[0], Value::index(1)});
                return b.apply(Op::Add, {b.read(sums[0], ir::join({above}, rest)), own});
            };
            const Value is_later = b.apply(Op::Lt, {Value::index(0), row[0]});
            return ir::join({choose_side(b, is_later, added, [&] { return own; })}, indices);
        };
        return Values{replace(b, sums[0], drop(shape, 1), nest.origin, ir::Fills::Part, place)};
    };
    return in_order(b, nest, why, {shape[0]}, {empty}, add_row)[0];
}

Array running_items(Context& cx, const Operand& terms, std::size_t axis) {
    const Shape shape = shape_of(terms);
    const std::size_t row = static_size(drop(shape, axis + 1)).value_or(0);
    Values items = items_of(cx, terms);
    for (std::size_t i = 0; i < items.size(); ++i)
        if (indices_at(shape, i)[axis] != Value::index(0))
            items[i] = cx.builder.apply(Op::Add, {items[i - row], items[i]});
    return array_of(cx, element_type(terms), shape, items);
}

} // namespace

Operand with_selection(Context& cx, const Operand& operand, const Selection& selection,
                       const Operand& value) {
    if (selection.fills == ir::Fills::Whole)
        return value;
    if (const auto* array = operand.as<Array>())
        return written(cx, *array, {"assign", selection, value, std::nullopt});
    if (shape_of(operand).empty())
        cx.fail("not-assignable", "a scalar cannot be assigned to through `None`");
    Records records = *operand.as<Records>();
    const Values fields = field_values(cx, value, selection.shape);
    for (std::size_t i = 0; i < fields.size(); ++i) {
        const Operand field =
            selection.shape.empty() ? Operand(typed(fields[i])) : stored_array(fields[i]);
        records.fields[i] =
            write_stored(cx, records.fields[i], {"assign", selection, field, std::nullopt});
    }
    return records;
}

Operand scatter_add(Context& cx, const Operand& base, const Operand& indices,
                    const Operand& values) {
    const Selection selection = scattered_selection(cx, base, indices);
    const ScalarType type = adapts(base) ? common_type(cx, {base, values}) : element_type(base);
    const Operand terms = spread(cx, values, {type, selection.shape}, "what `scatter_add` adds");
    return written(cx, *adapt(cx, base, type).as<Array>(),
                   {"scatter_add", selection, terms, operation_of(ir::Combiner::Sum, type)});
}

Operand cumsum(Context& cx, const Operand& operand, std::size_t axis) {
    const Shape shape = shape_of(operand);
    require_storable(cx, shape);
    const ScalarType type = term_type("sum", element_type(operand));
    const Operand terms = cast(cx, reusable(cx, operand), type);
    if (is_unrolled(cx, shape))
        return running_items(cx, terms, axis);
    Builder& b = cx.builder;
    const Nest nest{cx.origin("cumsum"), false};
    const auto sums = [&](const Values& outer) {
        return Values{running_sums(b, nest, type, drop(shape, axis), [&](const Values& inner) {
            return element_at(b, terms, ir::join(outer, inner));
        })};
    };
    return stored_array(axis == 0 ? sums({})[0]
                                  : b.sweep(map_over(take(shape, axis), nest.origin), sums)[0]);
}

} // namespace kiln::frontend
