#include "frontend/lower/arrays.h"

#include "frontend/limits.h"
#include "frontend/lower/shapes.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using ir::Op;

/// For an array that cannot be stored: `t * t` reads each element of `t` once.
Array remembering(Context& cx, Array array) {
    if (array.effort.depth > max_depth)
        cx.fail("too-deep",
                "an element of this array is more than " + std::to_string(max_depth) +
                    " operations deep",
                "its length differs per element, so it is recomputed at each use");
    struct Latest {
        Values indices;
        int region = 0;
        Value element;
    };
    array.compute = std::make_shared<const Array::Compute>(
        [compute = array.compute, relaxed = cx.builder.relaxed,
         latest = std::make_shared<Latest>()](ir::Builder& builder, const Values& indices) {
            const llvm::SaveAndRestore contract(builder.relaxed, relaxed);
            if (latest->indices != indices || !builder.is_open(latest->region))
                *latest = {indices, builder.region_id(), (*compute)(builder, indices)};
            return latest->element;
        });
    return array;
}

} // namespace

std::optional<std::size_t> static_size(const ir::Shape& shape) {
    if (!std::ranges::all_of(shape, [](const ir::Extent& e) { return e.constant().has_value(); }))
        return std::nullopt;
    return ir::element_count(shape).constant();
}

bool is_unrolled(const Context& cx, const ir::Shape& shape) {
    const auto is_small = [](const ir::Extent& extent) {
        return static_size({extent}).value_or(max_unrolled_elements + 1) <= max_unrolled_elements;
    };
    return cx.per_element && std::ranges::all_of(shape, is_small) &&
           is_small(ir::element_count(shape));
}

Values indices_at(const ir::Shape& shape, std::size_t position) {
    Values indices(shape.size());
    auto rest = static_cast<std::int64_t>(position);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        const std::int64_t extent = shape[axis].constant().value_or(1);
        indices[axis] = Value::index(rest % extent);
        rest /= extent;
    }
    return indices;
}

Value choose(ir::Builder& builder, const Value& position, std::size_t count,
             llvm::function_ref<Value(std::size_t)> option) {
    // A position that is out of range has already failed its check.
    if (position.is_constant())
        return option(std::min(static_cast<std::size_t>(position.as_integer()), count - 1));
    Value chosen = option(0);
    for (std::size_t i = 1; i < count; ++i) {
        const Value here = Value::index(static_cast<std::int64_t>(i));
        chosen = builder.select(builder.apply(Op::Eq, {position, here}), option(i), chosen);
    }
    return chosen;
}

Value element_at(ir::Builder& builder, const Operand& operand, const Values& indices) {
    if (const auto* scalar = operand.as<Scalar>())
        return scalar->value;
    const auto& array = std::get<Array>(operand.kind);
    if (array.compute)
        return (*array.compute)(builder, indices);
    const bool picks_item =
        !array.items.empty() && std::ranges::all_of(indices, &Value::is_constant);
    if (array.stored && !picks_item)
        return builder.read(array.stored, indices);
    if (array.items.empty())
        return Value::number(array.type, 0);
    return choose(builder, builder.position(array.shape, indices), array.items.size(),
                  [&](std::size_t i) { return array.items[i]; });
}

ir::Sweep map_over(const ir::Shape& shape, const ir::Origin& origin) {
    return {shape, {}, ir::Order::Any, false, {origin}};
}

void require_storable(Context& cx, const ir::Shape& shape) {
    if (cx.extents.varies(shape))
        cx.fail("ragged-array",
                "the shape " + cx.describe(shape) +
                    " differs per element, so this array cannot be stored",
                "it can be read and reduced; a `var` or a result needs extents that every element "
                "shares, such as those of the parameters");
}

Value store(Context& cx, const Array& array, const std::string& origin) {
    if (array.stored)
        return array.stored;
    require_storable(cx, array.shape);
    if (array.compute)
        return cx.builder.sweep(map_over(array.shape, cx.origin(origin)),
                                [&](const Values& indices) {
                                    return Values{(*array.compute)(cx.builder, indices)};
                                })[0];
    return cx.builder.make(ir::Pack{}, array.items, ir::Type::array(array.type, array.shape));
}

