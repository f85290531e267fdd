#include "frontend/lower/conversion.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/hints.h"
#include "frontend/lower/shapes.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

/// Of what adapts. A view of a literal knows only its extremes.
Values known_values(const Operand& operand) {
    const auto* array = operand.as<Array>();
    if (array == nullptr)
        return values_of(operand);
    if (!array->items.empty() || !array->bounds)
        return array->items;
    return {Value::index(array->bounds->lowest.constant().value_or(0)),
            Value::index(array->bounds->highest.constant().value_or(0))};
}

bool keeps_value(const Value& value, ScalarType type) {
    if (!value.is_constant() || !is_integer(value.element()) || !is_integer(type))
        return true;
    const Value converted = Value::integer(type, value.as_integer());
    return converted.as_integer() == value.as_integer() &&
           (converted.as_real() < 0) == (value.as_real() < 0);
}

bool surely_fits(const Scalar& scalar, ScalarType type) {
    const Value& value = scalar.value;
    if (value.is_constant() || !is_integer(type) || !is_integer(value.element()) ||
        value.element() == type)
        return keeps_value(value, type);
    const auto holds = [&](const ir::Extent& bound) {
        return bound.constant() && keeps_value(Value::index(*bound.constant()), type);
    };
    return scalar.bounds && holds(scalar.bounds->lowest) && holds(scalar.bounds->highest);
}

ScalarType promote_or_fail(Context& cx, ScalarType a, ScalarType b) {
    const std::optional<ScalarType> promoted = ir::promote(a, b);
    if (!promoted)
        cx.fail("no-common-type",
                std::string(name_of(a)) + " and " + std::string(name_of(b)) +
                    " have no type in common",
                "cast one of them, with `i64(x)` or `u64(x)`");
    return *promoted;
}

} // namespace

void require_numeric(Context& cx, const Operand& operand, const std::string& what) {
    if (operand.is_numeric())
        return;
    cx.fail("not-a-number",
            what + " must be a number or an array, but it is " + cx.describe(operand),
            non_number_hint(operand));
}

Value to_condition(Context& cx, const Operand& operand) {
    const auto* scalar = operand.as<Scalar>();
    if (scalar == nullptr || scalar->value.element() != ScalarType::Bool)
        cx.fail("not-a-condition",
                "a condition must be a bool, but this is " + cx.describe(operand),
                operand.as<Array>() != nullptr
                    ? "use `where(c, a, b)` to choose per element, or `any(c)` or `all(c)`"
                    : "compare it, as in `x != 0`");
    return scalar->value;
}

Scalar to_index(Context& cx, const Operand& operand, const std::string& what) {
    const auto* scalar = operand.as<Scalar>();
    if (scalar == nullptr || !is_integer(scalar->value.element()))
        cx.fail("not-an-integer", what + " must be an integer, but it is " + cx.describe(operand),
                scalar != nullptr ? "`/` gives a float; use `div(a, b)`, or cast with `i64(x)`"
                                  : "");
    const Value index = cx.builder.cast(scalar->value, ScalarType::I64);
    if (scalar->value.element() == ScalarType::U64)
        cx.require(cx.builder.apply(ir::Op::Le, {Value::index(0), index}), "literal-range",
                   KILN_ERROR_VALUE, {what + " does not fit in i64"});
    return {index, false, bounds_of(*scalar)};
}

ScalarType common_type(Context& cx, const Operands& operands) {
    ScalarType fixed = ScalarType::Bool;
    ScalarType adapting = ScalarType::Bool;
    for (const Operand& operand : operands) {
        // Of the adapting types, f64 wins over u64, and that over i64.
        if (adapts(operand))
            adapting = std::max(adapting, element_type(operand));
        else
            fixed = promote_or_fail(cx, fixed, element_type(operand));
    }
    const bool changes_kind = fixed == ScalarType::Bool || (is_float(adapting) && !is_float(fixed));
    return changes_kind ? adapting : fixed;
}

bool fits(const Operand& operand, ScalarType type) {
    return !adapts(operand) || std::ranges::all_of(known_values(operand), [&](const Value& value) {
        return keeps_value(value, type);
    });
}

