// Splits source text into tokens.
#pragma once

#include "ir/diagnostics.h"

#include <string_view>

namespace kiln::frontend {

inline const char* start_of(llvm::StringRef text) {
    return text.begin();
}

inline ir::Location location_of(std::string_view text) {
    return ir::Location::getFromPointer(start_of(text));
}

struct Token {
    enum class Kind : std::uint8_t {
        Name, // keywords too: most are special only where the grammar expects them
        Integer,
        Real,
        Text,     // between its quotes, with escapes as written
        RawBlock, // between the braces of print.blk
        Symbol,
        Invalid, // already reported
        End,
    };
    Kind kind = Kind::End;
    std::string_view text;
    bool starts_line = false;
    std::string_view comment_above; // the comment lines directly above, with their slashes
    std::string_view comment_after; // a comment later on the same line, without its slashes

    // What the parser has found it to be.
    bool starts_statement = false; // in a block or a file; declarations and slots count too
    bool starts_operand = false;
    bool delimits_list = false;
    std::uint8_t precedence = 0; // of an operator between two operands, from 1 for the loosest

    ir::Location location() const { return location_of(text); }
    /// With the quotes or braces around it.
    std::string_view written() const {
        const bool is_enclosed = kind == Kind::Text || kind == Kind::RawBlock;
        return is_enclosed ? std::string_view(start_of(text) - 1, text.size() + 2) : text;
    }
    bool is(std::string_view spelling) const {
        return (kind == Kind::Name || kind == Kind::Symbol) && text == spelling;
    }
};

/// The last token is End. Without `diagnostics`, errors show only as Invalid tokens.
std::vector<Token> lex(std::string_view source, ir::Diagnostics* diagnostics);

} // namespace kiln::frontend
