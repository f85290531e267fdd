#include "codegen/arguments.h"

namespace kiln::codegen {
namespace {

using std::to_string;

/// Whether shuffling whole vectors of these records touches only what the kernel may write.
/// A host type may hide members of its own in what looks like padding.
bool owns_every_byte(const ir::Record& record) {
    std::int64_t covered = 0;
    for (const ir::Field& field : ir::fields_of(record))
        covered += size_of(field.type);
    const auto is_plain = [](const ir::Member& member) {
        const auto* nested = std::get_if<ir::RecordPtr>(&member.element);
        return nested == nullptr || owns_every_byte(**nested);
    };
    return covered == record.size ||
           (record.host_type.empty() && std::ranges::all_of(record.members, is_plain));
}

} // namespace

std::string slot_text(const std::string& type, int slot) {
    return "slot<" + type + ">(frame, " + to_string(slot) + ")";
}

std::string declare_leaf(const ir::Leaf& leaf, const ir::Type& type, const std::string& name,
                         const Variant& variant) {
    const std::string element(name_of(type.element));
    if (type.shape.empty())
        return "const " + element + " " + name + " = *" + slot_text(element, leaf.slot) + ";";

    const ir::Field& field = leaf.field;
    const bool is_input = leaf.role == ir::Leaf::Role::Input;
    const bool in_struct = leaf.record != nullptr && variant.layout == ir::Layout::Structs &&
                           leaf.role != ir::Leaf::Role::Result;
    const std::int64_t size = size_of(type.element);
    const std::int64_t stride = in_struct ? leaf.record->size / size : field.column_size;
    const std::int64_t offset = in_struct ? field.offset / size : field.position;
    const std::string place = ", " + to_string(stride) + ", " + to_string(offset);
    if (variant.is_reference && is_input)
        return "const Argument<" + element + (stride > 1 ? place : "") + "> " + name +
               "{frame.slots[" + to_string(leaf.slot) + "]};";

    const std::string qualified = (is_input ? "const " : "") + element;
    const std::int64_t skipped = in_struct ? (field.offset - field.column_offset) / size : offset;
    const std::string first =
        slot_text(qualified, leaf.slot) + (skipped > 0 ? " + " + to_string(skipped) : "");
    if (stride == 1)
        return qualified + "* const " + name + " = " + first + ";";
    if (in_struct && !owns_every_byte(*leaf.record))
        return "const Spaced<" + qualified + ", " + to_string(stride) + "> " + name + "{" + first +
               "};";
    return "const Interleaved<" + qualified + place + "> " + name + "{{" + first + "}};";
}

} // namespace kiln::codegen
