#include "ir/function.h"

#include "ir/traversal.h"

#include <numeric>

namespace kiln::ir {
namespace {

std::int64_t product(const std::vector<std::int64_t>& extents) {
    return std::reduce(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
}

/// The fields of one element of `member`, relative to that element.
std::vector<Field> element_fields(const Member& member) {
    if (const auto* type = std::get_if<ScalarType>(&member.element))
        return {Field{.name = "", .type = *type}};
    std::vector<Field> fields = fields_of(*std::get<RecordPtr>(member.element));
    for (Field& field : fields)
        field.name = "." + field.name;
    return fields;
}

void add_leaves(const Port& port, Leaf::Role role, int& slot, std::vector<Leaf>& leaves) {
    const std::string name = port.name.empty() ? "result" : port.name;
    if (const auto* record = std::get_if<RecordPtr>(&port.element)) {
        for (const Field& field : fields_of(**record))
            leaves.push_back({name + "." + field.name, role, Type::array(field.type, port.shape),
                              slot + field.column, *record, field});
    } else {
        const auto element = std::get<ScalarType>(port.element);
        const Type type =
            port.shape.empty() ? Type::scalar(element) : Type::array(element, port.shape);
        leaves.push_back({name, role, type, slot, nullptr, {}});
    }
    slot += slot_count(port);
}

} // namespace

std::vector<Field> fields_of(const Record& record) {
    std::vector<Field> fields;
    int first_column = 0;
    for (const Member& member : record.members) {
        const std::vector<Field> inner = element_fields(member);
        const std::int64_t count = product(member.extents);
        int columns = 0;
        for (std::int64_t i = 0; i < count; ++i) {
            const std::string index = member.extents.empty() ? "" : "[" + std::to_string(i) + "]";
            for (Field field : inner) {
                columns = std::max(columns, field.column + 1);
                field.name = member.name + index + field.name;
                field.column += first_column;
                field.position += i * field.column_size;
                field.column_size *= count;
                field.column_offset += member.offset;
                field.offset += member.offset + i * size_of(member.element);
                fields.push_back(std::move(field));
            }
        }
        first_column += columns;
    }
    return fields;
}

std::vector<Leaf> leaves_of(const Signature& signature) {
    std::vector<Leaf> leaves;
    int slot = 0;
    for (const Port& port : signature.parameters)
        add_leaves(port, port.is_mut ? Leaf::Role::Mutable : Leaf::Role::Input, slot, leaves);
    for (const Port& port : signature.results)
        add_leaves(port, Leaf::Role::Result, slot, leaves);
    return leaves;
}

bool can_walk_structs(const Signature& signature) {
    bool has_records = false;
    for (const Leaf& leaf : leaves_of(signature)) {
        if (leaf.record == nullptr || leaf.role == Leaf::Role::Result)
            continue;
        const int size = size_of(leaf.field.type);
        if (leaf.record->size % size != 0 || leaf.field.offset % size != 0)
            return false;
        has_records = true;
    }
    return has_records;
}

ValueSet spread_buffers(const Function& function, Layout layout) {
    ValueSet buffers;
    for (std::size_t i = 0; const Leaf& leaf : leaves_of(function.signature)) {
        if (leaf.stride(layout) != 1)
            buffers.insert(function.body.parameters[i]);
        ++i;
    }
    return buffers;
}

SymbolSupply::SymbolSupply(const Function& function)
    : next_id_(static_cast<int>(function.signature.symbols.size())) {
    for_each_node(function.body, [&](const Node& node) {
        if (const auto* bound = node.as<Bind>())
            next_id_ = std::max(next_id_, bound->symbol.id + 1);
        if (const auto* pitch = node.as<Pitch>())
            next_id_ = std::max(next_id_, pitch->symbol.id + 1);
    });
}

Extent SymbolSupply::bind(Builder& builder, const std::string& name, const Value& length,
                          std::optional<Extent> typical) {
    if (length.is_constant())
        return length.as_integer();
    const Symbol symbol = take(name);
    builder.make(Bind{symbol, std::move(typical)}, {length});
    return Extent(symbol);
}

} // namespace kiln::ir
