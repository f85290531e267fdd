#include "driver/values/npy_header.h"

#include "driver/failure.h"
#include "kiln/abi/dtypes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Endian.h>

namespace kiln::driver {
namespace {

constexpr llvm::StringRef magic = "\x93NUMPY";
constexpr int max_depth = 64;

/// A Python literal. The items of a dict are its keys and values in turn.
struct Literal {
    enum class Kind : std::uint8_t { String, Word, Tuple, List, Dict };
    Kind kind = Kind::Word;
    std::string text;
    std::vector<Literal> items;
};

struct ElementType {
    std::vector<NpyField> fields;
    std::int64_t size = 0;
};

kiln_dtype find_dtype(char kind, std::int64_t size) {
    for (const auto [index, info] : llvm::enumerate(rt::dtype_info))
        if (info.kind == kind && info.size == size)
            return static_cast<kiln_dtype>(index);
    return KILN_NO_DTYPE;
}

class HeaderReader {
public:
    HeaderReader(llvm::StringRef file, const std::string& path) : file_(file), path_(path) {}

    NpyHeader read() {
        NpyHeader header;
        header.data_offset = find_text();
        const Literal dict = literal(0);
        const Literal& descr = entry(dict, "descr");
        ElementType type = element_type(descr);
        header.fields = std::move(type.fields);
        header.structured = descr.kind == Literal::Kind::List;
        header.item_size = type.size;
        header.extents = extents(entry(dict, "shape"));
        require_bytes(header.data_offset + byte_count(header.extents, type.size));

        const std::string& fortran = entry(dict, "fortran_order").text;
        expect(fortran == "True" || fortran == "False");
        header.strides = dense_strides(header.extents, type.size);
        if (fortran == "True") {
            header.strides =
                dense_strides({header.extents.rbegin(), header.extents.rend()}, type.size);
            std::ranges::reverse(header.strides);
        }
        return header;
    }

private:
    [[noreturn]] void fail(const std::string& cause) const { usage_error(path_ + " " + cause); }

    void expect(bool condition) const {
        if (!condition)
            fail("has a damaged .npy header");
    }

    void require_bytes(std::size_t count) const {
        if (file_.size() < count)
            fail("is truncated: it has " + std::to_string(file_.size()) + " bytes and needs " +
                 std::to_string(count));
    }

    /// Finds the header's text, and returns where it ends.
    std::int64_t find_text() {
        if (file_.empty())
            fail("is empty");
        if (file_.starts_with("PK"))
            fail("is an .npz archive; save the one array with numpy.save");
        if (!magic.starts_with(file_.take_front(magic.size())))
            fail("is not a .npy file");
        require_bytes(12);
        version_ = static_cast<unsigned char>(file_[6]);
        if (version_ < 1 || version_ > 3)
            fail("has .npy format version " + std::to_string(version_) + "; Kiln reads 1 to 3");
        const char* length = file_.substr(8).begin();
        const std::size_t start = version_ == 1 ? 10 : 12;
        const std::size_t end = start + (version_ == 1 ? llvm::support::endian::read16le(length)
                                                       : llvm::support::endian::read32le(length));
        require_bytes(end);
        rest_ = file_.slice(start, end);
        return static_cast<std::int64_t>(end);
    }

    bool accept(llvm::StringRef token) {
        rest_ = rest_.ltrim();
        return rest_.consume_front(token);
    }

    // literal = string | word | "(" items ")" | "[" items "]" | "{" items "}"
    Literal literal(int depth) {
        expect(depth < max_depth);
        if (accept("("))
            return sequence(Literal::Kind::Tuple, ")", depth);
        if (accept("["))
            return sequence(Literal::Kind::List, "]", depth);
        if (accept("{"))
            return sequence(Literal::Kind::Dict, "}", depth);
        for (const llvm::StringRef quote : {"'", "\""})
            if (accept(quote))
                return string(quote);
        const llvm::StringRef word = rest_.take_while(llvm::isAlnum);
        expect(!word.empty());
        rest_ = rest_.drop_front(word.size());
        return {Literal::Kind::Word, word.str(), {}};
    }

    Literal sequence(Literal::Kind kind, llvm::StringRef close, int depth) {
        Literal result = {kind, "", {}};
        while (!accept(close)) {
            result.items.push_back(literal(depth + 1));
            expect(accept(",") || accept(":") || rest_.starts_with(close));
        }
        return result;
    }

    /// Escapes stay as they are: no name that Kiln looks for has one.
    Literal string(llvm::StringRef quote) {
        std::string text;
        while (!rest_.consume_front(quote)) {
            expect(!rest_.empty());
            const llvm::StringRef piece = rest_.take_front(rest_.front() == '\\' ? 2 : 1);
            rest_ = rest_.drop_front(piece.size());
            const auto byte = static_cast<unsigned char>(piece.front());
            if (version_ < 3 && byte >= 0x80) // Latin-1
                text += {static_cast<char>(0xC0 | byte >> 6), static_cast<char>(byte & 0xBF)};
            else
                text += piece;
        }
        return {Literal::Kind::String, text, {}};
    }

