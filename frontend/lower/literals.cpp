#include "frontend/lower/literals.h"

#include "frontend/limits.h"
#include "frontend/lower/access.h"
#include "frontend/lower/arrays.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/joining.h"
#include "frontend/lower/lengths.h"

#include <algorithm>

namespace kiln::frontend {

Operand list_of(Context& cx, const Operands& elements) {
    if (elements.empty())
        cx.fail("empty-array", "an empty array has no type", "write `zeros(f64, [0])`");
    ir::Shape shape = shape_of(elements[0]);
    for (const Operand& element : elements)
        require_numeric(cx, element, "an element of an array");
    const auto is_in_scalars = [&](const Operand& element) {
        const auto* array = element.as<Array>();
        return shape_of(element) == shape &&
               (array == nullptr || !array->items.empty() ||
                static_size(shape).value_or(max_unrolled_elements + 1) <= max_unrolled_elements);
    };
    if (!std::ranges::all_of(elements, is_in_scalars))
        return stack(cx, elements, 0);
    if (static_size(shape).value_or(1) * elements.size() > max_listed_elements)
        cx.fail("too-large",
                "an array literal has at most " + std::to_string(max_listed_elements) + " elements",
                "`stack` joins arrays of any size");
    const ScalarType type = common_type(cx, elements);
    Values items;
    for (const Operand& element : elements)
        items = ir::join(std::move(items), items_of(cx, adapt(cx, element, type)));
    shape.insert(shape.begin(), std::ssize(elements));
    check_axes(cx, shape);
    Array array = array_of(cx, type, shape, std::move(items));
    array.adapts = std::ranges::all_of(elements, adapts);
    return array;
}

Records lower_record(Context& cx, const ast::Expression& literal, const ir::RecordPtr& record) {
    const std::vector<ast::Name>& names = literal.as<ast::RecordLiteral>()->fields;
    Operand result = undefined(cx, {record, {}});
    for (std::size_t i = 0; i < names.size(); ++i) {
        const std::string& name = names[i].text;
        cx.at(names[i].location);
        if (std::ranges::contains(std::span(names).first(i), name, &ast::Name::text))
            cx.fail("duplicate-name", quote(name) + " is given twice");
        const Type type = type_of(member_of(cx, result, name));
        result = with_member(cx, result, name,
                             lower_as(cx, *literal.operands[i], type, "the field " + quote(name)));
    }
    cx.at(literal.location);
    for (const ir::Member& member : record->members)
        if (!std::ranges::contains(names, member.name, &ast::Name::text))
            cx.fail("missing-field",
                    "this " + record->name + " has no value for " + quote(member.name));
    return *result.as<Records>();
}

Records lower_rows(Context& cx, const std::vector<ast::Expr>& rows, const ir::RecordPtr& record) {
    const ir::Location location = cx.here();
    const std::vector<ir::Field> fields = ir::fields_of(*record);
    Records records{record, {}, {std::ssize(rows)}, {}, {}};
    for (const ast::Expr& row : rows) {
        Operand value = undefined(cx, {record, {}});
        cx.recovering([&] { value = lower_as(cx, *row, {record, {}}, "a row"); });
        records.fields = ir::join(std::move(records.fields), values_of(value));
    }
    cx.at(location);
    if (cx.per_element)
        return records;
    Values columns;
    for (std::size_t field = 0; field < fields.size(); ++field) {
        Values items;
        for (std::size_t row = 0; row < rows.size(); ++row)
            items.push_back(records.fields[row * fields.size() + field]);
        columns.push_back(array_of(cx, fields[field].type, records.inner, std::move(items)).stored);
    }
    return {record, records.inner, {}, columns, {}};
}

} // namespace kiln::frontend
