#include "frontend/lower/access.h"

#include "frontend/lower/arrays.h"
#include "frontend/lower/conversion.h"
#include "frontend/lower/factorizations.h"
#include "frontend/lower/hints.h"
#include "frontend/lower/movement.h"
#include "frontend/lower/operators/algebra.h"
#include "frontend/lower/shapes.h"
#include "frontend/lower/surveying.h"

#include <algorithm>

namespace kiln::frontend {
namespace {

using ir::Op;

std::size_t size_of(const ir::Shape& shape) {
    return static_size(shape).value_or(0);
}

[[noreturn]] void fail_no_member(Context& cx, const Operand& operand, const std::string& name) {
    const auto* group = operand.as<Group>();
    const std::string owner = group == nullptr   ? cx.describe(operand)
                              : group->is_factor ? "this factor"
                                                 : "this result";
    cx.fail("unknown-field", owner + " has no field " + quote(name),
            member_hint(cx, operand, name));
}

bool has_length(const Context& cx, const ir::Shape& shape) {
    return !shape.empty() && !cx.extents.involves_batch(shape[0]);
}

/// A member, and which of `Records::fields` hold it.
struct MemberFields {
    const ir::Member* member = nullptr;
    std::vector<std::size_t> positions;
};

MemberFields find_member(const Records& records, const std::string& name) {
    const std::vector<ir::Field> fields = ir::fields_of(*records.record);
    const auto member = std::ranges::find(records.record->members, name, &ir::Member::name);
    if (member == records.record->members.end())
        return {};
    MemberFields found{&*member, {}};
    for (std::size_t i = 0; i < records.fields.size(); ++i)
        if (const std::string& path = fields[i % fields.size()].name;
            path.substr(0, path.find_first_of(".[")) == name)
            found.positions.push_back(i);
    return found;
}

Operand record_member(Context& cx, const Records& records, const MemberFields& found) {
    Records part{nullptr, records.outer, records.inner, {}, {}};
    part.inner.insert(part.inner.end(), found.member->extents.begin(), found.member->extents.end());
    for (const std::size_t position : found.positions)
        part.fields.push_back(records.fields[position]);
    if (const auto* record = std::get_if<ir::RecordPtr>(&found.member->element)) {
        part.record = *record;
        return part;
    }
    const auto type = std::get<ScalarType>(found.member->element);
    if (part.inner.empty())
        return part.outer.empty() ? Operand(typed(part.fields[0])) : stored_array(part.fields[0]);
    if (part.outer.empty())
        return array_of(cx, type, part.inner, part.fields);
    Array columns =
        computed_array(type, shape_of(part), [part](ir::Builder& builder, const Values& indices) {
            const auto outer = std::span(indices).first(part.outer.size());
            const Value inner =
                builder.position(part.inner, std::span(indices).subspan(outer.size()));
            return choose(builder, inner, part.fields.size(),
                          [&](std::size_t i) { return builder.read(part.fields[i], outer); });
        });
    columns.only_moves = true;
    return columns;
}

/// The block of `values` that leading indices pick, where `values` is laid out as `shape`.
Values pick_block(ir::Builder& builder, const Values& values, const ir::Shape& shape,
                  std::span<const Value> indices) {
    const std::size_t blocks = size_of(shape) / size_of(drop(shape, indices.size()));
    const Value position = builder.position(shape, indices);
    Values block(values.size() / blocks);
    for (std::size_t i = 0; i < block.size(); ++i)
        block[i] = choose(builder, position, blocks,
                          [&](std::size_t which) { return values[which * block.size() + i]; });
    return block;
}

Values replace_block(ir::Builder& builder, Values values, const ir::Shape& shape,
                     std::span<const Value> indices, const Values& block) {
    const Value position = builder.position(shape, indices);
    for (std::size_t i = 0; i < values.size(); ++i) {
        const Value which = Value::index(static_cast<std::int64_t>(i / block.size()));
        values[i] = builder.select(builder.apply(Op::Eq, {position, which}),
                                   block[i % block.size()], values[i]);
    }
    return values;
}

Records record_element(Context& cx, Records records, std::span<const Value> indices) {
    if (indices.size() < records.outer.size())
        cx.fail("unsupported", "records need an index for each of their axes");
    const auto outer = indices.first(records.outer.size());
    const auto inner = indices.subspan(outer.size());
    if (!outer.empty())
        for (Value& field : records.fields)
            field = cx.builder.read(field, outer);
    return {records.record,
            {},
            drop(records.inner, inner.size()),
            pick_block(cx.builder, records.fields, records.inner, inner),
            {}};
}

} // namespace

std::vector<std::string> member_names(const Context& cx, const Operand& operand) {
    if (const auto* group = operand.as<Group>())
        return group->names;
    if (operand.as<LinearOperator>() != nullptr)
        return {"H", "T"};
    std::vector<std::string> names;
    if (const auto* records = operand.as<Records>())
        for (const ir::Member& member : records->record->members)
            names.push_back(member.name);
    const ir::Shape shape = shape_of(operand);
    if (has_length(cx, shape))
        names.emplace_back("len");
    if (operand.is_numeric() && shape.size() >= 2)
        names.insert(names.end(), {"T", "mT"});
    return names;
}

Operand member_of(Context& cx, const Operand& operand, const std::string& name) {
    note_member(cx, operand, name);
    if (const auto* group = operand.as<Group>()) {
        const auto found = std::ranges::find(group->names, name);
        if (found == group->names.end())
            fail_no_member(cx, operand, name);
        return group->members[found - group->names.begin()];
    }
    if (const auto* lazy = operand.as<LinearOperator>())
        if (const std::optional<Operand> member = linear::lower_member(cx, *lazy, name))
            return *member;
    if (const auto* records = operand.as<Records>())
        if (const MemberFields found = find_member(*records, name); found.member != nullptr)
            return record_member(cx, *records, found);
    const ir::Shape shape = shape_of(operand);
    if (operand.is_numeric() && (name == "T" || name == "mT"))
        return name == "T" && shape.size() != 2
                   ? transpose(cx, operand)
                   : as_transpose_of(operand, name == "T" ? transpose(cx, operand)
                                                          : transpose_matrices(cx, operand));
    if (name == "len" && has_length(cx, shape))
        return Scalar{cx.builder.extent(shape[0]), true, Bounds{shape[0], shape[0]}};
    fail_no_member(cx, operand, name);
}

Values field_values(Context& cx, const Operand& operand, const ir::Shape& outer) {
    const ir::Shape inner = drop(shape_of(operand), outer.size());
    if (const auto* records = operand.as<Records>()) {
        if (records->outer == outer)
            return records->fields;
        if (!outer.empty())
            cx.fail("unsupported", "these records cannot be assigned whole; assign their fields");
        Values fields;
        for (std::size_t i = 0; i < size_of(inner); ++i)
            fields = ir::join(fields, record_element(cx, *records, indices_at(inner, i)).fields);
        return fields;
    }
    if (!outer.empty() && inner.empty())
        return values_of(as_variable(cx, operand));
    const auto elements = [&](const Values& indices) {
        Values values;
        for (std::size_t i = 0; i < size_of(inner); ++i)
            values.push_back(
                element_at(cx.builder, operand, ir::join(indices, indices_at(inner, i))));
        return values;
    };
    return outer.empty() ? elements({}) : cx.builder.sweep(map_over(outer, cx.origin()), elements);
}

Operand with_member(Context& cx, const Operand& operand, const std::string& name,
                    const Operand& value) {
    const auto* original = operand.as<Records>();
    const MemberFields found = original != nullptr ? find_member(*original, name) : MemberFields();
    if (found.member == nullptr)
        cx.fail("not-assignable", quote("." + name) + " cannot be assigned to");
    Records records = *original;
    const Values values = field_values(cx, value, records.outer);
    for (std::size_t i = 0; i < values.size(); ++i)
        records.fields[found.positions[i]] = values[i];
    return records;
}

bool counts_from_end(const Subscript& subscript) {
    const auto* index = subscript.value.as<Scalar>();
    return subscript.is_literal && index != nullptr && is_signed(index->value.element()) &&
           index->value.as_integer() < 0;
}

void require_named_axis(Context& cx, const ir::Extent& extent) {
    if (cx.extents.involves_batch(extent))
        cx.fail("batch-index", "the axes of `...` cannot be indexed",
                "`x[..., i]` indexes the last axis, if it is named as in `f64[..., n]`");
}

void fail_index_count(Context& cx, const Operand& operand, std::size_t given) {
    cx.fail("index-count", cx.describe(operand) + " has " +
                               count_of(shape_of(operand).size(), "axis", "axes") +
                               ", but is given " + count_of(given, "index", "indices"));
}

bool is_surely_in_range(const Context& cx, const Scalar& index, const ir::Extent& extent) try {
    const std::optional<Bounds> bounds = bounds_of(index);
    return bounds && cx.extents.proves_nonnegative(bounds->lowest) &&
           cx.extents.proves_nonnegative(extent - 1 - bounds->highest);
} catch (const std::overflow_error&) {
    return false;
}

/// A clamped index is out of range only if the axis is too short for its clamp, and then has this
/// value everywhere. Checking that one needs no search. Null for any other index.
Value stand_in_for(Context& cx, const Scalar& index, const ir::Extent& extent) try {
    const std::optional<Clamp> clamp = index.bounds ? index.bounds->clamp : std::nullopt;
    if (!clamp || clamp->floor < 0 || (extent - clamp->ceiling).constant().value_or(0) < 1)
        return {};
    const Value floor = Value::index(clamp->floor);
    return clamp->ceiling_wins
               ? cx.builder.apply(Op::Min, {floor, cx.builder.extent(clamp->ceiling)})
               : floor;
} catch (const std::overflow_error&) {
    return {};
}

Value checked_index(Context& cx, const Subscript& subscript, const ir::Extent& extent) {
    require_named_axis(cx, extent);
    ir::Builder& builder = cx.builder;
    // The check below also finds a u64 that does not fit.
    const bool is_u64 =
        subscript.value.as<Scalar>() != nullptr && element_type(subscript.value) == ScalarType::U64;
    const Scalar written = to_index(
        cx, is_u64 ? cast(cx, subscript.value, ScalarType::I64) : subscript.value, "an index");
    Scalar index = written;
    if (counts_from_end(subscript)) {
        const ir::Extent from_end = extent + written.value.as_integer();
        index = {builder.extent(from_end), false, Bounds{from_end, from_end}};
    }
    if (is_surely_in_range(cx, index, extent))
        return index.value;
    if (subscript.is_literal && extent.constant() && !cx.is_inlining())
        cx.fail("index-range", "index " + written.value.constant_text() + " is out of range for " +
                                   count_of(size_of({extent}), "element"));
    const Value length = builder.extent(extent);
    const Value stand_in = stand_in_for(cx, index, extent);
    cx.check(
        builder.apply(Op::Lt, {builder.cast(stand_in ? stand_in : index.value, ScalarType::U64),
                               builder.cast(length, ScalarType::U64)}),
        KILN_ERROR_INDEX, {"index ", " is out of range for ", " elements"},
        {stand_in ? stand_in : written.value, length});
    return index.value;
}

Values checked_indices(Context& cx, const Operand& operand,
                       const std::vector<Subscript>& subscripts) {
    const ir::Shape shape = shape_of(operand);
    if (subscripts.empty() || subscripts.size() > shape.size())
        fail_index_count(cx, operand, subscripts.size());
    Values indices;
    for (const Subscript& subscript : subscripts)
        indices.push_back(checked_index(cx, subscript, shape[indices.size()]));
    return indices;
}

Operand element_of(Context& cx, const Operand& operand, const Values& indices) {
    if (const auto* records = operand.as<Records>())
        return record_element(cx, *records, indices);
    const auto& array = std::get<Array>(operand.kind);
    if (indices.size() == array.shape.size())
        return Scalar{element_at(cx.builder, operand, indices), array.adapts,
                      any_element(operand).bounds};
    return moved(cx, cast(cx, operand, array.type), drop(array.shape, indices.size()),
                 [indices](ir::Builder&, const Values& rest) { return ir::join(indices, rest); });
}

Operand with_element(Context& cx, const Operand& operand, const Values& indices,
                     const Operand& value) {
    ir::Builder& builder = cx.builder;
    if (const auto* original = operand.as<Records>()) {
        Records records = *original;
        const auto outer = std::span(indices).first(records.outer.size());
        const Values current = record_element(cx, records, outer).fields;
        const Values fields =
            replace_block(builder, current, records.inner, std::span(indices).subspan(outer.size()),
                          field_values(cx, value, {}));
        for (std::size_t i = 0; i < fields.size(); ++i)
            records.fields[i] =
                outer.empty() ? fields[i] : builder.update(records.fields[i], fields[i], outer);
        return records;
    }
    const auto& array = std::get<Array>(operand.kind);
    if (!array.items.empty())
        return array_of(cx, array.type, array.shape,
                        replace_block(builder, items_of(cx, operand), array.shape, indices,
                                      items_of(cx, value)));
    return stored_array(builder.update(store(cx, array), value.as<Scalar>()->value, indices));
}

} // namespace kiln::frontend
