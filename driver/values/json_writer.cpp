// Writes a result as JSON.
#include "driver/values/json.h"
#include "kiln/abi/dtypes.h"

#include <charconv>
#include <cmath>

namespace kiln::driver {
namespace {

void append_float(std::string& text, double number) {
    if (std::isnan(number)) {
        text += "NaN";
    } else if (std::isinf(number)) {
        text += number < 0 ? "-Infinity" : "Infinity";
    } else {
        char buffer[32];
        const std::string_view digits(buffer, std::to_chars(buffer, std::end(buffer), number).ptr);
        text += digits;
        if (digits.find_first_of(".e") == std::string_view::npos)
            text += ".0"; // or it would be read as an integer, and -0 as 0
    }
}

void append_number(std::string& text, const kiln_scalar& number) {
    switch (rt::dtype_info[number.dtype].kind) {
    case 'b': text += number.value.i != 0 ? "true" : "false"; break;
    case 'i': text += std::to_string(number.value.i); break;
    case 'u': text += std::to_string(number.value.u); break;
    default: append_float(text, number.value.f);
    }
}

std::size_t column_count(const ir::Element& element) {
    const auto* record = std::get_if<ir::RecordPtr>(&element);
    if (record == nullptr)
        return 1;
    std::size_t count = 0;
    for (const ir::Member& member : (*record)->members)
        count += column_count(member.element);
    return count;
}

/// The first `axes` axes of the columns are lists, and the rest lie within the element.
void append_elements(std::string& text, llvm::ArrayRef<kiln_array> columns, std::size_t axes,
                     const ir::Element& element) {
    if (axes > 0) {
        llvm::SmallVector<kiln_array, 4> rows(columns);
        text += '[';
        for (std::int64_t i = 0; i < columns.front().extents[0]; ++i) {
            text += i == 0 ? "" : ", ";
            for (auto [row, column] : llvm::zip_equal(rows, columns))
                row = row_of(column, i);
            append_elements(text, rows, axes - 1, element);
        }
        text += ']';
    } else if (const auto* record = std::get_if<ir::RecordPtr>(&element)) {
        text += '{';
        for (const auto [index, member] : llvm::enumerate((*record)->members)) {
            const std::size_t count = column_count(member.element);
            text += (index == 0 ? "\"" : ", \"") + member.name + "\": ";
            append_elements(text, columns.take_front(count), member.extents.size(), member.element);
            columns = columns.drop_front(count);
        }
        text += '}';
    } else {
        append_number(text, load(columns.front()));
    }
}

} // namespace

void append_json(std::string& text, const Value& value, const ir::Port& port) {
    if (value.arrays.empty()) {
        append_number(text, value.scalar);
        return;
    }
    const ir::Record* record = record_of(port);
    const std::size_t inner =
        record != nullptr ? ir::columns_of(*record).front().extents.size() : 0;
    append_elements(text, value.arrays, value.arrays.front().rank - inner, port.element);
}

} // namespace kiln::driver
