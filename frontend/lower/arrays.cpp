#include "frontend/lower/arrays.h"

#include "frontend/limits.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using ir::Op;

ir::Sweep map_over(const Context& cx, const ir::Shape& shape, const std::string& origin = "map") {
    return {shape, {}, ir::Order::Any, false, {{origin, cx.here()}}};
}

std::size_t unrolled_size(Context& cx, const Type& type) {
    const std::optional<std::size_t> size = static_size(type.shape);
    if (!size || *size > max_unrolled_elements)
        cx.fail("array-in-body",
                "code that runs once per element cannot work on the whole of " + type.str(),
                "index it, or compute this beforehand; only arrays of at most " +
                    std::to_string(max_unrolled_elements) + " elements can be used whole");
    return *size;
}

Value reshaped_copy(Context& cx, const Value& array, const ir::Shape& shape) {
    return cx.builder.sweep(map_over(cx, shape), [&](const Values& indices) {
        return Values{cx.builder.read(array, indices)};
    })[0];
}

} // namespace

std::optional<std::size_t> static_size(const ir::Shape& shape) {
    if (!std::ranges::all_of(shape, [](const ir::Extent& e) { return e.constant().has_value(); }))
        return std::nullopt;
    return ir::element_count(shape).constant();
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

Value store(Context& cx, const Array& array) {
    if (array.stored)
        return array.stored;
    if (array.compute)
        return cx.builder.sweep(map_over(cx, array.shape), [&](const Values& indices) {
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
    const Type type = type_of(operand);
    Values items(unrolled_size(cx, type));
    for (std::size_t i = 0; i < items.size(); ++i)
        items[i] = element_at(cx.builder, operand, indices_at(type.shape, i));
    return items;
}

Operand keep(Context& cx, Operand operand) {
    if (auto* array = std::get_if<Array>(&operand.kind); array != nullptr && !cx.per_element) {
        array->stored = store(cx, *array);
        array->compute = nullptr;
    }
    return operand;
}

Operand as_variable(Context& cx, Operand operand) {
    if (const auto* scalar = operand.as<Scalar>())
        return typed(scalar->value);
    if (const auto* array = operand.as<Array>()) {
        if (cx.per_element)
            return Array{array->type, array->shape, false, {}, items_of(cx, operand), nullptr};
        return stored_array(store(cx, *array));
    }
    if (const auto* records = operand.as<Records>();
        records != nullptr && cx.per_element && !records->outer.empty())
        cx.fail("array-in-body",
                "code that runs once per element cannot copy " + describe(operand));
    return operand;
}

Operand undefined(Context& cx, const Type& type) {
    const auto* record = std::get_if<ir::RecordPtr>(&type.element);
    const auto leaf = [&](ScalarType element) {
        return type.shape.empty()
                   ? Value::number(element, 0)
                   : cx.builder.make(ir::Undefined{}, {}, ir::Type::array(element, type.shape));
    };
    Values leaves;
    if (record != nullptr)
        for (const ir::Field& field : ir::fields_of(**record))
            leaves.push_back(leaf(field.type));
    else if (cx.per_element)
        return as_variable(
            cx,
            broadcast(cx, typed(Value::number(std::get<ScalarType>(type.element), 0)), type.shape));
    else
        leaves.push_back(leaf(std::get<ScalarType>(type.element)));
    std::span<const Value> rest = leaves;
    return as_variable(cx, from_leaves(type, rest));
}

std::optional<Operand> with_shape(Context& cx, const Operand& operand, const ir::Shape& shape) {
    const ir::Shape own = shape_of(operand);
    if (own == shape)
        return operand;
    if (own.size() != shape.size())
        return std::nullopt;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (own[axis] == shape[axis])
            continue;
        if (!cx.extents.is_computed(own[axis] - shape[axis]))
            return std::nullopt;
        const Values lengths = {cx.builder.extent(own[axis]), cx.builder.extent(shape[axis])};
        cx.check(cx.builder.apply(Op::Eq, lengths), KILN_ERROR_VALUE,
                 {"an axis has ", " elements where ", " are needed"}, lengths);
    }
    if (const auto* records = operand.as<Records>()) {
        if (!records->inner.empty() || cx.per_element)
            return std::nullopt;
        Records copy = *records;
        copy.outer = shape;
        for (Value& field : copy.fields)
            field = reshaped_copy(cx, field, shape);
        return copy;
    }
    return computed_array(element_type(operand), shape,
                          [operand](ir::Builder& builder, const Values& indices) {
                              return element_at(builder, operand, indices);
                          });
}

ir::Shape unify_shapes(Context& cx, Operands& operands) {
    ir::Shape shape;
    for (Operand& operand : operands) {
        if (shape.empty())
            shape = shape_of(operand);
        if (shape_of(operand).empty())
            continue;
        std::optional<Operand> matched = with_shape(cx, operand, shape);
        if (!matched)
            cx.fail("shape-mismatch",
                    "the shapes " + ir::to_string(shape) + " and " +
                        ir::to_string(shape_of(operand)) + " do not match",
                    "arrays in one operation need the same extents, under the same names; named "
                    "axes do not broadcast");
        operand = std::move(*matched);
    }
    return shape;
}

Operand map_elements(Context& cx, Operands operands, ScalarType result,
                     const std::function<Value(ir::Builder&, const Values&)>& function) {
    const ir::Shape shape = unify_shapes(cx, operands);
    Array array = computed_array(
        result, shape,
        [operands = std::move(operands), function](ir::Builder& builder, const Values& indices) {
            Values elements;
            for (const Operand& operand : operands)
                elements.push_back(element_at(builder, operand, indices));
            return function(builder, elements);
        });
    if (shape.empty())
        return typed(element_at(cx.builder, array, {}));
    return cx.per_element ? as_variable(cx, array) : array;
}

Operands for_each_element(Context& cx, const ir::Shape& shape, const std::string& origin,
                          llvm::function_ref<Operands(const Values& indices)> body) {
    Operands results;
    if (cx.per_element) {
        std::vector<Values> columns;
        for (std::size_t i = 0; i < unrolled_size(cx, {ScalarType::I64, shape}); ++i) {
            results = body(indices_at(shape, i));
            columns.resize(results.size());
            for (std::size_t k = 0; k < results.size(); ++k)
                columns[k] = ir::join(std::move(columns[k]), values_of(results[k]));
        }
        for (std::size_t k = 0; k < results.size(); ++k) {
            const auto* record = results[k].as<Records>();
            results[k] = record != nullptr
                             ? Operand(Records{record->record, {}, shape, columns[k], {}})
                             : array_of(cx, element_type(results[k]), shape, columns[k]);
        }
        return results;
    }
    const Values arrays = cx.builder.sweep(map_over(cx, shape, origin), [&](const Values& indices) {
        const llvm::SaveAndRestore per_element(cx.per_element, true);
        results = body(indices);
        return values_of(Group{{}, results});
    });
    std::span<const Value> rest = arrays;
    for (Operand& result : results)
        result = from_leaves({type_of(result).element, shape}, rest);
    return results;
}

Operand broadcast(Context& cx, const Scalar& scalar, const ir::Shape& shape) {
    if (shape.empty())
        return scalar;
    const Array array =
        computed_array(scalar.value.element(), shape,
                       [scalar](ir::Builder&, const Values&) { return scalar.value; });
    return cx.per_element ? as_variable(cx, array) : array;
}

} // namespace kiln::frontend
