#include "codegen/arguments.h"

namespace kiln::codegen {
namespace {

using std::to_string;

bool has_no_gaps(const ir::Record& record) {
    std::int64_t covered = 0;
    for (const ir::Field& field : ir::fields_of(record))
        covered += size_of(field.type);
    return covered == record.size;
}

/// A host type may have members of its own, of any size, before or after those that Kiln knows.
bool has_only_padding(const ir::Record& record) {
    return has_no_gaps(record) ||
           (record.host_type.empty() &&
            std::ranges::all_of(record.members, [](const ir::Member& member) {
                const auto* nested = std::get_if<ir::RecordPtr>(&member.element);
                return nested == nullptr || has_only_padding(**nested);
            }));
}

} // namespace

// Vectors of such records would be put together lane by lane even if their stride were known.
bool has_loose_fields(const ir::Record& record) {
    constexpr std::int64_t widest_vector = 64;
    const std::vector<ir::Column> columns = ir::columns_of(record);
    const bool is_mixed = std::ranges::any_of(columns, [&](const ir::Column& column) {
        return size_of(column.type) != size_of(columns[0].type);
    });
    return record.size > (is_mixed ? widest_vector / 2 : widest_vector);
}

bool is_loose(const ir::Leaf& leaf, const ir::Target& target) {
    return leaf.lies_in_structs(target.layout) && !leaf.type.shape.empty() && !target.is_cuda() &&
           has_loose_fields(*leaf.record);
}

std::string slot_text(const std::string& type, int slot) {
    return "slot<" + type + ">(frame, " + to_string(slot) + ")";
}

std::string plain_view_type(const ir::Leaf& leaf, const ir::Type& type, const ir::Target& target) {
    const std::string element =
        (leaf.role == ir::Leaf::Role::Input ? "const " : "") + std::string(name_of(type.element));
    const std::int64_t stride = leaf.stride(target.layout);
    return stride == 1 ? element + "*" : "Spaced<" + element + ", " + to_string(stride) + ">";
}

std::string declare_leaf(const ir::Leaf& leaf, const ir::Type& type, const std::string& name,
                         const ir::Target& target) {
    const std::string element(name_of(type.element));
    if (type.shape.empty())
        return "const " + element + " " + name + " = *" + slot_text(element, leaf.slot) + ";";

    const ir::Field& field = leaf.field;
    const bool is_input = leaf.role == ir::Leaf::Role::Input;
    const bool in_struct = leaf.lies_in_structs(target.layout);
    const std::int64_t size = size_of(type.element);
    const std::int64_t stride = leaf.stride(target.layout);
    const std::int64_t offset = in_struct ? field.offset / size : field.position;
    const std::string place = ", " + to_string(stride) + ", " + to_string(offset);
    if (target.is_reference && is_input)
        return "const Argument<" + element + (stride > 1 ? place : "") + "> " + name +
               "{frame.slots[" + to_string(leaf.slot) + "]};";

    const std::string qualified = (is_input ? "const " : "") + element;
    const std::int64_t skipped = in_struct ? (field.offset - field.column_offset) / size : offset;
    const std::string first =
        slot_text(qualified, leaf.slot) + (skipped > 0 ? " + " + to_string(skipped) : "");
    if (stride == 1 || is_loose(leaf, target))
        return qualified + "* const " + name + " = " + first + ";";
    if (target.is_cuda() || (in_struct && !has_only_padding(*leaf.record)))
        return "const " + plain_view_type(leaf, type, target) + " " + name + "{" + first + "};";
    const bool keeps_gaps = in_struct && !is_input && !has_no_gaps(*leaf.record);
    return (keeps_gaps ? "const Padded<" : "const Interleaved<") + qualified + place + "> " + name +
           "{" + first + "};";
}

} // namespace kiln::codegen
