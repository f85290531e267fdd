#include "driver/values/npy_header.h"

#include "driver/failure.h"
#include "kiln/abi/dtypes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Endian.h>

namespace kiln::driver {
namespace {

constexpr int max_depth = 64;
constexpr std::size_t max_axes = 64; // NumPy's
constexpr std::size_t max_path_size = 4096;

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

/// NumPy writes such as "f8", but the format allows all that `numpy.dtype` takes, such as "d".
std::string kind_and_size(llvm::StringRef type) {
    static const llvm::StringMap<std::string> codes = {
        {"?", "b1"},      {"bool", "b1"},    {"b", "i1"},       {"int8", "i1"},   {"B", "u1"},
        {"uint8", "u1"},  {"h", "i2"},       {"int16", "i2"},   {"H", "u2"},      {"uint16", "u2"},
        {"i", "i4"},      {"int32", "i4"},   {"I", "u4"},       {"uint32", "u4"}, {"q", "i8"},
        {"l", "i8"},      {"int64", "i8"},   {"int", "i8"},     {"Q", "u8"},      {"L", "u8"},
        {"uint64", "u8"}, {"e", "f2"},       {"float16", "f2"}, {"f", "f4"},      {"float32", "f4"},
        {"d", "f8"},      {"float64", "f8"}, {"float", "f8"},   {"double", "f8"}};
    return codes.contains(type) ? codes.at(type) : type.str();
}

void append_character(std::string& text, unsigned character) {
    char bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
    char* end = bytes;
    llvm::ConvertCodePointToUTF8(character, end);
    text.append(bytes, end);
}

class HeaderReader {
public:
    HeaderReader(llvm::StringRef file, const std::string& path) : file_(file), path_(path) {}

    NpyHeader read() {
        NpyHeader header;
        header.data_offset = find_text();
        const Literal dict = literal(0);
        expect(dict.kind == Literal::Kind::Dict && rest_.trim().empty());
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
        if (!npy_magic.starts_with(file_.take_front(npy_magic.size())))
            fail("is not a .npy file");
        require_bytes(12);
        version_ = static_cast<unsigned char>(file_[6]);
        const int minor = static_cast<unsigned char>(file_[7]);
        if (version_ < 1 || version_ > 3 || minor != 0)
            fail("has .npy format version " + std::to_string(version_) + "." +
                 std::to_string(minor) + "; Kiln reads 1.0, 2.0 and 3.0");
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
        for (const llvm::StringRef opening : {"'", "\"", "u'", "u\""}) // Python 2 wrote the u
            if (accept(opening))
                return string(opening.take_back());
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

    Literal string(llvm::StringRef quote) {
        std::string text;
        while (!rest_.consume_front(quote)) {
            if (rest_.consume_front("\\x"))
                append_character(text, hexadecimal(2));
            else if (rest_.consume_front("\\u"))
                append_character(text, hexadecimal(4));
            else // no name that Kiln looks for has any other escape
                for (const char byte : take(rest_.starts_with('\\') ? 2 : 1))
                    if (version_ < 3) // Latin-1
                        append_character(text, static_cast<unsigned char>(byte));
                    else
                        text += byte;
        }
        return {Literal::Kind::String, text, {}};
    }

    llvm::StringRef take(std::size_t size) {
        expect(rest_.size() >= size);
        return std::exchange(rest_, rest_.drop_front(size)).take_front(size);
    }

    unsigned hexadecimal(std::size_t digits) {
        unsigned number = 0;
        expect(llvm::to_integer(take(digits), number, 16));
        return number;
    }

    const Literal& entry(const Literal& dict, const std::string& key) const {
        for (std::size_t i = 0; i + 1 < dict.items.size(); i += 2)
            if (dict.items[i].text == key)
                return dict.items[i + 1];
        fail("has no '" + key + "' in its .npy header");
    }

    Extents extents(const Literal& shape) const {
        if (shape.kind == Literal::Kind::Word) // a field's 3 means (3,)
            return extents({Literal::Kind::Tuple, "", {shape}});
        expect(shape.kind != Literal::Kind::String && shape.items.size() <= max_axes);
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
        const std::string code = kind_and_size(llvm::StringRef(descr).ltrim("<>|="));
        if (code.starts_with('O'))
            fail("holds pickled Python objects; save an array of numbers instead");
        llvm::StringRef rest = llvm::StringRef(code).substr(1);
        std::uint32_t count = 0;
        if (rest.consumeInteger(10, count) || !(rest.empty() || rest.starts_with('[')))
            fail("has the dtype '" + descr + "', which Kiln does not know");
        const std::int64_t size = std::int64_t{count} * (code[0] == 'U' ? 4 : 1);
        const bool swapped = descr.front() == '>' && size > 1;
        return {{{"", descr, find_dtype(code[0], size), swapped, 0, {}, {}}}, size};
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
                expect(field.path.size() <= max_path_size);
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

} // namespace

NpyHeader read_npy_header(llvm::StringRef file, const std::string& path) {
    return HeaderReader(file, path).read();
}

} // namespace kiln::driver
