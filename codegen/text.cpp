// Escapes literals, comments and identifiers, and indents lines.
#include "codegen/text.h"

#include "codegen/reserved_names.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Unicode.h>

namespace kiln::codegen {
namespace {

constexpr int first_suffix = 2;

/// Removes one character from the front. A byte that is not UTF-8 reads as a lone surrogate.
int take_character(std::string_view& text) {
    const auto* start = reinterpret_cast<const llvm::UTF8*>(text.data());
    const llvm::UTF8* next = start;
    llvm::UTF32 character = 0;
    if (llvm::convertUTF8Sequence(&next, start + text.size(), &character, llvm::strictConversion) !=
        llvm::conversionOK) {
        character = 0xdc00 + *start;
        next = start + 1;
    }
    text.remove_prefix(next - start);
    return static_cast<int>(character);
}

/// Whether the second character would complete `/*`, `*/` or the start of a trigraph.
bool completes_token(char first, char second) {
    return (first == '/' && second == '*') || (first == '*' && second == '/') ||
           (first == '?' && second == '?');
}

} // namespace

std::string string_literal(std::string_view text) {
    std::string literal = "\"";
    for (const char byte : text) {
        if (byte == '"' || byte == '\\' || (byte == '?' && literal.back() == '?'))
            literal += {'\\', byte};
        else if (byte == '\n')
            literal += "\\n";
        else if (llvm::isPrint(byte))
            literal += byte;
        else // three digits, so that a digit after it stays a digit
            literal +=
                {'\\', static_cast<char>('0' + (byte >> 6 & 3)),
                 static_cast<char>('0' + (byte >> 3 & 7)), static_cast<char>('0' + (byte & 7))};
    }
    return literal + '"';
}

std::string comment_text(std::string_view text) {
    std::string line;
    while (!text.empty()) {
        const std::string_view before = text;
        const bool printable = llvm::sys::unicode::isPrintable(take_character(text));
        if (!printable || (!line.empty() && completes_token(line.back(), before[0])))
            line += ' ';
        if (printable)
            line += before.substr(0, before.size() - text.size());
    }
    line.resize(llvm::StringRef(line).rtrim().size());
    return line.ends_with('\\') ? line + '.' : line;
}

std::string identifier(std::string_view name) {
    std::string result;
    while (!name.empty()) {
        const int character = take_character(name);
        if (character >= 0x80)
            result += "u" + llvm::utohexstr(character, /*LowerCase=*/true, /*Width=*/4);
        else if (llvm::isAlnum(static_cast<char>(character)))
            result += static_cast<char>(character);
        else if (!result.ends_with('_'))
            result += '_';
    }
    if (result.empty() || llvm::isDigit(result[0]) ||
        (result[0] == '_' && (result.size() == 1 || !llvm::isLower(result[1]))))
        result.insert(0, "k");
    return is_reserved(result) ? result + '_' : result;
}

std::string NameScope::fresh(std::string_view wanted) {
    const std::string base = identifier(wanted);
    std::string name = base;
    while (!taken_.insert(name).second)
        name = identifier(base + (base.ends_with('_') ? "" : "_") +
                          std::to_string(first_suffix + next_suffix_[base]++));
    return name;
}

void NameScope::release(std::string_view name) {
    taken_.erase(name);
    const auto [base, digits] = llvm::StringRef(name).rsplit('_');
    if (int suffix = 0; !digits.getAsInteger(10, suffix) && suffix >= first_suffix)
        next_suffix_[base] = std::min(next_suffix_.lookup(base), suffix - first_suffix);
}

void Writer::line(std::string_view text) {
    if (!text.empty())
        text_.append(4 * static_cast<std::size_t>(depth_), ' ').append(text);
    text_ += '\n';
}

void Writer::open(std::string_view text) {
    line(text);
    ++depth_;
}

void Writer::close(std::string_view text) {
    --depth_;
    line(text);
}

void Writer::reopen(std::string_view text) {
    close(text);
    ++depth_;
}

} // namespace kiln::codegen
