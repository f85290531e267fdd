#include "frontend/lower/views.h"

#include "frontend/limits.h"
#include "frontend/lower/arrays.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

/// The code for an element doubles with each `a = concat(a, a)`, so at some point it is stored.
constexpr std::int64_t max_cheap_steps = 256;

Operand affordable(Context& cx, const Operand& operand) {
    const auto* array = operand.as<Array>();
    if (array == nullptr || array->effort.steps <= max_cheap_steps)
        return operand;
    if (cx.extents.varies(array->shape)) {
        if (array->effort.steps > max_recomputed_steps)
            cx.fail("too-large",
                    "an element of this array takes more than " +
                        std::to_string(max_recomputed_steps) + " operations",
                    "its length differs per element, so it is recomputed at each use");
        return operand;
    }
    Array costly = *array;
    costly.only_moves = false;
    return reusable(cx, costly);
}

Records moved_records(Context& cx, Records records, const ir::Shape& shape, const Locate& locate) {
    ir::Builder& builder = cx.builder;
    const auto read = [&](const Values& indices) {
        const Values located = locate(builder, indices);
        Values fields;
        for (const Value& field : records.fields)
            fields.push_back(builder.read(field, located));
        return fields;
    };
    if (cx.per_element && !shape.empty())
        cx.fail("array-in-body", "code that runs once per element cannot copy records",
                "take the field first, as in `pts.x[a:b]`");
    records.fields = shape.empty() ? read({}) : builder.sweep(map_over(shape, cx.origin()), read);
    records.outer = shape;
    return records;
}

} // namespace

Operand moved(Context& cx, const Operand& source, const ir::Shape& shape, const Locate& locate) {
    if (const auto* records = source.as<Records>())
        return moved_records(cx, *records, shape, locate);
    if (source.as<Scalar>() != nullptr && shape.empty())
        return source;
    Array array = combined(cx, {source}, shape,
                           [locate](ir::Builder& b, const Operands& from, const Values& indices) {
                               return element_at(b, from[0], locate(b, indices));
                           });
    if (const auto* original = source.as<Array>()) {
        array.bounds = bounds_of(any_element(source));
        array.adapts = original->adapts && (is_float(array.type) || array.bounds.has_value());
    }
    if (shape.empty())
        return Scalar{element_at(cx.builder, array, {}), array.adapts, array.bounds};
    return array;
}

Array combined(Context& cx, Operands sources, const ir::Shape& shape, const Pick& pick, int reads) {
    for (Operand& source : sources)
        source = affordable(cx, source);
    Array array = computed_array(element_type(sources[0]), shape,
                                 [sources, pick](ir::Builder& builder, const Values& indices) {
                                     return pick(builder, sources, indices);
                                 });
    array.only_moves = std::ranges::all_of(sources, is_view);
    array.effort = effort_of(sources);
    array.effort.steps = reads * (array.effort.steps + std::ssize(sources) - 1); // and the choices
    return array;
}

Value choose_side(ir::Builder& builder, const Value& condition,
                  llvm::function_ref<Value()> then_side, llvm::function_ref<Value()> else_side) {
    if (condition.is_constant())
        return condition.as_integer() != 0 ? then_side() : else_side();
    const auto region = [&](llvm::function_ref<Value()> side) {
        builder.open();
        return builder.close({side()});
    };
    ir::Region first = region(then_side);
    return builder.branch(condition, std::move(first), region(else_side))[0];
}

} // namespace kiln::frontend
