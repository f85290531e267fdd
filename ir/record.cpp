#include "ir/record.h"

#include <llvm/Support/MathExtras.h>

namespace kiln::ir {
namespace {

std::int64_t alignment_of(const Element& element) {
    const auto* record = std::get_if<RecordPtr>(&element);
    return record != nullptr ? (*record)->alignment : size_of(element);
}

std::int64_t round_up(std::int64_t offset, std::int64_t alignment) {
    return llvm::divideCeilSigned(offset, alignment) * alignment;
}

void collect_columns(const Record& record, const Column& outer, std::vector<Column>& columns) {
    for (const Member& member : record.members) {
        Column column = outer;
        column.path += (outer.path.empty() ? "" : ".") + member.name;
        column.offset += member.offset;
        column.extents.insert(column.extents.end(), member.extents.begin(), member.extents.end());
        column.strides.resize(column.extents.size());
        std::int64_t stride = size_of(member.element);
        for (std::size_t axis = column.extents.size(); axis-- > outer.extents.size();) {
            column.strides[axis] = stride;
            stride *= column.extents[axis];
        }
        if (const auto* nested = std::get_if<RecordPtr>(&member.element)) {
            collect_columns(**nested, column, columns);
        } else {
            column.type = std::get<ScalarType>(member.element);
            columns.push_back(std::move(column));
        }
    }
}

} // namespace

RecordPtr lay_out(std::string name, std::vector<Member> members) {
    Record record;
    record.name = std::move(name);
    record.members = std::move(members);
    for (Member& member : record.members) {
        const std::int64_t alignment = alignment_of(member.element);
        std::int64_t bytes = size_of(member.element);
        for (const std::int64_t extent : member.extents)
            bytes *= extent;
        member.offset = round_up(record.size, alignment);
        record.size = member.offset + bytes;
        record.alignment = std::max(record.alignment, alignment);
    }
    record.size = round_up(record.size, record.alignment);
    return std::make_shared<const Record>(std::move(record));
}

std::vector<Column> columns_of(const Record& record) {
    std::vector<Column> columns;
    collect_columns(record, {}, columns);
    return columns;
}

std::int64_t size_of(const Element& element) {
    const auto* record = std::get_if<RecordPtr>(&element);
    return record != nullptr ? (*record)->size : size_of(std::get<ScalarType>(element));
}

std::string name_of(const Element& element) {
    const auto* record = std::get_if<RecordPtr>(&element);
    return record != nullptr ? (*record)->name
                             : std::string(name_of(std::get<ScalarType>(element)));
}

} // namespace kiln::ir