Array array_of(Context& cx, ScalarType type, ir::Shape shape, Values items) {
    Array array{type, std::move(shape), false, {}, std::move(items), nullptr};
    constexpr std::size_t max_selected = 4;
    if (!cx.per_element) {
        array.stored = store(cx, array);
    } else if (array.items.size() > max_selected &&
               std::ranges::all_of(array.items, &Value::is_constant)) {
        // A table lookup beats a long chain of selects.
        cx.builder.in_outermost([&] { array.stored = store(cx, array); });
    }
    return array;
}

Values items_of(Context& cx, const Operand& operand) {
    if (const auto* array = operand.as<Array>(); array != nullptr && !array->items.empty())
        return array->items;
    const ir::Shape shape = shape_of(operand);
    Values items(static_size(shape).value_or(0));
    // Each has code of its own: two operands and an operation, say.
    cx.count_inlined(cx.is_inlining() ? 3 * items.size() : 0);
    for (std::size_t i = 0; i < items.size(); ++i)
        items[i] = element_at(cx.builder, operand, indices_at(shape, i));
    return items;
}

Operand reusable(Context& cx, Operand operand) {
    if (is_view(operand))
        return operand;
    const Array& array = *operand.as<Array>();
    if (cx.extents.varies(array.shape))
        return remembering(cx, array);
    Array held = *as_variable(cx, operand).as<Array>();
    held.adapts = array.adapts;
    held.bounds = array.bounds;
    return held;
}

Operand keep(Context& cx, Operand operand) {
    auto* array = std::get_if<Array>(&operand.kind);
    if (array != nullptr && !array->compute && !cx.per_element)
        array->stored = store(cx, *array);
    return reusable(cx, std::move(operand));
}

Operand as_variable(Context& cx, Operand operand) {
    if (const auto* scalar = operand.as<Scalar>())
        return typed(scalar->value);
    if (const auto* array = operand.as<Array>()) {
        if (is_unrolled(cx, array->shape))
            return Array{array->type, array->shape, false, {}, items_of(cx, operand), nullptr};
        return stored_array(store(cx, *array));
    }
    if (const auto* records = operand.as<Records>();
        records != nullptr && cx.per_element && !records->outer.empty())
        cx.fail("array-in-body",
                "code that runs once per element cannot copy " + cx.describe(operand));
    return operand;
}

Operand undefined(Context& cx, const Type& type) {
    const auto* record = std::get_if<ir::RecordPtr>(&type.element);
    const auto leaf = [&](ScalarType element) {
        return type.shape.empty()
                   ? Value::number(element, 0)
                   : cx.builder.make(ir::Undefined{}, {}, ir::Type::array(element, type.shape));
    };
    require_storable(cx, type.shape);
    Values leaves;
    if (record != nullptr)
        for (const ir::Field& field : ir::fields_of(**record))
            leaves.push_back(leaf(field.type));
    else if (is_unrolled(cx, type.shape))
        return as_variable(
            cx,
            broadcast(cx, typed(Value::number(std::get<ScalarType>(type.element), 0)), type.shape));
    else
        leaves.push_back(leaf(std::get<ScalarType>(type.element)));
    std::span<const Value> rest = leaves;
    return as_variable(cx, from_leaves(type, rest));
}

Operand map_elements(Context& cx, Operands operands, ScalarType result,
                     const std::function<Value(ir::Builder&, const Values&)>& function) {
    std::vector<ir::Shape> shapes;
    for (const Operand& operand : operands)
        shapes.push_back(shape_of(operand));
    const ir::Shape shape = common_shape(cx, shapes);
    for (Operand& operand : operands)
        if (operand.as<Array>() != nullptr)
            operand = broadcast(cx, operand, shape);
    Array array = computed_array(result, shape,
                                 [operands, function](ir::Builder& builder, const Values& indices) {
                                     Values elements;
                                     for (const Operand& operand : operands)
                                         elements.push_back(element_at(builder, operand, indices));
                                     return function(builder, elements);
                                 });
    array.effort = effort_of(operands);
    if (shape.empty())
        return typed(element_at(cx.builder, array, {}));
    return is_unrolled(cx, shape) ? as_variable(cx, array) : array;
}

} // namespace kiln::frontend
