#include "frontend/lower/operand.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

Values take(std::span<const Value>& values, std::size_t count) {
    const auto taken = values.first(count);
    values = values.subspan(count);
    return {taken.begin(), taken.end()};
}

} // namespace

std::string Type::str() const {
    return ir::name_of(element) + (shape.empty() ? "" : ir::to_string(shape));
}

Scalar typed(Value value) {
    return {std::move(value), false, std::nullopt};
}

Array stored_array(const Value& value) {
    return {value.element(), value.type().shape, false, value, {}, nullptr};
}

Array computed_array(ScalarType type, ir::Shape shape, Array::Compute compute) {
    return {type,  std::move(shape),
            false, {},
            {},    std::make_shared<const Array::Compute>(std::move(compute))};
}

ir::RecordPtr record_or_null(const ir::Element& element) {
    const auto* record = std::get_if<ir::RecordPtr>(&element);
    return record != nullptr ? *record : nullptr;
}

ScalarType element_type(const Operand& operand) {
    const auto* scalar = operand.as<Scalar>();
    return scalar != nullptr ? scalar->value.element() : std::get<Array>(operand.kind).type;
}

bool adapts(const Operand& operand) {
    const auto* scalar = operand.as<Scalar>();
    return scalar != nullptr ? scalar->adapts : std::get<Array>(operand.kind).adapts;
}

ir::Shape shape_of(const Operand& operand) {
    if (const auto* array = operand.as<Array>())
        return array->shape;
    ir::Shape shape;
    if (const auto* records = operand.as<Records>()) {
        shape = records->outer;
        shape.append_range(records->inner);
    }
    return shape;
}

Type type_of(const Operand& operand) {
    const auto* records = operand.as<Records>();
    return {records != nullptr ? ir::Element(records->record) : element_type(operand),
            shape_of(operand)};
}

Operand without_position(Operand operand) {
    if (auto* record = std::get_if<Records>(&operand.kind))
        record->position = std::nullopt;
    return operand;
}

bool is_view(const Operand& operand) {
    const auto* array = operand.as<Array>();
    return array == nullptr || !array->compute || array->only_moves;
}

Effort effort_of(const Operands& operands) {
    constexpr std::int64_t countless = std::int64_t{1} << 40;
    Effort effort{1, 1};
    for (const Operand& operand : operands)
        if (const auto* array = operand.as<Array>())
            effort = {std::min(effort.steps + array->effort.steps, countless),
                      std::max(effort.depth, array->effort.depth + 1)};
    return effort;
}

Scalar any_element(const Operand& operand) {
    const auto* array = operand.as<Array>();
    if (array == nullptr)
        return std::get<Scalar>(operand.kind);
    Scalar element{Value(ir::Type::scalar(array->type)), array->adapts, array->bounds};
    if (!array->items.empty() && is_signed(array->type) &&
        std::ranges::all_of(array->items, &Value::is_constant)) {
        const auto [lowest, highest] = std::ranges::minmax(array->items, {}, &Value::as_integer);
        element.bounds = Bounds{lowest.as_integer(), highest.as_integer()};
    }
    return element;
}

std::optional<Bounds> bounds_of(const Scalar& scalar) {
    const Value& value = scalar.value;
    if (!value.is_constant() && !scalar.bounds && is_unsigned(value.element()) &&
        size_of(value.element()) <= 2)
        return Bounds{0, Value::integer(value.element(), -1).as_integer()};
    if (!value.is_constant() || !is_integer(value.element()))
        return scalar.bounds;
    if (is_unsigned(value.element()) && value.as_integer() < 0)
        return std::nullopt;
    return Bounds{value.as_integer(), value.as_integer()};
}

std::optional<ir::Extent> exact_extent(const Scalar& scalar) {
    const std::optional<Bounds> bounds = bounds_of(scalar);
    return bounds && bounds->lowest == bounds->highest ? std::optional(bounds->lowest)
                                                       : std::nullopt;
}

Values values_of(const Operand& operand) {
    return std::visit(ir::Match{
                          [](const Scalar& scalar) { return Values{scalar.value}; },
                          [](const Array& a) { return a.stored ? Values{a.stored} : a.items; },
                          [](const Records& records) { return records.fields; },
                          [](const Group& group) {
                              Values values;
                              for (const Operand& member : group.members)
                                  values = ir::join(std::move(values), values_of(member));
                              return values;
                          },
                          [](const LinearOperator&) { return Values{}; },
                          [](const Poison&) { return Values{}; },
                      },
                      operand.kind);
}

Operand with_values(Operand operand, std::span<const Value>& values) {
    std::visit(ir::Match{
                   [&](Scalar& scalar) { scalar = {take(values, 1)[0], scalar.adapts, {}}; },
                   [&](Array& array) {
                       if (array.stored)
                           array = stored_array(take(values, 1)[0]);
                       else
                           array.items = take(values, array.items.size());
                       array.bounds = std::nullopt;
                   },
                   [&](Records& records) { records.fields = take(values, records.fields.size()); },
                   [&](Group& group) {
                       for (Operand& member : group.members)
                           member = with_values(std::move(member), values);
                   },
                   [](LinearOperator&) {},
                   [](Poison&) {},
               },
               operand.kind);
    return operand;
}

Operand from_leaves(const Type& type, std::span<const Value>& values) {
    if (const auto* record = std::get_if<ir::RecordPtr>(&type.element))
        return Records{*record, type.shape, {}, take(values, ir::fields_of(**record).size()), {}};
    const Value value = take(values, 1)[0];
    return type.shape.empty() ? Operand(typed(value)) : stored_array(value);
}

void suggest_name(const Operand& operand, const std::string& name) {
    const Values values = values_of(operand);
    std::vector<ir::Field> fields;
    if (const auto* records = operand.as<Records>())
        fields = ir::fields_of(*records->record);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i].suggest_name(fields.empty() ? name : name + "." + fields[i % fields.size()].name);
}

} // namespace kiln::frontend
