// Writes the header of a .npy file.
#include "driver/values/npy_header.h"
#include "kiln/abi/dtypes.h"

#include <llvm/ADT/StringExtras.h>

namespace kiln::driver {
namespace {

std::string tuple_text(const Extents& extents) {
    return "(" + llvm::join(llvm::map_range(extents, llvm::itostr), ", ") +
           (extents.size() == 1 ? ",)" : ")");
}

std::string descr_text(kiln_dtype dtype) {
    const rt::DtypeInfo& info = rt::dtype_info[dtype];
    return std::string(info.size == 1 ? "'|" : "'<") + info.kind + llvm::itostr(info.size) + "'";
}

std::string descr_text(const ir::Record& record) {
    std::vector<std::string> fields;
    std::int64_t end = 0;
    const auto pad_to = [&](std::int64_t offset) {
        if (offset > end)
            fields.push_back("('', '|V" + llvm::itostr(offset - end) + "')");
    };
    for (const ir::Member& member : record.members) {
        pad_to(member.offset);
        const auto* nested = std::get_if<ir::RecordPtr>(&member.element);
        const std::string descr =
            nested != nullptr ? descr_text(**nested)
                              : descr_text(ir::dtype_of(std::get<ir::ScalarType>(member.element)));
        fields.push_back("('" + member.name + "', " + descr +
                         (member.extents.empty() ? "" : ", " + tuple_text(member.extents)) + ")");
        end = member.offset + product(member.extents) * ir::size_of(member.element);
    }
    pad_to(record.size);
    return "[" + llvm::join(fields, ", ") + "]";
}

std::string header_text(const std::string& descr, const Extents& extents) {
    std::string text =
        "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + tuple_text(extents) + ", }";
    // The oldest version that serves has the most readers. 2 adds a longer length, and 3 UTF-8.
    const char version = !llvm::isASCII(text) ? 3 : text.size() < 65000 ? 1 : 2;
    std::string header = npy_magic.str() + version + '\0';
    const std::size_t length_size = version == 1 ? 2 : 4;
    const std::size_t start = header.size() + length_size;
    text.resize(llvm::alignTo(start + text.size() + 1, 64) - start - 1, ' ');
    text += '\n';
    for (std::size_t byte = 0; byte < length_size; ++byte)
        header += static_cast<char>(text.size() >> (8 * byte));
    return header + text;
}

} // namespace

std::string write_npy_header(kiln_dtype dtype, const Extents& extents) {
    return header_text(descr_text(dtype), extents);
}

std::string write_npy_header(const ir::Record& record, const Extents& extents) {
    return header_text(descr_text(record), extents);
}

} // namespace kiln::driver