bool converts_implicitly(const Operand& operand, ScalarType type) {
    if (!adapts(operand))
        return casts_safely(element_type(operand), type);
    return is_float(type) || (is_integer(type) && is_integer(element_type(operand)));
}

Operand cast(Context& cx, const Operand& operand, ScalarType type) {
    if (const auto* scalar = operand.as<Scalar>()) {
        const bool keeps_bounds = type == ScalarType::I64 && is_integer(scalar->value.element());
        return Scalar{cx.builder.cast(scalar->value, type), false,
                      keeps_bounds || type == scalar->value.element() ? bounds_of(*scalar)
                                                                      : std::nullopt};
    }
    Array array = std::get<Array>(operand.kind);
    if (array.type == type) {
        array.adapts = false;
        return array;
    }
    if (!array.adapts || array.items.empty()) {
        Operand converted =
            map_elements(cx, {operand}, type, [type](ir::Builder& builder, const Values& x) {
                return builder.cast(x[0], type);
            });
        if (type == ScalarType::I64 && is_integer(array.type))
            std::get<Array>(converted.kind).bounds = bounds_of(any_element(operand));
        return converted;
    }
    for (Value& item : array.items)
        item = cx.builder.cast(item, type);
    return array_of(cx, type, array.shape, array.items);
}

Operand adapt(Context& cx, const Operand& operand, ScalarType type) {
    for (const Value& value : adapts(operand) ? known_values(operand) : Values()) {
        const auto* scalar = operand.as<Scalar>();
        if (surely_fits(scalar != nullptr ? *scalar : typed(value), type))
            continue;
        const std::string complaint = " does not fit in " + std::string(name_of(type));
        if (value.is_constant() && !cx.is_inlining())
            cx.fail("literal-range", value.constant_text() + complaint);
        ir::Builder& b = cx.builder;
        Value is_kept = b.apply(ir::Op::Eq, {b.cast(b.cast(value, type), value.element()), value});
        if (is_signed(type) != is_signed(value.element()))
            is_kept = b.apply(
                ir::Op::And,
                {is_kept, b.apply(ir::Op::Le, {Value::index(0), b.cast(value, ScalarType::I64)})});
        cx.check(is_kept, KILN_ERROR_VALUE, {"", complaint}, {b.cast(value, ScalarType::I64)});
    }
    return cast(cx, operand, type);
}

Operand convert(Context& cx, const Operand& operand, const Type& type, const std::string& what) {
    const auto mismatch = [&] {
        return what + " is " + cx.describe(type) + ", but this is " + cx.describe(operand);
    };
    const auto* element = std::get_if<ScalarType>(&type.element);
    if (element != nullptr
            ? !operand.is_numeric()
            : operand.as<Records>() == nullptr || type_of(operand).element != type.element)
        cx.fail("type-mismatch", mismatch(), element != nullptr ? non_number_hint(operand) : "");
    const std::optional<Operand> shaped = with_shape(cx, operand, type.shape);
    if (!shaped)
        cx.fail("shape-mismatch", mismatch(), shape_hint(cx, shape_of(operand), type.shape));
    if (element == nullptr)
        return *shaped;
    if (!converts_implicitly(operand, *element))
        cx.fail("narrowing", mismatch(), narrowing_hint(element_type(operand), *element));
    return adapt(cx, *shaped, *element);
}

Operand fill(Context& cx, const Operand& operand, const Type& type, const std::string& what) {
    if (operand.as<Scalar>() == nullptr || std::holds_alternative<ir::RecordPtr>(type.element))
        return convert(cx, operand, type, what);
    return broadcast(cx, convert(cx, operand, {type.element, {}}, what), type.shape);
}

Operand spread(Context& cx, const Operand& operand, const Type& type, const std::string& what) {
    if (operand.as<Array>() == nullptr || !broadcasts_to(cx, shape_of(operand), type.shape))
        return fill(cx, operand, type, what);
    return convert(cx, broadcast(cx, operand, type.shape), type, what);
}

} // namespace kiln::frontend
