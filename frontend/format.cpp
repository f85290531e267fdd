#include "frontend/format.h"

#include "frontend/format/layout.h"
#include "frontend/syntax/parser.h"

#include <algorithm>
#include <stdexcept>

namespace kiln::frontend {
namespace {

/// The result replaces someone's file, so a fault in the layout must not reach them.
void require_same_words(const std::string& formatted, const std::vector<format::Word>& words) {
    ir::Diagnostics diagnostics;
    const llvm::StringRef text = diagnostics.add_file(llvm::MemoryBuffer::getMemBuffer(formatted));
    const std::vector<Token> tokens = parse_to_tokens(text, diagnostics);
    if (diagnostics.failed() ||
        !std::ranges::equal(format::words_of(text, tokens), words, format::means_the_same))
        throw std::logic_error("formatting would change the program");
}

/// That of the first line that does not end inside a `print.blk`.
std::string_view line_ending_of(std::string_view source, const std::vector<Token>& tokens) {
    std::size_t end = source.find('\n');
    for (const Token& token : tokens) {
        const std::size_t start = start_of(token.text) - start_of(source);
        if (start <= end && end < start + token.text.size())
            end = source.find('\n', start + token.text.size());
    }
    return end != std::string_view::npos && source.substr(0, end).ends_with('\r') ? "\r\n" : "\n";
}

} // namespace

std::optional<std::string> format_source(std::string_view source, ir::Diagnostics& diagnostics) {
    const std::vector<Token> tokens = parse_to_tokens(source, diagnostics);
    if (diagnostics.failed())
        return std::nullopt;
    const std::vector<format::Word> words = format::words_of(source, tokens);
    constexpr std::string_view byte_order_mark = "\uFEFF";
    std::string text(source.starts_with(byte_order_mark) ? byte_order_mark : "");
    text += format::lay_out(words, line_ending_of(source, tokens));
    require_same_words(text, words);
    return text;
}

} // namespace kiln::frontend