    const Literal& entry(const Literal& dict, const std::string& key) const {
        for (std::size_t i = 0; i + 1 < dict.items.size(); i += 2)
            if (dict.items[i].text == key)
                return dict.items[i + 1];
        fail("has no '" + key + "' in its .npy header");
    }

    Extents extents(const Literal& shape) const {
        expect(shape.kind == Literal::Kind::Tuple);
        Extents result;
        for (const Literal& item : shape.items) // Python 2 wrote 3L
            expect(llvm::to_integer(llvm::StringRef(item.text).rtrim('L'), result.emplace_back(),
                                    10) &&
                   result.back() >= 0);
        return result;
    }

    /// Leaves room to add counts up, and keeps the strides of an empty array in range too.
    std::int64_t byte_count(const Extents& extents, std::int64_t item_size) const {
        std::int64_t bound = std::max<std::int64_t>(item_size, 1);
        bool overflows = false;
        for (const std::int64_t extent : extents)
            overflows |= __builtin_mul_overflow(bound, std::max<std::int64_t>(extent, 1), &bound);
        if (overflows || bound > std::int64_t{1} << 60)
            fail("declares an array that is too large for any file");
        return product(extents) * item_size;
    }

    // descr = type string | "(" descr "," shape ")" | "[" field... "]"
    ElementType element_type(const Literal& descr) const {
        if (descr.kind == Literal::Kind::String)
            return scalar_type(descr.text);
        if (descr.kind == Literal::Kind::List)
            return struct_type(descr);
        expect(descr.items.size() == 2);
        return repeated(element_type(descr.items[0]), extents(descr.items[1]));
    }

    ElementType scalar_type(const std::string& descr) const {
        llvm::StringRef rest = llvm::StringRef(descr).ltrim("<>|=");
        expect(!rest.empty());
        const char kind = rest.front();
        if (kind == 'O')
            fail("holds pickled Python objects; save an array of numbers instead");
        std::uint32_t count = 0;
        expect(llvm::to_integer(rest.drop_front().take_while(llvm::isDigit), count, 10));
        const std::int64_t size = std::int64_t{count} * (kind == 'U' ? 4 : 1);
        const bool swapped = descr.front() == '>' && size > 1;
        return {{{"", descr, find_dtype(kind, size), swapped, 0, {}, {}}}, size};
    }

    // field = "(" (name | "(" title "," name ")") "," descr ["," shape] ")"
    ElementType struct_type(const Literal& list) const {
        ElementType result;
        for (const Literal& member : list.items) {
            expect(member.items.size() == 2 || member.items.size() == 3);
            const Literal& label = member.items[0];
            const std::string& name = label.items.empty() ? label.text : label.items.back().text;
            ElementType type = element_type(member.items[1]);
            if (member.items.size() == 3)
                type = repeated(std::move(type), extents(member.items[2]));
            for (NpyField& field : type.fields) {
                field.path = field.path.empty() ? name : name + "." + field.path;
                field.offset += result.size;
                if (!name.empty()) // padding has no name
                    result.fields.push_back(std::move(field));
            }
            result.size = byte_count({}, result.size + type.size);
        }
        return result;
    }

    ElementType repeated(ElementType type, const Extents& extents) const {
        const std::int64_t size = byte_count(extents, type.size);
        const Extents strides = dense_strides(extents, type.size);
        for (NpyField& field : type.fields) {
            field.extents.insert(field.extents.begin(), extents.begin(), extents.end());
            field.strides.insert(field.strides.begin(), strides.begin(), strides.end());
        }
        return {std::move(type.fields), size};
    }

    llvm::StringRef file_;
    llvm::StringRef rest_;
    const std::string& path_;
    int version_ = 0;
};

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
    // Version 1 is what every reader knows; 3 adds UTF-8 and a longer length.
    const bool is_simple = llvm::isASCII(text) && text.size() < 65000;
    std::string header = magic.str() + (is_simple ? '\1' : '\3') + '\0';
    const std::size_t length_size = is_simple ? 2 : 4;
    const std::size_t start = header.size() + length_size;
    text.resize(llvm::alignTo(start + text.size() + 1, 64) - start - 1, ' ');
    text += '\n';
    for (std::size_t byte = 0; byte < length_size; ++byte)
        header += static_cast<char>(text.size() >> (8 * byte));
    return header + text;
}

} // namespace

NpyHeader read_npy_header(llvm::StringRef file, const std::string& path) {
    return HeaderReader(file, path).read();
}

std::string write_npy_header(kiln_dtype dtype, const Extents& extents) {
    return header_text(descr_text(dtype), extents);
}

std::string write_npy_header(const ir::Record& record, const Extents& extents) {
    return header_text(descr_text(record), extents);
}

} // namespace kiln::driver
