#include "driver/lsp/positions.h"

#include <llvm/Support/ConvertUTF.h>

namespace kiln::driver::lsp {
namespace {

std::size_t character_bytes(char first) {
    return llvm::getNumBytesForUTF8(static_cast<llvm::UTF8>(first));
}

int utf16_units(char first) {
    return character_bytes(first) == 4 ? 2 : 1;
}

bool ends_line(llvm::StringRef text, std::size_t i) {
    return text[i] == '\n' || (text[i] == '\r' && !text.substr(i + 1).starts_with('\n'));
}

/// The inside of the `{{ }}` that holds the place; empty if none does.
llvm::StringRef hole_at(llvm::StringRef text, const char* place) {
    const std::size_t offset = place - text.begin();
    const std::size_t open = text.take_front(offset).rfind("{{");
    if (open == llvm::StringRef::npos || text.find("}}", open) < offset)
        return {};
    return text.slice(open + 2, text.find("}}", open));
}

} // namespace

llvm::lsp::Position position_of(llvm::StringRef text, const char* place) {
    llvm::lsp::Position position;
    for (std::size_t i = 0; text.begin() + i < place; i += character_bytes(text[i]))
        position =
            ends_line(text, i)
                ? llvm::lsp::Position(position.line + 1, 0)
                : llvm::lsp::Position(position.line, position.character + utf16_units(text[i]));
    return position;
}

llvm::lsp::Range range_of(llvm::StringRef text, llvm::StringRef part) {
    return {position_of(text, part.begin()), position_of(text, part.end())};
}

std::size_t offset_of(llvm::StringRef text, llvm::lsp::Position position) {
    std::size_t i = 0;
    for (int line = 0; i < text.size() && line < position.line; ++i)
        line += ends_line(text, i) ? 1 : 0;
    const std::size_t end = std::min(text.size(), text.find_first_of("\r\n", i));
    for (int units = 0; i < end && units < position.character; i += character_bytes(text[i]))
        units += utf16_units(text[i]);
    return std::min(i, end);
}

const char* place_of(llvm::StringRef text, const ir::Diagnostic& error) {
    text.consume_front("\uFEFF");
    for (int line = 1; line < error.line; ++line)
        text = text.substr(text.find('\n')).substr(1);
    for (int column = 1; column < error.column && !text.empty(); ++column)
        text = text.substr(character_bytes(text[0]));
    return text.begin();
}

TokenInContext token_at(llvm::StringRef text, const char* place) {
    using Kind = frontend::Token::Kind;
    const std::vector<frontend::Token> tokens = frontend::lex(text, nullptr);
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
        const llvm::StringRef written = tokens[i].written();
        const bool yields_to_next = tokens[i].kind != Kind::Name || tokens[i + 1].is("[");
        if (written.end() < place || (written.end() == place && yields_to_next))
            continue;
        if (place < written.begin())
            break;
        const bool is_text = tokens[i].kind == Kind::Text || tokens[i].kind == Kind::RawBlock;
        if (const llvm::StringRef hole = is_text ? hole_at(written, place) : ""; !hole.empty())
            return token_at(hole, place);
        return {i > 0 ? tokens[i - 1] : frontend::Token(), tokens[i], tokens[i + 1]};
    }
    return {};
}

} // namespace kiln::driver::lsp
